"""Await, iterate or enter a value."""

from functools import partial

from paramspec_lint.analysis.interpreter import inlining
from paramspec_lint.analysis.interpreter.escapes import without_rule
from paramspec_lint.analysis.interpreter.machine import Machine
from paramspec_lint.analysis.interpreter.states import joined
from paramspec_lint.analysis.interpreter.values import (
    Atom,
    Origin,
    Outcome,
    Place,
    Suspended,
    Typed,
    Value,
    of,
    of_type,
)
from paramspec_lint.model import types
from paramspec_lint.model.effects import ASYNC_ITEM, AWAITED, CALLED, FAMILIES, ITEM
from paramspec_lint.model.types import Variable


def resume(machine: Machine, value: Value, stand_in: Variable, place: Place) -> Value:
    def resumed(atom: Atom) -> Value:
        match atom:
            case Outcome() if atom.stand_in == CALLED:
                _demand(machine, stand_in)
                return of(Outcome(stand_in))
            case Typed(term) if inside := types.carried(term):
                if FAMILIES.get(inside.family) == stand_in:
                    return of_type(inside.value)
            case Suspended():
                return _run(machine, atom, stand_in)
        return without_rule(machine, place, of(atom))

    found = machine.for_each(machine.force(value), resumed)
    machine.may_raise()
    return found


def _demand(machine: Machine, stand_in: Variable) -> None:
    machine.log.demands.add(stand_in)
    if any(found.origin in (Origin.RESULT, Origin.FUNCTION) for found in machine.state.choices):
        machine.log.tested_demands.add(stand_in)


def _run(machine: Machine, suspended: Suspended, stand_in: Variable) -> Value:
    count = len(machine.log.forwards)
    found = inlining.resume(machine, suspended)
    if stand_in in (ITEM, ASYNC_ITEM) and len(machine.log.forwards) > count:
        # The loop's body runs between its yields.
        machine.log.put_off.append((partial(_run, machine, suspended, CALLED), suspended.place))
    if found is None:
        return inlining.not_followed(
            machine, suspended.closure, suspended.arguments, suspended.place
        )
    returned, yielded = found
    if stand_in == AWAITED or not suspended.closure.scope.is_generator:
        return returned
    # The code that takes its items meets the heap as it was at each `yield`.
    heap = joined([machine.state, *machine.last_frame.yielding]).heap
    machine.state = machine.state._replace(heap=heap)
    return yielded
