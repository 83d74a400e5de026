"""Casts for pyright and ty, which lose a type variable once a condition has narrowed its value."""

import ast
from collections.abc import Iterable, Iterator

from paramspec_lint.analysis.code.names import is_call_to
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.fix.decorating.decorators import Decorator
from paramspec_lint.fix.decorating.identity_decorators import is_narrowed_to_a_class
from paramspec_lint.fix.decorating.wrappers import Wrapper
from paramspec_lint.fix.planning.casts import Cast
from paramspec_lint.fix.planning.plan import Plan
from paramspec_lint.model import forms, types
from paramspec_lint.model.options import PYRIGHTS
from paramspec_lint.model.types import ELLIPSIS, OBJECT, Variable
from paramspec_lint.source.text import last_line

_ARGS = types.generic("tuple", OBJECT, ELLIPSIS)
_KWARGS = types.generic("dict", types.Standard("str"), OBJECT)


def plan_tested_arguments(plan: Plan, wrappers: Iterable[Wrapper]) -> None:
    """Once narrowed, `*args` and `**kwargs` no longer fit a ParamSpec. A cast narrows nothing."""
    _, rest = types.split_parameters(forms.halves(plan.form.takes)[0])
    if not (isinstance(rest, Variable) and plan.checkers):
        return
    for wrapper in wrappers:
        if wrapper.calls:
            plan.casts += _for_tests(plan, wrapper)


def _for_tests(plan: Plan, wrapper: Wrapper) -> Iterator[Cast]:
    signature = plan.signatures.get(wrapper.scope)
    for variadic, plain in (
        (wrapper.scope.arguments.vararg, _ARGS),
        (wrapper.scope.arguments.kwarg, _KWARGS),
    ):
        if not variadic:
            continue
        name = variadic.arg
        is_typed = signature and types.variables(signature.annotations.get(name, OBJECT))
        for use, scope in wrapper.scope.uses(name):
            for_pyright = plan.checkers & PYRIGHTS and plain is _ARGS and _is_counted(use, scope)
            for_ty = "ty" in plan.checkers and is_typed and _splits_paths(use, scope, wrapper)
            if for_pyright or for_ty:
                yield Cast(use, scope, plain, is_for_mypy=False)


def _is_counted(use: ast.expr, scope: Scope) -> bool:
    """As in `len(args) == 1`."""
    call = scope.parents[use]
    if not (isinstance(call, ast.Call) and is_call_to(call, scope, "builtins.len")):
        return False
    test = scope.parents[call]
    return isinstance(test, ast.Compare) and test.left is call and len(test.ops) == 1


def _splits_paths(test: ast.expr, scope: Scope, wrapper: Wrapper) -> bool:
    """Whether its truth is tested, and the function may be called before the paths meet again."""
    holder = scope.parents[test]
    if isinstance(holder, ast.BoolOp | ast.UnaryOp):
        return _splits_paths(holder, scope, wrapper)
    if not (isinstance(holder, ast.If | ast.IfExp | ast.Assert) and holder.test is test):
        return False
    leaving = ast.Return | ast.Raise | ast.Assert
    return any(node in wrapper.calls or isinstance(node, leaving) for node in ast.walk(holder))


def plan_inferred_wrappers(plan: Plan, decorator: Decorator) -> None:
    """They infer None for a wrapper without annotations that only seems to run off its end."""
    if not plan.checkers & {*PYRIGHTS, "pyrefly"}:
        return
    for value in decorator.returned:
        for wrapper in filter(None, (outcome.wrapper for outcome in value.outcomes)):
            is_bare = not (wrapper.scope in plan.signatures or wrapper.scope.return_annotation)
            if is_bare and wrapper.needs_bare_return:
                plan.casts.append(
                    Cast(value.node, decorator.scope, plan.form.gives, is_for_mypy=False)
                )


def plan_rejoined_returns(plan: Plan, decorator: Decorator) -> None:
    """To pyright, `fn` is a union below `if isinstance(fn, type): ...`, and no longer an `F`."""
    whole, scope = plan.form.gives, decorator.scope
    if not (plan.checkers & PYRIGHTS and isinstance(whole, Variable) and whole.bound):
        return
    names = (value.node for value in decorator.returned if isinstance(value.node, ast.Name))
    for node in names:
        if node.id in decorator.holders and _is_rejoined(node, decorator):
            # To mypy it is still an `F`, and a direct cast would be redundant.
            plan.casts.append(Cast(node, scope, whole, is_for_mypy=False, by_way_of=OBJECT))


def _is_rejoined(use: ast.Name, decorator: Decorator) -> bool:
    """Whether a branch above narrows the variable to a class, and runs on."""
    scope = decorator.scope
    if is_narrowed_to_a_class((use, scope), decorator):
        return False
    above = (n for n in scope.statements if isinstance(n, ast.If) and last_line(n) < use.lineno)
    return any(
        _narrows(branch, decorator) and not isinstance(branch[-1], ast.Return | ast.Raise)
        for node in above
        for branch in filter(None, (node.body, node.orelse))
    )


def _narrows(branch: list[ast.stmt], decorator: Decorator) -> bool:
    read = (node for node in ast.walk(branch[0]) if isinstance(node, ast.Name))
    return any(is_narrowed_to_a_class((node, decorator.scope), decorator) for node in read)
