"""Find every function in a module's tree, and the statement after which to look at it."""

from collections import Counter
from typing import NamedTuple

from mypy import nodes
from mypy.nodes import AssignmentStmt, CallExpr, Decorator, Expression, FuncDef, Statement
from mypy.types import UnboundType

_NEVER_FUNCTIONS = frozenset((nodes.ExpressionStmt, nodes.ReturnStmt, nodes.RaiseStmt))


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
    group: nodes.OverloadedFuncDef | None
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

    @property
    def is_annotated(self) -> bool:
        return self.function.unanalyzed_type is not None

    @property
    def is_method(self) -> bool:
        return bool(self.function.info) and not self.function.is_static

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
        self.found: Found = []
        self.times_assigned: Counter[str] = Counter()

    def statements(self, statements: list[Statement], scope: _Scope) -> None:
        for statement in statements:
            if type(statement) in _NEVER_FUNCTIONS:
                continue
            anchor = scope.anchor or Anchor(statement, statements)
            match statement:
                case AssignmentStmt(lvalues=[nodes.NameExpr(name=name)]) if not scope.is_nested:
                    self._assignment(
                        Assignment(scope.prefix + name, statement, anchor, scope.reachable)
                    )
                case FuncDef() | Decorator() | nodes.OverloadedFuncDef() if (
                    statement.line <= scope.class_line
                ):
                    pass  # A plugin generated it, as for a dataclass.
                case FuncDef() | Decorator():
                    self._function(statement, None, anchor, scope)
                case nodes.OverloadedFuncDef():
                    for part in statement.unanalyzed_items:
                        self._function(part, statement, anchor, scope)
                case nodes.ClassDef(name=name, line=line):
                    inside = scope._replace(prefix=f"{scope.prefix}{name}.", anchor=anchor)
                    self.statements(statement.defs.body, inside._replace(class_line=line))
                case _:
                    for block in blocks_of(statement):
                        reachable = scope.reachable and not block.is_unreachable
                        self.statements(block.body, scope._replace(reachable=reachable))

    def _assignment(self, node: Assignment) -> None:
        self.times_assigned[node.name] += node.reachable
        # An annotation, unless it is a bare `Final`, hides what the value does to the type.
        match node.statement.unanalyzed_type:
            case None | UnboundType(name="Final" | "typing.Final", args=()):
                if _holds_a_name(node.statement.rvalue):
                    self.found.append(node)

    def _function(
        self,
        part: FuncDef | Decorator,
        group: nodes.OverloadedFuncDef | None,
        anchor: Anchor,
        scope: _Scope,
    ) -> None:
        if isinstance(part, Decorator):
            function, decorator = part.func, part
        else:
            function, decorator = part, None
        name = scope.prefix + function.name
        node = FunctionNode(
            name,
            function,
            decorator,
            group,
            anchor,
            scope.reachable,
            scope.checked,
            scope.is_nested,
        )
        if not _is_property_accessor(node):
            self.found.append(node)
        checked = scope.checked and (self._check_untyped_defs or node.is_annotated)
        if (checked or self._with_unchecked) and not _opts_out(node):
            # No marker would be answered in a body that mypy does not check.
            outer = None if checked else anchor
            inside = _Scope(f"{name}.", outer, scope.reachable, checked, is_nested=True)
            self.statements(function.body.body, inside)


def find_functions(tree: nodes.MypyFile, check_untyped_defs: bool, with_unchecked: bool) -> Found:
    """`with_unchecked` also finds the functions in bodies that mypy does not check."""
    search = _FunctionSearch(check_untyped_defs, with_unchecked)
    search.statements(tree.defs, _Scope())
    variables = {name for name, times in search.times_assigned.items() if times > 1}
    return [e for e in search.found if isinstance(e, FunctionNode) or e.name not in variables]


def _holds_a_name(value: Expression) -> bool:
    match value:
        case CallExpr():
            return any(map(_holds_a_name, value.args))
        case nodes.NameExpr():
            return value.name not in ("None", "True", "False", "__name__", "__file__")
    return isinstance(value, nodes.MemberExpr)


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


def blocks_of(statement: Statement) -> list[nodes.Block]:
    """The blocks of a compound statement that is neither a function nor a class."""
    blocks: list[nodes.Block | None] = []
    match statement:
        case nodes.IfStmt():
            blocks = [*statement.body, statement.else_body]
        case nodes.ForStmt() | nodes.WhileStmt():
            blocks = [statement.body, statement.else_body]
        case nodes.TryStmt(body=body, handlers=handlers):
            blocks = [body, *handlers, statement.else_body, statement.finally_body]
        case nodes.WithStmt():
            blocks = [statement.body]
        case nodes.MatchStmt():
            blocks = [*statement.bodies]
        case nodes.Block():
            blocks = [statement]
    return [block for block in blocks if block]


def _opts_out(node: FunctionNode) -> bool:
    """Only older mypy looks inside such a function, and it checks nothing there."""
    return any(getattr(each, "name", "") == "no_type_check" for each in node.decorators)


def _is_property_accessor(node: FunctionNode) -> bool:
    """`@size.setter` and its like add to a property, which is judged where it is defined."""
    for decorator in node.decorators:
        match decorator:
            case nodes.MemberExpr(name="getter" | "setter" | "deleter", expr=owner):
                return bool(getattr(owner, "name", "") == node.function.name)
    return False
