"""Let a decorated `async def` still stand in for a plain one, in an override or for a Protocol.

To pyright and ty a plain one returns `types.CoroutineType`, and to mypy the wider `Coroutine`.
Either as the decorator's result breaks one of them, so an overload passes on the narrower type.
"""

from dataclasses import replace

from paramspec_lint.analysis.code import usage
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.fix.planning.plan import MADE_DECORATOR, Plan
from paramspec_lint.fix.planning.signature import RETURN, Signature, from_type_comment
from paramspec_lint.model import forms, types
from paramspec_lint.model.forms import Form
from paramspec_lint.model.options import PYRIGHTS
from paramspec_lint.model.types import ANY, Type


def forms_to_offer(plan: Plan, decorator: Scope) -> list[Form]:
    """The plan's form, after the narrower one if that is needed."""
    form = plan.form
    takes, gives = _narrowed(form.takes, "Awaitable"), _narrowed(form.gives)
    is_asked = plan.checkers & {*PYRIGHTS, "ty"}
    if takes and gives and is_asked and usage.wraps_a_stand_in(decorator):
        return [replace(form, takes=takes, gives=gives), form]
    return [form]


def _narrowed(function: Type, *others: str) -> Type | None:
    parameters, result = forms.halves(function)
    if not (arguments := types.arguments_of(result, "Coroutine", *others)):
        return None
    return types.function(parameters, types.generic(types.COROUTINE_TYPE, ANY, ANY, arguments[-1]))


def plan_overloads(plan: Plan, decorator: Scope, subject: str) -> None:
    """For a function that is itself the decorator."""
    offered = forms_to_offer(plan, decorator)
    if len(offered) > 1:
        others = from_type_comment(decorator)
        stubs = (others | {subject: form.takes, RETURN: form.gives} for form in offered)
        plan.overloads[decorator] = [Signature(stub) for stub in stubs]


def made_decorator(plan: Plan, factory: Scope) -> Type:
    """The type of what a factory returns. Only a Protocol can have overloads."""
    offered = forms_to_offer(plan, factory)
    if len(offered) == 1:
        return types.decorator(plan.form.takes, plan.form.gives)
    plan.decorator_protocol = offered
    return MADE_DECORATOR
