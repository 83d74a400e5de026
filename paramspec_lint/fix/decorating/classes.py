"""The methods of a class that may take a function's place."""

import ast

from paramspec_lint.analysis.code import annotations, usage
from paramspec_lint.analysis.code.names import member
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.signatures import overloads_of
from paramspec_lint.model import types
from paramspec_lint.model.effects import Obstacle
from paramspec_lint.source import tree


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


def member_names(cls: Scope) -> set[str]:
    stored = (node for scope in cls.family for node in scope.nodes(ast.Attribute))
    return {*cls.bindings, *(node.attr for node in stored if isinstance(node.ctx, ast.Store))}


def getter_of(cls: Scope) -> Scope | None:
    """The `__get__` of a class whose instances cannot be called."""
    getter = body_of(cls, "__get__")
    if getter is None or getter.decorators or getter.is_generator or member(cls, "__call__"):
        return None
    return getter if len(tree.positional(getter.arguments)) > 1 else None


def instance_parameter(getter: Scope) -> ast.arg:
    return tree.positional(getter.arguments)[1]


def declared_value(getter: Scope) -> types.Type | None:
    """What the annotations of `__get__` or of its last overload say that it gives."""
    return annotations.return_type((overloads_of(getter) or [getter])[-1])


def unfit_for_overloads(getter: Scope) -> Obstacle | None:
    if overloads_of(getter):
        return obstacle_at(getter.definition, getter, "has overloads")
    instance = instance_parameter(getter)
    if not types.is_loose(annotations.parameter_type(getter, instance)):
        return obstacle_at(instance, getter, "is already annotated")
    return None


def is_applied(cls: Scope) -> bool:
    """By its own name or through a function in front of it."""
    return any(not application.is_class for application in usage.applications_of(cls))
