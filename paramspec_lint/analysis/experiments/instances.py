"""Experiments with an object that takes a function's place: call it, and look it up."""

import ast
from dataclasses import replace
from enum import Enum, auto
from functools import partial

from paramspec_lint.analysis.code import names, usage
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.experiments.probes import Probe, left_behind, probe
from paramspec_lint.analysis.interpreter import objects
from paramspec_lint.analysis.interpreter.escapes import escape, is_tracked, unfixed
from paramspec_lint.analysis.interpreter.machine import Machine
from paramspec_lint.analysis.interpreter.states import State
from paramspec_lint.analysis.interpreter.values import (
    NONE,
    Arguments,
    Cell,
    Instance,
    Origin,
    Outcome,
    Owner,
    Partial,
    Place,
    Value,
    any_arguments,
    given,
    is_none,
    is_the_function,
    of,
    source,
    typed,
    unknown,
)
from paramspec_lint.model.effects import CALLED, Effect, Result

_ASKED_APART = ("__init__", "__new__", "__call__", "__get__", "__set__", "__set_name__")


class BoundAs(Enum):
    """What looking a decorated method up on an instance gives."""

    PLAIN = auto()
    PROXY = auto()
    """A bound method, through which the decorator's attributes show."""
    ITSELF = auto()
    """Another instance of the decorator class."""


def put_to_use(machine: Machine, instance: Instance, place: Place) -> None:
    """Do to a new instance all that its users may have done before they call it."""
    if instance in machine.state.facts or instance.address is None:
        return
    machine.state = machine.state.knowing(instance).with_cell(
        objects.SLOTS, _slots(instance.cls, place)
    )
    own_name = typed("str").depending_on(source(Origin.FUNCTION))
    if names.member(instance.cls, "__set_name__"):
        _run(machine, instance, "__set_name__", given(unknown(place), own_name), place)
    start, ends = State(machine.state.heap), []
    # An assignment that is kept as it is counts as one to any attribute of the result's type.
    calls = {"__set__": given(of(Owner()), of(Outcome(CALLED)))}
    for name in _methods_that_may_change_it(machine, instance):
        machine.state = start
        use = partial(_run, machine, instance, name, calls.get(name, any_arguments(place)), place)
        machine.loose.append((use, place))
        use()
        ends.append(machine.state)
    facts, heap = machine.state.facts | {instance}, left_behind(machine, start, ends, place).heap
    machine.state = State(heap, facts=facts)
    _open_to_users(machine, instance, place)


def _slots(cls: Scope, place: Place) -> Cell:
    """A descriptor that stores nothing can only read what others have."""
    stores = (node for scope in cls.family for node in scope.nodes(ast.Subscript))
    is_writer = any(isinstance(node.ctx, ast.Store) for node in stores)
    if is_writer or cls.mentions("setattr") or cls.mentions("setdefault"):
        return Cell()
    return Cell(others=unknown(place))


def _run(
    machine: Machine, instance: Instance, name: str, arguments: Arguments, place: Place
) -> None:
    def call() -> None:
        method = machine.attribute(of(instance), name, place)
        result = machine.call_now(method, arguments, place) if method.each(Partial) else method
        escape(machine, result.with_atoms(a for a in result.atoms if a != instance), place)

    before = machine.state
    if not machine.attempt(before, call):
        machine.state = before


def _methods_that_may_change_it(machine: Machine, instance: Instance) -> list[str]:
    held = machine.cell(instance.address).fields.values()
    has_state = any(
        is_tracked(a) for value in held if not is_the_function(value) for a in value.atoms
    )
    found = []
    bases = [base.scope for base in names.lineage(instance.cls) if isinstance(base, names.Defined)]
    for base in bases:
        for method in base.definitions:
            is_own = method.receiver and method.outer is base and method.name not in _ASKED_APART
            if method.name == "__set__" or (is_own and (has_state or _stores_an_attribute(method))):
                found.append(method.name)
    return list(dict.fromkeys(found))


def _stores_an_attribute(method: Scope) -> bool:
    targets = (
        t for node in method.statements if isinstance(node, ast.Assign) for t in node.targets
    )
    return any(isinstance(target, ast.Attribute) for target in targets)


def _open_to_users(machine: Machine, instance: Instance, place: Place) -> None:
    """They may set its options, and do anything with an attribute that they are seen to use."""
    used = {use.name for use in usage.attributes_used(instance.cls) if not use.is_on_call}
    for name, value in machine.cell(instance.address).fields.items():
        if is_the_function(value):
            continue
        if name in used:
            escape(machine, value, place)
            value |= unknown(place)
        elif not (str(name).startswith("_") or any(map(is_none, value.atoms))):
            value = unfixed(value)
        machine.write(instance.address, machine.cell(instance.address).with_field(name, value))


def effect_of(machine: Machine, instance: Instance, place: Place) -> Effect | None:
    if instance.address is None or not names.member(instance.cls, "__call__"):
        return None
    put_to_use(machine, instance, place)
    found = probe(machine, of(instance), place)
    is_unbound = not ways_of_binding(machine, instance, place, found.effect.result)
    return replace(found.effect, is_unbound=is_unbound) if found.log.forwards else None


def look_up(machine: Machine, instance: Instance, place: Place, on_class: bool = False) -> Probe:
    """Get it from an instance of the class that it stands in, or from that class."""
    put_to_use(machine, instance, place)
    getter = machine.attribute(of(instance), "__get__", place)
    return probe(machine, getter, place, given(NONE if on_class else of(Owner()), unknown(place)))


def calls_after_lookup(
    machine: Machine, instance: Instance, place: Place, on_class: bool
) -> dict[Value, Probe]:
    """Call each thing that a lookup may give."""
    put_to_use(machine, instance, place)
    before = machine.state
    arguments = given(NONE if on_class else of(Owner()), unknown(place))
    end = machine.attempt(
        before,
        lambda: machine.force(
            machine.call_now(machine.attribute(of(instance), "__get__", place), arguments, place)
        ),
    )
    found = {of(atom): probe(machine, of(atom), place) for atom in end.value.atoms} if end else {}
    machine.state = before
    return found


def binds(call: Probe, result: Result) -> bool:
    """Whether a call gives the function the object of the lookup, and then its own arguments."""
    firsts = {forward.arguments.positional[:1] for forward in call.log.forwards}
    found = call.effect.parameters
    is_bound = len(found.takes) == 1 and not (found.gives or found.obstacle or call.log.named)
    is_owner = all(
        isinstance(item, Value) and item.atoms == (Owner(),) for first in firsts for item in first
    )
    return is_bound and is_owner and call.effect.result == result


def ways_of_binding(
    machine: Machine, instance: Instance, place: Place, result: Result
) -> set[BoundAs]:
    """Empty unless `__get__` always binds as a function's does. `result` is `__call__`'s."""
    if not isinstance(names.member(instance.cls, "__get__"), names.Defined):
        return set()
    calls = calls_after_lookup(machine, instance, place, on_class=False)
    if not all(binds(call, result) for call in calls.values()):
        return set()
    return {_way_of_binding(value, instance) for value in calls}


def _way_of_binding(bound: Value, instance: Instance) -> BoundAs:
    if bound.only(Instance):
        return BoundAs.ITSELF
    method = bound.only(Partial)
    is_proxy = method and method.is_method and method.callee.atoms == (instance,)
    return BoundAs.PROXY if is_proxy else BoundAs.PLAIN
