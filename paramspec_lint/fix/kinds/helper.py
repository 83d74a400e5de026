"""A helper that calls a function on its caller's behalf: `run(fn, *args, **kwargs)`."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace

from paramspec_lint.analysis.code import annotations, calls, usage
from paramspec_lint.analysis.code.names import callee_name, decorator_names
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.signatures import declared_call
from paramspec_lint.analysis.code.tracking import suits_any_object
from paramspec_lint.analysis.experiments import runs
from paramspec_lint.analysis.experiments.stored_calls import keeps_its_call
from paramspec_lint.analysis.interpreter.machine import Trace
from paramspec_lint.analysis.interpreter.values import Function
from paramspec_lint.fix.decorating import evidence
from paramspec_lint.fix.decorating.site import Sites
from paramspec_lint.fix.decorating.wrappers import Wrapper, outer_effect
from paramspec_lint.fix.kinds.kind import Kind
from paramspec_lint.fix.planning import casts
from paramspec_lint.fix.planning.forwarders import plan_forwarder
from paramspec_lint.fix.planning.function_attributes import plan_function_attributes
from paramspec_lint.fix.planning.plan import Plan
from paramspec_lint.fix.planning.signature import RETURN, variadics
from paramspec_lint.fix.planning.stores import plan_stores
from paramspec_lint.index import shapes
from paramspec_lint.index.locating import is_standard
from paramspec_lint.model import forms, rules, standard, types
from paramspec_lint.model.effects import Effect, Obstacle, Result
from paramspec_lint.model.forms import Declared, Form
from paramspec_lint.model.options import PYRIGHTS
from paramspec_lint.model.types import ANY, NONE, R, Variable
from paramspec_lint.source import tree


@dataclass(frozen=True, kw_only=True)
class Helper(Kind):
    rank = 50
    rule = rules.HELPER_LOSES_TYPES
    verb = "calls"
    subject: ast.arg
    forwarder: Wrapper | None
    """None if it only keeps the call for later."""

    @classmethod
    def detect(cls, scope: Scope, sites: Sites) -> Kind | None:
        if not (scope.is_function and scope.arguments.vararg):
            return None
        # Under another decorator, its signature is not the one that callers see.
        if {*decorator_names(scope)} - standard.FAITHFUL - standard.CONTEXT_MANAGERS:
            return None
        if any(application.is_direct for application in usage.applications_of(scope)):
            return None
        subjects = (p for p in tree.positional(scope.arguments) if p is not scope.receiver)
        return next(filter(None, (_helper(scope, subject) for subject in subjects)), None)

    @property
    def runs_function_in(self) -> ast.arg:
        return self.subject

    def plan(self, plan: Plan) -> None:
        form, uses = plan.form, self.scope.uses(self.subject.arg)
        if self.forwarder is None:
            _plan_deferred(plan, self.scope, self.subject)
            return
        plan_forwarder(plan, self.forwarder, {self.subject.arg: form.takes})
        plan.casts += casts.for_function(uses, [self.forwarder], form)
        plan_function_attributes(plan, uses, self.forwarder.trace)
        plan_stores(plan, self.scope, {self.subject.arg})

    def suggestion(self, form: Form, gives: str) -> str:
        parameters, result = forms.halves(form.gives)
        shown = {self.subject.arg: f"{self.subject.arg}: {forms.shown(form.takes)}"}
        signature = self.scope.arguments
        for stars, half, found in (
            ("*", "args", signature.vararg),
            ("**", "kwargs", signature.kwarg),
        ):
            kind = (
                f"{forms.shown(parameters)}.{half}" if isinstance(parameters, Variable) else "Any"
            )
            if found:
                shown[found.arg] = f"{stars}{found.arg}: {kind}"
        return self.signature_with(shown, forms.shown(result))


def _helper(function: Scope, subject: ast.arg) -> Helper | None:
    if shapes.sounds_like_a_class(subject.arg) or subject.arg == "self":
        return None
    takes = annotations.parameter_type(function, subject)
    is_typed = forms.names_a_callable(takes)
    if not (is_typed or types.is_loose(takes)) or not _is_called_or_passed(function, subject):
        return None
    declared = Declared(takes, declared_call(function))
    wrapper = Wrapper(function, *runs.call_of_helper(function, subject))
    if not wrapper.passes_its_call_on:
        return _deferring(function, subject, declared)
    if not (is_typed or _is_plain_function(wrapper, subject)):
        return None
    if not (function.arguments.kwarg or R in types.variables(wrapper.effect.result.gives)):
        return None
    return Helper(
        scope=function,
        effect=replace(outer_effect(wrapper), obstacle=_other_values(wrapper, subject, is_typed)),
        seen=declared,
        declared=declared,
        subject=subject,
        forwarder=wrapper,
    )


def _deferring(function: Scope, subject: ast.arg, declared: Declared) -> Helper | None:
    is_likely = shapes.sounds_like_a_function(subject.arg) or forms.names_a_callable(declared.takes)
    # A ParamSpec needs both `*args` and `**kwargs` for itself, with nothing between them.
    has_room = len(variadics(function, None)) == 2 and not function.arguments.kwonlyargs
    if function.is_suspended or not (is_likely and has_room and keeps_its_call(function, subject)):
        return None
    result = Result(ANY, ANY if function.return_values else NONE)
    return Helper(
        scope=function,
        effect=Effect(result=result, obstacle=evidence.other_values(function, subject)),
        seen=declared,
        declared=declared,
        subject=subject,
        forwarder=None,
    )


def _plan_deferred(plan: Plan, function: Scope, subject: ast.arg) -> None:
    form, uses = plan.form, function.uses(subject.arg)
    wanted = {subject.arg: form.takes, RETURN: forms.halves(form.gives)[1]}
    plan.annotate(function, wanted | variadics(function, form.param_spec))
    plan.casts += casts.for_attributes(uses)
    boxes = list(_side_by_side(function))
    plan.casts += boxes
    plan_function_attributes(plan, uses, Trace())
    # pyrefly lets no attribute depend on a variable that the class lacks. pyright does, and then
    # wants to see `P.args` in the call.
    is_too_precise = "pyrefly" in plan.checkers or (boxes and plan.checkers & PYRIGHTS)
    if function.name == "__init__" and is_too_precise:
        stored = (use for use in uses if _is_stored(*use))
        plan.casts += (casts.Cast(*use, types.ANY_FUNCTION, is_for_mypy=False) for use in stored)


def _side_by_side(function: Scope) -> Iterator[casts.Cast]:
    """In one list or dict, `args` and `kwargs` would make a checker take each for an `object`."""
    for name in variadics(function, None):
        for use, scope in function.uses(name):
            if isinstance(holder := scope.parents[use], ast.List | ast.Dict):
                yield casts.Cast(holder, scope, ANY)


def _is_stored(use: ast.expr, scope: Scope) -> bool:
    return isinstance(scope.parents[use], ast.Assign | ast.Tuple)


def _is_called_or_passed(function: Scope, subject: ast.arg) -> bool:
    """Return True if it is given another name, or meets `*args` in a statement."""
    assert function.arguments.vararg
    with_args = {
        scope.statement_of(use) for use, scope in function.uses(function.arguments.vararg.arg)
    }
    for use, scope in function.uses(subject.arg):
        holder = scope.parents[use]
        if isinstance(holder, ast.Attribute | ast.Subscript):
            continue
        if scope.statement_of(use) in with_args or shapes.sounds_like_a_function(subject.arg):
            return True
        if isinstance(holder, ast.Assign) or getattr(holder, "func", None) is use:
            return True
    return False


def _other_values(wrapper: Wrapper, subject: ast.arg, is_typed: bool) -> Obstacle | None:
    """Here, or in a helper to which it only hands its argument on."""
    helpers = {scope for forward in wrapper.probe.log.forwards for scope in forward.scopes}
    for helper in () if is_typed else sorted(helpers, key=lambda scope: scope.qualified_name):
        for parameter in tree.named_parameters(helper.arguments) if helper.is_function else ():
            values = (wrapper.trace.values.get(use) for use, _ in helper.uses(parameter.arg))
            is_the_subject = any(value and value.only(Function) for value in values)
            if is_the_subject and (found := evidence.other_values(helper, parameter)):
                return found
    return evidence.other_values(wrapper.scope, subject)


def _is_plain_function(wrapper: Wrapper, subject: ast.arg) -> bool:
    """Not a model or some other object that can be called, and is also used as what it is."""
    for use, scope in wrapper.scope.uses(subject.arg):
        holder, call = scope.parents[use], calls.receiving_call(use, scope)
        if isinstance(holder, ast.Attribute):
            is_fit = holder.attr in standard.FUNCTION_ATTRIBUTES
        elif call:
            is_fit = call in wrapper.calls or is_standard(callee_name(call, scope))
        else:
            is_fit = isinstance(holder, ast.Call) or suits_any_object(use, scope)
        if not is_fit:
            return False
    return True
