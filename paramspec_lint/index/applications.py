"""Where each definition is applied as a decorator, to what, and between which others."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from paramspec_lint.index.chains import CALL, UNKNOWN, Chain, last_word, without_calls
from paramspec_lint.index.graphs import grouped, reachable
from paramspec_lint.index.imports import Symbol
from paramspec_lint.index.store import Store
from paramspec_lint.index.summary import Decorated
from paramspec_lint.index.values import Meaning, Values
from paramspec_lint.model import standard

_MOST_CALLS = 3


class Application(NamedTuple):
    """One `@` line, as one of the definitions that it runs sees it."""

    target: Symbol
    stack: tuple[str, ...]
    """The full name of each of the target's decorators, from the top."""
    position: int
    calls: int
    """1 if the definition is given the target, and 2 if what it returns is."""
    is_direct: bool
    """False if another decorator only calls it, perhaps not with the target."""
    is_class: bool
    is_method: bool
    has_overloads: bool
    parameters: tuple[str, ...]
    is_variadic: bool
    has_typed_parameters: bool
    returns: str
    """The first name in the target's return annotation."""

    @property
    def above(self) -> tuple[str, ...]:
        return self.stack[: self.position]

    @property
    def below(self) -> tuple[str, ...]:
        return self.stack[self.position + 1 :]

    @property
    def may_be_an_erased_method(self) -> bool:
        """Whether the decorator may be given a method whose parameters are `...`."""
        return self.is_method and (bool(self.below) or not self.parameters)


class _Invocation(NamedTuple):
    symbol: Symbol
    calls: int
    is_direct: bool


class Applications:
    def __init__(self, store: Store, values: Values, files: Sequence[str]) -> None:
        self._store = store
        self._values = values
        self.of = functools.cache(self._of_definition)
        self._runs = functools.cache(self._run_by)
        self._stack_name = functools.cache(self._full_name)
        lines = [(path, chain) for path in files for chain in store.known(path)["decorators"]]
        self._running = grouped((run.symbol, line) for line in lines for run in self._runs(*line))
        variables = (
            (values.variable(path, without_calls(chain)), (path, chain)) for path, chain in lines
        )
        self._naming = grouped((variable, line) for variable, line in variables if variable)
        self.names_in = grouped((*self._running, *self._naming))
        """The applied definitions and variables of each file."""

    def _of_definition(self, definition: Symbol) -> list[Application]:
        found = []
        for path, chains, application in self._at(self._running.get(definition, ())):
            runs = dict.fromkeys(run for chain in chains for run in self._runs(path, chain))
            for symbol, calls, is_direct in runs:
                if symbol == definition:
                    found.append(application._replace(calls=calls, is_direct=is_direct))
        return found

    def of_variable(self, variable: Symbol) -> list[Application]:
        found = []
        for path, (chain, *_), application in self._at(self._naming.get(variable, ())):
            named = without_calls(chain)
            if self._values.variable(path, named) == variable:
                found.append(application._replace(calls=len(chain) - len(named) + 1))
        return found

    def _at(
        self, lines: Iterable[tuple[str, Chain]]
    ) -> Iterator[tuple[str, list[Chain], Application]]:
        """Yield each `@` that may be one of these chains, with its file and all it may be."""
        for path, wanted in grouped(lines).items():
            summary = self._store.known(path)
            for number in sorted({n for chain in wanted for n in summary["decorators"][chain]}):
                decorated = summary["decorated"][number]
                for position, chains in enumerate(decorated["stack"]):
                    if not set(wanted).isdisjoint(chains):
                        yield path, chains, self._application(path, number, position)

    def _stack(self, path: str, decorated: Decorated) -> tuple[str, ...]:
        return tuple(
            self._stack_name(path, (*chains, (UNKNOWN,))[0]) for chains in decorated["stack"]
        )

    def _application(self, path: str, number: int, position: int) -> Application:
        summary = self._store.known(path)
        decorated = summary["decorated"][number]
        name, stack = decorated["name"], self._stack(path, decorated)
        above = summary["decorated"][max(0, number - 1)]
        return Application(
            Symbol(path, name),
            stack,
            position,
            calls=1,
            is_direct=True,
            is_class=name in summary["bases"],
            is_method=name.rpartition(".")[0] in summary["bases"],
            has_overloads=standard.OVERLOAD in stack
            or (above["name"] == name and standard.OVERLOAD in self._stack(path, above)),
            parameters=tuple(decorated["parameters"]),
            is_variadic=decorated["is_variadic"],
            has_typed_parameters=decorated["has_typed_parameters"],
            returns=decorated["returns"],
        )

    def _full_name(self, path: str, chain: Chain) -> str:
        """That of a decorator from outside the project, or else its last word with a dot before."""
        named = without_calls(chain)
        match self._values.of(path, named):
            case [Meaning(Symbol("", name), 0)]:
                return name.replace("typing_extensions.", "typing.")
        return "." + last_word(named[-1])

    def _run_by(self, path: str, chain: Chain) -> list[_Invocation]:
        found = [_Invocation(s, calls + 1, True) for s, calls in self._values.of(path, chain)]
        found = list(
            dict.fromkeys(run for first in found for run in reachable(first, self._led_to))
        )
        direct = {run[:2] for run in found if run.is_direct}
        return [r for r in found if r.symbol.path and (r.is_direct or r[:2] not in direct)]

    def _led_to(self, run: _Invocation) -> Iterator[_Invocation]:
        values = self._values
        if values.is_class(run.symbol):
            for method in ("__new__", "__init__") if run.calls == 1 else ("__call__",):
                for symbol, calls in values.attribute(Meaning(run.symbol, 1), method):
                    yield _Invocation(symbol, calls + max(run.calls - 1, 1), run.is_direct)
            return
        chains = (c for c in values.returns(run.symbol) if _may_be_called(c, run.calls))
        returned = [meaning for chain in chains for meaning in values.of(run.symbol.path, chain)]
        if run.calls > 1:
            returned = _when_deferring(run.symbol, returned)
        for symbol, calls in returned:
            if 1 < calls + run.calls <= _MOST_CALLS + 1:
                yield _Invocation(symbol, calls + run.calls - 1, run.is_direct and run.calls > 1)


def _when_deferring(function: Symbol, returned: list[Meaning]) -> list[Meaning]:
    """With optional parentheses, a function returns either a decorator or what that one makes."""
    if Meaning(function) in returned:
        return [Meaning(function)]
    return [found for found in returned if Meaning(found.symbol, found.calls - 1) not in returned]


def _may_be_called(returned: Chain, calls: int) -> bool:
    """What a decorator gives back was run on the way only if the decorator itself called it."""
    return calls > 1 or returned[-1] == CALL
