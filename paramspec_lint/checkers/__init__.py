"""The type checkers that `--verify`, `report`, `baseline` and `diff` run."""
