"""What verifying comes to. Errors are at their lines in the files as they were read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from paramspec_lint.checkers.mypy.error_matching import Edit
from paramspec_lint.checkers.mypy.results import MypyError
from paramspec_lint.workflows.verify.facts import Fix
from paramspec_lint.workflows.verify.variants import State


@dataclass(frozen=True)
class Objection:
    """Why a fix is held back."""

    inside: tuple[MypyError, ...]
    revealed: tuple[MypyError, ...]


@dataclass(frozen=True)
class Outcome:
    state: State
    edits: Mapping[str, Edit]
    """The changes in which mypy found no new error, comments included."""
    held: Mapping[Fix, Objection] = field(default_factory=dict)
    loosened: frozenset[Fix] = frozenset()
    marked: tuple[MypyError, ...] = ()
    """The errors that got an ignore comment."""
    dropped: tuple[MypyError, ...] = ()
    """mypy's complaints of the ignore comments that were taken out."""


def objection(fix: Fix, errors: list[tuple[MypyError, Fix | None]]) -> Objection:
    """Each error comes with the fix that it lies inside, if any."""
    ordered = sorted(set(errors), key=lambda each: (each[0].path, each[0].line, each[0].message))
    return Objection(
        inside=tuple(error for error, owner in ordered if owner == fix),
        revealed=tuple(error for error, owner in ordered if owner != fix),
    )
