"""Helpers like `run(fn, *args, **kwargs)`, which call a function on their caller's behalf."""

import ast
from dataclasses import replace

from paramspec_lint.analysis.code import annotations, calls
from paramspec_lint.analysis.code.exits import is_generator
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.forwarding import facts
from paramspec_lint.analysis.forwarding.facts import Effect, Parameters, obstacle
from paramspec_lint.analysis.forwarding.routes import (
    is_parameter,
    passes_arguments_on,
    wrapper_roles,
)
from paramspec_lint.analysis.forwarding.wrappers import (
    MOST_CASTS,
    Wrapper,
    analyse_wrapper,
    relied_on,
)
from paramspec_lint.analysis.sites import evidence
from paramspec_lint.analysis.sites.forms import Declared
from paramspec_lint.analysis.sites.site import Kind, Site
from paramspec_lint.model import types
from paramspec_lint.model.types import ANY, ELLIPSIS, Type, Variable
from paramspec_lint.source import hints, tree


def helper_site(function: Scope, subject: ast.arg) -> Site | None:
    if subject is function.receiver or subject.arg == "self" or hints.names_a_class(subject.arg):
        return None
    # Under another decorator, its signature is not the one that callers see.
    if not (
        calls.is_faithful(function)
        or function.has_decorator("contextmanager", "asynccontextmanager")
    ):
        return None
    name = subject.arg
    is_passed = hints.may_name_a_function(name) or "Callable" in ast.unparse(subject)
    if not (function.mentions(f"{name}(") or (is_passed and function.mentions(f"{name},"))):
        return None
    takes = annotations.parameter_type(function, subject)
    is_typed = any(types.arguments_of(m, "Callable") for m in types.members(takes or ANY))
    if not (is_typed or (types.is_loose(takes) and _is_plain_function(function, subject))):
        return None
    roles = replace(wrapper_roles(function, is_parameter(function, subject)), named=())
    if not passes_arguments_on(roles):
        return None
    wrapper = analyse_wrapper(roles)
    if not (roles.kwargs or types.R in types.variables(wrapper.effect.result.gives)):
        return None
    effect = replace(outer_effect(wrapper), barrier=evidence.other_values(function, subject))
    declared = Declared(takes, declared_call(function))
    return Site(Kind.HELPER, function, effect, declared, declared, subject, forwarder=wrapper)


def _is_plain_function(function: Scope, subject: ast.arg) -> bool:
    """Not a model or some other object that can be called, and is also used as what it is."""
    holders = [scope.parents[use] for use, scope in function.uses(subject.arg)]
    attributes = {holder.attr for holder in holders if isinstance(holder, ast.Attribute)}
    is_only_called = all(
        isinstance(holder, ast.Attribute | ast.FormattedValue)
        or (isinstance(holder, ast.Call) and tree.is_name(holder.func, subject.arg))
        for holder in holders
    )
    is_named = hints.may_name_a_function(subject.arg)
    return attributes <= evidence.FUNCTION_ATTRIBUTES and (is_only_called or is_named)


def outer_effect(wrapper: Wrapper) -> Effect:
    """The effect of a wrapper whose own signature is the one that callers see."""
    scope, effect = wrapper.scope, replace(wrapper.effect, whole=False)
    arguments = scope.arguments
    reason = None
    if arguments.kwonlyargs:
        reason = obstacle(arguments.kwonlyargs[0], scope, "cannot stand beside a ParamSpec")
    elif len(wrapper.peeks) > MOST_CASTS:
        reason = facts.obstacle_around(wrapper.peeks[0], "looks inside the arguments")
    for variadic in filter(None, (arguments.vararg, arguments.kwarg)):
        if not types.is_loose(annotations.parameter_type(scope, variadic)) and not _param_spec(
            scope
        ):
            reason = obstacle(variadic, scope, "is already annotated")
    if reason and not effect.parameters.obstacle:
        effect = replace(effect, parameters=Parameters(obstacle=reason))
    # Overloads can still say a result that depends on the function's.
    if wrapper.needs_bare_return and types.R not in types.variables(effect.result.gives):
        reason = obstacle(
            scope.definition, scope, "can end without a `return` that checkers accept"
        )
        effect = replace(effect, result=facts.unknown_result(reason))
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
