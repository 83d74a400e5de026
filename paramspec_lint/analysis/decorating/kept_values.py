"""The type of what a descriptor gives: its function's result, fresh or read back from a cache."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from paramspec_lint.analysis.code.evident import evident_type
from paramspec_lint.analysis.code.names import attribute_stores, callee_name, is_call_to
from paramspec_lint.analysis.code.scopes import Scope, Use, position
from paramspec_lint.analysis.code.tracking import conditions_over, only_value
from paramspec_lint.analysis.decorating.binding import is_self, method_of
from paramspec_lint.analysis.decorating.lookups import values_behind
from paramspec_lint.analysis.decorating.stored import StoredFunction
from paramspec_lint.model import types
from paramspec_lint.model.types import ANY, NEVER, R, Type
from paramspec_lint.source import tree

_NONE = ast.Constant(None)


class CacheSlot(NamedTuple):
    """A place for a value, in words that are the same in each of the descriptor's methods."""

    holder: str
    key: str


class Read(NamedTuple):
    slot: CacheSlot
    default: ast.expr | None = None
    """What it gives while the slot is empty."""


class KeptValues:
    def __init__(self, stored: StoredFunction, getter: Scope) -> None:
        self._stored = stored
        self._getter = getter
        self._open: set[CacheSlot] = set()

    def is_result(self, node: ast.AST) -> bool:
        """Whether this calls the function with the instance or its class, or bound to one."""
        match node:
            case ast.Call(ast.Call(ast.Attribute(function, "__get__")), [], []):
                return self._stored.is_read(function, self._getter)
            case ast.Call(function, [argument], []) if not isinstance(argument, ast.Starred):
                return self._stored.is_read(function, self._getter)
        return False

    def type_of(self, value: ast.AST, use: ast.expr) -> Type:
        """`use` is the value itself, or a variable that holds it."""
        getter = self._getter
        if isinstance(value, ast.NamedExpr):
            return self._type_at(value.value)
        if self.is_result(value):
            return R
        if not isinstance(value, ast.expr):
            return ANY
        read = _read(value, getter)
        if read is None:
            return evident_type(value, getter) or ANY
        if read.default is None or _is_ruled_out(read.default, value, use, getter):
            return self._type_in(read.slot, value)
        return types.union([self._type_in(read.slot, value), self._type_at(read.default)])

    def _type_at(self, use: ast.expr) -> Type:
        if use is _NONE:
            return types.NONE
        return types.union(self.type_of(value, use) for value in values_behind(use, self._getter))

    def _type_in(self, slot: CacheSlot, read: ast.expr) -> Type:
        if slot in self._open:
            return NEVER
        own = [value for value, _ in _writes(slot, self._getter)]
        if not (own and self._is_private(slot) and self._is_filled(slot, own, read)):
            return ANY
        self._open.add(slot)
        found = [self._type_at(value) for value in own]
        self._open.discard(slot)
        methods = (m for m in self._stored.cls.definitions if m.receiver and m is not self._getter)
        foreign = [write for method in methods for write in _writes(slot, method)]
        is_mixed = any(not self._is_harmless(slot, *write) for write in foreign)
        return types.union([*found, *([ANY] if is_mixed else [])])

    def _is_private(self, slot: CacheSlot) -> bool:
        """Whether each decorated function has a slot of its own."""
        if slot.holder == "<self>" or slot.key == "<self>":
            return True
        constructor = self._stored.constructor
        if name := _own_attribute(slot.holder):
            stores = attribute_stores(self._stored.cls, name)
            if any(m is constructor and isinstance(v, ast.Dict | ast.Call) for v, m in stores):
                return True
        return any(map(self._varies, _own_attributes_in(slot.key)))

    def _varies(self, attribute: str) -> bool:
        """Whether an attribute of the descriptor comes from the arguments that it is given."""
        stores = attribute_stores(self._stored.cls, attribute)
        is_copied = attribute in ("__name__", "__qualname__") and self._stored.copies_metadata
        is_given = any(value and tree.names_in(value) for value, _ in stores)
        return is_given or is_copied or attribute in self._stored.attributes

    def _is_filled(self, slot: CacheSlot, writes: list[ast.expr], read: ast.expr) -> bool:
        """The descriptor's own attribute starts as a placeholder, which must not get out."""
        if slot.holder != "<self>":
            return True
        getter = self._getter
        tests = [test for node in (*writes, read) for test in conditions_over(node, getter)]
        looked_at = (n for test in tests for n in ast.walk(test) if isinstance(n, ast.expr))
        is_tested = any((found := _read(n, getter)) and found.slot == slot for n in looked_at)
        return is_tested or not tests

    def _is_harmless(self, slot: CacheSlot, value: ast.expr, method: Scope) -> bool:
        """An assignment that is kept as it is counts as one to any attribute of that type."""
        if method is self._stored.constructor:
            return slot.holder == "<self>"
        if method is not method_of(self._stored.cls, "__set__"):
            return False
        given = tree.positional(method.arguments)[-1].arg
        return tree.is_name(value, given) and len(method.all_bindings_of(given)) == 1


