"""The ways to reach a decorator: directly, or through a factory."""

import ast
from dataclasses import dataclass, field, replace

from paramspec_lint.analysis.code import annotations, usage
from paramspec_lint.analysis.code.names import Instance, is_call_to, resolve, without_cast
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import reaching
from paramspec_lint.analysis.forwarding import facts
from paramspec_lint.analysis.forwarding.facts import IDENTITY, Effect, Obstacle, obstacle
from paramspec_lint.analysis.forwarding.routes import passes_arguments_on
from paramspec_lint.analysis.sites import delegates, evidence, forms, leads
from paramspec_lint.analysis.sites.decorators import (
    Decorator,
    Handover,
    analyse_decorator,
    missing_return,
    returned_values,
)
from paramspec_lint.analysis.sites.evidence import Evidence
from paramspec_lint.analysis.sites.forms import Declared
from paramspec_lint.analysis.sites.outcomes import Outcome, Seen
from paramspec_lint.analysis.sites.site import Kind, Site
from paramspec_lint.model import types
from paramspec_lint.model.types import ANY, Type
from paramspec_lint.source import tree


def decorator_site(function: Scope, subject: ast.arg, found: Evidence) -> Site | None:
    """A function that is given the decorated function."""
    if found is not Evidence.DECORATOR and _only_makes_plain_closures(function):
        return None
    values = returned_values(function)
    decorator = analyse_decorator(function, subject, values)
    if not _is_decorator(decorator, found):
        return None
    effect = decorator.effect
    if found is Evidence.GUESS and effect == IDENTITY:
        effect = replace(effect, takes_anything=True)
    elif not effect.barrier:
        effect = replace(effect, barrier=evidence.other_values(function, subject))
    declared = declared_by(decorator)
    is_certain = not (found <= Evidence.NAME and effect.barrier)
    return Site(
        Kind.DECORATOR,
        function,
        effect,
        declared,
        declared,
        subject,
        (decorator,),
        is_certain=is_certain,
    )


def _only_makes_plain_closures(function: Scope) -> bool:
    """It returns an inner function, and none of those has `*args` to pass on."""
    inner = [scope for scope in function.family[1:] if scope.is_function]
    if any(scope.arguments.vararg for scope in inner):
        return False
    closures = {s.name for s in inner if len(function.bindings.get(s.name, ())) == 1}
    last = function.body[-1]
    value = last.value if isinstance(last, ast.Return) else None
    return isinstance(value, ast.Lambda) or (isinstance(value, ast.Name) and value.id in closures)


def _is_decorator(decorator: Decorator, found: Evidence) -> bool:
    """Many functions take a function and return a closure, and decorate nothing."""
    outcomes = decorator.outcomes
    if found is Evidence.DECORATOR:
        applied = usage.applications_through(decorator.scope)
        is_inner = decorator.scope.outer.is_function
        return any(o.related for o in outcomes) or (bool(outcomes) and (is_inner or bool(applied)))
    wrappers = decorator.wrappers
    if wrappers:
        return any(passes_arguments_on(wrapper.roles) for wrapper in wrappers if wrapper.roles.args)
    return bool(outcomes) and all(outcome.related for outcome in outcomes)


def declared_by(decorator: Decorator) -> Declared:
    function = decorator.scope
    takes = annotations.parameter_type(function, decorator.subject)
    return Declared(takes, annotations.return_type(function))


