"""Find a project's Python environment and its packages, from its files: nothing in it runs."""

import glob
import os
import re
import shutil
import site
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.project.config_files import read_text, repository_folders
from paramspec_lint.project.locations import has_any
from paramspec_lint.project.mypy_config import MypyPython, mypy_python
from paramspec_lint.project.roots import workspace_root
from paramspec_lint.project.setting_values import nearest_settings

# What pre-commit, prek and uv leave in an environment that they made for one tool.
_HOOK_MARKS = (".install_state_v1", ".install_state_v2", ".prek-hook.json")
_TOOL_MARKS = (*_HOOK_MARKS, "uv-receipt.toml", "../../CACHEDIR.TAG")
# Under an installation's prefix. Debian has `dist-packages`, and Windows `Lib`.
_SITE_FOLDERS = (
    "local/lib/{name}/*-packages",
    "lib*/{name}/site-packages",
    "lib/python3/dist-packages",
    "Lib/site-packages",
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
    folder, settings = nearest_settings(root)
    if settings.get("python"):
        return _named(settings["python"], folder, ChosenBy.SETTING)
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
    """Return where installed packages are looked up, in import order."""
    folders = list(filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
    for folder in _site_folders(environment.python):
        folders += [folder, *_listed_in_pth_files(folder)]
    return tuple(filter(os.path.isdir, dict.fromkeys(map(os.path.abspath, folders))))


def python_minor(python: str) -> int | None:
    """Return the `x` of an interpreter's version 3.x, if its files tell."""
    config = read_text(os.path.join(_prefix(python), "pyvenv.cfg")) or ""
    real = os.path.realpath(python)
    found = (
        re.search(r"(?m)^version(?:_info)? *= *3\.(\d+)", config)
        or re.search(r"3\.(\d+)", os.path.basename(real))
        or re.search(r"python3\.?(\d+)", " ".join(_versioned_files(_prefix(real))))
    )
    return int(found[1]) if found else None


def _versioned_files(prefix: str) -> list[str]:
    patterns = ("lib/python3.*", "python3?*.dll")
    return sorted(name for pattern in patterns for name in glob.glob(pattern, root_dir=prefix))


def _named(python: str, folder: str, chosen_by: ChosenBy) -> Environment:
    if found := _interpreter(python, folder):
        return Environment(found, chosen_by)
    cause = "no such file or directory"
    if os.path.isdir(os.path.join(folder, python)):
        cause = "it holds no Python interpreter"
    raise ParamspecLintError(f"{python}: cannot run: {cause} (from {chosen_by.value})")


def _candidate_folders(root: str) -> Iterator[tuple[str, ChosenBy]]:
    active = os.environ.get("VIRTUAL_ENV", "")
    in_hook = bool(active) and has_any(active, *_HOOK_MARKS)
    if active and not in_hook:
        yield active, ChosenBy.VIRTUAL_ENV
    for folder in dict.fromkeys([*repository_folders(root), workspace_root(root)]):
        yield os.path.join(folder, ".venv"), ChosenBy.PROJECT
    # pre-commit overwrites VIRTUAL_ENV, but leaves the environment that was active on PATH.
    for folder in map(os.path.dirname, os.get_exec_path()):
        if in_hook and has_any(folder, "pyvenv.cfg") and not has_any(folder, *_TOOL_MARKS):
            yield folder, ChosenBy.PATH
    if os.environ.get("CONDA_DEFAULT_ENV") != "base" and os.environ.get("CONDA_PREFIX"):
        yield os.environ["CONDA_PREFIX"], ChosenBy.CONDA


def _interpreter(python: str, folder: str) -> str | None:
    """From a path that is relative to `folder`, or from the name of a command."""
    python = os.path.expanduser(os.path.expandvars(python))
    path = os.path.abspath(os.path.join(folder, python))
    if os.path.isdir(path):
        return _interpreter_in(path)
    if os.path.lexists(path):
        return path
    if os.path.dirname(python) or not (command := shutil.which(python)):
        return None
    return os.path.abspath(command)


def _interpreter_in(folder: str) -> str | None:
    names = ("bin/python", "bin/python3", "Scripts/python.exe", "python.exe", "python", "python3")
    paths = (os.path.abspath(os.path.join(folder, name)) for name in names)
    # A dangling link counts, so that a broken venv is reported and not passed over.
    return next((path for path in paths if os.path.lexists(path) and not os.path.isdir(path)), None)


def _prefix(python: str) -> str:
    folder = os.path.dirname(python)
    if os.path.basename(folder) in ("bin", "Scripts"):
        return os.path.dirname(folder)
    return folder


def _site_folders(python: str) -> list[str]:
    minor = python_minor(python)
    name = f"*3.{minor}*" if minor else "*"
    config = read_text(os.path.join(_prefix(python), "pyvenv.cfg"))
    if config is None:
        return _system_site_folders(_prefix(os.path.realpath(python)), name)
    own = _site_folders_under(_prefix(python), name)
    home = re.search(r"(?m)^home *= *(.+)", config)
    if home and re.search(r"(?mi)^include-system-site-packages *= *true", config):
        # Up to Python 3.10, `home` may be another venv, from which this one was made.
        base = os.path.realpath(os.path.join(home[1].strip(), "python"))
        return own + _system_site_folders(_prefix(base), name)
    return own


def _system_site_folders(prefix: str, name: str) -> list[str]:
    return [*_site_folders_under(site.getuserbase(), name), *_site_folders_under(prefix, name)]


def _site_folders_under(prefix: str, name: str) -> list[str]:
    """`name` is a pattern for the folder that is called `python3.12` or the like."""
    found = (glob.glob(pattern.format(name=name), root_dir=prefix) for pattern in _SITE_FOLDERS)
    paths = [os.path.join(prefix, folder) for folders in found for folder in sorted(folders)]
    # `lib64` is often a link to `lib`.
    return list({os.path.realpath(path): path for path in reversed(paths)}.values())[::-1]


def _listed_in_pth_files(folder: str) -> Iterator[str]:
    for name in sorted(glob.glob("*.pth", root_dir=folder)):
        for line in (read_text(os.path.join(folder, name), "surrogateescape") or "").split("\n"):
            if line.strip() and not line.startswith(("#", "import ", "import\t")):
                yield os.path.join(folder, line.rstrip())
