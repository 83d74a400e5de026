"""A descriptor that may refuse a lookup, and otherwise binds the method as Python would."""

import ast
from dataclasses import dataclass
from functools import cached_property

from paramspec_lint.analysis.code import usage
from paramspec_lint.analysis.code.exits import flow_of
from paramspec_lint.analysis.code.names import decorator_names
from paramspec_lint.analysis.code.narrowing import Trait
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.decorating import generic_classes, lookups
from paramspec_lint.analysis.decorating.binding import is_self, way_of_binding
from paramspec_lint.analysis.decorating.decorators import missing_return
from paramspec_lint.analysis.decorating.lookups import Lookup
from paramspec_lint.analysis.decorating.site import Sites
from paramspec_lint.analysis.decorating.stored import StoredFunction, stored_functions, unfit_target
from paramspec_lint.analysis.forwarding.routes import wrapper_roles
from paramspec_lint.analysis.forwarding.wrappers import analyse_wrapper
from paramspec_lint.kinds.kind import Kind
from paramspec_lint.kinds.storing_class import StoringClass
from paramspec_lint.model import forms, types
from paramspec_lint.model.effects import IDENTITY, Effect, Obstacle
from paramspec_lint.model.forms import Declared, Form
from paramspec_lint.model.types import ANY, P, R
from paramspec_lint.planning import casts
from paramspec_lint.planning.classes import plan_class, plan_getter
from paramspec_lint.planning.plan import Plan
from paramspec_lint.source import tree

_FORM = Form(types.function(types.concatenate((ANY,), P), R), types.function(P, R))


@dataclass(frozen=True, kw_only=True)
class MethodDescriptor(StoringClass):
    """A function in front of it says `F -> F`, so the class changes only if it must be named."""

    rank = 64
    getter: Scope
    gives_itself: bool
    """The class gives the descriptor, and not the function."""

    @classmethod
    def detect(cls, scope: Scope, sites: Sites) -> Kind | None:
        getter = lookups.getter_of(scope) if scope.is_class else None
        for stored in stored_functions(scope) if getter else ():
            if getter and any(
                _binds(found, stored, getter) for found in lookups.lookups_of(getter)
            ):
                return _site(stored, getter)
        return None

    @property
    def is_settled(self) -> bool:
        return True

    @property
    def claims(self) -> set[Scope]:
        return {self.scope, self.stored.constructor, self.getter}

    @cached_property
    def form(self) -> Form:
        sides = self.declared.takes, self.declared.gives
        if self.effect.obstacle or not all(
            types.is_loose(s) or s == types.ANY_FUNCTION for s in sides
        ):
            return Form(self.declared.takes or ANY, self.declared.gives or ANY)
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
        plan_class(plan, self.stored, generic_classes.undeclared_metadata(self.stored))
        plan.casts += casts.for_attributes(self.stored.uses)
        itself = generic_classes.instance_of(self.scope, *plan.class_variables)
        on_class = itself if self.gives_itself else plan.form.takes
        plan_getter(plan, self.getter, on_class, plan.form.gives)

    def suggestion(self, form: Form, gives: str) -> str:
        takes = f"{self.stored.subject.arg}: {forms.shown(_FORM.takes)}"
        return f"def __init__(self, {takes}) -> None, with __get__ giving {gives}"


def _site(stored: StoredFunction, getter: Scope) -> MethodDescriptor:
    cls, found = stored.cls, lookups.lookups_of(getter)
    on_class = [lookup.value for lookup in found if lookup.is_on_class]
    gives_itself = bool(on_class) and all(
        isinstance(value, ast.expr) and is_self(value, getter) for value in on_class
    )
    others = [lookup for lookup in found if not (gives_itself and lookup.is_on_class)]
    reason = stored.obstacle or unfit_target(cls) or missing_return(getter) or _is_settable(cls)
    reason = reason or _other_value(others, stored, getter)
    declared = Declared(stored.declared, lookups.declared_value(getter))
    unfit = generic_classes.cannot_be_generic(cls, {"__get__"})
    is_named = gives_itself and not reason and (stored.suits_an_at or lookups.is_applied(cls))
    return MethodDescriptor(
        scope=cls,
        effect=Effect(obstacle=reason),
        seen=declared,
        declared=declared,
        edit_obstacle=unfit or lookups.unfit_for_overloads(getter),
        is_certain=bool(usage.applied_to_functions(cls, calls=1)) or (is_named and not unfit),
        stored=stored,
        getter=getter,
        gives_itself=gives_itself,
    )


def _is_settable(cls: Scope) -> Obstacle | None:
    for binding in cls.bindings.get("__set__", ()):
        return obstacle_at(binding.node, cls, "lets callers assign what a method would refuse")
    return None


def _other_value(found: list[Lookup], stored: StoredFunction, getter: Scope) -> Obstacle | None:
    instance = lookups.instance_parameter(getter).arg
    for lookup in found:
        value = lookup.value
        if _asks_the_function(value, stored, getter):
            continue
        if lookup.is_on_class:
            if not _is_the_function(value, stored, getter):
                return obstacle_at(value, getter, "is not known to be the function")
        elif not _binds(lookup, stored, getter):
            return obstacle_at(value, getter, "is not known to be the bound method")
        elif Trait.NOT_NONE not in flow_of(getter).traits(value, instance):
            return obstacle_at(value, getter, "binds None when it is looked up on the class")
    return None


def _binds(lookup: Lookup, stored: StoredFunction, getter: Scope) -> bool:
    value, instance = lookup.value, lookups.instance_parameter(getter).arg
    if len(getter.all_bindings_of(instance)) > 1 or not _is_undecorated(value, getter):
        return False
    ways = (way_of_binding(value, getter, instance, name) for name in stored.attributes)
    return _asks_the_function(value, stored, getter) or any(ways)


def _asks_the_function(value: ast.AST, stored: StoredFunction, getter: Scope) -> bool:
    """`self.fn.__get__(instance, owner)`, which is right for the class too."""
    match value:
        case ast.Call(ast.Attribute(function, "__get__"), [first, *_]):
            is_instance = tree.is_name(first, lookups.instance_parameter(getter).arg)
            return is_instance and stored.is_read(function, getter)
    return False


def _is_the_function(value: ast.AST, stored: StoredFunction, getter: Scope) -> bool:
    if not isinstance(value, ast.FunctionDef | ast.Lambda):
        return isinstance(value, ast.expr) and stored.is_read(value, getter)
    wrapper = analyse_wrapper(wrapper_roles(getter.child(value), stored.is_read))
    return bool(wrapper.forwards) and wrapper.effect.transparent and _is_undecorated(value, getter)


def _is_undecorated(value: ast.AST, getter: Scope) -> bool:
    names = decorator_names(getter.child(value)) if isinstance(value, ast.FunctionDef) else []
    return set(names) <= {"functools.wraps"}
