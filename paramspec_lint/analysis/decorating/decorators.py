"""Work out what a function returns, in terms of the function that it was given."""

import ast
from dataclasses import dataclass, replace

from paramspec_lint.analysis.code import usage
from paramspec_lint.analysis.code.exits import flow_of
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope, Use
from paramspec_lint.analysis.decorating import attributes, signatures
from paramspec_lint.analysis.decorating.outcomes import Outcome, OutcomeReader
from paramspec_lint.analysis.decorating.site import Sites
from paramspec_lint.analysis.forwarding.routes import Route
from paramspec_lint.analysis.forwarding.wrappers import Wrapper, analyse_wrapper
from paramspec_lint.model import effects, standard, types
from paramspec_lint.model.effects import IDENTITY, Effect, Instantiation, Obstacle
from paramspec_lint.model.forms import Declared
from paramspec_lint.model.types import R
from paramspec_lint.source import tree

_MANAGERS = ("ContextManager", "AsyncContextManager")


@dataclass(frozen=True)
class Returned:
    """A value that is returned or assigned, and all that it may be."""

    node: ast.expr
    outcomes: tuple[Outcome, ...]


@dataclass(frozen=True)
class Decorator:
    scope: Scope
    subject: ast.arg
    effect: Effect
    returned: tuple[Returned, ...]
    assigned: tuple[Returned, ...]
    """Later values of the variables that start as the function."""
    holders: frozenset[str]
    """The variables that start as the function."""
    siblings: tuple[Wrapper, ...] = ()
    """Inner functions through which its wrappers call the function."""
    is_certain: bool = True
    """False when nothing shows that it is meant for functions."""
    unsuited: tuple[Use, ...] = ()
    """If it takes any object, the uses of that object which a checker may reject."""

    @property
    def declared(self) -> Declared:
        return signatures.declared_by(self.scope, self.subject)

    @property
    def claims(self) -> set[Scope]:
        return {self.scope, *(wrapper.scope for wrapper in self.wrappers)}

    @property
    def outcomes(self) -> list[Outcome]:
        return [outcome for value in self.returned for outcome in value.outcomes]

    @property
    def wrappers(self) -> list[Wrapper]:
        found = (*(outcome.wrapper for outcome in self.outcomes), *self.siblings)
        return list({wrapper.scope: wrapper for wrapper in found if wrapper}.values())


def returned_values(function: Scope) -> list[ast.expr]:
    returns = flow_of(function).returns
    return [branch for node in returns if node.value for branch in tree.branches(node.value)]


def missing_return(function: Scope) -> Obstacle | None:
    flow = flow_of(function)
    bare = next((node for node in flow.returns if not node.value), None)
    if bare or flow.end:
        return obstacle_at(bare or function.definition, function, "may return None")
    return None


def analyse_decorator(
    function: Scope, subject: ast.arg, values: list[ast.expr], sites: Sites
) -> Decorator:
    """`values` are the returned expressions that stand for the decorated function."""
    reader = OutcomeReader(function, subject, sites)
    returned = tuple(Returned(value, tuple(reader.returned(value))) for value in values)
    outcomes = [outcome for value in returned for outcome in value.outcomes]
    clash = obstacle_at(function.definition, function, "returns functions of different types")
    effect = effects.join(
        [outcome.effect for outcome in outcomes] or [Effect(obstacle=clash)], clash
    )
    if effect.result.takes == types.coroutine(R) and _tests(function, subject):
        effect = replace(effect, result=effects.unknown_result(clash))
    effect = replace(effect, obstacle=effect.obstacle or missing_return(function))
    if outcomes and all(_replaces_it(outcome) for outcome in outcomes):
        reason = obstacle_at(function.definition, function, "replaces the function with another")
        effect = replace(effect, obstacle=effect.obstacle or reason)
    if types.arguments_of(effect.result.gives, *_MANAGERS) and usage.wraps_decorators(function):
        reason = obstacle_at(function.definition, function, "makes context managers that decorate")
        effect = replace(effect, result=effects.unknown_result(reason))
    holders = reader.holders()
    if effect.instance:
        effect = replace(
            effect, obstacle=effect.obstacle or _missing_member(function, effect.instance)
        )
    elif not function.module.project.is_for_annotations:
        # The plugin allows any attribute, but cannot follow one that changes the signature.
        changed = attributes.signature_store(function, holders | reader.returned_through)
        effect = replace(effect, obstacle=effect.obstacle or changed)
    elif changed := attributes.signature_store(function, holders):
        effect = replace(effect, obstacle=effect.obstacle or changed)
    elif not effect.obstacle:
        wrappers = reader.returned_through - holders
        effect = _with_attributes(effect, function, outcomes, holders, wrappers)
    if _keeps_classes(function, subject, outcomes):
        obstacle = None if effect.transparent else replace(clash, text=f"{clash.text}, and classes")
        effect = replace(effect, whole=True, obstacle=effect.obstacle or obstacle)
    assigned = tuple(
        Returned(binding.value, tuple(reader.outcomes(binding.value, function)))
        for name in sorted(holders)
        for binding in function.bindings[name][1:]
        if binding.value
    )
    siblings = tuple(_siblings([outcome.wrapper for outcome in outcomes if outcome.wrapper]))
    return Decorator(function, subject, effect, returned, assigned, holders, siblings)


