"""Decorators that work with and without parentheses."""

import ast
from dataclasses import replace

from paramspec_lint.analysis.code import annotations
from paramspec_lint.analysis.code.exits import flow_of
from paramspec_lint.analysis.code.names import is_call_to, without_cast
from paramspec_lint.analysis.code.narrowing import Trait
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import conditions_over, only_value, reaching
from paramspec_lint.analysis.forwarding.facts import Obstacle, obstacle
from paramspec_lint.analysis.sites.decorators import (
    analyse_decorator,
    missing_return,
    returned_values,
)
from paramspec_lint.analysis.sites.evidence import evidence_for
from paramspec_lint.analysis.sites.factories import (
    Made,
    declared_by,
    joined,
    most_declared,
    own_site_of,
)
from paramspec_lint.analysis.sites.forms import Declared
from paramspec_lint.analysis.sites.outcomes import Outcome
from paramspec_lint.analysis.sites.site import Kind, Site
from paramspec_lint.model import types
from paramspec_lint.model.types import ANY, NONE, Type
from paramspec_lint.source import hints, tree

_ABSENT = {Trait.NONE, Trait.FALSY, Trait.NOT_CALLABLE}


def optional_site(function: Scope, subject: ast.arg) -> Site | None:
    values = returned_values(function)
    if subject is function.arguments.vararg:
        deferred = [value for value in values if not _is_given_first(value, subject, function)]
    else:
        deferred = [v for v in values if flow_of(function).traits(v, subject.arg) & _ABSENT]
    if not 0 < len(deferred) < len(values):
        return None
    made = Made(function)
    for value in deferred:
        if not _calls_itself_later(value, function, subject):
            made.add(value)
    direct = analyse_decorator(function, subject, [v for v in values if v not in deferred])
    if made.handovers and not any(outcome.related for outcome in made.outcomes):
        return None
    if any(_is_a_decorator_itself(wrapper.scope) for wrapper in direct.wrappers):
        return None  # A factory that chooses by an option.
    # `return inner(fn)` does what `inner` does, which is known better from the inside.
    inner = {decorator.scope.name for decorator in made.decorators}
    for call in (h.node for h in made.handovers if isinstance(h.node, ast.Call)):
        inner |= {ast.unparse(call), f"{ast.unparse(call.func)}()"}
    own = [h for h in direct.returned if not _applies(h.node, inner, subject, function)]
    if own and not any(outcome.related for outcome in direct.outcomes):
        if not (made.is_certain and evidence_for(function, subject)):
            return None
    outcomes = made.outcomes + ([Outcome(direct.effect)] if own else [])
    declared = annotations.parameter_type(function, subject)
    kinds = types.members(declared) if declared and not types.is_loose(declared) else ()
    callables = [
        k for k in kinds if isinstance(k, types.Variable) or types.arguments_of(k, "Callable")
    ]
    takes = callables[0] if len(callables) == 1 else declared and ANY
    merged, clash = most_declared(function, [*map(declared_by, made.decorators), Declared(takes)])
    effect = joined(function, outcomes)
    returns = annotations.return_type(function)
    is_opaque = returns and not all(
        types.is_loose(m) or types.variables(m) or types.arguments_of(m, "Callable")
        for m in types.members(returns)
    )
    others = [kind for kind in kinds if kind not in callables]
    return Site(
        Kind.OPTIONAL,
        function,
        replace(effect, barrier=effect.barrier or missing_return(function) or clash),
        Declared(takes, returns if is_opaque else None),
        replace(merged, gives=returns) if is_opaque else merged,
        subject,
        (*made.decorators, replace(direct, returned=tuple(own))),
        option=_option(function, subject, deferred, others),
        blocker=_unfit_for_overloads(function, subject),
    )


def _is_a_decorator_itself(function: Scope) -> bool:
    site = own_site_of(function)
    return site is not None and site.kind is Kind.DECORATOR


def _is_given_first(value: ast.expr, vararg: ast.arg, function: Scope) -> bool:
    """`return inner(args[0])`, under a test that `args[0]` is there or can be called."""
    first = f"{vararg.arg}[0]"
    given = list(map(ast.unparse, value.args)) if isinstance(value, ast.Call) else []
    tests = [ast.unparse(test) for test in conditions_over(value, function)]
    is_tested = tests == [vararg.arg] or any(f"callable({first})" in test for test in tests)
    return is_tested and given in ([first], [f"*{vararg.arg}"])


