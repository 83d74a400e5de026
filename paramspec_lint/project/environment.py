"""Find a project's Python environment, and the folders that hold its packages."""

import functools
import glob
import json
import os
import shutil
import site
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from paramspec_lint.errors import ParamspecLintError, os_cause
from paramspec_lint.project.config_files import folders_up, is_repository, read_text, shown
from paramspec_lint.project.mypy_config import MypyPython, mypy_python
from paramspec_lint.project.roots import workspace_root
from paramspec_lint.project.settings import SettingsFinder

# What pre-commit, prek and uv leave in an environment that they made for one tool.
_HOOK_MARKS = (".install_state_v1", ".install_state_v2", ".prek-hook.json")
_TOOL_MARKS = (*_HOOK_MARKS, "uv-receipt.toml", "../../CACHEDIR.TAG")
_SITE_FOLDERS = ("lib/*/site-packages", "Lib/site-packages")
_ASK_FOR_SITE_FOLDERS = (
    "import json, site, sys;"
    "print(json.dumps([sys.executable, site.getusersitepackages(), *site.getsitepackages()]))"
)


class ChosenBy(Enum):
    """How an environment was found, in the order of precedence."""

    FLAG = "--python"
    SETTING = "the `python` setting"
    MYPY_CONFIG = "mypy's `python_executable`"
    VIRTUAL_ENV = "VIRTUAL_ENV"
    PROJECT = "the project's .venv"
    PATH = "PATH"
    CONDA = "CONDA_PREFIX"
    DEFAULT = "paramspec-lint's own"


@dataclass(frozen=True)
class Environment:
    python: str
    """The interpreter's absolute path. Links are not followed, since a venv's leads out of it."""
    chosen_by: ChosenBy


def find_environment(
    root: str, python: str | None = None, for_mypy: MypyPython | None = None
) -> Environment:
    """Raises if the user names one that does not exist.

    `python` is the value of `--python`. `for_mypy` is given by a command that will run mypy.
    """
    root = os.path.abspath(root)
    if python:
        return _named(python, os.getcwd(), ChosenBy.FLAG)
    settings = SettingsFinder().for_folder(root)
    if setting := settings.own.get("python"):
        return _named(setting, settings.folder, ChosenBy.SETTING)
    configured = for_mypy or mypy_python(root)
    if python := configured.executable:
        # It may be there only in CI, which must not stop a command that does not need mypy.
        if for_mypy or _interpreter(python, configured.folder):
            return _named(python, configured.folder, ChosenBy.MYPY_CONFIG)
    for folder, chosen_by in _candidate_folders(root):
        if python := _interpreter_in(folder):
            return Environment(python, chosen_by)
    return Environment(sys.executable, ChosenBy.DEFAULT)


def package_folders(environment: Environment) -> tuple[str, ...]:
    """Where installed packages are looked up, in import order, less the standard library.

    No code of the environment runs, and no process starts for an ordinary venv.
    """
    folders = list(filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
    for folder in _site_folders(environment.python):
        folders += [folder, *_listed_in_pth_files(folder)]
    return tuple(filter(os.path.isdir, dict.fromkeys(map(os.path.abspath, folders))))


def _named(python: str, folder: str, chosen_by: ChosenBy) -> Environment:
    if found := _interpreter(python, folder):
        return Environment(found, chosen_by)
    cause = "no such file or directory"
    if os.path.isdir(os.path.join(folder, python)):
        cause = "it holds no Python interpreter"
    raise ParamspecLintError(f"{python}: cannot run: {cause} (from {chosen_by.value})")


def _candidate_folders(root: str) -> Iterator[tuple[str, ChosenBy]]:
    active = os.environ.get("VIRTUAL_ENV", "")
    in_hook = bool(active) and _has_any(active, _HOOK_MARKS)
    if active and not in_hook:
        yield active, ChosenBy.VIRTUAL_ENV
    above = list(folders_up(root))
    # Outside a repository, nothing says where the project ends.
    for folder in above if is_repository(above[-1]) else (root, workspace_root(root)):
        yield os.path.join(folder, ".venv"), ChosenBy.PROJECT
    # pre-commit overwrites VIRTUAL_ENV, but leaves the environment that was active on PATH.
    for folder in map(os.path.dirname, os.get_exec_path() if in_hook else ()):
        if _has_any(folder, ("pyvenv.cfg",)) and not _has_any(folder, _TOOL_MARKS):
            yield folder, ChosenBy.PATH
    if os.environ.get("CONDA_DEFAULT_ENV") != "base" and os.environ.get("CONDA_PREFIX"):
        yield os.environ["CONDA_PREFIX"], ChosenBy.CONDA


def _has_any(folder: str, names: tuple[str, ...]) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in names)


def _interpreter(python: str, folder: str) -> str | None:
    """From a path that is relative to `folder`, or from the name of a command."""
    python = os.path.expanduser(os.path.expandvars(python))
    path = os.path.abspath(os.path.join(folder, python))
    if os.path.isdir(path):
        return _interpreter_in(path)
    if os.path.lexists(path):
        return path
    command = None if os.path.dirname(python) else shutil.which(python)
    return command and os.path.abspath(command)


def _interpreter_in(folder: str) -> str | None:
    names = ("bin/python", "bin/python3", "Scripts/python.exe", "python.exe", "python", "python3")
    paths = (os.path.abspath(os.path.join(folder, name)) for name in names)
    # A dangling link counts, so that a broken venv is reported and not passed over.
    return next((path for path in paths if os.path.lexists(path) and not os.path.isdir(path)), None)


def _site_folders(python: str) -> list[str]:
    prefix = os.path.dirname(os.path.dirname(python))
    config = read_text(os.path.join(prefix, "pyvenv.cfg"))
    if config is None:
        return _system_site_folders(python)
    found = (name for pattern in _SITE_FOLDERS for name in glob.glob(pattern, root_dir=prefix))
    own = [os.path.join(prefix, name) for name in sorted(found)]
    if "include-system-site-packages=true" in config.lower().replace(" ", ""):
        return own + _system_site_folders(os.path.realpath(python))
    return own


@functools.cache
def _system_site_folders(python: str) -> list[str]:
    if python == sys.executable and sys.prefix == sys.base_prefix:
        return [site.getusersitepackages(), *site.getsitepackages()]
    import subprocess

    try:
        # With these flags, neither a `.pth` file nor `sitecustomize` runs.
        command = [python, "-I", "-S", "-c", _ASK_FOR_SITE_FOLDERS]
        answer = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stdout
        executable, *folders = map(str, json.loads(answer))
    except OSError as error:
        raise ParamspecLintError(f"{shown(python)}: cannot run: {os_cause(error)}") from error
    except ValueError as error:
        raise ParamspecLintError(f"{shown(python)}: did not run as a Python interpreter") from error
    # A shim may have started the interpreter of a venv.
    is_venv = executable != python and _has_any(os.path.dirname(executable), ("../pyvenv.cfg",))
    return _site_folders(executable) if is_venv else folders


def _listed_in_pth_files(folder: str) -> Iterator[str]:
    for name in sorted(glob.glob("*.pth", root_dir=folder)):
        for line in (read_text(os.path.join(folder, name), "surrogateescape") or "").split("\n"):
            if line.strip() and not line.startswith(("#", "import ", "import\t")):
                yield os.path.join(folder, line.rstrip())
