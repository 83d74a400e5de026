"""The interpreter's state, and the few operations that every rule is written in."""

from __future__ import annotations

import ast
import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, NoReturn, TypeVar

from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.interpreter.states import State, joined, joined_cells
from paramspec_lint.analysis.interpreter.values import (
    NOTHING,
    Address,
    Arguments,
    Atom,
    Cell,
    Frames,
    Origin,
    Place,
    Sources,
    Value,
    doubted,
    union,
)
from paramspec_lint.model.effects import Effect, Obstacle
from paramspec_lint.model.passing import Action, Key, KeywordUse
from paramspec_lint.model.types import Variable
from paramspec_lint.source.text import Located

_FUEL = 1_000
_FUEL_FOR_A_NODE = 3
_FUEL_FOR_A_GUESS = 400
_MOST_REFUELS = 8
_T = TypeVar("_T")


class DeadEndError(Exception):
    """The path goes no further: it has returned, raised or left a loop."""


class GaveUpError(Exception):
    """The code has no rule, or takes too long."""

    def __init__(self, place: Place, phrase: str) -> None:
        self.place, self.phrase = place, phrase


class Exit(NamedTuple):
    kind: type[ast.Return | ast.Break | ast.Continue]
    state: State
    value: Value
    place: Place


class Raised(NamedTuple):
    state: State
    only_for: str = ""
    """It counts only for a handler that names this error."""


@dataclass
class Frame:
    scope: Scope
    frames: Frames = ()
    """Its own variables first. Empty for code that is looked at outside any call."""
    context: tuple[Hashable, ...] = ()
    """The calls that led here."""
    callers: tuple[Scope, ...] = ()
    started_as: tuple[Atom, Arguments] | None = None
    first_heap: Mapping[Address, Cell] = field(default_factory=dict)
    exits: list[Exit] = field(default_factory=list)
    yielded: Value = NOTHING
    yielding: list[State] = field(default_factory=list)
    is_thrown_into: bool = False
    """Each `yield` raises, as when the body of a `with` fails."""
    is_split: bool = False
    """Some of its code has been run once for each of several values. Twice would not be linear."""
    loop_variables: dict[str, tuple[Address, Hashable]] = field(default_factory=dict)
    """Those of the comprehensions that are running, with the cell and field that hold each."""


class Forward(NamedTuple):
    """One call of the decorated function."""

    place: Place
    arguments: Arguments
    effect: Effect
    """That of the other decorators through which it is reached."""
    facts: frozenset[Hashable]
    calls: tuple[Hashable, ...]
    """The calls that led to it."""
    scopes: tuple[Scope, ...]


@dataclass
class CallLog:
    """What happened during one call with opaque arguments."""

    entry: Scope | None = None
    """The function whose signature callers meet."""
    named: tuple[ast.arg, ...] = ()
    """Its parameters that callers fill, besides `*args` and `**kwargs`."""
    forwards: list[Forward] = field(default_factory=list)
    keywords: set[KeywordUse] = field(default_factory=set)
    """How the values of the caller's keywords are looked at."""
    looked_up: set[Key] = field(default_factory=set)
    """The keywords whose values are fetched."""
    demands: set[Variable] = field(default_factory=set)
    """How the function's result is taken apart."""
    tested_demands: set[Variable] = field(default_factory=set)
    """Those that depend on what the function or its result turns out to be."""
    quitting: Sources = frozenset()
    """What chose the ways that end the program without a call of the function."""
    needs_coroutine: bool = False
    is_bound: bool = False
    """The arguments went through `Signature.bind`, after which a name may mean a position."""
    marked_result: Place | None = None
    """Where the result gets an attribute."""
    handed: Place | None = None
    """Where unknown code gets both the function and the arguments."""
    put_off: list[tuple[Callable[[], Value | None], Place]] = field(default_factory=list)
    """Code that calls the function, and may do so as late as the call's end."""

    def is_first(self, parameter: object) -> bool:
        return bool(self.named) and self.named[0].arg == parameter


@dataclass
class Trace:
    """What an experiment saw, for those who must write types that the code then bears."""

    values: dict[ast.AST, Value] = field(default_factory=dict)
    facts: dict[ast.AST, frozenset[Hashable]] = field(default_factory=dict)
    """What holds whenever a variable is read, or a function defined."""
    ends_without_return: set[Scope] = field(default_factory=set)
    signature_change: Obstacle | None = None


