"""Find each checker's program, the folder to run it in, and the environment to run it with."""

import os
import shutil
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from paramspec_lint.checkers.mirror import Mirror
from paramspec_lint.checkers.mirrored_environment import mirrored_environment, redirect_settings
from paramspec_lint.checkers.mypy.scopes import belongs_to_working_directory
from paramspec_lint.checkers.program import Launch, Program
from paramspec_lint.checkers.pyrefly import Pyrefly
from paramspec_lint.checkers.pyright import Basedpyright, Pyright
from paramspec_lint.checkers.ty import Ty
from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.project.checkers import configuring_folder
from paramspec_lint.project.config_files import folders_up, shown
from paramspec_lint.project.environment import ChosenBy, Environment, find_environment
from paramspec_lint.project.locations import is_within
from paramspec_lint.project.settings import SettingsFinder

_PROGRAMS = {each.name: each for each in (Pyright, Basedpyright, Pyrefly, Ty)}


def programs(
    files: Mapping[str, Sequence[str]],
    python: str | None,
    announce: Callable[[str], None],
    scratch: str,
) -> list[Program]:
    """`files` has the files to verify by checker, and `python` is the value of `--python`."""
    groups = defaultdict(list)
    for name, paths in files.items():
        for path in paths:
            groups[name, _folder_to_run_in(name, os.path.realpath(path))].append(path)
    environments = {folder: find_environment(folder, python) for _, folder in groups}
    executables = {group: _executable(*group, environments[group[1]]) for group in groups}
    mirror = Mirror(os.path.join(scratch, "mirror"), environments)
    redirect_settings(mirror)
    found: list[Program] = []
    for (name, folder), paths in groups.items():
        executable = executables[name, folder]
        launch = _launch(executable, folder, environments[folder], mirror, scratch)
        announce(_describe(executable, environments[folder]))
        found.append(_PROGRAMS[name](launch, mirror, paths))
    return found


def _folder_to_run_in(name: str, path: str) -> str:
    """Where the user would run the checker, for it to see a file and all of its callers."""
    here = os.getcwd()
    configured = configuring_folder(name, here)
    if configured and is_within(path, configured):
        return configured
    if configured := configuring_folder(name, os.path.dirname(path)):
        return configured
    settings = SettingsFinder()
    if belongs_to_working_directory(path):
        return settings.for_folder(here).root
    return settings.for_file(path).root


def _executable(name: str, folder: str, environment: Environment) -> str:
    folders = [os.path.join(each, "node_modules", ".bin") for each in folders_up(folder)]
    if environment.chosen_by is not ChosenBy.DEFAULT:
        folders.insert(0, os.path.dirname(environment.python))
    folders += [*os.get_exec_path(), os.path.dirname(sys.executable)]
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return os.path.abspath(found)
    raise ParamspecLintError(
        f"{name} was not found in the project's environment or on PATH; install it, or name "
        "the environment that has it with --python"
    )


def _launch(
    executable: str, folder: str, environment: Environment, mirror: Mirror, scratch: str
) -> Launch:
    python, variables = mirrored_environment(mirror, environment)
    if _is_left_to_checker(executable, environment):
        variables = {key: value for key, value in variables.items() if key == "PYTHONPATH"}
    # pyright makes temporary files, and in GitLab's CI ty would give paths from the real project.
    variables |= {"TMPDIR": scratch, "CI_PROJECT_DIR": mirror.path(folder)}
    is_named = environment.chosen_by in (ChosenBy.FLAG, ChosenBy.SETTING)
    return Launch(executable, folder, python if is_named else None, variables, scratch)


def _is_left_to_checker(executable: str, environment: Environment) -> bool:
    """paramspec-lint's own environment says nothing of the project, unless it has the checker."""
    is_beside = os.path.dirname(executable) == os.path.dirname(environment.python)
    return environment.chosen_by is ChosenBy.DEFAULT and not is_beside


def _describe(executable: str, environment: Environment) -> str:
    if _is_left_to_checker(executable, environment):
        return f"environment: the one that {shown(executable)} finds"
    source = environment.chosen_by.value
    return f"environment: {shown(environment.python)} ({source}), with {shown(executable)}"
