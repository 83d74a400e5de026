"""Check that a rewritten module is the same program once its typing is taken away."""

import ast
from collections.abc import Sequence
from typing import NamedTuple

from paramspec_lint.source import tree
from paramspec_lint.source.text import SourceText, first_line, last_line

_TYPING_MODULES = ("typing", "typing_extensions", "collections.abc")
_TYPES_IN = {
    "contextlib": ("AbstractContextManager", "AbstractAsyncContextManager"),
    "types": ("FunctionType", "CoroutineType"),
    "asyncio": ("Future", "Task"),
    "concurrent.futures": ("Future",),
}
_TYPING_FIELDS = {"annotation", "returns", "type_params", "type_comment", "type_ignores"}


class Version(NamedTuple):
    source: SourceText
    node: ast.Module


def first_difference(old: Version, new: Version, cast_names: frozenset[str]) -> int | None:
    """The line of the old text at which the two programs part, if they do."""
    stack: list[tuple[object, object, int]] = [(old.node, new.node, 1)]
    while stack:
        left, right, line = stack.pop()
        left, right = (_unannotated(_uncast(side, cast_names)) for side in (left, right))
        line = getattr(left, "lineno", line)
        if type(left) is not type(right):
            return line
        if isinstance(left, list) and isinstance(right, list):
            left, right = _without_typing(left), _without_typing(right)
            if len(left) != len(right):
                return line
            stack += [(first, second, line) for first, second in zip(left, right, strict=True)]
        elif _only_drops_unused_names(left, right, new.node):
            continue
        elif isinstance(left, ast.AST) and isinstance(right, ast.AST):
            if not _has_same_text(left, right, old.source, new.source):
                stack += [(_field(left, name), _field(right, name), line) for name in left._fields]
        elif left != right:
            return line
    return None


def _only_drops_unused_names(left: object, right: object, module: ast.Module) -> bool:
    if not (isinstance(left, ast.ImportFrom) and isinstance(right, ast.ImportFrom)):
        return False
    before, after = ({(a.name, a.asname) for a in _program_names(side)} for side in (left, right))
    if (left.module, left.level) != (right.module, right.level) or not after < before:
        return False
    return {asname or name for name, asname in before - after}.isdisjoint(tree.names_in(module))


def _has_same_text(left: ast.AST, right: ast.AST, old: SourceText, new: SourceText) -> bool:
    """Most statements are untouched, and need not be walked."""
    if not (isinstance(left, ast.stmt) and isinstance(right, ast.stmt)):
        return False
    before = old.lines[first_line(left) - 1 : last_line(left)]
    after = new.lines[first_line(right) - 1 : last_line(right)]
    return left.col_offset == right.col_offset and before == after


def _field(node: ast.AST, name: str) -> object:
    if name in _TYPING_FIELDS:
        return None
    if isinstance(node, ast.ClassDef) and name == "bases":
        return [base for base in node.bases if _base_name(base) not in ("object", "Generic")]
    if isinstance(node, ast.ImportFrom) and name == "names":
        return _program_names(node)
    return getattr(node, name, None)


def _uncast(node: object, cast_names: frozenset[str]) -> object:
    while isinstance(node, ast.Call) and len(node.args) == 2 and not node.keywords:
        is_simple = tree.last_name(node.func) and not isinstance(node.func, ast.Call)
        if not (is_simple and ast.unparse(node.func) in cast_names):
            break
        node = node.args[1]
    return node


def _unannotated(node: object) -> object:
    if not (isinstance(node, ast.AnnAssign) and node.value):
        return node
    return ast.copy_location(ast.Assign([node.target], node.value), node)


def _base_name(base: ast.expr) -> str:
    return tree.last_name(tree.unsubscripted(base))


def _program_names(node: ast.ImportFrom) -> list[ast.alias]:
    if node.level:
        return node.names
    if node.module in _TYPING_MODULES:
        return []
    return [alias for alias in node.names if alias.name not in _TYPES_IN.get(node.module or "", ())]


def _without_typing(items: Sequence[object]) -> list[object]:
    return [item for item in items if not _is_typing(item)]


def _is_typing(node: object) -> bool:
    match node:
        case ast.ImportFrom():
            return not _program_names(node)
        case ast.Import(names):
            return all(alias.name in (*_TYPING_MODULES, *_TYPES_IN) for alias in names)
        case ast.If(test, body, []) if tree.is_type_checking(test):
            return all(isinstance(item, ast.AnnAssign) or _is_typing(item) for item in body)
        case ast.Assign(value=ast.Call(maker)):
            return tree.last_name(maker).endswith(("TypeVar", "ParamSpec"))
        case ast.ClassDef(_, bases) if any(_base_name(b).endswith("Protocol") for b in bases):
            return all(isinstance(item, ast.AnnAssign) or _is_stub(item) for item in node.body)
        case ast.FunctionDef() | ast.AsyncFunctionDef() if _is_stub(node):
            return any(tree.last_name(each).endswith("overload") for each in node.decorator_list)
    return False


def _is_stub(node: ast.AST) -> bool:
    match node:
        case ast.FunctionDef(body=[ast.Expr(only)]) | ast.AsyncFunctionDef(body=[ast.Expr(only)]):
            return isinstance(only, ast.Constant) and only.value is ...
    return False
