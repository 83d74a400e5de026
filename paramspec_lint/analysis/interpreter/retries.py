"""Decide the conditions of a counted loop as they stand on its last round."""

import ast
import operator
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.source import tree

# A sum of terms: the text of each unknown with its factor, and the constant under "".
Sum = Counter[str]
COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


@dataclass(frozen=True)
class LastRound:
    counter: str
    value: Sum
    scope: Scope

    def after(self, statement: ast.AST) -> "LastRound":
        if isinstance(statement, ast.AugAssign) and tree.is_name(statement.target, self.counter):
            stepped = ast.BinOp(statement.target, statement.op, statement.value)
            return LastRound(self.counter, self._sum(stepped), self.scope)
        return self

    def decide(self, test: ast.expr) -> bool | None:
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            inner = self.decide(test.operand)
            return None if inner is None else not inner
        if isinstance(test, ast.BoolOp):
            outcomes = {self.decide(value) for value in test.values}
            deciding = isinstance(test.op, ast.Or)
            return deciding if deciding in outcomes else None if None in outcomes else not deciding
        if isinstance(test, ast.Name) and (stored := self._stored(test.id)):
            return self.decide(stored)
        if not self.concerns(test):
            return None
        if not isinstance(test, ast.Compare):
            test = ast.Compare(test, [ast.NotEq()], [ast.Constant(0)])
        compare = COMPARISONS.get(type(test.ops[0]))
        gap = self._sum(ast.BinOp(test.left, ast.Sub(), test.comparators[0]))
        if not compare or len(test.ops) > 1 or any(gap[term] for term in gap if term):
            return None
        return compare(gap[""], 0)

    def concerns(self, test: ast.expr) -> bool:
        stored = filter(None, map(self._stored, tree.names_in(test)))
        return any(self.counter in tree.names_in(node) for node in (test, *stored))

    def _stored(self, name: str) -> ast.expr | None:
        """The value of a variable that is set once, from the counter."""
        bindings = self.scope.bindings.get(name, [])
        value = bindings[0].value if len(bindings) == 1 and name != self.counter else None
        names = tree.names_in(value) if value else set()
        return value if self.counter in names and name not in names else None

    def _sum(self, node: ast.expr) -> Sum:
        if tree.is_name(node, self.counter):
            return self.value.copy()
        if isinstance(node, ast.Name) and (stored := self._stored(node.id)):
            return self._sum(stored)
        return _sum(node, self._sum)


def _sum(node: ast.expr, of_part: Callable[[ast.expr], Sum] | None = None) -> Sum:
    of_part = of_part or _sum
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        return Counter({"": node.value})
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return _sum(ast.BinOp(ast.Constant(0), ast.Sub(), node.operand), of_part)
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        total = of_part(node.left)
        (total.update if isinstance(node.op, ast.Add) else total.subtract)(of_part(node.right))
        return total
    return Counter({ast.unparse(node): 1})


def _shifted(node: ast.expr, by: int) -> Sum:
    return _sum(ast.BinOp(node, ast.Add(), ast.Constant(by)))


def last_round(loop: ast.For | ast.AsyncFor | ast.While, scope: Scope) -> LastRound | None:
    if isinstance(loop, ast.While):
        return _last_while_round(loop, scope)
    source = loop.iter
    if not (isinstance(source, ast.Call) and isinstance(loop.target, ast.Name) and source.args):
        return None
    inner = source.args[0]
    if tree.is_name(source.func, "reversed") and isinstance(inner, ast.Call):
        if tree.is_name(inner.func, "range") and len(inner.args) in (1, 2):
            first = inner.args[0] if len(inner.args) == 2 else ast.Constant(0)
            return LastRound(loop.target.id, _sum(first), scope)
    if not tree.is_name(source.func, "range"):
        return None
    step = ast.unparse(source.args[2]) if len(source.args) == 3 else "1"
    stop = source.args[min(1, len(source.args) - 1)]
    if step not in ("1", "-1"):
        return None
    return LastRound(loop.target.id, _shifted(stop, -int(step)), scope)


def _last_while_round(loop: ast.While, scope: Scope) -> LastRound | None:
    test = loop.test
    if isinstance(test, ast.Name):
        test = ast.Compare(test, [ast.Gt()], [ast.Constant(0)])
    if not (isinstance(test, ast.Compare) and isinstance(test.left, ast.Name)):
        return None
    shift = {ast.Lt: -1, ast.LtE: 0, ast.Gt: 1, ast.GtE: 0}.get(type(test.ops[0]))
    inside = set(tree.statements(loop.body))
    steps = [b.statement for b in scope.bindings.get(test.left.id, []) if b.statement in inside]
    by_one = all(isinstance(s, ast.AugAssign) and ast.unparse(s.value) == "1" for s in steps)
    if shift is None or not steps or not by_one:
        return None
    return LastRound(test.left.id, _shifted(test.comparators[0], shift), scope)
