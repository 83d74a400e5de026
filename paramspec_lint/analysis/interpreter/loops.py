"""Run a loop's body until nothing new can happen."""

import ast
from collections.abc import Callable

from paramspec_lint.analysis.interpreter import conditions, sequences
from paramspec_lint.analysis.interpreter.escapes import without_rule
from paramspec_lint.analysis.interpreter.machine import End, GaveUpError, Machine
from paramspec_lint.analysis.interpreter.retries import LastRound, last_round
from paramspec_lint.analysis.interpreter.states import State, joined
from paramspec_lint.analysis.interpreter.values import (
    Address,
    Cell,
    Fact,
    Foreign,
    Item,
    Lazy,
    Many,
    Origin,
    Place,
    Reference,
    Value,
    source,
    union,
    unknown,
    value_of,
)
from paramspec_lint.model import standard
from paramspec_lint.model.effects import ASYNC_ITEM
from paramspec_lint.source import tree

_MOST_ROUNDS = 8
_MOST_UNROLLED = 8
_Loop = ast.For | ast.AsyncFor | ast.While
Body = Callable[[], None]
_Enter = Callable[[], tuple[State | None, State | None]]
"""Gives the states in which a loop goes round again, and in which it is done."""


class _Rounds:
    def __init__(self, machine: Machine, body: Body, place: Place) -> None:
        self._machine, self._body, self._place = machine, body, place
        self.broken: list[State] = []
        self.inside: State | None = None
        """How the last round started."""

    def once(self, state: State | None) -> State | None:
        """The state in which one round goes on to the next."""
        frame = self._machine.frame
        count, self.inside = len(frame.exits), state or self.inside
        end = self._machine.attempt(state, self._body)
        exits, frame.exits[count:] = frame.exits[count:], []
        frame.exits += [found for found in exits if found.kind is ast.Return]
        self.broken += [found.state for found in exits if found.kind is ast.Break]
        again = [found.state for found in exits if found.kind is ast.Continue]
        return _met([*again, end and end.state])

    def until_settled(self, state: State, enter: _Enter) -> list[State]:
        """The states in which the loop is done: at once, and after some rounds."""
        machine, done = self._machine, []
        later: State | None = None
        for number in range(_MOST_ROUNDS):
            machine.state = later or state
            inside, out = enter()
            done.append(out)
            following = _met([later, self.once(inside)])
            if following and later and number > 1:
                following = _widened(following, later, self._place)
            if following is None or following == later:
                return [found for found in (done[0], done[-1]) if found]
            later = following
        raise GaveUpError(self._place, "changes its variables in more ways than can be followed")

    def over(self, items: tuple[Item, ...], bind: Callable[[Value], None]) -> State | None:
        machine = self._machine
        state: State | None = machine.state
        if len(items) > _MOST_UNROLLED:
            items = sequences.in_any_order(items)
        for item in items:
            if state and isinstance(item, Value):
                machine.state = state
                bind(item)
                state = self.once(machine.state)
            elif state:
                state = self._over_many(state, item, bind)
        return state

    def _over_many(self, state: State, item: Item, bind: Callable[[Value], None]) -> State:
        machine, sources = self._machine, sequences.count_sources((item,))

        def enter() -> tuple[State, State]:
            out = machine.state = machine.state.chosen_by(sources)
            bind(value_of(item))
            return machine.state, out

        outer, machine.is_in_each_keyword = machine.is_in_each_keyword, _is_each_keyword(item)
        try:
            at_once, later = self.until_settled(state, enter)
        finally:
            machine.is_in_each_keyword = outer
        if _is_each_keyword(item):
            at_once = at_once.knowing(Fact.NO_KEYWORDS)
        # A variable may well never be left as it was before the loop.
        met = joined([at_once._replace(doubt=self._place), later._replace(doubt=None)], sources)
        return met._replace(doubt=state.doubt)


def _is_each_keyword(item: Item) -> bool:
    return isinstance(item, Many) and item.is_each_keyword


def _met(states: list[State | None]) -> State | None:
    live = [state for state in states if state]
    if not live:
        return None
    return joined(live, frozenset().union(*(state.choices for state in live)) - _common(live))


def _common(states: list[State]) -> frozenset[object]:
    return frozenset.intersection(*(state.choices for state in states))