def _words(node: ast.expr, method: Scope) -> str:
    node = only_value(node, method)[0]
    if is_self(node, method):
        return "<self>"
    if any(tree.is_name(node, p.arg) for p in tree.positional(method.arguments)[1:2]):
        return "<instance>"
    if isinstance(node, ast.Call) and is_call_to(node, method, "builtins.vars") and node.args:
        return _words(node.args[0], method)
    if isinstance(node, ast.Attribute):
        holder = _words(node.value, method)
        return holder if node.attr == "__dict__" else f"{holder}.{node.attr}"
    receiver = method.receiver.arg if method.receiver else ""
    return ast.unparse(node).replace(f"{receiver}.", "<self>.")


def _own_attribute(words: str) -> str:
    name = words.removeprefix("<self>.")
    return name if name != words and name.isidentifier() else ""


def _own_attributes_in(words: str) -> list[str]:
    return re.findall(r"<self>\.(\w+)", words)


def _slot(holder: ast.expr, key: ast.expr, method: Scope) -> CacheSlot:
    return CacheSlot(_words(holder, method), _words(key, method))


def _read(node: ast.expr, method: Scope) -> Read | None:
    if isinstance(node, ast.Subscript):
        return Read(_slot(node.value, node.slice, method))
    if isinstance(node, ast.Attribute):
        return Read(CacheSlot(_words(node.value, method), repr(node.attr)))
    if not isinstance(node, ast.Call) or node.keywords:
        return None
    match callee_name(node, method), node.func, node.args:
        case "builtins.getattr", _, [holder, key, *default]:
            return Read(_slot(holder, key, method), next(iter(default), None))
        case _, ast.Attribute(holder, "get"), [key, *default]:
            return Read(_slot(holder, key, method), next(iter(default), _NONE))
        case _, ast.Attribute(holder, "setdefault"), [key, _]:
            return Read(_slot(holder, key, method))
    return None


def _writes(slot: CacheSlot, method: Scope) -> Iterator[Use]:
    for node in method.statements:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            if Read(slot) in (_read(target, method) for target in tree.targets_of(node)):
                yield node.value, method
    for call in method.nodes(ast.Call):
        match call.func, call.args:
            case ast.Name("setattr") | ast.Attribute(_, "__setattr__"), [holder, key, value]:
                yield from [(value, method)] if _slot(holder, key, method) == slot else []
            case ast.Attribute(holder, "setdefault"), [key, value]:
                yield from [(value, method)] if _slot(holder, key, method) == slot else []


def _is_ruled_out(default: ast.expr, read: ast.expr, use: ast.expr, getter: Scope) -> bool:
    """Whether a variable that got `default` from an empty slot cannot have it at `use`."""
    if not isinstance(use, ast.Name):
        return False
    start = getter.statement_of(read)
    for branch in getter.nodes(ast.If):
        blocks = _by_default(branch, use.id, default)
        if blocks is None or position(branch) < position(start):
            continue
        empty, filled = blocks
        if getter.statement_of(use) in tree.statements(filled):
            return True
        follows = branch is start or getter.parents[branch] is getter.parents.get(start or use)
        is_past = position(use) > position(branch) and not _holds(empty, use, getter)
        if follows and is_past and _replaces(empty, use.id):
            return True
    return False


def _holds(block: list[ast.stmt], node: ast.expr, scope: Scope) -> bool:
    return scope.statement_of(node) in tree.statements(block)


def _by_default(
    branch: ast.If, name: str, default: ast.expr
) -> tuple[list[ast.stmt], list[ast.stmt]] | None:
    """The blocks that run when the variable holds the default, and when it does not."""
    match branch.test:
        case ast.Compare(ast.Name(found) | ast.NamedExpr(ast.Name(found)), [op], [other]):
            if found == name and ast.dump(other) == ast.dump(default):
                is_same = isinstance(op, ast.Is | ast.Eq)
                return (branch.body, branch.orelse) if is_same else (branch.orelse, branch.body)
    return None


def _replaces(block: list[ast.stmt], name: str) -> bool:
    """Whether a block is sure to leave, or to give a variable another value."""
    for node in block:
        if isinstance(node, ast.Return | ast.Raise):
            return True
        if isinstance(node, ast.Assign) and any(tree.is_name(t, name) for t in node.targets):
            return True
        if isinstance(node, ast.With) and _replaces(node.body, name):
            return True
    return False
