"""What an expression in a decorator is, in terms of the function that came in."""

import ast
from dataclasses import dataclass, replace
from enum import Enum, auto

from paramspec_lint.analysis.code import usage
from paramspec_lint.analysis.code.exits import flow_of
from paramspec_lint.analysis.code.imports import without_cast
from paramspec_lint.analysis.code.names import callee_name, is_call_to
from paramspec_lint.analysis.code.narrowing import Trait
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Binding, Scope
from paramspec_lint.analysis.code.tracking import reaching
from paramspec_lint.analysis.decorating import delegates
from paramspec_lint.analysis.decorating.bare_use import is_first
from paramspec_lint.analysis.decorating.site import Sites
from paramspec_lint.analysis.forwarding.routes import wrapper_roles
from paramspec_lint.analysis.forwarding.wrappers import Wrapper, analyse_wrapper
from paramspec_lint.model import effects, standard, types
from paramspec_lint.model.effects import IDENTITY, Effect, Obstacle, Parameters, Result
from paramspec_lint.model.types import R
from paramspec_lint.source import tree

# Under such a test, a wrapper that hands on values this way has the function's own type.
_PRESERVED = {
    Trait.COROUTINE_FUNCTION: ("Awaitable", "Coroutine"),
    Trait.GENERATOR_FUNCTION: ("Iterable", "Generator"),
    Trait.ASYNC_GENERATOR_FUNCTION: ("AsyncIterable", "AsyncGenerator"),
}


class Seen(Enum):
    """What a checker takes a value for once the rewrite is done."""

    FUNCTION = auto()
    """The very type of the function that came in."""
    CALLABLE = auto()
    """A `Callable` that matches the value's effect."""
    OTHER = auto()


@dataclass(frozen=True)
class Outcome:
    effect: Effect
    seen: Seen = Seen.OTHER
    wrapper: Wrapper | None = None
    related: bool = True
    """It is made from the function, as far as can be told."""


