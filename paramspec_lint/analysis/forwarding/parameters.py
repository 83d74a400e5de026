"""The first fact: how the arguments that callers pass relate to those the function gets."""

import ast
from dataclasses import replace

from paramspec_lint.analysis.code import annotations, calls, usage
from paramspec_lint.analysis.code.evident import instance_type
from paramspec_lint.analysis.code.names import definition_at
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import only_value
from paramspec_lint.analysis.forwarding import escapes, rebuilt
from paramspec_lint.analysis.forwarding.bypasses import bypass
from paramspec_lint.analysis.forwarding.helper_types import declares_param_spec
from paramspec_lint.analysis.forwarding.routes import (
    Forward,
    Roles,
    Route,
    find_forwards,
)
from paramspec_lint.model import effects, types
from paramspec_lint.model.effects import Obstacle, Parameters
from paramspec_lint.model.types import ANY, Type
from paramspec_lint.source import tree


def parameters_of(roles: Roles, forwards: list[Forward], known: frozenset[str]) -> Parameters:
    """`known` are keywords that every function under the decorator is seen to have."""
    readable = [forward for forward in forwards if forward.route is not Route.OPAQUE]
    if not readable:
        reason = obstacle_at(
            forwards[0].call, forwards[0].scope, "runs it in a way that is not known"
        )
        return Parameters(obstacle=reason)
    clash = obstacle_at(
        readable[-1].call, readable[-1].scope, "passes other arguments than elsewhere"
    )
    joined = effects.join_parameters([_passed(forward, roles) for forward in readable], clash)
    reasons = [joined.obstacle, _rebound(roles), _reshaped(forwards, roles)]
    if roles.kwargs:
        reasons.append(escapes.mutation(roles.kwargs, roles.scope, [f.call for f in readable]))
    reasons.append(bypass(roles, forwards, known))
    if any(reasons):
        reasons.append(rebuilt.sure_change(roles, readable))
    found = [reason for reason in reasons if reason]
    if found:
        return Parameters(obstacle=max(found, key=lambda reason: reason.certain))
    return joined


def _rebound(roles: Roles) -> Obstacle | None:
    for name in filter(None, (roles.args, roles.kwargs)):
        for binding in roles.scope.all_bindings_of(name)[1:]:
            shown = binding.statement if isinstance(binding.statement, ast.stmt) else binding.node
            return obstacle_at(shown, binding.scope, "rebuilds the arguments")
    return None


def _reshaped(forwards: list[Forward], roles: Roles) -> Obstacle | None:
    """The code that runs the function may add keywords, or keep some for itself."""
    for forward in forwards:
        spread = any(
            tree.is_name(k.value, roles.kwargs) for k in forward.call.keywords if not k.arg
        )
        if forward.route is Route.OPAQUE and spread and len(forward.call.keywords) > 1:
            return obstacle_at(forward.call, forward.scope, "may supply a keyword")
        if spread and (option := _open_option(forward)):
            return obstacle_at(forward.call, forward.scope, f"keeps `{option}` for itself")
    return None


def _open_option(forward: Forward) -> str | None:
    """A keyword of the helper that the wrapper's callers can reach through `**kwargs`."""
    helper = calls.function_behind(forward.call.func, forward.scope)
    given = {keyword.arg for keyword in forward.call.keywords}
    options = helper.scope.arguments.kwonlyargs if helper else ()
    return next((option.arg for option in options if option.arg not in given), None)


def is_own(node: ast.expr, name: str | None, scope: Scope, roles: Roles) -> bool:
    return bool(name) and tree.is_name(node, name) and scope.owner(name or "") is roles.scope


def _passed(forward: Forward, roles: Roles) -> Parameters:
    inner = _through_helper(forward.helper) if forward.helper else Parameters()
    if inner.obstacle:
        return inner
    if forward.route is Route.PACKED:
        own = _leading([], forward, roles)
    elif reason := _spread_fault(forward, roles) or _keyword_fault(forward, roles):
        return Parameters(obstacle=reason)
    else:
        own = _leading(
            [a for a in forward.arguments if not isinstance(a, ast.Starred)], forward, roles
        )
    if inner.unchanged or own.obstacle:
        return own
    if own.unchanged and not roles.named:
        return inner
    return Parameters(
        obstacle=obstacle_at(forward.call, forward.scope, "adds arguments on the way")
    )


def _through_helper(helper: Roles) -> Parameters:
    forwards = find_forwards(helper)
    found = parameters_of(helper, forwards, frozenset()) if forwards else None
    unproven = not found or (found.obstacle and not found.obstacle.certain)
    if unproven and declares_param_spec(helper):
        return Parameters()
    reason = obstacle_at(helper.scope.definition, helper.scope, "does not call the function itself")
    return found or Parameters(obstacle=reason)


