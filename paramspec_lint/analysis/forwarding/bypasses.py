"""Wrappers that answer some calls themselves, and so accept calls that the function would not."""

import ast
import itertools
from collections.abc import Container, Iterator

from paramspec_lint.analysis.code.calls import function_behind, parameter_for
from paramspec_lint.analysis.code.exits import flow_of
from paramspec_lint.analysis.code.names import callee_name
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import conditions_over, only_value
from paramspec_lint.analysis.forwarding.routes import Forward, Roles
from paramspec_lint.model import standard
from paramspec_lint.model.effects import Obstacle
from paramspec_lint.source import tree


def bypass(roles: Roles, forwards: list[Forward], known: Container[str | None]) -> Obstacle | None:
    """`known` are keywords that every function under the decorator is seen to have."""
    own = {parameter.arg for parameter in tree.named_parameters(roles.scope.arguments)}
    for handler in roles.scope.nodes(ast.ExceptHandler):
        # Like `assertRaises`, which is given calls that are wrong on purpose.
        if isinstance(handler.type, ast.Name) and handler.type.id in own:
            return obstacle_at(
                handler.type, roles.scope, "may catch the error of a call that is wrong"
            )
    calls = [forward.call for forward in forwards if forward.scope is roles.scope]
    found = calls and (
        _returned_partial(roles.scope, calls)
        or _returning(roles, calls, known)
        or _skipping(roles, calls, known)
        or _forgiving(roles, calls)
        or _expecting_an_error(roles, calls)
    )
    return (
        obstacle_at(found, roles.scope, "accepts calls that the function never sees")
        if found
        else None
    )


def _returned_partial(scope: Scope, calls: list[ast.Call]) -> ast.expr | None:
    """Whoever gets it may bring the arguments that are missing."""
    returned = (branch for value in scope.return_values for branch in tree.branches(value))
    values = (only_value(branch, scope)[0] for branch in returned)
    partials = [call for call in calls if callee_name(call, scope) == "functools.partial"]
    return next((value for value in values if value in partials), None)


def _returning(
    roles: Roles, calls: list[ast.Call], known: Container[str | None]
) -> ast.expr | None:
    """The test that leads to a `return` which the function had no part in."""
    scope = roles.scope
    reached = [scope.statement_of(call) for call in calls]
    # What decides whether the function is called also decides what comes after.
    gates = [n.test for n in scope.all_ancestors(calls) if isinstance(n, ast.If | ast.IfExp)]
    for statement in flow_of(scope).returns:
        for value in tree.branches(statement.value) if statement.value else [statement]:
            inside = set(ast.walk(value))
            if isinstance(value, ast.expr) and _calls_itself_for_each(value, scope):
                return value
            if inside.intersection(calls) or _follows(statement, reached, scope):
                continue
            if tree.is_name(value, "NotImplemented"):
                continue  # The interpreter then asks the other operand, as checkers do.
            if isinstance(value, ast.Subscript) and _tests_shape(value, roles, known):
                return value
            hands_on = any(isinstance(node, ast.Starred) for node in inside)
            if hands_on and isinstance(value, ast.expr) and _is_first_try(value, calls, scope):
                return value
            for test in (*conditions_over(value, scope), *gates):
                if _tests_shape(test, roles, known) or (
                    hands_on and _depends_on_arguments(test, roles)
                ):
                    return test
    return None


def _calls_itself_for_each(value: ast.expr, scope: Scope) -> bool:
    """As in `[wrapper(item) for item in items]`, which takes a collection in place of one item."""
    loops = (n for n in ast.walk(value) if isinstance(n, ast.comprehension))
    return any(loops) and scope.name in tree.names_in(value)


def _forgiving(roles: Roles, calls: list[ast.Call]) -> ast.expr | None:
    """A handler that makes an answer of the `TypeError` from a wrong call, as in currying."""
    for node in roles.scope.nodes(ast.Try):
        tried = {part for statement in node.body for part in ast.walk(statement)}
        for handler in node.handlers if tried.intersection(calls) else ():
            parts = set(ast.walk(handler))
            gives_up = isinstance(handler.body[-1], ast.Raise) and not any(
                isinstance(part, ast.Return) for part in parts
            )
            if handler.type and "TypeError" in tree.names_in(handler.type):
                if not (gives_up or parts.intersection(calls)):
                    return handler.type
    return None


def _expecting_an_error(roles: Roles, calls: list[ast.Call]) -> ast.expr | None:
    """A test's helper, whose call must fail, and may well fail for its arguments."""
    scope = roles.scope
    for call in calls:
        for holder in scope.ancestors(call):
            for item in holder.items if isinstance(holder, ast.With) else ():
                if "TypeError" in tree.names_in(item.context_expr):
                    return item.context_expr
            if isinstance(holder, ast.Try) and holder.orelse and _fails(holder.orelse[-1], scope):
                caught = {tree.last_name(handler.type) for handler in holder.handlers}
                return call if caught & {"", "Exception", "BaseException"} else None
    return None


def _fails(statement: ast.stmt, scope: Scope) -> bool:
    last_call = getattr(statement, "value", None)
    return (
        isinstance(statement, ast.Raise) or callee_name(last_call, scope) in standard.NEVER_RETURNS
    )


def _is_first_try(value: ast.expr, calls: list[ast.Call], scope: Scope) -> bool:
    """Whether the function is only the fallback, for when this value raises an error."""
    tries = (node for node in scope.ancestors(value) if isinstance(node, ast.Try))
    handlers = {handler for node in tries for handler in node.handlers}
    handlers.difference_update(scope.ancestors(value))
    return all(handlers.intersection(scope.ancestors(call)) for call in calls)


