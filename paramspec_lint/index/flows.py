"""Follow a function through the project: who is handed it, and when it is run."""

import itertools
from collections.abc import Callable, Iterator

from paramspec_lint.index.applications import Application, Applications
from paramspec_lint.index.candidates import Candidates
from paramspec_lint.index.chains import PASSED, RETURNED, is_call
from paramspec_lint.index.graphs import GraphSearch
from paramspec_lint.index.imports import Symbol
from paramspec_lint.index.uses import Reference, Uses
from paramspec_lint.index.values import Meaning, Values
from paramspec_lint.model import standard

INERT_DECORATORS = frozenset(
    {
        *(*standard.PASSES_THROUGH, *standard.PROPERTIES, *standard.CONTEXT_MANAGERS),
        *(*standard.CACHES, ".setter", ".getter", ".deleter"),
    }
)
"""Those that do not act on the annotations of what they are given."""
_LEADING_TO_ANNOTATIONS = frozenset(
    {"__annotations__", "__annotate__", "__call__", "__class__", "__dict__", "__func__", "__get__"}
)
_MOST_CALLS = 3


class Flows:
    def __init__(
        self,
        values: Values,
        uses: Uses,
        applications: Applications,
        candidates: Candidates,
        subclasses: Callable[[str, str], list[Symbol]],
    ) -> None:
        self._values = values
        self._uses = uses
        self._applications = applications
        self._candidates = candidates
        self._subclasses = subclasses
        self.escapes = GraphSearch(self._is_handed_on, self._other_ways_to)
        """From a definition, called so many times, to code that does more than call that."""
        self.runs_in_functions = GraphSearch(self._is_run_by_a_function, self._decorators_using)
        """From a decorator to a function that applies it at each call."""

    def _applied(self, symbol: Symbol) -> list[Application]:
        return [each for each in self._applications.of(symbol) if each.is_direct]

    def _is_handed_on(self, found: Meaning) -> bool:
        symbol, calls = found
        if calls > _MOST_CALLS or (not symbol.name and self._uses.has_word(symbol.path, "globals")):
            return True
        for application in self._applied(symbol):
            if application.calls == calls and not INERT_DECORATORS.issuperset(application.above):
                return True
        for made, step in map(_after_calls, self._uses.references(symbol)):
            if made <= calls and (step == PASSED or step in _LEADING_TO_ANNOTATIONS):
                return True
        return False

    def _other_ways_to(self, found: Meaning) -> Iterator[Meaning]:
        symbol, calls = found
        yield from (Meaning(each.target) for each in self._applied(symbol) if each.calls == calls)
        for reference in self._uses.references(symbol):
            made, step = _after_calls(reference)
            if made <= calls and step == RETURNED:
                yield Meaning(reference.function, calls - made + 1)
        holder = _holder(symbol)
        if calls and _is_special_method(symbol):
            yield Meaning(holder, calls + symbol.name.endswith(".__call__"))
        # Whoever is handed its module, its class or an instance can look it up by name.
        elif not calls and not holder.name:
            yield Meaning(holder)
        elif not calls and self._values.is_class(holder):
            family = (*self._values.lineage(holder), *self._subclasses(*holder))
            yield from (Meaning(cls, 1) for cls in family if cls.path)
            yield Meaning(holder)

    def _runs_of(self, decorator: Symbol) -> Iterator[Reference]:
        """Yield the references from outside its body, less those to a function that it made."""
        calls = 1 + self._candidates.may_be_a_factory(decorator)
        for reference in self._uses.references(decorator):
            path, name = reference.function
            is_inside = path == decorator.path and f"{name}.".startswith(f"{decorator.name}.")
            if not is_inside and reference.earlier_calls < calls:
                yield reference

    def _is_run_by_a_function(self, decorator: Symbol) -> bool:
        """A function that stands behind an `@` runs only as often as that line does."""
        return any(
            _after_calls(reference) == (0, PASSED)
            or (reference.function.name and not self._applied(reference.function))
            for reference in self._runs_of(decorator)
        )

    def _decorators_using(self, decorator: Symbol) -> Iterator[Symbol]:
        yield from (each.function for each in self._runs_of(decorator) if each.function.name)
        if _is_special_method(decorator):
            yield _holder(decorator)


def _after_calls(reference: Reference) -> tuple[int, str]:
    """Return how often the definition is called there, and the step after that."""
    calls = len(list(itertools.takewhile(is_call, reference.rest)))
    return calls, reference.rest[calls]


def _holder(symbol: Symbol) -> Symbol:
    return Symbol(symbol.path, symbol.name.rpartition(".")[0])


def _is_special_method(symbol: Symbol) -> bool:
    return "." in symbol.name and symbol.name.endswith("__")
