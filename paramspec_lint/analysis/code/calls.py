"""Match a call to the project function that it runs."""

import ast

from paramspec_lint.analysis.code.imports import imported_definition
from paramspec_lint.analysis.code.names import Defined, Instance, decorator_names, member, resolve
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.index.imports import Symbol
from paramspec_lint.model import standard
from paramspec_lint.source import tree


def function_behind(node: ast.expr, scope: Scope) -> Defined | None:
    """The function whose body runs when this expression is called, if that is certain."""
    found = resolve(node, scope)
    if isinstance(found, Instance):
        found = member(found.of, "__call__")
    if isinstance(found, Defined) and found.scope.is_function and is_faithful(found.scope):
        return found
    return None


def may_decorate(callee: object, scope: Scope) -> bool:
    """Return False if the index knows it for no decorator. No other file is parsed to tell."""
    while isinstance(callee, ast.Call):
        callee = callee.func
    assert isinstance(callee, ast.expr)
    symbol = imported_definition(callee, scope)
    if symbol is None and isinstance(found := resolve(callee, scope), Defined):
        symbol = Symbol(found.scope.module.path, found.scope.qualified_name)
    return symbol is None or scope.module.index.may_decorate(*symbol)


def is_faithful(function: Scope) -> bool:
    return all(name in standard.FAITHFUL for name in decorator_names(function))


def open_parameters(callee: Defined) -> list[ast.arg]:
    """The positional parameters that a caller fills."""
    return tree.positional(callee.scope.arguments)[callee.bound :]


def parameter_for(argument: ast.expr, call: ast.Call, callee: Defined) -> ast.arg | None:
    """The named parameter that receives one argument of a call."""
    for given, parameter in zip(call.args, open_parameters(callee), strict=False):
        if isinstance(given, ast.Starred):
            break
        if given is argument:
            return parameter
    keyword = next((keyword.arg for keyword in call.keywords if keyword.value is argument), None)
    named = tree.named_parameters(callee.scope.arguments)
    return next((parameter for parameter in named if parameter.arg == keyword), None)


def given_arguments(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def receiving_call(node: ast.expr, scope: Scope) -> ast.Call | None:
    """The call to which an expression is passed whole, as one argument."""
    holder = scope.parents.get(node)
    if isinstance(holder, ast.keyword) and holder.arg:
        holder = scope.parents[holder]
    return holder if isinstance(holder, ast.Call) and holder.func is not node else None
