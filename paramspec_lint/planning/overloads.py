"""The overloads of a decorator that works with and without parentheses."""

import ast
from collections.abc import Iterator

from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import only_value
from paramspec_lint.model import types
from paramspec_lint.model.forms import Form
from paramspec_lint.model.types import (
    NONE,
    Type,
)
from paramspec_lint.planning.signature import (
    RETURN,
    Signature,
    from_type_comment,
)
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


def _tests_keywords(function: Scope) -> bool:
    """Under `if callable(args[0]) and not kwargs`, a function with keywords is only an option."""
    arguments = function.arguments
    keywords = {p.arg for p in (*arguments.kwonlyargs, arguments.kwarg) if p}
    tests = (only_value(test, function)[0] for test in function.conditions)
    return any(keywords & tree.names_in(test) for test in tests)
