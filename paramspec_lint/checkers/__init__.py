"""The type checkers that a project may use, and the mypy plugin."""
