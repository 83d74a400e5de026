"""The decorators that a function returns."""

import ast
from dataclasses import dataclass, field, replace

from paramspec_lint.analysis.code.imports import without_cast
from paramspec_lint.analysis.code.names import Instance, is_call_to, resolve
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import reaching
from paramspec_lint.analysis.decorating import delegates
from paramspec_lint.analysis.decorating.decorators import (
    Decorator,
    Returned,
    returned_values,
)
from paramspec_lint.analysis.decorating.direct import direct_decorator
from paramspec_lint.analysis.decorating.outcomes import Outcome, Seen
from paramspec_lint.analysis.decorating.site import Sites
from paramspec_lint.model import effects, standard, types
from paramspec_lint.model.effects import Effect, Obstacle
from paramspec_lint.model.forms import Declared
from paramspec_lint.source import tree


@dataclass
class ReturnedDecorators:
    function: Scope
    sites: Sites
    decorators: list[Decorator] = field(default_factory=list)
    values: list[Returned] = field(default_factory=list)
    is_certain: bool = False

    @property
    def outcomes(self) -> list[Outcome]:
        return [outcome for value in self.values for outcome in value.outcomes]

    def add(self, value: ast.expr) -> None:
        self.values.append(Returned(value, tuple(self._outcomes(value, 0))))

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
        phrase = "is not a decorator whose effect is known"
        if isinstance(node, ast.expr) and (package := delegates.unread_module(node, self.function)):
            phrase = f"is from `{package}`, whose code was not found"
        reason = obstacle_at(node, self.function, phrase)
        return Outcome(Effect(obstacle=reason), related=False)

    def _inner(self, inner: Scope) -> Outcome:
        decorator = direct_decorator(inner, self.sites)
        parameters = tree.all_parameters(inner.arguments)
        if not decorator and len(parameters) == 1 and not returned_values(inner):
            reason = obstacle_at(inner.definition, inner, "returns None in place of the function")
            return Outcome(Effect(obstacle=reason), related=False)
        if not decorator:
            return self._unknown(inner.definition)
        self.is_certain |= decorator.is_certain
        effect, above = decorator.effect, delegates.keeps_its_type(inner, self.sites)
        if len(parameters) > 1 or above is None or self._has_attributes(inner):
            reason = obstacle_at(inner.definition, inner, "is more than a one-argument decorator")
            effect = replace(effect, obstacle=reason)
        if isinstance(inner.node, ast.Lambda):
            is_bare = tree.is_name(inner.node.body, parameters[0].arg)
            return Outcome(effect, Seen.FUNCTION if is_bare else Seen.OTHER)
        if decorator not in self.decorators:
            self.decorators.append(decorator)
        is_seen = all(found.is_typed and found.effect.is_identity for found in above or ())
        return Outcome(effect, Seen.FUNCTION if is_seen else Seen.OTHER)

    def _has_attributes(self, inner: Scope) -> bool:
        holders = (scope.parents[use] for use, scope in self.function.uses(inner.name))
        names = {holder.attr for holder in holders if isinstance(holder, ast.Attribute)}
        return not names <= standard.FUNCTION_ATTRIBUTES

    def _borrowed(self, node: ast.expr) -> Outcome:
        """A decorator from elsewhere. `Callable` would hide the other uses of an object."""
        found = delegates.decorator_behind(node, self.function, self.sites)
        if found is None or delegates.is_context_decorator(node, self.function):
            return self._unknown(node)
        if isinstance(resolve(node, self.function), Instance):
            return self._unknown(node)
        self.is_certain |= found.is_certain
        seen = Seen.FUNCTION if found.effect.is_identity else Seen.CALLABLE
        # What `wraps` makes has a type of its own in typeshed.
        is_typed = found.is_typed and not is_call_to(node, self.function, "functools.wraps")
        effect = replace(
            found.effect, takes_anything=found.effect.is_identity and not found.is_for_functions
        )
        return Outcome(effect, seen if is_typed else Seen.OTHER)


def joined(function: Scope, outcomes: list[Outcome]) -> Effect:
    clash = obstacle_at(function.definition, function, "returns decorators of different types")
    return effects.join([outcome.effect for outcome in outcomes], clash)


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
    clash = obstacle_at(
        function.definition, function, "and its decorator are annotated differently"
    )
    return Declared(takes, gives), clash if any(len(side) > 1 for side in telling) else None
