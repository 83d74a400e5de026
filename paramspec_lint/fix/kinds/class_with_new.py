"""A class whose `__new__` builds the wrapper, often with optional parentheses."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace

from paramspec_lint.analysis.code import annotations, signatures, usage
from paramspec_lint.analysis.code.obstacles import obstacle_around, obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.experiments import runs
from paramspec_lint.analysis.interpreter import values
from paramspec_lint.analysis.interpreter.values import PLAIN_FUNCTION
from paramspec_lint.fix.decorating import evidence, generic_classes
from paramspec_lint.fix.decorating.classes import body_of
from paramspec_lint.fix.decorating.site import Sites
from paramspec_lint.fix.decorating.stored_functions import (
    StoredFunction,
    is_new_instance,
    stored_functions,
)
from paramspec_lint.fix.kinds.decorator_class import DecoratorClass, forwarding_call
from paramspec_lint.fix.kinds.kind import Kind, decorator_type
from paramspec_lint.fix.planning.overloads import ways_to_call
from paramspec_lint.fix.planning.plan import Plan
from paramspec_lint.fix.planning.signature import RETURN
from paramspec_lint.index.applications import Application
from paramspec_lint.model import forms, standard, types
from paramspec_lint.model.effects import Effect, Obstacle
from paramspec_lint.model.forms import Form
from paramspec_lint.model.types import ANY, NONE
from paramspec_lint.source import tree

_ONLY_INSTANCES = "gives `Any`, as mypy lets `__new__` return nothing but an instance"


@dataclass(frozen=True, kw_only=True)
class ClassWithNew(DecoratorClass):
    rank = 58

    @classmethod
    def detect(cls, scope: Scope, sites: Sites) -> Kind | None:
        is_built_there = forwarding_call(scope) and "__init__" not in scope.bindings
        for stored in stored_functions(scope, "__new__") if is_built_there else ():
            if stored.is_first and (site := cls.around(stored, sites)):
                return replace(site, effect=replace(site.effect, obstacle=_obstacle(stored)))
        return None

    def plan(self, plan: Plan) -> None:
        super().plan(plan)
        maker, subject = self.stored.constructor, self.stored.subject
        given = Form(
            plan.form.takes, generic_classes.instance_of(self.scope, *plan.class_variables)
        )
        if _deferred(self.stored):
            *stubs, without = ways_to_call(maker, (subject,), NONE, given, given)
            without.annotations[RETURN] = ANY
            plan.overloads[maker] = [*stubs, without]
            plan.annotate(maker, {subject.arg: ANY, RETURN: ANY})
        else:
            plan.annotate(maker, {subject.arg: given.takes, RETURN: given.gives})
        for name in _unseen_attributes(self.stored):
            plan.declarations[name] = given.takes if name in self.stored.attributes else ANY

    def suggestion(self, form: Form, gives: str) -> str:
        takes = f"{self.stored.subject.arg}: {forms.shown(form.takes)}"
        return f"def __new__(cls, {takes}) -> {self.scope.name}[...], with __call__ as {gives}"


@dataclass(frozen=True, kw_only=True)
class ParenthesesInNew(Kind):
    """What is left once `__new__` has overloads: the functions under `@name(...)`."""

    rank = 59

    @classmethod
    def detect(cls, scope: Scope, sites: Sites) -> Kind | None:
        maker = body_of(scope, "__new__") if scope.is_class else None
        for stub in signatures.overloads_of(maker) if maker else ():
            is_open = types.is_loose(annotations.return_type(stub))
            if is_open and usage.applied_to_functions(scope, calls=2):
                effect = Effect(obstacle=obstacle_at(stub.definition, stub, _ONLY_INSTANCES))
                return cls(scope=scope, effect=effect)
        return None

    @property
    def is_settled(self) -> bool:
        return True

    @property
    def claims(self) -> set[Scope]:
        return {self.scope, *self.scope.definitions}

    @property
    def applications(self) -> list[Application]:
        return usage.applied_to_functions(self.scope, calls=2)

    def suggestion(self, form: Form, gives: str) -> str:
        return (
            f"a function in front of the class: def options(...) -> {decorator_type(form, gives)}"
        )


def _unseen_attributes(stored: StoredFunction) -> Iterator[str]:
    """Checkers know of no attribute that `__new__` sets."""
    maker = stored.constructor
    known = {*stored.cls.bindings, *standard.OBJECT_ATTRIBUTES}
    for node in maker.nodes(ast.Attribute):
        is_set = isinstance(node.ctx, ast.Store) and is_new_instance(node.value, maker)
        if is_set and node.attr not in known:
            yield node.attr


def _deferred(stored: StoredFunction) -> list[ast.expr]:
    """What `__new__` returns only when it is not given the function."""
    maker, subject = stored.constructor, stored.subject
    given = runs.run(maker, {subject: PLAIN_FUNCTION}).returned
    return [node for node in runs.run(maker, {subject: values.NONE}).returned if node not in given]


def _obstacle(stored: StoredFunction) -> Obstacle | None:
    maker, deferred = stored.constructor, _deferred(stored)
    run = runs.run(maker, {stored.subject: PLAIN_FUNCTION})
    for node in run.returned:
        if not run.value_at(node).only(values.Instance):
            bindings = maker.bindings.get(node.id, []) if isinstance(node, ast.Name) else []
            shown = (bindings[-1].value if bindings else None) or node
            return obstacle_around((shown, maker), "is not known to give an instance of the class")
    if not types.is_loose(annotations.return_type(maker)):
        return obstacle_at(maker.definition, maker, "is already annotated")
    default = tree.default_of(maker.arguments, stored.subject)
    if deferred and (default is None or tree.is_none(default)):
        return run.missing_return or stored.replacement or _takes_options(stored)
    return evidence.other_values(maker, stored.subject) or run.missing_return or stored.replacement


def _takes_options(stored: StoredFunction) -> Obstacle | None:
    """A sign that the function's place may hold something besides it and None."""
    for use, scope in stored.constructor.uses(stored.subject.arg):
        if isinstance(scope.parents[use], ast.Call) and (found := evidence.tested(use, scope)):
            return found
    return None
