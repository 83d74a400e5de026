"""A descriptor that may refuse a lookup, and otherwise binds the method as Python would."""

from dataclasses import dataclass
from functools import cached_property

from paramspec_lint.analysis.code import usage
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.experiments import instances
from paramspec_lint.analysis.experiments.probes import Probe
from paramspec_lint.analysis.interpreter.values import Value, of
from paramspec_lint.fix.decorating import classes, generic_classes
from paramspec_lint.fix.decorating.site import Sites
from paramspec_lint.fix.decorating.stored_functions import (
    StoredFunction,
    stored_functions,
    unfit_target,
)
from paramspec_lint.fix.kinds.kind import Kind
from paramspec_lint.fix.kinds.storing_class import Descriptor
from paramspec_lint.fix.planning.plan import Plan
from paramspec_lint.model import forms, types
from paramspec_lint.model.effects import IDENTITY, Effect, Obstacle, Result
from paramspec_lint.model.forms import Declared, Form
from paramspec_lint.model.types import ANY, P, R

_FORM = Form(types.function(types.concatenate((ANY,), P), R), types.function(P, R))


@dataclass(frozen=True, kw_only=True)
class MethodDescriptor(Descriptor):
    """A function in front of it says `F -> F`, so the class changes only if it must be named."""

    rank = 64
    gives_itself: bool
    """The class gives the descriptor, and not the function."""

    @classmethod
    def detect(cls, scope: Scope, sites: Sites) -> Kind | None:
        getter = classes.getter_of(scope) if scope.is_class else None
        for stored in stored_functions(scope) if getter else ():
            calls = instances.calls_after_lookup(*stored.made, on_class=False)
            if getter and any(map(_binds, calls.values())):
                return _site(stored, getter, calls)
        return None

    @property
    def is_settled(self) -> bool:
        return True

    @cached_property
    def form(self) -> Form:
        sides = self.declared.takes, self.declared.gives
        is_open = all(types.is_loose(side) or side == types.ANY_FUNCTION for side in sides)
        if self.effect.obstacle or not is_open:
            return self.declared.form
        return _FORM

    @property
    def loses_everything(self) -> bool:
        return super().loses_everything and bool(usage.applied_to_functions(self.scope, calls=1))

    def effect_for_users(self, lost: Obstacle) -> Effect:
        if self.effect.obstacle:
            return Effect(obstacle=self.effect.obstacle)
        if not self.gives_itself:
            return IDENTITY
        made = generic_classes.instantiation(self, generic_classes.undeclared_metadata(self.stored))
        return Effect(instance=made) if made else Effect(obstacle=lost)

    def plan(self, plan: Plan) -> None:
        on_class = plan.form.takes
        if self.gives_itself:
            variables = types.variables(plan.form.takes, plan.form.gives)
            on_class = generic_classes.instance_of(self.scope, *variables)
        self.plan_lookup(plan, on_class, plan.form.gives)

    def suggestion(self, form: Form, gives: str) -> str:
        takes = f"{self.stored.subject.arg}: {forms.shown(_FORM.takes)}"
        return f"def __init__(self, {takes}) -> None, with __get__ giving {gives}"


def _binds(call: Probe) -> bool:
    return instances.binds(call, Result())


def _site(stored: StoredFunction, getter: Scope, bound: dict[Value, Probe]) -> MethodDescriptor:
    cls, made = stored.cls, stored.made
    on_class = instances.calls_after_lookup(*made, on_class=True)
    gives_itself = [*on_class] == [of(made.instance)]
    reason = stored.obstacle or unfit_target(cls) or _is_settable(cls)
    if not all(map(_binds, bound.values())):
        reason = reason or obstacle_at(
            getter.definition, getter, "is not known to give the bound method"
        )
    gives_function = all(c.log.forwards and c.effect.transparent for c in on_class.values())
    if not (gives_itself or gives_function):
        phrase = "is not known to give the function when it is looked up on the class"
        reason = reason or obstacle_at(getter.definition, getter, phrase)
    declared = Declared(stored.declared, classes.declared_value(getter))
    unfit = generic_classes.cannot_be_generic(cls, {"__get__"})
    is_named = gives_itself and not reason and (stored.suits_an_at or classes.is_applied(cls))
    return MethodDescriptor(
        scope=cls,
        effect=Effect(obstacle=reason),
        seen=declared,
        declared=declared,
        edit_obstacle=unfit or classes.unfit_for_overloads(getter),
        is_certain=bool(usage.applied_to_functions(cls, calls=1)) or (is_named and not unfit),
        stored=stored,
        getter=getter,
        gives_itself=gives_itself,
    )


def _is_settable(cls: Scope) -> Obstacle | None:
    for binding in cls.bindings.get("__set__", ()):
        return obstacle_at(binding.node, cls, "lets callers assign what a method would refuse")
    return None
