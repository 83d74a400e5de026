"""Read a value that a decorator returns: its effect, and what a checker will take it for."""

import ast
from dataclasses import dataclass, replace
from enum import Enum, auto

from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.experiments.interpreter import stacked
from paramspec_lint.analysis.experiments.probes import probe
from paramspec_lint.analysis.experiments.runs import Run
from paramspec_lint.analysis.interpreter.delegates import can_be_decorated, preserving
from paramspec_lint.analysis.interpreter.values import (
    Atom,
    Closure,
    Function,
    Instance,
    Origin,
    Partial,
    Place,
    Unknown,
    Value,
    Wrapped,
    of,
    union,
)
from paramspec_lint.fix.decorating import delegates, named_parameters
from paramspec_lint.fix.decorating.site import Sites
from paramspec_lint.fix.decorating.wrappers import Wrapper, portable
from paramspec_lint.model import effects, types
from paramspec_lint.model.effects import IDENTITY, Effect, Parameters
from paramspec_lint.source.text import Located

_NOT_KNOWN = "does something to the function that is not known"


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
    through: frozenset[Scope | str] = frozenset()
    """The other decorators that had a part in it."""


@dataclass(frozen=True)
class OutcomeReader:
    run: Run
    sites: Sites

    def outcomes(self, value: Value, node: Located) -> list[Outcome]:
        """In the state in which the run's machine is."""
        place = Place(node, self.run.function)
        return [self._outcome(atom, place, value) for atom in value.atoms]

    def _outcome(self, atom: Atom, place: Place, value: Value) -> Outcome:
        match atom:
            case Function():
                return Outcome(IDENTITY, Seen.FUNCTION)
            case Wrapped(inner):
                return self._through(self._outcome(inner, place, value), atom, place)
            case Closure(scope) if scope.outer in self.run.function.family:
                return self._wrapper(atom, place)
            case Closure() | Partial():
                found = probe(self.run.machine, of(atom), place)
                if found.log.forwards:
                    return Outcome(replace(found.effect, result=portable(found.effect.result)))
            case Instance(_, address) if address and (made := self._instance(atom, place)):
                return made
            case Unknown(origin, phrase=phrase) if phrase or value.has(Origin.FUNCTION):
                is_a_call = isinstance(origin.node, ast.Call) or phrase
                obstacle = origin.obstacle(phrase or _NOT_KNOWN)
                if is_a_call and origin.scope.module.is_home:
                    return Outcome(
                        Effect(obstacle=obstacle), related=self._is_made_of_a_wrapper(value)
                    )
        phrase = "is not known to be the function or a wrapper of it"
        return Outcome(Effect(obstacle=place.obstacle(phrase)), related=False)

    def _is_made_of_a_wrapper(self, value: Value) -> bool:
        inner = self.run.function.definitions
        return value.has(Origin.FUNCTION) and any(
            s.is_function and s.arguments.vararg for s in inner
        )

    def _wrapper(self, closure: Closure, place: Place) -> Outcome:
        machine, scope = self.run.machine, closure.scope
        found = probe(machine, of(closure), Place(scope.definition, scope))
        wrapper = Wrapper(scope, found, machine.trace)
        effect = wrapper.effect
        if mismatch := named_parameters.mismatch(wrapper, self.run.function):
            effect = replace(effect, parameters=Parameters(obstacle=mismatch))
        is_seen = not wrapper.named or bool(effect.parameters.obstacle)
        if (guarded := preserving(effect, closure.guard)) != effect:
            effect, is_seen = guarded, False
        return Outcome(effect, Seen.CALLABLE if is_seen else Seen.OTHER, wrapper, found.is_related)

    def _through(self, inner: Outcome, atom: Wrapped, place: Place) -> Outcome:
        found = delegates.delegates_in(of(atom), self.run.function, self.sites)
        outer = _as_its_sites_say(atom.effect, found)
        effect = stacked(inner.effect, outer, atom.inner, place)
        assert effect
        seen = Seen.CALLABLE
        if inner.seen is Seen.OTHER or not all(each.is_typed for each in found):
            seen = Seen.OTHER
        # In typeshed, `update_wrapper` gives a type of its own with the same signature.
        elif (
            all(each.is_whole for each in found) and "functools.update_wrapper" not in atom.through
        ):
            seen = inner.seen
        elif outer.whole and outer.transparent and not outer.is_identity:
            seen = Seen.OTHER  # It changes nothing only for the kind of function that gets here.
        return replace(inner, effect=effect, seen=seen, through=atom.through)

    def _instance(self, instance: Instance, place: Place) -> Outcome | None:
        """An instance of a decorator class, which the annotation names as the call does."""
        fields = self.run.machine.cell(instance.address).fields.values()
        held = union(value for value in fields if can_be_decorated(value.present)).present
        site = self.sites.at(instance.cls) if held.atoms else None
        if not (site and site.takes_function_in):
            return None
        lost = place.obstacle("is a decorator that does not keep the whole signature")
        outer, seen = site.effect_for_users(lost), Seen.OTHER
        if outer.instance:
            named = instance.spelling
            if named is None:
                return None
            assert isinstance(outer.instance.gives, types.Local)
            made = replace(outer.instance, gives=replace(outer.instance.gives, name=named))
            outer, seen = replace(outer, instance=made), Seen.CALLABLE
        inner = self._outcome(held.atoms[0], place, held)
        if len(held.atoms) > 1:
            return None
        effect = inner.effect if outer.is_identity else effects.compose(inner.effect, outer, lost)
        return replace(
            inner, effect=effect, seen=seen if inner.seen is not Seen.OTHER else Seen.OTHER
        )


def _as_its_sites_say(effect: Effect, used: list[delegates.Delegate]) -> Effect:
    """The bodies of other decorators do not show what their own uses ask for, or rule out."""
    attributes = (*effect.attributes, *(found for each in used for found in each.attributes))
    veto = next((each.veto for each in used if each.veto), None)
    parameters = effect.parameters
    if veto and not parameters.obstacle:
        parameters = Parameters(obstacle=veto)
    return replace(
        effect,
        parameters=parameters,
        result=portable(effect.result),
        whole=effect.whole or all(each.is_whole for each in used),
        attributes=tuple(dict.fromkeys(attributes)),
        obstacle=next(filter(None, (effect.obstacle, *(each.obstacle for each in used))), None),
    )
