"""How a module uses its own decorators."""

import ast
from collections import defaultdict
from dataclasses import dataclass

from paramspec_lint.analysis.scopes import Scope, once_per_scope
from paramspec_lint.syntax import tree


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


@dataclass(frozen=True)
class _Mentions:
    attributes: dict[str, list[ast.Attribute]]
    calls: dict[str, list[ast.Call]]
    results: dict[str, set[str]]
    """The variables that take the result of calling a name."""


@once_per_scope
def _mentions(module: Scope) -> _Mentions:
    found = _Mentions(defaultdict(list), defaultdict(list), defaultdict(set))
    for node in ast.walk(module.node):
        if isinstance(node, ast.Attribute) and not isinstance(node.value, ast.Call):
            found.attributes[tree.last_name(node.value)].append(node)
        elif isinstance(node, ast.Call) and not isinstance(node.func, ast.Call):
            found.calls[tree.last_name(node)].append(node)
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Call):
            found.results[tree.last_name(node.value)].add(tree.last_name(node.targets[0]))
    return found


def _mentions_in(scope: Scope) -> _Mentions:
    found = _mentions(scope.module.scope)
    assert found is not None
    return found


def attributes_used(decorator: Scope) -> list[ast.Attribute]:
    """Every `f.attribute` in the module, for the functions `f` under a decorator."""
    mentions = _mentions_in(decorator)
    names = {a.target.name for a in applications_through(decorator) if a.target.is_function}
    for maker in (decorator, decorator.outer):
        if maker.is_function:
            names |= mentions.results.get(maker.name, set())
    names -= {"", *(name for scope in decorator.family for name in scope.bindings)}
    return [node for name in sorted(names) for node in mentions.attributes.get(name, [])]


def calls_of(function: Scope) -> list[ast.Call]:
    return _mentions_in(function).calls.get(public_name(function), [])