class Machine(ABC):
    """The rules are spread over files that need each other, and meet in the abstract methods."""

    def __init__(self, scope: Scope, is_a_guess: bool = False) -> None:
        self.root = scope
        self.frame = Frame(scope)
        self.last_frame = self.frame
        """The one that ended last."""
        self.state = State({})
        self.raised: list[Raised] = []
        self.partials: tuple[Hashable, ...] = ()
        """Where the partials were made whose calls are running."""
        self.handlers = 0
        """How many `try` and `with` blocks are open."""
        self.log = CallLog()
        self.trace = Trace()
        self.latest: dict[ast.AST, Value] = {}
        self.stand_ins: dict[ast.AST, Value] = {}
        """Expressions that an experiment gives a value of its own choosing."""
        self.fuel = _FUEL
        self.fuel_for_helpers = _FUEL_FOR_A_GUESS if is_a_guess else sys.maxsize
        """How much of it may go on them: in all for a guess, else until the function is called."""
        self.given_up: set[Scope] = set()
        """The helpers that have run out of fuel, and are not tried again."""
        self._refuels: Counter[Scope] = Counter()
        self._addresses: dict[Hashable, int] = {}
        self.loose: list[tuple[Callable[[], None], Place]] = []
        """What other code may run at any time between two calls."""
        self.is_a_guess = is_a_guess
        """The code under study is not known to decorate anything, as most of it does not."""
        self.is_applying = False
        """It starts from an `@` line, and what that calls is the subject of the experiment."""
        self.is_in_each_keyword = False
        """The innermost loop goes over all of the caller's keywords."""
        self.is_calling = False
        """The caller's arguments are in play."""

    @abstractmethod
    def evaluate(self, node: ast.expr) -> Value: ...

    @abstractmethod
    def execute(self, block: Sequence[ast.stmt]) -> None: ...

    @abstractmethod
    def assign(self, target: ast.expr, value: Value) -> None: ...

    @abstractmethod
    def call(self, callee: Value, arguments: Arguments, place: Place) -> Value: ...

    @abstractmethod
    def call_now(self, callee: Value, arguments: Arguments, place: Place) -> Value:
        """Like `call`, but never lazy."""

    @abstractmethod
    def attribute(self, holder: Value, name: str, place: Place) -> Value: ...

    @abstractmethod
    def force(self, value: Value) -> Value:
        """Work out the value's global names and lazy calls."""

    @abstractmethod
    def resume(self, value: Value, stand_in: Variable, place: Place) -> Value:
        """Await, iterate or enter a value that is no container."""

    @abstractmethod
    def effect_of(self, decorated: Atom, place: Place) -> Effect | None:
        """What callers of this get, in terms of the function. None if it is unrelated."""

    @abstractmethod
    def effect_of_decorator(self, decorator: Place) -> Effect | None:
        """What the expression after an `@` does, by an experiment of its own."""

    def place(self, node: Located) -> Place:
        return Place(node, self.frame.scope)

    def spend(self, node: Located, scope: Scope | None = None) -> None:
        self.fuel -= 1
        if self.fuel < 0:
            place = Place(node, scope or self.frame.scope)
            raise GaveUpError(place, "is where the analysis gave up, for its length")

    def refuel(self, subject: Scope) -> None:
        """The code under study is followed whatever its length, but only so many times."""
        self._refuels[subject] += 1
        if self._refuels[subject] <= _MOST_REFUELS:
            self.fuel += _FUEL_FOR_A_NODE * sum(len(scope.parents) for scope in subject.family)

    def cell(self, address: Address) -> Cell:
        return self.state.heap.get(address) or Cell(is_escaped=True, is_given_away=True)

    def write(self, address: Address, cell: Cell) -> None:
        self.state = self.state.with_cell(address, cell)

    def update(self, address: Address, cell: Cell) -> None:
        """Change a cell. One that may be several objects, or is shared, keeps what it had too."""
        old = self.cell(address)
        if old.is_many or old.is_escaped:
            cell = joined_cells(old, cell)
        self.write(address, cell)

    def allocate(self, made_by: Hashable, cell: Cell) -> Address:
        address = self._addresses.setdefault(
            (made_by, self.frame.context), len(self._addresses) + 1
        )
        if old := self.state.heap.get(address):
            cell = joined_cells(old, cell)._replace(is_many=True)
        self.write(address, cell)
        return address

    def note(self, action: Action, key: Key) -> None:
        self.log.keywords.add(KeywordUse(action, key))

    def may_raise(self, sources: Sources = frozenset(), only_for: str = "") -> None:
        state = self.state.chosen_by(sources)
        self.raised.append(Raised(state, only_for))

    def fail(self, sources: Sources = frozenset()) -> NoReturn:
        self.may_raise(sources)
        raise DeadEndError

    def attempt(self, state: State | None, run: Callable[[], Value | None]) -> End | None:
        """Follow one path. None if it does not come back."""
        if state is None:
            return None
        self.state = state
        try:
            value = run()
        except DeadEndError:
            return None
        return End(self.state, value or NOTHING)

    def fork(self) -> Fork:
        return Fork(self, self.state, len(self.frame.exits), len(self.log.forwards))

    def for_each(self, value: Value, run: Callable[[Atom], Value]) -> Value:
        """Follow a path for each thing that a value may be."""
        if len(value.atoms) == 1:
            return run(value.atoms[0]).depending_on(value.sources)
        fork, start = self.fork(), self.state.chosen_by(value.sources)
        ends = [self.attempt(start, lambda: run(atom)) for atom in value.atoms]  # noqa: B023
        return fork.meet(ends).depending_on(value.sources)

    def within(self, frame: Frame, run: Callable[[], _T]) -> _T:
        caller, self.frame = self.frame, frame
        try:
            return run()
        finally:
            self.frame = caller

    def inner_frame(self, scope: Scope, call: Hashable) -> Frame:
        caller = self.frame
        callers = (*caller.callers, caller.scope) if caller.frames else caller.callers
        return Frame(scope, (), (*caller.context, call), callers)

    def snapshot(self) -> Callable[[], None]:
        """What undoes all that happens from now on."""
        state, raised, log = self.state, len(self.raised), self.log
        self.log = replace(
            log, forwards=[*log.forwards], demands={*log.demands}, put_off=[*log.put_off]
        )

        def undo() -> None:
            self.state, self.log = state, log
            del self.raised[raised:]

        return undo

    def perhaps(self, run: Callable[[], Value | None], place: Place) -> None:
        """Follow code that may or may not be run, and whose errors others may catch."""
        fork, before, count = self.fork(), self.state, len(self.raised)
        end = self.attempt(before, run)
        stopped = joined([before, *(failure.state for failure in self.raised[count:])])
        fork.meet([End(before._replace(heap=stopped.heap, doubt=place)), end])
        self.state = self.state._replace(doubt=before.doubt)

    def put_off(self, run: Callable[[], Value | None], place: Place) -> None:
        """Follow code that may run now, or after all else that this call does."""
        count = len(self.log.forwards)
        self.perhaps(run, place)
        if len(self.log.forwards) > count:
            self.log.put_off.append((run, place))


