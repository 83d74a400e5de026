"""Fixes, choices among them, and the errors that a trial of such a choice brings."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum

from paramspec_lint.checkers.diagnostics import Diagnostic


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
class FixSpan:
    """The lines of one definition of a fixed site, as rewritten."""

    fix: Fix
    first: int
    last: int


class Distance(IntEnum):
    """How far from an error one had to look for suspects."""

    STATEMENT = 1
    SURROUNDINGS = 2
    IMPORTS = 3


@dataclass(frozen=True)
class NewError:
    error: Diagnostic
    inside: Fix | None
    suspects: Mapping[Distance, tuple[Fix, ...]]
    """The applied fixes that may have caused it, the likeliest first."""


def fix_at(spans: Iterable[FixSpan], path: str, line: int) -> Fix | None:
    """The innermost fixed site around a line."""
    around = [span for span in spans if span.fix.path == path and span.first <= line <= span.last]
    return max(around, key=lambda span: span.first).fix if around else None


def canonical(path: str) -> str:
    """One name for a file, whichever link leads to it: from the working directory, if within."""
    return os.path.realpath(path).removeprefix(os.path.join(os.getcwd(), ""))
