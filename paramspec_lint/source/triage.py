"""The cheap first pass: which definitions can be sites at all.

It looks at statements only, and resolves no name. It may pass what is no site, but must never
hold back what the full analysis would find.
"""

import ast
from collections.abc import Sequence

from paramspec_lint.source import tree

# Neither a decorator nor a factory is declared to return one of these.
_PLAIN_RESULTS = frozenset({"str", "int", "bool", "float", "bytes", "list", "dict", "tuple", "set"})
_PLAIN_GENERICS = frozenset({"List", "Dict", "Tuple", "Set", "Sequence", "Iterator", "Iterable"})
_PLAIN_CALLS = _PLAIN_RESULTS | {"len", "isinstance", "sorted", "repr", "sum", "any", "all"}


def has_candidate(module: ast.Module) -> bool:
    return any(
        is_candidate(node, tree.statements(node.body))
        for node in tree.statements(module.body, nested=True)
        if isinstance(node, tree.Definition)
    )


def is_candidate(node: ast.AST, statements: Sequence[ast.AST]) -> bool:
    """`statements` are the definition's own."""
    if isinstance(node, ast.ClassDef):
        return any(
            isinstance(item, tree.Function) and item.name == "__call__" and item.args.vararg
            for item in statements
        )
    if not isinstance(node, tree.Function):
        return False
    if node.args.vararg and any(p.arg not in ("self", "cls") for p in tree.positional(node.args)):
        return True
    if isinstance(node, ast.AsyncFunctionDef) or _is_plain(node.returns):
        return False
    return any(
        _may_be_a_function(branch)
        for statement in statements
        if isinstance(statement, ast.Return) and statement.value
        for branch in tree.branches(statement.value)
    )


def _is_plain(annotation: ast.expr | None) -> bool:
    head = annotation.value if isinstance(annotation, ast.Subscript) else annotation
    return tree.is_none(head) or tree.last_name(head) in _PLAIN_RESULTS | _PLAIN_GENERICS


def _may_be_a_function(value: ast.expr) -> bool:
    if isinstance(value, ast.Call):
        return not (isinstance(value.func, ast.Name) and value.func.id in _PLAIN_CALLS)
    return isinstance(value, ast.Lambda | ast.Name) and not tree.is_name(value, "self")
