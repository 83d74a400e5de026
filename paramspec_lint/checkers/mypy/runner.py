"""Run mypy in the project's environment, on the files as they are or under an overlay."""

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
from paramspec_lint.plugin.decorator_bodies import NO_ADVICE
from paramspec_lint.project.git import ignored_folders
from paramspec_lint.project.locations import is_project
from paramspec_lint.project.roots import source_roots
from paramspec_lint.project.settings import SettingsFinder
from paramspec_lint.source.writing import signals_deferred

CACHE_VARIABLE = "PARAMSPEC_LINT_MYPY_CACHE"
_LAUNCHER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "child", "launch.py")
_LINES_SHOWN = 10
_CRASH = ": error: INTERNAL ERROR"


class MypyFailedError(ParamspecLintError):
    """mypy could not finish: a syntax error, a bad configuration, a crash."""


class _CrashError(MypyFailedError):
    pass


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
        """Return facts about every function, in place of the plugin's own errors.

        The files in `also` are checked besides. `count_restorable` fills in
        `Function.is_restorable`. mypy's cache lasts from one command to the next.
        """
        request = self.request(paths, overlay, whole_project)
        request = replace(request, survey=True, also=tuple(also), count_restorable=count_restorable)
        folder = lasting_cache(self._project)
        if folder in (request.cache, os.devnull):
            return self.run(request)
        was_used = bool(os.listdir(folder))
        try:
            return self.run(replace(request, cache=folder))
        except MypyFailedError as error:
            if not (was_used and (isinstance(error, _CrashError) or "bad cache" in str(error))):
                raise
        shutil.rmtree(folder, ignore_errors=True)  # It may be damaged.
        return self.run(replace(request, cache=folder))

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
        finished = run_process(command, {**self._command.variables, NO_ADVICE: "1"})
        if finished.status != 0 or not os.path.exists(answer):
            killed = f"it was killed by signal {-finished.status}"
            cause = killed if finished.status < 0 else _ending(finished.output)
            raise _CrashError(f"mypy could not finish: {cause or 'it gave no reason'}")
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
        choice, project = choice or MypyChoice(), project_here()
        command = find_mypy(choice, project.root, scratch)
        choice.announce(command.description)
        yield MypyRunner(command, project, scratch)
    finally:
        with signals_deferred():
            shutil.rmtree(scratch, ignore_errors=True)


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
