"""Attributes, and instances of the classes whose code can be read."""

import ast
import re
from dataclasses import replace

from paramspec_lint.analysis.code import annotations, imports, names
from paramspec_lint.analysis.code.scopes import Binding, Scope
from paramspec_lint.analysis.interpreter import variables
from paramspec_lint.analysis.interpreter.escapes import (
    address_in,
    dependencies,
    escape,
    escape_all,
    expose,
    is_tracked,
    unknown_call,
    without_rule,
)
from paramspec_lint.analysis.interpreter.machine import Machine
from paramspec_lint.analysis.interpreter.values import (
    MISSING,
    NONE,
    Argument,
    Arguments,
    Atom,
    Cell,
    Class,
    Closure,
    Constant,
    Entry,
    Foreign,
    Function,
    Global,
    Instance,
    Lazy,
    Method,
    Object,
    Origin,
    Outcome,
    Owner,
    Partial,
    Place,
    Reference,
    Super,
    Typed,
    Unknown,
    Value,
    Wrapped,
    given,
    is_the_function,
    of,
    source,
    typed,
    union,
    unknown,
)
from paramspec_lint.model import standard
from paramspec_lint.source import tree

_MOST_STORES = 3
_UNLIKE_A_FIELD = re.compile(r"\b(InitVar|ClassVar|KW_ONLY)\b|\b(init|kw_only)=")
SLOTS = "slots"
"""The address of what a descriptor keeps on the object that it is looked up on."""
_RUN_UNASKED = ("__bool__", "__len__", "__eq__", "__hash__", "__del__")
"""A test, a container or the collector may call these at any time."""
_NAMES = ("__name__", "__qualname__", "__module__")
_SLOT_METHODS = ("get", "setdefault", "pop", "__setattr__")


def attribute(machine: Machine, holder: Value, name: str, place: Place) -> Value:
    if all(isinstance(atom, Instance) and atom.address is None for atom in holder.atoms):
        return Value((Lazy(place, holder, name),), holder.sources)
    return attribute_now(machine, holder, name, place)


def attribute_now(machine: Machine, holder: Value, name: str, place: Place) -> Value:
    return machine.for_each(holder, lambda atom: _attribute(machine, atom, name, place))


def _attribute(machine: Machine, holder: Atom, name: str, place: Place) -> Value:
    match holder:
        case Global() | Lazy():
            return of(Lazy(place, of(holder), name))
        case Foreign(module):
            return of(Foreign(imports.full_name(f"{module}.{name}")))
        case Function() | Wrapped() | Closure() | Partial():
            return _of_a_function(machine, holder, name, place)
        case Instance():
            found = _of_an_instance(machine, holder, name, place)
            return variables.unless_replaced(found, name, place)
        case Object(_, _, address) if address and name in machine.cell(address).fields:
            return machine.cell(address).field(name).present | machine.cell(address).others
        case Reference(address) if machine.cell(address).kind == "tuple":
            return machine.cell(address).fields.get(name) or of(Method(holder, name))
        case Constant(None, is_fixed=True) if name != "__class__":
            machine.fail()
        case Reference() | Object() | Typed() | Constant():
            return of(Method(holder, name))
        case Owner():
            return of(Method(holder, name) if name in _SLOT_METHODS else Owner(is_itself=False))
        case Class(cls, may_be_a_subclass=True) if names.is_overridden(cls, name):
            return unknown(place)
        case Class(cls):
            found = _member(machine, cls, name, None, place) or unknown(place)
            return variables.unless_replaced(found, name, place)
        case Super(cls, receiver) if _may_reach_a_sibling(cls, receiver):
            return without_rule(machine, place, receiver)
        case Super(cls, receiver):
            member = _member(machine, cls, name, receiver, place, inherited=True)
            return member or variables.bound(
                of(Foreign(f"builtins.object.{name}")), receiver, place
            )
    if isinstance(holder, Argument):
        machine.may_raise(dependencies(machine, of(holder)), only_for="AttributeError")
    return part_of(machine, holder, place)


