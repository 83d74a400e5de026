"""The versions of Python that a project runs on. A guess is never too new."""

import os
import re
from collections.abc import Iterator

from paramspec_lint.model.options import DEFAULT_TARGET, OLDEST_TARGET
from paramspec_lint.project.config_files import folders_up, ini, lookup, pyproject, read_text, toml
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
}


def oldest_python(root: str) -> tuple[int, int]:
    """The oldest that the project's files name, up to the nearest folder with a requirement."""
    minors: list[int] = []
    for folder in folders_up(root):
        required = _required(folder)
        minors += [*_formatter_targets(folder), *required]
        if required:
            return 3, max(_OLDEST, min(minors))
    hinted = [minor for folder in folders_up(root) for minor in _hints(folder)]
    return 3, max(_OLDEST, min([*(minors or [DEFAULT_TARGET[1]]), *hinted]))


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
    black = lookup(pyproject(folder), "tool", "black")
    targets = [lookup(black, "target-version"), lookup(black, "target_version")]
    for name in ("pyproject.toml", "ruff.toml", ".ruff.toml"):
        targets += _ruff_targets(os.path.join(folder, name))
    for target in filter(None, targets):
        yield from map(_minor, target if isinstance(target, list) else [target])


def _ruff_targets(path: str) -> list[object]:
    """Those of one file, and of the files that it extends until one sets the target."""
    found: list[object] = []
    seen = set()
    while path not in seen:
        seen.add(path)
        table = (
            lookup(toml(path), "tool", "ruff") if path.endswith("pyproject.toml") else toml(path)
        )
        if isinstance(by_file := lookup(table, "per-file-target-version"), dict):
            # What holds for a few files may make the whole project older, but never newer.
            found += [name for name in by_file.values() if _minor(name) < DEFAULT_TARGET[1]]
        if target := lookup(table, "target-version"):
            return [*found, target]
        if isinstance(base := lookup(table, "extend"), str):
            path = os.path.realpath(os.path.join(os.path.dirname(path), os.path.expanduser(base)))
    return found


def _hints(folder: str) -> Iterator[int]:
    for name, patterns in _HINTS.items():
        text = read_text(os.path.join(folder, name)) or ""
        yield from (_minor(found) for pattern in patterns for found in re.findall(pattern, text))
    if setup_script(folder).may_hide_options():
        yield _OLDEST


def _minor(version: object) -> int:
    """Of `3.9` or `py39`. Python 2, or what is no version, counts as the oldest."""
    found = re.fullmatch(r"(?:3\.|py3)(\d{1,2})", str(version).lower())
    return int(found[1]) if found else _OLDEST
