"""Dicts in which a decorator remembers the results of one function."""

import ast

from paramspec_lint.analysis.code.names import callee_name
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.model import standard
from paramspec_lint.source import tree

_READS = ("get", "clear", "pop", "popitem", "move_to_end", "keys", "len", "iter")


def stored_values(node: ast.expr, scope: Scope, wrapper: Scope) -> list[tuple[ast.expr, Scope]]:
    """All that is ever put into a dict that the decorator makes empty, just around the wrapper."""
    owner = scope.owner(node.id) if isinstance(node, ast.Name) else None
    if not (isinstance(node, ast.Name) and owner is wrapper.parent and owner and owner.is_function):
        return []
    made = [binding.value for binding in owner.all_bindings_of(node.id)]
    if len(made) != 1 or not made[0] or not _is_empty_mapping(made[0], owner):
        return []
    stored = []
    for use, where in owner.uses(node.id):
        holder = where.parents[use]
        statement = where.parents.get(holder)
        if isinstance(holder, ast.Subscript) and isinstance(holder.ctx, ast.Store):
            if not isinstance(statement, ast.Assign):
                return []
            stored.append((statement.value, where))
        elif isinstance(holder, ast.Attribute | ast.Call) and tree.last_name(holder) not in _READS:
            return []
    return stored


def _is_empty_mapping(node: ast.expr, scope: Scope) -> bool:
    if isinstance(node, ast.Call):
        return not node.args and standard.MAKERS.get(callee_name(node, scope)) == "builtins.dict"
    return isinstance(node, ast.Dict) and not node.keys
