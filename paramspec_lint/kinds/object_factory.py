"""A function that returns an object whose `__call__` is the decorator."""

import ast
from dataclasses import dataclass

from paramspec_lint.analysis.code import annotations, usage
from paramspec_lint.analysis.code.evident import instance_type
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import (
    only_value,
)
from paramspec_lint.analysis.decorating import delegates
from paramspec_lint.analysis.decorating.decorators import (
    missing_return,
    returned_values,
)
from paramspec_lint.analysis.decorating.direct import (
    may_return_a_function,
)
from paramspec_lint.analysis.decorating.site import Sites
from paramspec_lint.kinds.kind import Kind
from paramspec_lint.model import forms
from paramspec_lint.model.forms import Declared, Form
from paramspec_lint.model.types import Type
from paramspec_lint.planning.plan import Plan
from paramspec_lint.planning.signature import RETURN


@dataclass(frozen=True, kw_only=True)
class ObjectFactory(Kind):
    """Only its own result is annotated. The object's class is a site of its own."""

    rank = 35
    made: Type

    @classmethod
    def detect(cls, scope: Scope, sites: Sites) -> Kind | None:
        if not (may_return_a_function(scope) and usage.applied_to_functions(scope, calls=2)):
            return None
        values = returned_values(scope)
        classes = {_class_made(only_value(value, scope)[0], scope) for value in values}
        found = [delegates.decorator_behind(value, scope, sites) for value in values]
        made = classes.pop() if len(classes) == 1 else None
        if not (made and found[0]) or annotations.return_type(scope) or missing_return(scope):
            return None
        effect = found[0].effect
        if effect.obstacle or effect.attributes or not found[0].is_typed:
            return None
        return cls(scope=scope, effect=effect, seen=Declared(), declared=Declared(), made=made)

    @property
    def makes_decorator(self) -> bool:
        return True

    def plan(self, plan: Plan) -> None:
        plan.annotate(self.scope, {RETURN: self.made})

    def suggestion(self, form: Form, gives: str) -> str:
        return self.signature_with({}, forms.shown(self.made))


def _class_made(value: ast.expr, scope: Scope) -> Type | None:
    return instance_type(value, scope, may_be_callable=True)