def _may_reach_a_sibling(cls: Scope, receiver: Value) -> bool:
    """With several bases, `super()` leads on by the object's own class."""
    own = set(names.lineage(cls))
    for instance in receiver.each(Instance):
        lineage = names.lineage(instance.cls)
        others = (base for base in lineage if base not in own)
        for base in others:
            if not (isinstance(base, names.Defined) and own <= set(names.lineage(base.scope))):
                return True
    return False


def part_of(machine: Machine, holder: Atom, place: Place) -> Value:
    """An attribute or an item of something unknown. An argument's is a matter of its value."""
    if isinstance(holder, Argument | Entry):
        escape(machine, of(holder), place)
        return unknown(place, source(Origin.SHAPE) if isinstance(holder, Entry) else frozenset())
    return without_rule(machine, place, of(holder))


def _of_a_function(machine: Machine, function: Atom, name: str, place: Place) -> Value:
    if name == "__call__":
        return of(function)
    if name == "__get__":
        return of(Method(function, name))
    if isinstance(function, Partial):
        return without_rule(machine, place, of(function))
    if name in _NAMES:
        return typed("str").depending_on(source(Origin.FUNCTION))
    return unknown(place, source(Origin.FUNCTION) if is_the_function(of(function)) else frozenset())


def _of_an_instance(machine: Machine, instance: Instance, name: str, place: Place) -> Value:
    if name == "__class__":
        return of(Class(instance.cls, may_be_a_subclass=instance.address is None))
    if instance.address is None:
        return _of_any_instance(machine, instance, name, place)
    cell = machine.cell(instance.address)
    held = cell.field(_mangled(name, place))
    # To put something else in the function's place from outside would be to patch the decorator.
    found = held.present if is_the_function(held.present) else held.present | cell.others
    if not held.may_be_missing:
        return found
    if member := _member(machine, instance.cls, name, of(instance), place):
        return member if member.each(Partial) else found | member
    if found.atoms:
        return found
    return without_rule(machine, place, of(instance))


def _mangled(name: str, place: Place) -> str:
    """Each class has a `self.__name` of its own."""
    cls = next((scope for scope in place.scope.chain() if scope.is_class), None)
    is_private = name.startswith("__") and not name.endswith("__")
    return f"_{cls.name.lstrip('_')}{name}" if cls and is_private else name


def _of_any_instance(machine: Machine, instance: Instance, name: str, place: Place) -> Value:
    cls = instance.cls
    if names.is_overridden(cls, name):
        return unknown(place)
    holders = (base.scope for base in names.lineage(cls) if isinstance(base, names.Defined))
    stores = [store for holder in holders for store in names.attribute_stores(holder, name)]
    if len(stores) > _MOST_STORES or not all(value for value, _ in stores):
        return unknown(place)
    found = [variables.made_earlier(machine, value, method) for value, method in stores if value]
    member = _member(machine, cls, name, of(instance), place)
    return union([*found, *filter(None, [member])]) if found or member else unknown(place)


def _member(
    machine: Machine,
    cls: Scope,
    name: str,
    receiver: Value | None,
    place: Place,
    inherited: bool = False,
) -> Value | None:
    """What a class or one of its bases defines. None if surely none does."""
    own = name in cls.bindings and not inherited
    for base in [names.Defined(cls)] if own else names.lineage(cls)[inherited:]:
        if isinstance(base, names.Defined) and name in base.scope.bindings:
            return _as_looked_up(machine, base.scope, name, cls, receiver, place)
        if isinstance(base, names.External) and base.name not in standard.EMPTY_BASES:
            if name in standard.BASE_MEMBERS.get(base.name, (name,)):
                found = of(Foreign(f"{standard.MAKERS.get(base.name, base.name)}.{name}"))
                return variables.bound(found, receiver, place) if receiver else found
        if base is None:
            return without_rule(machine, place, *filter(None, [receiver]))
    return None


