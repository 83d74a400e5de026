"""Run mypy, as often as needed, without writing to the project."""

import contextlib
import os
import pickle
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace

from paramspec_lint.checkers.mypy.environment import MypyChoice, MypyCommand, find_mypy
from paramspec_lint.checkers.mypy.processes import run_process
from paramspec_lint.checkers.mypy.results import Checked, Failed, Overlay, ProjectFolders, Request
from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.project.git import ignored_folders
from paramspec_lint.project.roots import source_roots
from paramspec_lint.project.settings import SettingsFinder
from paramspec_lint.source.writing import signals_deferred

CACHE_VARIABLE = "PARAMSPEC_LINT_MYPY_CACHE"
_LAUNCHER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "child", "launch.py")
_LINES_SHOWN = 10
_CRASH = ": error: INTERNAL ERROR"
_PROJECT_MARKS = ("pyproject.toml", "setup.py", "setup.cfg", ".git", ".hg")


class MypyFailedError(ParamspecLintError):
    """mypy could not finish: a syntax error, a bad configuration, a crash."""


class MypyRunner:
    """Runs share a private cache, so each one after the first rechecks only what differs."""

    def __init__(self, command: MypyCommand, project: ProjectFolders, scratch: str) -> None:
        self._command, self._project, self._scratch = command, project, scratch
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
        return self.run(self.request(paths, overlay, whole_project))

    def survey(
        self,
        paths: Sequence[str] = (),
        overlay: Overlay | None = None,
        *,
        whole_project: bool = False,
        also: Sequence[str] = (),
        count_restorable: bool = False,
    ) -> Checked:
        """As `check`, with facts about every function in place of the plugin's own errors.

        The files in `also` are checked besides. `count_restorable` fills in
        `Function.is_restorable`.
        """
        request = self.request(paths, overlay, whole_project)
        request = replace(request, count_restorable=count_restorable)
        return self.run(replace(request, survey=True, also=tuple(also)))

    def request(self, paths: Sequence[str], overlay: Overlay | None, whole: bool) -> Request:
        return Request(
            arguments=self._command.arguments,
            python_version=self._command.python_version,
            project=self._project,
            paths=tuple(paths),
            whole_project=whole,
            cache=os.environ.get(CACHE_VARIABLE) or os.path.join(self._scratch, "cache"),
            overlay=dict(overlay or {}),
        )

    def run(self, request: Request) -> Checked:
        self.runs += 1
        question = os.path.join(self._scratch, "request")
        answer = os.path.join(self._scratch, f"answer-{self.runs}")
        with open(question, "wb") as file:
            pickle.dump(request, file, protocol=4)
        command = [self._command.python, _LAUNCHER, question, answer]
        finished = run_process(command, self._command.variables)
        if finished.status != 0 or not os.path.exists(answer):
            killed = f"it was killed by signal {-finished.status}"
            cause = killed if finished.status < 0 else _ending(finished.output)
            raise MypyFailedError(f"mypy could not finish: {cause or 'it gave no reason'}")
        with open(answer, "rb") as file:
            result: Checked | Failed = pickle.load(file)
        os.unlink(answer)
        if isinstance(result, Failed):
            raise MypyFailedError(result.cause)
        return result


@contextlib.contextmanager
def mypy_runner(choice: MypyChoice | None = None) -> Iterator[MypyRunner]:
    scratch = tempfile.mkdtemp(prefix="paramspec-lint-")
    try:
        choice, project = choice or MypyChoice(), _project_here()
        command = find_mypy(choice, project.root, scratch)
        choice.announce(command.description)
        yield MypyRunner(command, project, scratch)
    finally:
        with signals_deferred():
            shutil.rmtree(scratch, ignore_errors=True)


def _project_here() -> ProjectFolders:
    root = SettingsFinder().for_folder(os.getcwd()).root
    is_marked = any(os.path.exists(os.path.join(root, mark)) for mark in _PROJECT_MARKS)
    return ProjectFolders(root, is_marked, source_roots(root), ignored_folders(root))


def _ending(output: str) -> str:
    """After a crash, mypy's one line that names the file comes long before the end."""
    lines = output.splitlines()
    places = [line.partition(" -- ")[0] for line in lines[:-_LINES_SHOWN] if _CRASH in line]
    return "\n  ".join([*places, *lines[-_LINES_SHOWN:]])
