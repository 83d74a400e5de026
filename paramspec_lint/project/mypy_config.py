"""What mypy's configuration says of the project's Python, and of its annotations."""

import os
from dataclasses import dataclass

from paramspec_lint.project.config_files import folders_up, ini, lookup, toml

_FILES = ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg")
_PERSONAL_FILES = ("$XDG_CONFIG_HOME/mypy/config", "~/.config/mypy/config", "~/.mypy.ini")


@dataclass(frozen=True)
class MypyPython:
    folder: str
    """Where the configuration is."""
    executable: str | None = None
    has_version: bool = False


def personal_config_files() -> list[str]:
    return [os.path.expanduser(os.path.expandvars(each)) for each in _PERSONAL_FILES]


def mypy_python(start: str, file: str | None = None) -> MypyPython:
    """From `file`, or from the one that mypy finds in `start`. An empty `file` means none."""
    paths = [os.path.join(folder, name) for folder in folders_up(start) for name in _FILES]
    paths += personal_config_files()
    if file is not None:
        paths = [os.path.abspath(file)]
    for path in paths:
        if (section := _mypy_section(path)) is not None:
            folder = os.path.dirname(path)
            executable = str(lookup(section, "python_executable") or "")
            for variable in ("${MYPY_CONFIG_FILE_DIR}", "$MYPY_CONFIG_FILE_DIR"):
                executable = executable.replace(variable, folder)
            return MypyPython(folder, executable or None, bool(lookup(section, "python_version")))
    return MypyPython(start)


def rejects_only_half_annotated(start: str) -> bool:
    """Whether a function may have no annotations, but gains an error if it gets only some."""
    paths = (os.path.join(folder, name) for folder in folders_up(start) for name in _FILES)
    section = next(filter(None, map(_mypy_section, paths)), {})

    def is_on(flag: str) -> bool:
        return str(lookup(section, flag)).lower() in ("true", "yes", "on", "1")

    is_strict = is_on("strict") or is_on("disallow_untyped_defs")
    return is_on("disallow_incomplete_defs") and not is_strict


def _mypy_section(path: str) -> object:
    if path.lower().endswith(".toml"):
        return lookup(toml(path), "tool", "mypy")
    return ini(path).get("mypy")
