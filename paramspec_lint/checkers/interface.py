"""All that verifying needs of a type checker."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence

from paramspec_lint.checkers.diagnostics import Diagnostic


class Checker(ABC):
    """Checks the project with other contents for some files, without writing to it."""

    name: str
    fails_on_warnings = False
    infers_results = False
    """Whether a function without a return annotation passes on the types that it returns."""

    def __init__(self) -> None:
        self.old_errors: Sequence[Diagnostic] = ()
        self.files: Collection[str] = ()
        self.checked_files: set[str] = set()
        """Files whose errors it is known to report."""
        self.warnings: list[str] = []

    @abstractmethod
    def start(self) -> None:
        """Check the project as it is, and fill in the attributes above."""

    @abstractmethod
    def errors(self, contents: Mapping[str, bytes]) -> Sequence[Diagnostic]:
        """Raise `ParamspecLintError` unless the checker has really checked the project."""

    def fails_on(self, error: Diagnostic) -> bool:
        return self.fails_on_warnings or not error.is_warning
