"""The names that one statement binds."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from paramspec_lint.source import tree
from paramspec_lint.source.text import Located


class _Holder(Protocol):
    is_function: bool


_Scope = TypeVar("_Scope", bound=_Holder)


# Not frozen, as that triples the time to make one, and they are made for every name.
@dataclass(eq=False, slots=True)
class BindingIn(Generic[_Scope]):
    """One place that gives a name a value."""

    name: str
    node: Located
    statement: ast.AST
    scope: _Scope
    value: ast.expr | None = None
    """Set when the name simply takes the value of this expression."""
    annotation: ast.expr | None = None


def _unpacked(
    target: ast.expr, value: ast.expr | None, node: ast.AST, scope: _Scope
) -> Iterator[BindingIn[_Scope]]:
    if isinstance(target, ast.Name):
        yield BindingIn(target.id, target, node, scope, value, getattr(node, "annotation", None))
    elif isinstance(target, ast.Starred):
        yield from _unpacked(target.value, None, node, scope)
    elif isinstance(target, ast.Tuple | ast.List):
        values = value.elts if isinstance(value, ast.Tuple) else []
        paired = len(values) == len(target.elts) and not any(
            isinstance(item, ast.Starred) for item in (*values, *target.elts)
        )
        for index, item in enumerate(target.elts):
            yield from _unpacked(item, values[index] if paired else None, node, scope)


def bindings_of(node: ast.AST, scope: _Scope) -> Iterator[BindingIn[_Scope]]:
    if isinstance(node, tree.Definition):
        yield BindingIn(node.name, node, node, scope)
    elif isinstance(node, ast.Import | ast.ImportFrom):
        for alias in node.names:
            yield BindingIn(alias.asname or alias.name.partition(".")[0], alias, node, scope)
    elif isinstance(node, ast.Assign | ast.Delete):
        for target in node.targets:
            yield from _unpacked(target, getattr(node, "value", None), node, scope)
    elif isinstance(node, ast.AnnAssign):
        if node.value or not scope.is_function:
            yield from _unpacked(node.target, node.value, node, scope)
    elif isinstance(node, ast.AugAssign | ast.For | ast.AsyncFor):
        yield from _unpacked(node.target, None, node, scope)
    elif isinstance(node, ast.With | ast.AsyncWith):
        for item in node.items:
            if item.optional_vars:
                yield from _unpacked(item.optional_vars, None, node, scope)
    elif isinstance(node, ast.ExceptHandler) and node.name:
        yield BindingIn(node.name, node, node, scope)
    elif isinstance(node, ast.match_case):
        for pattern in ast.walk(node.pattern):
            name = getattr(pattern, "name", None) or getattr(pattern, "rest", None)
            if name and isinstance(pattern, ast.pattern):
                yield BindingIn(name, pattern, node, scope)
    elif type(node).__name__ == "TypeAlias":
        yield from _unpacked(vars(node)["name"], vars(node)["value"], node, scope)