def _siblings(wrappers: list[Wrapper]) -> list[Wrapper]:
    forwards = [f for wrapper in wrappers for f in wrapper.forwards if f.route is Route.SIBLING]
    found = [analyse_wrapper(forward.helper) for forward in forwards if forward.helper]
    return found + _siblings(found) if found else []


def _missing_member(function: Scope, instance: Instantiation) -> Obstacle | None:
    for use in () if instance.is_value else usage.attributes_used(function):
        if use.is_on_result and not use.may_be_a_namesake and use.name not in instance.members:
            return usage.obstacle_using(use, function, "uses an attribute that the class lacks")
    for application in usage.applications_of(function):
        if application.is_class or (application.is_method and "__get__" not in instance.members):
            return usage.obstacle_in(application, function, "is on a class or a method")
        is_descriptor = "__call__" not in instance.members and "__get__" in instance.members
        others = {*application.above, *standard.UNBINDING.intersection(application.below)}
        if is_descriptor and not others <= standard.IDENTITIES:
            return usage.obstacle_in(application, function, "gives a descriptor to a decorator")
    return None


def _replaces_it(outcome: Outcome) -> bool:
    wrapper = outcome.wrapper
    if wrapper is None or wrapper.forwards:
        return False
    return wrapper.effect.parameters.unchanged and wrapper.returns != types.NEVER


def _keeps_classes(function: Scope, subject: ast.arg, outcomes: list[Outcome]) -> bool:
    """Only `F -> F` lets a class that comes back stay a class."""
    applied = usage.applications_of(function)
    takes_classes = any(a.is_class for a in applied) or _tests(function, subject, "type", "isclass")
    return takes_classes and any(outcome.effect == IDENTITY for outcome in outcomes)


def _tests(function: Scope, subject: ast.arg, *words: str) -> bool:
    """Whether a condition calls something on the function; if `words`, one that has them."""
    return any(
        isinstance(call, ast.Call)
        and subject.arg in tree.names_in(call)
        and (not words or any(tree.last_name(node) in words for node in ast.walk(call)))
        for test in function.conditions
        for call in ast.walk(test)
    )


def _with_attributes(
    effect: Effect,
    function: Scope,
    outcomes: list[Outcome],
    holders: frozenset[str],
    wrappers: set[str],
) -> Effect:
    stores = [
        store
        for name in sorted(holders | wrappers)
        for store in attributes.stores_on(name, function, on_wrapper=name in wrappers)
    ]
    wraps = [bool(outcome.wrapper) or not outcome.effect.is_identity for outcome in outcomes]
    found, obstacle = attributes.needed_attributes(function, stores, effect.attributes, wraps)
    if found and any(outcome.effect == IDENTITY for outcome in outcomes):
        obstacle = attributes.hidden_attribute(function, holders, found)
    if found and not effect.parameters.unchanged and not obstacle:
        changed = obstacle_at(function.definition, function, "sets attributes and adds parameters")
        obstacle = effect.parameters.obstacle or (changed if effect.parameters.gives else None)
    return replace(effect, attributes=found, obstacle=obstacle)
