"""The versions of Python that a project runs on. A guess is never too new."""

import glob
import os
import re
from collections.abc import Iterator

from paramspec_lint.model.options import DEFAULT_TARGET, OLDEST_TARGET
from paramspec_lint.project import ruff
from paramspec_lint.project.config_files import (
    as_list,
    as_table,
    folders_up,
    ini,
    lookup,
    pyproject,
    read_text,
    repository_folders,
    tool_setting,
)
from paramspec_lint.project.environment import ChosenBy, find_environment, python_minor
from paramspec_lint.project.setup_script import setup_script

_OLDEST = OLDEST_TARGET[1]
_ANY_MINOR = list(range(_OLDEST, 40))
# A version that the project is known to meet, by file. None of them says that it is the oldest.
_CLASSIFIER = r"Programming Language :: Python :: (\d\.\d+)"
_CHECKED_FOR = r"""(?i)python[-_]?version["']?\s*[=:]\s*["']?(\d\.\d+)"""
_HINTS = {
    "pyproject.toml": (_CLASSIFIER, _CHECKED_FOR),
    "setup.cfg": (_CLASSIFIER, _CHECKED_FOR),
    "setup.py": (_CLASSIFIER,),
    "mypy.ini": (_CHECKED_FOR,),
    ".mypy.ini": (_CHECKED_FOR,),
    "pyrightconfig.json": (_CHECKED_FOR,),
    "ty.toml": (_CHECKED_FOR,),
    "pyrefly.toml": (_CHECKED_FOR,),
    ".pyrefly.toml": (_CHECKED_FOR,),
    "Pipfile": (_CHECKED_FOR,),
    ".python-version": (r"(?m)^[a-z@-]*(\d\.\d+)",),
    "runtime.txt": (r"python-(\d\.\d+)",),
    "environment*.y*ml": (r"""(?m)^\s*-\s*["']?(?:[\w-]+::)?python[ =>~]+(\d\.\d+)""",),
}


def oldest_python(root: str, python: str | None = None) -> tuple[int, int]:
    """Return the oldest that the project's files name, up to the nearest requirement.

    Without one, its environment counts too. `python` is the value of `--python`.
    """
    minors: list[int] = []
    for folder in folders_up(root):
        required = _required(folder)
        minors += [*_formatter_targets(folder), *required]
        if required:
            return 3, max(_OLDEST, min(minors))
    hinted = [minor for folder in folders_up(root) for minor in _hints(folder)]
    hinted += [minor for folder in repository_folders(root) for minor in _venv_minors(folder)]
    environment = find_environment(root, python)
    if environment.chosen_by is not ChosenBy.DEFAULT:
        hinted += filter(None, [python_minor(environment.python)])
    return 3, max(_OLDEST, min([*(minors or [DEFAULT_TARGET[1]]), *hinted]))


def _venv_minors(folder: str) -> Iterator[int]:
    for pattern in (".venv/pyvenv.cfg", "*/pyvenv.cfg"):
        for config in glob.glob(pattern, root_dir=folder):
            if minor := python_minor(os.path.join(folder, os.path.dirname(config), "python")):
                yield minor


def newest_python(root: str) -> tuple[int, int]:
    """Far in the future, unless the project's requirement has an upper bound."""
    required = next(filter(None, map(_required, folders_up(root))), _ANY_MINOR)
    return 3, max(required)


def _required(folder: str) -> list[int]:
    """The minor versions that any requirement allows. One that cannot be read allows all."""
    project, config = pyproject(folder), os.path.join(folder, "setup.cfg")
    poetry = lookup(project, "tool", "poetry", "dependencies", "python")
    given = [
        lookup(project, "project", "requires-python"),
        lookup(project, "tool", "flit", "metadata", "requires-python"),
        *(
            value
            for section in ("options", "metadata")
            for key, value in ini(config).get(section, {}).items()
            if key.replace("-", "_") in ("python_requires", "requires_python")
        ),
    ]
    standard = [*filter(None, given), *setup_script(folder).strings("python_requires")]
    if not standard and not poetry:
        is_dynamic = "requires-python" in str(lookup(project, "project", "dynamic"))
        is_unread = not ini(config) and "python_requires" in (read_text(config) or "")
        return _ANY_MINOR if is_dynamic or is_unread else []
    from paramspec_lint.project import specifiers  # `packaging` is slow to import.

    ranges = [specifiers.standard_range(text) for text in standard]
    if poetry:
        ranges.append(specifiers.poetry_range(poetry))
    return [minor for each in ranges for minor in specifiers.python_minors(each) or _ANY_MINOR]


def _formatter_targets(folder: str) -> Iterator[int]:
    black = tool_setting(folder, "black")
    targets = [lookup(black, "target-version"), lookup(black, "target_version")]
    for name in ("pyproject.toml", "ruff.toml", ".ruff.toml"):
        tables = ruff.extended_tables(os.path.join(folder, name))
        targets.append(ruff.setting(tables, "target-version"))
        # What holds for a few files may make the whole project older, but never newer.
        by_file = as_table(ruff.setting(tables, "per-file-target-version"))
        targets += [each for each in by_file.values() if _minor(each) < DEFAULT_TARGET[1]]
    for target in filter(None, targets):
        yield from map(_minor, as_list(target))


def _hints(folder: str) -> Iterator[int]:
    for names, patterns in _HINTS.items():
        for name in glob.glob(names, root_dir=folder):
            text = read_text(os.path.join(folder, name)) or ""
            for pattern in patterns:
                yield from map(_minor, re.findall(pattern, text))
    if setup_script(folder).may_hide_options():
        yield _OLDEST


def _minor(version: object) -> int:
    """Of `3.9` or `py39`. Python 2, or what is no version, counts as the oldest."""
    found = re.fullmatch(r"(?:3\.|py3)(\d{1,2})", str(version).lower())
    return int(found[1]) if found else _OLDEST
