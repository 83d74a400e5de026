"""Put each trial to all of the project's checkers."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from paramspec_lint.checkers.diagnostics import Diagnostic
from paramspec_lint.checkers.error_matching import FileChange
from paramspec_lint.checkers.interface import Checker
from paramspec_lint.checkers.trials import FixSpan, NewError


class Panel:
    def __init__(self, checkers: Sequence[Checker], on_run: Callable[[str, int], None]) -> None:
        """Checks the project as it is. `on_run` gets a checker's name and the number of its run."""
        self.checkers, self._on_run = checkers, on_run
        self.runs: Counter[str] = Counter()
        self._results: dict[frozenset[tuple[str, bytes]], Sequence[NewError]] = {frozenset(): ()}
        for checker in self._each():
            checker.start()
        self.old_errors = [error for each in checkers for error in each.old_errors]
        self.checked_files = {path for each in checkers for path in each.checked_files}

    def new_errors(
        self, edits: Mapping[str, FileChange], spans: Sequence[FixSpan]
    ) -> Sequence[NewError]:
        key = frozenset((path, edit.after) for path, edit in edits.items())
        if key not in self._results:
            self._results[key] = [e for each in self._each() for e in each.new_errors(edits, spans)]
        return self._results[key]

    def ignore_tag(self, error: Diagnostic) -> str:
        return next(each.ignore_tag for each in self.checkers if each.name == error.checker)

    def _each(self) -> Iterator[Checker]:
        for checker in self.checkers:
            self.runs[checker.name] += 1
            self._on_run(checker.name, self.runs[checker.name])
            yield checker
