"""A definition that can lose types, as every kind of decorator has it."""

import ast
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from paramspec_lint.analysis.code import annotations, usage
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.signatures import call_of
from paramspec_lint.index.applications import Application
from paramspec_lint.model import forms, types
from paramspec_lint.model.effects import Effect, Obstacle
from paramspec_lint.model.forms import Declared, Form


@dataclass(frozen=True, kw_only=True)
class Site:
    scope: Scope
    effect: Effect
    seen: Declared = field(default_factory=Declared)
    """What its own signature tells its users today."""
    declared: Declared = field(default_factory=Declared)
    """The most that it and the decorators inside it declare."""
    edit_obstacle: Obstacle | None = None
    """Why it cannot be rewritten, though its type is known."""
    is_certain: bool = True
    """False when nothing shows that it is meant for functions."""
    is_overloaded: bool = False

    @property
    def name(self) -> str:
        return self.scope.qualified_name

    @property
    def claims(self) -> set[Scope]:
        """The functions that this site annotates."""
        return {self.scope}

    @property
    def statements(self) -> list[ast.stmt]:
        """Where a comment speaks of it. A finding points at the first."""
        nodes = (scope.node for scope in (self.scope, *self.claims))
        return [node for node in nodes if isinstance(node, ast.stmt)]

    @property
    def applications(self) -> list[Application]:
        return usage.applications_of(self.scope)

    @property
    def takes_function_in(self) -> tuple[ast.arg, ...]:
        """The parameters in which it is given a function, and then returns it decorated."""
        return ()

    @property
    def runs_function_in(self) -> ast.arg | None:
        """The parameter in which it is given a function to call at once."""
        return None

    @property
    def makes_decorator(self) -> bool:
        """Whether a call without a function returns a decorator."""
        return False

    @property
    def calls_function(self) -> bool:
        """Whether one of its wrappers is seen to call the function."""
        return False

    def effect_for_users(self, lost: Obstacle) -> Effect:
        """For a class: what a function in front of it gives."""
        return Effect(obstacle=lost)

    @cached_property
    def form(self) -> Form:
        return forms.derive(self.effect, self.declared)

    @property
    def gains_parameters(self) -> bool:
        return self.form.keeps_parameters and not forms.keeps_parameters(self.seen.gives)

    @property
    def gains_result(self) -> bool:
        return self.form.keeps_result and not forms.keeps_result(self.seen.gives)

    @property
    def can_improve(self) -> bool:
        # Types that only the decorator inside declares are worth copying only if they connect.
        is_copy = self.form.gives == self.declared.gives and self.seen != self.declared
        connects = set(types.variables(self.form.takes)) & set(types.variables(self.form.gives))
        is_function = types.arguments_of(self.form.gives, "Callable") or self.form.is_whole
        # Nor are they if the wrapper is not seen to bear out what they say of the parameters.
        is_doubtful = self.gains_parameters and self.effect.parameters.obstacle
        if is_copy and (is_doubtful or not (connects and is_function)):
            return False
        return self.gains_parameters or (self.gains_result and self._result_is_worth_it)

    @property
    def _result_is_worth_it(self) -> bool:
        """Without the parameters, only the function's own result or a plain one earns a rewrite."""
        result = forms.halves(self.form.gives)[1]
        if self.form.keeps_parameters or types.variables(self.form.gives):
            return True
        inner = next(reversed(types.arguments_of(result, "Coroutine")), result)
        is_plain = isinstance(inner, types.Standard) and not inner.args
        return is_plain and self.calls_function

    @property
    def loses_everything(self) -> bool:
        gives = self.form.gives if self.form.gives == self.declared.gives else self.seen.gives
        call = call_of(gives, self.scope)
        if self.is_overloaded and call is gives:
            return False
        return not (forms.keeps_parameters(call) or forms.keeps_result(call))

    @property
    def shown(self) -> types.Type | None:
        """What its users see of a function under it."""
        return None if self.constrained_variable else call_of(self.seen.gives, self.scope)

    @property
    def hides_annotations(self) -> bool:
        """Whether a function under it declares a half that it loses, as the plugin would report."""
        if self.is_overloaded and self.seen.gives is None:
            return False
        gives = self.shown
        applied = [found for found in self.applications if found.is_direct and not found.is_class]
        if self.constrained_variable:
            return bool(applied)
        if not forms.keeps_parameters(gives) and any(a.has_typed_parameters for a in applied):
            return True
        has_results = any(found.returns not in ("", "Any") for found in applied)
        is_whole = forms.keeps_parameters(gives) and forms.keeps_all_of_the_result(gives)
        return has_results and not is_whole

    @property
    def constrained_variable(self) -> Obstacle | None:
        """Such a variable turns a subclass into one of its own types, and is no `F`."""
        takes = self.declared.takes or types.ANY
        for scope in sorted(self.claims, key=lambda scope: scope.definition.lineno):
            if annotations.is_constrained(takes, scope):
                return obstacle_at(scope.definition, scope, "takes a constrained type variable")
        return None

    @property
    def is_unsafe(self) -> bool:
        """Pyright infers a signature for a bare decorator, and `...` would take it away."""
        return not self.form.keeps_parameters and self.declared == Declared()

    @property
    def false_param_spec(self) -> Obstacle | None:
        """Why the signature that its annotations promise is surely not the real one."""
        promised = self.declared.form
        found = self.effect.parameters
        if not (promised.param_spec or promised.is_whole):
            return None
        if found.obstacle:
            return found.obstacle if found.obstacle.certain else None
        before, after = (
            len(types.split_parameters(forms.halves(side)[0])[0])
            for side in (promised.takes, promised.gives)
        )
        return found.change if before - after != len(found.takes) - len(found.gives) else None

    @property
    def obstacle(self) -> Obstacle | None:
        """What keeps the site from its whole signature."""
        effect, form = self.effect, self.form
        reasons = [self.edit_obstacle, effect.obstacle]
        if not form.keeps_parameters:
            reasons.append(effect.parameters.obstacle)
        if not forms.keeps_all_of_the_result(form.gives):
            reasons.append(effect.result.obstacle)
        reasons += (attribute.obstacle for attribute in effect.attributes)
        return next(filter(None, reasons), None)


class Sites(Protocol):
    """The way back to the search, for a decorator that is built on another."""

    def at(self, scope: Scope) -> Site | None: ...

    def alone(self, scope: Scope) -> Site | None:
        """Without regard to overrides, overloads and other definitions of its name."""