@dataclass
class Made:
    """The decorators that a function returns."""

    function: Scope
    decorators: list[Decorator] = field(default_factory=list)
    handovers: list[Handover] = field(default_factory=list)
    is_certain: bool = False

    @property
    def outcomes(self) -> list[Outcome]:
        return [outcome for handover in self.handovers for outcome in handover.outcomes]

    def add(self, value: ast.expr) -> None:
        self.handovers.append(Handover(value, tuple(self._outcomes(value, 0))))

    def _outcomes(self, node: ast.expr, depth: int) -> list[Outcome]:
        function = self.function
        node = without_cast(node, function)
        if isinstance(node, ast.IfExp):
            return [o for branch in tree.branches(node) for o in self._outcomes(branch, depth)]
        if isinstance(node, ast.Lambda):
            return [self._inner(function.child(node))]
        bindings = (
            [r.binding for r in reaching(node, function)] if isinstance(node, ast.Name) else []
        )
        found = []
        for binding in bindings:
            if isinstance(binding.node, tree.Function) and binding.scope is function:
                found.append(self._inner(function.child(binding.node)))
            elif binding.value and binding.scope is function and depth < 4:
                found += self._outcomes(binding.value, depth + 1)
            else:
                found.append(self._unknown(node))
        return found or [self._borrowed(node)]

    def _unknown(self, node: ast.expr | tree.Definition) -> Outcome:
        reason = obstacle(node, self.function, "is not a decorator whose effect is known")
        return Outcome(Effect(barrier=reason), related=False)

    def _inner(self, inner: Scope) -> Outcome:
        site = own_site_of(inner)
        parameters = tree.all_parameters(inner.arguments)
        if not site and len(parameters) == 1 and not returned_values(inner):
            reason = obstacle(inner.definition, inner, "returns None in place of the function")
            return Outcome(Effect(barrier=reason), related=False)
        if not site or site.kind is not Kind.DECORATOR:
            return self._unknown(inner.definition)
        self.is_certain |= site.is_certain
        (decorator,) = site.decorators
        effect = site.effect
        stored = isinstance(inner.node, tree.Function) and any(
            isinstance(scope.parents[use], ast.Attribute)
            for use, scope in self.function.uses(inner.name)
            if getattr(scope.parents[use], "attr", "") not in evidence.FUNCTION_ATTRIBUTES
        )
        if (
            len(parameters) > 1
            or stored
            or any(
                not is_call_to(node, self.function, "functools.wraps") for node in inner.decorators
            )
        ):
            reason = obstacle(inner.definition, inner, "is more than a one-argument decorator")
            effect = replace(effect, barrier=reason)
        if isinstance(inner.node, ast.Lambda):
            return Outcome(
                effect,
                Seen.FUNCTION if tree.is_name(inner.node.body, parameters[0].arg) else Seen.OTHER,
            )
        if decorator not in self.decorators:
            self.decorators.append(decorator)
        return Outcome(effect, Seen.FUNCTION)

    def _borrowed(self, node: ast.expr) -> Outcome:
        """A decorator from elsewhere. `Callable` would hide the other uses of an object."""
        found = delegates.decorator_behind(node, self.function)
        if found is None or delegates.is_context_decorator(node, self.function):
            return self._unknown(node)
        if isinstance(resolve(node, self.function), Instance):
            return self._unknown(node)
        self.is_certain |= found.is_certain
        seen = Seen.FUNCTION if found.effect is IDENTITY else Seen.CALLABLE
        # What `wraps` makes has a type of its own in typeshed.
        is_typed = found.is_typed and not is_call_to(node, self.function, "functools.wraps")
        return Outcome(found.effect, seen if is_typed else Seen.OTHER)


def factory_site(function: Scope) -> Site | None:
    is_applied = any(
        isinstance(a.decorator, ast.Call) and a.target.is_function
        for a in usage.applications_of(function)
    )
    if not (is_applied or _may_make_a_decorator(function)):
        return None
    made = Made(function)
    values = returned_values(function)
    for value in values:
        made.add(value)
    outcomes = made.outcomes
    if not outcomes or not (is_applied or any(outcome.related for outcome in outcomes)):
        return None
    if not made.decorators and any(isinstance(resolve(v, function), Instance) for v in values):
        return None  # Its class is the place to mend.
    returns = annotations.return_type(function)
    seen = _made_type(returns)
    effect = joined(function, outcomes)
    declared, clash = most_declared(function, [seen, *map(declared_by, made.decorators)])
    return Site(
        Kind.FACTORY,
        function,
        replace(effect, barrier=effect.barrier or missing_return(function) or clash),
        seen,
        declared,
        decorators=tuple(made.decorators),
        made=tuple(made.handovers),
        is_certain=is_applied or made.is_certain,
    )


def _may_make_a_decorator(function: Scope) -> bool:
    """Asked of the likely values first, as following the others through the project is slow."""
    made = Made(function)
    for value in leads.promising(function):
        made.add(value)
    return any(outcome.related for outcome in made.outcomes)


def _made_type(returns: Type | None) -> Declared:
    """The decorator in a factory's return annotation."""
    if returns is None:
        return Declared()
    if types.is_loose(returns):
        return Declared(ANY, ANY)
    if not types.arguments_of(returns, "Callable"):
        return Declared(ANY, returns)
    parameters, gives = forms.halves(returns)
    takes = types.arguments_of(parameters, "[]")
    return Declared(takes[0] if len(takes) == 1 else ANY, gives)


def joined(function: Scope, outcomes: list[Outcome]) -> Effect:
    clash = obstacle(function.definition, function, "returns decorators of different types")
    return facts.join([outcome.effect for outcome in outcomes], clash)


def most_declared(function: Scope, options: list[Declared]) -> tuple[Declared, Obstacle | None]:
    """Merge the annotations of a factory and of its decorators, the first of which wins."""
    sides = [[option.takes for option in options], [option.gives for option in options]]
    telling = [
        list(dict.fromkeys(t for t in side if not types.is_loose(t) and t != types.ANY_FUNCTION))
        for side in sides
    ]
    takes, gives = (
        next(iter(precise or filter(None, side)), None)
        for precise, side in zip(telling, sides, strict=True)
    )
    clash = obstacle(function.definition, function, "and its decorator are annotated differently")
    return Declared(takes, gives), clash if any(len(side) > 1 for side in telling) else None


def own_site_of(function: Scope) -> Site | None:
    # A factory's decorators are sites in their own right.
    from paramspec_lint.analysis.sites.search import own_site

    return own_site(function)