def _skipping(roles: Roles, calls: list[ast.Call], known: Container[str | None]) -> ast.expr | None:
    """The test that leads past the function without a `return`, and without an error."""
    scope = roles.scope
    last = max(call.lineno for call in calls)
    holders = set(scope.all_ancestors(calls))
    for node in scope.nodes(ast.If):
        if node.lineno > last or not _tests_shape(node.test, roles, known):
            continue
        is_final = (node.end_lineno or 0) >= last
        for branch in (node.body, node.orelse):
            if holders.intersection(branch) or (branch and isinstance(branch[-1], ast.Raise)):
                continue
            last_call = getattr(branch[-1], "value", None) if branch else None
            exits = callee_name(last_call, scope) in standard.NEVER_RETURNS
            if exits or (is_final and (branch or flow_of(scope).end)):
                return node.test
    return None


def _follows(statement: ast.stmt, reached: list[ast.stmt | None], scope: Scope) -> bool:
    """Whether the function was called on the way to a statement."""
    earlier = (call for call in reached if call and call.lineno < statement.lineno)
    own = set(_branches_over(statement, scope))
    return any(all(found in own for found in _branches_over(call, scope)) for call in earlier)


def _branches_over(node: ast.stmt, scope: Scope) -> Iterator[tuple[ast.If, bool]]:
    """Each `if` around a statement, and whether the statement is in its `else`."""
    steps = itertools.pairwise(itertools.chain([node], scope.ancestors(node)))
    return ((outer, inner in outer.orelse) for inner, outer in steps if isinstance(outer, ast.If))


def _mentions_arguments(test: ast.expr, roles: Roles) -> bool:
    return bool(tree.names_in(test) & {roles.args, roles.kwargs})


def _depends_on_arguments(test: ast.expr, roles: Roles) -> bool:
    bindings = (b for name in tree.names_in(test) for b in roles.scope.bindings.get(name, ()))
    values = [binding.value for binding in bindings if binding.value]
    return any(_mentions_arguments(node, roles) for node in (test, *values))


def _tests_shape(test: ast.expr, roles: Roles, known: Container[str | None]) -> bool:
    """Whether a condition asks which arguments there are, or of what type."""
    if isinstance(test, ast.BoolOp):
        return any(_tests_shape(value, roles, known) for value in test.values)
    if isinstance(test, ast.UnaryOp):
        return _tests_shape(test.operand, roles, known)
    test, _ = only_value(test, roles.scope)
    for node in ast.walk(test):
        key = _keyword_asked(node, roles.kwargs)
        if key is not None and tree.string_value(key) not in known:
            return True
        if isinstance(node, ast.Call) and tree.last_name(node.func) in ("isinstance", "len"):
            if _mentions_arguments(test, roles) or any(_is_argument(a, roles) for a in node.args):
                return True
        if isinstance(node, ast.Call) and node.args and _asks_for_a_type(node, roles):
            return True
        if isinstance(node, ast.Compare) and any(map(tree.is_none, (node.left, *node.comparators))):
            is_searched = (
                node is not test
                and _mentions_arguments(test, roles)
                and tree.last_name(test) in ("any", "all")
            )
            if is_searched or any(
                _is_argument(side, roles) for side in (node.left, *node.comparators)
            ):
                return True
    return _is_argument(test, roles)


def _asks_for_a_type(call: ast.Call, roles: Roles) -> bool:
    """`type(x)`, `hasattr(x, "__iter__")`, or a predicate that tests `x` in such a way."""
    name = callee_name(call, roles.scope)
    is_protocol = (tree.string_value(call.args[-1]) or "").startswith("__")
    if name in ("builtins.type", "builtins.callable") or (
        name == "builtins.hasattr" and is_protocol
    ):
        return _is_argument(call.args[0], roles)
    given = [argument for argument in call.args if _is_argument(argument, roles)]
    predicate = function_behind(call.func, roles.scope) if given else None
    if predicate is None or predicate.scope in (roles.scope, *roles.callers):
        return False
    named = tuple(filter(None, (parameter_for(argument, call, predicate) for argument in given)))
    inner = Roles(
        predicate.scope, roles.is_subject, named, None, None, (*roles.callers, roles.scope)
    )
    answers = (value for value in predicate.scope.return_values if not isinstance(value, ast.Name))
    return any(_tests_shape(answer, inner, ()) for answer in answers)


def _keyword_asked(node: ast.AST, kwargs: str | None) -> ast.expr | None:
    if isinstance(node, ast.Compare) and tree.is_name(node.comparators[0], kwargs):
        return node.left
    if isinstance(node, ast.Subscript) and tree.is_name(node.value, kwargs):
        return node.slice
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args:
        return node.args[0] if tree.is_name(node.func.value, kwargs) else None
    return None


def _is_argument(node: ast.expr, roles: Roles) -> bool:
    node, _ = only_value(node, roles.scope)
    if isinstance(node, ast.Subscript):
        return tree.is_name(node.value, roles.args)
    loops = (b.statement for b in roles.scope.bindings.get(tree.last_name(node), ()))
    if any(isinstance(loop, ast.For) and _mentions_arguments(loop.iter, roles) for loop in loops):
        return isinstance(node, ast.Name)
    names = {roles.args, roles.kwargs, *(p.arg for p in roles.named if p is not roles.receiver)}
    return isinstance(node, ast.Name) and node.id in names
