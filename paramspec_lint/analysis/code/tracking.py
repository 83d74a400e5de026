"""What stands around an expression, as far as the text alone tells."""

import ast
import re
from collections.abc import Iterator

from paramspec_lint.analysis.code import calls
from paramspec_lint.analysis.code.names import callee_name
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.model import standard
from paramspec_lint.source import tree


def only_value(node: ast.expr, scope: Scope) -> tuple[ast.expr, Scope]:
    """The expression behind a function's variable that is set just once."""
    owner = scope.owner(node.id) if isinstance(node, ast.Name) else None
    if not (isinstance(node, ast.Name) and owner and owner.is_function):
        return node, scope
    first, *others = owner.all_bindings_of(node.id)
    return (first.value, first.scope) if first.value and not others else (node, scope)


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
