"""Calls planted in a module's tree, so that mypy stops by where it has no hook.

A marker's callee is a bare type, so it needs no import, adds no name and is absent from the cache.
"""

from collections.abc import Iterable

from mypy.nodes import ARG_POS, CallExpr, Context, Expression, ExpressionStmt, MypyFile, TempNode
from mypy.types import CallableType, Instance, NoneType, Type, get_proper_type

from paramspec_lint.plugin.functions import Anchor

_ALARM = "paramspec-lint, which checked nothing because this mypy did not call its hook"


class Markers:
    def __init__(self, name: str, function: Instance, anything: Instance) -> None:
        self._name, self._function, self._anything = name, function, anything

    def plant(self, tree: MypyFile, anchors: Iterable[Anchor]) -> None:
        """Put a marker after each anchor, and one at the top of the module."""
        by_block: dict[int, tuple[Anchor, set[int]]] = {}
        for anchor in anchors:
            by_block.setdefault(id(anchor.siblings), (anchor, set()))[1].add(id(anchor.statement))
        for anchor, wanted in by_block.values():
            statements = []
            for statement in anchor.siblings:
                statements.append(statement)
                if id(statement) in wanted:
                    call = self._call(self._name, [], NoneType(), statement)
                    statements.append(_statement(call))
            anchor.siblings[:] = statements
        tree.defs.insert(0, self._module_marker())

    def plant_ahead(self, tree: MypyFile, anchors: Iterable[Anchor]) -> None:
        """Put a marker at the top of the module, and one before each anchor, unless it is there."""
        for statement, siblings in [(tree.defs[0], tree.defs), *anchors]:
            at = siblings.index(statement)
            near = siblings[:2] if siblings is tree.defs else siblings[max(at - 1, 0) : at]
            calls = (each.expr for each in near if isinstance(each, ExpressionStmt))
            if self._name not in map(callee_name, calls):
                place = statement if siblings is not tree.defs else Context(1, 0)
                siblings.insert(at, _statement(self._call(self._name, [], NoneType(), place)))

    def are_in(self, tree: MypyFile) -> bool:
        first = tree.defs[0] if tree.defs else None
        if not isinstance(first, ExpressionStmt) or not isinstance(first.expr, CallExpr):
            return False
        return [callee_name(each) for each in first.expr.args] == [module_marker_name(self._name)]

    def _module_marker(self) -> ExpressionStmt:
        """A type error unless the hook answers, so that silence cannot pass for success."""
        top = Context(1, 0)
        question = self._call(module_marker_name(self._name), [], self._anything, top)
        return _statement(self._call(_ALARM, [question], NoneType(), top))

    def _call(self, name: str, arguments: list[Expression], result: Type, at: Context) -> CallExpr:
        count = len(arguments)
        callee = CallableType(
            [NoneType()] * count, [ARG_POS] * count, [None] * count, result, self._function, name
        )
        call = CallExpr(TempNode(callee, context=at), arguments, [ARG_POS] * count, [None] * count)
        call.set_line(at)
        return call


def module_marker_name(name: str) -> str:
    return f"{name}.module"


def _statement(call: CallExpr) -> ExpressionStmt:
    statement = ExpressionStmt(call)
    statement.set_line(call)
    return statement


def callee_name(expression: Expression) -> str | None:
    if isinstance(expression, CallExpr) and isinstance(expression.callee, TempNode):
        if isinstance(callee := get_proper_type(expression.callee.type), CallableType):
            return callee.name
    return None
