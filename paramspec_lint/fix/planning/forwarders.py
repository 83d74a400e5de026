"""Plan a helper or a `__call__`, whose own signature is the one that callers see."""

import ast

from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.fix.decorating.wrappers import Wrapper
from paramspec_lint.fix.planning import casts
from paramspec_lint.fix.planning.narrowed import plan_tested_arguments
from paramspec_lint.fix.planning.plan import Plan
from paramspec_lint.fix.planning.signature import (
    RETURN,
    Signature,
    declared_on,
    from_type_comment,
    variadics,
)
from paramspec_lint.model import forms, types
from paramspec_lint.model.options import WrapperAnnotations
from paramspec_lint.model.types import ANY, NONE, Local, Type, Variable


def plan_forwarder(plan: Plan, forwarder: Wrapper, others: dict[str, Type]) -> None:
    """`others` are the types of its named parameters."""
    form, scope = plan.form, forwarder.scope
    wanted = variadics(scope, form.param_spec)
    is_quoted = form.param_spec and plan.mode is not WrapperAnnotations.PARAMSPEC
    quoted = frozenset(wanted if is_quoted else ())
    result = forms.halves(form.gives)[1]
    if isinstance(scope.node, ast.AsyncFunctionDef) and not scope.is_generator:
        result = next(reversed(types.arguments_of(result, "Coroutine")), ANY)
    wanted |= {RETURN: result, **others}
    if forwarder.needs_bare_return and types.is_loose(declared_on(scope, RETURN)):
        wanted = _plan_result_overloads(plan, scope, wanted, quoted)
    plan.annotate(scope, wanted, quoted)
    plan.casts += casts.for_forwarder(forwarder, form, wanted[RETURN])
    plan_tested_arguments(plan, [forwarder])


def _plan_result_overloads(
    plan: Plan, scope: Scope, wanted: dict[str, Type], quoted: frozenset[str]
) -> dict[str, Type]:
    """mypy lets a function run off its end only under `Any`, so overloads carry its result.

    There must be two, and the first is the special case of a function that returns None.
    """
    result = plan.form.value
    if not isinstance(result, Variable):
        return wanted | {RETURN: ANY}

    def with_result(value: Type) -> dict[str, Type]:
        return {name: types.substitute(term, {result: value}) for name, term in wanted.items()}

    others = from_type_comment(scope)
    stubs = [Signature(others | with_result(value), quoted) for value in (NONE, result)]
    if plan.class_variables and scope.receiver:
        args = tuple(NONE if variable == result else variable for variable in plan.class_variables)
        stubs[0].annotations[scope.receiver.arg] = Local(scope.outer.name, args, is_defined=False)
    plan.overloads[scope] = stubs
    return with_result(ANY) | {RETURN: ANY}
