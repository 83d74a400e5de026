"""Put a choice of fixes to all of the project's checkers, and name suspects for each new error."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from enum import IntEnum

from paramspec_lint.checkers.diagnostics import Diagnostic
from paramspec_lint.checkers.error_matching import FileChange, new_errors
from paramspec_lint.checkers.interface import Checker
from paramspec_lint.checkers.tracing import Symbol, Tracer

Fix = Symbol
"""A fix goes by the definition that it rewrites."""


@dataclass(frozen=True)
class Selection:
    """How a trial departs from applying every fix in full."""

    held: frozenset[Fix] = frozenset()
    loosened: frozenset[Fix] = frozenset()
    """Applied with `Any` wrappers."""


class Distance(IntEnum):
    """How far from an error one had to look for suspects."""

    STATEMENT = 1
    SURROUNDINGS = 2
    ANYWHERE = 3


@dataclass(frozen=True)
class NewError:
    error: Diagnostic
    inside: Fix | None
    distance: Distance
    suspects: tuple[Fix, ...]
    """The applied fixes that may have caused it, the likeliest first."""


class Panel:
    def __init__(self, checkers: Sequence[Checker], on_run: Callable[[str, int], None]) -> None:
        """Check the project as it is. `on_run` gets a checker's name and the number of its run."""
        self.checkers, self._on_run = checkers, on_run
        self.runs: Counter[str] = Counter()
        self._results: dict[frozenset[tuple[str, bytes]], list[NewError]] = {frozenset(): []}
        for checker in self._each():
            checker.start()
        self.old_errors = [error for each in checkers for error in each.old_errors]
        self.checked_files = {path for each in checkers for path in each.checked_files}

    def new_errors(self, edits: Mapping[str, FileChange], fixes: Set[Fix]) -> list[NewError]:
        key = frozenset((path, edit.after) for path, edit in edits.items())
        if key not in self._results:
            self._results[key] = [e for each in self._each() for e in _trial(each, edits, fixes)]
        return self._results[key]

    def _each(self) -> Iterator[Checker]:
        for checker in self.checkers:
            self.runs[checker.name] += 1
            self._on_run(checker.name, self.runs[checker.name])
            yield checker


def _trial(checker: Checker, edits: Mapping[str, FileChange], fixes: Set[Fix]) -> list[NewError]:
    found = checker.errors({path: edit.after for path, edit in edits.items()})
    fresh = filter(checker.fails_on, new_errors(checker.old_errors, found, edits))
    tracer = Tracer({*checker.files, *edits}, edits, checker.infers_results)
    return [_with_suspects(error, tracer, fixes) for error in fresh]


def _with_suspects(error: Diagnostic, tracer: Tracer, fixes: Set[Fix]) -> NewError:
    around = _fixes_around([tracer.scope_of(error)], fixes)
    inside = next(iter(around), None)
    # What makes a statement unreachable comes before it.
    if inside or error.code not in ("unreachable", "reportUnreachable"):
        if suspects := _fixes_around(tracer.behind_statement(error, around), fixes):
            return NewError(error, inside, Distance.STATEMENT, suspects)
    in_file = sorted(fix for fix in fixes if fix.path == error.path)
    if suspects := _fixes_around([*tracer.behind_surroundings(error), *in_file], fixes):
        return NewError(error, inside, Distance.SURROUNDINGS, suspects)
    return NewError(error, inside, Distance.ANYWHERE, tuple(sorted(fixes)))


def _fixes_around(symbols: Iterable[Symbol], fixes: Set[Fix]) -> tuple[Fix, ...]:
    """Return the innermost fix that is, or holds, each symbol."""
    found = []
    for symbol in symbols:
        while symbol.name and symbol not in fixes:
            symbol = symbol.owner
        if symbol.name:
            found.append(symbol)
    return tuple(dict.fromkeys(found))