def _as_looked_up(
    machine: Machine, holder: Scope, name: str, cls: Scope, receiver: Value | None, place: Place
) -> Value | None:
    found = names.member(holder, name)
    if not (isinstance(found, names.Defined) and found.scope.is_function):
        if not any(binding.value for binding in holder.bindings[name]) and found is None:
            return None
        value = variables.referred_to(machine, found, place)
        if receiver and (made := value.only(Object)) and made.cls == "functools.partialmethod":
            return machine.call_now(of(Method(made, "__get__")), given(receiver), place)
        if receiver and any(names.member(atom.cls, "__get__") for atom in value.each(Instance)):
            return without_rule(machine, place, value, receiver)
        return value
    method, stack = found.scope, names.decorator_names(found.scope)
    function = variables.defined(machine, method)
    if method.has_decorator("classmethod"):
        return variables.bound(function, of(Class(cls)), place)
    if receiver is None or not method.receiver or name == "__new__":
        return function
    if function.only(Unknown):
        return without_rule(machine, place, function, receiver)  # It may be a kind of property.
    if standard.PROPERTIES.intersection(stack):
        value = machine.call(function, given(receiver), place)
        for address in filter(None, map(address_in, receiver.atoms)):
            if "functools.cached_property" in stack:
                machine.update(address, machine.cell(address).with_field(name, value))
        return value
    return variables.bound(function, receiver, place)


def store(machine: Machine, holder: Value, name: str, value: Value, place: Place) -> None:
    def store_on(atom: Atom) -> Value:
        match atom:
            case Instance(_, address) | Object(_, _, address) if address:
                cell = machine.cell(address)
                machine.update(address, cell.with_field(_mangled(name, place), value))
                if _is_intercepted(atom, name):
                    return without_rule(machine, place, of(atom), value)
                if not cell.is_escaped:
                    return NONE
            case Reference():
                return without_rule(machine, place, of(atom), value)
            case Function() | Wrapped() | Closure() if name in standard.CODE_ATTRIBUTES:
                machine.trace.signature_change = place.obstacle("changes the signature")
            case Outcome() | Typed() if is_tracked(atom):
                machine.log.marked_result = place
        expose(machine, value, place)
        return NONE

    machine.for_each(holder, store_on)


def _is_intercepted(holder: Atom, name: str) -> bool:
    """True unless a store surely just fills the attribute, as it may not with a descriptor."""
    if not isinstance(holder, Instance):
        return False
    if name in ("__dict__", "__class__"):
        return True
    bases = [base.scope for base in names.lineage(holder.cls) if isinstance(base, names.Defined)]
    own = (binding for base in bases for binding in base.bindings.get(name, ()))
    return any("__setattr__" in base.bindings for base in bases) or not all(map(_is_plain, own))


def _is_plain(binding: Binding) -> bool:
    """Whether a name in a class's body is surely no descriptor with a `__set__`."""
    if isinstance(binding.node, tree.Function):
        method = binding.scope.child(binding.node)
        return not method.decorators or method.has_decorator("staticmethod")
    is_a_field = (
        binding.annotation
        and names.callee_name(binding.value, binding.scope) == "dataclasses.field"
    )
    return bool(is_a_field) or not isinstance(binding.value, ast.Call | ast.Name | ast.Attribute)


def allocate(machine: Machine, cls: Scope, place: Place) -> Value:
    address = machine.allocate((place.node, cls), Cell("instance"))
    spelling = annotations.class_spelling(cls, place.node, place.scope)
    return of(Instance(cls, address, annotations.instance_type(cls, spelling), spelling))


def instantiate(machine: Machine, cls: Scope, arguments: Arguments, place: Place) -> Value:
    stack = set(names.decorator_names(cls))
    if stack - standard.PLAIN_CLASS_DECORATORS or _has_a_say_in_calls(cls):
        return unknown_call(machine, of(Class(cls)), arguments, place)
    maker = _member(machine, cls, "__new__", None, place)
    if maker and maker.only(Closure):
        made = machine.call_now(maker, arguments.behind(of(Class(cls))), place)
        spelling = annotations.class_spelling(cls, place.node, place.scope)
        own: dict[Atom, Atom] = {
            atom: replace(atom, spelling=spelling)
            for atom in made.each(Instance)
            if atom.cls is cls
        }
        made = made.with_atoms(own.get(atom, atom) for atom in made.atoms)
    else:
        made = allocate(machine, cls, place)
    instances = of(*(atom for atom in made.each(Instance) if atom.cls is cls))
    if not instances.atoms:
        return made
    has_fields = "dataclasses.dataclass" in stack or _is_a_named_tuple(cls)
    if has_fields and "__init__" not in cls.bindings:
        _fill_in_fields(machine, cls, instances, arguments, place)
    elif initialiser := _member(machine, cls, "__init__", instances, place):
        machine.call_now(initialiser, arguments, place)
    for name in _RUN_UNASKED:
        if isinstance(names.member(cls, name), names.Defined):
            escape(machine, attribute_now(machine, instances, name, place), place)
    return made


