"""Ask the project's mypy which errors some changes would add, without writing them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from paramspec_lint.checkers.mypy.error_matching import Edit
from paramspec_lint.checkers.mypy.results import MypyError
from paramspec_lint.checkers.mypy.runner import MypyFailedError, MypyRunner
from paramspec_lint.workflows.verify.facts import NewError, Span, Trial, TrialResult
from paramspec_lint.workflows.verify.scopes import scopes

# These are about which files were put together, and not about the code in them.
_LAYOUT_PROBLEM = re.compile(
    r"Duplicate module named|found twice under different|not a valid Python package name"
    r"|There are no \.py|shadows library module"
)


class Checker:
    """Runs share a private cache, so each one after the first rechecks only what differs."""

    def __init__(self, mypy: MypyRunner, on_run: Callable[[int], None]) -> None:
        self._mypy, self._on_run = mypy, on_run
        self._trial = Trial(mypy.request((), None, whole=True), False, (), {}, ())
        self._results: dict[frozenset[tuple[str, bytes]], Sequence[NewError]] = {frozenset(): ()}
        self.checked_files: frozenset[str] = frozenset()
        self.warnings: list[str] = []

    @property
    def runs(self) -> int:
        return self._mypy.runs

    @property
    def old_errors(self) -> tuple[MypyError, ...]:
        return self._trial.before

    def start(self, paths: Sequence[str], finds_unused_ignores: bool) -> None:
        """Settle what the project is, and record the errors that it has today."""
        trial = replace(self._trial, finds_unused_ignores=finds_unused_ignores)
        problems: list[MypyFailedError] = []
        for request, scope in scopes(trial.request, paths):
            try:
                result = self._run(replace(trial, request=request))
            except MypyFailedError as error:
                if not _LAYOUT_PROBLEM.search(str(error)):
                    raise
                problems.append(error)
                continue
            before = tuple(each.error for each in result.errors)
            self._trial = replace(trial, request=request, before=before)
            self.checked_files = result.checked_files
            self.warnings += [f"mypy: {warning}" for warning in result.warnings]
            if problems:
                cause = str(problems[0]).splitlines()[0]
                self.warnings.append(f"only {scope} was checked, since on more than that {cause}")
            elif request.paths:
                self.warnings.append(f"only {scope} was checked; run this in the project's folder")
            return
        raise problems[0]

    def new_errors(self, edits: Mapping[str, Edit], spans: Sequence[Span]) -> Sequence[NewError]:
        key = frozenset((path, edit.after) for path, edit in edits.items())
        if key not in self._results:
            request = replace(self._trial.request, overlay=dict(key))
            trial = replace(self._trial, request=request, edits=dict(edits), spans=tuple(spans))
            self._results[key] = self._run(trial).errors
        return self._results[key]

    def _run(self, trial: Trial) -> TrialResult:
        self._on_run(self.runs + 1)
        result: TrialResult = self._mypy.ask("paramspec_lint.workflows.verify.child.trial", trial)
        return result
