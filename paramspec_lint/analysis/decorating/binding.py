"""How a decorator class's `__get__` turns its instance into a method."""

import ast
from dataclasses import dataclass
from enum import Enum, auto

from paramspec_lint.analysis.code import annotations
from paramspec_lint.analysis.code.exits import flow_of
from paramspec_lint.analysis.code.imports import without_cast
from paramspec_lint.analysis.code.names import is_call_to
from paramspec_lint.analysis.code.narrowing import Trait
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import only_value, reaching
from paramspec_lint.analysis.decorating.decorators import returned_values
from paramspec_lint.analysis.forwarding.routes import wrapper_roles
from paramspec_lint.analysis.forwarding.wrappers import analyse_wrapper
from paramspec_lint.model import types
from paramspec_lint.model.effects import Parameters
from paramspec_lint.source import tree


class BoundAs(Enum):
    """What looking the decorated method up on an instance gives."""

    PLAIN = auto()
    PROXY = auto()
    """A bound method, through which the decorator's attributes show."""
    ITSELF = auto()
    """Another instance of the decorator class."""


@dataclass(frozen=True)
class Binder:
    """A `__get__` that binds the instance as the first argument."""

    scope: Scope
    gives_itself: bool
    """Looked up on the class, it returns `self`."""
    keeps_attributes: bool


def method_of(cls: Scope, name: str) -> Scope | None:
    nodes = [binding.node for binding in cls.bindings.get(name, [])]
    return cls.child(nodes[0]) if len(nodes) == 1 and isinstance(nodes[0], tree.Function) else None


def body_of(cls: Scope, name: str) -> Scope | None:
    """A method, after any overloads of it."""
    nodes = [binding.node for binding in cls.bindings.get(name, [])]
    methods = [cls.child(node) for node in nodes if isinstance(node, tree.Function)]
    bodies = [method for method in methods if not method.has_decorator("overload")]
    return bodies[0] if len(bodies) == 1 and len(methods) == len(nodes) else None


def is_self(node: ast.expr, scope: Scope) -> bool:
    owner = scope.owner(node.id) if isinstance(node, ast.Name) else None
    return bool(owner and owner.receiver and tree.is_name(node, owner.receiver.arg))


def binder_of(cls: Scope, attribute: str) -> Binder | None:
    getter = method_of(cls, "__get__")
    parameters = tree.positional(getter.arguments) if getter else []
    if not getter or len(parameters) < 2 or getter.decorators or flow_of(getter).end:
        return None
    returns = annotations.return_type(getter)
    if not (types.is_loose(returns) or returns == types.ANY_FUNCTION):
        return None
    instance = parameters[1].arg
    unbound, ways = [], set()
    for value in returned_values(getter):
        if flow_of(getter).traits(value, instance) & {Trait.NONE, Trait.FALSY}:
            unbound.append(value)
        else:
            ways.add(way_of_binding(value, getter, instance, attribute))
    if not ways or None in ways:
        return None
    has_more = any(not name.startswith("_") and name != attribute for name in member_names(cls))
    gives_itself = bool(unbound) and all(is_self(value, getter) for value in unbound)
    return Binder(
        getter, gives_itself, ways == {BoundAs.ITSELF} or (has_more and ways == {BoundAs.PROXY})
    )


def member_names(cls: Scope) -> set[str]:
    stored = (node for scope in cls.family for node in scope.nodes(ast.Attribute))
    return {*cls.bindings, *(node.attr for node in stored if isinstance(node.ctx, ast.Store))}


def way_of_binding(
    value: ast.expr | ast.FunctionDef, getter: Scope, instance: str, attribute: str
) -> BoundAs | None:
    def is_callee(node: ast.expr, scope: Scope) -> bool:
        is_member = isinstance(node, ast.Attribute) and node.attr in ("__call__", attribute)
        return is_self(node.value if isinstance(node, ast.Attribute) and is_member else node, scope)

    if isinstance(value, ast.expr):
        value = without_cast(only_value(value, getter)[0], getter)
    nodes = (
        [r.binding.node for r in reaching(value, getter)]
        if isinstance(value, ast.Name)
        else [value]
    )
    if len(nodes) == 1 and isinstance(nodes[0], ast.FunctionDef | ast.Lambda):
        closure = analyse_wrapper(wrapper_roles(getter.child(nodes[0]), is_callee))
        firsts = [tree.last_name(f.arguments[0]) for f in closure.forwards if f.arguments]
        binds = closure.effect.parameters == Parameters((types.ANY,)) and set(firsts) == {instance}
        return BoundAs.PLAIN if binds and closure.effect.result.unchanged else None
    if not isinstance(value, ast.Call) or value.keywords:
        return None
    if len(value.args) == 1 and isinstance(inner := value.args[0], ast.Call):
        own = tree.positional(getter.arguments)[0].arg
        is_rebuilt = ast.unparse(value.func) in (
            getter.outer.name,
            f"type({own})",
            f"{own}.__class__",
        )
        is_bound = ast.unparse(inner).startswith(f"{own}.{attribute}.__get__({instance}")
        return BoundAs.ITSELF if is_rebuilt and is_bound else None
    if len(value.args) != 2 or not (
        is_callee(value.args[0], getter) and tree.is_name(value.args[1], instance)
    ):
        return None
    if is_call_to(value, getter, "types.MethodType"):
        return BoundAs.PROXY if is_self(value.args[0], getter) else BoundAs.PLAIN
    return BoundAs.PLAIN if is_call_to(value, getter, "functools.partial") else None
