"""What an imported name is, as far as the index tells without parsing another file."""

import ast

from paramspec_lint.analysis.code.scopes import Binding, Scope
from paramspec_lint.index.chains import IMPORTED
from paramspec_lint.index.imports import Origin, Symbol

_SYNONYMS = {"typing_extensions": "typing", "collections.abc": "typing"}


def full_name(dotted: str) -> str:
    """The name under which the table of the standard library lists something."""
    if dotted == "asyncio.iscoroutinefunction":
        return "inspect.iscoroutinefunction"
    module, _, name = dotted.rpartition(".")
    return f"{_SYNONYMS[module]}.{name}" if module in _SYNONYMS else dotted


def origin_of(binding: Binding) -> Origin:
    """None also for a binding that is no import."""
    statement, alias, module = binding.statement, binding.node, binding.scope.module
    if not isinstance(alias, ast.alias):
        return None
    if isinstance(statement, ast.ImportFrom):
        source = IMPORTED + "." * statement.level + (statement.module or "")
        return module.index.imported(module.path, (source, alias.name))
    return module.index.module(module.path, alias.name if alias.asname else binding.name)


def attribute_of(holder: Origin, name: str, scope: Scope) -> Origin:
    module = scope.module
    if isinstance(holder, str):
        # A namespace package is known only by the modules in it.
        return module.index.module(module.path, f"{holder}.{name}")
    return (
        module.index.attribute_of_module(holder.path, name) if holder and not holder.name else None
    )


def imported(node: ast.expr, scope: Scope) -> Origin:
    """Where a name or a dotted name leads, if only imports lead there."""
    if isinstance(node, ast.Attribute):
        return attribute_of(imported(node.value, scope), node.attr, scope)
    if not isinstance(node, ast.Name):
        return None
    key = (imported, node.id)
    if key not in scope.memo:
        scope.memo[key] = _origin_of_name(node.id, scope)
    found: Origin = scope.memo[key]
    return found


def _origin_of_name(name: str, scope: Scope) -> Origin:
    module, owner = scope.module, scope.owner(name)
    if owner is None:
        is_starred = "*" in module.scope.bindings
        return module.index.from_star_import(module.path, name) if is_starred else None
    origins = {origin_of(binding) for binding in owner.bindings.get(name, ())}
    origins = {full_name(found) if isinstance(found, str) else found for found in origins}
    return origins.pop() if len(origins) == 1 else None


def imported_definition(node: ast.expr, scope: Scope) -> Symbol | None:
    found = imported(node, scope)
    is_definition = isinstance(found, Symbol) and scope.module.index.is_definition(*found)
    return found if isinstance(found, Symbol) and is_definition else None


def is_imported_class(node: ast.expr, scope: Scope) -> bool:
    found = imported_definition(node, scope)
    return found is not None and scope.module.index.is_class(*found)


def is_cast(node: ast.AST | None, scope: Scope) -> bool:
    if not (isinstance(node, ast.Call) and len(node.args) == 2):
        return False
    found = imported(node.func, scope)
    return isinstance(found, str) and full_name(found) == "typing.cast"


def without_cast(node: ast.expr, scope: Scope) -> ast.expr:
    while isinstance(node, ast.Call) and is_cast(node, scope):
        node = node.args[1]
    return node
