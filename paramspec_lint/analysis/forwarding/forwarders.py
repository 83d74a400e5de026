"""A helper or a `__call__`: a wrapper whose own signature is the one that callers see."""

import ast
from dataclasses import replace

from paramspec_lint.analysis.code import annotations
from paramspec_lint.analysis.code.exits import is_generator
from paramspec_lint.analysis.code.obstacles import obstacle_around, obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.forwarding.wrappers import (
    MOST_CASTS,
    Wrapper,
    relied_on,
)
from paramspec_lint.model import effects, types
from paramspec_lint.model.effects import Effect, Parameters
from paramspec_lint.model.types import ANY, ELLIPSIS, Type, Variable


def outer_effect(wrapper: Wrapper) -> Effect:
    """The effect of a wrapper whose own signature is the one that callers see."""
    scope, effect = wrapper.scope, replace(wrapper.effect, whole=False)
    arguments = scope.arguments
    reason = None
    if arguments.kwonlyargs:
        reason = obstacle_at(arguments.kwonlyargs[0], scope, "cannot stand beside a ParamSpec")
    elif len(wrapper.peeks) > MOST_CASTS:
        reason = obstacle_around(wrapper.peeks[0], "looks inside the arguments")
    for variadic in filter(None, (arguments.vararg, arguments.kwarg)):
        if not types.is_loose(annotations.parameter_type(scope, variadic)) and not _param_spec(
            scope
        ):
            reason = obstacle_at(variadic, scope, "is already annotated")
    if reason and not effect.parameters.obstacle:
        effect = replace(effect, parameters=Parameters(obstacle=reason))
    # Overloads can still say a result that depends on the function's.
    if wrapper.needs_bare_return and types.R not in types.variables(effect.result.gives):
        reason = obstacle_at(
            scope.definition, scope, "can end without a `return` that checkers accept"
        )
        effect = replace(effect, result=effects.unknown_result(reason))
    elif len(wrapper.inspected) > MOST_CASTS:
        effect = replace(effect, result=relied_on(wrapper.inspected))
    return effect


def _param_spec(function: Scope) -> Variable | None:
    vararg = function.arguments.vararg
    declared = annotations.parameter_type(function, vararg) if vararg else None
    found = types.variables(declared) if declared else []
    return found[0] if found and found[0].is_param_spec else None


def declared_call(function: Scope) -> Type | None:
    """What a function's own annotations say of calling it with `*args, **kwargs`."""
    result = annotations.return_type(function)
    if result is None and not _param_spec(function):
        return None
    if isinstance(function.node, ast.AsyncFunctionDef) and not is_generator(function):
        result = types.coroutine(result or ANY)
    return types.function(_param_spec(function) or ELLIPSIS, result or ANY)
