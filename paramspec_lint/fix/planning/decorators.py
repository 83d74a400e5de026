"""Plan a decorator that is a function, and the wrappers inside it."""

import ast
from dataclasses import replace

from paramspec_lint.analysis.code import annotations
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.fix.decorating.decorators import Decorator
from paramspec_lint.fix.decorating.wrappers import Wrapper
from paramspec_lint.fix.planning import casts, hazards
from paramspec_lint.fix.planning.function_attributes import plan_function_attributes
from paramspec_lint.fix.planning.narrowed import (
    plan_inferred_wrappers,
    plan_rejoined_returns,
    plan_tested_arguments,
)
from paramspec_lint.fix.planning.plan import Plan
from paramspec_lint.fix.planning.signature import RETURN, Signature, declared_on, variadics
from paramspec_lint.fix.planning.stores import plan_stores
from paramspec_lint.fix.planning.wrapper_types import wrapper_types
from paramspec_lint.model import types
from paramspec_lint.model.forms import Form
from paramspec_lint.model.options import WrapperAnnotations
from paramspec_lint.model.types import ANY, P, R, Type, Variable
from paramspec_lint.source import tree


def plan_decorator(plan: Plan, decorator: Decorator) -> None:
    form = plan.form
    plan.annotate(decorator.scope, {decorator.subject.arg: form.takes, RETURN: form.gives})
    typed = plan_wrappers(plan, decorator, form)
    plan.casts += casts.for_returns(decorator, form, typed)
    plan_rejoined_returns(plan, decorator)
    plan_inferred_wrappers(plan, decorator)
    plan_body(plan, decorator, form)


def plan_inner_decorator(plan: Plan, decorator: Decorator) -> None:
    """For one whose type callers learn from elsewhere: a factory, or overloads."""
    if not plan.is_loose:
        plan_decorator(plan, decorator)
        return
    scope = decorator.scope
    names = (decorator.subject.arg, RETURN)
    plan.annotate(scope, {name: ANY for name in names if not declared_on(scope, name)})
    plan_wrappers(plan, decorator, None)
    plan_body(plan, decorator, None)


def plan_body(plan: Plan, decorator: Decorator, form: Form | None) -> None:
    """Without a form, the function itself stays untyped."""
    planned = plan.signatures.get(decorator.scope, Signature()).annotations
    returns = planned.get(RETURN) or declared_on(decorator.scope, RETURN)
    plan.casts += casts.for_loosened_wrappers(decorator, returns)
    plan.casts += casts.for_body(decorator, form)
    if form:
        plan_function_attributes(plan, decorator.uses, decorator.trace)
        plan_tested_arguments(plan, decorator.wrappers)
        plan_stores(
            plan, decorator.scope, {*decorator.holders, *_generic_wrappers(plan, decorator)}
        )


def _generic_wrappers(plan: Plan, decorator: Decorator) -> list[str]:
    typed = [w.scope for w in decorator.wrappers if w.scope in plan.signatures]
    return [s.name for s in typed if types.variables(*plan.signatures[s].annotations.values())]


def with_authors_variables(form: Form, wrappers: list[Wrapper]) -> Form:
    """Take over the variables of a wrapper that was typed under an untyped decorator."""
    known = types.variables(form.takes, form.gives)
    adopted: dict[Variable, Type] = {}
    for wrapper in wrappers:
        scope = wrapper.scope
        result = annotations.return_type(scope)
        if isinstance(result, Variable) and result not in known and wrapper.returns == R:
            adopted[R] = result
        vararg = scope.arguments.vararg
        declared = annotations.parameter_type(scope, vararg) if vararg else None
        for variable in types.variables(declared or ANY):
            if variable.is_param_spec and variable not in known:
                adopted[P] = variable
    takes, gives, value = (
        types.substitute(t, adopted) for t in (form.takes, form.gives, form.value)
    )
    return replace(form, takes=takes, gives=gives, value=value)


def plan_wrappers(plan: Plan, decorator: Decorator, form: Form | None) -> set[Scope]:
    """Returns the wrappers that get the ParamSpec. Without a form, all get `Any`."""
    wrappers = decorator.wrappers
    typed: set[Scope] = set()
    for wrapper in wrappers:
        scope = wrapper.scope
        # Variants of one name must have one signature, or else none.
        variants = [w.scope for w in wrappers if w.scope.name == scope.name and w is not wrapper]
        if any(ast.dump(other.arguments) != ast.dump(scope.arguments) for other in variants):
            continue
        if hazards.has_annotations_read(wrapper, decorator):
            continue
        mode = hazards.mode_for(wrapper, decorator, plan)
        param_spec: Variable | None = None
        result: Type = ANY
        if form and not form.is_whole and not variants and mode is not WrapperAnnotations.ANY:
            param_spec, result = wrapper_types(wrapper, plan.plain, form)
        wanted = variadics(scope, param_spec)
        if types.is_loose(declared_on(scope, RETURN)):
            wanted[RETURN] = result
        quoted = [name for name, term in wanted.items() if types.variables(term)]
        wanted |= {
            p.arg: ANY
            for p in tree.named_parameters(scope.arguments)
            if not declared_on(scope, p.arg)
        }
        plan.annotate(scope, wanted, frozenset(quoted if mode is WrapperAnnotations.QUOTED else ()))
        if param_spec:
            typed.add(scope)
    return typed