def _has_a_say_in_calls(cls: Scope) -> bool:
    """Whether a metaclass or a hook may decide what the class and its instances do."""
    hooks = (
        names.member(cls, "__getattribute__"),
        names.member(cls, "__init_subclass__", inherited=True),
    )
    if any(isinstance(hook, names.Defined) for hook in hooks):
        return True
    bases = (base.scope for base in names.lineage(cls) if isinstance(base, names.Defined))
    for base in bases:
        assert isinstance(base.node, ast.ClassDef)
        for keyword in (found for found in base.node.keywords if found.arg == "metaclass"):
            meta = names.resolve(keyword.value, base.outer)
            if isinstance(meta, names.Defined) and not names.member(meta.scope, "__call__"):
                continue
            if meta != names.External("abc.ABCMeta"):
                return True
    return False


def _is_a_named_tuple(cls: Scope) -> bool:
    return names.lineage(cls)[1:] == [names.External("typing.NamedTuple")]


def _fill_in_fields(
    machine: Machine, cls: Scope, instance: Value, arguments: Arguments, place: Place
) -> None:
    """The constructor that `dataclass` or `NamedTuple` writes."""
    assert isinstance(cls.node, ast.ClassDef)
    declared = [node for node in cls.body if isinstance(node, ast.AnnAssign)]
    fields = [tree.last_name(node.target) for node in declared]
    is_plain = len(arguments.plain) == len(arguments.positional) <= len(fields)
    is_plain &= not any(_UNLIKE_A_FIELD.search(ast.unparse(node)) for node in declared)
    keywords = arguments.keywords
    inherits = cls.node.bases and not _is_a_named_tuple(cls)
    if inherits or not is_plain or keywords.has_keywords or keywords.others.atoms:
        unknown_call(machine, instance, arguments, place)
        return
    for name, value in (*zip(fields, arguments.plain, strict=False), *keywords.fields.items()):
        store(machine, instance, str(name), value, place)
    if "__post_init__" in cls.bindings:
        machine.call_now(
            attribute_now(machine, instance, "__post_init__", place), Arguments(), place
        )


def _is_private(machine: Machine, key: Value) -> bool:
    """Whether each decorated function has a key of its own."""
    origins = {found.origin for found in dependencies(machine, key)}
    return not origins.isdisjoint((Origin.FUNCTION, Origin.OPTION))


def read_slot(machine: Machine, key: Value, place: Place, default: Value | None) -> Value:
    """What a descriptor keeps on the object that it is looked up on."""
    if not _is_private(machine, key):
        return of(Owner(is_itself=False))
    machine.may_raise()
    held = machine.state.heap.get(SLOTS, Cell()).others
    if default is None and not held.atoms:
        machine.fail()
    return held | default if default else held


def write_slot(machine: Machine, key: Value, value: Value, place: Place) -> None:
    if not _is_private(machine, key):
        escape_all(machine, (key, value), place)
        return
    cell = machine.state.heap.get(SLOTS, Cell())
    machine.write(SLOTS, cell._replace(others=cell.others | value))


def call_slot_method(machine: Machine, name: str, values: list[Value], place: Place) -> Value:
    match name, values:
        case "get" | "pop", [key, *default]:
            return read_slot(machine, key, place, next(iter(default), NONE))
        case "setdefault" | "__setattr__", [key, value]:
            write_slot(machine, key, value, place)
            return read_slot(machine, key, place, MISSING).present
    return without_rule(machine, place, *values)
