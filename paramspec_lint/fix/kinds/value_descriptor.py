"""A descriptor that turns a method into its value: `cached_property`, `classproperty`."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from paramspec_lint.analysis.code import annotations, usage
from paramspec_lint.analysis.code.imports import without_cast
from paramspec_lint.analysis.code.names import attribute_stores, definition_at
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.experiments import instances
from paramspec_lint.analysis.experiments.probes import Probe
from paramspec_lint.analysis.experiments.runs import type_of
from paramspec_lint.analysis.interpreter.values import Place
from paramspec_lint.fix.decorating import classes, generic_classes
from paramspec_lint.fix.decorating.site import Sites
from paramspec_lint.fix.decorating.stored_functions import (
    Made,
    StoredFunction,
    stored_functions,
    unfit_target,
)
from paramspec_lint.fix.kinds.kind import Kind
from paramspec_lint.fix.kinds.storing_class import Descriptor
from paramspec_lint.fix.planning import casts
from paramspec_lint.fix.planning.plan import Plan
from paramspec_lint.index import shapes
from paramspec_lint.index.chains import is_call
from paramspec_lint.model import forms, types
from paramspec_lint.model.effects import Effect, Obstacle, Result
from paramspec_lint.model.forms import Declared, Form
from paramspec_lint.model.types import ANY, NONE, R, Type
from paramspec_lint.source import tree

# Each of these builtins also accepts those before it.
_NUMBERS = [types.Standard(name) for name in ("bool", "int", "float")]


@dataclass(frozen=True, kw_only=True)
class ValueDescriptor(Descriptor):
    """Its form gives a function without parameters, since only the result can be lost."""

    rank = 66
    on_class: Type | None = None
    """What the class gives, if not what an instance does."""

    @classmethod
    def detect(cls, scope: Scope, sites: Sites) -> Kind | None:
        getter = classes.getter_of(scope) if scope.is_class else None
        if getter is None:
            return None
        found = []
        for stored in stored_functions(scope):
            lookup = instances.look_up(*stored.made)
            if _calls_it_with_one_value(lookup):
                found.append(_site(stored, getter, lookup))
        return max(found, key=lambda site: not site.effect.obstacle, default=None)

    @cached_property
    def form(self) -> Form:
        if self.effect.obstacle or forms.keeps_result(self.declared.gives):
            return self.declared.form
        parameters = forms.halves(self.declared.takes)[0]
        if not types.arguments_of(parameters, "[]"):
            parameters = types.generic("[]", ANY)
        return Form(types.function(parameters, R), _as_function(self.effect.result.gives))

    @property
    def loses_everything(self) -> bool:
        return not self.form.keeps_result

    def effect_for_users(self, lost: Obstacle) -> Effect:
        made = generic_classes.instantiation(self, ())
        return Effect(instance=replace(made, is_value=True)) if made else Effect(obstacle=lost)

    def plan(self, plan: Plan) -> None:
        value = forms.halves(plan.form.gives)[1]
        self.plan_lookup(plan, self.on_class, value)
        if self.stored.attributes[-1:] == ("fget",) and _is_property(self.scope):
            plan.casts += _calls_of_getter(self.stored, self.getter, plan.form.takes)
        if not self.on_class and ANY not in types.members(value):
            plan.casts += _cached_values(self.stored, self.getter, value)

    def suggestion(self, form: Form, gives: str) -> str:
        value = forms.shown(forms.halves(form.gives)[1])
        takes = f"{self.stored.subject.arg}: Callable[[Any], _R]"
        return f"def __init__(self, {takes}) -> None, with __get__ giving {value}"


def _as_function(value: Type) -> Type:
    return types.function(types.generic("[]"), value)


def _site(stored: StoredFunction, getter: Scope, lookup: Probe) -> ValueDescriptor:
    cls = stored.cls
    declared = Declared(stored.declared, _as_function(classes.declared_value(getter) or ANY))
    site = ValueDescriptor(
        scope=cls,
        effect=Effect(),
        seen=declared,
        declared=declared,
        stored=stored,
        getter=getter,
    )
    if forms.keeps_result(declared.gives):
        return site
    on_class, value, reason = _values(stored.made, getter, lookup)
    reason = stored.obstacle or unfit_target(cls) or _closed(stored) or reason
    reason = reason or _other_descriptor(stored, lookup)
    if not reason and _is_given_other_values(cls):
        value = types.union([value, ANY])
    unfit = generic_classes.cannot_be_generic(cls, {"__get__"})
    unfit = unfit or (classes.unfit_for_overloads(getter) if on_class else None)
    is_likely = stored.suits_an_at or shapes.sounds_like_a_function(stored.subject.arg)
    return replace(
        site,
        effect=Effect(result=Result(R, value), obstacle=reason),
        edit_obstacle=unfit or _unlike_property(getter, on_class),
        is_certain=classes.is_applied(cls) or (is_likely and not (reason or unfit)),
        on_class=on_class,
    )


def _calls_it_with_one_value(lookup: Probe) -> bool:
    """That value is the instance, or its class."""
    return lookup.calls_it_at_once and any(
        len(given.plain) == len(given.positional) == 1 and not given.keywords.fields
        for given in (forward.arguments for forward in lookup.log.forwards)
    )


def _values(made: Made, getter: Scope, lookup: Probe) -> tuple[Type | None, Type, Obstacle | None]:
    """What the class gives, what an instance gives, and why that is not the function's result."""
    gives, reason = types.portable_part(lookup.gives), lookup.effect.obstacle
    if made.instance in lookup.value.atoms:
        reason = obstacle_at(
            getter.definition, getter, "may return the descriptor for an instance too"
        )
    if R not in types.members(gives) or lookup.effect.result.takes != R:
        shown = Place(next(reversed(getter.return_values), getter.definition), getter)
        reason = shown.statement().obstacle("is not known to give the function's result")
    if getter in made.machine.trace.ends_without_return:
        reason = obstacle_at(getter.definition, getter, "may return None")
    on_class = instances.look_up(*made, on_class=True)
    if on_class.value.atoms == (made.instance,):
        return generic_classes.instance_of(getter.outer, R), gives, reason
    is_alike = set(types.members(on_class.gives)) <= {*types.members(gives), types.NEVER}
    return None if is_alike else ANY, gives, reason


