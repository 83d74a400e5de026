"""Any other function that is applied to one. It is never passed over."""

from dataclasses import dataclass

from paramspec_lint.analysis.code import annotations, calls, usage
from paramspec_lint.analysis.code.names import Defined, decorator_names, resolve
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.fix.decorating import delegates
from paramspec_lint.fix.decorating.evidence import open_parameters
from paramspec_lint.fix.decorating.site import Sites
from paramspec_lint.fix.kinds.kind import Kind, decorator_type
from paramspec_lint.fix.planning.casts import Cast
from paramspec_lint.fix.planning.plan import Plan
from paramspec_lint.fix.planning.signature import RETURN
from paramspec_lint.model import forms, standard, types
from paramspec_lint.model.effects import Effect, Obstacle
from paramspec_lint.model.forms import Declared, Form
from paramspec_lint.model.types import Type, Written


@dataclass(frozen=True, kw_only=True)
class UnknownDecorator(Kind):
    rank = 100
    is_factory: bool

    @classmethod
    def detect(cls, scope: Scope, sites: Sites) -> Kind | None:
        is_factory = not usage.applied_to_functions(scope, calls=1)
        if scope.is_class or (is_factory and not usage.applied_to_functions(scope, calls=2)):
            return None
        if scope.name in ("__init__", "__new__") or scope.has_decorator("property"):
            return None
        if _gives_a_typed_object(scope):
            return None
        gives = annotations.return_type(scope)
        seen = forms.made_by(gives) if is_factory else Declared(None, gives)
        effect = Effect(obstacle=_reason(scope))
        return cls(scope=scope, effect=effect, seen=seen, declared=seen, is_factory=is_factory)

    @property
    def can_be_planned(self) -> bool:
        scope = self.scope
        has_a_place = self.is_factory or bool(open_parameters(scope))
        is_plain = calls.is_faithful(scope) and not scope.is_suspended
        return has_a_place and is_plain and bool(scope.return_values)

    def plan(self, plan: Plan) -> None:
        """For `--assume-transparent` alone."""
        form, scope = plan.form, self.scope
        if self.is_factory:
            wanted: dict[str, Type] = {RETURN: types.decorator(form.takes, form.gives)}
        else:
            wanted = {open_parameters(scope)[0].arg: form.takes, RETURN: form.gives}
        plan.annotate(scope, wanted)
        plan.casts += (Cast(node, scope, wanted[RETURN]) for node in scope.return_values)

    def suggestion(self, form: Form, gives: str) -> str:
        if self.is_factory:
            return self.signature_with({}, decorator_type(form, gives))
        shown = {
            p.arg: f"{p.arg}: {forms.shown(form.takes)}" for p in open_parameters(self.scope)[:1]
        }
        return self.signature_with(shown, gives)


@dataclass(frozen=True, kw_only=True)
class ErasedDecorator(Kind):
    """It is itself under a decorator that loses types, so its annotations say nothing."""

    rank = 5
    is_settled = True
    can_be_planned = False
    eraser: str

    @classmethod
    def detect(cls, scope: Scope, sites: Sites) -> Kind | None:
        if not (scope.is_function and scope.decorators and annotations.return_type(scope)):
            return None
        if not usage.applied_to_functions(scope, calls=1):
            return None
        for node in scope.decorators:
            found = resolve(getattr(node, "func", node), scope.outer)
            site = isinstance(found, Defined) and sites.at(found.scope)
            if site and site.loses_everything and not site.can_improve:
                reason = obstacle_at(node, scope, "turns it into something that is not known")
                return cls(scope=scope, effect=Effect(obstacle=reason), eraser=site.name)
        return None

    def suggestion(self, form: Form, gives: str) -> str:
        return f"annotate `{self.eraser}`, whose result is this decorator"


def _gives_a_typed_object(function: Scope) -> bool:
    """Under `contextmanager` and its like, what it gives is typed as a decorator already."""
    found = (resolve(node, function.outer) for node in function.decorators)
    own = (d.scope for d in found if isinstance(d, Defined) and d.scope.is_function)
    results = (forms.halves(annotations.return_type(decorator))[1] for decorator in own)
    is_standard = not standard.CONTEXT_MANAGERS.isdisjoint(decorator_names(function))
    return is_standard or any(isinstance(result, Written) for result in results)


def _reason(scope: Scope) -> Obstacle:
    for decorator, name in zip(scope.decorators, decorator_names(scope), strict=True):
        if name not in standard.FAITHFUL:
            return obstacle_at(decorator, scope, "turns it into something that is not known")
    for value in scope.returned:
        if package := delegates.unread_module(value, scope):
            return obstacle_at(value, scope, f"is from `{package}`, whose code was not found")
        return obstacle_at(value, scope, "is not known to be the function or a wrapper of it")
    return obstacle_at(scope.definition, scope, "returns None in place of the function")
