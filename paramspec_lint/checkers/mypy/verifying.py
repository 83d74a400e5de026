"""Verify with mypy, which reads the changes from memory and traces errors by their types."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from paramspec_lint.checkers.error_matching import FileChange
from paramspec_lint.checkers.interface import Checker
from paramspec_lint.checkers.mypy.runner import MypyFailedError, MypyRunner
from paramspec_lint.checkers.mypy.scopes import scopes
from paramspec_lint.checkers.mypy.trial_messages import Trial, TrialResult
from paramspec_lint.checkers.trials import FixSpan, NewError

# These are about which files were put together, and not about the code in them.
_LAYOUT_PROBLEM = re.compile(
    r"Duplicate module named|found twice under different|not a valid Python package name"
    r"|There are no \.py|shadows library module"
)


class Mypy(Checker):
    name = "mypy"
    ignore_tag = "type"

    def __init__(self, mypy: MypyRunner, paths: Sequence[str], finds_unused_ignores: bool) -> None:
        super().__init__()
        self._mypy, self._paths = mypy, paths
        self._trial = Trial(mypy.request((), None, whole=True), finds_unused_ignores, (), {}, ())

    def start(self) -> None:
        problems: list[MypyFailedError] = []
        for request, scope in scopes(self._trial.request, self._paths):
            try:
                result = self._run(replace(self._trial, request=request))
            except MypyFailedError as error:
                if not _LAYOUT_PROBLEM.search(str(error)):
                    raise
                problems.append(error)
                continue
            self.old_errors = tuple(each.error for each in result.errors)
            self._trial = replace(self._trial, request=request, before=self.old_errors)
            self.checked_files = result.checked_files
            self.warnings += [f"mypy: {warning}" for warning in result.warnings]
            if problems:
                cause = str(problems[0]).splitlines()[0]
                self.warnings.append(f"only {scope} was checked, since on more than that {cause}")
            elif request.paths:
                self.warnings.append(f"only {scope} was checked; run this in the project's folder")
            return
        raise problems[0]

    def new_errors(
        self, edits: Mapping[str, FileChange], spans: Sequence[FixSpan]
    ) -> Sequence[NewError]:
        overlay = {path: edit.after for path, edit in edits.items()}
        request = replace(self._trial.request, overlay=overlay)
        trial = replace(self._trial, request=request, edits=dict(edits), spans=tuple(spans))
        return self._run(trial).errors

    def _run(self, trial: Trial) -> TrialResult:
        result: TrialResult = self._mypy.ask("paramspec_lint.checkers.mypy.child.trial", trial)
        return result
