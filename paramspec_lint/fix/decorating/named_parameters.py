"""A wrapper that names parameters has the function's signature only if the two agree."""

import ast
import functools
from collections.abc import Callable, Iterator

from paramspec_lint.analysis.code import annotations, usage
from paramspec_lint.analysis.code.names import Defined, definition_at, resolve
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.fix.decorating.wrappers import Wrapper
from paramspec_lint.index.applications import Application
from paramspec_lint.index.chains import keywords_of
from paramspec_lint.model import types
from paramspec_lint.model.effects import Obstacle
from paramspec_lint.source import tree

_OTHER_PARAMETERS = "is on a function with other parameters than the wrapper"


def mismatch(wrapper: Wrapper, decorator: Scope) -> Obstacle | None:
    found = wrapper.effect.parameters
    if not wrapper.named or found.obstacle:
        return None
    applications = [a for a in usage.applications_of(decorator) if not a.is_class]
    if not found.unchanged:
        # `Concatenate` makes a parameter positional-only, which no overload's is.
        overloaded = (a for a in applications if a.has_overloads)
        return next((usage.obstacle_in(a, decorator, "is on overloads") for a in overloaded), None)
    reasons = (
        *_other_counts(wrapper, decorator, applications),
        *_other_names(wrapper, decorator, applications),
        *_other_types(wrapper, decorator, applications),
        *_in_calls(wrapper, decorator),
    )
    return next(iter(reasons), None)


def _other_counts(
    wrapper: Wrapper, decorator: Scope, applications: list[Application]
) -> Iterator[Obstacle]:
    for application in () if wrapper.scope.arguments.vararg else applications:
        is_alike = len(application.parameters) == len(wrapper.named) and not application.is_variadic
        if not (is_alike or application.below):
            yield usage.obstacle_in(application, decorator, _OTHER_PARAMETERS)


def _other_names(
    wrapper: Wrapper, decorator: Scope, applications: list[Application]
) -> Iterator[Obstacle]:
    """Callers may pass an argument under the wrapper's name for it, though none passes `self`."""
    by_position = {wrapper.receiver, *wrapper.scope.arguments.posonlyargs}
    own = {parameter.arg for parameter in wrapper.named if parameter not in by_position}
    first = wrapper.named[0].arg
    is_named = functools.cache(lambda: first in _keywords_in_calls(decorator))
    for application in applications:
        theirs = set(application.parameters)
        if not own <= theirs and _has_a_receiver(application, is_named):
            theirs.add(first)
        if not (own <= theirs or application.below):
            yield usage.obstacle_in(application, decorator, _OTHER_PARAMETERS)


def _has_a_receiver(application: Application, is_named: Callable[[], bool]) -> bool:
    """A class may adopt a function that takes `self`. A call that names that argument denies it."""
    if application.is_method:
        return "builtins.staticmethod" not in application.stack
    return application.parameters[:1] in (("self",), ("cls",)) and not is_named()


def _keywords_in_calls(decorator: Scope) -> set[str]:
    calls = (mention.rest[0] for _, mention in usage.mentions_of_targets(decorator, is_called=True))
    return {keyword for call in calls for keyword in keywords_of(call)}


def _other_types(
    wrapper: Wrapper, decorator: Scope, applications: list[Application]
) -> Iterator[Obstacle]:
    """The wrapper may take a wider type than the function, and make the argument fit."""
    own = [annotations.parameter_type(wrapper.scope, parameter) for parameter in wrapper.named]
    for application in applications if not all(map(types.is_loose, own)) else ():
        target = definition_at(application.target, decorator)
        if not (target and target.is_function and application.is_direct):
            continue
        for ours, parameter in zip(own, tree.positional(target.arguments), strict=False):
            theirs = annotations.parameter_type(target, parameter)
            if not (types.is_loose(ours) or types.is_loose(theirs) or _are_alike(ours, theirs)):
                phrase = f"is on a function whose `{parameter.arg}` is not of the wrapper's type"
                yield usage.obstacle_in(application, decorator, phrase)


def _are_alike(first: types.Type | None, second: types.Type | None) -> bool:
    if isinstance(first, types.Written) and isinstance(second, types.Written):
        return first.text == second.text or (
            first.meaning is not None and first.meaning == second.meaning
        )
    return first == second or bool(first and types.variables(first))


def _in_calls(wrapper: Wrapper, decorator: Scope) -> Iterator[Obstacle]:
    """What `name = decorator(function)` makes has callers that the index does not follow."""
    own = [p.arg for p in wrapper.named if p not in wrapper.scope.arguments.posonlyargs]
    for call in usage.calls_of(decorator) if own and own != ["self"] else ():
        given = call.args[0] if call.args else None
        found = resolve(given, decorator.module.scope) if isinstance(given, ast.Name) else None
        if isinstance(found, Defined) and found.scope.is_function:
            theirs = [parameter.arg for parameter in tree.named_parameters(found.scope.arguments)]
            if theirs[: len(own) if wrapper.scope.arguments.vararg else None] != own:
                yield obstacle_at(call, decorator, _OTHER_PARAMETERS)