def _closed(stored: StoredFunction) -> Obstacle | None:
    takes = stored.declared
    is_function = types.is_loose(takes) or types.arguments_of(takes, "Callable")
    if is_function and types.is_loose(forms.halves(takes)[1]):
        return None
    return obstacle_at(stored.subject, stored.constructor, "is already annotated")


def _other_descriptor(stored: StoredFunction, lookup: Probe) -> Obstacle | None:
    """Code that builds one by a call may hand it a `classmethod`, which is no `Callable`."""
    places = [forward.place for forward in lookup.log.forwards]
    if not all(isinstance(getattr(place.node, "func", None), ast.Call) for place in places):
        return None
    is_built = any(is_call(mention.rest[0]) for mention in usage.mentions_of(stored.cls))
    return places[0].obstacle("may bind what is no function") if is_built else None


def _is_property(cls: Scope) -> bool:
    assert isinstance(cls.node, ast.ClassDef)
    return any(tree.last_name(base) == "property" for base in cls.node.bases)


def _unlike_property(getter: Scope, on_class: Type | None) -> Obstacle | None:
    """Once it is annotated, `__get__` must fit the overloads that it overrides."""
    fits = on_class and on_class != ANY and len(getter.arguments.defaults) > 0
    if fits or not _is_property(getter.outer):
        return None
    return obstacle_at(getter.definition, getter, "would not fit `property.__get__` once typed")


def _calls_of_getter(stored: StoredFunction, getter: Scope, takes: Type) -> Iterator[casts.Cast]:
    """Typeshed says that the `fget` of a property may be None."""
    for use, scope in stored.uses:
        if scope in (getter, stored.constructor) and isinstance(use, ast.Attribute):
            if isinstance(scope.parents[use], ast.Call | ast.Attribute):
                yield casts.Cast(use, scope, ANY)


def _cached_values(stored: StoredFunction, getter: Scope, value: Type) -> Iterator[casts.Cast]:
    """Strict checks do not let a function with a real result return what an untyped cache holds."""

    def is_typed(node: ast.expr | None) -> bool:
        node = node and without_cast(node, getter)
        if isinstance(node, ast.Name):
            return all(is_typed(binding.value) for binding in getter.bindings.get(node.id, ()))
        return isinstance(node, ast.Constant) or (
            isinstance(node, ast.Call) and stored.is_read(node.func, getter)
        )

    return (casts.Cast(node, getter, value) for node in getter.returned if not is_typed(node))


def _is_given_other_values(descriptor: Scope) -> bool:
    """Whether the project sets or overrides such an attribute with what its method cannot give."""
    for application in usage.applications_of(descriptor):
        method = definition_at(application.target, descriptor) if application.is_method else None
        declared = annotations.return_type(method) if method and method.is_function else None
        if method and declared and any(_clashes(declared, t) for t in _other_values(method)):
            return True
    return False


def _other_values(method: Scope) -> Iterator[Type]:
    cls = method.outer
    symbols = cls.module.index.subclasses(cls.module.path, cls.qualified_name)
    for holder in filter(None, (cls, *(definition_at(symbol, cls) for symbol in symbols))):
        values = attribute_stores(holder, method.name)
        for binding in holder.bindings.get(method.name, ()):
            if isinstance(binding.node, tree.Function):
                yield annotations.return_type(holder.child(binding.node)) or ANY
            values.append((binding.value, holder))
        yield from (type_of(value, scope) or ANY for value, scope in values if value)


def _clashes(declared: Type, given: Type) -> bool:
    """Only what is plain from the two types counts. A checker will judge the rest."""
    allowed = set(types.members(declared))
    if any(map(types.is_loose, allowed)) or types.variables(declared):
        return False
    allowed |= {low for n, high in enumerate(_NUMBERS) if high in allowed for low in _NUMBERS[:n]}
    is_plain = all(map(_is_simple, allowed))
    others = set(types.members(given)) - allowed
    return NONE in others or (is_plain and any(map(_is_simple, others)))


def _is_simple(term: Type) -> bool:
    return isinstance(term, types.Standard) and term.name in {*annotations.SIMPLE_BUILTINS, "None"}
