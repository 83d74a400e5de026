"""Find the calls through which a wrapper runs the function that it wraps."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from paramspec_lint.analysis.code import annotations, calls, usage
from paramspec_lint.analysis.code.imports import without_cast
from paramspec_lint.analysis.code.names import (
    Defined,
    callee_name,
)
from paramspec_lint.analysis.code.scopes import Scope, Use
from paramspec_lint.model import standard, types
from paramspec_lint.source import tree

IsSubject = Callable[[ast.expr, Scope], bool]
"""Whether an expression is the wrapped function, or something that acts just like it."""


class Route(Enum):
    DIRECT = auto()
    HELPER = auto()
    """`run(fn, *args, **kwargs)`, with `run` in the project."""
    SIBLING = auto()
    """Through another function of the same decorator."""
    PACKED = auto()
    """`run(fn, args, kwargs)`, with `run` in the project."""
    PARTIAL = auto()
    THREAD = auto()
    """`asyncio.to_thread`, whose result is awaited."""
    IN_PLACE = auto()
    """Run by the standard library, which gives back its result."""
    FUTURE = auto()
    DETACHED = auto()
    """Run by the standard library, which gives back something else."""
    OPAQUE = auto()
    """Handed with the arguments to code that cannot be read."""


@dataclass(frozen=True)
class Roles:
    """Who is who in a function that forwards a call."""

    scope: Scope
    is_subject: IsSubject
    named: tuple[ast.arg, ...]
    """The parameters that callers fill before, or besides, `args` and `kwargs`."""
    args: str | None
    kwargs: str | None
    callers: tuple[Scope, ...] = ()
    """The functions that were followed to get here."""

    @property
    def receiver(self) -> ast.arg | None:
        """The named parameter that holds a method's `self` or `cls`."""
        first = tree.positional(self.scope.arguments)[:1]
        is_named = bool(first) and first[0] in self.named
        return first[0] if is_named and usage.wraps_only_methods(self.scope) else None


@dataclass(frozen=True)
class Forward:
    call: ast.Call
    scope: Scope
    route: Route
    arguments: tuple[ast.expr, ...]
    keywords: tuple[ast.keyword, ...]
    helper: Roles | None = None


def wrapper_roles(wrapper: Scope, is_subject: IsSubject, skip: int = 0) -> Roles:
    arguments = wrapper.arguments
    return Roles(
        wrapper,
        is_subject,
        tuple(tree.named_parameters(arguments)[skip:]),
        arguments.vararg.arg if arguments.vararg else None,
        arguments.kwarg.arg if arguments.kwarg else None,
    )


def find_forwards(roles: Roles) -> list[Forward]:
    found = (
        _forward(call, scope, roles)
        for scope in roles.scope.family
        for call in scope.nodes(ast.Call)
    )
    return [forward for forward in found if forward]


def passes_arguments_on(roles: Roles) -> bool:
    """Whether the function is seen to be called with this function's own `*args`."""
    return any(
        forward.helper or any(roles.args in tree.names_in(node) for node in forward.arguments)
        for forward in find_forwards(roles)
    )


def _has_param_spec(vararg: ast.arg) -> bool:
    return vararg.annotation is not None and ".args" in ast.unparse(vararg.annotation)


def _forward(call: ast.Call, scope: Scope, roles: Roles) -> Forward | None:
    if roles.is_subject(without_cast(call.func, scope), scope):
        return Forward(call, scope, Route.DIRECT, tuple(call.args), tuple(call.keywords))
    given = calls.given_arguments(call)
    passed = {name for argument in given for name in tree.names_in(argument)}
    if not passed & {roles.args, roles.kwargs, *(parameter.arg for parameter in roles.named)}:
        return None
    subject = next((argument for argument in given if roles.is_subject(argument, scope)), None)
    if subject is None:
        return _through_sibling(call, scope, roles)
    callee = calls.function_behind(call.func, scope)
    if callee and callee.scope not in (roles.scope, *roles.callers):
        return _through_project(call, scope, subject, callee, roles)
    return _through_library(call, scope, subject, roles)


def _through_sibling(call: ast.Call, scope: Scope, roles: Roles) -> Forward | None:
    decorator = roles.scope.outer
    if not (isinstance(call.func, ast.Name) and scope.owner(call.func.id) is decorator):
        return None
    callee = calls.function_behind(call.func, scope) if decorator.is_function else None
    if not callee or callee.scope.outer is not decorator:
        return None
    inner = replace(
        wrapper_roles(callee.scope, roles.is_subject), callers=(*roles.callers, roles.scope)
    )
    if inner.scope in inner.callers or inner.named or not passes_arguments_on(inner):
        return None
    return Forward(call, scope, Route.SIBLING, tuple(call.args), tuple(call.keywords), inner)


