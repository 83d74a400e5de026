"""A function that returns an object whose `__call__` is the decorator."""

from dataclasses import dataclass

from paramspec_lint.analysis.code import annotations, usage
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.experiments import runs
from paramspec_lint.analysis.interpreter.values import Instance
from paramspec_lint.fix.decorating.outcomes import Outcome, Seen
from paramspec_lint.fix.decorating.plain_decorators import may_return_a_function
from paramspec_lint.fix.decorating.returned_decorators import applied, joined
from paramspec_lint.fix.decorating.site import Sites
from paramspec_lint.fix.kinds.kind import Kind
from paramspec_lint.fix.planning.plan import Plan
from paramspec_lint.fix.planning.signature import RETURN
from paramspec_lint.model import forms
from paramspec_lint.model.effects import Effect
from paramspec_lint.model.forms import Form
from paramspec_lint.model.types import Type


@dataclass(frozen=True, kw_only=True)
class ObjectFactory(Kind):
    """Only its own result is annotated. The object's class is a site of its own."""

    rank = 35
    made: Type

    @classmethod
    def detect(cls, scope: Scope, sites: Sites) -> Kind | None:
        if not (may_return_a_function(scope) and usage.applied_to_functions(scope, calls=2)):
            return None
        run = runs.run(scope, {})
        if annotations.return_type(scope) or run.missing_return:
            return None
        classes, outcomes = set(), []
        for node in run.returned:
            made = run.value_at(node).only(Instance)
            if not (made and made.spelling and made.term):
                return None
            classes.add(made.term)
            outcomes += applied(run, made, node, sites) or [Outcome(Effect())]
        is_typed = all(outcome.seen is not Seen.OTHER for outcome in outcomes)
        if len(classes) != 1 or not is_typed:
            return None
        effect = joined(scope, outcomes)
        if effect.obstacle or effect.attributes:
            return None
        return cls(scope=scope, effect=effect, made=classes.pop())

    @property
    def makes_decorator(self) -> bool:
        return True

    def plan(self, plan: Plan) -> None:
        plan.annotate(self.scope, {RETURN: self.made})

    def suggestion(self, form: Form, gives: str) -> str:
        return self.signature_with({}, forms.shown(self.made))
