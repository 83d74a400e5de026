"""Where each definition is applied as a decorator, to what, and between which others."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from paramspec_lint.index.chains import CALL, UNKNOWN, Chain, last_word, without_calls
from paramspec_lint.index.imports import Symbol
from paramspec_lint.index.store import Store
from paramspec_lint.index.summary import Decorated, Summary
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

    @property
    def above(self) -> tuple[str, ...]:
        return self.stack[: self.position]

    @property
    def below(self) -> tuple[str, ...]:
        return self.stack[self.position + 1 :]


class _Invocation(NamedTuple):
    symbol: Symbol
    calls: int
    is_direct: bool


class Applications:
    def __init__(self, store: Store, values: Values, files: Sequence[str]) -> None:
        self._values = values
        self._runs: dict[tuple[str, Chain], list[_Invocation]] = {}
        self.of_definitions: dict[Symbol, list[Application]] = defaultdict(list)
        self.of_variables: dict[Symbol, list[Application]] = defaultdict(list)
        self._overloaded: set[Symbol] = set()
        for path in files:
            if summary := store.summary(path):
                for decorated in summary["decorated"]:
                    self._add(path, decorated, summary)

    def _add(self, path: str, decorated: Decorated, summary: Summary) -> None:
        name = decorated["name"]
        target = Symbol(path, name)
        stack = tuple(self._full_name(path, chains) for chains in decorated["stack"])
        if standard.OVERLOAD in stack:
            self._overloaded.add(target)
        template = Application(
            target,
            stack,
            position=0,
            calls=1,
            is_direct=True,
            is_class=name in summary["bases"],
            is_method=name.rpartition(".")[0] in summary["bases"],
            has_overloads=target in self._overloaded,
            parameters=tuple(decorated["parameters"]),
            is_variadic=decorated["is_variadic"],
        )
        for position, chains in enumerate(decorated["stack"]):
            for run in dict.fromkeys(run for chain in chains for run in self._run_by(path, chain)):
                found = template._replace(
                    position=position, calls=run.calls, is_direct=run.is_direct
                )
                self.of_definitions[run.symbol].append(found)
            for chain in chains[:1]:
                named = without_calls(chain)
                if variable := self._values.variable(path, named):
                    found = template._replace(position=position, calls=len(chain) - len(named) + 1)
                    self.of_variables[variable].append(found)

    def _full_name(self, path: str, chains: list[Chain]) -> str:
        """That of a decorator from outside the project, or else its last word with a dot before."""
        named = without_calls(chains[0]) if chains else (UNKNOWN,)
        match self._values.of(path, named):
            case [Meaning(Symbol("", name), 0)]:
                return name.replace("typing_extensions.", "typing.")
        return "." + last_word(named[-1])

    def _run_by(self, path: str, chain: Chain) -> list[_Invocation]:
        if (path, chain) not in self._runs:
            found = [
                _Invocation(s, calls + 1, True)
                for s, calls in self._values.of(path, chain)
                if s.path
            ]
            seen = set(found)
            for run in found:
                for more in self._led_to(run):
                    if more.symbol.path and more.calls <= _MOST_CALLS and more not in seen:
                        seen.add(more)
                        found.append(more)
            direct = {run[:2] for run in found if run.is_direct}
            self._runs[path, chain] = [r for r in found if r.is_direct or r[:2] not in direct]
        return self._runs[path, chain]

    def _led_to(self, run: _Invocation) -> Iterator[_Invocation]:
        values = self._values
        if values.is_class(run.symbol):
            for method in ("__new__", "__init__") if run.calls == 1 else ("__call__",):
                for symbol, calls in values.attribute(Meaning(run.symbol, 1), method):
                    yield _Invocation(symbol, calls + max(run.calls - 1, 1), run.is_direct)
            return
        chains = (c for c in values.returns(run.symbol) if _may_be_called(c, run.calls))
        returned = [meaning for chain in chains for meaning in values.of(run.symbol.path, chain)]
        for symbol, calls in _when_deferring(run.symbol, returned) if run.calls > 1 else returned:
            if calls + run.calls > 1:
                yield _Invocation(symbol, calls + run.calls - 1, run.is_direct and run.calls > 1)


def _when_deferring(function: Symbol, returned: list[Meaning]) -> list[Meaning]:
    """With optional parentheses, a function returns either a decorator or what that one makes."""
    if Meaning(function) in returned:
        return [Meaning(function)]
    return [found for found in returned if Meaning(found.symbol, found.calls - 1) not in returned]


def _may_be_called(returned: Chain, calls: int) -> bool:
    """What a decorator gives back was run on the way only if the decorator itself called it."""
    return calls > 1 or returned[-1] == CALL
