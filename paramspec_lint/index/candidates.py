"""Which definitions may be sites, so that most files need no second look. It errs towards yes."""

from collections.abc import Iterator

from paramspec_lint.index.applications import Applications
from paramspec_lint.index.graphs import GraphSearch
from paramspec_lint.index.imports import Symbol
from paramspec_lint.index.store import Store
from paramspec_lint.index.values import Meaning, Values
from paramspec_lint.model import standard

_FUNCTION_TYPES = {
    f"{module}.{name}"
    for module in ("typing", "typing_extensions", "collections.abc")
    for name in ("Callable", "TypeVar")
}


class Candidates:
    def __init__(self, store: Store, values: Values, applications: Applications) -> None:
        self._store = store
        self._values = values
        self._applications = applications
        self._decorating = GraphSearch(self._is_evident, self._built_on)

    def in_file(self, path: str) -> list[str]:
        summary = self._store.known(path)
        applied = self._applications.names_in.get(path, ())
        found = {*applied, *summary["shaped"], *summary["factories"]}
        found.update(name for name in summary["returns"] if self.may_decorate(Symbol(path, name)))
        found.update(name for name in summary["forwards_to"] if self._may_run(Symbol(path, name)))
        return sorted(found)

    def may_decorate(self, definition: Symbol) -> bool:
        """Whether it may be a decorator, or a factory of them."""
        return any(self._decorating.leads_to_a_goal(Meaning(definition, n)) for n in (1, 2))

    def may_be_a_factory(self, definition: Symbol) -> bool:
        return self._decorating.leads_to_a_goal(Meaning(definition, 2))

    def may_make_one(self, cls: Symbol) -> bool:
        """Whether the instances of a class may be decorators, or take a function's place."""
        lineage = self._values.lineage(cls) if self._values.is_class(cls) else []
        members = (self._values.members(base) for base in lineage)
        is_special = any("__call__" in names or "__get__" in names for names in members)
        return is_special or any(base.name.endswith("ContextDecorator") for base in lineage)

    def is_declared_to_give_a_function(self, function: Symbol) -> bool:
        """By a `Callable`, a type variable, or an alias, of which the index knows nothing."""
        chains = self._store.known(function.path)["declared"].get(function.name, [])
        meanings = [self._values.of(function.path, chain) for chain in chains]
        return any(
            not found or any(symbol.name in _FUNCTION_TYPES for symbol, _ in found)
            for found in meanings
        )

    def _is_evident(self, found: Meaning) -> bool:
        (path, name), calls = found
        if not path:
            return standard.is_decorator(name)
        if name in self._store.known(path)["shaped" if calls == 1 else "factories"]:
            return True
        applied = self._applications.of(found.symbol)
        return any(application.is_direct and application.calls == calls for application in applied)

    def _built_on(self, found: Meaning) -> Iterator[Meaning]:
        """The calls that a decorator or a factory leaves the decorating to."""
        (path, name), calls = found
        summary = self._store.known(path)
        if calls == 2 and self._values.is_class(found.symbol):
            methods = self._values.attribute(Meaning(found.symbol, 1), "__call__")
            yield from (Meaning(method.symbol, 1) for method in methods)
        if calls == 1 and name not in summary["passing"]:
            return
        for chain in summary["returns"].get(name, ()):
            for symbol, made in self._values.of(path, chain):
                if 0 < made + calls - 1 <= 2:
                    yield Meaning(symbol, made + calls - 1)

    def _may_run(self, function: Symbol) -> bool:
        """Whether it may call one of its parameters with its `*args`, perhaps through others."""
        reached = [function]
        for path, name in reached:
            for chain in self._store.known(path)["forwards_to"].get(name, ()):
                meanings = self._values.of(path, chain)
                if not meanings or chain[-1] in standard.RUNNER_NAMES:
                    return True
                reached += {symbol for symbol, _ in meanings}.difference(reached)
        return False
