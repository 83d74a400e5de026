"""The one way to run git: on the repository around a folder, also from inside a git hook."""

import os
import subprocess

from paramspec_lint.errors import ParamspecLintError, os_cause
from paramspec_lint.project.config_files import folders_up
from paramspec_lint.project.locations import is_within

# A repository's configuration may name a program that watches its files.
_GIT = ("git", "-c", "core.fsmonitor=")
# git sets these for a hook that stays in the top folder. Anywhere else they mislead: with
# `GIT_DIR` alone, git takes the working directory for the top of the repository.
_REPOSITORY_VARIABLES = frozenset(
    {
        *("GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_PREFIX"),
        *("GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"),
        *("GIT_QUARANTINE_PATH", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE"),
    }
)


def run_git(folder: str, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Takes no lock, and speaks English. Raises only if git cannot be started."""
    variables = {
        **{name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES},
        **_separate_repository(folder),
        "GIT_OPTIONAL_LOCKS": "0",
        "LC_ALL": "C",
    }
    try:
        return subprocess.run(
            [*_GIT, *arguments], cwd=folder, env=variables, input=stdin, capture_output=True
        )
    except OSError as error:
        raise ParamspecLintError(f"git: cannot run: {os_cause(error)}") from error


def git_output(finished: subprocess.CompletedProcess[bytes]) -> bytes:
    """What `run_git` printed. Raises with git's own words if it failed."""
    if finished.returncode:
        cause = finished.stderr.decode("utf-8", "replace").strip().partition("\n")[0]
        raise ParamspecLintError(f"git {finished.args[len(_GIT)]}: {cause.removeprefix('fatal: ')}")
    return finished.stdout


def ignored_folders(top: str) -> frozenset[str]:
    """The outermost folders under `top` that git ignores. Empty where git cannot say."""
    flags = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    try:
        names = os.fsdecode(git_output(run_git(top, "ls-files", *flags))).split("\0")
    except ParamspecLintError:
        return frozenset()
    return frozenset(os.path.normpath(f"{top}/{name}") for name in names if name.endswith("/"))


def untracked_files(top: str) -> frozenset[str]:
    """The files under `top` that git neither knows nor ignores."""
    listed = git_output(run_git(top, "ls-files", "-z", "--others", "--exclude-standard"))
    names = filter(None, os.fsdecode(listed).split("\0"))
    return frozenset(os.path.normpath(f"{top}/{name}") for name in names)


def not_checked_out(folder: str) -> frozenset[str]:
    """The files that a sparse checkout leaves out, and the submodules that are empty."""
    try:
        listed = git_output(run_git(folder, "ls-files", "-z", "-t", "--stage", ":/"))
    except ParamspecLintError:
        return frozenset()
    found = set()
    for record in os.fsdecode(listed).split("\0"):
        header, _, name = record.partition("\t")
        path = os.path.normpath(f"{folder}/{name}")
        if header.startswith("S ") or (" 160000 " in header and not os.path.exists(f"{path}/.git")):
            found.add(path)
    return frozenset(found)


def _separate_repository(folder: str) -> dict[str, str]:
    """A work tree with no `.git` in it can be found only through the variables."""
    given = {name: os.environ.get(name) for name in ("GIT_DIR", "GIT_WORK_TREE")}
    if not given["GIT_DIR"] or not is_within(folder, given["GIT_WORK_TREE"] or os.sep):
        return {}
    if any(os.path.exists(f"{above}/.git") for above in folders_up(os.path.abspath(folder))):
        return {}
    return {name: os.path.abspath(path) for name, path in given.items() if path}
