"""Which files version control leaves out: git's own answer, or else the `.gitignore` files'."""

import os
import re
import sys
import unicodedata
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.project.config_files import (
    folders_up,
    is_repository,
    read_text,
    repository_folders,
    shown,
)
from paramspec_lint.project.git import git_output, run_git
from paramspec_lint.project.patterns import Patterns

Warn = Callable[[str], None]

TOOL_FOLDERS = frozenset(
    {
        *(".git", ".hg", ".svn", ".tox", ".nox", ".venv", ".eggs", ".mypy_cache", ".ruff_cache"),
        *("__pycache__", "__pypackages__", "node_modules", "site-packages"),
    }
)


@dataclass(frozen=True)
class Ignored:
    """What is left out under one folder."""

    listed: frozenset[str] = frozenset()
    """What git counts as the repository's, with the folders that lead there."""
    patterns: tuple[Patterns, ...] | None = None
    """What decides on the rest, the innermost first. None if git's list is the whole answer."""

    def has(self, path: str, is_folder: bool) -> bool:
        if _comparable(path) in self.listed:
            return False
        if self.patterns is None:
            return True
        for patterns in self.patterns:
            if (verdict := patterns.verdict(path, is_folder)) is not None:
                return verdict
        return False

    def inside(self, folder: str, names: Collection[str], warn: Warn) -> "Ignored":
        """What holds one level down, in a folder with these entries."""
        if ".git" in names:
            return ignored_under(folder, warn)
        if ".gitignore" in names and self.patterns is not None:
            return replace(self, patterns=(*_patterns_in(folder), *self.patterns))
        return self


def ignored_under(top: str, warn: Warn) -> Ignored:
    """`top` itself is looked into, even if it is ignored."""
    listed = _ask_git(top, warn)
    if listed and not _git_ignores(top):
        return Ignored(listed)
    every = (patterns for folder in repository_folders(top) for patterns in _patterns_in(folder))
    return Ignored(listed, tuple(each for each in every if not each.covers(top, is_folder=True)))


def _patterns_in(folder: str) -> list[Patterns]:
    files = (os.path.join(folder, ".gitignore"), os.path.join(folder, ".git", "info", "exclude"))
    texts = filter(None, (read_text(file, "surrogateescape") for file in files))
    kept = ([line for line in text.split("\n") if line[:1] not in ("", "#")] for text in texts)
    return [Patterns(folder, tuple(lines)) for lines in kept if lines]


def _ask_git(top: str, warn: Warn) -> frozenset[str]:
    """Tracked and new files, submodules and nested repositories. Empty if git cannot say."""
    *_, repository = folders_up(os.path.realpath(top))
    if not os.path.exists(os.path.join(repository, ".git")) and "GIT_DIR" not in os.environ:
        return frozenset()
    skips = (f"--exclude={name}/" for name in TOOL_FOLDERS)
    try:
        finished = run_git(top, "ls-files", "-z", "-co", "--exclude-standard", *skips)
        names = os.fsdecode(git_output(finished)).split("\0")[:-1]
    except ParamspecLintError as error:
        if "not a git repository" not in str(error):
            warn(f"{shown(top)}: going by .gitignore alone, because of {error}")
        return frozenset()
    # The walk has to reach a folder that git could not list, to report it.
    closed = re.findall(r"could not open directory '(.+)/'", os.fsdecode(finished.stderr))
    closed = [os.path.relpath(f"{repository}/{name}", os.path.realpath(top)) for name in closed]
    kept = {name.removesuffix("/") for name in (*names, *closed)}
    prefix = os.path.join(top, "")
    return frozenset(
        _comparable(prefix + name.replace("/", os.sep)) for name in _with_parents(kept)
    )


def _with_parents(names: set[str]) -> set[str]:
    parents = names
    while parents:
        parents = {name.rpartition("/")[0] for name in parents} - names
        names = names | parents
    return names - {""}


def _git_ignores(folder: str) -> bool:
    parent, name = os.path.split(os.path.realpath(folder))
    if is_repository(folder):
        return False
    return run_git(parent, "check-ignore", "-q", "--no-index", f"./{name}").returncode == 0


def _comparable(path: str) -> str:
    """On macOS and Windows, git may spell a name otherwise than the disk does."""
    if sys.platform in ("darwin", "win32"):
        return unicodedata.normalize("NFC", path).casefold()
    return path
