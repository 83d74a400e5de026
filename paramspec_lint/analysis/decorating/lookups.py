"""What a descriptor's `__get__` returns, on the class and on an instance."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from paramspec_lint.analysis.code import annotations, usage
from paramspec_lint.analysis.code.exits import flow_of, is_generator
from paramspec_lint.analysis.code.imports import without_cast
from paramspec_lint.analysis.code.names import member
from paramspec_lint.analysis.code.narrowing import Trait
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import reaching
from paramspec_lint.analysis.decorating.binding import body_of
from paramspec_lint.analysis.decorating.decorators import returned_values
from paramspec_lint.analysis.decorating.signatures import overloads_of
from paramspec_lint.model import types
from paramspec_lint.model.effects import Obstacle
from paramspec_lint.source import tree


class Lookup(NamedTuple):
    value: ast.expr | ast.FunctionDef
    """A variable that has a plain value stands for each of those that it may hold."""
    returned: ast.expr
    is_on_class: bool
    """It is reached only when the instance is None."""


def getter_of(cls: Scope) -> Scope | None:
    """The `__get__` of a class whose instances cannot be called."""
    getter = body_of(cls, "__get__")
    if getter is None or getter.decorators or is_generator(getter) or member(cls, "__call__"):
        return None
    return getter if len(tree.positional(getter.arguments)) > 1 else None


def instance_parameter(getter: Scope) -> ast.arg:
    return tree.positional(getter.arguments)[1]


def declared_value(getter: Scope) -> types.Type | None:
    """What the annotations of `__get__` or of its last overload say that it gives."""
    return annotations.return_type((overloads_of(getter) or [getter])[-1])


def lookups_of(getter: Scope) -> list[Lookup]:
    return [
        Lookup(value, returned, _is_on_class(returned, getter) or _is_on_class(value, getter))
        for returned in returned_values(getter)
        for value in values_behind(returned, getter)
    ]


def values_behind(
    node: ast.expr, scope: Scope, depth: int = 0
) -> Iterator[ast.expr | ast.FunctionDef]:
    node = without_cast(node, scope)
    if isinstance(node, ast.IfExp):
        for branch in tree.branches(node):
            yield from values_behind(branch, scope, depth)
        return
    found = reaching(node, scope) if isinstance(node, ast.Name) and depth < 3 else []
    for binding, _ in found:
        if binding.value and binding.scope is scope:
            yield from values_behind(binding.value, scope, depth + 1)
        else:
            yield binding.node if isinstance(binding.node, ast.FunctionDef) else node
    if not found:
        yield node


def _is_on_class(node: ast.AST, getter: Scope) -> bool:
    name = instance_parameter(getter).arg
    is_intact = len(getter.all_bindings_of(name)) == 1
    return is_intact and bool(flow_of(getter).traits(node, name) & {Trait.NONE, Trait.FALSY})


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
