"""Find every function in a module's tree, and the statement after which to look at it."""

from typing import NamedTuple

from mypy.nodes import (
    AssignmentStmt,
    Block,
    CallExpr,
    ClassDef,
    Decorator,
    Expression,
    ForStmt,
    FuncDef,
    IfStmt,
    MatchStmt,
    MemberExpr,
    MypyFile,
    NameExpr,
    OverloadedFuncDef,
    Statement,
    TryStmt,
    WhileStmt,
    WithStmt,
)
from mypy.types import UnboundType

_FUNCTIONS = (FuncDef, Decorator, OverloadedFuncDef)
_COMPOUND = (IfStmt, ForStmt, WhileStmt, TryStmt, WithStmt, MatchStmt, Block)
_MAY_HOLD_FUNCTIONS = frozenset((*_FUNCTIONS, *_COMPOUND, ClassDef))


# Named tuples, as every function of a project gets one on every run.
class Anchor(NamedTuple):
    """A statement that mypy checks, outside any class body: some allow no statement of ours."""

    statement: Statement
    siblings: list[Statement]


class Assignment(NamedTuple):
    """`name = value` in a module or a class, which may apply a decorator by a call."""

    name: str
    statement: AssignmentStmt
    anchor: Anchor
    reachable: bool


class Application(NamedTuple):
    call: CallExpr
    position: int
    """Which of its arguments is the function."""


class Assigned(NamedTuple):
    function: Expression
    applications: tuple[Application, ...]
    """From the outside in."""


class FunctionNode(NamedTuple):
    name: str
    function: FuncDef
    decorator: Decorator | None
    group: OverloadedFuncDef | None
    anchor: Anchor
    reachable: bool
    checked: bool
    is_nested: bool
    """It is in the body of another function."""
    assigned: Assigned | None = None
    """Set if the nodes were built for an assignment, and are not in the tree."""

    @property
    def decorators(self) -> list[Expression]:
        return self.decorator.original_decorators if self.decorator else []

    def application_of(self, decorator: Expression) -> Application | None:
        applications = self.assigned.applications if self.assigned else ()
        return next((each for each in applications if each.call.callee is decorator), None)

    @property
    def behind_overloads(self) -> bool:
        if self.group is None or self.group.impl is not (self.decorator or self.function):
            return False
        return any(
            isinstance(item, Decorator) and item.func.is_overload for item in self.group.items
        )


Found = list[FunctionNode | Assignment]


class _Scope(NamedTuple):
    prefix: str = ""
    anchor: Anchor | None = None
    reachable: bool = True
    checked: bool = True
    class_line: int = 0
    is_nested: bool = False


class _FunctionSearch:
    def __init__(self, check_untyped_defs: bool, with_unchecked: bool) -> None:
        self._check_untyped_defs, self._with_unchecked = check_untyped_defs, with_unchecked
        self.nodes: Found = []

    def statements(self, statements: list[Statement], scope: _Scope) -> None:
        for statement in statements:
            if not scope.is_nested and (name := _assigned_name(statement)):
                assert isinstance(statement, AssignmentStmt)
                anchor = scope.anchor or Anchor(statement, statements)
                self.nodes.append(
                    Assignment(scope.prefix + name, statement, anchor, scope.reachable)
                )
            if type(statement) not in _MAY_HOLD_FUNCTIONS:
                continue
            if isinstance(statement, _FUNCTIONS):
                # Methods that a plugin generated, as for a dataclass, have the line of the class.
                if statement.line > scope.class_line:
                    self._function(statement, scope.anchor or Anchor(statement, statements), scope)
            elif isinstance(statement, ClassDef):
                prefix = f"{scope.prefix}{statement.name}."
                anchor = scope.anchor or Anchor(statement, statements)
                inside = scope._replace(prefix=prefix, anchor=anchor, class_line=statement.line)
                self.statements(statement.defs.body, inside)
            else:
                for block in blocks_of(statement):
                    inside = scope._replace(reachable=False) if block.is_unreachable else scope
                    self.statements(block.body, inside)

    def _function(
        self, node: FuncDef | Decorator | OverloadedFuncDef, anchor: Anchor, scope: _Scope
    ) -> None:
        group = node if isinstance(node, OverloadedFuncDef) else None
        for part in node.unanalyzed_items if isinstance(node, OverloadedFuncDef) else (node,):
            decorator = part if isinstance(part, Decorator) else None
            function = part.func if isinstance(part, Decorator) else part
            name = scope.prefix + function.name
            if not (decorator and _is_property_accessor(decorator)):
                facts = scope.reachable, scope.checked, scope.is_nested
                self.nodes.append(FunctionNode(name, function, decorator, group, anchor, *facts))
            checked = scope.checked and (
                self._check_untyped_defs or function.unanalyzed_type is not None
            )
            if not (checked or self._with_unchecked) or (decorator and _opts_out(decorator)):
                continue
            body = function.body.body
            if not _MAY_HOLD_FUNCTIONS.isdisjoint(map(type, body)):
                # No marker would be answered in a body that mypy does not check.
                outer = None if checked else anchor
                inside = _Scope(f"{name}.", outer, scope.reachable, checked, is_nested=True)
                self.statements(body, inside)


