"""Models of the functions that get, set and make attributes."""

from paramspec_lint.analysis.interpreter import objects, variables
from paramspec_lint.analysis.interpreter.escapes import dependencies, without_rule
from paramspec_lint.analysis.interpreter.models import inspecting
from paramspec_lint.analysis.interpreter.models.call import Call
from paramspec_lint.analysis.interpreter.values import (
    BOOL,
    NONE,
    Argument,
    Class,
    Constant,
    Instance,
    Owner,
    Super,
    Value,
    of,
    union,
    unknown,
)


def _attribute_name(call: Call) -> str | None:
    name = call.values[1].only(Constant) if len(call.values) > 1 else None
    return name.value if name and isinstance(name.value, str) else None


def get(call: Call) -> Value | None:
    machine, name = call.machine, _attribute_name(call)
    if len(call.values) < 2:
        return None
    holder, key, *default = call.values
    if holder.only(Owner):
        return objects.read_slot(machine, key, call.place, next(iter(default), None))
    if name is None or (name.startswith("__") and holder.each(Argument)):
        return None
    return union([machine.attribute(holder, name, call.place), *default])


def has(call: Call) -> Value:
    name = _attribute_name(call)
    if name and not name.startswith("__") and call.values[0].only(Argument):
        return BOOL.depending_on(call.values[0].sources)
    return inspecting.shows(call)


def store(call: Call) -> Value | None:
    machine, name = call.machine, _attribute_name(call)
    if len(call.values) != 3:
        return None
    holder, key, value = call.values
    if holder.only(Owner):
        objects.write_slot(machine, key, value, call.place)
    elif name:
        objects.store(machine, holder, name, value, call.place)
    else:
        without_rule(machine, call.place, *call.values)
    return NONE


def own_dict(call: Call) -> Value | None:
    return of(Owner(is_itself=False)) if call.values and call.values[0].only(Owner) else None


def class_of(call: Call) -> Value | None:
    if len(call.values) != 1:
        return None
    if instance := call.values[0].only(Instance):
        return of(Class(instance.cls, may_be_a_subclass=instance.address is None))
    return unknown(call.place, dependencies(call.machine, *call.values))


def next_class(call: Call) -> Value | None:
    method = next((scope for scope in call.place.scope.chain() if scope.receiver), None)
    if method is None or method.receiver is None:
        return None
    found = variables.location(call.machine, method.receiver.arg)
    if found is None:
        return of(Super(method.outer, variables.parameter(method, method.receiver)))
    return of(Super(method.outer, call.machine.cell(found[0]).field(found[1])))


def new_object(call: Call) -> Value | None:
    cls = call.values[-1].only(Class) if call.values else None
    return objects.allocate(call.machine, cls.scope, call.place) if cls else None


def nothing(call: Call) -> Value:
    return NONE


def new_property(call: Call) -> Value | None:
    getter = call.named("fget", 1)
    if getter:
        objects.store(call.machine, call.values[0], "fget", getter, call.place)
    return NONE
