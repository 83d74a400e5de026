"""A class whose instances store a function and call it."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace

from paramspec_lint.analysis.code import annotations, usage
from paramspec_lint.analysis.code.names import is_overridden
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.signatures import declared_call, param_spec_of
from paramspec_lint.analysis.experiments import instances
from paramspec_lint.analysis.experiments.instances import BoundAs
from paramspec_lint.fix.decorating import generic_classes
from paramspec_lint.fix.decorating.classes import is_applied, member_names, method_of
from paramspec_lint.fix.decorating.evidence import Evidence, evidence_for, open_parameters
from paramspec_lint.fix.decorating.site import Sites
from paramspec_lint.fix.decorating.stored_functions import (
    Made,
    StoredFunction,
    stored_functions,
    unfit_target,
)
from paramspec_lint.fix.decorating.wrappers import Wrapper, outer_effect
from paramspec_lint.fix.kinds.kind import Kind
from paramspec_lint.fix.kinds.storing_class import StoringClass
from paramspec_lint.fix.planning import casts
from paramspec_lint.fix.planning.classes import loosen_stored_function, plan_class
from paramspec_lint.fix.planning.forwarders import plan_forwarder
from paramspec_lint.fix.planning.plan import Plan, Q
from paramspec_lint.fix.planning.signature import RETURN, Signature
from paramspec_lint.model import forms, standard, types
from paramspec_lint.model.effects import Effect, Obstacle
from paramspec_lint.model.forms import Declared, Form
from paramspec_lint.model.types import ANY, NONE, Local, P, Type, Variable
from paramspec_lint.source import tree


@dataclass(frozen=True)
class Binder:
    """A `__get__` that binds the instance as the first argument."""

    scope: Scope
    gives_itself: bool
    """Looked up on the class, it returns `self`."""
    keeps_attributes: bool


@dataclass(frozen=True, kw_only=True)
class DecoratorClass(StoringClass):
    rank = 60
    forwarder: Wrapper
    """Its `__call__`."""
    other_forwarders: tuple[Wrapper, ...]
    """Further methods that take the function's arguments, such as `delay`."""
    passing_methods: tuple[Scope, ...]
    """Those and the others that pass their `*args` on to it."""
    binder: Binder | None

    @classmethod
    def detect(cls, scope: Scope, sites: Sites) -> Kind | None:
        constructor = method_of(scope, "__init__") if forwarding_call(scope) else None
        if not (constructor and _may_be_for_functions(constructor, sites)):
            return None
        for stored in stored_functions(scope):
            if site := cls.around(stored, sites):
                return replace(site, effect=replace(site.effect, obstacle=stored.obstacle))
        return None

    @classmethod
    def around(cls, stored: StoredFunction, sites: Sites) -> "DecoratorClass | None":
        """The site, if `__call__` runs the function and nothing else is ever stored."""
        scope, made, call = stored.cls, stored.made, forwarding_call(stored.cls)
        if not (call and _is_for_functions(stored, sites)):
            return None
        wrapper = made.method(call)
        if not wrapper.calls:
            return None
        effect = _effect_of(wrapper)
        binder = _binder(stored, wrapper) if effect.parameters.unchanged else None
        # Through a bound method, the instance's other methods still take `self` as an argument.
        is_shown_through = binder and binder.keeps_attributes
        declared = Declared(stored.declared, declared_call(call))
        passing = list(_passing_methods(made))
        others = [method for method in passing if _can_share_parameters(method, effect)]
        unfit = generic_classes.cannot_be_generic(scope, {"__call__"})
        if isinstance(stored.declared, Variable):
            phrase = "has a type variable, from which `__call__` cannot take its parameters"
            unfit = unfit or obstacle_at(stored.subject, stored.constructor, phrase)
        return cls(
            scope=scope,
            effect=effect,
            seen=declared,
            declared=declared,
            edit_obstacle=unfit or (unfit_target(scope) if "__get__" in scope.bindings else None),
            stored=stored,
            forwarder=wrapper,
            other_forwarders=() if is_shown_through else tuple(others),
            passing_methods=tuple(method.scope for method in passing),
            binder=binder,
        )

    @property
    def claims(self) -> set[Scope]:
        methods = (wrapper.scope for wrapper in (self.forwarder, *self.other_forwarders))
        maker = filter(None, [method_of(self.scope, "__new__")])
        return {self.scope, self.stored.constructor, *methods, *maker}

    @property
    def _metadata(self) -> tuple[str, ...]:
        """Where only `@` names the class, its users could not read these before either."""
        applied = usage.applications_of(self.scope)
        is_direct = bool(applied) and all(application.is_direct for application in applied)
        return () if is_direct else generic_classes.undeclared_metadata(self.stored)

    def effect_for_users(self, lost: Obstacle) -> Effect:
        made = generic_classes.instantiation(self, self._metadata)
        is_whole = made and P in types.variables(made.takes)
        return Effect(instance=made) if is_whole else Effect(obstacle=lost)

    def plan(self, plan: Plan) -> None:
        form = plan.form
        plan_class(plan, self.stored, self._metadata)
        plan_forwarder(plan, self.forwarder, {})
        if self.binder and form.param_spec:
            _plan_binder(plan, self.binder, form.param_spec)
        uses = self.stored.uses
        if plan.is_loose:
            uses = loosen_stored_function(plan, self.stored)
        for other in self.other_forwarders if form.param_spec else ():
            if own := _form_beside(form, other):
                plan_forwarder(replace(plan, form=own), other, {})
                inside = [use for use in uses if use[1] in other.scope.family]
                plan.casts += casts.for_function(inside, [other], own)
                uses = [use for use in uses if use not in inside]
        plan.casts += casts.for_function(uses, [self.forwarder], form)

    @property
    def obstacle(self) -> Obstacle | None:
        typed = {w.scope for w in self.other_forwarders if _form_beside(self.form, w)}
        for method in self.passing_methods:
            if method not in typed and not (super().obstacle or param_spec_of(method)):
                return obstacle_at(method.definition, method, "still takes any arguments")
        return super().obstacle

    def suggestion(self, form: Form, gives: str) -> str:
        takes = f"{self.stored.subject.arg}: {forms.shown(form.takes)}"
        return f"def __init__(self, {takes}) -> None, with __call__ as {gives}"


