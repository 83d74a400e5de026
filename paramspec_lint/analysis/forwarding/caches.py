"""Dicts in which a decorator remembers the results of one function."""

import ast

from paramspec_lint.analysis.code.names import attribute_stores, callee_name
from paramspec_lint.analysis.code.scopes import Scope, Use
from paramspec_lint.model import standard
from paramspec_lint.source import tree

_READS = ("get", "clear", "pop", "popitem", "move_to_end", "keys", "len", "iter")


def stored_values(node: ast.expr, scope: Scope, wrapper: Scope) -> list[tuple[ast.expr, Scope]]:
    """All that is ever put into a dict that starts empty, and that each function has one of."""
    is_attribute = isinstance(node, ast.Attribute)
    uses = _of_instance(node, wrapper) if is_attribute else _of_closure(node, scope, wrapper)
    stored = []
    for use, where in uses:
        holder = where.parents[use]
        statement = where.parents.get(holder)
        if isinstance(holder, ast.Subscript) and isinstance(holder.ctx, ast.Store):
            if not isinstance(statement, ast.Assign):
                return []
            stored.append((statement.value, where))
        elif isinstance(holder, ast.Attribute | ast.Call) and tree.last_name(holder) not in _READS:
            return []
    return stored


def _of_closure(node: ast.expr, scope: Scope, wrapper: Scope) -> list[Use]:
    """The uses of a dict that the decorator makes just around the wrapper."""
    owner = scope.owner(node.id) if isinstance(node, ast.Name) else None
    if not (isinstance(node, ast.Name) and owner is wrapper.parent and owner and owner.is_function):
        return []
    made = [binding.value for binding in owner.all_bindings_of(node.id)]
    is_own = len(made) == 1 and made[0] and _is_empty_mapping(made[0], owner)
    return [*owner.uses(node.id)] if is_own else []


def _of_instance(node: ast.expr, method: Scope) -> list[Use]:
    """The uses of a dict that a decorator class makes for each instance."""
    if not (isinstance(node, ast.Attribute) and method.name == "__call__" and method.receiver):
        return []
    made = attribute_stores(method.outer, node.attr)
    is_own = tree.is_name(node.value, method.receiver.arg) and any(
        maker.name == "__init__" for _, maker in made
    )
    if not (is_own and all(value and _is_empty_mapping(value, maker) for value, maker in made)):
        return []
    found = ((use, scope) for scope in method.outer.family for use in scope.nodes(ast.Attribute))
    return [(use, scope) for use, scope in found if use.attr == node.attr]


def _is_empty_mapping(node: ast.expr, scope: Scope) -> bool:
    if isinstance(node, ast.Call):
        return not node.args and standard.MAKERS.get(callee_name(node, scope)) == "builtins.dict"
    return isinstance(node, ast.Dict) and not node.keys
