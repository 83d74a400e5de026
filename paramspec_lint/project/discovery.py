"""Find a project's Python files, and those that the paths on a command line stand for."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from paramspec_lint.errors import os_cause
from paramspec_lint.project.config_files import shown
from paramspec_lint.project.ignored import TOOL_FOLDERS, Warn, ignored_under
from paramspec_lint.project.locations import ENVIRONMENT_MARKS, belongs_to
from paramspec_lint.project.patterns import Patterns
from paramspec_lint.project.settings import SettingsFinder

# macOS keeps a file's attributes in `._m.py`, and Emacs locks it with `.#m.py`.
_NOT_SOURCE = ("._", ".#")


class Found(NamedTuple):
    path: str
    error: str | None = None
    """Set for a folder that could not be listed."""


def _say_nothing(warning: str) -> None:
    pass


def project_files(root: str) -> list[str]:
    """The sorted absolute paths of the project's `.py` files, whatever its settings exclude."""
    root = os.path.abspath(root)
    found = []
    for entry in _walk(root, lambda folder: [], _say_nothing):
        if isinstance(entry, OSError):
            continue
        if entry.is_file(follow_symlinks=False) or (
            os.path.isfile(entry) and belongs_to(os.path.realpath(entry), root)
        ):
            found.append(entry.path)
    return sorted(found)


def find_files(
    paths: Iterable[str], settings: SettingsFinder, warn: Warn = _say_nothing
) -> list[Found]:
    """In sorted order, and each file once however many links or arguments lead to it."""
    every = [each for path in paths for each in _under(os.path.normpath(path), settings, warn)]
    unique: dict[str, Found] = {}
    for each in sorted(every, key=lambda each: (each.is_link, each.found.path)):
        unique.setdefault(each.real_path, each.found)
    return sorted(unique.values(), key=lambda found: found.path)


def is_force_excluded(path: str, settings: SettingsFinder) -> bool:
    return settings.for_file(path).force_exclude and _is_excluded(path, settings)


def _is_excluded(path: str, settings: SettingsFinder) -> bool:
    exclusions = settings.for_file(path).exclusions
    return any(each.covers(os.path.abspath(path), os.path.isdir(path)) for each in exclusions)


class _WalkedFile(NamedTuple):
    found: Found
    real_path: str
    is_link: bool = False


def _under(path: str, settings: SettingsFinder, warn: Warn) -> Iterator[_WalkedFile]:
    if is_force_excluded(path, settings):
        return
    if os.path.isdir(path):
        yield from _in_folder(path, settings, warn)
    elif not os.path.basename(path).startswith(_NOT_SOURCE):
        yield _WalkedFile(Found(path), os.path.realpath(path), os.path.islink(path))


def _in_folder(path: str, settings: SettingsFinder, warn: Warn) -> Iterator[_WalkedFile]:
    top = os.path.abspath(path)
    start = len(os.path.join(top, ""))
    as_named = "" if path == os.curdir else os.path.join(path, "")
    real_top = os.path.join(os.path.realpath(top), "")

    def exclusions(folder: str) -> list[Patterns]:
        # A folder that is asked for by name is looked into, even if it is excluded.
        every = settings.for_folder(folder).exclusions
        return [patterns for patterns in every if not patterns.covers(top, is_folder=True)]

    for entry in _walk(top, exclusions, warn):
        if isinstance(entry, OSError):
            name = os.path.normpath(as_named + entry.filename[start:])
            yield _WalkedFile(Found(name, f"cannot list: {os_cause(entry)}"), entry.filename)
            continue
        found = Found(as_named + entry.path[start:])
        if not entry.is_symlink():
            yield _WalkedFile(found, real_top + entry.path[start:])
            continue
        target = os.path.realpath(entry)
        if not (belongs_to(target, top) or belongs_to(target, settings.for_file(entry.path).root)):
            warn(f"{found.path}: skipped, since it links to {shown(target)} outside the project")
        elif not (os.path.isdir(target) or _is_excluded(target, settings)):
            yield _WalkedFile(found, target, is_link=True)


def _walk(
    top: str, exclusions: Callable[[str], list[Patterns]], warn: Warn
) -> Iterator[os.DirEntry[str] | OSError]:
    """Each `.py` file that is neither ignored nor excluded, and each failure to list a folder."""
    waiting = [(top, ignored_under(top, warn))]
    while waiting:
        folder, ignored = waiting.pop()
        try:
            entries = {entry.name: entry for entry in os.scandir(folder)}
        except OSError as error:
            yield error
            continue
        if folder != top:
            if any(mark in entries for mark in ENVIRONMENT_MARKS):
                continue
            ignored = ignored.inside(folder, entries, warn)
        excluded = exclusions(folder)
        for name, entry in entries.items():
            # Links to folders are not followed: they may loop, or lead out of the project.
            is_folder = entry.is_dir(follow_symlinks=False)
            if not _may_hold_source(name, is_folder) or ignored.has(entry.path, is_folder):
                continue
            if any(patterns.verdict(entry.path, is_folder) for patterns in excluded):
                continue
            if is_folder:
                waiting.append((entry.path, ignored))
            else:
                yield entry


def _may_hold_source(name: str, is_folder: bool) -> bool:
    if is_folder:
        return name not in TOOL_FOLDERS
    return name.endswith(".py") and not name.startswith(_NOT_SOURCE)