def forwarding_call(cls: Scope) -> Scope | None:
    """Its `__call__`, if that has `*args` to pass on."""
    call = method_of(cls, "__call__") if cls.is_class else None
    return call if call and call.receiver and call.arguments.vararg else None


def _may_be_for_functions(constructor: Scope, sites: Sites) -> bool:
    """Making an instance of every class that can be called would be slow."""
    found = (evidence_for(constructor, p, sites) for p in open_parameters(constructor))
    return is_applied(constructor.outer) or any(found)


def _is_for_functions(stored: StoredFunction, sites: Sites) -> bool:
    """An object that passes calls on may as well be the proxy of a model or a class."""
    found, cls = evidence_for(stored.constructor, stored.subject, sites), stored.cls
    if found is Evidence.DECORATOR:
        return True
    holders = (scope.parents[use] for use, scope in stored.uses if not isinstance(use, ast.Name))
    used = {holder.attr for holder in holders if isinstance(holder, ast.Attribute)}
    is_plain = (
        used <= {*standard.FUNCTION_ATTRIBUTES, "__get__"} and "__getattr__" not in cls.bindings
    )
    is_likely = found is Evidence.FUNCTION or (is_plain and (bool(found) or is_applied(cls)))
    return is_likely and (stored.is_first or "__get__" in cls.bindings)


def _effect_of(method: Wrapper) -> Effect:
    effect = outer_effect(method)
    if not method.named or effect.parameters.obstacle:
        return effect
    phrase = "is named apart from the other arguments"
    reason = obstacle_at(method.named[0], method.scope, phrase)
    return replace(effect, parameters=replace(effect.parameters, obstacle=reason))


def _binder(stored: StoredFunction, call: Wrapper) -> Binder | None:
    made, getter = stored.made, method_of(stored.cls, "__get__")
    if not getter or len(tree.positional(getter.arguments)) < 2 or getter.decorators:
        return None
    returns = annotations.return_type(getter)
    if not (types.is_loose(returns) or returns == types.ANY_FUNCTION):
        return None
    ways = instances.ways_of_binding(*made, call.probe.effect.result)
    if not ways:
        return None
    has_more = any(
        not name.startswith("_") and name != stored.attributes[0]
        for name in member_names(stored.cls)
    )
    gives_itself = instances.look_up(*made, on_class=True).value.atoms == (made.instance,)
    return Binder(
        getter, gives_itself, ways == {BoundAs.ITSELF} or (has_more and ways == {BoundAs.PROXY})
    )


def _form_beside(form: Form, method: Wrapper) -> Form | None:
    """That of a further method, if it asks no more of the function than the class does."""
    own = forms.derive(_effect_of(method), Declared(form.takes, declared_call(method.scope)))
    fits = own.takes == form.takes or types.is_loose(forms.halves(own.takes)[1])
    fits &= set(types.variables(own.gives)) <= set(types.variables(form.takes))
    return replace(own, takes=form.takes) if fits and own.param_spec == form.param_spec else None


def _passing_methods(made: Made) -> Iterator[Wrapper]:
    cls = made.instance.cls
    for method in filter(None, (method_of(cls, name) for name in cls.bindings)):
        if method.receiver and method.arguments.vararg and not method.name.startswith("__"):
            wrapper = made.method(method)
            if wrapper.calls or wrapper.hands_its_call_over:
                yield wrapper


def _can_share_parameters(method: Wrapper, effect: Effect) -> bool:
    """`effect` is that of `__call__`."""
    if method.scope.decorators or is_overridden(method.scope.outer, method.scope.name):
        return False
    return effect.parameters.unchanged and _effect_of(method).parameters.unchanged


def _plan_binder(plan: Plan, binder: Binder, param_spec: Variable) -> None:
    def itself(parameters: Type) -> Type:
        args = (parameters if v == param_spec else v for v in plan.class_variables)
        return Local(binder.scope.outer.name, tuple(args), is_defined=False)

    call = method_of(binder.scope.outer, "__call__")
    if "pyrefly" in plan.checkers and call and call in plan.overloads:
        phrase = "needs overloads, and then pyrefly would bind no method"
        plan.obstacle = obstacle_at(call.definition, call, phrase)
    receiver, instance, *others = tree.all_parameters(binder.scope.arguments)
    rest: dict[str, Type] = {parameter.arg: ANY for parameter in others if not parameter.annotation}
    result = forms.halves(plan.form.gives)[1]
    unbound = {instance.arg: NONE, RETURN: itself(param_spec) if binder.gives_itself else ANY}
    bound = {
        # With the class itself here, pyrefly and ty would match no method.
        receiver.arg: types.function(types.concatenate((ANY,), Q), result),
        instance.arg: types.OBJECT,
        RETURN: itself(Q) if binder.keeps_attributes else types.function(Q, result),
    }
    plan.overloads[binder.scope] = [Signature(rest | unbound), Signature(rest | bound)]
    plan.annotate(binder.scope, rest | {instance.arg: ANY, RETURN: ANY})
