- id: paramspec-fix
  name: paramspec-fix
  description: Rewrite decorators that hide signatures to ParamSpec or TypeVar form.
  entry: paramspec-fix --force-exclude
  language: python
  types: [python]
  require_serial: true # It uses every core by itself.
- id: paramspec-lint
  name: paramspec-lint
  description: Report decorators that lose types, and ParamSpecs that are false.
  entry: paramspec-lint check --force-exclude
  language: python
  types: [python]
  require_serial: true
- id: paramspec-baseline
  name: paramspec-baseline
  description: Follow renames in the baseline and lock gains in, accepting no new erasure.
  entry: paramspec-lint baseline --tighten
  language: python
  pass_filenames: false # A fixed decorator changes the entries of other files.
  always_run: true # pre-commit does not count a deleted file as a change.
