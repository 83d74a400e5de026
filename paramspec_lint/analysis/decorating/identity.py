"""Prove that a function returns its argument, also through others that call it back.

Each function is taken to do so while it is checked.
"""

import ast

from paramspec_lint.analysis.code import calls
from paramspec_lint.analysis.code.exits import flow_of, is_generator
from paramspec_lint.analysis.code.imports import without_cast
from paramspec_lint.analysis.code.names import is_call_to
from paramspec_lint.analysis.code.narrowing import Trait
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import only_value, reaching
from paramspec_lint.source import tree

_MOST_FUNCTIONS = 5


def always_returned(function: Scope) -> list[ast.expr] | None:
    """None unless every path returns a value."""
    flow = flow_of(function)
    values = [node.value for node in flow.returns]
    if (
        flow.end
        or None in values
        or is_generator(function)
        or isinstance(function.node, ast.AsyncFunctionDef)
    ):
        return None
    return [branch for value in values if value for branch in tree.branches(value)]


def gives_back(function: Scope, parameter: ast.arg) -> bool:
    """Whether a function returns this argument whenever it is given one."""
    return Proof().holds_for(function, parameter)


class Proof:
    def __init__(self) -> None:
        self._assumed: set[ast.arg] = set()
        self._is_grounded = False
        """Some path returns the argument itself, and does not only pass it round."""

    def holds_for(self, function: Scope, parameter: ast.arg) -> bool:
        return self._follows(function, parameter) and self._is_grounded

    def _follows(self, function: Scope, parameter: ast.arg) -> bool:
        if parameter in self._assumed:
            return True
        self._assumed.add(parameter)
        values = always_returned(function) if len(self._assumed) <= _MOST_FUNCTIONS else None
        given = [
            v for v in values or () if Trait.NONE not in flow_of(function).traits(v, parameter.arg)
        ]
        return bool(given) and all(self.is_argument(v, parameter, function) for v in given)

    def is_argument(self, value: ast.expr, parameter: ast.arg, function: Scope) -> bool:
        value = without_cast(value, function)
        if isinstance(assigned := only_value(value, function)[0], ast.Call):
            value = assigned if assigned in function.parents else value
        if isinstance(value, ast.Call) and is_call_to(value, function, "functools.update_wrapper"):
            value = value.args[0] if value.args else value
        if not isinstance(value, ast.Call):
            self._is_grounded = True
            return _is_parameter(value, parameter, function)
        for argument in calls.given_arguments(value):
            if _is_parameter(argument, parameter, function):
                callee = calls.function_behind(value.func, function)
                target = callee and calls.parameter_for(argument, value, callee)
                return bool(callee and target and self._follows(callee.scope, target))
        return False


def _is_parameter(node: ast.expr, parameter: ast.arg, function: Scope) -> bool:
    found = reaching(node, function) if isinstance(node, ast.Name) else []
    return [reach.binding.node for reach in found] == [parameter]
