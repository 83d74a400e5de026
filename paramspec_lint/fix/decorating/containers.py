"""Where a decorator puts the thing that it is given, and what type that place asks for."""

import ast

from paramspec_lint.analysis.code import annotations, calls
from paramspec_lint.analysis.code.names import Instance, callee_name, external_name, resolve
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import suits_any_object
from paramspec_lint.model import standard, types
from paramspec_lint.model.types import Type
from paramspec_lint.source import tree

_BARE = {f"builtins.{name}" for name in ("list", "set", "dict")}
_BARE |= {f"typing.{name}" for name in ("List", "Set", "Dict")}
_COLLECTING = {name.rpartition(".")[2] for name in standard.COLLECTS}


def container_of(use: ast.expr, scope: Scope) -> ast.expr | None:
    """`hooks` in `hooks.append(use)` and in `hooks[key] = (use, options)`."""
    holder = scope.parents[use]
    if isinstance(holder, ast.Tuple):
        return container_of(holder, scope)
    if isinstance(holder, ast.Assign) and isinstance(holder.targets[0], ast.Subscript):
        return holder.targets[0].value
    call = calls.receiving_call(use, scope)
    if call and isinstance(call.func, ast.Attribute) and call.func.attr in _COLLECTING:
        return call.func.value if callee_name(call, scope) in standard.COLLECTS else None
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
    found = [_read(node, where) for node, _, where in places if node]
    is_known = bool(found) or (bool(places) and all(_is_empty(value) for _, value, _ in places))
    return found if is_known else None


def _read(annotation: ast.expr, scope: Scope) -> Type:
    """A container without arguments holds anything."""
    is_bare = external_name(annotation, scope) in _BARE
    return types.ANY if is_bare else annotations.read_annotation(annotation, scope)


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
    if isinstance(value, ast.Call):
        return not (calls.given_arguments(value) or isinstance(value.func, ast.Subscript))
    return value is not None and ast.unparse(value) in ("[]", "{}")


def holds_functions(use: ast.expr, scope: Scope) -> bool:
    """Whether it goes straight into a container that is declared to hold callables."""
    container = None if isinstance(scope.parents[use], ast.Tuple) else container_of(use, scope)
    declared = (_declared(container, scope) if container else None) or []
    items = (
        item for term in declared for item in types.arguments_of(term, "list", "set", "dict")[-1:]
    )
    return any(types.arguments_of(item, "Callable") for item in items)


def is_kept_or_marked(use: ast.expr, scope: Scope) -> bool:
    """Whether it is stored, given an attribute, or handed to code that may do either."""
    holder = scope.parents[use]
    if isinstance(holder, ast.Attribute):
        return isinstance(holder.ctx, ast.Store)
    if isinstance(holder, ast.Assign) and isinstance(holder.targets[0], ast.Attribute):
        return True
    call = calls.receiving_call(use, scope)
    if call and isinstance(scope.parents[call], ast.Expr | ast.Return):
        return callee_name(call, scope) == "builtins.setattr" or not suits_any_object(use, scope)
    return container_of(use, scope) is not None


def is_own_and_untyped(container: ast.expr, scope: Scope) -> bool:
    """Whether it is an attribute that starts empty, and has no annotation."""
    return isinstance(container, ast.Attribute) and _declared(container, scope) == []


def holds_anything(container: ast.expr, scope: Scope) -> bool:
    if callee_name(container, scope) in ("builtins.globals", "builtins.vars"):
        return True
    declared = _declared(container, scope)
    items = (
        (types.arguments_of(term, "list", "set", "dict") or [term])[-1] for term in declared or ()
    )
    return declared is not None and all(map(types.is_loose, items))
