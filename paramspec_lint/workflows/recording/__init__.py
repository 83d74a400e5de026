"""Write the baseline, for `paramspec-lint baseline` and its hook."""
