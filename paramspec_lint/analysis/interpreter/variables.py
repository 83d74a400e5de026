"""Read and write variables: those of the running functions, and those that were set before."""

import ast
import builtins
from collections.abc import Hashable, Iterator

from paramspec_lint.analysis.code import annotations, imports, names
from paramspec_lint.analysis.code.scopes import Binding, Module, Scope
from paramspec_lint.analysis.interpreter.escapes import (
    escape,
    expose,
    publish,
    unfixed,
    unknown_code_runs,
)
from paramspec_lint.analysis.interpreter.machine import Machine
from paramspec_lint.analysis.interpreter.values import (
    NONE,
    Address,
    Class,
    Closure,
    Foreign,
    Global,
    Instance,
    Object,
    Origin,
    Partial,
    Place,
    Reference,
    Value,
    Wrapped,
    given,
    of,
    option,
    source,
    union,
    unknown,
)
from paramspec_lint.model import standard
from paramspec_lint.model.effects import MANAGERS
from paramspec_lint.source import tree

_MOST_NESTED = 12
_MOST_BINDINGS = 4


def location(machine: Machine, name: str) -> tuple[Address, Hashable] | None:
    """The cell and the field that hold a variable of a running function."""
    frame = machine.frame
    if name in frame.loop_variables:
        return frame.loop_variables[name]
    owner = frame.scope.owner(name)
    for scope, address in frame.frames:
        if scope is owner:
            return address, name
    return None


def read(machine: Machine, node: ast.Name) -> Value:
    found = location(machine, node.id)
    if found is None:
        return outer_variable(machine, node)
    value = machine.cell(found[0]).field(found[1]).present
    return value if value.atoms else unknown(machine.place(node))


def write(machine: Machine, name: str, value: Value, place: Place) -> None:
    found = location(machine, name)
    if found is None:
        expose(machine, value, place)
        return
    address, key = found
    cell = machine.cell(address)
    if name in cell.watched:
        value |= cell.field(key)
    machine.update(address, cell.with_field(key, value))
    if name in cell.watched:
        escape(machine, value, place)


def outer_variable(machine: Machine, node: ast.Name) -> Value:
    scope, place = machine.frame.scope, machine.place(node)
    owner = scope.owner(node.id)
    if owner is None and hasattr(builtins, node.id) and imports.imported(node, scope) is None:
        return of(Foreign(f"builtins.{node.id}"))
    bindings = owner.all_bindings_of(node.id) if owner and owner.is_function else []
    if bindings and not isinstance(bindings[0].node, ast.alias):
        return _any_of(machine, bindings, place)
    return dotted_name(node, node.id, owner or scope.module.scope, scope)


def _any_of(machine: Machine, bindings: list[Binding], place: Place) -> Value:
    """A variable that was set before the experiment, in any of these places."""
    if not 0 < len(bindings) <= _MOST_BINDINGS:
        return unknown(place, source(Origin.UNREAD))
    return union(_bound_by(machine, binding, place) for binding in bindings)


def _bound_by(machine: Machine, binding: Binding, place: Place) -> Value:
    node, scope = binding.node, binding.scope
    if isinstance(node, ast.arg):
        return parameter(scope, node)
    if isinstance(node, tree.Definition):
        return referred_to(machine, names.Defined(scope.child(node)), place)
    return made_earlier(machine, binding.value, scope) if binding.value else unknown(place)


def dotted_name(node: ast.expr, name: str, owner: Scope, scope: Scope) -> Value:
    origin = imports.imported(node, scope)
    if isinstance(origin, str):
        return of(Foreign(imports.full_name(origin)))
    return of(Global(name, owner, Place(node, scope)))


def parameter(function: Scope, node: ast.arg) -> Value:
    """What a parameter may hold when nothing is known of the call."""
    place = Place(node, function)
    if node is function.receiver:
        if function.has_decorator("classmethod") or function.name == "__new__":
            return of(Class(function.outer, may_be_a_subclass=True))
        return of(Instance(function.outer))
    is_variadic = node not in tree.named_parameters(function.arguments)
    declared = None if is_variadic else names.instance_of(node.annotation, function.outer)
    if isinstance(declared, names.ExternalInstance):
        return of(Object(declared.of)).depending_on(source(Origin.OPTION, place))
    if isinstance(declared, names.Instance):
        found = of(Instance(declared.of)).depending_on(source(Origin.OPTION, place))
        return found | NONE if _may_be_none(function, node) else found
    return option(place)


def _may_be_none(function: Scope, node: ast.arg) -> bool:
    declared = annotations.parameter_type(function, node)
    return tree.is_none(tree.default_of(function.arguments, node)) or annotations.is_union(declared)


