"""A place that can lose types, with all that is known of it."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING

from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.forwarding.facts import Effect, Obstacle
from paramspec_lint.analysis.sites import forms
from paramspec_lint.analysis.sites.forms import Declared, Form
from paramspec_lint.model import types
from paramspec_lint.model.types import Type

if TYPE_CHECKING:
    from paramspec_lint.analysis.forwarding.wrappers import Wrapper
    from paramspec_lint.analysis.sites.classes import Carrier
    from paramspec_lint.analysis.sites.decorators import Decorator, Handover


class Kind(Enum):
    DECORATOR = "decorator"
    FACTORY = "decorator factory"
    OPTIONAL = "decorator with optional parentheses"
    HELPER = "forwarding helper"
    CLASS = "decorator class"


@dataclass(frozen=True)
class Site:
    kind: Kind
    scope: Scope
    effect: Effect
    seen: Declared
    """What its own signature tells its users today."""
    declared: Declared
    """The most that it and the decorators inside it declare."""
    subject: ast.arg | None = None
    decorators: tuple[Decorator, ...] = ()
    """The functions that are given the decorated function: itself, or those inside it."""
    made: tuple[Handover, ...] = ()
    """The decorators that a factory returns."""
    option: Type | None = None
    """What else an optional-parentheses decorator takes in the function's place."""
    alternative: ast.arg | None = None
    """A later parameter that takes the function when the first holds an option."""
    parts: frozenset[Scope] = frozenset()
    """Functions inside it that its overloads speak for, and that stay as they are."""
    forwarder: Wrapper | None = None
    """A helper's own body, or a class's `__call__`."""
    carrier: Carrier | None = None
    blocker: Obstacle | None = None
    """Why it cannot be rewritten, though its type is known."""
    is_certain: bool = True
    """False when nothing shows that it is meant for functions."""
    is_overloaded: bool = False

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
        if is_copy and not (connects and is_function):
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
        forwards = any(w.forwards for decorator in self.decorators for w in decorator.wrappers)
        return is_plain and forwards

    @property
    def loses_everything(self) -> bool:
        gives = self.form.gives if self.form.gives == self.declared.gives else self.seen.gives
        return not (
            forms.keeps_parameters(gives) or forms.keeps_result(gives) or self.is_overloaded
        )

    @property
    def is_unsafe(self) -> bool:
        """Pyright infers a signature for a bare decorator, and `...` would take it away."""
        return not self.form.keeps_parameters and self.declared == Declared()

    @property
    def false_param_spec(self) -> Obstacle | None:
        as_declared = Form(self.declared.takes or types.ANY, self.declared.gives or types.ANY)
        reason = self.effect.parameters.obstacle
        return reason if as_declared.param_spec and reason and reason.certain else None

    @property
    def obstacle(self) -> Obstacle | None:
        """What keeps the site from its whole signature."""
        effect, form = self.effect, self.form
        lost_parameters = None if form.keeps_parameters else effect.parameters.obstacle
        lost_result = None if form.keeps_result else effect.result.obstacle
        return self.blocker or effect.barrier or lost_parameters or lost_result

    @property
    def claims(self) -> set[Scope]:
        """The functions that this site annotates."""
        wrappers = (wrapper for decorator in self.decorators for wrapper in decorator.wrappers)
        own = {self.scope, *self.parts, *(decorator.scope for decorator in self.decorators)}
        if self.carrier:
            own |= {self.carrier.initialiser}
        return own | {wrapper.scope for wrapper in (*wrappers, self.forwarder) if wrapper}
