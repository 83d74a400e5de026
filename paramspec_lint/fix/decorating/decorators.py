"""Work out what a function returns, in terms of the function that it was given."""

import ast
from dataclasses import dataclass, replace

from paramspec_lint.analysis.code import signatures, usage
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope, Use
from paramspec_lint.analysis.experiments.runs import Run
from paramspec_lint.analysis.experiments.stored_calls import keeps_its_call
from paramspec_lint.analysis.interpreter.machine import Trace
from paramspec_lint.analysis.interpreter.values import (
    NOTHING,
    Closure,
    Fact,
    Function,
    Partial,
    of,
    unwrapped,
)
from paramspec_lint.fix.decorating import attributes
from paramspec_lint.fix.decorating.outcomes import Outcome, OutcomeReader
from paramspec_lint.fix.decorating.site import Sites
from paramspec_lint.fix.decorating.wrappers import Wrapper
from paramspec_lint.model import effects, standard, types
from paramspec_lint.model.effects import (
    IDENTITY,
    Attribute,
    Effect,
    Instantiation,
    Obstacle,
    Result,
)
from paramspec_lint.model.forms import Declared
from paramspec_lint.model.types import ANY, ANY_FUNCTION, P, R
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
    trace: Trace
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
    def uses(self) -> list[Use]:
        """Every read of the function."""
        return [use for name in sorted(self.holders) for use in self.scope.uses(name)]

    @property
    def outcomes(self) -> list[Outcome]:
        return [outcome for value in self.returned for outcome in value.outcomes]

    @property
    def wrappers(self) -> list[Wrapper]:
        found = (*(outcome.wrapper for outcome in self.outcomes), *self.siblings)
        return list({wrapper.scope: wrapper for wrapper in found if wrapper}.values())


def analyse_decorator(run: Run, subject: ast.arg, nodes: list[ast.expr], sites: Sites) -> Decorator:
    """`nodes` are the returned expressions that stand for the decorated function."""
    function, reader = run.function, OutcomeReader(run, sites)
    returned = tuple(
        Returned(node, tuple(reader.outcomes(run.value_at(node), node))) for node in nodes
    )
    outcomes = [outcome for value in returned for outcome in value.outcomes]
    holders = _holders(function, subject)
    effect = _joined(run, subject, outcomes)
    if effect.instance:
        effect = replace(
            effect, obstacle=effect.obstacle or _missing_member(function, effect.instance)
        )
    elif not effect.obstacle:
        wrappers = _wrapper_variables(run, outcomes) - holders
        effect = _with_attributes(effect, function, outcomes, holders, wrappers)
        typed = (_with_signature(found, effect, subject, reader) for found in effect.attributes)
        effect = replace(effect, attributes=tuple(typed))
    if _keeps_classes(run, outcomes):
        phrase = "returns functions of different types, and classes"
        clash = None if effect.transparent else obstacle_at(function.definition, function, phrase)
        effect = replace(effect, whole=True, obstacle=effect.obstacle or clash)
    later = (b.value for name in sorted(holders) for b in function.bindings[name][1:] if b.value)
    assigned = tuple(
        Returned(node, tuple(reader.outcomes(run.trace.values.get(node, NOTHING), node)))
        for node in later
    )
    siblings = tuple(_siblings(reader, outcomes))
    return Decorator(function, subject, effect, returned, assigned, holders, run.trace, siblings)


def _joined(run: Run, subject: ast.arg, outcomes: list[Outcome]) -> Effect:
    function = run.function

    def because(phrase: str) -> Obstacle:
        return obstacle_at(function.definition, function, phrase)

    clash = because("returns functions of different types")
    effect = effects.join(
        [outcome.effect for outcome in outcomes] or [Effect(obstacle=clash)], clash
    )
    if effect.result.takes == types.coroutine(R) and _tests(function, subject):
        effect = replace(effect, result=effects.unknown_result(clash))
    if types.arguments_of(effect.result.gives, *_MANAGERS) and usage.wraps_decorators(function):
        effect = replace(
            effect, result=effects.unknown_result(because("makes context managers that decorate"))
        )
    obstacle = run.failure or effect.obstacle or run.missing_return or run.trace.signature_change
    if not obstacle and all(map(_replaces_it, outcomes)):
        obstacle = because("replaces the function with another")
    return replace(effect, obstacle=obstacle)