def _applies(node: ast.expr, names: set[str], subject: ast.arg, function: Scope) -> bool:
    """Whether the function is given to one of these decorators, or to `itself(...)`."""
    if not (isinstance(node, ast.Call) and len(node.args) == 1 and not node.keywords):
        return False
    argument = node.args[0]
    found = (
        [r.binding for r in reaching(argument, function)] if isinstance(argument, ast.Name) else []
    )
    is_subject = subject is function.arguments.vararg or (
        bool(found) and all(b.node is subject or tree.is_name(b.value, subject.arg) for b in found)
    )
    if isinstance(node.func, ast.Call):
        is_itself = not node.func.args and _is_itself(node.func.func, function)
        return is_subject and (is_itself or ast.unparse(node.func) in names)
    return is_subject and isinstance(node.func, ast.Name) and node.func.id in names


def _calls_itself_later(node: ast.expr, function: Scope, subject: ast.arg) -> bool:
    """`partial(itself, ...)`, or a lambda or `def` that only calls it with the function."""
    node = without_cast(only_value(node, function)[0], function)
    own = [p for p in tree.positional(function.arguments) if p is not function.receiver]
    if isinstance(node, ast.Call) and is_call_to(node, function, "functools.partial") and node.args:
        is_next = own[len(node.args) - 1 : len(node.args)] == [subject]
        return is_next and _is_itself(node.args[0], function)
    later: ast.AST = node
    if isinstance(node, ast.Name) and len(found := reaching(node, function)) == 1:
        later = found[0].binding.node
    if not isinstance(later, ast.Lambda | ast.FunctionDef) or subject not in own:
        return False
    inner = function.child(later)
    call = inner.body[-1].value if isinstance(inner.body[-1], ast.Return) else None
    parameters = tree.all_parameters(inner.arguments)
    if not (isinstance(call, ast.Call) and len(parameters) == len(inner.body) == 1):
        return False
    passed = [
        *call.args[own.index(subject) :][:1],
        *(k.value for k in call.keywords if k.arg == subject.arg),
    ]
    return _is_itself(call.func, function) and any(
        tree.is_name(a, parameters[0].arg) for a in passed
    )


def _is_itself(node: ast.expr, function: Scope) -> bool:
    if function.outer.is_class and isinstance(node, ast.Attribute):
        holders = (function.outer.name, function.receiver and function.receiver.arg)
        return node.attr == function.name and tree.last_name(node.value) in holders
    return tree.is_name(node, function.name)


def _option(
    function: Scope, subject: ast.arg, deferred: list[ast.expr], others: list[Type]
) -> Type:
    if subject is function.arguments.vararg:
        return ANY
    default = tree.default_of(function.arguments, subject)
    traits = [flow_of(function).traits(value, subject.arg) for value in deferred]
    is_rebound = len(function.all_bindings_of(subject.arg)) > 1
    if set(others) - {NONE}:
        return types.union([*others, *([NONE] if tree.is_none(default) else [])])
    if not is_rebound and (default is None or tree.is_none(default)):
        if all(found & {Trait.NONE, Trait.FALSY} for found in traits):
            return NONE
        if all(found & {Trait.NONE, Trait.STRING} for found in traits):
            return types.union([types.Standard("str"), *([NONE] if default else [])])
    return ANY


def _unfit_for_overloads(function: Scope, subject: ast.arg) -> Obstacle | None:
    arguments = function.arguments
    positional = tree.positional(arguments)
    for earlier in positional[: positional.index(subject)] if subject in positional else ():
        if tree.default_of(arguments, earlier) and (
            arguments.vararg or subject in arguments.posonlyargs
        ):
            return obstacle(earlier, function, "has a default and comes before the function")
    if subject is arguments.vararg and positional != [*filter(None, [function.receiver])]:
        return obstacle(positional[-1], function, "comes before the function")
    if hints.names_a_class(subject.arg):
        return obstacle(subject, function, "is a class")
    return None
