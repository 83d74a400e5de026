"""The decorators that a function returns."""

import ast
from dataclasses import dataclass, field, replace

from paramspec_lint.analysis.code import usage
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.experiments.runs import Run
from paramspec_lint.analysis.interpreter.values import (
    Atom,
    Closure,
    Instance,
    Partial,
    Place,
    Suspended,
    Unknown,
    Wrapped,
    of,
    unwrapped,
)
from paramspec_lint.fix.decorating import delegates
from paramspec_lint.fix.decorating.decorators import Decorator, Returned
from paramspec_lint.fix.decorating.outcomes import Outcome, OutcomeReader, Seen
from paramspec_lint.fix.decorating.plain_decorators import direct_decorator
from paramspec_lint.fix.decorating.site import Sites
from paramspec_lint.index.chains import is_call, keywords_of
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

    def add(self, run: Run, node: ast.expr) -> None:
        atoms = run.value_at(node).atoms
        self.values.append(Returned(node, tuple(self._outcome(run, atom, node) for atom in atoms)))

    def _outcome(self, run: Run, atom: Atom, node: ast.expr) -> Outcome:
        inner = unwrapped(atom)
        if isinstance(inner, Closure) and inner.scope.outer is self.function:
            return self._inner(inner.scope, atom)
        # `Callable` would hide the other uses of an object.
        if isinstance(atom, Instance | Suspended):
            return self._unknown(node)
        if isinstance(atom, Unknown) and atom.phrase:
            return Outcome(Effect(obstacle=atom.place.obstacle(atom.phrase)), related=False)
        return self._borrowed(run, atom, node)

    def _unknown(self, node: ast.expr | tree.Definition) -> Outcome:
        phrase = "is not a decorator whose effect is known"
        if isinstance(node, ast.expr) and (package := delegates.unread_module(node, self.function)):
            phrase = f"is from `{package}`, whose code was not found"
        reason = obstacle_at(node, self.function, phrase)
        return Outcome(Effect(obstacle=reason), related=False)

    def _inner(self, inner: Scope, atom: Atom) -> Outcome:
        decorator = direct_decorator(inner, self.sites)
        parameters = tree.all_parameters(inner.arguments)
        if not decorator and len(parameters) == 1 and not inner.return_values:
            reason = obstacle_at(inner.definition, inner, "returns None in place of the function")
            return Outcome(Effect(obstacle=reason), related=False)
        if not decorator:
            return self._unknown(inner.definition)
        self.is_certain |= decorator.is_certain
        effect = decorator.effect
        is_changed = isinstance(atom, Wrapped) and not atom.effect.transparent
        if self._takes_more(decorator) or is_changed or self._has_attributes(inner):
            reason = obstacle_at(inner.definition, inner, "is more than a one-argument decorator")
            effect = replace(effect, obstacle=reason)
        if isinstance(inner.node, ast.Lambda):
            is_bare = tree.is_name(inner.node.body, parameters[0].arg)
            return Outcome(effect, Seen.FUNCTION if is_bare else Seen.OTHER)
        if decorator not in self.decorators:
            self.decorators.append(decorator)
        above = delegates.delegates_in(of(atom), self.function, self.sites)
        is_seen = all(found.is_typed and found.is_whole for found in above)
        return Outcome(effect, Seen.FUNCTION if is_seen else Seen.OTHER)

    def _takes_more(self, decorator: Decorator) -> bool:
        """Return True if callers may pass it more than the function, which `Callable` forbids."""
        inner = decorator.scope
        first, *others = tree.all_parameters(inner.arguments)
        if not others:
            return False
        named = tree.named_parameters(inner.arguments)
        is_required = any(not tree.default_of(inner.arguments, p) for p in named[1:])
        if first is not decorator.subject or is_required:
            return True
        second_calls = (rest[1] for _, rest, _ in usage.mentions_of(self.function) if rest[1:])
        if any(is_call(step) and keywords_of(step) for step in second_calls):
            return True
        is_read = any(inner.uses(parameter.arg) for parameter in others)
        return is_read and not usage.applied_to_functions(self.function, calls=2)

    def _has_attributes(self, inner: Scope) -> bool:
        holders = (scope.parents[use] for use, scope in self.function.uses(inner.name))
        names = {holder.attr for holder in holders if isinstance(holder, ast.Attribute)}
        return not names <= standard.FUNCTION_ATTRIBUTES

    def _borrowed(self, run: Run, atom: Atom, node: ast.expr) -> Outcome:
        """A decorator from elsewhere."""
        found = applied(run, atom, node, self.sites)
        if not (found and all(outcome.related for outcome in found)):
            return self._unknown(node)
        effect = joined(self.function, found)
        through = frozenset().union(*(outcome.through for outcome in found))
        used = [delegates.delegate(each, self.function, self.sites) for each in through]
        self.is_certain |= bool(effect.instance) or any(each.is_certain for each in used)
        # What `wraps` makes has a type of its own in typeshed.
        if isinstance(atom, Partial) or any(outcome.seen is Seen.OTHER for outcome in found):
            seen = Seen.OTHER
        elif effect.is_identity or found[0].seen is Seen.FUNCTION:
            seen = Seen.FUNCTION
        else:
            seen = Seen.CALLABLE
        is_for_any_object = bool(used) and not any(each.is_for_functions for each in used)
        effect = replace(effect, takes_anything=effect.is_identity and is_for_any_object)
        return Outcome(effect, seen, through=through)


def applied(run: Run, decorator: Atom, node: ast.expr, sites: Sites) -> list[Outcome]:
    """What a decorator that a run gave makes of a function."""
    before, place = run.machine.state, Place(node, run.function)
    value = run.guard(lambda: run.machine.applied(of(decorator), place))
    found = OutcomeReader(run, sites).outcomes(value, node) if value else []
    run.machine.state = before
    return found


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
