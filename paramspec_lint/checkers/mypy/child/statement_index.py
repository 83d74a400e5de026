"""What tracing needs from the syntax trees, taken before mypy frees them."""

from collections import defaultdict
from dataclasses import dataclass

from mypy.nodes import (
    AssertStmt,
    AssignmentExpr,
    AssignmentStmt,
    ClassDef,
    Decorator,
    DelStmt,
    Expression,
    ExpressionStmt,
    ForStmt,
    FuncDef,
    IfStmt,
    ListExpr,
    MatchStmt,
    MemberExpr,
    MypyFile,
    NameExpr,
    OperatorAssignmentStmt,
    OverloadedFuncDef,
    RaiseStmt,
    ReturnStmt,
    StarExpr,
    Statement,
    TupleExpr,
    Var,
    WhileStmt,
    WithStmt,
)
from mypy.server.subexpr import get_subexpressions
from mypy.types import UnionType, get_proper_type

from paramspec_lint.checkers.mypy.results import Place, shown_path
from paramspec_lint.plugin.functions import blocks_of


@dataclass(frozen=True)
class _Span:
    """A simple statement, or the head of a compound one."""

    first: int
    last: int
    expressions: list[Expression]
    function: FuncDef | None = None


class StatementIndex:
    def __init__(self) -> None:
        self.values: dict[Var, list[Expression]] = defaultdict(list)
        """The expressions that a variable takes its type from."""
        self.places: dict[FuncDef, Place] = {}
        self.class_parameters: dict[Var, FuncDef] = {}
        """Each `cls`, whose type depends on a decorator of its function."""
        self._spans: dict[str, list[_Span]] = {}

    def add(self, tree: MypyFile) -> None:
        path = shown_path(tree.path)
        if path not in self._spans:
            self._spans[path] = []
            self._add_statements(tree.defs, path)

    def at(self, path: str, line: int) -> tuple[list[Expression], list[FuncDef]]:
        spans = [span for span in self._spans.get(path, ()) if span.first <= line <= span.last]
        expressions = [expression for span in spans for expression in span.expressions]
        return expressions, [span.function for span in spans if span.function]

    def _add_statements(self, statements: list[Statement], path: str) -> None:
        for statement in statements:
            if isinstance(statement, OverloadedFuncDef):
                self._add_statements([*statement.unanalyzed_items], path)
            elif isinstance(statement, (Decorator, FuncDef)):
                self._add_function(statement, path)
            elif isinstance(statement, ClassDef):
                self._add_statements(statement.defs.body, path)
            else:
                self._add_statement(statement, path)

    def _add_function(self, node: Decorator | FuncDef, path: str) -> None:
        function = node.func if isinstance(node, Decorator) else node
        decorators = node.original_decorators if isinstance(node, Decorator) else []
        self.places[function] = Place(path, function.line)
        for argument in function.arguments[:1]:
            if argument.variable.name == "cls":
                self.class_parameters[argument.variable] = function
        lines = [function.line, *(each.line for each in (*decorators, *function.arguments))]
        lines = [line for line in lines if line > 0] or [0]
        defaults = [each.initializer for each in function.arguments if each.initializer]
        self._spans[path].append(_Span(min(lines), max(lines), [*decorators, *defaults], function))
        self._add_statements(function.body.body, path)

    def _add_statement(self, statement: Statement, path: str) -> None:
        blocks = blocks_of(statement)
        if expressions := _expressions(statement):
            ends = [each.end_line or each.line for each in (expressions if blocks else [statement])]
            self._spans[path].append(_Span(statement.line, max(ends), expressions))
        for target, value in _bindings(statement):
            self._bind(target, value)
        for block in blocks:
            self._add_statements(block.body, path)

    def _bind(self, target: Expression, value: Expression) -> None:
        if isinstance(target, (TupleExpr, ListExpr)):
            for item in target.items:
                self._bind(item, value)
        elif isinstance(target, StarExpr):
            self._bind(target.expr, value)
        elif isinstance(target, (NameExpr, MemberExpr)) and isinstance(target.node, Var):
            declared = get_proper_type(target.node.type)
            if target.node.is_inferred or declared is None or isinstance(declared, UnionType):
                self.values[target.node].append(value)


def _bindings(statement: Statement) -> list[tuple[Expression, Expression]]:
    if isinstance(statement, AssignmentStmt):
        return [(target, statement.rvalue) for target in statement.lvalues]
    if isinstance(statement, ForStmt):
        return [(statement.index, statement.expr)]
    if isinstance(statement, WithStmt):
        pairs = zip(statement.target, statement.expr, strict=True)
        return [(target, value) for target, value in pairs if target]
    if isinstance(statement, IfStmt):
        tests = (part for test in statement.expr for part in get_subexpressions(test))
        return [(each.target, each.value) for each in tests if isinstance(each, AssignmentExpr)]
    return []


def _expressions(statement: Statement) -> list[Expression]:
    found: list[Expression | None] = []
    if isinstance(statement, AssignmentStmt):
        found = [*statement.lvalues, statement.rvalue]
    elif isinstance(statement, OperatorAssignmentStmt):
        found = [statement.lvalue, statement.rvalue]
    elif isinstance(statement, (IfStmt, WithStmt)):
        found = [*statement.expr]
    elif isinstance(statement, MatchStmt):
        found = [statement.subject]
    elif isinstance(
        statement, (ExpressionStmt, ReturnStmt, AssertStmt, RaiseStmt, DelStmt, ForStmt, WhileStmt)
    ):
        found = [statement.expr]
    return [expression for expression in found if expression]
