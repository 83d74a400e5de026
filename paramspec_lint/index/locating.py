"""Find the file that an import refers to, in the project or among its installed packages."""

import functools
import os
import sys
from collections.abc import Container, Sequence

from paramspec_lint.index.chains import IMPORTED

_STANDARD = sys.stdlib_module_names | {"typing_extensions"}
_LOADED_AT_THE_START = {*sys.builtin_module_names, "abc", "codecs", "io", "os", "site", "stat"}
_LOADED_AT_THE_START |= {"typing", "typing_extensions"}  # Checkers refuse a file of these names.
_PACKAGE_FILES = ("__init__.py", "__init__.pyi")
_STANDARD_LIBRARY = os.path.dirname(functools.__file__)


def is_standard(dotted: str) -> bool:
    return dotted.partition(".")[0] in _STANDARD


def is_package(path: str) -> bool:
    return os.path.basename(path) in _PACKAGE_FILES


def listing(folder: str) -> frozenset[str]:
    """The names in a folder, less those that come and go and that no import can reach."""
    try:
        return frozenset(n for n in os.listdir(folder) if n[0] != "." and n != "__pycache__")
    except OSError:
        return frozenset()


class Locator:
    def __init__(
        self, roots: Sequence[str], package_folders: Sequence[str], neighbours: Container[str] = ()
    ) -> None:
        """`neighbours` are files that may import the project, even if they are installed."""
        self._neighbours = neighbours
        self._roots = roots
        self._package_folders = [folder for folder in package_folders if folder not in roots]
        self.listings: dict[str, frozenset[str]] = {}
        self._found: dict[tuple[str, str], str | None] = {}

    def names_in(self, folder: str) -> frozenset[str]:
        if folder not in self.listings:
            self.listings[folder] = listing(folder)
        return self.listings[folder]

    def has(self, folder: str, name: str) -> bool:
        return name in self.names_in(folder)

    def _file_at(self, location: str, endings: Sequence[str]) -> str | None:
        folder, name = os.path.split(location)
        for ending in endings:
            if self.has(folder, name) and self.has(location, f"__init__{ending}"):
                return os.path.join(location, f"__init__{ending}")
            if self.has(folder, name + ending):
                return location + ending
        return None

    def _endings(self, importer: str) -> tuple[str, ...]:
        """A checker reads an installed package's stubs, but only source can be rewritten."""
        return (".pyi", ".py") if self.is_installed(importer) else (".py", ".pyi")

    def is_installed(self, path: str) -> bool:
        holders = [f for f in (*self._roots, *self._package_folders) if path.startswith(f + os.sep)]
        return bool(holders) and max(holders, key=len) not in self._roots

    def top_folder(self, path: str) -> str:
        """The folder above the packages that hold a file."""
        folder = os.path.dirname(path)
        if os.path.basename(folder) and not self.names_in(folder).isdisjoint(_PACKAGE_FILES):
            return self.top_folder(folder)
        return folder

    def submodule(self, package: str, name: str) -> str | None:
        if not is_package(package):
            return None
        return self._file_at(os.path.join(os.path.dirname(package), name), self._endings(package))

    def in_project(self, importer: str, module: str) -> str | None:
        """`module` is as an import writes it. A relative one is found in any package."""
        key = os.path.dirname(importer), module.removeprefix(IMPORTED)
        if importer and key not in self._found:
            self._found[key] = self._search(importer, key[1])
        return self._found.get(key)

    def _search(self, importer: str, module: str) -> str | None:
        dotted = module.lstrip(".")
        parts = list(filter(None, dotted.split(".")))
        if level := len(module) - len(dotted):
            folder = importer
            for _ in range(level):
                folder = os.path.dirname(folder)
            return self._file_at(os.path.join(folder, *parts), self._endings(importer))
        if self.is_installed(importer) and importer not in self._neighbours:
            return None
        if is_standard(module):
            return self._in_front_of_the_standard_library(importer, parts)
        # A namespace package has no file of its own to be known by.
        above_namesake = importer.rsplit(f"{os.sep}{parts[0]}{os.sep}", 1)[:-1]
        for root in (self.top_folder(importer), *self._roots, *above_namesake):
            if found := self._file_at(os.path.join(root, *parts), (".py", ".pyi")):
                return found
        return None

    def _in_front_of_the_standard_library(self, importer: str, parts: list[str]) -> str | None:
        """Python looks in a script's own folder first, but for the modules that it starts with."""
        if parts[0] in _LOADED_AT_THE_START:
            return None
        found = self._file_at(os.path.join(self.top_folder(importer), *parts), (".py",))
        return None if found == importer else found

    def installed(self, module: str) -> str | None:
        if is_standard(module):
            return None
        first, *rest = module.split(".")
        for name in (f"{first}-stubs", first):
            for folder in self._package_folders:
                if found := self._file_at(os.path.join(folder, name, *rest), (".pyi", ".py")):
                    return found
        return None

    def standard(self, module: str) -> str | None:
        """The source of a module of the standard library. One that is written in C has none."""
        parts = ["_collections_abc"] if module == "collections.abc" else module.split(".")
        return self._file_at(os.path.join(_STANDARD_LIBRARY, *parts), (".py",))

    def is_typed(self, path: str) -> bool:
        """Whether checkers read an installed file."""
        folder = os.path.dirname(path)
        while folder not in self._package_folders and os.path.basename(folder):
            if "py.typed" in self.names_in(folder) or folder.endswith("-stubs"):
                return True
            folder = os.path.dirname(folder)
        return False
