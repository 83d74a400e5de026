"""Which files make up the project that a file belongs to, and where its imports are looked up."""

import functools
import os
from dataclasses import dataclass, replace

from paramspec_lint.project.config_files import folders_up, is_repository
from paramspec_lint.project.discovery import project_files
from paramspec_lint.project.environment import find_environment, package_folders
from paramspec_lint.project.locations import INSTALL_FOLDERS
from paramspec_lint.project.roots import source_roots, workspace_root
from paramspec_lint.project.settings import is_root


@dataclass(frozen=True, eq=False)
class Extent:
    """It never depends on the command line, so neither does a file's rewrite."""

    folder: str
    root: str
    """Where its cache is kept."""
    files: frozenset[str]
    source_roots: tuple[str, ...]
    package_folders: tuple[str, ...]
    top: str
    """The repository that holds it, or else `folder`."""
    indexed: tuple[str, ...]
    """Its files and those of the other projects under `top`, which may use it. Sorted."""


class Extents:
    def __init__(self, python: str | None = None) -> None:
        self._python = python
        self._of_root = functools.cache(self._project)
        self._of_package = functools.cache(self._package)
        self._files_in = functools.cache(project_files)
        self._workspace = functools.cache(lambda root: workspace_root(os.path.realpath(root)))

    def of(self, path: str, root: str) -> Extent:
        """`path` is a real path, and `root` the folder of its nearest project."""
        top = self._workspace(root)
        extent = None if os.path.basename(top) in INSTALL_FOLDERS else self._of_root(top)
        if extent and path in extent.files:
            return extent
        # A package that is installed, or that git ignores, is a project of its own.
        package = _top_package(path)
        if package and not (extent and os.path.join(package, "__init__.py") in extent.files):
            return self._of_package(package, top)
        return extent or self._extent(top, top, [], ())

    def _project(self, root: str) -> Extent:
        if not is_root(root):
            return self._extent(root, root, _packages_in(root), source_roots(root))
        extent = self._extent(root, root, self._files_in(root), source_roots(root))
        *_, top = folders_up(root)
        if top == root or not is_repository(top) or extent.files.isdisjoint(self._files_in(top)):
            return extent
        indexed = tuple(sorted(extent.files.union(self._files_in(top))))
        return replace(extent, top=top, indexed=indexed)

    def _package(self, package: str, root: str) -> Extent:
        return self._extent(package, root, project_files(package), (os.path.dirname(package),))

    def _extent(self, folder: str, root: str, files: list[str], roots: tuple[str, ...]) -> Extent:
        folders = [
            os.path.realpath(f) for f in package_folders(find_environment(root, self._python))
        ]
        # An editable install or PYTHONPATH may name more of the project's own folders.
        own = [f for f in folders if any(file.startswith(f + os.sep) for file in files)]
        others = tuple(found for found in folders if found not in own)
        return Extent(
            folder, root, frozenset(files), (*roots, *own), others, folder, tuple(sorted(files))
        )


def _top_package(path: str) -> str | None:
    found, folder = None, os.path.dirname(path)
    while os.path.basename(folder) and os.path.isfile(os.path.join(folder, "__init__.py")):
        found, folder = folder, os.path.dirname(folder)
    return found


def _packages_in(folder: str) -> list[str]:
    """With nothing to mark a project, the folder may be anyone's home. Only its top is read."""
    try:
        paths = [entry.path for entry in os.scandir(folder) if not entry.name.startswith(".")]
    except OSError:
        return []
    packages = (path for path in paths if os.path.isfile(os.path.join(path, "__init__.py")))
    loose = [path for path in paths if path.endswith(".py") and os.path.isfile(path)]
    return loose + [file for package in packages for file in project_files(package)]
