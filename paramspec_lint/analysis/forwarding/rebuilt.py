"""Whether arguments that a wrapper builds anew surely differ from those that callers pass."""

import ast
from collections.abc import Iterator

from paramspec_lint.analysis.code.names import callee_name
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import reaching
from paramspec_lint.analysis.forwarding import escapes
from paramspec_lint.analysis.forwarding.routes import Forward, Roles, Route
from paramspec_lint.model.effects import Obstacle
from paramspec_lint.source import tree
from paramspec_lint.source.text import Located

_ADDS = "supplies an argument that callers leave out"
_DROPS = "leaves out an argument that callers must pass"
_RENAMES = "accepts keywords under other names than the function's"


def sure_change(roles: Roles, forwards: list[Forward]) -> Obstacle | None:
    """An obstacle under which a ParamSpec is false, and not merely unproven."""
    direct = [forward for forward in forwards if forward.route is Route.DIRECT]
    if not (direct and roles.args):
        return None
    counts = [_changed_count(forward, roles) for forward in direct]
    keywords = (found for forward in direct for found in _changed_keywords(forward, roles))
    return next(keywords, None) or (counts[0] if all(counts) else None)


def _sure(node: Located, scope: Scope, phrase: str) -> Obstacle:
    return obstacle_at(scope.statement_of(node) or node, scope, phrase, certain=True)


def _changed_count(forward: Forward, roles: Roles) -> Obstacle | None:
    spread = [node.value for node in forward.arguments if isinstance(node, ast.Starred)]
    own = [p for p in roles.named if p not in roles.scope.arguments.kwonlyargs]
    has_defaults = any(tree.default_of(roles.scope.arguments, p) for p in own)
    if len(spread) != 1 or has_defaults:
        return None
    scope, extra = forward.scope, len(forward.arguments) - 1 - len(own)
    if not isinstance(spread[0], ast.Name):
        return (
            _sure(forward.call, scope, _ADDS) if _extends(spread[0], roles) and extra >= 0 else None
        )
    bindings = [found.binding for found in reaching(spread[0], scope)]
    if [binding.node for binding in bindings] == [roles.scope.arguments.vararg]:
        return (
            _sure(forward.call, scope, _ADDS if extra > 0 else _DROPS)
            if extra > 0 or (extra and not _passes_by_keyword(forward))
            else None
        )
    if len(bindings) != 1 or extra or len(roles.scope.all_bindings_of(roles.args or "")) > 2:
        return None
    statement, value = bindings[0].statement, bindings[0].value
    if value and ast.unparse(value) in (f"list({roles.args})", f"[*{roles.args}]"):
        return _grown(spread[0].id, forward)
    if isinstance(statement, ast.AugAssign):
        value = ast.BinOp(statement.target, statement.op, statement.value)
    return _sure(bindings[0].node, scope, _ADDS) if value and _extends(value, roles) else None


def _passes_by_keyword(forward: Forward) -> bool:
    return any(keyword.arg for keyword in forward.keywords)


def _grown(name: str, forward: Forward) -> Obstacle | None:
    """A list of the arguments that gains one beside the call, and is used for nothing else."""
    scope = forward.scope
    block = scope.parents[scope.statement_of(forward.call) or forward.call]
    holders = [where.parents[use] for use, where in scope.uses(name)]
    methods = [holder for holder in holders if isinstance(holder, ast.Attribute)]
    if len(methods) != 1 or methods[0].attr not in ("append", "insert"):
        return None
    statement = scope.statement_of(methods[0])
    is_always_run = statement is not None and scope.parents[statement] is block
    return _sure(methods[0], scope, _ADDS) if is_always_run else None


def _extends(node: ast.expr, roles: Roles) -> bool:
    """`args + (x,)`, `(x, *args)` and the like."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        sides = [node.left, node.right]
        added = [side for side in sides if isinstance(side, ast.Tuple) and side.elts]
        return len(added) == 1 and any(tree.is_name(side, roles.args) for side in sides)
    items = node.elts if isinstance(node, ast.Tuple | ast.List) else []
    spread = [item.value for item in items if isinstance(item, ast.Starred)]
    return len(items) > len(spread) == 1 and tree.is_name(spread[0], roles.args)


def _changed_keywords(forward: Forward, roles: Roles) -> Iterator[Obstacle]:
    for passed in (keyword.value for keyword in forward.keywords if keyword.arg is None):
        if not isinstance(passed, ast.Name):
            yield from _built(passed, forward.scope, roles)
            continue
        for binding, _ in reaching(passed, forward.scope):
            statement = binding.statement
            value = statement.value if isinstance(statement, ast.AugAssign) else binding.value
            yield from _built(value, binding.scope, roles) if value else ()
            if value and passed.id != roles.kwargs:
                yield from _filled(passed.id, value, forward, roles)


def _built(value: ast.expr, scope: Scope, roles: Roles) -> Iterator[Obstacle]:
    parts = list(ast.walk(value))
    if isinstance(value, ast.DictComp) and roles.kwargs in tree.names_in(value.generators[0].iter):
        loop = value.generators[0]
        key = _key_of(loop.target)
        if not tree.is_name(value.key, key):
            yield _sure(value, scope, _RENAMES)
        elif any(_filters_by(test, key, loop.target) for test in loop.ifs):
            yield _sure(value, scope, escapes.POPS)
    elif isinstance(value, ast.Call) and callee_name(value, scope) == "builtins.dict":
        plain = [k for k in value.keywords if k.arg and roles.kwargs not in tree.names_in(k.value)]
        if plain and roles.kwargs in tree.names_in(value):
            yield _sure(value, scope, escapes.SETS)
    elif not any(isinstance(part, ast.Subscript | ast.Call) for part in parts):
        keys = (key for part in parts if isinstance(part, ast.Dict) for key in part.keys)
        if any(map(tree.string_value, keys)):
            yield _sure(value, scope, escapes.SETS)


def _key_of(target: ast.expr) -> str:
    return tree.last_name(target.elts[0] if isinstance(target, ast.Tuple) else target)


def _filters_by(test: ast.expr, key: str, target: ast.expr) -> bool:
    return tree.names_in(test) & tree.names_in(target) == {key}


def _filled(name: str, start: ast.expr, forward: Forward, roles: Roles) -> Iterator[Obstacle]:
    """A copy of the keywords that is then changed, or a new dict that a loop over them fills."""
    scope = forward.scope
    if ast.unparse(start) in (
        f"dict({roles.kwargs})",
        f"{roles.kwargs}.copy()",
        f"{{**{roles.kwargs}}}",
    ):
        found = escapes.mutation(name, scope, [forward.call])
        yield from [found] if found and found.certain else ()
    for loop in scope.nodes(ast.For):
        key = _key_of(loop.target)
        stores = (node for node in ast.walk(loop) if isinstance(node, ast.Subscript))
        for store in stores if roles.kwargs in tree.names_in(loop.iter) else ():
            is_filling = isinstance(store.ctx, ast.Store) and tree.is_name(store.value, name)
            is_same = tree.is_name(store.slice, key) and len(scope.bindings.get(key, ())) == 1
            if is_filling and not is_same:
                yield _sure(store, scope, _RENAMES)
