"""Which `return` a function with `*args` reaches when it stands after `@` without parentheses."""

import ast
from collections.abc import Sequence

from paramspec_lint.analysis.code.names import callee_name, external_name
from paramspec_lint.analysis.code.retries import COMPARISONS
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import only_value
from paramspec_lint.model import standard
from paramspec_lint.source import tree

_TRUE_OF_FUNCTIONS = ("builtins.callable", "inspect.isfunction", "inspect.isroutine")
_ONLY_FUNCTIONS = ("inspect.isfunction", "inspect.isroutine", "types.FunctionType")
_FUNCTION_CLASSES = ("types.FunctionType", "typing.Callable")


def value_when_bare(function: Scope) -> ast.expr | None:
    """What it returns for one function and no keyword. None if its tests do not tell."""
    found = _returned(function.body, function)
    return found if isinstance(found, ast.expr) else None


def _returned(block: Sequence[ast.stmt], function: Scope) -> ast.expr | bool:
    """True if the block runs to its end, and False if it is not known what it does."""
    for node in block:
        if isinstance(node, ast.Return) and node.value:
            return _chosen(node.value, function)
        if not any(isinstance(inner, ast.Return) for inner in tree.statements([node])):
            continue
        outcome = _holds(node.test, function) if isinstance(node, ast.If) else None
        if outcome is None or not isinstance(node, ast.If):
            return False
        found = _returned(node.body if outcome else node.orelse, function)
        if found is not True:
            return found
    return True


def _chosen(value: ast.expr, function: Scope) -> ast.expr | bool:
    if not isinstance(value, ast.IfExp):
        return value
    outcome = _holds(value.test, function)
    return outcome is not None and _chosen(value.body if outcome else value.orelse, function)


def _holds(test: ast.expr, function: Scope) -> bool | None:
    test = only_value(test, function)[0]
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        inner = _holds(test.operand, function)
        return None if inner is None else not inner
    if isinstance(test, ast.BoolOp):
        outcomes = {_holds(value, function) for value in test.values}
        deciding = isinstance(test.op, ast.Or)
        if deciding in outcomes:
            return deciding
        return None if None in outcomes else not deciding
    if isinstance(test, ast.Compare):
        return _compared(test, function)
    if isinstance(test, ast.Call) and test.args and is_first(test.args[0], function):
        return _of_a_function(test, function)
    size = _size(test, function)
    return None if size is None else size > 0


def takes_classes_as_options(function: Scope) -> bool:
    """Whether it asks for a plain function, and keeps other callables among its options."""
    asked = [part for test in function.conditions for part in ast.walk(test)]
    names = {external_name(part, function) for part in asked if isinstance(part, ast.expr)}
    vararg, bare = function.arguments.vararg, value_when_bare(function)
    if not (vararg and bare) or names.isdisjoint(_ONLY_FUNCTIONS):
        return False
    return any(use not in (*asked, *ast.walk(bare)) for use, _ in function.uses(vararg.arg))


def is_first(node: ast.expr, function: Scope) -> bool:
    """Whether this is `args[0]`."""
    vararg = function.arguments.vararg
    return vararg is not None and ast.unparse(only_value(node, function)[0]) == f"{vararg.arg}[0]"


def _of_a_function(test: ast.Call, function: Scope) -> bool | None:
    name = callee_name(test, function)
    if name != "builtins.isinstance":
        return True if name in _TRUE_OF_FUNCTIONS else None
    listed = test.args[-1].elts if isinstance(test.args[-1], ast.Tuple) else test.args[-1:]
    classes = {external_name(node, function) for node in listed}
    if not classes.isdisjoint(_FUNCTION_CLASSES):
        return True
    return False if classes <= standard.NOT_CALLABLE else None


def _size(node: ast.expr, function: Scope) -> int | None:
    """For `args`, `kwargs`, the `len` of either, and a number."""
    if isinstance(node, ast.Call) and callee_name(node, function) == "builtins.len":
        node = node.args[0]
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        return node.value
    for size, parameter in enumerate((function.arguments.kwarg, function.arguments.vararg)):
        if parameter and tree.is_name(node, parameter.arg):
            return size if len(function.bindings[parameter.arg]) == 1 else None
    return None


def _compared(test: ast.Compare, function: Scope) -> bool | None:
    left, right = _size(test.left, function), _size(test.comparators[0], function)
    compare = COMPARISONS.get(type(test.ops[0]))
    if left is None or right is None or compare is None or len(test.ops) > 1:
        return None
    return compare(left, right)
