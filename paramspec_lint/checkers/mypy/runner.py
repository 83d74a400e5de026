"""Run mypy in the project's environment, on the files as they are or under an overlay."""

import contextlib
import os
import pickle
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from paramspec_lint.checkers.mypy.environment import MypyChoice, find_mypy
from paramspec_lint.checkers.mypy.results import Checked, ProjectFolders, Request
from paramspec_lint.checkers.processes import run_process, scratch_folder
from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.plugin.decorator_bodies import NO_ADVICE
from paramspec_lint.project.git import ignored_folders
from paramspec_lint.project.locations import is_project
from paramspec_lint.project.roots import source_roots
from paramspec_lint.project.settings import SettingsFinder

CACHE_VARIABLE = "PARAMSPEC_LINT_MYPY_CACHE"
_LAUNCHER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "child", "launch.py")
_LINES_SHOWN = 10
_CRASH = ": error: INTERNAL ERROR"


class _CrashError(ParamspecLintError):
    pass


class MypyRunner:
    """Runs share a private cache, so each one after the first rechecks only what differs."""

    def __init__(self, choice: MypyChoice, scratch: str) -> None:
        project = project_here()
        self._command = command = find_mypy(choice, project.root, scratch)
        self._question, self._answer = Path(scratch, "request"), Path(scratch, "answer")
        cache = os.environ.get(CACHE_VARIABLE) or os.path.join(scratch, "cache")
        self.request = Request(command.arguments, command.python_version, project, cache)
        """For a run with no paths, on the files as they are. Others are made from it."""

    def survey(self, request: Request) -> Checked:
        """Return facts about every function, in place of the plugin's own errors.

        mypy's cache lasts from one command to the next.
        """
        request = replace(request, survey=True)
        folder = lasting_cache(request.project)
        if folder in (request.cache, os.devnull):
            return self.run(request)
        was_used = bool(os.listdir(folder))
        try:
            return self.run(replace(request, cache=folder))
        except ParamspecLintError as error:
            may_be_damaged = isinstance(error, _CrashError) or "bad cache" in str(error)
            if not (was_used and may_be_damaged):
                raise
        shutil.rmtree(folder, ignore_errors=True)
        return self.run(replace(request, cache=folder))

    def run(self, request: Request) -> Checked:
        """Raise if mypy cannot finish: on a syntax error, a bad configuration or a crash."""
        self._question.write_bytes(pickle.dumps(request, protocol=4))
        self._answer.unlink(missing_ok=True)
        command = [self._command.python, _LAUNCHER, str(self._question), str(self._answer)]
        status, output = run_process(command, {**self._command.variables, NO_ADVICE: "1"})
        if status < 0:
            raise _CrashError(f"mypy could not finish: it was killed by signal {-status}")
        if status or not self._answer.exists():
            raise _CrashError(f"mypy could not finish: {_ending(output) or 'it gave no reason'}")
        result: Checked | str = pickle.loads(self._answer.read_bytes())
        if isinstance(result, str):
            raise ParamspecLintError(result)
        return result


@contextlib.contextmanager
def mypy_runner(choice: MypyChoice | None = None) -> Iterator[MypyRunner]:
    with scratch_folder() as scratch:
        yield MypyRunner(choice or MypyChoice(), scratch)


def project_here() -> ProjectFolders:
    root = SettingsFinder().for_folder(os.getcwd()).root
    return ProjectFolders(root, is_project(root), source_roots(root), ignored_folders(root))


def lasting_cache(project: ProjectFolders) -> str:
    """Return the folder for the surveys' cache, or the null device if there can be none."""
    if chosen := os.environ.get(CACHE_VARIABLE):
        return chosen
    folder = os.path.join(os.path.realpath(project.root), ".paramspec_cache", "mypy")
    # A link that came with a clone must not lead us to write, or delete, elsewhere.
    if project.is_marked and os.path.realpath(folder) == folder:
        with contextlib.suppress(OSError):
            os.makedirs(folder, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return os.devnull


def _ending(output: str) -> str:
    """After a crash, mypy's one line that names the file comes long before the end."""
    lines = output.splitlines()
    places = [line.partition(" -- ")[0] for line in lines[:-_LINES_SHOWN] if _CRASH in line]
    return "\n  ".join([*places, *lines[-_LINES_SHOWN:]])
