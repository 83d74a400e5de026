"""Calls planted in a module's tree, so that mypy stops by where it has no hook.

A marker's callee is a bare type, so it needs no import, adds no name and is absent from the cache.
"""

from collections.abc import Sequence

from mypy.checker import TypeChecker
from mypy.nodes import ARG_POS, CallExpr, Context, Expression, ExpressionStmt, MypyFile, TempNode
from mypy.semanal import SemanticAnalyzer
from mypy.types import CallableType, NoneType, Type, get_proper_type

from paramspec_lint.plugin.functions import Anchor

_Api = SemanticAnalyzer | TypeChecker
_ALARM = "paramspec-lint, which checked nothing because this mypy did not call its hook"
_TOP = Context(1, 0)


def hooked(name: str, takes: list[Type], gives: Type, at: Context, api: _Api) -> TempNode:
    """Return a function for whose calls mypy asks the hook of this name."""
    count, function = len(takes), api.named_type("builtins.function")
    typ = CallableType(takes, [ARG_POS] * count, [None] * count, gives, function, name)
    return TempNode(typ, context=at)


def call_to_hook(name: str, at: Context, api: _Api) -> CallExpr:
    """Return a call whose type is `object`, unless the hook of this name gives another."""
    return _call(hooked(name, [], api.named_type("builtins.object"), at, api), [], at)


def marker(name: str, at: Context, api: _Api) -> ExpressionStmt:
    return _statement(_call(hooked(name, [], NoneType(), at, api), [], at))


def has_marker(statements: Sequence[object], name: str) -> bool:
    return any(_calls(each.expr, name) for each in statements if isinstance(each, ExpressionStmt))


def plant_after(name: str, anchors: Sequence[Anchor], api: _Api) -> None:
    wanted = {anchor.statement for anchor in anchors}
    blocks = {id(anchor.siblings): anchor.siblings for anchor in anchors}
    for block in blocks.values():
        for at in reversed(range(len(block))):
            if block[at] in wanted:
                block.insert(at + 1, marker(name, block[at], api))


def plant_ahead(name: str, tree: MypyFile, anchors: Sequence[Anchor], api: _Api) -> None:
    """Put a marker at the top of the module, and one before each anchor, unless it is there."""
    if not has_marker(tree.defs[:2], name):
        tree.defs.insert(0, marker(name, _TOP, api))
    for statement, siblings in anchors:
        at = siblings.index(statement)
        if not has_marker(siblings[max(at - 1, 0) : at], name):
            siblings.insert(at, marker(name, statement, api))


def plant_alarm(name: str, tree: MypyFile, api: _Api) -> None:
    """Start the module with a type error unless the hook answers, so that silence is no success."""
    alarm = hooked(_ALARM, [NoneType()], NoneType(), _TOP, api)
    tree.defs.insert(0, _statement(_call(alarm, [call_to_hook(name, _TOP, api)], _TOP)))


def has_alarm(name: str, tree: MypyFile) -> bool:
    match tree.defs:
        case [ExpressionStmt(expr=CallExpr(args=[question])), *_]:
            return _calls(question, name)
    return False


def _call(callee: TempNode, arguments: list[Expression], at: Context) -> CallExpr:
    count = len(arguments)
    call = CallExpr(callee, arguments, [ARG_POS] * count, [None] * count)
    call.set_line(at)
    return call


def _statement(call: CallExpr) -> ExpressionStmt:
    statement = ExpressionStmt(call)
    statement.set_line(call)
    return statement


def _calls(expression: Expression, name: str) -> bool:
    if isinstance(expression, CallExpr) and isinstance(expression.callee, TempNode):
        callee = get_proper_type(expression.callee.type)
        return isinstance(callee, CallableType) and callee.name == name
    return False
