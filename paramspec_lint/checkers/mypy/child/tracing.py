"""Find the functions whose types reach an error: by name, as a member, or through variables."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from mypy.nodes import (
    Decorator,
    Expression,
    FuncDef,
    MemberExpr,
    OverloadedFuncDef,
    RefExpr,
    SuperExpr,
    SymbolNode,
    TypeInfo,
    Var,
)
from mypy.server.subexpr import get_subexpressions
from mypy.types import Instance, Type, UnionType, get_proper_type

from paramspec_lint.checkers.mypy.child.statement_index import StatementIndex
from paramspec_lint.checkers.mypy.results import MypyError, Place
from paramspec_lint.plugin.decorator_sources import member_node

_CONSTRUCTORS = ("__init__", "__new__")


def trace(error: MypyError, index: StatementIndex, types: Mapping[Expression, Type]) -> MypyError:
    expressions, functions = index.at(error.path, error.line)
    nodes: list[SymbolNode] = [node for each in functions for node in _with_overridden(each)]
    seen: set[SymbolNode] = set()
    places: set[Place] = set()
    while expressions or nodes:
        for expression in expressions:
            for part in get_subexpressions(expression):
                nodes += _used_by(part, types)
        expressions = []
        for node in set(nodes) - seen:
            seen.add(node)
            if isinstance(node, Var):
                expressions += index.values.get(node, [])
            places.update(index.places[each] for each in _defs(node, index) if each in index.places)
        nodes = []
    return replace(error, involves=tuple(sorted(places, key=lambda each: (each.path, each.line))))


def _used_by(expression: Expression, types: Mapping[Expression, Type]) -> Iterator[SymbolNode]:
    if isinstance(expression, RefExpr) and expression.node:
        yield expression.node
        if isinstance(expression.node, TypeInfo):
            yield from _members(expression.node, _CONSTRUCTORS)
    elif isinstance(expression, MemberExpr) and expression.expr in types:
        for owner in _alternatives(types[expression.expr]):
            if node := member_node(owner, expression.name):
                yield node
    elif isinstance(expression, SuperExpr) and expression.info:
        for base in expression.info.mro[1:]:
            yield from _members(base, (expression.name,))
    # Operators, `with`, `for` and calls of an object use methods without naming them.
    for typ in _alternatives(types[expression]) if expression in types else ():
        if isinstance(typ, Instance) and typ.type.module_name != "builtins":
            names = {name for base in typ.type.mro[:-1] for name in base.names if name[:2] == "__"}
            yield from _members(typ.type, tuple(names.difference(_CONSTRUCTORS)))


def _with_overridden(function: FuncDef) -> Iterator[SymbolNode]:
    yield function
    for base in function.info.mro[1:] if function.info else ():
        yield from _members(base, (function.name,))


def _members(info: TypeInfo, names: tuple[str, ...]) -> list[SymbolNode]:
    return [symbol.node for name in names if (symbol := info.get(name)) and symbol.node]


def _alternatives(typ: Type) -> list[Type]:
    typ = get_proper_type(typ)
    items = typ.items if isinstance(typ, UnionType) else [typ]
    return [get_proper_type(item) for item in items]


def _defs(node: SymbolNode, index: StatementIndex) -> list[FuncDef]:
    if isinstance(node, OverloadedFuncDef):
        return [function for item in node.items for function in _defs(item, index)]
    if isinstance(node, Decorator):
        return [node.func]
    if isinstance(node, Var) and node in index.class_parameters:
        return [index.class_parameters[node]]
    return [node] if isinstance(node, FuncDef) else []
