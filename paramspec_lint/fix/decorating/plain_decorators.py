"""A function that is given the decorated function, and returns what takes its place."""

import ast
from collections.abc import Sized
from dataclasses import replace

from paramspec_lint.analysis.code import annotations, usage
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import only_value
from paramspec_lint.analysis.experiments import runs
from paramspec_lint.fix.decorating import delegates
from paramspec_lint.fix.decorating.decorators import Decorator, analyse_decorator
from paramspec_lint.fix.decorating.evidence import (
    Evidence,
    evidence_for,
    is_handed_out,
    open_parameters,
    other_values,
)
from paramspec_lint.fix.decorating.identity_decorators import Demand, demands_of
from paramspec_lint.fix.decorating.outcomes import Seen
from paramspec_lint.fix.decorating.site import Sites
from paramspec_lint.index import shapes
from paramspec_lint.model import types
from paramspec_lint.model.effects import IDENTITY
from paramspec_lint.source import tree

_FEW_STATEMENTS = 9
_FEW_DEMANDS = 2
"""What asks more of its argument is an ordinary function, whatever its name."""
_MAY_BE_A_FUNCTION = (ast.Name, ast.Attribute, ast.Call, ast.Lambda)
_CALLED_BY_AT = ("__call__", "__new__")


def may_return_a_function(scope: Scope) -> bool:
    is_special = scope.name.startswith("__") and scope.name.endswith("__")
    if not scope.is_function or (is_special and scope.name not in _CALLED_BY_AT):
        return False
    if not any(isinstance(node, _MAY_BE_A_FUNCTION) for node in scope.returned):
        return False
    is_function = any(
        types.is_loose(option)
        or types.arguments_of(option, "Callable")
        or isinstance(option, types.Variable)
        for option in types.members(annotations.return_type(scope) or types.ANY)
    )
    return is_function and not scope.is_suspended


def direct_decorator(function: Scope, sites: Sites) -> Decorator | None:
    if direct_decorator not in function.memo:
        function.memo[direct_decorator] = None  # While it is being looked at.
        subjects = open_parameters(function) if may_return_a_function(function) else []
        options = [(subject, evidence_for(function, subject, sites)) for subject in subjects]
        found = [
            (decorator, evidence)
            for subject, evidence in options
            if evidence and (decorator := _decorator(function, subject, evidence, sites))
        ]
        function.memo[direct_decorator] = max(found, key=_merit)[0] if found else None
    best: Decorator | None = function.memo[direct_decorator]
    return best


def _decorator(
    function: Scope, subject: ast.arg, evidence: Evidence, sites: Sites
) -> Decorator | None:
    if evidence is not Evidence.DECORATOR and _only_makes_plain_closures(function):
        return None
    if evidence is not Evidence.DECORATOR and _returns_something_else(function):
        return None
    run = runs.run(function, {subject: runs.FUNCTION})
    decorator = analyse_decorator(run, subject, [*run.returned], sites)
    if not _is_decorator(decorator, evidence):
        return None
    effect, is_known = decorator.effect, evidence >= Evidence.FUNCTION
    if _gives_back_any_type(decorator):
        if evidence is not Evidence.DECORATOR and _is_one_value_of_several(function, subject):
            return None
        demands = demands_of(decorator, sites)
        unsuited = tuple(use for use, demand in demands.items() if demand is not Demand.ANYTHING)
        is_known |= Demand.FUNCTION in demands.values()
        is_cast = any(outcome.seen is not Seen.FUNCTION for outcome in decorator.outcomes)
        if _suits_any_type(is_known, _is_likely(function, subject), is_cast, unsuited):
            return replace(
                decorator, effect=replace(effect, takes_anything=True), unsuited=unsuited
            )
    effect = replace(effect, obstacle=effect.obstacle or other_values(function, subject))
    return replace(decorator, effect=effect, is_certain=is_known)


def _is_likely(function: Scope, subject: ast.arg) -> bool:
    """Whether it looks like a decorator, and its argument like something to decorate."""
    is_placed = is_handed_out(function) or shapes.sounds_like_a_decorator(function.name)
    return is_placed and (shapes.sounds_like_a_function(subject.arg) or subject.arg == "obj")


def _suits_any_type(is_known: bool, is_likely: bool, is_cast: bool, unsuited: Sized) -> bool:
    """Return True if `T -> T` is the form to write, even at the price of some casts."""
    if is_known:
        return not unsuited
    if is_likely:
        return len(unsuited) <= _FEW_DEMANDS
    return not (unsuited or is_cast)


def _is_one_value_of_several(function: Scope, subject: ast.arg) -> bool:
    """As in `validate(obj, value)`, which may ask for a callable but decorates nothing."""
    is_hinted = shapes.sounds_like_a_function(subject.arg) or usage.applications_of(function)
    return subject is not open_parameters(function)[0] and not is_hinted


def _gives_back_any_type(decorator: Decorator) -> bool:
    """Whether `T -> T` is true of it, and nothing that its author wrote says more."""
    function, declared = decorator.scope, decorator.declared.takes or types.ANY
    if decorator.effect != IDENTITY or decorator.wrappers or decorator.assigned:
        return False
    if tree.default_of(function.arguments, decorator.subject):
        return False
    if isinstance(declared, types.Variable):
        return not annotations.is_bound_to_callable(declared, function)
    return types.is_loose(declared)


def _returns_something_else(function: Scope) -> bool:
    """Whether the text alone shows that, with no wrapper inside, it gives what is no function."""
    if any(inner.is_function and inner.arguments.vararg for inner in function.family[1:]):
        return False
    for node in (only_value(returned, function)[0] for returned in function.returned):
        if isinstance(node, ast.Call) and not delegates.may_give_a_decorator(node, function):
            return len(function.statements) > _FEW_STATEMENTS
        if not isinstance(node, ast.Name | ast.Call | ast.Lambda | ast.IfExp):
            return True
    return False


def _only_makes_plain_closures(function: Scope) -> bool:
    """It returns an inner function, and none of those has `*args` to pass on."""
    inner = [scope for scope in function.family[1:] if scope.is_function]
    if any(scope.arguments.vararg for scope in inner):
        return False
    closures = {s.name for s in inner if len(function.bindings.get(s.name, ())) == 1}
    last = function.body[-1]
    value = last.value if isinstance(last, ast.Return) else None
    return isinstance(value, ast.Lambda) or (isinstance(value, ast.Name) and value.id in closures)


def _is_decorator(decorator: Decorator, evidence: Evidence) -> bool:
    """Many functions take a function and return a closure, and decorate nothing."""
    outcomes = decorator.outcomes
    if evidence is Evidence.DECORATOR:
        is_used = decorator.scope.outer.is_function or usage.applications_of(decorator.scope)
        return any(o.related for o in outcomes) or bool(outcomes and is_used)
    promised = decorator.declared.form
    if (promised.param_spec or promised.is_whole) and any(w.calls for w in decorator.wrappers):
        return True
    if wrappers := decorator.wrappers:
        return any(
            wrapper.passes_its_call_on or wrapper.hands_its_call_over for wrapper in wrappers
        )
    return bool(outcomes) and all(outcome.related for outcome in outcomes)


def _merit(option: tuple[Decorator, Evidence]) -> tuple[bool, ...]:
    """Of a function's parameters, the decorated one is that whose type comes through."""
    decorator, evidence = option
    effect = decorator.effect
    return (
        decorator.is_certain,
        evidence is Evidence.DECORATOR,
        not effect.obstacle,
        types.R in types.variables(effect.result.gives),
        not effect.parameters.obstacle,
    )
