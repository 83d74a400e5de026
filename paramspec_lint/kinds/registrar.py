"""A function that takes the function in either place, or later: `register(name=None, fn=None)`."""

import ast
from dataclasses import dataclass

from paramspec_lint.analysis.code import calls
from paramspec_lint.analysis.code.exits import flow_of
from paramspec_lint.analysis.code.names import (
    Defined,
    is_call_to,
)
from paramspec_lint.analysis.code.narrowing import Trait
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import (
    reaching,
)
from paramspec_lint.analysis.decorating import signatures
from paramspec_lint.analysis.decorating.identity import Proof, always_returned, gives_back
from paramspec_lint.analysis.decorating.site import Sites
from paramspec_lint.kinds.kind import Kind, decorator_type
from paramspec_lint.model import forms
from paramspec_lint.model.effects import IDENTITY
from paramspec_lint.model.forms import Declared, Form
from paramspec_lint.model.types import ANY
from paramspec_lint.planning.overlaps import unknown_option
from paramspec_lint.planning.overloads import plan_passed_defaults, ways_to_call
from paramspec_lint.planning.plan import Plan
from paramspec_lint.planning.signature import RETURN
from paramspec_lint.source import tree


@dataclass(frozen=True, kw_only=True)
class Registrar(Kind):
    rank = 10
    subjects: tuple[ast.arg, ast.arg]
    inner: frozenset[Scope]
    """Functions inside it that its overloads speak for, and that stay as they are."""

    @classmethod
    def detect(cls, scope: Scope, sites: Sites) -> Kind | None:
        if not scope.is_function or scope.arguments.vararg:
            return None
        own = [p for p in tree.positional(scope.arguments) if p is not scope.receiver]
        if len(own) != 2:
            return None
        first, second = own
        is_bare = not (first.annotation or second.annotation or scope.return_annotation)
        if not (is_bare or signatures.overloads_of(scope)) or not _asks_if_callable(scope, first):
            return None
        if not (
            tree.is_none(tree.default_of(scope.arguments, second)) and gives_back(scope, second)
        ):
            return None
        inner = _inner_decorators(scope, first, second)
        if inner is None:
            return None
        return cls(
            scope=scope,
            effect=IDENTITY,
            seen=Declared(),
            declared=Declared(),
            subjects=(first, second),
            inner=frozenset(inner),
        )

    @property
    def claims(self) -> set[Scope]:
        return {self.scope, *self.inner}

    @property
    def takes_function_in(self) -> tuple[ast.arg, ...]:
        return self.subjects

    @property
    def makes_decorator(self) -> bool:
        return True

    def plan(self, plan: Plan) -> None:
        *given, without = ways_to_call(self.scope, self.subjects, ANY, plan.form, plan.form)
        without.annotations[self.subjects[0].arg] = unknown_option(plan, self.scope)
        plan.overloads[self.scope] = [*given, without]
        plan_passed_defaults(plan, self.scope, self.subjects)
        plan.annotate(self.scope, dict.fromkeys((*(s.arg for s in self.subjects), RETURN), ANY))

    def suggestion(self, form: Form, gives: str) -> str:
        name = self.subjects[0].arg
        first = self.signature_with({name: f"{name}: {forms.shown(form.takes)}"}, gives)
        return f"@overload {first}, and another -> {decorator_type(form, gives)}"


def _asks_if_callable(function: Scope, parameter: ast.arg) -> bool:
    receivers = (calls.receiving_call(use, scope) for use, scope in function.uses(parameter.arg))
    return any(is_call_to(call, function, "builtins.callable") for call in receivers)


def _inner_decorators(function: Scope, first: ast.arg, second: ast.arg) -> set[Scope] | None:
    """None unless, without its second argument, it gives back the first or an identity."""
    flow, inner = flow_of(function), set()
    for value in always_returned(function) or ():
        if Trait.NONE not in flow.traits(value, second.arg):
            continue
        if not flow.traits(value, first.arg) & {Trait.NONE, Trait.NOT_CALLABLE}:
            if not Proof().is_argument(value, first, function):
                return None
            continue
        for decorator in _decorators_behind(value, function):
            taken = calls.open_parameters(decorator) if decorator else []
            if not (decorator and len(taken) == 1 and gives_back(decorator.scope, taken[0])):
                return None
            inner |= {decorator.scope} if decorator.scope.parent is function else set()
    return inner


def _decorators_behind(value: ast.expr, function: Scope) -> list[Defined | None]:
    nodes = (
        [r.binding.node for r in reaching(value, function)] if isinstance(value, ast.Name) else []
    )
    if not nodes:
        return [calls.function_behind(value, function)]
    return [Defined(function.child(n)) if isinstance(n, ast.FunctionDef) else None for n in nodes]
