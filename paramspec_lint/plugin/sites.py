"""Find every `def` in a module's tree, and the statement after which to look at it."""

from typing import NamedTuple

from mypy.nodes import (
    Block,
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

_FUNCTIONS = (FuncDef, Decorator, OverloadedFuncDef)
_COMPOUND = (IfStmt, ForStmt, WhileStmt, TryStmt, WithStmt, MatchStmt, Block)
_MAY_HOLD_FUNCTIONS = frozenset((*_FUNCTIONS, *_COMPOUND, ClassDef))


# Named tuples, as every function of a project gets one on every run.
class Anchor(NamedTuple):
    """A statement that mypy checks, outside any class body: some allow no statement of ours."""

    statement: Statement
    siblings: list[Statement]


class Site(NamedTuple):
    name: str
    function: FuncDef
    decorator: Decorator | None
    group: OverloadedFuncDef | None
    anchor: Anchor
    reachable: bool
    checked: bool

    @property
    def decorators(self) -> list[Expression]:
        return self.decorator.original_decorators if self.decorator else []

    @property
    def behind_overloads(self) -> bool:
        if self.group is None or self.group.impl is not (self.decorator or self.function):
            return False
        return any(
            isinstance(item, Decorator) and item.func.is_overload for item in self.group.items
        )


class _Scope(NamedTuple):
    check_untyped_defs: bool
    prefix: str = ""
    anchor: Anchor | None = None
    reachable: bool = True
    checked: bool = True
    class_line: int = 0


def find_sites(tree: MypyFile, check_untyped_defs: bool) -> list[Site]:
    sites: list[Site] = []
    _search(tree.defs, _Scope(check_untyped_defs), sites)
    return sites


def blocks_of(statement: Statement) -> list[Block]:
    """The blocks of a compound statement that is neither a function nor a class."""
    blocks: list[Block | None] = []
    if isinstance(statement, IfStmt):
        blocks = [*statement.body, statement.else_body]
    elif isinstance(statement, (ForStmt, WhileStmt)):
        blocks = [statement.body, statement.else_body]
    elif isinstance(statement, TryStmt):
        blocks = [statement.body, *statement.handlers, statement.else_body, statement.finally_body]
    elif isinstance(statement, WithStmt):
        blocks = [statement.body]
    elif isinstance(statement, MatchStmt):
        blocks = [*statement.bodies]
    elif isinstance(statement, Block):
        blocks = [statement]
    return [block for block in blocks if block]


def _search(statements: list[Statement], scope: _Scope, sites: list[Site]) -> None:
    for statement in statements:
        if type(statement) not in _MAY_HOLD_FUNCTIONS:
            continue
        if isinstance(statement, _FUNCTIONS):
            # Methods that a plugin generated, such as a dataclass's, carry the line of the class.
            if statement.line > scope.class_line:
                _add(statement, scope.anchor or Anchor(statement, statements), scope, sites)
        elif isinstance(statement, ClassDef):
            inside = scope._replace(
                prefix=f"{scope.prefix}{statement.name}.",
                anchor=scope.anchor or Anchor(statement, statements),
                class_line=statement.line,
            )
            _search(statement.defs.body, inside, sites)
        else:
            for block in blocks_of(statement):
                inside = scope._replace(reachable=False) if block.is_unreachable else scope
                _search(block.body, inside, sites)


def _add(
    node: FuncDef | Decorator | OverloadedFuncDef, anchor: Anchor, scope: _Scope, sites: list[Site]
) -> None:
    group = node if isinstance(node, OverloadedFuncDef) else None
    for part in node.unanalyzed_items if isinstance(node, OverloadedFuncDef) else (node,):
        decorator = part if isinstance(part, Decorator) else None
        function = part.func if isinstance(part, Decorator) else part
        name = scope.prefix + function.name
        if not (decorator and _is_property_accessor(decorator)):
            site = Site(name, function, decorator, group, anchor, scope.reachable, scope.checked)
            sites.append(site)
        body = function.body.body
        if not _MAY_HOLD_FUNCTIONS.isdisjoint(map(type, body)):
            checked = scope.check_untyped_defs or function.unanalyzed_type is not None
            hoisted = None if checked else anchor
            inside = _Scope(scope.check_untyped_defs, f"{name}.", hoisted, scope.reachable, checked)
            _search(body, inside, sites)


def _is_property_accessor(node: Decorator) -> bool:
    """A setter or deleter is part of its property, whose type the getter gives."""
    return any(
        isinstance(each, MemberExpr)
        and each.name in ("setter", "deleter")
        and isinstance(each.expr, NameExpr)
        and each.expr.name == node.func.name
        for each in node.original_decorators
    )