class End(NamedTuple):
    state: State
    value: Value = NOTHING


class Fork(NamedTuple):
    """A point at which paths part."""

    machine: Machine
    before: State
    exits: int
    forwards: int

    def meet(self, ends: Iterable[End | None]) -> Value:
        """Go on from where the paths meet again."""
        machine, before, ends = self.machine, self.before, list(ends)
        live = [end for end in ends if end]
        if not live:
            raise DeadEndError
        choices = frozenset().union(*(end.state.choices for end in live)) - before.choices
        state = joined((end.state for end in live), choices)
        has_left = len(machine.frame.exits) > self.exits
        if not has_left:
            state = state._replace(choices=before.choices | _lasting(choices, live != ends))
        if not has_left and len(machine.log.forwards) == self.forwards and state.skips:
            # Whichever way it went, the function is as far from being called as it was.
            state = state._replace(skips=(before.skips or frozenset()) | _handed(state.skips))
        machine.state = state
        if len(live) == 1:
            return live[0].value
        return union(_as_met(end, state) for end in live).depending_on(choices)


def _as_met(end: End, met: State) -> Value:
    if end.state.doubt and not met.doubt:
        return doubted(end.value, end.state.doubt)
    return end.value


def _lasting(choices: Sources, some_raise: bool) -> Sources:
    """A path that raises only refuses some calls, but an option may choose it for every call."""
    return frozenset(
        found for found in choices if some_raise and found.origin is Origin.TESTED_OPTION
    )


def _handed(skips: Sources) -> Sources:
    return frozenset(found for found in skips if found.origin is Origin.HANDED)
