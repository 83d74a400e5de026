"""Follow a type back to the definitions that decide it: through variables and decorators."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from mypy.nodes import (
    AwaitExpr,
    CallExpr,
    ComparisonExpr,
    Decorator,
    Expression,
    FuncDef,
    IndexExpr,
    MemberExpr,
    OpExpr,
    OverloadedFuncDef,
    RefExpr,
    SuperExpr,
    SymbolNode,
    TypeInfo,
    UnaryExpr,
    Var,
)
from mypy.operators import op_methods, reverse_op_methods, unary_op_methods
from mypy.server.subexpr import get_subexpressions
from mypy.types import (
    AnyType,
    CallableType,
    FunctionLike,
    Instance,
    Type,
    TypeOfAny,
    TypeType,
    TypeVarType,
    UnionType,
    get_proper_type,
)

from paramspec_lint.checkers.mypy.child.statement_index import StatementIndex

_CONSTRUCTORS = ("__init__", "__new__")
_USED_BY_STATEMENTS = (
    *("__iter__", "__next__", "__enter__", "__exit__"),
    *("__aiter__", "__anext__", "__aenter__", "__aexit__"),
)


class TypeFlow:
    def __init__(self, index: StatementIndex, types: Mapping[Expression, Type]) -> None:
        self._index, self._types = index, types
        self._inputs: dict[SymbolNode, list[SymbolNode]] = {}

    def sources(self, nodes: Iterable[SymbolNode]) -> list[SymbolNode]:
        """The nodes and all that their types come from, the nearest first."""
        queue = list(dict.fromkeys(nodes))
        seen = set(queue)
        for node in queue:
            if node not in self._inputs:
                self._inputs[node] = list(dict.fromkeys(self._inputs_of(node)))
            fresh = [each for each in self._inputs[node] if each not in seen]
            seen.update(fresh)
            queue += fresh
        return queue

    def used_by(self, roots: Sequence[Expression], parts: Iterable[Expression]) -> list[SymbolNode]:
        """What the parts of some whole expressions name, or call without naming."""
        implied = (node for root in roots for node in self._members(root, _USED_BY_STATEMENTS))
        return [*(node for part in parts for node in self._used_by(part)), *implied]

    def deciding(self, roots: Sequence[Expression]) -> list[SymbolNode]:
        """As `used_by`, less what cannot affect the expressions' own types."""
        parts = [part for root in roots for part in get_subexpressions(root)]
        idle = {
            inner
            for part in parts
            if isinstance(part, CallExpr) and self._ignores_arguments(part.callee)
            for argument in part.args
            for inner in get_subexpressions(argument)
        }
        return self.used_by(roots, (part for part in parts if part not in idle))

    def applied(self, decorators: Iterable[Expression]) -> list[SymbolNode]:
        """The `__call__` of each decorator that is an object."""
        return [node for each in decorators for node in self._members(each, ("__call__",))]

    def classes_of(self, expressions: Iterable[Expression]) -> list[TypeInfo]:
        types = (self._types[each] for each in expressions if each in self._types)
        return list(dict.fromkeys(info for typ in types for info in _classes(typ)))

    def _inputs_of(self, node: SymbolNode) -> Iterator[SymbolNode]:
        if isinstance(node, OverloadedFuncDef):
            yield from node.items
        elif isinstance(node, TypeInfo):
            yield from _members(node, _CONSTRUCTORS)
        elif isinstance(node, Decorator):
            yield node.func
            if not _is_erased(node.var.type):
                yield from self.deciding(node.original_decorators)
                yield from self.applied(node.original_decorators)
        elif isinstance(node, Var) and not _is_erased(node.type):
            yield from self.deciding(self._index.values.get(node, []))

    def _used_by(self, part: Expression) -> Iterator[SymbolNode]:
        if isinstance(part, RefExpr) and part.node:
            yield part.node
        elif isinstance(part, MemberExpr):
            yield from self._members(part.expr, (part.name,))
        elif isinstance(part, SuperExpr) and part.info:
            for base in part.info.mro[1:]:
                yield from _members(base, (part.name,))
        elif isinstance(part, CallExpr):
            callee = get_proper_type(self._types.get(part.callee))
            is_class = isinstance(callee, TypeType) or _is_type_object(callee)
            yield from self._members(part.callee, _CONSTRUCTORS if is_class else ("__call__",))
        elif isinstance(part, IndexExpr):
            yield from self._members(part.base, ("__getitem__", "__setitem__", "__delitem__"))
        elif isinstance(part, OpExpr):
            yield from self._operators([part.op], [part.left, part.right])
        elif isinstance(part, ComparisonExpr):
            yield from self._operators(part.operators, part.operands)
        elif isinstance(part, UnaryExpr) and part.op in unary_op_methods:
            yield from self._members(part.expr, (unary_op_methods[part.op],))
        elif isinstance(part, AwaitExpr):
            yield from self._members(part.expr, ("__await__",))

    def _operators(self, signs: list[str], operands: list[Expression]) -> Iterator[SymbolNode]:
        methods = [op_methods.get(sign.removeprefix("not "), "") for sign in signs]
        methods += [reverse_op_methods.get(method, "") for method in methods]
        for operand in operands:
            yield from self._members(operand, methods)

    def _members(self, owner: Expression, names: Sequence[str]) -> list[SymbolNode]:
        return [node for info in self.classes_of([owner]) for node in _members(info, names)]

    def _ignores_arguments(self, callee: Expression) -> bool:
        """Whether the result of calling it has one type, whatever it is given."""
        nodes = list(self._used_by(callee)) if isinstance(callee, RefExpr) else []
        return _is_erased(self._types.get(callee)) or (bool(nodes) and all(map(_is_plain, nodes)))


def _is_plain(node: SymbolNode) -> bool:
    if isinstance(node, TypeInfo):
        return not node.type_vars and node.fullname != "builtins.type"
    if not isinstance(node, (Decorator, FuncDef)):
        return False
    typ = get_proper_type(node.type)
    return typ is None or (isinstance(typ, CallableType) and not typ.variables)


def _is_erased(typ: Type | None) -> bool:
    """`Any` carries nothing of a fix, unless an error put it there."""
    typ = get_proper_type(typ)
    while isinstance(typ, AnyType) and typ.source_any:
        typ = typ.source_any
    return isinstance(typ, AnyType) and typ.type_of_any != TypeOfAny.from_error


def _is_type_object(typ: Type | None) -> bool:
    typ = get_proper_type(typ)
    return isinstance(typ, FunctionLike) and typ.is_type_obj()


def _classes(typ: Type) -> list[TypeInfo]:
    typ = get_proper_type(typ)
    if isinstance(typ, UnionType):
        return [info for item in typ.items for info in _classes(item)]
    if isinstance(typ, TypeVarType):
        return _classes(typ.upper_bound)
    if isinstance(typ, TypeType):
        return _classes(typ.item)
    if isinstance(typ, FunctionLike):
        return [typ.type_object()] if typ.is_type_obj() else []
    typ = getattr(typ, "partial_fallback", typ)  # A named tuple has methods too.
    return [typ.type] if isinstance(typ, Instance) else []


def _members(info: TypeInfo, names: Sequence[str]) -> list[SymbolNode]:
    return [symbol.node for name in names if (symbol := info.get(name)) and symbol.node]
