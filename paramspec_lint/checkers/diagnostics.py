"""An error, in the same shape whichever checker reports it."""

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
    is_warning: bool = False
    is_unused_ignore: bool = False