def _through_library(
    call: ast.Call, scope: Scope, subject: ast.expr, roles: Roles
) -> Forward | None:
    name = callee_name(call, scope)
    if name in standard.LOGS or name.startswith(standard.READING_MODULES):
        return None
    route = _library_route(name, call, scope)
    if route and call.args[:1] == [subject]:
        return Forward(call, scope, route, tuple(call.args[1:]), tuple(call.keywords))
    keywords = {keyword.arg: keyword.value for keyword in call.keywords}
    if name in standard.RUNS_DETACHED and "args" in keywords:
        spread = ast.copy_location(ast.Starred(keywords["args"], ast.Load()), call)
        named = [ast.keyword(None, keywords["kwargs"])] if "kwargs" in keywords else []
        return Forward(call, scope, Route.DETACHED, (spread,), tuple(named))
    return _opaque(call, scope, roles)


def _library_route(name: str, call: ast.Call, scope: Scope) -> Route | None:
    if name == "functools.partial":
        return Route.PARTIAL if _is_run_as_it_is(call, scope) else None
    if name in standard.RUNS_IN_PLACE:
        return Route.IN_PLACE
    return {standard.TO_THREAD: Route.THREAD, standard.SUBMIT: Route.FUTURE}.get(name)


def _is_run_as_it_is(partial: ast.Call, scope: Scope) -> bool:
    """A partial that is kept or returned may be given more arguments later."""
    holder = scope.parents[partial]
    uses: Sequence[Use] = [(partial, scope)]
    if isinstance(holder, ast.Assign) and isinstance(holder.targets[0], ast.Name):
        uses = scope.uses(holder.targets[0].id)

    def is_run(use: ast.expr, where: Scope) -> bool:
        call = where.parents[use]
        if not isinstance(call, ast.Call):
            return False
        if call.func is use:
            return not calls.given_arguments(call)
        return call.args[-1] is use and _adds_no_arguments(call, where)

    return all(is_run(use, where) for use, where in uses)


def _adds_no_arguments(call: ast.Call, scope: Scope) -> bool:
    """Whether a call's last argument, which is a function, is run with no further arguments."""
    if callee_name(call, scope) in standard.RUNS_LAST_ARGUMENT:
        return True
    callee = calls.function_behind(call.func, scope)
    parameter = calls.parameter_for(call.args[-1], call, callee) if callee else None
    if not (callee and parameter) or call.keywords:
        return False
    declared = annotations.parameter_type(callee.scope, parameter)
    if types.arguments_of(declared, "Callable")[:1] == (types.generic("[]"),):
        return True
    return declared is not None and callee.scope.arguments.vararg is not None


def _opaque(call: ast.Call, scope: Scope, roles: Roles) -> Forward | None:
    spread = [argument.value for argument in call.args if isinstance(argument, ast.Starred)]
    passed = {tree.last_name(argument) for argument in (*spread, *calls.given_arguments(call))}
    if not passed & {roles.args, roles.kwargs}:
        return None
    return Forward(call, scope, Route.OPAQUE, (), ())


def _through_project(
    call: ast.Call, scope: Scope, subject: ast.expr, callee: Defined, roles: Roles
) -> Forward | None:
    target = calls.parameter_for(subject, call, callee)
    if target is None:
        return _opaque(call, scope, roles)
    helper = callee.scope

    def roles_with(args: ast.arg | None, kwargs: ast.arg | None) -> Roles:
        names = (args.arg if args else None, kwargs.arg if kwargs else None)
        return Roles(
            helper, is_parameter(helper, target), (), *names, (*roles.callers, roles.scope)
        )

    packed = {
        argument.id: calls.parameter_for(argument, call, callee)
        for argument in calls.given_arguments(call)
        if isinstance(argument, ast.Name)
    }
    own = len(calls.open_parameters(callee))
    fits = not any(isinstance(argument, ast.Starred) for argument in call.args[:own])
    if helper.arguments.vararg and fits and len(call.args) > own:
        inner = roles_with(helper.arguments.vararg, helper.arguments.kwarg)
        if passes_arguments_on(inner) or _has_param_spec(helper.arguments.vararg):
            taken = {parameter.arg for parameter in tree.named_parameters(helper.arguments)}
            keywords = tuple(keyword for keyword in call.keywords if keyword.arg not in taken)
            return Forward(call, scope, Route.HELPER, tuple(call.args[own:]), keywords, inner)
    elif packed.get(roles.args or "") and (not roles.kwargs or packed.get(roles.kwargs)):
        inner = roles_with(packed[roles.args or ""], packed.get(roles.kwargs or ""))
        if passes_arguments_on(inner):
            return Forward(call, scope, Route.PACKED, (), (), inner)
    only_looks = all(isinstance(s.parents[n], ast.Attribute) for n, s in helper.uses(target.arg))
    return None if only_looks else _opaque(call, scope, roles)


def is_parameter(function: Scope, parameter: ast.arg) -> IsSubject:
    """The test for a parameter that is never given another value."""

    def test(node: ast.expr, scope: Scope) -> bool:
        return (
            tree.is_name(node, parameter.arg)
            and scope.owner(parameter.arg) is function
            and len(function.all_bindings_of(parameter.arg)) == 1
        )

    return test
