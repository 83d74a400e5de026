"""A function that is given the decorated function: `def timed(fn)`."""

import ast
from dataclasses import dataclass

from paramspec_lint.analysis.code import usage
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.fix.decorating import delegates
from paramspec_lint.fix.decorating.decorators import Decorator
from paramspec_lint.fix.decorating.plain_decorators import direct_decorator
from paramspec_lint.fix.decorating.site import Sites
from paramspec_lint.fix.decorating.wrappers import Wrapper
from paramspec_lint.fix.kinds.kind import Kind
from paramspec_lint.fix.planning import coroutines
from paramspec_lint.fix.planning.decorators import plan_decorator, plan_inner_decorator
from paramspec_lint.fix.planning.overloads import plan_by_position_and_keyword
from paramspec_lint.fix.planning.plan import Plan
from paramspec_lint.model import forms
from paramspec_lint.model.forms import Form


@dataclass(frozen=True, kw_only=True)
class PlainDecorator(Kind):
    rank = 30
    decorator: Decorator

    @classmethod
    def detect(cls, scope: Scope, sites: Sites) -> Kind | None:
        found = direct_decorator(scope, sites)
        if found is None:
            return None
        is_a_factory = usage.applied_to_functions(scope, calls=2)
        is_unclear = found.effect.obstacle or found.effect.parameters.obstacle
        if is_a_factory and is_unclear and not usage.applied_to_functions(scope, 1):
            return None
        # Under an unknown decorator it may be anything, such as a test's fixture.
        if not delegates.keeps_its_type(scope) and not usage.applications_of(scope):
            return None
        return cls(
            scope=scope,
            effect=found.effect,
            seen=found.declared,
            declared=found.declared,
            is_certain=found.is_certain,
            decorator=found,
        )

    @property
    def claims(self) -> set[Scope]:
        return self.decorator.claims

    @property
    def wrappers(self) -> list[Wrapper]:
        return self.decorator.wrappers

    @property
    def takes_function_in(self) -> tuple[ast.arg, ...]:
        return (self.decorator.subject,)

    def plan(self, plan: Plan) -> None:
        subject = self.decorator.subject
        coroutines.plan_overloads(plan, self.scope, subject.arg)
        if plan.is_loose and self.scope not in plan.overloads:
            plan_by_position_and_keyword(plan, self.scope, subject)
        if self.scope in plan.overloads:
            plan_inner_decorator(plan, self.decorator)
        else:
            plan_decorator(plan, self.decorator)

    def suggestion(self, form: Form, gives: str) -> str:
        name = self.decorator.subject.arg
        return self.signature_with({name: f"{name}: {forms.shown(form.takes)}"}, gives)
