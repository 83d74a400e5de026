"""Whether a wrapper's `kwargs` still holds what the caller passed when it is forwarded."""

import ast

from paramspec_lint.analysis.code import calls
from paramspec_lint.analysis.code.names import callee_name
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope, position
from paramspec_lint.model import standard
from paramspec_lint.model.effects import Obstacle
from paramspec_lint.source import tree

_REMOVING_METHODS = frozenset({"pop", "popitem", "clear", "__delitem__"})
_SETTING_METHODS = frozenset({"setdefault", "update", "__setitem__"})
POPS = "accepts a keyword that the function lacks"
SETS = "supplies a keyword that callers can leave out"


def mutation(name: str, owner: Scope, forwards: list[ast.Call], depth: int = 0) -> Obstacle | None:
    """What changes, or may change, the dict in a variable before one of the calls."""
    found = ((mutation_at(use, scope, depth), use, scope) for use, scope in owner.uses(name))
    reasons = [why for why, use, scope in found if why and not comes_after(use, scope, forwards)]
    return max(reasons, key=lambda reason: reason.certain) if reasons else None


def comes_after(use: ast.Name, scope: Scope, forwards: list[ast.Call]) -> bool:
    in_loop = any(isinstance(n, ast.For | ast.AsyncFor | ast.While) for n in scope.ancestors(use))
    return (
        bool(forwards)
        and not in_loop
        and all(
            call in scope.parents and (call.end_lineno or 0) < position(use)[0] for call in forwards
        )
    )


def mutation_at(use: ast.expr, scope: Scope, depth: int = 0) -> Obstacle | None:
    holder = scope.parents[use]
    statement = scope.statement_of(use) or use
    if isinstance(holder, ast.Subscript) and holder.value is use:
        if isinstance(holder.ctx, ast.Load):
            return None
        if isinstance(holder.ctx, ast.Del):
            return obstacle_at(statement, scope, POPS, _surely_new(holder.slice, use, scope))
        if _surely_new(holder.slice, use, scope):
            return obstacle_at(statement, scope, SETS, certain=True)
        return obstacle_at(statement, scope, "replaces an argument, perhaps with another type")
    if isinstance(holder, ast.Attribute):
        call = scope.parents[holder]
        shown = call if isinstance(call, ast.Call) else holder
        if holder.attr not in _REMOVING_METHODS | _SETTING_METHODS:
            return None
        key = call.args[0] if isinstance(call, ast.Call) and call.args else None
        certain = key is None or _surely_new(key, use, scope)
        return obstacle_at(shown, scope, SETS if holder.attr in _SETTING_METHODS else POPS, certain)
    if receiver := calls.receiving_call(use, scope):
        return _mutation_by(receiver, use, scope, depth)
    if isinstance(holder, ast.IfExp | ast.BoolOp | ast.Tuple | ast.List):
        is_test = isinstance(holder, ast.IfExp) and holder.test is use
        return None if is_test else mutation_at(holder, scope, depth)
    if isinstance(holder, ast.Assign | ast.AnnAssign | ast.NamedExpr):
        targets = tree.targets_of(holder)
        aliases = [name for target in targets for name in _assigned_names(target)]
        if depth > 3:
            return obstacle_at(statement, scope, "may change the keywords")
        found = (mutation(alias, scope, [], depth + 1) for alias in aliases)
        return next(filter(None, found), None)
    return None


def _assigned_names(target: ast.expr) -> list[str]:
    items = target.elts if isinstance(target, ast.Tuple) else [target]
    return [item.id for item in items if isinstance(item, ast.Name)]


def _surely_new(key: ast.expr, use: ast.expr, scope: Scope) -> bool:
    """False when a key that is written or removed may only be replaced by another value."""
    wanted = ast.dump(key)
    written, read = False, False
    for other in scope.nodes(ast.Subscript):
        if ast.dump(other.slice) == wanted and ast.unparse(other.value) == ast.unparse(use):
            written |= isinstance(other.ctx, ast.Store)
            read |= not isinstance(other.ctx, ast.Store)
    for call in scope.nodes(ast.Call):
        if tree.last_name(call.func) in ("pop", "get") and call.args:
            read |= ast.dump(call.args[0]) == wanted
        written |= any(k.arg and k.arg == tree.string_value(key) for k in call.keywords) and any(
            k.arg is None for k in call.keywords
        )
    # A key that the caller passed is only given another value.
    is_present = any(
        isinstance(branch, ast.If)
        and any(use in ast.walk(inner) for inner in branch.body)
        and _finds(branch.test, wanted)
        for branch in scope.ancestors(use)
    )
    stores = isinstance(getattr(scope.parents[use], "ctx", None), ast.Store)
    looped = any(
        isinstance(holder, ast.For) and tree.names_in(use) & tree.names_in(holder.iter)
        for holder in scope.ancestors(use)
    )
    return not ((written and read) or looped or (stores and is_present))


def _finds(test: ast.expr, key: str) -> bool:
    """Whether a condition holds only if the dict has a key."""
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        return any(_finds(value, key) for value in test.values)
    if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.In):
        return ast.dump(test.left) == key
    if isinstance(test, ast.Compare):
        asks_none = tree.is_none(test.comparators[0]) != isinstance(
            test.ops[0], ast.IsNot | ast.NotEq
        )
        return not asks_none and _finds(test.left, key)
    return isinstance(test, ast.Call) and [ast.dump(a) for a in test.args[:1]] == [key]


def _mutation_by(call: ast.Call, argument: ast.expr, scope: Scope, depth: int) -> Obstacle | None:
    name = callee_name(call, scope)
    is_unbound = ast.unparse(call.func).startswith("dict.")
    if not is_unbound and (
        name in standard.ONLY_READS or name.startswith(standard.READING_MODULES)
    ):
        return None
    callee = calls.function_behind(call.func, scope)
    if callee and depth <= 3 and not callee.scope.module.path.endswith(".pyi"):
        rest = callee.scope.arguments.vararg if argument in call.args else None
        if parameter := calls.parameter_for(argument, call, callee) or rest:
            inner = mutation(parameter.arg, callee.scope, [], depth + 1)
            if not inner or inner.certain:
                return inner
    return obstacle_at(call, scope, "may change the keywords before they are passed on")