def resolved(machine: Machine, place: Place) -> Value:
    """What a name from outside the running functions, or an attribute of one, refers to."""
    node, scope = place
    assert isinstance(node, ast.expr)
    if names.is_reassigned_global(node, scope):
        return unknown(place)
    found, owner = names.resolve(node, scope), scope.owner(tree.last_name(node))
    # A class method gets the class through which it is reached.
    is_plain = isinstance(found, names.Defined) and not found.scope.has_decorator("classmethod")
    if isinstance(node, ast.Attribute) and not is_plain:
        if not isinstance(names.resolve(node.value, scope), names.Package | names.External):
            holder = machine.force(resolved(machine, Place(node.value, scope)))
            return machine.attribute(holder, node.attr, place)
    if found is None and isinstance(node, ast.Name):
        return _any_of(machine, owner.bindings.get(node.id, []), place) if owner else option(place)
    value = referred_to(machine, found, place)
    return unless_replaced(value, node.attr, place) if isinstance(node, ast.Attribute) else value


def unless_replaced(value: Value, attribute: str, place: Place) -> Value:
    """An attribute that holds a function of another name is a setting, which others may change."""
    here = place.scope.module
    for name, module in _global_functions(value, here):
        paths = (here.path, module.path)
        if name != attribute and any(here.index.is_assigned(path, attribute) for path in paths):
            return unknown(place)
    return value


def _global_functions(value: Value, here: Module) -> Iterator[tuple[str, Module]]:
    for atom in value.atoms:
        match atom:
            case Closure(scope, frames=()):
                yield scope.name, scope.module
            case Foreign(name):
                yield name.rpartition(".")[2], here
            case Partial(callee):
                yield from _global_functions(callee, here)


def referred_to(machine: Machine, referent: names.Referent, place: Place) -> Value:
    match referent:
        case names.External(name):
            return of(Foreign(name))
        case names.Defined(scope) if scope.is_class:
            return of(Class(scope))
        case names.Defined(scope, bound):
            return _function(machine, scope, bound, place)
        case names.Instance(cls):
            return of(Instance(cls))
        case names.ExternalInstance(cls):
            return of(Object(cls))
        case names.Value(node, scope):
            return made_earlier(machine, node, scope)
    return unknown(place)


def made_earlier(machine: Machine, node: ast.expr, scope: Scope) -> Value:
    """The value of an expression that ran before the experiment, and that others can reach."""
    place = Place(node, scope)
    if node in machine.frame.context or len(machine.frame.context) > _MOST_NESTED:
        return unknown(place, source(Origin.UNREAD, place))
    state, frame = machine.state, machine.inner_frame(scope, node)
    end = machine.attempt(state, lambda: machine.within(frame, lambda: machine.evaluate(node)))
    if end is None:
        machine.state = state
        return unknown(place)
    machine.state = state._replace(heap=end.state.heap)
    if end.value.each(Reference):
        unknown_code_runs(machine)  # What was stored for others may have taken its place.
    # Any module may change a global list or dict.
    escape(machine, of(*end.value.each(Reference)), place)
    return unfixed(publish(machine, end.value, place))


def _function(machine: Machine, scope: Scope, is_bound: bool, place: Place) -> Value:
    function = defined(machine, scope)
    if not (is_bound and scope.receiver):
        return function
    return bound(function, parameter(scope, scope.receiver), place)


def bound(function: Value, receiver: Value, place: Place) -> Value:
    return of(Partial(function, given(receiver), place, is_method=True))


def defined(machine: Machine, function: Scope) -> Value:
    """A function that was defined before the experiment, under its decorators."""
    closure, place = Closure(function), Place(function.definition, function)
    stack = names.decorator_names(function)
    others = [
        node
        for node, name in zip(function.decorators, stack, strict=True)
        if name not in {*standard.FAITHFUL, *standard.PROPERTIES, *MANAGERS, standard.OVERLOAD}
    ]
    if others and not keeps_its_type(machine, function, others):
        return unknown(place, source(Origin.UNREAD, place))
    for name in MANAGERS.keys() & stack:
        return of(Wrapped(closure, MANAGERS[name], frozenset({name})))
    return of(closure)


def keeps_its_type(machine: Machine, function: Scope, decorators: list[ast.expr]) -> bool:
    if keeps_its_type not in function.memo:
        function.memo[keeps_its_type] = False  # While its decorators are being looked at.
        function.memo[keeps_its_type] = all(
            _is_transparent(machine, Place(node, function.outer)) for node in decorators
        )
    return bool(function.memo[keeps_its_type])


def _is_transparent(machine: Machine, decorator: Place) -> bool:
    effect = machine.effect_of_decorator(decorator)
    return effect is not None and effect.transparent
