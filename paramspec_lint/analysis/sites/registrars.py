"""Functions like `register(name=None, fn=None)`, which take the function in either place or later.

Their branches call each other, so each is taken to give the function back while it is checked.
"""

import ast

from paramspec_lint.analysis.code import calls
from paramspec_lint.analysis.code.exits import flow_of, is_generator
from paramspec_lint.analysis.code.names import Defined, is_call_to, without_cast
from paramspec_lint.analysis.code.narrowing import Trait
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import only_value, reaching
from paramspec_lint.analysis.forwarding.facts import IDENTITY
from paramspec_lint.analysis.sites.forms import Declared
from paramspec_lint.analysis.sites.site import Kind, Site
from paramspec_lint.model.types import ANY
from paramspec_lint.source import hints, tree

_MOST_FUNCTIONS = 5


def _returned(function: Scope) -> list[ast.expr] | None:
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
    return _Proof().holds_for(function, parameter)


class _Proof:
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
        values = _returned(function) if len(self._assumed) <= _MOST_FUNCTIONS else None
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


def _decorators_behind(value: ast.expr, function: Scope) -> list[Defined | None]:
    nodes = (
        [r.binding.node for r in reaching(value, function)] if isinstance(value, ast.Name) else []
    )
    if not nodes:
        return [calls.function_behind(value, function)]
    return [Defined(function.child(n)) if isinstance(n, ast.FunctionDef) else None for n in nodes]


def registrar_site(function: Scope) -> Site | None:
    own = [p for p in tree.positional(function.arguments) if p is not function.receiver]
    if len(own) != 2 or function.arguments.vararg or not hints.may_name_a_function(own[1].arg):
        return None
    first, second = own
    is_bare = not (first.annotation or second.annotation or function.return_annotation)
    has_overloads = len(function.outer.bindings.get(function.name, [])) > 1
    if not (is_bare or has_overloads) or not function.mentions(f"callable({first.arg})"):
        return None
    if not (
        tree.is_none(tree.default_of(function.arguments, second)) and gives_back(function, second)
    ):
        return None
    flow, inner = flow_of(function), set()
    for value in _returned(function) or ():
        if Trait.NONE not in flow.traits(value, second.arg):
            continue
        if not flow.traits(value, first.arg) & {Trait.NONE, Trait.NOT_CALLABLE}:
            if not _Proof().is_argument(value, first, function):
                return None
            continue
        for decorator in _decorators_behind(value, function):
            taken = calls.open_parameters(decorator) if decorator else []
            if not (decorator and len(taken) == 1 and gives_back(decorator.scope, taken[0])):
                return None
            inner |= {decorator.scope} if decorator.scope.parent is function else set()
    return Site(
        Kind.OPTIONAL,
        function,
        IDENTITY,
        Declared(),
        Declared(),
        first,
        option=ANY,
        alternative=second,
        parts=frozenset(inner),
    )
