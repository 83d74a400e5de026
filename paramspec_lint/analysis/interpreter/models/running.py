"""Models of the functions that run another: elsewhere, later, or never again."""

from collections.abc import Callable
from functools import partial

from paramspec_lint.analysis.interpreter import delegates, loops, managers, mappings, sequences
from paramspec_lint.analysis.interpreter.escapes import escape, lend, without_rule
from paramspec_lint.analysis.interpreter.evident import Typing
from paramspec_lint.analysis.interpreter.models import inspecting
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
    given,
    of,
    of_type,
    option,
    union,
    unknown,
)
from paramspec_lint.model import standard, types
from paramspec_lint.model.effects import AWAITED, CALLED
from paramspec_lint.model.types import Type


def runs(position: int, gives: str | None) -> Model:
    """It calls one of its arguments with those after it, and gives the result inside a `gives`."""

    def model(call: Call) -> Value | None:
        if len(call.values) <= position:
            return None
        arguments = call.arguments.after(position + 1)
        run = partial(call.machine.call_now, call.values[position], arguments, call.place)
        return _later(call, gives, run) if gives else run()

    return model


def maps(call: Call) -> Value | None:
    """`map` over one iterable, and `starmap`."""
    machine, place = call.machine, call.place
    is_lazy = not sequences.is_used_up_at_once(machine, place.node)
    if is_lazy or len(call.values) != 2 or not delegates.can_be_decorated(call.values[0]):
        return inspecting.reads(call) if call.name == "builtins.map" else None
    function, iterable = call.values
    results = machine.allocate(place.node, Cell("iterator"))

    def add(item: Value) -> None:
        arguments = given(item)
        if call.name == "itertools.starmap":
            arguments = Arguments(sequences.items_of(machine, item, place))
        result = machine.call_now(function, arguments, place)
        sequences.change(machine, results, (*machine.cell(results).items, result), place)

    loops.for_each_item(machine, sequences.items_of(machine, iterable, place), add, place)
    return of(Reference(results))


def _later(call: Call, holder: str, run: Callable[[], Value]) -> Value:
    """Its result comes inside a `holder`. Should it fail or never end, the caller still goes on."""
    machine, place = call.machine, call.place
    lend(machine, union(call.arguments.values))
    before = machine.state
    found: Type = types.ANY
    if end := machine.attempt(before, run):
        escape(machine, of(*end.value.each(Reference)), place)
        found = types.absorbed(Typing(machine, place).of(end.value))
        machine.log.put_off.append((run, place))
    else:
        machine.state = before
        machine.put_off(run, place)
    if holder == "Coroutine":
        return of_type(types.coroutine(found))
    return of_type(types.generic(holder, found))


def awaits(position: int, gives: str | None, needs_coroutine: bool = False) -> Model:
    def model(call: Call) -> Value | None:
        if len(call.values) <= position:
            return None
        awaited = call.values[position]
        call.machine.log.needs_coroutine |= needs_coroutine and Outcome(CALLED) in awaited.atoms
        run = partial(call.machine.resume, awaited, AWAITED, call.place)
        return _later(call, gives, run) if gives else run()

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

    def run() -> Value:
        keywords = Cell()
        if "kwargs" in fields:
            keywords = mappings.as_mapping(machine, fields["kwargs"], place)
        return machine.call_now(fields["target"], Arguments(items, keywords), place)

    lend(machine, call.values[0])
    machine.put_off(run, place)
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
    lend(call.machine, union(call.arguments.after(1).values))
    call.machine.put_off(lambda: runs(1, None)(call), call.place)
    return unknown(call.place)


def never_returns(call: Call) -> Value:
    machine = call.machine
    if call.name in standard.QUITS:
        machine.log.quitting |= machine.state.skips or frozenset()
    machine.fail()
