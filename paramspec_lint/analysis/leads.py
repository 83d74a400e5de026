"""Whether a function is worth a closer look, judged without walking it or parsing another file.

Most functions return a call, and following each of those through the project would take ten
times as long as everything else.
"""

import ast
import os
import re

from paramspec_lint.analysis import usage
from paramspec_lint.analysis.modules import Module
from paramspec_lint.analysis.scopes import Binding, Scope, once_per_scope
from paramspec_lint.syntax import hints, tree

_STANDARD_MAKERS = re.compile(r"partial|wraps|skip\w*|deprecated|expectedFailure|abstractmethod")


@once_per_scope
def _returned(function: Scope) -> list[ast.expr]:
    """The returned expressions, and the values of the variables among them."""
    values = [n.value for n in function.statements if isinstance(n, ast.Return) and n.value]
    found = [branch for value in values for branch in tree.branches(value)]
    seen = set()
    for value in found:
        if isinstance(value, ast.Name) and value.id not in seen:
            seen.add(value.id)
            assigned = (b.value for b in function.bindings.get(value.id, ()) if b.value)
            found += [branch for value in assigned for branch in tree.branches(value)]
    return found


def _returns_a_closure(function: Scope) -> bool:
    inner = {node.name for node in function.statements if isinstance(node, tree.Function)}
    if not inner and not function.mentions("lambda"):
        return False
    return any(_holds_closure(value, inner) for value in _returned(function) or ())


def _holds_closure(node: ast.expr, inner: set[str]) -> bool:
    if isinstance(node, ast.Call):
        return any(_holds_closure(part, inner) for part in (node.func, *node.args))
    return isinstance(node, ast.Lambda) or (isinstance(node, ast.Name) and node.id in inner)


def possible_subjects(function: Scope) -> list[ast.arg]:
    """The parameters that may be a function which comes back decorated."""
    parameters = [
        p for p in tree.named_parameters(function.arguments) if p is not function.receiver
    ]
    if not parameters or _returns_a_closure(function) or usage.applications_of(function):
        return parameters
    values = _returned(function) or []
    returned = {value.id for value in values if isinstance(value, ast.Name)}
    is_named = hints.names_a_decorator(function.name) or function.outer.is_function

    def is_passed_on(parameter: ast.arg) -> bool:
        is_likely = (
            is_named or hints.may_name_a_function(parameter.arg) or _says_callable(parameter)
        )
        calls = (value for value in values if isinstance(value, ast.Call))
        return is_likely and any(parameter.arg in tree.names_in(call) for call in calls)

    return [p for p in parameters if p.arg in returned or is_passed_on(p)]


def _says_callable(parameter: ast.arg) -> bool:
    return parameter.annotation is not None and "Callable" in ast.unparse(parameter.annotation)


@once_per_scope
def may_be_a_factory(function: Scope) -> bool:
    if _returns_a_closure(function) or usage.applications_of(function):
        return True
    values = _returned(function) or []
    if not all(isinstance(value, ast.Name | ast.Call | ast.Attribute) for value in values):
        return False
    return any(_may_be_a_decorator(value, function) for value in values)


def _may_be_a_decorator(value: ast.expr, scope: Scope) -> bool:
    node = value.func if isinstance(value, ast.Call) else value
    path: list[str] = []
    while isinstance(node, ast.Attribute):
        path.insert(0, node.attr)
        node = node.value
    if isinstance(node, ast.Call):
        return tree.is_name(node.func, "super") and hints.names_a_decorator(tree.last_name(value))
    if not isinstance(node, ast.Name) or not (owner := scope.owner(node.id)):
        return False
    name = tree.last_name(value)
    if _STANDARD_MAKERS.fullmatch(name) or usage.is_applied(name, scope.module.scope):
        return True
    binding = owner.bindings.get(node.id, [None])[0]
    if binding is None:
        return False
    if isinstance(binding.node, ast.alias):
        return hints.names_a_decorator(name) or _is_defined_as_one(binding, path)
    if binding.node is owner.receiver and len(path) == 1 and name in owner.outer.bindings:
        binding, path = owner.outer.bindings[name][-1], []
    if path:
        return hints.names_a_decorator(name)
    if isinstance(binding.node, tree.Function):
        target = binding.scope.child(binding.node)
        return bool(
            may_be_a_factory(target)
            or (not isinstance(value, ast.Call) and possible_subjects(target))
        )
    return tree.last_name(binding.value) == "partial"


def _is_defined_as_one(imported: Binding, path: list[str]) -> bool:
    statement, alias, module = imported.statement, imported.node, imported.scope.module
    assert isinstance(alias, ast.alias)
    if isinstance(statement, ast.ImportFrom):
        location, path = module.locate(statement.module, statement.level), [alias.name, *path]
    else:
        location = module.locate(alias.name if alias.asname else imported.name)
    return bool(location and path) and _defines(
        os.path.join(location or "", *path[:-1]), path[-1], module
    )


def _defines(location: str, name: str, asking: Module, depth: int = 0) -> bool:
    """Whether a module, or one that its package takes the name from, has such a function."""
    project = asking.project
    file = project.file_at(location)
    if file is None or name in project.disk.closure_makers(file):
        return file is not None
    package = project.load(location) if file.endswith("__init__.py") and depth < 3 else None
    for binding in package.scope.bindings.get(name, []) if package else ():
        statement = binding.statement
        if package and isinstance(statement, ast.ImportFrom):
            origin = package.locate(statement.module, statement.level)
            return origin is not None and _defines(origin, name, asking, depth + 1)
    return False
