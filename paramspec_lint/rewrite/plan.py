"""What to annotate and what to cast so that a site has its form, still without spelling."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from paramspec_lint.analysis.code import annotations
from paramspec_lint.analysis.code.exits import flow_of, is_generator
from paramspec_lint.analysis.code.narrowing import Trait
from paramspec_lint.analysis.code.scopes import Scope, Use
from paramspec_lint.analysis.forwarding.wrappers import Wrapper
from paramspec_lint.analysis.sites import forms
from paramspec_lint.analysis.sites.decorators import Decorator
from paramspec_lint.analysis.sites.descriptors import Binder
from paramspec_lint.analysis.sites.forms import Form
from paramspec_lint.analysis.sites.site import Kind, Site
from paramspec_lint.model import types
from paramspec_lint.model.options import WrapperAnnotations
from paramspec_lint.model.types import (
    ANY,
    ANY_FUNCTION,
    NONE,
    Local,
    P,
    R,
    Type,
    Variable,
)
from paramspec_lint.rewrite import casts
from paramspec_lint.rewrite.casts import Cast
from paramspec_lint.rewrite.signature import (
    RETURN,
    Signature,
    declared_on,
    from_type_comment,
    variadics,
)
from paramspec_lint.rewrite.wrapper_types import wrapper_types
from paramspec_lint.source import tree

Q = Variable("Q", is_param_spec=True)


@dataclass
class Plan:
    site: Site
    form: Form
    signatures: dict[Scope, Signature] = field(default_factory=dict)
    overloads: dict[Scope, list[Signature]] = field(default_factory=dict)
    casts: list[Cast] = field(default_factory=list)
    attribute_annotations: tuple[Use, ...] = ()
    """Those that become the type of the decorated function."""
    class_variables: list[Variable] = field(default_factory=list)


def plan_site(site: Site, mode: WrapperAnnotations, protocol: str | None) -> Plan:
    """`protocol` names the class that describes a result with attributes."""
    form = _with_authors_variables(site)
    if protocol:
        parameters, result = forms.halves(form.gives)
        form = replace(form, gives=Local(protocol, (parameters, result)))
    if site.effect.instance_of:
        # Quoted, so that it runs even if the class is left as it is.
        gives = Local(site.effect.instance_of, forms.halves(form.gives), is_defined=False)
        form = replace(form, gives=gives)
    plan = Plan(site, form)
    if site.forwarder:
        _plan_forwarder(plan, site.forwarder, mode)
        return plan
    if site.kind is Kind.FACTORY:
        _annotate(plan, site.scope, {RETURN: types.decorator(form.takes, form.gives)})
        plan.casts += casts.for_factory(site, form)
    if site.subject and site.alternative:
        plan.overloads[site.scope] = list(_ways_to_call(site, form))
        _annotate(
            plan, site.scope, dict.fromkeys((site.subject.arg, site.alternative.arg, RETURN), ANY)
        )
    for decorator in site.decorators:
        if site.kind is Kind.OPTIONAL and decorator.scope is site.scope:
            _plan_optional(plan, decorator, mode)
        else:
            _annotate(
                plan, decorator.scope, {decorator.subject.arg: form.takes, RETURN: form.gives}
            )
            typed = _plan_wrappers(plan, decorator, form, mode)
            plan.casts += casts.for_returns(decorator, form, typed)
            plan.casts += casts.for_body(decorator, form)
    return plan


def _with_authors_variables(site: Site) -> Form:
    """Take over the variables of a wrapper that was typed under an untyped decorator."""
    form = site.form
    known = types.variables(form.takes, form.gives)
    adopted: dict[Variable, Type] = {}
    for wrapper in (wrapper for decorator in site.decorators for wrapper in decorator.wrappers):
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


def _annotate(
    plan: Plan, function: Scope, wanted: dict[str, Type], quoted: frozenset[str] = frozenset()
) -> None:
    changed = {name: term for name, term in wanted.items() if declared_on(function, name) != term}
    if changed and not isinstance(function.node, ast.Lambda):
        plan.signatures[function] = Signature(from_type_comment(function) | changed, quoted)


def _plan_wrappers(
    plan: Plan, decorator: Decorator, form: Form | None, mode: WrapperAnnotations
) -> set[Scope]:
    """Returns the wrappers that get the ParamSpec. Without a form, all get `Any`."""
    wrappers = decorator.wrappers
    typed: set[Scope] = set()
    for wrapper in wrappers:
        scope = wrapper.scope
        # Variants of one name must have one signature, or else none.
        variants = [w.scope for w in wrappers if w.scope.name == scope.name and w is not wrapper]
        if any(ast.dump(other.arguments) != ast.dump(scope.arguments) for other in variants):
            continue
        param_spec: Variable | None = None
        result: Type = ANY
        if form and not form.is_whole and not variants and mode is not WrapperAnnotations.ANY:
            param_spec, result = wrapper_types(wrapper, plan.site.form, form)
        wanted = variadics(scope, param_spec)
        if types.is_loose(declared_on(scope, RETURN)):
            wanted[RETURN] = result
        quoted = [name for name, term in wanted.items() if types.variables(term)]
        wanted |= {
            p.arg: ANY
            for p in tree.named_parameters(scope.arguments)
            if not declared_on(scope, p.arg)
        }
        _annotate(
            plan, scope, wanted, frozenset(quoted if mode is WrapperAnnotations.QUOTED else ())
        )
        typed |= {scope} if param_spec else set()
    return typed


def _ways_to_call(site: Site, form: Form) -> Iterator[Signature]:
    """The overloads of a decorator with optional parentheses."""
    assert site.subject is not None and site.option is not None
    arguments, first = site.scope.arguments, site.subject.arg
    absent = from_type_comment(site.scope) | {first: site.option}
    absent |= {site.alternative.arg: NONE} if site.alternative else {}
    positional = tree.positional(arguments)
    # Under `if callable(args[0]) and not kwargs`, a function with keywords is only an option.
    keywords = {p.arg for p in (*arguments.kwonlyargs, arguments.kwarg) if p}
    tested = (tree.names_in(test) for test in site.scope.conditions)
    takes_keywords = not any(first in names and names & keywords for names in tested)
    for subject in filter(None, (site.subject, site.alternative)):
        given = absent | {subject.arg: form.takes, RETURN: form.gives}
        before = positional[: positional.index(subject)] if subject in positional else []
        defaulted = tuple(p.arg for p in before if tree.default_of(arguments, p))
        yield Signature(given, required=(*defaulted, subject.arg), takes_keywords=takes_keywords)
        if defaulted:
            yield Signature(given, required=(subject.arg,), by_keyword=True)
    yield Signature(absent | {RETURN: types.decorator(form.takes, form.gives)})


def _plan_optional(plan: Plan, direct: Decorator, mode: WrapperAnnotations) -> None:
    site, form, name = plan.site, plan.form, direct.subject.arg
    plan.overloads[site.scope] = list(_ways_to_call(site, form))
    # A wrapper that is made before the test for None could not call an optional function.
    is_narrowed = site.option == NONE and all(
        Trait.NOT_NONE in flow_of(site.scope).traits(wrapper.scope.node, name)
        for wrapper in direct.wrappers
    )
    wanted: dict[str, Type] = {}
    if is_narrowed or not declared_on(site.scope, name):
        wanted[name] = types.union([form.takes, NONE]) if is_narrowed else ANY
    if not declared_on(site.scope, RETURN):
        # An item of `*args` is `Any`, and so is what a decorator makes of it.
        wanted[RETURN] = ANY if direct.subject is site.scope.arguments.vararg else ANY_FUNCTION
    _annotate(plan, site.scope, wanted)
    _plan_wrappers(plan, direct, form if is_narrowed else None, mode)
    plan.casts += casts.for_body(direct, form if is_narrowed else None)


def _plan_forwarder(plan: Plan, forwarder: Wrapper, mode: WrapperAnnotations) -> None:
    """A helper or a `__call__`, whose own signature is the one that callers see."""
    site, form, scope = plan.site, plan.form, forwarder.scope
    assert site.subject is not None
    wanted = variadics(scope, form.param_spec)
    result = forms.halves(form.gives)[1]
    if isinstance(scope.node, ast.AsyncFunctionDef) and not is_generator(scope):
        result = next(reversed(types.arguments_of(result, "Coroutine")), ANY)
    wanted[RETURN] = result
    is_quoted = form.param_spec and mode is not WrapperAnnotations.PARAMSPEC
    quoted = [name for name in wanted if name != RETURN and is_quoted]
    if site.carrier:
        _annotate(plan, site.carrier.initialiser, {site.subject.arg: form.takes, RETURN: NONE})
        plan.attribute_annotations = site.carrier.annotations
        plan.class_variables = types.variables(form.takes, form.gives)
        if site.carrier.binder and form.param_spec:
            _plan_binder(plan, site.carrier.binder, form.param_spec)
    else:
        wanted[site.subject.arg] = form.takes
    if forwarder.needs_bare_return and types.is_loose(declared_on(scope, RETURN)):
        wanted = _plan_result_overloads(plan, scope, wanted, frozenset(quoted))
    _annotate(plan, scope, wanted, frozenset(quoted))
    plan.casts += casts.for_forwarder(site, forwarder, form)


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


def _plan_binder(plan: Plan, binder: Binder, param_spec: Variable) -> None:
    def itself(parameters: Type) -> Type:
        args = (parameters if v == param_spec else v for v in plan.class_variables)
        return Local(plan.site.scope.name, tuple(args), is_defined=False)

    receiver, instance, *others = tree.all_parameters(binder.scope.arguments)
    rest: dict[str, Type] = {parameter.arg: ANY for parameter in others if not parameter.annotation}
    result = forms.halves(plan.form.gives)[1]
    unbound = {instance.arg: NONE, RETURN: itself(param_spec) if binder.gives_itself else ANY}
    bound = {
        receiver.arg: itself(types.concatenate((ANY,), Q)),
        instance.arg: types.OBJECT,
        RETURN: itself(Q) if binder.keeps_attributes else types.function(Q, result),
    }
    plan.overloads[binder.scope] = [Signature(rest | unbound), Signature(rest | bound)]
    _annotate(plan, binder.scope, rest | {instance.arg: ANY, RETURN: ANY})


def terms_of(plan: Plan) -> Iterator[Type]:
    stubs = (stub for overloads in plan.overloads.values() for stub in overloads)
    for signature in (*stubs, *plan.signatures.values()):
        yield from signature.annotations.values()
