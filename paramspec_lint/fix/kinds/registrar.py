"""A function that takes the function in either place, or later: `register(name=None, fn=None)`."""

import ast
from dataclasses import dataclass

from paramspec_lint.analysis.code import calls, signatures
from paramspec_lint.analysis.code.names import is_call_to
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.experiments import runs
from paramspec_lint.analysis.experiments.runs import Run
from paramspec_lint.analysis.interpreter import values
from paramspec_lint.analysis.interpreter.values import (
    PLAIN_FUNCTION,
    Closure,
    Place,
    Value,
    Wrapped,
)
from paramspec_lint.fix.decorating.site import Sites
from paramspec_lint.fix.kinds.kind import Kind, decorator_type
from paramspec_lint.fix.planning.overlaps import unknown_option
from paramspec_lint.fix.planning.overloads import plan_passed_defaults, ways_to_call
from paramspec_lint.fix.planning.plan import Plan
from paramspec_lint.fix.planning.signature import RETURN
from paramspec_lint.model import forms
from paramspec_lint.model.effects import IDENTITY
from paramspec_lint.model.forms import Form
from paramspec_lint.model.types import ANY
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
        if not tree.is_none(tree.default_of(scope.arguments, second)):
            return None
        inner = _inner_decorators(scope, first, second)
        if inner is None:
            return None
        return cls(
            scope=scope,
            effect=IDENTITY,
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


def _is_the_same_function(value: Value | None) -> bool:
    is_untouched = value and all(atom.effect.is_identity for atom in value.each(Wrapped))
    return bool(value and is_untouched and values.is_the_function(value))


def _gives_it_back(run: Run) -> bool:
    found = [run.value_at(node) for node in run.returned]
    return bool(found) and not run.missing_return and all(map(_is_the_same_function, found))


def _inner_decorators(function: Scope, first: ast.arg, second: ast.arg) -> set[Scope] | None:
    """None unless it gives back the function from either place, and an identity without one."""
    with_it = ({second: PLAIN_FUNCTION}, {first: PLAIN_FUNCTION, second: values.NONE})
    if not all(_gives_it_back(runs.run(function, given)) for given in with_it):
        return None
    inner = set()
    for name in (values.NONE, values.of(values.Setting())):
        run = runs.run(function, {first: name, second: values.NONE})
        for node in run.returned:
            made, place = run.value_at(node), Place(node, function)
            if not _is_the_same_function(run.guard(lambda: run.machine.applied(made, place))):  # noqa: B023
                return None
            inner |= {found.scope for found in made.each(Closure) if found.scope.parent is function}
        if run.missing_return:
            return None
    return inner
