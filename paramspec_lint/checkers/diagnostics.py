"""An error, in the same shape whichever checker reports it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Diagnostic:
    """Lines and columns count from 1."""

    path: str
    line: int
    column: int
    code: str | None
    message: str
    notes: tuple[str, ...] = ()
    checker: str = "mypy"
    ignore_tag: str = "type"
    """The first word of the comment that silences it, as in `# ty: ignore[code]`."""
    is_warning: bool = False
    is_unused_ignore: bool = False


def in_order(errors: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    """Sort errors by their place, and drop those that repeat."""
    return tuple(sorted(dict.fromkeys(errors), key=lambda e: (e.path, e.line, e.column)))


def canonical(path: str) -> str:
    """Name a file alike whichever link leads to it: from the working directory, if within."""
    return os.path.realpath(path).removeprefix(os.path.join(os.getcwd(), ""))
