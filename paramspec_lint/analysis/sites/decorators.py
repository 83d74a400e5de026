"""Work out what a function returns, in terms of the function that it was given."""

import ast
from dataclasses import dataclass, replace

from paramspec_lint.analysis.code import usage
from paramspec_lint.analysis.code.exits import flow_of
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.forwarding import facts
from paramspec_lint.analysis.forwarding.facts import (
    IDENTITY,
    Effect,
    Obstacle,
    obstacle,
)
from paramspec_lint.analysis.forwarding.wrappers import Wrapper
from paramspec_lint.analysis.sites import attributes
from paramspec_lint.analysis.sites.outcomes import Outcome, OutcomeReader
from paramspec_lint.model import types
from paramspec_lint.model.types import R
from paramspec_lint.source import tree


@dataclass(frozen=True)
class Handover:
    """A value that is returned or assigned, and all that it may be."""

    node: ast.expr
    outcomes: tuple[Outcome, ...]


@dataclass(frozen=True)
class Decorator:
    scope: Scope
    subject: ast.arg
    effect: Effect
    returned: tuple[Handover, ...]
    assigned: tuple[Handover, ...]
    """Later values of the variables that start as the function."""
    holders: frozenset[str]
    """The variables that start as the function."""

    @property
    def outcomes(self) -> list[Outcome]:
        return [outcome for handover in self.returned for outcome in handover.outcomes]

    @property
    def wrappers(self) -> list[Wrapper]:
        found = (outcome.wrapper for outcome in self.outcomes)
        return list({wrapper.scope: wrapper for wrapper in found if wrapper}.values())


def returned_values(function: Scope) -> list[ast.expr]:
    returns = flow_of(function).returns
    return [branch for node in returns if node.value for branch in tree.branches(node.value)]


def missing_return(function: Scope) -> Obstacle | None:
    flow = flow_of(function)
    bare = next((node for node in flow.returns if not node.value), None)
    if bare or flow.end:
        return obstacle(bare or function.definition, function, "may return None")
    return None


def analyse_decorator(function: Scope, subject: ast.arg, values: list[ast.expr]) -> Decorator:
    """`values` are the returned expressions that stand for the decorated function."""
    reader = OutcomeReader(function, subject)
    returned = tuple(Handover(value, tuple(reader.returned(value))) for value in values)
    outcomes = [outcome for handover in returned for outcome in handover.outcomes]
    clash = obstacle(function.definition, function, "returns functions of different types")
    effect = facts.join([outcome.effect for outcome in outcomes] or [Effect(barrier=clash)], clash)
    if effect.result.takes == types.coroutine(R) and _tests(function, subject):
        effect = replace(effect, result=facts.unknown_result(clash))
    effect = replace(effect, barrier=effect.barrier or missing_return(function))
    if outcomes and all(_replaces_it(outcome) for outcome in outcomes):
        reason = obstacle(function.definition, function, "replaces the function with another")
        effect = replace(effect, barrier=effect.barrier or reason)
    holders = reader.holders()
    if effect.instance_of and not effect.transparent:
        effect = replace(effect, barrier=effect.barrier or clash)
    if not effect.barrier and not effect.instance_of:
        effect = _with_attributes(effect, function, outcomes, holders, reader.variables - holders)
    if _keeps_classes(function, subject, outcomes):
        barrier = None if effect.transparent else replace(clash, text=f"{clash.text}, and classes")
        effect = replace(effect, whole=True, barrier=effect.barrier or barrier)
    assigned = tuple(
        Handover(binding.value, tuple(reader.outcomes(binding.value, function)))
        for name in sorted(holders)
        for binding in function.bindings[name][1:]
        if binding.value
    )
    return Decorator(function, subject, effect, returned, assigned, holders)


def _replaces_it(outcome: Outcome) -> bool:
    wrapper = outcome.wrapper
    if wrapper is None or wrapper.forwards:
        return False
    return wrapper.effect.parameters.unchanged and wrapper.returns != types.NEVER


def _keeps_classes(function: Scope, subject: ast.arg, outcomes: list[Outcome]) -> bool:
    """Only `F -> F` lets a class that comes back stay a class."""
    applied = usage.applications_through(function)
    takes_classes = any(a.target.is_class for a in applied) or _tests(
        function, subject, "type", "isclass"
    )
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
    wraps = [outcome.wrapper is not None for outcome in outcomes]
    found, barrier = attributes.needed_attributes(function, stores, all(wraps), any(wraps))
    found = tuple({a.name: a for a in (*effect.attributes, *found)}.values())
    if found and not effect.parameters.unchanged and not barrier:
        changed = obstacle(function.definition, function, "sets attributes and adds parameters")
        barrier = effect.parameters.obstacle or (changed if effect.parameters.gives else None)
    return replace(effect, attributes=found, barrier=barrier)
