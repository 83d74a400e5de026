"""Ask the project's mypy which errors some changes would add, without writing them."""

import contextlib
import os
import pickle
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from paramspec_lint.project.writing import signals_deferred
from paramspec_lint.typecheck.environment import Environment, MypyChoice, find_environment
from paramspec_lint.typecheck.error_matching import Edit
from paramspec_lint.typecheck.processes import run_process
from paramspec_lint.typecheck.results import Failed, MypyError, Request
from paramspec_lint.typecheck.runner import CACHE_VARIABLE, MypyFailedError
from paramspec_lint.verify.facts import NewError, Span, Trial, TrialResult
from paramspec_lint.verify.scopes import scopes

_LAUNCHER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "child", "launch.py")
_LINES_SHOWN = 10
# Some of mypy's messages depend on the order of a set.
_REPEATABLE = {"PYTHONHASHSEED": "0"}
# These are about which files were put together, and not about the code in them.
_LAYOUT_PROBLEM = re.compile(
    r"Duplicate module named|found twice under different|not a valid Python package name"
    r"|There are no \.py|shadows library module"
)


class Checker:
    """Runs share a private cache, so each one after the first rechecks only what differs."""

    def __init__(self, environment: Environment, scratch: str, on_run: Callable[[int], None]):
        self._environment, self._scratch, self._on_run = environment, scratch, on_run
        cache = os.environ.get(CACHE_VARIABLE) or os.path.join(scratch, "cache")
        self._trial = Trial(Request(environment.arguments, (), True, cache, {}), False, (), {}, ())
        self._results: dict[frozenset[tuple[str, bytes]], Sequence[NewError]] = {frozenset(): ()}
        self.runs = 0
        self.checked_files: frozenset[str] = frozenset()
        self.warnings: list[str] = []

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
        self.runs += 1
        self._on_run(self.runs)
        question = os.path.join(self._scratch, "trial")
        answer = os.path.join(self._scratch, f"answer-{self.runs}")
        with open(question, "wb") as file:
            pickle.dump(trial, file, protocol=4)
        command = [self._environment.python, _LAUNCHER, question, answer]
        finished = run_process(command, {**_REPEATABLE, **self._environment.variables})
        if finished.status != 0 or not os.path.exists(answer):
            said = "\n  ".join(finished.output.splitlines()[-_LINES_SHOWN:]) or "it gave no reason"
            cause = f"it was killed by signal {-finished.status}" if finished.status < 0 else said
            raise MypyFailedError(f"mypy could not finish: {cause}")
        with open(answer, "rb") as file:
            result: TrialResult | Failed = pickle.load(file)
        if isinstance(result, Failed):
            raise MypyFailedError(result.cause)
        return result


@contextlib.contextmanager
def open_checker(choice: MypyChoice, on_run: Callable[[int], None]) -> Iterator[Checker]:
    scratch = tempfile.mkdtemp(prefix="paramspec-lint-")
    try:
        yield Checker(find_environment(choice, scratch), scratch, on_run)
    finally:
        with signals_deferred():
            shutil.rmtree(scratch, ignore_errors=True)