def _widened(state: State, earlier: State, place: Place) -> State:
    """As in `node = node.parent`, a lazy value would grow with each round."""
    for address, cell in state.heap.items():
        old = earlier.heap.get(address, cell)
        for key, value in cell.fields.items() if old is not cell else ():
            new = [atom for atom in value.each(Lazy) if atom not in old.field(key).atoms]
            if new:
                kept = value.with_atoms(atom for atom in value.atoms if atom not in new)
                cell = cell.with_field(key, kept | unknown(place, source(Origin.UNREAD)))
                state = state.with_cell(address, cell)
    return state


def for_each_item(
    machine: Machine, items: tuple[Item, ...], run: Callable[[Value], None], place: Place
) -> None:
    """A loop that is part of an expression."""
    fork = machine.fork()
    bound: list[Value] = []
    done = _Rounds(machine, lambda: run(bound[-1]), place).over(items, bound.append)
    fork.meet([done and End(done)])


def items_for(machine: Machine, iterable: ast.expr, is_async: bool) -> tuple[Item, ...]:
    value, place = machine.evaluate(iterable), machine.place(iterable)
    if is_async:
        return (Many(machine.resume(value, ASYNC_ITEM, place)),)
    return sequences.items_of(machine, value, place)


def execute(machine: Machine, node: _Loop) -> None:
    fork = machine.fork()
    rounds = _Rounds(machine, lambda: machine.execute(node.body), machine.place(node))
    if isinstance(node, ast.While):
        done = _met(
            [*rounds.until_settled(machine.state, lambda: conditions.split(machine, node.test))]
        )
    else:
        done = _for(machine, node, rounds)
    if done and rounds.inside and not done.last_round and _raises_within(node):
        done = _after_retries(machine, node, rounds, done)
    ends = [machine.attempt(done, lambda: machine.execute(node.orelse))] if done else []
    fork.meet([*ends, *map(End, rounds.broken)])


def _for(machine: Machine, node: ast.For | ast.AsyncFor, rounds: _Rounds) -> State | None:
    items = items_for(machine, node.iter, isinstance(node, ast.AsyncFor))
    may_stop_early = any(isinstance(n, ast.Break | ast.Return) for n in tree.statements(node.body))
    if may_stop_early and any(map(_is_each_keyword, items)):
        # One round then no longer stands for all of the keywords.
        items = (Many(without_rule(machine, machine.place(node.iter), value_of(items[0]))),)
    listed, before = machine.latest[node.iter].each(Reference), machine.state
    done = rounds.over(items, lambda item: machine.assign(node.target, item))
    if done and any(_has_grown(before, done, each.address) for each in listed):
        raise GaveUpError(machine.place(node), "changes the list that it goes over")
    if isinstance(node.iter, ast.Call) and (maker := machine.latest[node.iter.func].only(Foreign)):
        return None if maker.name in standard.ENDLESS else done
    return done


def _has_grown(before: State, after: State, address: Address) -> bool:
    old, new = (state.heap.get(address, Cell()).items for state in (before, after))
    return not set(union(map(value_of, new)).atoms) <= set(union(map(value_of, old)).atoms)


def _raises_within(node: ast.stmt) -> bool:
    return any(isinstance(inner, ast.Raise) for inner in tree.statements([node]))


def _after_retries(machine: Machine, node: _Loop, rounds: _Rounds, done: State) -> State | None:
    """A loop that raises on its last round never runs out. Another that raises may not."""
    assert rounds.inside
    last = last_round(node, machine.frame.scope)
    if last and rounds.once(rounds.inside._replace(last_round=last)) is None:
        return None
    if last is None or _may_raise_by_a_count(node, last):
        return done._replace(doubt=machine.place(node))
    return done


def _may_raise_by_a_count(loop: _Loop, last: LastRound) -> bool:
    """Whether a test that could not be decided, or another counter, may end the retries."""
    inside = tree.statements(loop.body)
    counters = {tree.last_name(n.target) for n in inside if isinstance(n, ast.AugAssign)} - {
        last.counter
    }
    tests = (node.test for node in inside if isinstance(node, ast.If) and _raises_within(node))
    return any(
        tree.names_in(test) & counters or (last.concerns(test) and last.decide(test) is None)
        for test in tests
    )
