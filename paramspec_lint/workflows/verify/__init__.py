"""Keep the fixes that add no mypy error, or mark the errors that they reveal."""
