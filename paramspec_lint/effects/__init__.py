"""What decorators do to functions, as plain facts. Nothing here imports mypy."""
