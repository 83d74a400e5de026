"""Whose code a file is."""

import os

INSTALL_FOLDERS = frozenset({"site-packages", "dist-packages"})
ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_PROJECT_MARKS = ("pyproject.toml", "setup.py", "setup.cfg", "mypy.ini", ".mypy.ini", ".git", ".hg")


def has_any(folder: str, *names: str) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in names)


def is_project(folder: str) -> bool:
    """Return True if a file marks the folder as a project's, so that all under it may be read."""
    return has_any(folder, *_PROJECT_MARKS)


def relative(path: str, start: str = os.curdir) -> str:
    """Return the path from `start`, or the absolute one if it is on another drive."""
    try:
        return os.path.relpath(path, start)
    except ValueError:
        return os.path.abspath(path)


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies under it, as named or through symbolic links."""
    return any(
        (resolve(path) + os.sep).startswith(os.path.join(resolve(folder), ""))
        for resolve in (os.path.abspath, os.path.realpath)
    )


def belongs_to(real_path: str, root: str) -> bool:
    """Whether a file is `root`, or lies under it and is no installed package's."""
    root = os.path.realpath(root)
    is_inside = (real_path + os.sep).startswith(os.path.join(root, ""))
    return is_inside and not is_installed(real_path, root)


def is_installed(path: str, root: str) -> bool:
    """Whether a file lies in an environment, other than one that holds the project itself."""
    if "-packages" not in path:
        return False
    full = os.path.abspath(path).removeprefix(os.path.join(root, ""))
    return not INSTALL_FOLDERS.isdisjoint(full.split(os.sep))


def is_standard_library(path: str) -> bool:
    return f"{os.sep}typeshed{os.sep}stdlib{os.sep}" in f"{os.sep}{path}"
