"""Places that take a value of any type, since no annotation speaks of them. They need no cast."""

import ast

from paramspec_lint.analysis.code import annotations, calls
from paramspec_lint.analysis.code.names import Defined
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import reaching
from paramspec_lint.analysis.forwarding.routes import Roles
from paramspec_lint.model import types
from paramspec_lint.source import tree


def is_untyped(node: ast.expr, scope: Scope, roles: Roles) -> bool:
    """Whether a value, or a place to store one, belongs to a parameter that stays `Any`."""
    if isinstance(node, ast.Attribute | ast.Subscript):
        return is_untyped(node.value, scope, roles)
    if isinstance(node, ast.Call):
        return is_untyped(node.func, scope, roles)
    if not isinstance(node, ast.Name) or roles.is_subject(node, scope):
        return False
    is_as_given = all(isinstance(reach.binding.node, ast.arg) for reach in reaching(node, scope))
    return is_as_given and is_untyped_parameter(node, scope)


def is_untyped_parameter(name: ast.Name, scope: Scope) -> bool:
    owner = scope.owner(name.id)
    if not (owner and owner.is_function):
        return False
    return any(
        parameter.arg == name.id
        and annotations.parameter_type(owner, parameter) in (None, types.ANY)
        for parameter in tree.named_parameters(owner.arguments)
        if parameter is not owner.receiver
    )


def is_unchecked_argument(use: ast.expr, scope: Scope, roles: Roles) -> bool:
    """Whether it is passed, whole or unpacked, to something that accepts any type."""
    holder = scope.parents[use]
    call = scope.parents[holder] if isinstance(holder, ast.Starred | ast.keyword) else holder
    if not isinstance(call, ast.Call) or call.func is use:
        return False
    if is_untyped(call.func, scope, roles):
        return True
    callee = calls.function_behind(call.func, scope)
    if callee is None or _may_be_rewritten(callee.scope):
        return False
    parameter = calls.parameter_for(use, call, callee)
    reached = [parameter] if parameter else _beyond_named(call, callee)
    return all(types.is_loose(annotations.parameter_type(callee.scope, p)) for p in reached)


def _may_be_rewritten(function: Scope) -> bool:
    index, path = function.module.index, function.module.path
    return not index.is_installed(path) and function.qualified_name in index.candidates(path)


def _beyond_named(call: ast.Call, callee: Defined) -> list[ast.arg]:
    """The parameters that no argument of a call is seen to fill."""
    filled = {calls.parameter_for(given, call, callee) for given in calls.given_arguments(call)}
    parameters = tree.all_parameters(callee.scope.arguments)[callee.bound :]
    return [parameter for parameter in parameters if parameter not in filled]
