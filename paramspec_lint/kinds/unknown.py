"""Any other function that is applied to one. It is never rewritten, and never passed over."""

from dataclasses import dataclass

from paramspec_lint.analysis.code import annotations, usage
from paramspec_lint.analysis.code.names import (
    Defined,
    decorator_names,
    resolve,
)
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.decorating import delegates
from paramspec_lint.analysis.decorating.direct import (
    open_parameters,
)
from paramspec_lint.analysis.decorating.site import Sites
from paramspec_lint.kinds.kind import Kind, decorator_type
from paramspec_lint.model import forms, standard
from paramspec_lint.model.effects import Effect, Obstacle
from paramspec_lint.model.forms import Declared, Form
from paramspec_lint.model.types import Written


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

    def suggestion(self, form: Form, gives: str) -> str:
        if self.is_factory:
            return self.signature_with({}, decorator_type(form, gives))
        shown = {
            p.arg: f"{p.arg}: {forms.shown(form.takes)}" for p in open_parameters(self.scope)[:1]
        }
        return self.signature_with(shown, gives)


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
