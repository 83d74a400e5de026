"""The interpreter, put together from its rules."""

import ast
from collections.abc import Sequence
from dataclasses import replace

from paramspec_lint.analysis.experiments import instances
from paramspec_lint.analysis.experiments.probes import probe
from paramspec_lint.analysis.interpreter import (
    assignments,
    calls,
    delegates,
    expressions,
    objects,
    resuming,
    statements,
)
from paramspec_lint.analysis.interpreter.escapes import publish
from paramspec_lint.analysis.interpreter.machine import GaveUpError, Machine
from paramspec_lint.analysis.interpreter.values import (
    NOTHING,
    PLAIN_FUNCTION,
    Arguments,
    Atom,
    Closure,
    Function,
    Instance,
    Partial,
    Place,
    Value,
    Wrapped,
    given,
    of,
)
from paramspec_lint.model import effects
from paramspec_lint.model.effects import IDENTITY, Effect
from paramspec_lint.model.types import Variable

_FUEL_FOR_ONE_USE = 300
"""For a decorator's helpers, which would otherwise be run in full for each `@` line."""


class Interpreter(Machine):
    def evaluate(self, node: ast.expr) -> Value:
        self.spend(node)
        value = self.stand_ins.get(node) or expressions.evaluate(self, node)
        facts, trace = self.state.facts, self.trace
        if facts:
            value = delegates.guarded(value, facts)
        self.latest[node] = value
        trace.values[node] = trace.values[node] | value if node in trace.values else value
        if isinstance(node, ast.Name):
            trace.facts[node] = trace.facts.get(node, facts) & facts
        return value

    def execute(self, block: Sequence[ast.stmt]) -> None:
        statements.execute(self, block)

    def assign(self, target: ast.expr, value: Value) -> None:
        assignments.assign(self, target, value)

    def call(self, callee: Value, arguments: Arguments, place: Place) -> Value:
        return calls.call(self, callee, arguments, place)

    def call_now(self, callee: Value, arguments: Arguments, place: Place) -> Value:
        return calls.call_now(self, callee, arguments, place)

    def attribute(self, holder: Value, name: str, place: Place) -> Value:
        return objects.attribute(self, holder, name, place)

    def force(self, value: Value) -> Value:
        return calls.force(self, value)

    def resume(self, value: Value, stand_in: Variable, place: Place) -> Value:
        return resuming.resume(self, value, stand_in, place)

    def effect_of(self, decorated: Atom, place: Place) -> Effect | None:
        match decorated:
            case Function():
                return IDENTITY
            case Wrapped(inner, effect):
                return stacked(self.effect_of(inner, place), effect, inner, place)
            case Closure() | Partial():
                found = probe(self, of(decorated), place)
                return (
                    stacked(found.effect, IDENTITY, decorated, place) if found.is_related else None
                )
            case Instance():
                return instances.effect_of(self, decorated, place)
        return None

    def effect_of_decorator(self, decorator: Place) -> Effect | None:
        machine = Interpreter(decorator.scope)
        machine.is_applying, node = True, decorator.node
        machine.fuel_for_helpers = _FUEL_FOR_ONE_USE
        assert isinstance(node, ast.expr)
        try:
            made = machine.attempt(machine.state, lambda: machine.evaluate(node))
            decorated = made and machine.applied(made.value, decorator)
            found = [machine.effect_of(atom, decorator) for atom in (decorated or NOTHING).atoms]
        except GaveUpError:
            return None
        known = [effect for effect in found if effect]
        if not known or len(known) < len(found):
            return None
        effect = effects.join(known, decorator.obstacle("gives functions of different types"))
        return replace(effect, obstacle=effect.obstacle or machine.trace.signature_change)

    def applied(self, decorator: Value, place: Place) -> Value | None:
        """What a decorator that others can reach too makes of the function. None if it fails."""

        def run() -> Value:
            shared = publish(self, self.force(decorator), place)
            return self.force(self.call_now(shared, given(PLAIN_FUNCTION), place))

        end = self.attempt(self.state, run)
        return end and end.value


def stacked(inner: Effect | None, outer: Effect, wrapper: Atom, place: Place) -> Effect | None:
    """The effect of a wrapper under further decorators."""
    if inner is None:
        return None
    clash = place.obstacle("does something to the function that is not known")
    both = inner if outer.is_identity else effects.compose(inner, outer, clash)
    return delegates.preserving(both, wrapper.guard if isinstance(wrapper, Closure) else None)
