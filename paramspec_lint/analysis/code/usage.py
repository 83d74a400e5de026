"""How a module uses its own decorators."""

import ast
import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from paramspec_lint.analysis.code.scopes import Scope, once_per_scope, position
from paramspec_lint.source import tree
from paramspec_lint.source.text import first_line, last_line


@dataclass(frozen=True)
class Application:
    """One `@decorator` line."""

    decorator: ast.expr
    target: Scope

    @property
    def above(self) -> list[str]:
        stack = self.target.decorators
        return [tree.last_name(node) for node in stack[: stack.index(self.decorator)]]

    @property
    def below(self) -> list[str]:
        stack = self.target.decorators
        return [tree.last_name(node) for node in stack[stack.index(self.decorator) + 1 :]]


@once_per_scope
def _applications(module: Scope) -> dict[str, list[Application]]:
    found = defaultdict(list)
    for target in module.definitions:
        for decorator in target.decorators:
            found[tree.last_name(decorator)].append(Application(decorator, target))
    return found


def public_name(function: Scope) -> str:
    """The name that stands after `@`."""
    is_special = function.name in ("__call__", "__init__") and function.outer.is_class
    return function.outer.name if is_special else function.name


def applications_of(function: Scope) -> list[Application]:
    """Matched by name, which is enough for a hint."""
    found = (_applications(function.module.scope) or {}).get(public_name(function), [])
    home = function.outer
    if home.is_class:
        where = home.outer if function.receiver else home
        return [a for a in found if not _is_imported(a.decorator, where)]
    return [a for a in found if not home.is_function or home in a.target.chain()]


def _is_imported(decorator: ast.expr, scope: Scope) -> bool:
    while isinstance(decorator, ast.Call | ast.Attribute):
        decorator = decorator.func if isinstance(decorator, ast.Call) else decorator.value
    name = tree.last_name(decorator)
    bindings = owner.bindings.get(name, []) if (owner := scope.owner(name)) else []
    return bool(bindings) and all(isinstance(binding.node, ast.alias) for binding in bindings)


def is_applied(name: str, module: Scope) -> bool:
    return name in (_applications(module) or {})


def applications_through(decorator: Scope) -> list[Application]:
    """Those of a decorator, and of the factory that it stands in."""
    found = applications_of(decorator)
    if decorator.outer.is_function:
        found = found + applications_of(decorator.outer)
    return found


def common_keywords(decorator: Scope) -> frozenset[str]:
    """The parameters that every function under a decorator has in this module."""
    names = [
        frozenset(parameter.arg for parameter in tree.named_parameters(a.target.arguments))
        for a in applications_through(decorator)
        if a.target.is_function
    ]
    return frozenset.intersection(*names) if names else frozenset()


def may_be_sent_values(decorator: Scope) -> bool:
    """False only if the module shows generators under the decorator, and none that listens."""
    targets = [a.target for a in applications_through(decorator) if a.target.is_function]
    points = [
        (t, point) for t in targets for point in (*t.nodes(ast.Yield), *t.nodes(ast.YieldFrom))
    ]
    listens = any(not isinstance(target.parents[point], ast.Expr) for target, point in points)
    return not targets or listens or bool(decorator.module.source.lines_with("send"))


def _statement_at(scope: Scope, line: int) -> ast.stmt | None:
    index = bisect.bisect_left(scope.body, line, key=last_line)
    return scope.body[index] if index < len(scope.body) else None


def nodes_near(word: str, module: Scope) -> Iterator[ast.AST]:
    """The nodes on the lines that hold a word. Walking the whole module is slow."""
    lines = module.module.source.lines_with(word)
    stack: list[ast.AST] = list(filter(None, {_statement_at(module, line) for line in lines}))
    while stack:
        node = stack.pop()
        first = first_line(node) if isinstance(node, ast.stmt) else getattr(node, "lineno", 0)
        last = getattr(node, "end_lineno", 0)
        if not first or bisect.bisect_left(lines, first) < bisect.bisect_right(lines, last):
            yield node
            stack += tree.children(node)


def _results_of(maker: Scope, calls: int) -> set[str]:
    """The globals in `g = decorator(f)` or, with two calls, `g = factory(...)(f)`."""
    found = set()
    for node in nodes_near(maker.name, maker.module.scope):
        value = node.value if isinstance(node, ast.Assign) else None
        for _ in range(calls):
            value = value.func if isinstance(value, ast.Call) else None
        if isinstance(node, ast.Assign) and tree.is_name(value, maker.name):
            found.add(tree.last_name(node.targets[0]))
    return found


def attributes_used(decorator: Scope) -> list[ast.Attribute]:
    """Every `f.attribute` in the module, for the functions `f` under a decorator."""
    module = decorator.module.scope
    targets = [a.target for a in applications_through(decorator) if a.target.is_function]
    homes = {(target.name, target.outer) for target in targets}
    for calls, maker in enumerate((decorator, decorator.outer), 1):
        if maker.is_function and maker.outer is module:
            homes |= {(name, module) for name in _results_of(maker, calls)}
    found = {
        node
        for name, home in homes
        for node in nodes_near(name, module)
        if isinstance(node, ast.Attribute) and _refers_to(node.value, name, home)
    }
    return sorted(found, key=position)


def reads_through_variables(decorator: Scope, attribute: str) -> bool:
    """Whether `x.attribute` is read where `x` comes from the decorator or a function under it."""
    module = decorator.module.scope
    sources = {decorator.name, *(a.target.name for a in applications_through(decorator))}
    sources |= {decorator.outer.name} if decorator.outer.is_function else set()

    def comes_from_it(node: ast.AST, scope: Scope, depth: int) -> bool:
        names = tree.names_in(node)
        owners = ((name, scope.owner(name)) for name in names if depth < 3)
        return any(not _is_a_variable(name, scope) for name in names & sources) or any(
            comes_from_it(origin, owner, depth + 1)
            for name, owner in owners
            for binding in (owner.bindings[name] if owner and name in owner.bindings else ())
            if owner and (origin := binding.value or getattr(binding.statement, "iter", None))
        )

    return any(
        isinstance(node, ast.Attribute)
        and node.attr == attribute
        and (scope := _scope_at(module, node.lineno)) not in decorator.family
        and comes_from_it(node.value, scope, 0)
        for node in nodes_near(attribute, module)
    )


def _is_a_variable(name: str, scope: Scope) -> bool:
    owner = scope.owner(name)
    bindings = owner.bindings[name] if owner and owner.is_function else []
    return bool(bindings) and not any(isinstance(b.node, tree.Definition) for b in bindings)


def _refers_to(node: ast.expr, name: str, home: Scope) -> bool:
    if isinstance(node, ast.Attribute):
        return home.is_class and node.attr == name
    is_named = tree.is_name(node, name)
    return is_named and _scope_at(home.module.scope, node.lineno).owner(name) is home


def _scope_at(scope: Scope, line: int) -> Scope:
    holder = _statement_at(scope, line)
    for node in tree.statements([holder] if holder else []):
        if isinstance(node, tree.Definition) and node.lineno <= line <= last_line(node):
            return _scope_at(scope.child(node), line)
    return scope


def calls_of(function: Scope) -> list[ast.Call]:
    nodes = nodes_near(function.name, function.module.scope)
    found = (
        n for n in nodes if isinstance(n, ast.Call) and tree.last_name(n.func) == function.name
    )
    return sorted(found, key=position)
