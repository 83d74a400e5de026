"""Run the project's own mypy in a subprocess, and get plain facts back."""
