"""The type of an expression, where it is plain from the expression alone."""

import ast

from paramspec_lint.analysis.code import annotations, calls
from paramspec_lint.analysis.code.names import Defined, External, decorator_names, lineage, resolve
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.model import standard, types
from paramspec_lint.model.types import ANY, NONE, Standard, Type, Written
from paramspec_lint.source import tree

_STR, _BOOL = Standard("str"), Standard("bool")
_PLAIN_CLASS_DECORATORS = {"dataclasses.dataclass", "typing.final"}
_STR_METHODS = frozenset(
    {"join", "format", "upper", "lower", "strip", "lstrip", "rstrip", "title", "replace"}
)


def evident_type(node: ast.expr, scope: Scope) -> Type | None:
    if isinstance(node, ast.Constant):
        name = type(node.value).__name__
        return NONE if node.value is None else standard.CALL_RESULTS.get(f"builtins.{name}")
    if isinstance(node, ast.JoinedStr):
        return _STR
    if isinstance(node, ast.UnaryOp):
        is_number = isinstance(node.operand, ast.Constant)
        if isinstance(node.op, ast.Not):
            return _BOOL
        return evident_type(node.operand, scope) if is_number else None
    if isinstance(node, ast.Compare):
        # `==` and `<` may be overloaded to give anything.
        plain = all(isinstance(op, ast.Is | ast.IsNot | ast.In | ast.NotIn) for op in node.ops)
        return _BOOL if plain else None
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod):
        return _STR if tree.string_value(node.left) is not None else None
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        # Both sides, since another class may take over with `__radd__`.
        is_text = evident_type(node.right, scope) == _STR == evident_type(node.left, scope)
        return _STR if is_text else None
    if isinstance(node, ast.Set | ast.SetComp):
        return types.generic("set", ANY)
    if isinstance(node, ast.Dict | ast.DictComp):
        keys = node.keys if isinstance(node, ast.Dict) else []
        named = keys and all(tree.string_value(key) is not None for key in keys)
        return types.generic("dict", _STR if named else ANY, ANY)
    return _call_result(node, scope) if isinstance(node, ast.Call) else None


def _call_result(call: ast.Call, scope: Scope) -> Type | None:
    if isinstance(call.func, ast.Attribute) and call.func.attr in _STR_METHODS:
        return _STR if evident_type(call.func.value, scope) == _STR else None
    callee = resolve(call.func, scope)
    if isinstance(callee, External):
        return standard.CALL_RESULTS.get(callee.name)
    function = calls.function_behind(call.func, scope)
    if function is None:
        return instance_type(call, scope)
    declared = annotations.return_type(function.scope)
    if declared is None or types.is_loose(declared) or types.variables(declared):
        return None
    if not types.is_portable(declared) or _has_overloads(function.scope):
        return None
    # The annotation may be one that the next run writes, and the answer must not change then.
    if function.scope.arguments.vararg or types.arguments_of(declared, "Callable"):
        return None
    is_async = isinstance(function.scope.node, ast.AsyncFunctionDef)
    return types.coroutine(declared) if is_async else declared


def _has_overloads(function: Scope) -> bool:
    return len(function.outer.bindings.get(function.name, [])) > 1


def instance_type(node: ast.expr, scope: Scope, may_be_callable: bool = False) -> Type | None:
    """The class that a call makes, if an annotation in the module being analysed can name it."""
    is_for_plugin = not scope.module.project.is_for_annotations
    if not isinstance(node, ast.Call) or not (scope.module.is_home or is_for_plugin):
        return None
    root = node.func
    while isinstance(root, ast.Attribute):
        root = root.value
    if not isinstance(root, ast.Name) or scope.owner(root.id) is not scope.module.scope:
        return None
    cls = resolve(node.func, scope)
    if not (isinstance(cls, Defined) and cls.scope.is_class and _is_ordinary(cls.scope)):
        return None
    if "__call__" in cls.scope.bindings and not may_be_callable:
        return None
    if is_for_plugin:
        return Written(cls.scope.name, meaning=annotations.class_named(node.func, scope))
    is_alias = tree.last_name(node.func) != cls.scope.name
    return None if is_alias else Written(ast.unparse(node.func), frozenset({root.id}))


def _is_ordinary(cls: Scope) -> bool:
    """Not generic, and sure to make an instance of itself."""
    assert isinstance(cls.node, ast.ClassDef)
    if any(isinstance(base, ast.Subscript) for base in cls.node.bases):
        return False
    if tree.type_parameters(cls.node) or {*decorator_names(cls)} - _PLAIN_CLASS_DECORATORS:
        return False
    return not any(
        isinstance(base, Defined) and "__new__" in base.scope.bindings for base in lineage(cls)
    )
