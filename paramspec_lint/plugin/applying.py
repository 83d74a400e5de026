"""Apply a decorator to a type as mypy does, and leave no trace in mypy's output."""

import contextlib
from collections.abc import Iterator

from mypy.checker import TypeChecker
from mypy.nodes import ARG_POS, CallExpr, Context, Expression, MemberExpr, TempNode
from mypy.types import Type

from paramspec_lint.plugin.compat import drop_all_messages
from paramspec_lint.plugin.functions import FunctionNode


@contextlib.contextmanager
def unobserved(checker: TypeChecker) -> Iterator[None]:
    """Report nothing, and do not put the enclosing function off to a later pass."""
    current_pass = checker.pass_num
    checker.pass_num = checker.last_pass
    try:
        with drop_all_messages(checker.errors):
            yield
    finally:
        checker.pass_num = current_pass


def type_of(decorator: Expression, checker: TypeChecker, checked: bool) -> Type:
    """The type of the expression after the `@`."""
    if checked and checker.has_type(decorator):
        return checker.lookup_type(decorator)
    if checked and checker.return_types:
        # A function with a constrained type variable is checked in copies of its body.
        for other, typ in reversed(checker._type_maps[0].items()):
            if type(other) is type(decorator) and _span(other) == _span(decorator):
                return typ
    return checker.expr_checker.accept(decorator)


def call_decorator(
    decorator: Expression,
    node: FunctionNode,
    typ: Type,
    function: Type,
    at: Context,
    checker: TypeChecker,
) -> Type:
    """Report what mypy would. `typ` is the decorator's type, and `function` what it is given."""
    # Other plugins find their hooks by these two.
    name, owner = getattr(decorator, "fullname", None) or None, None
    if name is None and isinstance(decorator, MemberExpr) and checker.has_type(decorator.expr):
        owner = checker.lookup_type(decorator.expr)
        name = checker.expr_checker.method_fullname(owner, decorator.name)
    by = node.application_of(decorator)
    call, position = by or (CallExpr(decorator, [decorator], [ARG_POS], [None]), 0)
    arguments = list(call.args)
    arguments[position] = TempNode(function, context=decorator)
    result, _ = checker.expr_checker.check_call(
        typ, arguments, call.arg_kinds, at, call.arg_names, callable_name=name, object_type=owner
    )
    return result


def _span(node: Expression) -> tuple[int, int, int | None, int | None]:
    return node.line, node.column, node.end_line, node.end_column
