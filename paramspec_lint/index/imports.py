"""Follow a name through imports, re-exports and `import *` to the module that defines it."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from paramspec_lint.index.chains import IMPORTED, Chain
from paramspec_lint.index.graphs import grouped
from paramspec_lint.index.locating import Locator, is_package, is_standard
from paramspec_lint.index.store import Store

_MOST_STARS = 100


class Symbol(NamedTuple):
    """A name in a file: a global, a qualified name, or "" for the module itself."""

    path: str
    name: str = ""


Origin = Symbol | str | None
"""A string is the dotted name of something whose file was not found or not looked for."""


class Imports:
    def __init__(
        self, store: Store, locator: Locator, files: Sequence[str], reads_installed: bool
    ) -> None:
        self._files = files
        self._reads_installed = reads_installed
        self._store = store
        self._locator = locator
        self._origins: dict[Symbol, Origin] = {}
        self._stars: dict[Symbol, Origin] = {}

    def globals_of(self, path: str) -> dict[str, list[Chain]]:
        return self._store.known(path)["globals"]

    def module_name(self, path: str) -> str:
        """Return the last part of a module's dotted name."""
        if is_package(path):
            return os.path.basename(os.path.dirname(path))
        return os.path.basename(path).partition(".")[0]

    def module(self, importer: str, module: str) -> Origin:
        if path := self._locator.in_project(importer, module):
            return Symbol(path)
        name = module.removeprefix(IMPORTED)
        if name.startswith("."):
            return None
        if self._reads_installed and (installed := self._locator.installed(name)):
            return Symbol(installed)
        return name

    def imported(self, importer: str, chain: Chain) -> Origin:
        """What `import module` or `from module import name` binds."""
        return self.origin(self._one_step(importer, chain))

    def _one_step(self, importer: str, chain: Chain) -> Origin:
        module = self.module(importer, chain[0])
        if len(chain) == 1:
            return module
        # `from . import name` in a package's own file means the submodule.
        if not isinstance(module, Symbol) or module.path == importer:
            dotted = f"{chain[0].removesuffix('.')}.{chain[1]}"
            inner = self.module(importer, dotted)
            if isinstance(inner, Symbol) or not isinstance(module, Symbol):
                return inner
        return Symbol(module.path, chain[1])

    def origin(self, start: Origin) -> Origin:
        """Where a module's attribute is defined, or is bound in more ways than one import."""
        trail: list[Symbol] = []
        found = start
        while isinstance(found, Symbol) and found.name:
            if found in self._origins:
                found = self._origins[found]
                break
            self._origins[found] = None  # What a circle of imports comes to.
            trail.append(found)
            found = self._next(found)
            if found == trail[-1]:
                break
        self._origins.update(dict.fromkeys(trail, found))
        return found

    def _next(self, symbol: Symbol) -> Origin:
        match self.globals_of(symbol.path).get(symbol.name):
            case [chain] if chain[0][0] == IMPORTED:
                return self._one_step(symbol.path, chain)
            case [_, *_]:
                return symbol
        submodule = self._locator.submodule(*symbol)
        stars = self.globals_of(symbol.path).get("*", [])
        if submodule and self._reads_installed and len(stars) > _MOST_STARS:
            return None  # Any of them may hide the submodule, and to find out would read them all.
        if starred := self.from_star(symbol):
            return starred
        return Symbol(submodule) if submodule else None

    def star_sources(self, path: str) -> Iterator[Origin]:
        """The modules that one star-imports, the last first, since that one wins."""
        for chain in reversed(self.globals_of(path).get("*", [])):
            yield self.module(path, chain[0])

    @cached_property
    def star_importers(self) -> dict[str, list[str]]:
        pairs = ((source, path) for path in self._files for source in self.star_sources(path))
        return grouped((source.path, path) for source, path in pairs if isinstance(source, Symbol))

    def may_export(self, path: str, name: str) -> bool:
        """Whether `import *` takes a name from a module, if the module has it."""
        if (exported := self._store.known(path)["exported"]) is not None:
            return name in exported
        return not name.startswith("_") or "__all__" in self.globals_of(path)

    def from_star(self, start: Symbol) -> Origin:
        """The binding that a module's star imports bring under a name."""
        if start in self._stars:
            return self._stars[start]
        name = start.name
        # Not recursive, as chains of `import *` can be long.
        stack = [(start, self.star_sources(start.path))]
        self._stars[start] = None
        while stack:
            source = next(stack[-1][1], False)
            if source is False:
                stack.pop()
                continue
            found: Origin = None
            if isinstance(source, str):
                found = self.from_standard(source, name)
            elif isinstance(source, Symbol) and self.may_export(source.path, name):
                inner = Symbol(source.path, name)
                found = inner if name in self.globals_of(source.path) else self._stars.get(inner)
                if not found and inner not in self._stars:
                    self._stars[inner] = None
                    stack.append((inner, self.star_sources(source.path)))
            if found:
                self._stars.update((symbol, found) for symbol, _ in stack)
                break
        return self._stars[start]

    def from_standard(self, module: str, name: str) -> str | None:
        path = is_standard(module) and self._locator.standard(module)
        if not (path and self.may_export(path, name)):
            return None
        if self._store.known(path)["exported"] is None and name not in self.globals_of(path):
            return None
        return f"{module}.{name}"
