"""What verifying comes to. Errors are at their lines in the files as they were read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from paramspec_lint.checkers.diagnostics import Diagnostic
from paramspec_lint.checkers.error_matching import FileChange
from paramspec_lint.workflows.verify.trials import Fix
from paramspec_lint.workflows.verify.variants import FixedFiles


@dataclass(frozen=True)
class Objection:
    """Why a fix is held back."""

    inside: tuple[Diagnostic, ...]
    revealed: tuple[Diagnostic, ...]


@dataclass(frozen=True)
class Verification:
    state: FixedFiles
    edits: Mapping[str, FileChange]
    """The changes in which no checker found a new error, comments included."""
    held: Mapping[Fix, Objection] = field(default_factory=dict)
    loosened: frozenset[Fix] = frozenset()
    marked: tuple[Diagnostic, ...] = ()
    """The errors that got an ignore comment."""
    dropped: tuple[Diagnostic, ...] = ()
    """The complaints of the ignore comments that were taken out."""
    accepted: tuple[Fix, ...] = ()
    """The sites that got a `# paramspec: ignore` comment."""


def objection(fix: Fix, errors: list[tuple[Diagnostic, Fix | None]]) -> Objection:
    """Each error comes with the fix that it lies inside, if any."""
    ordered = sorted(set(errors), key=lambda each: (each[0].path, each[0].line, each[0].message))
    return Objection(
        inside=tuple(error for error, owner in ordered if owner == fix),
        revealed=tuple(error for error, owner in ordered if owner != fix),
    )
