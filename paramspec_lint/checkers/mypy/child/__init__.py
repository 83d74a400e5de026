"""The code that runs in that subprocess, perhaps under another Python. It needs only mypy."""
