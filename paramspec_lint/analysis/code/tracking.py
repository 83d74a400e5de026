"""Follow a variable back to the expressions that it was given."""

import ast
import re
from collections.abc import Iterator

from paramspec_lint.analysis.code import calls
from paramspec_lint.analysis.code.exits import flow_of
from paramspec_lint.analysis.code.flow import Reaching
from paramspec_lint.analysis.code.names import callee_name
from paramspec_lint.analysis.code.scopes import Scope, position
from paramspec_lint.model import standard
from paramspec_lint.source import tree


def reaching(name: ast.Name, scope: Scope) -> list[Reaching]:
    """The bindings that a read of a function's variable can see. Empty for any other name."""
    owner = scope.owner(name.id)
    if owner is None or not owner.is_function or scope.is_comprehension_variable(name):
        return []
    every = owner.all_bindings_of(name.id)
    from_inside = [Reaching(binding) for binding in every if binding.scope is not owner]
    if owner is scope:
        return flow_of(owner).reaching(name, name.id) + from_inside
    if len(every) == 1:
        return [Reaching(every[0])]
    # A closure sees what the variable held when it was made, or anything given to it later.
    closure = next(inner for inner in scope.chain() if inner.parent is owner).node
    later = [Reaching(b) for b in owner.bindings[name.id] if position(b.node) > position(closure)]
    return flow_of(owner).reaching(closure, name.id) + later + from_inside


def only_value(node: ast.expr, scope: Scope) -> tuple[ast.expr, Scope]:
    """The expression behind a variable that has just one."""
    found = reaching(node, scope) if isinstance(node, ast.Name) else []
    if len(found) == 1 and found[0].binding.value:
        return found[0].binding.value, found[0].binding.scope
    return node, scope


def conditions_over(node: ast.AST, scope: Scope) -> Iterator[ast.expr]:
    """The tests of the `if`s that a node stands in."""
    for holder in scope.ancestors(node):
        if isinstance(holder, ast.If | ast.IfExp):
            yield holder.test


def suits_any_object(use: ast.expr, scope: Scope) -> bool:
    """Whether this use of a value type-checks whatever the value's type is."""
    holder = scope.parents.get(use)
    if isinstance(holder, ast.Compare):
        return all(isinstance(op, ast.Is | ast.IsNot | ast.Eq | ast.NotEq) for op in holder.ops)
    if isinstance(holder, ast.UnaryOp):
        return isinstance(holder.op, ast.Not)
    if isinstance(holder, ast.Tuple | ast.BoolOp | ast.IfExp | ast.List):
        is_test = isinstance(holder, ast.IfExp) and holder.test is use
        return is_test or suits_any_object(holder, scope)
    if isinstance(holder, ast.BinOp):
        template = tree.string_value(holder.left) if isinstance(holder.op, ast.Mod) else None
        return template is not None and not re.search(r"%[^sra%]", template)
    if call := calls.receiving_call(use, scope):
        return callee_name(call, scope) in standard.TAKES_ANY_OBJECT
    plain = ast.Expr | ast.Return | ast.Yield | ast.If | ast.While | ast.Assert | ast.FormattedValue
    return isinstance(holder, plain)
