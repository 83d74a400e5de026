"""The part of a trial that runs in the mypy subprocess. It needs only mypy."""
