"""Find every `def` in a module's tree, and the statement after which to look at it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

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


@dataclass(frozen=True)
class Anchor:
    """A statement that mypy checks, outside any class body: some allow no statement of ours."""

    statement: Statement
    siblings: list[Statement]


@dataclass(frozen=True)
class Site:
    name: str
    function: FuncDef
    decorator: Decorator | None
    anchor: Anchor
    reachable: bool
    checked: bool
    behind_overloads: bool

    @property
    def decorators(self) -> list[Expression]:
        return self.decorator.original_decorators if self.decorator else []


@dataclass(frozen=True)
class _Scope:
    check_untyped_defs: bool
    prefix: str = ""
    anchor: Anchor | None = None
    reachable: bool = True
    checked: bool = True
    class_line: int = 0


def find_sites(tree: MypyFile, check_untyped_defs: bool) -> list[Site]:
    return list(_in_statements(tree.defs, _Scope(check_untyped_defs)))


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


def _in_statements(statements: list[Statement], scope: _Scope) -> Iterator[Site]:
    for statement in statements:
        if type(statement) not in _MAY_HOLD_FUNCTIONS:
            continue
        if isinstance(statement, _FUNCTIONS):
            # Methods that a plugin generated, such as a dataclass's, carry the line of the class.
            if statement.line > scope.class_line:
                yield from _in_function(
                    statement, scope.anchor or Anchor(statement, statements), scope
                )
        elif isinstance(statement, ClassDef):
            inside = replace(
                scope,
                prefix=f"{scope.prefix}{statement.name}.",
                anchor=scope.anchor or Anchor(statement, statements),
                class_line=statement.line,
            )
            yield from _in_statements(statement.defs.body, inside)
        else:
            for block in blocks_of(statement):
                inside = replace(scope, reachable=False) if block.is_unreachable else scope
                yield from _in_statements(block.body, inside)


def _in_function(
    node: FuncDef | Decorator | OverloadedFuncDef, anchor: Anchor, scope: _Scope
) -> Iterator[Site]:
    overloaded = isinstance(node, OverloadedFuncDef) and any(
        isinstance(item, Decorator) and item.func.is_overload for item in node.items
    )
    for part in node.unanalyzed_items if isinstance(node, OverloadedFuncDef) else [node]:
        decorator = part if isinstance(part, Decorator) else None
        function = part.func if isinstance(part, Decorator) else part
        name = scope.prefix + function.name
        if not (decorator and _is_property_accessor(decorator)):
            behind = overloaded and isinstance(node, OverloadedFuncDef) and part is node.impl
            yield Site(name, function, decorator, anchor, scope.reachable, scope.checked, behind)
        checked = scope.check_untyped_defs or function.unanalyzed_type is not None
        inside = _Scope(
            scope.check_untyped_defs,
            f"{name}.",
            None if checked else anchor,
            scope.reachable,
            checked,
        )
        yield from _in_statements(function.body.body, inside)


def _is_property_accessor(node: Decorator) -> bool:
    """A setter or deleter is part of its property, whose type the getter gives."""
    return any(
        isinstance(each, MemberExpr)
        and each.name in ("setter", "deleter")
        and isinstance(each.expr, NameExpr)
        and each.expr.name == node.func.name
        for each in node.original_decorators
    )
