"""Run mypy, as often as needed, without writing to the project."""

import contextlib
import os
import pickle
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from paramspec_lint.checkers.mypy.environment import MypyChoice, MypyCommand, find_mypy
from paramspec_lint.checkers.mypy.processes import run_process
from paramspec_lint.checkers.mypy.results import Checked, Failed, Overlay, Request
from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.source.writing import signals_deferred

CACHE_VARIABLE = "PARAMSPEC_LINT_MYPY_CACHE"
_LAUNCHER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "child", "launch.py")
_LINES_SHOWN = 10


class MypyFailedError(ParamspecLintError):
    """mypy could not finish: a syntax error, a bad configuration, a crash."""


class MypyRunner:
    """Runs share a private cache, so each one after the first rechecks only what differs."""

    def __init__(self, environment: MypyCommand, scratch: str) -> None:
        self._environment, self._scratch = environment, scratch
        self.runs = 0

    def check(
        self,
        paths: Sequence[str] = (),
        overlay: Overlay | None = None,
        *,
        whole_project: bool = False,
    ) -> Checked:
        """The errors that `mypy PATHS` gives, with the project's configuration and plugins.

        With no paths, mypy checks what its configuration names, or else the working directory.
        With `whole_project`, it checks what its configuration names as well as the paths.
        """
        return self._run(self.request(paths, overlay, whole_project))

    def survey(
        self,
        paths: Sequence[str] = (),
        overlay: Overlay | None = None,
        *,
        whole_project: bool = False,
        also: Sequence[str] = (),
        trace_errors: bool = False,
    ) -> Checked:
        """As `check`, with facts about every function in place of the plugin's own errors.

        The files in `also` are checked besides. `trace_errors` fills in `MypyError.involves`.
        """
        request = self.request(paths, overlay, whole_project)
        return self._run(replace(request, survey=True, also=tuple(also), trace_errors=trace_errors))

    def request(self, paths: Sequence[str], overlay: Overlay | None, whole: bool) -> Request:
        return Request(
            arguments=self._environment.arguments,
            paths=tuple(paths),
            whole_project=whole,
            cache=os.environ.get(CACHE_VARIABLE) or os.path.join(self._scratch, "cache"),
            overlay=dict(overlay or {}),
        )

    def _run(self, request: Request) -> Checked:
        checked: Checked = self.ask("paramspec_lint.checkers.mypy.child.building", request)
        return checked

    def ask(self, module: str, request: object) -> Any:
        """What `answer(request)` of a module gives in the project's environment."""
        self.runs += 1
        question = os.path.join(self._scratch, "request")
        answer = os.path.join(self._scratch, f"answer-{self.runs}")
        with open(question, "wb") as file:
            pickle.dump(request, file, protocol=4)
        command = [self._environment.python, _LAUNCHER, module, question, answer]
        finished = run_process(command, self._environment.variables)
        if finished.status != 0 or not os.path.exists(answer):
            killed = f"it was killed by signal {-finished.status}"
            cause = killed if finished.status < 0 else _ending(finished.output)
            raise MypyFailedError(f"mypy could not finish: {cause or 'it gave no reason'}")
        with open(answer, "rb") as file:
            result = pickle.load(file)
        os.unlink(answer)
        if isinstance(result, Failed):
            raise MypyFailedError(result.cause)
        return result


@contextlib.contextmanager
def mypy_runner(choice: MypyChoice | None = None) -> Iterator[MypyRunner]:
    scratch = tempfile.mkdtemp(prefix="paramspec-lint-")
    try:
        yield MypyRunner(find_mypy(choice or MypyChoice(), scratch), scratch)
    finally:
        with signals_deferred():
            shutil.rmtree(scratch, ignore_errors=True)


def _ending(output: str) -> str:
    return "\n  ".join(output.splitlines()[-_LINES_SHOWN:])
