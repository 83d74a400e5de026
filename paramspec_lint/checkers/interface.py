"""All that verifying needs of a type checker."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from paramspec_lint.checkers.diagnostics import Diagnostic
from paramspec_lint.checkers.error_matching import FileChange
from paramspec_lint.checkers.trials import FixSpan, NewError


class Checker(ABC):
    """Tells which errors some changes would add, without writing them to the project."""

    name: str
    ignore_tag: str
    """The first word of its ignore comment, as in `# ty: ignore[code]`."""

    def __init__(self) -> None:
        self.old_errors: tuple[Diagnostic, ...] = ()
        self.checked_files: frozenset[str] = frozenset()
        """Files whose errors it is known to report."""
        self.warnings: list[str] = []

    @abstractmethod
    def start(self) -> None:
        """Check the project as it is, and fill in the attributes above."""

    @abstractmethod
    def new_errors(
        self, edits: Mapping[str, FileChange], spans: Sequence[FixSpan]
    ) -> Sequence[NewError]:
        """Raises `ParamspecLintError` unless the checker has really checked the project."""
