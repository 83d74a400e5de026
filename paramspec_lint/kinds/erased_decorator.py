"""A decorator that is itself under one that loses types, so that its annotations say nothing."""

from dataclasses import dataclass

from paramspec_lint.analysis.code import annotations, usage
from paramspec_lint.analysis.code.names import Defined, resolve
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.decorating.site import Sites
from paramspec_lint.kinds.kind import Kind
from paramspec_lint.model.effects import Effect
from paramspec_lint.model.forms import Declared, Form


@dataclass(frozen=True, kw_only=True)
class ErasedDecorator(Kind):
    rank = 5
    eraser: str

    @classmethod
    def detect(cls, scope: Scope, sites: Sites) -> Kind | None:
        if not (scope.is_function and scope.decorators and annotations.return_type(scope)):
            return None
        for node in scope.decorators if usage.applied_to_functions(scope, calls=1) else ():
            found = resolve(getattr(node, "func", node), scope.outer)
            site = sites.at(found.scope) if isinstance(found, Defined) else None
            if site and site.loses_everything and not site.can_improve:
                reason = obstacle_at(node, scope, "turns it into something that is not known")
                nothing, effect = Declared(), Effect(obstacle=reason)
                return cls(
                    scope=scope, effect=effect, seen=nothing, declared=nothing, eraser=site.name
                )
        return None

    @property
    def is_settled(self) -> bool:
        return True

    def suggestion(self, form: Form, gives: str) -> str:
        return f"annotate `{self.eraser}`, whose result is this decorator"