class OutcomeReader:
    def __init__(self, function: Scope, subject: ast.arg, sites: Sites) -> None:
        self._sites = sites
        self._function = function
        self._subject = subject
        self._bound: dict[Binding, list[Outcome]] = {}
        self.returned_through: set[str] = set()

    def holders(self) -> frozenset[str]:
        names = {self._subject.arg}
        for name, bindings in self._function.bindings.items():
            if isinstance(bindings[0].value, ast.Name) and bindings[0].value.id in names:
                names.add(name)
        return frozenset(names)

    def returned(self, value: ast.expr) -> list[Outcome]:
        found = self.outcomes(value, self._function)
        self._note_variables(value)
        return [self._guarded(outcome, value) for outcome in found]

    def _note_variables(self, value: ast.expr) -> None:
        for name in tree.names_in(value) - self.returned_through:
            bindings = self._function.bindings.get(name, [])
            if any(outcome.related for b in bindings for outcome in self._bound.get(b, ())):
                self.returned_through.add(name)
                for binding in bindings:
                    if binding.value:
                        self._note_variables(binding.value)

    def _guarded(self, outcome: Outcome, where: ast.AST) -> Outcome:
        """An async wrapper that only coroutine functions get changes nothing."""
        result = outcome.effect.result
        for trait in flow_of(self._function).traits(where, self._subject.arg) & _PRESERVED.keys():
            taken, given = _PRESERVED[trait]
            carried = types.arguments_of(result.gives, given)
            if types.arguments_of(result.takes, taken) == (R,) and R in carried:
                effect = replace(outcome.effect, result=Result(), whole=True)
                return replace(outcome, effect=effect, seen=Seen.OTHER)
        return outcome

    def outcomes(self, node: ast.expr, scope: Scope) -> list[Outcome]:
        node = without_cast(node, scope)
        if isinstance(node, ast.IfExp):
            return [
                self._guarded(outcome, branch)
                for branch in tree.branches(node)
                for outcome in self.outcomes(branch, scope)
            ]
        if isinstance(node, ast.Lambda):
            return [self._wrapper(scope.child(node))]
        if isinstance(node, ast.Name):
            found = [o for reach in reaching(node, scope) for o in self._of(reach.binding, node)]
            if node.id == self._subject.arg:
                found = [replace(outcome, seen=Seen.FUNCTION) for outcome in found]
            return found or [self._unknown(node, scope)]
        if isinstance(node, ast.Call):
            return self._call(node, scope)
        if self._subject is scope.arguments.vararg and is_first(node, scope):
            return [Outcome(IDENTITY, Seen.FUNCTION)]
        return [self._unknown(node, scope)]

    def _unknown(self, node: ast.expr, scope: Scope) -> Outcome:
        reason = obstacle_at(node, scope, "is not known to be the function or a wrapper of it")
        return Outcome(Effect(obstacle=reason), related=False)

    def _of(self, binding: Binding, use: ast.Name) -> list[Outcome]:
        if binding not in self._bound:
            self._bound[binding] = [self._unknown(use, self._function)]
            if binding.node is self._subject:
                found = [Outcome(IDENTITY, Seen.FUNCTION)]
            elif binding.scope is not self._function:
                found = self._bound[binding]
            elif isinstance(binding.node, tree.Function):
                found = [self._wrapper(binding.scope.child(binding.node))]
            elif binding.value:
                found = self.outcomes(binding.value, binding.scope)
            else:
                found = self._bound[binding]
            self._bound[binding] = [self._guarded(outcome, binding.node) for outcome in found]
        return self._bound[binding]

    def _is_subject(self, node: ast.expr, scope: Scope) -> bool:
        if not isinstance(node, ast.Name) or scope.owner(node.id) is not self._function:
            return False
        bindings = [reach.binding for reach in reaching(node, scope)]
        if not bindings or any(isinstance(b.node, tree.Definition) for b in bindings):
            return False
        return all(
            self._is_cached(binding) or all(o.effect.transparent for o in self._of(binding, node))
            for binding in bindings
        )

    def _is_cached(self, binding: Binding) -> bool:
        """`lru_cache(...)(fn)` is no function, but gives what `fn` gives."""
        value = binding.value
        if not (isinstance(value, ast.Call) and len(value.args) == 1):
            return False
        maker = value.func if isinstance(value.func, ast.Call) else value
        return callee_name(maker, binding.scope) in standard.CACHES and all(
            o.effect.transparent for o in self.outcomes(value.args[0], binding.scope)
        )

    def _call(self, call: ast.Call, scope: Scope) -> list[Outcome]:
        if is_call_to(call, scope, "functools.update_wrapper") and call.args:
            found = self.outcomes(call.args[0], scope)
            # In typeshed it gives a type of its own, with the same signature.
            return [replace(o, seen=Seen.CALLABLE) if o.seen is Seen.FUNCTION else o for o in found]
        for argument in [*call.args, *(keyword.value for keyword in call.keywords)]:
            if not isinstance(argument, ast.Name | ast.Call | ast.Lambda | ast.IfExp):
                continue
            inner = self.outcomes(argument, scope)
            if any(outcome.related for outcome in inner):
                applied = delegates.applied_by(call, argument, scope, self._sites)
                return [self._through(outcome, applied, call, scope) for outcome in inner]
        return [self._unknown(call, scope)]

    def _through(
        self, inner: Outcome, applied: delegates.Delegate | None, node: ast.expr, scope: Scope
    ) -> Outcome:
        lost = obstacle_at(node, scope, "does something to the function that is not known")
        if applied is None:
            if package := delegates.unread_module(node, scope):
                lost = obstacle_at(node, scope, f"is from `{package}`, whose code was not found")
            obstacle = inner.effect.obstacle or lost
            return Outcome(
                Effect(obstacle=obstacle), wrapper=inner.wrapper, related=bool(inner.wrapper)
            )
        if applied.effect.is_identity:
            return inner if applied.is_typed else replace(inner, seen=Seen.OTHER)
        effect = effects.compose(inner.effect, applied.effect, lost)
        is_callable = applied.is_typed and inner.seen is not Seen.OTHER
        return replace(inner, effect=effect, seen=Seen.CALLABLE if is_callable else Seen.OTHER)

    def _wrapper(self, scope: Scope) -> Outcome:
        roles = wrapper_roles(scope, self._is_subject)
        wrapper = analyse_wrapper(roles, usage.common_keywords(self._function))
        effect = wrapper.effect
        if mismatch := _unlike_its_functions(wrapper, self._function):
            effect = replace(effect, parameters=Parameters(obstacle=mismatch))
        mentions = self._subject.arg in tree.names_in(scope.node)
        seen = Seen.OTHER if roles.named and not effect.parameters.obstacle else Seen.CALLABLE
        outcome = Outcome(effect, seen, wrapper, related=bool(wrapper.forwards) or mentions)
        for node in reversed(scope.decorators):
            applied = delegates.decorator_behind(node, scope.outer, self._sites)
            outcome = replace(
                self._through(outcome, applied, node, scope.outer), related=outcome.related
            )
        return outcome


def _unlike_its_functions(wrapper: Wrapper, decorator: Scope) -> Obstacle | None:
    """A wrapper with named parameters has the function's signature only if the two agree."""
    roles, found = wrapper.roles, wrapper.effect.parameters
    own = [parameter.arg for parameter in roles.named]
    if not own or found.obstacle or found.layers:
        return None
    applications = [a for a in usage.applications_of(decorator) if not a.is_class]
    if not found.unchanged:
        # `Concatenate` makes a parameter positional-only, which no overload's is.
        overloaded = (a for a in applications if a.has_overloads)
        return next((usage.obstacle_in(a, decorator, "is on overloads") for a in overloaded), None)
    phrase = "is on a function with other parameters than the wrapper"
    for application in applications:
        is_alike = len(application.parameters) == len(own) and not application.is_variadic
        if not (roles.args or is_alike or application.below):
            return usage.obstacle_in(application, decorator, phrase)
    renames = any(a.parameters[: len(own)] != tuple(own) for a in applications)
    for application, keyword in usage.keywords_passed(decorator) if renames else ():
        if keyword in own and keyword not in application.parameters and not application.below:
            return usage.obstacle_in(application, decorator, phrase)
    return None
