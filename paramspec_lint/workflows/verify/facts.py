"""Fixes, choices among them, and what goes to a trial run of mypy and comes back."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

from paramspec_lint.checkers.mypy.error_matching import Edit
from paramspec_lint.checkers.mypy.results import MypyError, Request, shown_path

UNUSED_IGNORE = "unused-ignore"


@dataclass(frozen=True, order=True)
class Fix:
    path: str
    name: str
    """Qualified within the module."""


@dataclass(frozen=True)
class Selection:
    """How a trial departs from applying every fix in full."""

    held: frozenset[Fix] = frozenset()
    loosened: frozenset[Fix] = frozenset()
    """Applied with `Any` wrappers."""


@dataclass(frozen=True)
class Span:
    """The lines of one definition of a fixed site, as rewritten."""

    fix: Fix
    first: int
    last: int


class Reach(IntEnum):
    """How far from an error one had to look for suspects."""

    STATEMENT = 1
    SURROUNDINGS = 2
    IMPORTS = 3


@dataclass(frozen=True)
class NewError:
    error: MypyError
    inside: Fix | None
    suspects: Mapping[Reach, tuple[Fix, ...]]
    """The applied fixes that may have caused it, the likeliest first."""


@dataclass(frozen=True)
class Trial:
    request: Request
    finds_unused_ignores: bool
    before: tuple[MypyError, ...]
    edits: Mapping[str, Edit]
    spans: tuple[Span, ...]


@dataclass(frozen=True)
class TrialResult:
    errors: tuple[NewError, ...]
    checked_files: frozenset[str]
    """Those whose errors mypy reports."""
    warnings: tuple[str, ...]


def canonical(path: str) -> str:
    """One name for a file, whichever link leads to it."""
    return shown_path(os.path.realpath(path))
