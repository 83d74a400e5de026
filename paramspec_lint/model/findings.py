"""The one type that every command reports and every renderer takes."""

from dataclasses import dataclass
from enum import Enum


class Fixability(Enum):
    SAFE = "safe"
    UNSAFE = "unsafe"
    MANUAL = "manual"


@dataclass(frozen=True)
class Finding:
    """Something wrong at one place. Lines and columns count from 1."""

    path: str
    line: int
    column: int
    rule: str
    name: str
    """The function or class concerned, qualified within its module."""
    message: str
    fixability: Fixability = Fixability.MANUAL
    reason: str | None = None
    """What stands in the way of a full fix, with the line that causes it."""
    suggestion: str | None = None
    """The signature to write."""
    notes: tuple[str, ...] = ()
    """Further lines, shown under the message."""
    affected: int = 0
    """How many of the project's functions are under the decorator."""
