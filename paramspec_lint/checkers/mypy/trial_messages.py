"""What goes to a trial run of mypy, and what comes back."""

from collections.abc import Mapping
from dataclasses import dataclass

from paramspec_lint.checkers.diagnostics import Diagnostic
from paramspec_lint.checkers.error_matching import FileChange
from paramspec_lint.checkers.mypy.results import Request
from paramspec_lint.checkers.trials import FixSpan, NewError


@dataclass(frozen=True)
class Trial:
    request: Request
    finds_unused_ignores: bool
    before: tuple[Diagnostic, ...]
    edits: Mapping[str, FileChange]
    spans: tuple[FixSpan, ...]


@dataclass(frozen=True)
class TrialResult:
    errors: tuple[NewError, ...]
    checked_files: frozenset[str]
    """Those whose errors mypy reports."""
    warnings: tuple[str, ...]
