"""How a module uses its own decorators."""

import ast
import bisect
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from paramspec_lint.analysis.scopes import Scope, once_per_scope, position
from paramspec_lint.syntax import tree
from paramspec_lint.syntax.text import last_line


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
    for target in module.definitions():
        for decorator in target.decorators:
            found[tree.last_name(decorator)].append(Application(decorator, target))
    return found


def public_name(function: Scope) -> str:
    """The name that stands after `@`."""
    is_special = function.name in ("__call__", "__init__") and function.outer.is_class
    return function.outer.name if is_special else function.name


def applications_of(function: Scope) -> list[Application]:
    """Matched by name alone, which is enough for a hint."""
    return (_applications(function.module.scope) or {}).get(public_name(function), [])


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


def _statements_with(module: Scope, name: str, follower: str) -> Iterator[ast.AST]:
    """The nodes on the lines where a name is followed by some text. A full walk is slow."""
    source = module.module.source
    matches = re.finditer(re.escape(name + follower), source.text)
    lines = sorted({source.line_at(match.start()) for match in matches})
    stack: list[ast.AST] = list(module.body) if lines else []
    while stack:
        node = stack.pop()
        first, last = getattr(node, "lineno", 0), getattr(node, "end_lineno", 0)
        if not first or bisect.bisect_left(lines, first) < bisect.bisect_right(lines, last):
            yield node
            stack += ast.iter_child_nodes(node)


def _results_of(maker: Scope, calls: int) -> set[str]:
    """The globals in `g = decorator(f)` or, with two calls, `g = factory(...)(f)`."""

    def is_result(value: ast.expr | None) -> bool:
        for _ in range(calls):
            value = value.func if isinstance(value, ast.Call) else None
        return tree.is_name(value, maker.name)

    bindings = maker.module.scope.bindings
    return {name for name in bindings if any(is_result(b.value) for b in bindings[name])}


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
        for node in _statements_with(module, name, ".")
        if isinstance(node, ast.Attribute) and _refers_to(node.value, name, home)
    }
    return sorted(found, key=position)


def _refers_to(node: ast.expr, name: str, home: Scope) -> bool:
    if isinstance(node, ast.Attribute):
        return home.is_class and node.attr == name
    return (
        tree.is_name(node, name) and _scope_at(home.module.scope, node.lineno).owner(name) is home
    )


def _scope_at(scope: Scope, line: int) -> Scope:
    for node in scope.statements:
        if isinstance(node, tree.Definition) and node.lineno <= line <= last_line(node):
            return _scope_at(scope.child(node), line)
    return scope


def calls_of(function: Scope) -> list[ast.Call]:
    nodes = _statements_with(function.module.scope, function.name, "(")
    return [n for n in nodes if isinstance(n, ast.Call) and tree.last_name(n.func) == function.name]
