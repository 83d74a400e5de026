"""What verifying comes to. Errors are at their lines in the files as they were read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from paramspec_lint.checkers.diagnostics import Diagnostic
from paramspec_lint.checkers.error_matching import FileChange
from paramspec_lint.workflows.verify.trials import Fix, NewError
from paramspec_lint.workflows.verify.variants import FixedFiles


@dataclass(frozen=True)
class Verification:
    state: FixedFiles
    edits: Mapping[str, FileChange]
    """The changes in which no checker found a new error, comments included."""
    held: Mapping[Fix, Sequence[NewError]] = field(default_factory=dict)
    """The fixes that are held back, with the errors that they would add."""
    loosened: frozenset[Fix] = frozenset()
    marked: tuple[Diagnostic, ...] = ()
    """The errors that got an ignore comment."""
    dropped: tuple[Diagnostic, ...] = ()
    """The complaints of the ignore comments that were taken out."""
    accepted: tuple[Fix, ...] = ()
    """The sites that got a `# paramspec: ignore` comment."""
