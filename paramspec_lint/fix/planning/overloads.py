"""The overloads of a decorator that works with and without parentheses."""

import ast
from collections.abc import Iterator

from paramspec_lint.analysis.code import calls
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import only_value
from paramspec_lint.fix.planning.casts import Cast
from paramspec_lint.fix.planning.plan import Plan
from paramspec_lint.fix.planning.signature import RETURN, Signature, declared_on, from_type_comment
from paramspec_lint.model import types
from paramspec_lint.model.forms import Form
from paramspec_lint.model.options import PYRIGHTS
from paramspec_lint.model.types import ANY, NONE, Type
from paramspec_lint.source import tree


def ways_to_call(
    function: Scope, subjects: tuple[ast.arg, ...], option: Type, given: Form, made: Form
) -> Iterator[Signature]:
    """`subjects` may each hold the function, and the first otherwise holds an `option`.

    Given the function it has the form `given`, and without it returns a decorator of `made`.
    """
    arguments, first = function.arguments, subjects[0].arg
    absent = from_type_comment(function) | {s.arg: NONE for s in subjects[1:]} | {first: option}
    positional = tree.positional(arguments)
    takes_keywords = subjects[0] is not arguments.vararg or not _tests_keywords(function)
    for subject in subjects:
        present = absent | {subject.arg: given.takes, RETURN: given.gives}
        before = positional[: positional.index(subject)] if subject in positional else []
        defaulted = tuple(p.arg for p in before if tree.default_of(arguments, p))
        yield Signature(present, required=(*defaulted, subject.arg), takes_keywords=takes_keywords)
        if defaulted:
            yield Signature(present, required=(subject.arg,), keyword_from=subject.arg)
    yield Signature(absent | {RETURN: types.decorator(made.takes, made.gives)})


def plan_by_position_and_keyword(plan: Plan, function: Scope, subject: ast.arg) -> None:
    """Let overloads carry the form, so that the body can stay loose. There must be two."""
    arguments = function.arguments
    own = [parameter for parameter in arguments.args if parameter is not function.receiver]
    if own[:1] != [subject] or arguments.vararg or len(function.outer.bindings[function.name]) > 1:
        return
    wanted = from_type_comment(function) | {subject.arg: plan.form.takes, RETURN: plan.form.gives}
    plan.overloads[function] = [
        Signature(wanted, positional_to=subject.arg),
        Signature(wanted, keyword_from=subject.arg),
    ]


def plan_passed_defaults(plan: Plan, function: Scope, subjects: tuple[ast.arg, ...]) -> None:
    """For `def alias(name, fn=None): return register(name, fn)`, in the same module.

    pyright and pyrefly take that `fn` for None, and would infer that `alias` gives a decorator.
    """
    if not plan.checkers & {*PYRIGHTS, "pyrefly"}:
        return
    for scope in function.module.scope.family:
        for call in scope.return_values if scope.is_function else ():
            if not (isinstance(call, ast.Call) and tree.last_name(call.func) == function.name):
                continue
            callee = calls.function_behind(call.func, scope)
            for given in calls.given_arguments(call):
                is_subject = callee and calls.parameter_for(given, call, callee) in subjects
                if is_subject and _is_untested_default(given, scope):
                    plan.casts.append(Cast(given, scope, ANY, is_for_mypy=False))


def _is_untested_default(argument: ast.expr, function: Scope) -> bool:
    tested = {name for test in function.conditions for name in tree.names_in(test)}
    return not declared_on(function, RETURN) and any(
        tree.is_name(argument, p.arg) and tree.is_none(tree.default_of(function.arguments, p))
        for p in tree.named_parameters(function.arguments)
        if not (p.annotation or p.arg in tested)
    )


def _tests_keywords(function: Scope) -> bool:
    """Under `if callable(args[0]) and not kwargs`, a function with keywords is only an option."""
    arguments = function.arguments
    keywords = {p.arg for p in (*arguments.kwonlyargs, arguments.kwarg) if p}
    tests = (only_value(test, function)[0] for test in function.conditions)
    return any(keywords & tree.names_in(test) for test in tests)