def _spread_fault(forward: Forward, roles: Roles) -> Obstacle | None:
    """Both `*args` and `**kwargs` must go through whole, or the wrapper must have neither."""
    call, scope = forward.call, forward.scope
    stars = [argument for argument in forward.arguments if isinstance(argument, ast.Starred)]
    doubles = [keyword.value for keyword in forward.keywords if keyword.arg is None]
    if bool(roles.args) != bool(roles.kwargs):
        kind = "keyword" if roles.args else "further positional"
        return obstacle_at(roles.scope.definition, roles.scope, f"accepts no {kind} arguments")
    if not roles.args and not stars and not doubles:
        return None
    last = forward.arguments[-1] if forward.arguments else None
    if len(stars) != 1 or stars[0] is not last or len(doubles) != 1:
        return obstacle_at(call, scope, "does not pass on the arguments as they came")
    pairs = ((stars[0].value, roles.args), (doubles[0], roles.kwargs))
    if not all(is_own(node, name, scope, roles) for node, name in pairs):
        return obstacle_at(call, scope, "passes rebuilt arguments")
    return None


def _keyword_fault(forward: Forward, roles: Roles) -> Obstacle | None:
    arguments = roles.scope.arguments
    own = {p.arg: p for p in roles.named if p in arguments.kwonlyargs}
    for keyword in forward.keywords:
        parameter = own.pop(keyword.arg or "", None)
        if keyword.arg and not (parameter and is_intact(keyword.value, parameter, forward, roles)):
            named = keyword.arg in {parameter.arg for parameter in roles.named}
            taken = f"{roles.kwargs}.pop(" in roles.scope.module.source.segment(
                roles.scope.definition
            )
            phrase = "passes an argument by keyword" if named else escapes.SETS
            return obstacle_at(keyword, forward.scope, phrase, certain=not (named or taken))
        if parameter and tree.default_of(arguments, parameter):
            return obstacle_at(parameter, roles.scope, "has a default that the function may lack")
    for parameter in own.values():
        return obstacle_at(parameter, roles.scope, escapes.POPS, certain=True)
    return None


def is_intact(node: ast.expr, parameter: ast.arg, forward: Forward, roles: Roles) -> bool:
    return (
        is_own(node, parameter.arg, forward.scope, roles)
        and len(roles.scope.all_bindings_of(parameter.arg)) == 1
    )


def _leading(given: list[ast.expr], forward: Forward, roles: Roles) -> Parameters:
    """Compare the arguments before `*args` with the wrapper's own named parameters."""
    arguments = roles.scope.arguments
    own = [parameter for parameter in roles.named if parameter not in arguments.kwonlyargs]
    for parameter in own:
        if tree.default_of(arguments, parameter):
            return Parameters(
                obstacle=obstacle_at(
                    parameter, roles.scope, "has a default that the function may lack"
                )
            )
    sources = [next((p for p in own if is_intact(a, p, forward, roles)), None) for a in given]
    by_position = [p for p in own if p in arguments.posonlyargs and p is not roles.receiver]
    if sources == own and not (by_position and roles.args):
        return Parameters(receiver=bool(roles.args) and own == [roles.receiver])
    if not roles.args:
        phrase = "passes other arguments than the wrapper takes"
        return Parameters(obstacle=obstacle_at(forward.call, forward.scope, phrase))
    for parameter in own:
        if parameter not in arguments.posonlyargs and parameter is not roles.receiver:
            phrase = f"changes the arguments, and `{parameter.arg}` may be passed by keyword"
            return Parameters(obstacle=obstacle_at(forward.call, forward.scope, phrase))
    gives = {p: _own_type(p, index, p in sources, roles) for index, p in enumerate(own)}
    takes = tuple(
        gives[source] if source else _injected_type(argument, forward.scope)
        for source, argument in zip(sources, given, strict=True)
    )
    change = obstacle_at(forward.call, forward.scope, "passes other arguments than callers do")
    return Parameters(takes, tuple(gives.values()), change=change)


def _own_type(parameter: ast.arg, index: int, forwarded: bool, roles: Roles) -> Type:
    declared = annotations.parameter_type(roles.scope, parameter)
    if declared and not types.is_loose(declared):
        return declared if types.is_portable(declared) and not types.variables(declared) else ANY
    if forwarded and parameter is not roles.receiver:
        return replace(types.R, name="TUVW"[index]) if index < 4 else ANY
    return ANY


def _injected_type(argument: ast.expr, scope: Scope) -> Type:
    """Its class, unless a function under the decorator is seen to ask for another."""
    found = instance_type(*only_value(argument, scope))
    if not isinstance(found, types.Written):
        return ANY
    for application in usage.applications_of(scope.outer):
        target = definition_at(application.target, scope)
        parameters = tree.positional(target.arguments) if target and target.is_function else []
        declared = [ast.unparse(p.annotation) for p in parameters if p.annotation]
        if declared and not any(found.text.rpartition(".")[2] in text for text in declared):
            return ANY
    return found
