"""A function that returns a decorator: `def retry(times)`."""

from dataclasses import dataclass, replace

from paramspec_lint.analysis.code import annotations, usage
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.experiments import runs
from paramspec_lint.fix.decorating import delegates
from paramspec_lint.fix.decorating.decorators import Decorator, Returned
from paramspec_lint.fix.decorating.plain_decorators import may_return_a_function
from paramspec_lint.fix.decorating.returned_decorators import (
    ReturnedDecorators,
    joined,
    most_declared,
)
from paramspec_lint.fix.decorating.site import Sites
from paramspec_lint.fix.decorating.wrappers import Wrapper
from paramspec_lint.fix.kinds.kind import Kind, decorator_type
from paramspec_lint.fix.planning import casts, coroutines
from paramspec_lint.fix.planning.decorators import plan_inner_decorator
from paramspec_lint.fix.planning.plan import Plan
from paramspec_lint.fix.planning.signature import RETURN
from paramspec_lint.model import forms, types
from paramspec_lint.model.effects import Obstacle
from paramspec_lint.model.forms import Declared, Form
from paramspec_lint.model.types import ANY_FUNCTION
from paramspec_lint.source import tree


@dataclass(frozen=True, kw_only=True)
class Factory(Kind):
    rank = 40
    decorators: tuple[Decorator, ...]
    """Those that are defined inside it."""
    returned: tuple[Returned, ...]

    @classmethod
    def detect(cls, scope: Scope, sites: Sites) -> Kind | None:
        if not may_return_a_function(scope):
            return None
        is_applied = bool(usage.applied_to_functions(scope, calls=2))
        if not (is_applied or _may_be_one(scope)):
            return None
        made, run = ReturnedDecorators(scope, sites), runs.run(scope, {})
        for node in run.returned:
            made.add(run, node)
        if not (made.outcomes and (is_applied or any(o.related for o in made.outcomes))):
            return None
        seen = forms.made_by(annotations.return_type(scope))
        declared, clash = most_declared(scope, [seen, *(d.declared for d in made.decorators)])
        effect = joined(scope, made.outcomes)
        return cls(
            scope=scope,
            effect=replace(effect, obstacle=effect.obstacle or run.missing_return or clash),
            seen=seen,
            declared=declared,
            edit_obstacle=_local_variable(scope, declared),
            is_certain=is_applied or made.is_certain,
            decorators=tuple(made.decorators),
            returned=tuple(made.values),
        )

    @property
    def claims(self) -> set[Scope]:
        return {self.scope}.union(*(decorator.claims for decorator in self.decorators))

    @property
    def wrappers(self) -> list[Wrapper]:
        return [wrapper for decorator in self.decorators for wrapper in decorator.wrappers]

    @property
    def makes_decorator(self) -> bool:
        return True

    def plan(self, plan: Plan) -> None:
        made = coroutines.made_decorator(plan, self.scope)
        plan.annotate(self.scope, {RETURN: made})
        if plan.decorator_protocol:
            # A cast to the Protocol would be redundant where another factory gives its like.
            plan.casts += casts.gathered(list(self.returned), self.scope, ANY_FUNCTION)
        else:
            is_unfit = plan.is_loose and any(d.declared.gives for d in self.decorators)
            plan.casts += casts.for_factory(
                self.scope, self.returned, plan.form, plan.checkers, is_unfit
            )
        for decorator in self.decorators:
            plan_inner_decorator(plan, decorator)

    def suggestion(self, form: Form, gives: str) -> str:
        options = "..." if tree.all_parameters(self.scope.arguments) else ""
        return f"def {self.scope.name}({options}) -> {decorator_type(form, gives)}"


def _may_be_one(function: Scope) -> bool:
    if usage.applied_to_functions(function, calls=1):
        return False
    return any(delegates.may_give_a_decorator(node, function) for node in function.returned)


def _local_variable(factory: Scope, declared: Declared) -> Obstacle | None:
    """A type variable that is made in the factory's body does not exist for its signature."""
    variables = types.variables(*filter(None, (declared.takes, declared.gives)))
    bindings = (
        found for variable in variables for found in factory.bindings.get(variable.name, ())
    )
    phrase = "makes a type variable that must move to the module's level first"
    return next((obstacle_at(found.node, factory, phrase) for found in bindings), None)
