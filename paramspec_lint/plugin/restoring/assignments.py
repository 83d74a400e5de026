"""Restore the type of `name = decorator(function)`, as if an `@` had applied the decorator."""

from functools import partial

from mypy.checker import TypeChecker
from mypy.nodes import CallExpr, Decorator, TempNode
from mypy.plugin import FunctionContext
from mypy.types import CallableType, Type

from paramspec_lint.plugin.applying import unobserved
from paramspec_lint.plugin.functions import Application, FunctionNode
from paramspec_lint.plugin.restoring.planting import Hook
from paramspec_lint.plugin.restoring.restorer import Restorer


def plant_calls(
    node: FunctionNode, restorer: Restorer, hooks: dict[str, Hook], checker: TypeChecker
) -> None:
    """Have mypy ask a hook of ours for the type of each call, which stays in the tree."""
    assert node.assigned and node.decorator
    anything, function = map(checker.named_type, ("builtins.object", "builtins.function"))
    for depth, application in enumerate(node.assigned.applications):
        call = application.call
        name = f"paramspec_lint.restore {node.function.fullname} {depth}"
        hooks[name] = partial(_call, application, node.decorator, restorer)
        stand_in = TempNode(CallableType([], [], [], anything, function, name), context=call)
        call.analyzed = CallExpr(stand_in, [], [], [])
        call.analyzed.set_line(call)


def _call(by: Application, node: Decorator, restorer: Restorer, ctx: FunctionContext) -> Type:
    checker, (call, position) = ctx.api, by
    assert isinstance(checker, TypeChecker)
    seen = checker.expr_checker.visit_call_expr_inner(call)
    with unobserved(checker):
        given = checker.expr_checker.accept(call.args[position])
    return restorer.restore(call.callee, node, given, seen, checker, by)