def _holders(function: Scope, subject: ast.arg) -> frozenset[str]:
    names = {subject.arg}
    for name, bindings in function.bindings.items():
        if isinstance(bindings[0].value, ast.Name) and bindings[0].value.id in names:
            names.add(name)
    return frozenset(names)


def _wrapper_variables(run: Run, outcomes: list[Outcome]) -> set[str]:
    """The variables that hold what comes back, or what that is made of."""
    returned = {outcome.wrapper.scope for outcome in outcomes if outcome.wrapper}
    found = set()
    for node in run.function.nodes(ast.Name):
        for atom in run.trace.values.get(node, NOTHING).atoms:
            inner = unwrapped(atom)
            is_a_wrapper = isinstance(inner, Closure) and inner.scope in returned
            if is_a_wrapper or isinstance(inner, Function | Partial):
                found.add(node.id)
    return found & run.function.bindings.keys()


def _siblings(reader: OutcomeReader, outcomes: list[Outcome]) -> list[Wrapper]:
    function, machine = reader.run.function, reader.run.machine
    wrappers = {outcome.wrapper.scope: outcome.wrapper for outcome in outcomes if outcome.wrapper}
    forwards = (forward for wrapper in wrappers.values() for forward in wrapper.probe.log.forwards)
    passed = {scope for forward in forwards for scope in forward.scopes} - wrappers.keys()
    closures = {a.scope: a for value in machine.trace.values.values() for a in value.each(Closure)}
    found: list[Outcome] = []
    for scope in function.definitions:
        is_sibling = scope in passed and scope in closures and scope.outer is function
        if is_sibling and scope.arguments.vararg and not tree.named_parameters(scope.arguments):
            found += reader.outcomes(of(closures[scope]), scope.definition)
    return [outcome.wrapper for outcome in found if outcome.wrapper]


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
    if wrapper is None or wrapper.calls:
        return False
    return wrapper.effect.parameters.unchanged and wrapper.returns != types.NEVER


def _keeps_classes(run: Run, outcomes: list[Outcome]) -> bool:
    """Only `F -> F` lets a class that comes back stay a class."""
    is_tested = any(Fact.OF_A_CLASS in facts for facts in run.trace.facts.values())
    is_tested &= any(map(run.function.mentions, ("type", "isclass")))
    takes_classes = is_tested or any(a.is_class for a in usage.applications_of(run.function))
    return takes_classes and any(outcome.effect == IDENTITY for outcome in outcomes)


def _tests(function: Scope, subject: ast.arg) -> bool:
    """Whether a condition calls something on the function."""
    nodes = (node for test in function.conditions for node in ast.walk(test))
    return any(isinstance(node, ast.Call) and subject.arg in tree.names_in(node) for node in nodes)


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


def _with_signature(
    attribute: Attribute, effect: Effect, subject: ast.arg, reader: OutcomeReader
) -> Attribute:
    """Type an attribute that is itself a wrapper, as in `fn.later = later`."""
    function = reader.run.function
    # Through a bound method it would still take `self`.
    is_plain = effect.transparent and not any(a.is_method for a in usage.applications_of(function))
    if types.variables(attribute.type) and not is_plain:
        return Attribute(attribute.name, ANY_FUNCTION)
    node = attributes.only_value_of(attribute.name, function)
    if attribute.type != ANY_FUNCTION or node is None:
        return attribute
    match reader.outcomes(reader.run.trace.values.get(node, NOTHING), node):
        case [Outcome(wrapper=Wrapper() as wrapper) as outcome] if wrapper.scope.arguments.vararg:
            found = outcome.effect
        case _:
            return attribute
    if keeps_its_call(wrapper.scope, subject):
        found = Effect(result=Result(ANY, wrapper.returns))
    elif not (wrapper.calls or wrapper.hands_its_call_over):
        return attribute
    if wrapper.named or not (is_plain and found.parameters.unchanged) or found.obstacle:
        reason = obstacle_at(node, function, "still takes any arguments")
        return replace(attribute, obstacle=reason)
    gives = found.result.gives
    # The Protocol is covariant in `R`.
    if found.result.takes != R or gives not in (R, types.coroutine(R)):
        gives = types.absorbed(types.substitute(gives, dict.fromkeys(types.variables(gives), ANY)))
    return Attribute(attribute.name, types.function(P, gives))
