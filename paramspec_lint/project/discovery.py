"""Turn the paths on a command line into the Python files to process."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from paramspec_lint.errors import os_cause
from paramspec_lint.project.config_files import folders_up, is_repository, read_text
from paramspec_lint.project.patterns import Patterns
from paramspec_lint.project.settings import SettingsFinder

_SKIPPED_FOLDERS = frozenset(
    {
        *(".git", ".hg", ".svn", ".tox", ".nox", ".venv", ".eggs", ".mypy_cache", ".ruff_cache"),
        *("__pycache__", "__pypackages__", "node_modules", "site-packages"),
    }
)
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


class Found(NamedTuple):
    path: str
    error: str | None = None
    """Set for a folder that could not be listed."""


def find_files(paths: Iterable[str], settings: SettingsFinder) -> list[Found]:
    """In sorted order, and each file once however many links or arguments lead to it."""
    unique: dict[str, Found] = {}
    every = [found for path in paths for found in _under(os.path.normpath(path), settings)]
    for found in sorted(every, key=lambda found: (os.path.islink(found.path), found.path)):
        unique.setdefault(os.path.realpath(found.path), found)
    return sorted(unique.values(), key=lambda found: found.path)


def is_force_excluded(path: str, settings: SettingsFinder) -> bool:
    full, own = os.path.abspath(path), settings.for_file(path)
    return own.force_exclude and any(p.verdict(full, os.path.isdir(path)) for p in own.exclusions)


def _under(path: str, settings: SettingsFinder) -> Iterator[Found]:
    if is_force_excluded(path, settings):
        return
    if not os.path.isdir(path):
        yield Found(path)
        return
    top = os.path.abspath(path)
    above = list(folders_up(top))
    inherited = [p for folder in reversed(above[1:]) for p in _ignored_in(folder)]
    # A folder that is asked for by name is looked into, even if it is ignored or excluded.
    ignores = [p for p in inherited if is_repository(above[-1]) and not p.verdict(top, True)]
    yield from _walk(path, top, ignores, settings)


def _ignored_in(folder: str) -> list[Patterns]:
    files = (os.path.join(folder, ".git", "info", "exclude"), os.path.join(folder, ".gitignore"))
    texts = filter(None, (read_text(file, "surrogateescape") for file in files))
    kept = ([line for line in text.split("\n") if line[:1] not in ("", "#")] for text in texts)
    return [Patterns(folder, tuple(lines)) for lines in kept if lines]


def _walk(
    path: str, top: str, ignores: list[Patterns], settings: SettingsFinder
) -> Iterator[Found]:
    folder = os.path.abspath(path)
    try:
        entries = list(os.scandir(path))
    except OSError as error:
        yield Found(path, f"cannot list: {os_cause(error)}")
        return
    names = {entry.name for entry in entries}
    if folder != top and not names.isdisjoint(_ENVIRONMENT_MARKS):
        return
    if names & {".gitignore", ".git"}:
        ignores = ignores + _ignored_in(folder)
    exclusions = [p for p in settings.for_folder(folder).exclusions if not _covers(p, top)]
    for entry in entries:
        # Links to folders are not followed: they may loop, or lead out of the project.
        is_folder = entry.is_dir(follow_symlinks=False)
        if entry.name in _SKIPPED_FOLDERS if is_folder else not entry.name.endswith(".py"):
            continue
        full = os.path.join(folder, entry.name)
        verdicts = (patterns.verdict(full, is_folder) for patterns in reversed(ignores))
        is_ignored = next((verdict for verdict in verdicts if verdict is not None), False)
        if is_ignored or any(patterns.verdict(full, is_folder) for patterns in exclusions):
            continue
        inner = os.path.normpath(entry.path)
        yield from _walk(inner, top, ignores, settings) if is_folder else [Found(inner)]


def _covers(patterns: Patterns, top: str) -> bool:
    return top != patterns.folder and bool(patterns.verdict(top, is_folder=True))
