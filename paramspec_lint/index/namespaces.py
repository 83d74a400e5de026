"""Whether a new global in one module is safe in every module, and what is imported by then."""

import os
from collections.abc import Iterator

from paramspec_lint.index.chains import IMPORTED
from paramspec_lint.index.graphs import GraphSearch, reachable
from paramspec_lint.index.imports import Imports, Origin, Symbol
from paramspec_lint.index.locating import Locator, is_package, is_standard
from paramspec_lint.index.store import Store

_TYPING_MODULES = (
    "typing",
    "typing_extensions",
    "collections.abc",
    "contextlib",
    "asyncio",
    "concurrent.futures",
)


class Namespaces:
    def __init__(self, store: Store, locator: Locator, imports: Imports) -> None:
        self._store = store
        self._locator = locator
        self._imports = imports
        self._leaks = GraphSearch(self._clashes_with_own, self._takers)
        self._stars = GraphSearch(self._star_brings_another, self._givers)

    def is_free(self, path: str, name: str) -> bool:
        """Whether a module can take a name from `typing`, here and wherever `import *` leads it.

        Another module's import of the very same thing is no clash.
        """
        symbol = Symbol(path, name)
        leaks = any(map(self._leaks.leads_to_a_goal, self._takers(symbol)))
        return not (leaks or self.is_taken(symbol))

    def _takers(self, symbol: Symbol) -> list[Symbol]:
        """The same name in each module whose `import *` would take it."""
        if not self._imports.may_export(*symbol):
            return []
        return [
            Symbol(path, symbol.name) for path in self._imports.star_importers.get(symbol.path, ())
        ]

    def is_taken(self, symbol: Symbol) -> bool:
        """Whether a submodule or an `import *` gives a name from `typing` another meaning."""
        if is_package(symbol.path) and self._has_submodule(*symbol):
            return True
        return self._stars.leads_to_a_goal(symbol)

    def _clashes_with_own(self, symbol: Symbol) -> bool:
        return self._binds_another(*symbol) or self.is_taken(symbol)

    def _binds_another(self, path: str, name: str) -> bool:
        return not all(
            chain[0][0] == IMPORTED and _is_from_typing(self._imports.imported(path, chain), name)
            for chain in self._imports.globals_of(path).get(name, [])
        )

    def _has_submodule(self, package: str, name: str) -> bool:
        entries = self._locator.names_in(os.path.dirname(package))
        return any(entry.partition(".")[0] == name for entry in entries)

    def _givers(self, symbol: Symbol) -> list[Symbol]:
        """The same name in each module from which `import *` may bring it."""
        sources = self._imports.star_sources(symbol.path)
        found = (Symbol(s.path, symbol.name) for s in sources if isinstance(s, Symbol))
        return [giver for giver in found if self._imports.may_export(*giver)]

    def _star_brings_another(self, symbol: Symbol) -> bool:
        path, name = symbol
        others = [s for s in self._imports.star_sources(path) if not isinstance(s, Symbol)]
        sources = [*others, *(Symbol(giver.path) for giver in self._givers(symbol))]
        return any(self._brings_another(source, name) for source in sources)

    def _brings_another(self, source: Origin, name: str) -> bool:
        if isinstance(source, str) and is_standard(source):
            return not _is_from_typing(self._imports.from_standard(source, name) or name, name)
        if not isinstance(source, Symbol) or self._store.summary(source.path) is None:
            return not name.startswith("_")  # A module that cannot be read may hold anything.
        if name in self._imports.globals_of(source.path):
            return self._binds_another(source.path, name)
        return bool(self._locator.submodule(source.path, name))

    def imported_by(self, path: str) -> Iterator[str]:
        """The project's modules that start to run when this one does."""
        for chain in self._store.known(path)["imports"]:
            parts = chain[0].split(".")
            prefixes = [".".join(parts[:end]) for end in range(1, len(parts) + 1)]
            prefixes += [chain[0].removesuffix(".") + f".{name}" for name in chain[1:]]
            for module in prefixes:
                if module != IMPORTED and (found := self._locator.in_project(path, module)):
                    yield found

    def may_be_half_imported(self, module: str, importer: str) -> bool:
        """Whether `module` can be the one whose import has led to `importer`."""
        return importer in reachable(module, self.imported_by)


def _is_from_typing(origin: Origin, name: str) -> bool:
    same = (name, *(f"{module}.{name}" for module in _TYPING_MODULES))
    return origin in same
