"""All that a chain may stand for: a module, a definition, an instance or a function's result."""

from collections.abc import Iterator
from typing import NamedTuple

from paramspec_lint.index.chains import CALL, DEFINED, IMPORTED, SUPER, UNKNOWN, Chain, is_call
from paramspec_lint.index.imports import Imports, Origin, Symbol
from paramspec_lint.index.store import Store

# Deep enough for any alias that people write, and it ends those that lead back to themselves.
_MOST_STEPS = 12
_MOST_CALLS = 2


class Meaning(NamedTuple):
    """A module or definition, called so many times. A class that is called once is an instance.

    Something from outside the project has no path, and its dotted name.
    """

    symbol: Symbol
    calls: int = 0


class Values:
    def __init__(self, store: Store, imports: Imports) -> None:
        self._store = store
        self._imports = imports
        self._known: dict[tuple[str, Chain, int], list[Meaning]] = {}
        self._lineages: dict[Symbol, list[Symbol]] = {}

    def is_class(self, symbol: Symbol) -> bool:
        return symbol.name in self._store.known(symbol.path)["bases"]

    def members(self, cls: Symbol) -> dict[str, list[Chain]]:
        return self._store.known(cls.path)["members"].get(cls.name, {})

    def returns(self, function: Symbol) -> list[Chain]:
        """What it is seen, or declared, to return."""
        summary, name = self._store.known(function.path), function.name
        return [*summary["returns"].get(name, ()), *summary["declared"].get(name, ())]

    def bases(self, cls: Symbol) -> list[Symbol]:
        chains = self._store.known(cls.path)["bases"].get(cls.name, [])
        found = (meaning for chain in chains for meaning in self.of(cls.path, chain))
        return [symbol for symbol, calls in found if not calls and symbol != cls]

    def lineage(self, cls: Symbol) -> list[Symbol]:
        """A class and its bases, depth first."""
        if cls not in self._lineages:
            self._lineages[cls] = [cls]
            inherited = [other for base in self.bases(cls) for other in self.lineage(base)]
            self._lineages[cls] = list(dict.fromkeys([cls, *inherited]))
        return self._lineages[cls]

    def of(self, path: str, chain: Chain, steps: int = 0) -> list[Meaning]:
        key = path, chain, steps
        if key not in self._known:
            self._known[key] = []
            if steps <= _MOST_STEPS:
                self._known[key] = list(dict.fromkeys(self._evaluate(path, chain, steps + 1)))
        return self._known[key]

    def _evaluate(self, path: str, chain: Chain, steps: int) -> Iterator[Meaning]:
        first, last = chain[0], chain[-1]
        if first[0] == IMPORTED and len(chain) <= 2 and not is_call(last):
            yield from self._at(self._imports.imported(path, chain), steps)
        elif first[0] == SUPER and len(chain) == 2:
            for base in self.bases(Symbol(path, first[1:])):
                yield from self.attribute(Meaning(base, 1), last, steps)
        elif len(chain) > 1:
            for holder in self.of(path, chain[:-1], steps - 1):
                if not is_call(last):
                    yield from self.attribute(holder, last, steps, path)
                elif holder.calls < _MOST_CALLS:
                    yield Meaning(holder.symbol, holder.calls + 1)
        elif first[0] == DEFINED:
            yield Meaning(Symbol(path, first[1:]))
        elif first[0] not in (UNKNOWN, SUPER):
            origin: Origin = Symbol(path, first)
            if first not in self._imports.globals_of(path):
                origin = self._imports.from_star(Symbol(path, first)) or f"builtins.{first}"
            yield from self._at(origin, steps)

    def _at(self, origin: Origin, steps: int) -> Iterator[Meaning]:
        if isinstance(origin, str):
            yield Meaning(Symbol("", origin))
        elif origin and not origin.name:
            yield Meaning(origin)
        elif origin:
            for chain in self._imports.globals_of(origin.path).get(origin.name, []):
                yield from self.of(origin.path, chain, steps)

    def attribute(
        self, holder: Meaning, name: str, steps: int = 0, importer: str = ""
    ) -> Iterator[Meaning]:
        symbol, calls = holder
        if not symbol.path:
            # A namespace package is known only by the modules in it.
            if not calls:
                yield from self._at(self._imports.module(importer, f"{symbol.name}.{name}"), steps)
        elif not symbol.name:
            yield from self._at(self._imports.origin(Symbol(symbol.path, name)), steps)
        elif self.is_class(symbol):
            for owner in [cls for cls in self.lineage(symbol) if name in self.members(cls)][:1]:
                for chain in self.members(owner)[name]:
                    yield from self.of(owner.path, chain, steps)
        elif steps <= _MOST_STEPS:
            # A function that is not called may be a property.
            more = (CALL,) * (calls - 1)
            for chain in self.returns(symbol):
                yield from self.of(symbol.path, (*chain, *more, name), steps + 2)

    def variable(self, path: str, chain: Chain) -> Symbol | None:
        """The global that a chain names, if an assignment gives it a value."""
        origin = self._global(path, chain)
        if not (isinstance(origin, Symbol) and origin.name):
            return None
        chains = self._imports.globals_of(origin.path).get(origin.name, [])
        return origin if any(found[0][0] not in (DEFINED, IMPORTED) for found in chains) else None

    def _global(self, path: str, chain: Chain) -> Origin:
        if len(chain) == 1:
            return self._imports.origin(Symbol(path, chain[0]))
        if len(chain) == 2 and chain[0][0] == IMPORTED:
            return self._imports.imported(path, chain)
        for holder, _ in self.of(path, chain[:-1]):
            if holder.path and not holder.name:
                return self._imports.origin(Symbol(holder.path, chain[-1]))
        return None
