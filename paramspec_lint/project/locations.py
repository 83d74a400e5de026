"""Whose code a file is."""

import os

_INSTALL_FOLDERS = {"site-packages", "dist-packages"}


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
    return not _INSTALL_FOLDERS.isdisjoint(full.split(os.sep))


def is_standard_library(path: str) -> bool:
    return f"{os.sep}typeshed{os.sep}stdlib{os.sep}" in f"{os.sep}{path}"
