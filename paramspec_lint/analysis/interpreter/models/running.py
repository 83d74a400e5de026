"""Models of the functions that run another: elsewhere, later, or never again."""

from paramspec_lint.analysis.interpreter import managers, mappings, sequences
from paramspec_lint.analysis.interpreter.escapes import escape, without_rule
from paramspec_lint.analysis.interpreter.evident import Typing
from paramspec_lint.analysis.interpreter.models.call import Call, Model
from paramspec_lint.analysis.interpreter.values import (
    NONE,
    Arguments,
    Cell,
    Object,
    Outcome,
    Reference,
    Typed,
    Value,
    of,
    of_type,
    option,
    unknown,
)
from paramspec_lint.model import standard, types
from paramspec_lint.model.effects import AWAITED, CALLED


def runs(position: int, gives: str | None) -> Model:
    """It calls one of its arguments with those after it, and gives the result inside a `gives`."""

    def model(call: Call) -> Value | None:
        if len(call.values) <= position:
            return None
        arguments = call.arguments.after(position + 1)
        result = call.machine.call_now(call.values[position], arguments, call.place)
        return _inside(call, gives, result) if gives else result

    return model


def _inside(call: Call, holder: str, value: Value) -> Value:
    escape(call.machine, value.with_atoms(value.each(Reference)), call.place)
    found = types.absorbed(Typing(call.machine, call.place).of(value))
    return of_type(
        types.coroutine(found) if holder == "Coroutine" else types.generic(holder, found)
    )


def awaits(position: int, gives: str | None, needs_coroutine: bool = False) -> Model:
    def model(call: Call) -> Value | None:
        if len(call.values) <= position:
            return None
        awaited = call.values[position]
        call.machine.log.needs_coroutine |= needs_coroutine and Outcome(CALLED) in awaited.atoms
        result = call.machine.resume(awaited, AWAITED, call.place)
        return _inside(call, gives, result) if gives else result

    return model


def future_result(call: Call) -> Value:
    [future] = call.values[0].each(Typed)
    return of_type(types.arguments_of(future.term, "concurrent.futures.Future")[0])


def keeps(call: Call) -> Value | None:
    """A thread or a process, which runs its target once it is started."""
    keywords = call.arguments.keywords
    if call.arguments.positional or keywords.has_keywords or "target" not in keywords.fields:
        return None
    address = call.machine.allocate(call.place.node, Cell("instance", fields=keywords.fields))
    return of(Object("threading.Thread", call.place, address))


def start(call: Call) -> Value | None:
    machine, thread = call.machine, call.values[0].only(Object)
    if not (thread and thread.address and thread.place):
        return None
    fields, place = machine.cell(thread.address).fields, thread.place
    items = sequences.items_of(machine, fields["args"], place) if "args" in fields else ()
    keywords = (
        mappings.as_mapping(machine, fields["kwargs"], place) if "kwargs" in fields else Cell()
    )
    machine.perhaps(
        lambda: machine.call_now(fields["target"], Arguments(items, keywords), place), place
    )
    return NONE


def exit_stack(call: Call) -> Value:
    return of(
        Object(
            standard.EXIT_STACK, call.place, call.machine.allocate(call.place.node, Cell("list"))
        )
    )


def enter_context(call: Call) -> Value | None:
    """Also `push`, whose argument may be a function that ends the error."""
    machine, stack = call.machine, call.values[0].only(Object)
    if not (stack and stack.address and len(call.values) == 2):
        return None
    manager = machine.force(call.values[1])
    if ".push" in call.name:
        escape(machine, manager, call.place)
        manager = (
            manager.with_atoms(manager.each(Object)) if manager.only(Object) else option(call.place)
        )
    sequences.change(
        machine, stack.address, (*machine.cell(stack.address).items, manager), call.place
    )
    if call.name.endswith(".enter_context"):
        return managers.enter(machine, manager, False, call.place)
    return without_rule(machine, call.place, manager)


def callback(call: Call) -> Value | None:
    machine = call.machine
    machine.perhaps(lambda: runs(1, None)(call), call.place)
    return unknown(call.place)


def never_returns(call: Call) -> Value:
    machine = call.machine
    if call.name in standard.QUITS:
        machine.log.quitting |= machine.state.skips or frozenset()
    machine.fail()
