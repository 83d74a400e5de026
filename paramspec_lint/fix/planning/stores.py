"""Casts for pyrefly, which infers the type of an attribute or a container from its first store."""

import ast
from collections.abc import Iterator

from paramspec_lint.analysis.code.names import attribute_stores
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import only_value
from paramspec_lint.fix.decorating.classes import is_self
from paramspec_lint.fix.planning.casts import Cast
from paramspec_lint.fix.planning.plan import Plan
from paramspec_lint.model import forms, standard, types
from paramspec_lint.model.types import ANY, ANY_FUNCTION, Type, Variable


def plan_stores(plan: Plan, function: Scope, names: set[str]) -> None:
    """Keep the site's variables out of those types. `names` hold the function or a wrapper."""
    if "pyrefly" not in plan.checkers or not types.variables(plan.form.takes):
        return
    for scope in function.family:
        for stored in (*_in_new_attributes(scope), *_in_empty_globals(scope, plan)):
            for value in stored.elts if isinstance(stored, ast.List | ast.Tuple) else [stored]:
                if plain := _without_variables(value, scope, names, plan):
                    plan.casts.append(Cast(value, scope, plain, is_for_mypy=False))


def _in_new_attributes(scope: Scope) -> Iterator[ast.expr]:
    for node in scope.statements:
        if isinstance(node, ast.Assign) and any(_defines_attribute(t, scope) for t in node.targets):
            yield node.value


def _in_empty_globals(scope: Scope, plan: Plan) -> Iterator[ast.expr]:
    """A container of `F` does no harm until something else is put into it."""
    module = scope.module.scope
    for node in scope.statements:
        container, value = _collected(node)
        if value and scope.owner(container) is module and _starts_empty(container, module):
            stores = (_collected(n)[0] for inner in module.family for n in inner.statements)
            if not _is_bound_variable(plan.form.takes) or list(stores).count(container) > 1:
                yield value


def _collected(statement: ast.AST) -> tuple[str, ast.expr | None]:
    """The name of the container that a statement adds to, and what it adds."""
    match statement:
        case ast.Assign(targets=[ast.Subscript(value=ast.Name(id=name))], value=value):
            return name, value
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(id=name), method), [*_, value])):
            if any(known.endswith(f".{method}") for known in standard.COLLECTS):
                return name, value
    return "", None


def _starts_empty(name: str, module: Scope) -> bool:
    first = module.bindings[name][0]
    text = ast.unparse(first.value) if first.value and not first.annotation else ""
    return text in ("[]", "{}") or text.endswith("()")


def _is_bound_variable(term: Type) -> bool:
    return isinstance(term, Variable) and term.bound is not None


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
            takes = plan.form.takes
            return ANY if isinstance(takes, Variable) and not takes.bound else ANY_FUNCTION
        case ast.Call(func=ast.Name(id=name)) if name in functions:
            return ANY if types.variables(forms.halves(plan.form.takes)[1]) else None
        case ast.Await(value=awaited):
            return _without_variables(awaited, scope, functions, plan)
    return None
