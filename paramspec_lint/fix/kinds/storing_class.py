"""What the kinds of class share: an instance stores the function, and takes its place."""

import ast
from dataclasses import dataclass

from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.fix.decorating import generic_classes
from paramspec_lint.fix.decorating.stored_functions import StoredFunction
from paramspec_lint.fix.kinds.kind import Kind
from paramspec_lint.fix.planning import casts
from paramspec_lint.fix.planning.classes import plan_class, plan_getter
from paramspec_lint.fix.planning.plan import Plan
from paramspec_lint.model.types import Type


@dataclass(frozen=True, kw_only=True)
class StoringClass(Kind):
    stored: StoredFunction

    @property
    def takes_function_in(self) -> tuple[ast.arg, ...]:
        return (self.stored.subject,)


@dataclass(frozen=True, kw_only=True)
class Descriptor(StoringClass):
    """Its users reach the function through `__get__` alone."""

    getter: Scope

    @property
    def claims(self) -> set[Scope]:
        return {self.scope, self.stored.constructor, self.getter}

    def plan_lookup(self, plan: Plan, on_class: Type | None, on_instance: Type) -> None:
        plan_class(plan, self.stored, generic_classes.undeclared_metadata(self.stored))
        plan.casts += casts.for_attributes(self.stored.uses)
        plan_getter(plan, self.getter, on_class, on_instance)
