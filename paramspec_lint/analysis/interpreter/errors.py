"""Raising and catching. Any statement may raise, so every handler can be reached."""

import ast
from collections.abc import Callable
from typing import Any

from paramspec_lint.analysis.interpreter import variables
from paramspec_lint.analysis.interpreter.escapes import escape
from paramspec_lint.analysis.interpreter.machine import DeadEndError, End, Machine, Raised
from paramspec_lint.analysis.interpreter.states import State, joined
from paramspec_lint.analysis.interpreter.values import (
    Argument,
    Object,
    Origin,
    Place,
    Source,
    of,
    source,
)
from paramspec_lint.source import tree

ERROR = "builtins.BaseException"
_ANY_ERROR = {"Exception", "BaseException"}


def throw(machine: Machine, node: ast.Raise) -> None:
    """The error is only made if a handler could get at something tracked through it."""
    local = (n for n in tree.names_in(node) if variables.location(machine, n))
    if any(local) and machine.handlers:
        for part in filter(None, (node.exc, node.cause)):
            escape(machine, machine.evaluate(part), machine.place(node))
    machine.fail()


def caught(
    machine: Machine, failures: list[Raised], errors: ast.expr | None, has_called: bool
) -> State:
    """The state in which the code that names `errors` takes over from a block that failed.

    `has_called` tells whether that block calls the function.
    """
    names = tree.names_in(errors) if errors else _ANY_ERROR
    states = [found.state for found in failures if found.only_for in ("", *names)]
    state = joined(states)._replace(doubt=None)
    if errors is None or not has_called:
        return _quoting(state, machine.place(errors) if errors else None, has_called)
    place = machine.place(errors)
    if "TypeError" in names or _is_the_callers_choice(machine, names):
        # A wrong call ends here too, as in currying, or in a test that expects the error.
        return state._replace(skips=source(Origin.SHAPE, place))
    return _quoting(state, place, has_called and not names.isdisjoint(_ANY_ERROR))


def _is_the_callers_choice(machine: Machine, names: set[str]) -> bool:
    entry = machine.log.entry
    is_entry = entry is not None and machine.frame.scope is entry
    if entry and is_entry and names & {p.arg for p in tree.named_parameters(entry.arguments)}:
        return True
    places = filter(None, (variables.location(machine, name) for name in names))
    return any(machine.cell(address).field(key).each(Argument) for address, key in places)


def _quoting(state: State, place: Place | None, takes_any_failure: bool) -> State:
    if takes_any_failure:
        return state._replace(skips=None)  # It would end the function's own errors as well.
    if not (state.skips and place):
        return state
    placed = (Source(found.origin, found.about, found.place or place) for found in state.skips)
    return state._replace(skips=frozenset(placed))


def execute(machine: Machine, node: Any) -> None:
    """`node` is a `try`, or one with `except*`, whose class Python 3.10 lacks."""
    if not node.finalbody:
        _try(machine, node)
        return
    frame = machine.frame
    exit_count, raised_count = len(frame.exits), len(machine.raised)
    end = machine.attempt(machine.state, lambda: _try(machine, node))
    exits, frame.exits[exit_count:] = frame.exits[exit_count:], []
    failures = [found.state for found in machine.raised[raised_count:]]

    def finish(state: State | None) -> End | None:
        return machine.attempt(state, lambda: machine.execute(node.finalbody))

    if failed := finish(joined(failures)):
        machine.raised.append(Raised(failed.state))
    if left := exits and finish(joined(found.state for found in exits)):
        for found in exits:
            skips = None if left.state.skips is None else found.state.skips
            frame.exits.append(
                found._replace(state=found.state._replace(heap=left.state.heap, skips=skips))
            )
    finished = finish(end and end.state)
    if not (end and finished):
        raise DeadEndError
    machine.state = finished.state._replace(doubt=end.state.doubt)


def guarded(machine: Machine, block: Callable[[], None]) -> End | None:
    """Run a block whose errors a handler or a manager may get."""
    machine.handlers += 1
    try:
        return machine.attempt(machine.state, block)
    finally:
        machine.handlers -= 1


def _try(machine: Machine, node: Any) -> None:
    fork, count = machine.fork(), len(machine.raised)
    end = guarded(machine, lambda: machine.execute(node.body))
    failures, has_called = machine.raised[count:], len(machine.log.forwards) > fork.forwards
    if any(_catches_all(handler) for handler in node.handlers):
        del machine.raised[count:]
    ends = [machine.attempt(end and end.state, lambda: machine.execute(node.orelse))]
    expects_an_error = (
        end and node.orelse and not ends[0] and len(machine.frame.exits) == fork.exits
    )
    exits, forwards = len(machine.frame.exits), len(machine.log.forwards)
    for handler in node.handlers:
        state = caught(machine, failures, handler.type, has_called)
        if expects_an_error and has_called and _catches_all(handler):
            # A test's helper, whose call must fail, and may well fail for its arguments.
            state = state._replace(skips=source(Origin.SHAPE, machine.place(node.orelse[-1])))
        ends.append(machine.attempt(state, lambda: _handle(machine, handler)))  # noqa: B023
    if any(ends[1:]) or len(machine.log.forwards) > forwards:
        ends[0] = without_failing(machine, failures, ends[0], slice(fork.exits, exits))
    fork.meet(ends)


def without_failing(
    machine: Machine, failures: list[Raised], end: End | None, exits: slice
) -> End | None:
    """What chooses the way to a handler also chooses a block's own end, and its exits."""
    skips = (found.state.skips or () for found in failures if not found.only_for)
    choices, left = frozenset().union(*skips), machine.frame.exits
    left[exits] = [each._replace(state=each.state.chosen_by(choices)) for each in left[exits]]
    return end and End(end.state.chosen_by(choices))


def _catches_all(handler: ast.ExceptHandler) -> bool:
    return handler.type is None or tree.last_name(handler.type) in _ANY_ERROR


def _handle(machine: Machine, handler: ast.ExceptHandler) -> None:
    place = machine.place(handler)
    if handler.name:
        variables.write(machine, handler.name, of(Object(ERROR, place)), place)
    machine.execute(handler.body)