def find_functions(tree: MypyFile, check_untyped_defs: bool, with_unchecked: bool) -> Found:
    """`with_unchecked` also finds the functions in bodies that mypy does not check."""
    search = _FunctionSearch(check_untyped_defs, with_unchecked)
    search.statements(tree.defs, _Scope())
    return search.nodes


def _assigned_name(statement: Statement) -> str | None:
    """An annotation, unless it is a bare `Final`, hides what the value does to the type."""
    if not isinstance(statement, AssignmentStmt) or not _holds_a_name(statement.rvalue):
        return None
    match statement.lvalues, statement.unanalyzed_type:
        case [NameExpr(name=name)], None | UnboundType(name="Final" | "typing.Final", args=()):
            return name
    return None


def _holds_a_name(value: Expression) -> bool:
    match value:
        case CallExpr():
            return any(map(_holds_a_name, value.args))
        case NameExpr():
            return value.name not in ("None", "True", "False", "__name__", "__file__")
    return isinstance(value, MemberExpr)


def may_be_decorated(node: FunctionNode | Assignment) -> bool:
    if isinstance(node, Assignment):
        return isinstance(node.statement.rvalue, CallExpr)
    return node.decorator is not None


def called_decorators(node: Decorator) -> list[Expression]:
    """Those that mypy calls, also where `restore-types` has planted a call in the place of one."""
    callees = (
        each.callee for each in node.decorators if isinstance(each, CallExpr) and each.analyzed
    )
    called = {*node.decorators, *callees}
    return [each for each in node.original_decorators if each in called]


def blocks_of(statement: Statement) -> list[Block]:
    """The blocks of a compound statement that is neither a function nor a class."""
    blocks: list[Block | None] = []
    match statement:
        case IfStmt():
            blocks = [*statement.body, statement.else_body]
        case ForStmt() | WhileStmt():
            blocks = [statement.body, statement.else_body]
        case TryStmt(body=body, handlers=handlers):
            blocks = [body, *handlers, statement.else_body, statement.finally_body]
        case WithStmt():
            blocks = [statement.body]
        case MatchStmt():
            blocks = [*statement.bodies]
        case Block():
            blocks = [statement]
    return [block for block in blocks if block]


def _opts_out(node: Decorator) -> bool:
    """Only older mypy looks inside such a function, and it checks nothing there."""
    return any(
        isinstance(each, (NameExpr, MemberExpr)) and each.name == "no_type_check"
        for each in node.original_decorators
    )


def _is_property_accessor(node: Decorator) -> bool:
    """`@size.setter` and its like add to a property, which is judged where it is defined."""
    return any(
        isinstance(each, MemberExpr)
        and each.name in ("getter", "setter", "deleter")
        and isinstance(each.expr, (NameExpr, MemberExpr))
        and each.expr.name == node.func.name
        for each in node.original_decorators
    )
