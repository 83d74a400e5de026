"""Where a decorator puts the thing that it is given, and what type that place asks for."""

import ast

from paramspec_lint.analysis.code import annotations, calls
from paramspec_lint.analysis.code.imports import is_cast
from paramspec_lint.analysis.code.names import Instance, callee_name, resolve
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import suits_any_object
from paramspec_lint.model import standard, types
from paramspec_lint.model.types import Type
from paramspec_lint.source import tree


def _container_of(use: ast.expr, scope: Scope) -> ast.expr | None:
    """`hooks` in `hooks.append(use)` and in `hooks[key] = (use, options)`."""
    holder = scope.parents[use]
    if isinstance(holder, ast.Tuple):
        return _container_of(holder, scope)
    if isinstance(holder, ast.Assign) and isinstance(holder.targets[0], ast.Subscript):
        return holder.targets[0].value
    call = calls.receiving_call(use, scope)
    if (
        call
        and isinstance(call.func, ast.Attribute)
        and callee_name(call, scope) in standard.COLLECTS
    ):
        return call.func.value
    return None


def _declared(container: ast.expr, scope: Scope) -> list[Type] | None:
    """Its annotations, or None if its type is not known. One that starts empty may have none."""
    places: list[tuple[ast.expr | None, ast.expr | None, Scope]] = []
    if isinstance(container, ast.Name) and (owner := scope.owner(container.id)):
        places = [(b.annotation, b.value, owner) for b in owner.bindings.get(container.id, [])]
    elif isinstance(container, ast.Attribute):
        holder = resolve(container.value, scope)
        places = (
            _attribute_places(holder.of, container.attr) if isinstance(holder, Instance) else []
        )
    found = [annotations.read_annotation(node, where) for node, _, where in places if node]
    is_known = bool(found) or (bool(places) and all(_is_empty(value) for _, value, _ in places))
    return found if is_known else None


def _attribute_places(
    cls: Scope, name: str
) -> list[tuple[ast.expr | None, ast.expr | None, Scope]]:
    return [
        (getattr(node, "annotation", None), node.value, scope)
        for scope in (cls, *cls.definitions)
        for node in scope.statements
        if isinstance(node, ast.Assign | ast.AnnAssign)
        and any(tree.last_name(target) == name for target in tree.targets_of(node))
    ]


def _is_empty(value: ast.expr | None) -> bool:
    return value is not None and ast.unparse(value) in ("[]", "{}", "set()", "dict()", "list()")


def holds_functions(use: ast.expr, scope: Scope) -> bool:
    """Whether it goes straight into a container that is declared to hold callables."""
    container = None if isinstance(scope.parents[use], ast.Tuple) else _container_of(use, scope)
    declared = (_declared(container, scope) if container else None) or []
    items = (
        item for term in declared for item in types.arguments_of(term, "list", "set", "dict")[-1:]
    )
    return any(types.arguments_of(item, "Callable") for item in items)


def is_kept_or_marked(use: ast.expr, scope: Scope) -> bool:
    """Whether it is stored, given an attribute, or handed to code that may do either."""
    call = calls.receiving_call(use, scope)
    is_marked = callee_name(call, scope) == "builtins.setattr"
    return is_marked or not suits_any_object(use, scope)


def accepts_any_object(function: Scope, parameter: ast.arg) -> bool:
    """Whether the body type-checks, with a cast for each mark, whatever the parameter's type."""
    is_rebound = len(function.all_bindings_of(parameter.arg)) > 1
    return not is_rebound and all(_suits(use, scope) for use, scope in function.uses(parameter.arg))


def _suits(use: ast.expr, scope: Scope) -> bool:
    holder = scope.parents[use]
    if isinstance(holder, ast.Attribute):
        if holder.attr in standard.OBJECT_ATTRIBUTES:
            return True
        return holder.attr not in standard.FUNCTION_ATTRIBUTES and isinstance(holder.ctx, ast.Store)
    if is_cast(holder, scope):
        assert isinstance(holder, ast.Call)
        return _suits(holder, scope)
    if container := _container_of(use, scope):
        declared = _declared(container, scope)
        return declared is not None and all(_holds_anything(term) for term in declared)
    return suits_any_object(use, scope)


def _holds_anything(term: Type) -> bool:
    items = types.arguments_of(term, "list", "set", "dict")
    return types.is_loose(items[-1] if items else term)
