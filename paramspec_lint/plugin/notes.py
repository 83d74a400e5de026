"""Say something that is about the whole run."""

import sys


def note(message: str) -> None:
    # Not through mypy's errors, which belong to a module and would be cached with it.
    print(f"paramspec-lint: note: {message}", file=sys.stderr, flush=True)
