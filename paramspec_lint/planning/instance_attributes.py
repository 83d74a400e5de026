"""Casts for pyrefly, which lets no attribute take its type from a method's type variables."""

import ast

from paramspec_lint.analysis.code.names import attribute_stores
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import only_value
from paramspec_lint.analysis.decorating.binding import is_self
from paramspec_lint.model import forms, types
from paramspec_lint.model.types import ANY, ANY_FUNCTION, Type
from paramspec_lint.planning.casts import Cast
from paramspec_lint.planning.plan import Plan


def plan_instance_attributes(plan: Plan, method: Scope, functions: set[str]) -> None:
    """`functions` name the function that a method is given, and its wrappers."""
    if "pyrefly" not in plan.checkers or not types.variables(plan.form.takes):
        return
    for scope in method.family:
        for node in (found for found in scope.statements if isinstance(found, ast.Assign)):
            if any(_defines_attribute(target, scope) for target in node.targets):
                whole = node.value
                for value in whole.elts if isinstance(whole, ast.List | ast.Tuple) else [whole]:
                    if plain := _without_variables(value, scope, functions, plan):
                        plan.casts.append(Cast(value, scope, plain, is_for_mypy=False))


def _defines_attribute(target: ast.expr, scope: Scope) -> bool:
    """False if the class body or `__init__` has settled the attribute's type."""
    if not (isinstance(target, ast.Attribute) and is_self(target.value, scope)):
        return False
    cls = next(outer for outer in scope.chain() if outer.is_class)
    setters = (method for _, method in attribute_stores(cls, target.attr))
    is_initialised = any(method.name == "__init__" and method is not scope for method in setters)
    return not (is_initialised or target.attr in cls.bindings)


def _without_variables(
    value: ast.expr, scope: Scope, functions: set[str], plan: Plan
) -> Type | None:
    """The type to cast a value to, if its own has one of the site's variables."""
    if not (isinstance(value, ast.Name) and value.id in functions):
        value, scope = only_value(value, scope)
    match value:
        case ast.Name(id=name) if name in functions:
            return ANY_FUNCTION
        case ast.Call(func=ast.Name(id=name)) if name in functions:
            return ANY if types.variables(forms.halves(plan.form.takes)[1]) else None
        case ast.Await(value=awaited):
            return _without_variables(awaited, scope, functions, plan)
    return None
