"""What an expression refers to, following imports and aliases through the project."""

import ast
import builtins
import os
from dataclasses import dataclass

from paramspec_lint.analysis.code.bindings import Binding
from paramspec_lint.analysis.code.modules import Module
from paramspec_lint.analysis.code.scopes import Scope, once_per_scope
from paramspec_lint.source import tree

_MAX_STEPS = 24
_SYNONYMS = {"typing_extensions": "typing", "collections.abc": "typing"}


@dataclass(frozen=True)
class External:
    """Something outside the project, by its dotted name."""

    name: str


@dataclass(frozen=True)
class Defined:
    """A function or class of the project."""

    scope: Scope
    bound: bool = False
    """A method that was reached with its `self` or `cls` filled in."""


@dataclass(frozen=True)
class Instance:
    of: Scope


@dataclass(frozen=True)
class Package:
    location: str


@dataclass(frozen=True)
class Value:
    """Any other expression, with the scope that it stands in."""

    node: ast.expr
    scope: Scope


Referent = External | Defined | Instance | Package | Value | None


def external_name(node: ast.expr, scope: Scope) -> str:
    """The dotted name of something from outside the project, else an empty string."""
    found = resolve(node, scope) if isinstance(node, ast.Name | ast.Attribute) else None
    return found.name if isinstance(found, External) else ""


def is_call_to(node: ast.AST | None, scope: Scope, name: str) -> bool:
    """Whether this calls a standard function. Never reads another file for an unlike name."""
    if not isinstance(node, ast.Call):
        return False
    short = name.rpartition(".")[2]
    if tree.last_name(node.func) != short and short not in scope.module.renamed:
        return False
    return external_name(node.func, scope) == name


def without_cast(node: ast.expr, scope: Scope) -> ast.expr:
    while isinstance(node, ast.Call) and len(node.args) == 2:
        if not is_call_to(node, scope, "typing.cast"):
            break
        node = node.args[1]
    return node


def resolve(node: ast.expr, scope: Scope, steps: int = 0) -> Referent:
    if steps > _MAX_STEPS:
        return None
    node = without_cast(node, scope)
    if isinstance(node, ast.Name):
        if owner := scope.owner(node.id):
            return _agreed(owner.all_bindings_of(node.id), steps + 1)
        if found := _from_star_imports(node.id, scope.module, steps + 1):
            return found
        return External(f"builtins.{node.id}") if hasattr(builtins, node.id) else None
    if isinstance(node, ast.Attribute):
        return _attribute(node, scope, steps + 1)
    if isinstance(node, ast.Call):
        return _result_of(node, scope, steps + 1) or Value(node, scope)
    return Value(node, scope)


def _agreed(bindings: list[Binding], steps: int) -> Referent:
    """What all the bindings of a name agree on."""
    real = [b for b in bindings if not (tree.is_none(b.value) or _is_overload(b))]
    seen = [b for b in real if not b.scope.module.hidden_from_checkers(b.statement)] or real
    if len(seen) > 4 and not isinstance(seen[0].node, ast.alias):
        return None
    found = {_bound_to(binding, steps + len(seen) - 1) for binding in seen}
    return found.pop() if len(found) == 1 else None


def _is_overload(binding: Binding) -> bool:
    node = binding.node
    return isinstance(node, tree.Function) and binding.scope.child(node).has_decorator("overload")


def _bound_to(binding: Binding, steps: int) -> Referent:
    node, scope = binding.node, binding.scope
    if isinstance(node, tree.Definition):
        return Defined(scope.child(node))
    if isinstance(node, ast.alias):
        return _imported(node, binding.statement, scope.module, steps)
    if scope.is_function and node is scope.receiver:
        return Defined(scope.outer) if scope.has_decorator("classmethod") else Instance(scope.outer)
    if binding.value:
        return resolve(binding.value, scope, steps)
    where = scope.outer if isinstance(node, ast.arg) else scope
    return _instance_of(binding.annotation, where, steps)


def _instance_of(annotation: ast.expr | None, scope: Scope, steps: int) -> Referent:
    if (text := tree.string_value(annotation)) and text.isidentifier():
        annotation = ast.Name(text, ast.Load())
    if isinstance(annotation, ast.Subscript) and tree.last_name(annotation.value) == "Optional":
        return _instance_of(annotation.slice, scope, steps)
    if isinstance(annotation, ast.BinOp) and tree.is_none(annotation.right):
        return _instance_of(annotation.left, scope, steps)
    found = resolve(annotation, scope, steps) if annotation else None
    return Instance(found.scope) if isinstance(found, Defined) and found.scope.is_class else None


def _external(dotted: str) -> External:
    module, _, name = dotted.rpartition(".")
    return External(f"{_SYNONYMS[module]}.{name}" if module in _SYNONYMS else dotted)


def _imported(alias: ast.alias, statement: ast.AST, module: Module, steps: int) -> Referent:
    if isinstance(statement, ast.ImportFrom):
        if location := module.locate(statement.module, statement.level):
            return _in_package(location, alias.name, module, steps)
        return None if statement.level else _external(f"{statement.module}.{alias.name}")
    dotted = alias.name if alias.asname else alias.name.partition(".")[0]
    location = module.locate(dotted)
    return Package(location) if location else External(dotted)


def _in_package(location: str, name: str, asking: Module, steps: int) -> Referent:
    if steps > _MAX_STEPS:
        return None
    project, inner = asking.project, os.path.join(location, name)
    is_submodule = project.file_at(inner) is not None
    if module := project.load(location):
        bindings = module.scope.bindings.get(name, [])
        # `from . import name` in a package's own file means the submodule.
        if bindings and not (is_submodule and all(_imports_own(b, location) for b in bindings)):
            return _agreed(bindings, steps + 1)
    if is_submodule:
        return Package(inner)
    return _from_star_imports(name, module, steps + 4) if module else None


def _imports_own(binding: Binding, location: str) -> bool:
    statement = binding.statement
    return (
        isinstance(statement, ast.ImportFrom)
        and binding.scope.module.locate(statement.module, statement.level) == location
    )


def _from_star_imports(name: str, module: Module, steps: int) -> Referent:
    for star in reversed(module.scope.bindings.get("*", [])):
        statement = star.statement
        assert isinstance(statement, ast.ImportFrom)
        if location := module.locate(statement.module, statement.level):
            if not name.startswith("_") and (found := _in_package(location, name, module, steps)):
                return found
        elif statement.module in ("typing", "functools", "contextlib", "collections.abc"):
            if name in __import__(statement.module, fromlist=["__all__"]).__all__:
                return _external(f"{statement.module}.{name}")
    return None


def _attribute(node: ast.Attribute, scope: Scope, steps: int) -> Referent:
    if isinstance(node.value, ast.Call) and tree.is_name(node.value.func, "super"):
        owner = next((outer for outer in scope.chain() if outer.is_class), None)
        return member(owner, node.attr, steps, inherited=True) if owner else None
    holder = resolve(node.value, scope, steps)
    if isinstance(holder, External):
        return _external(f"{holder.name}.{node.attr}")
    if isinstance(holder, Package):
        return _in_package(holder.location, node.attr, scope.module, steps)
    if isinstance(holder, Instance):
        return None if overrides(holder.of, node.attr) else member(holder.of, node.attr, steps)
    if isinstance(holder, Defined) and holder.scope.is_class:
        found = member(holder.scope, node.attr, steps)
        if isinstance(found, Defined):
            return Defined(found.scope, found.scope.has_decorator("classmethod"))
        return found
    return None


def lineage(cls: Scope, steps: int = 0) -> list[Defined | External | None]:
    """A class and its bases, depth first. None stands for a base that is not known."""
    assert isinstance(cls.node, ast.ClassDef)
    found: list[Defined | External | None] = [Defined(cls)]
    for base in cls.node.bases:
        named = base.value if isinstance(base, ast.Subscript) else base
        parent = resolve(named, cls.outer, steps + 2)
        if isinstance(parent, Defined) and parent.scope.is_class and parent.scope is not cls:
            found += lineage(parent.scope, steps + 2)
        else:
            found.append(parent if isinstance(parent, External) else None)
    return found


def member(cls: Scope, name: str, steps: int = 0, inherited: bool = False) -> Referent:
    """What an instance of a class has under a name."""
    own = name in cls.bindings and not inherited
    for holder in [Defined(cls)] if own else lineage(cls, steps)[inherited:]:
        if not isinstance(holder, Defined):
            continue
        if name in holder.scope.bindings:
            found = _agreed(holder.scope.bindings[name], steps + 1)
            if isinstance(found, Defined) and found.scope.is_function:
                return Defined(found.scope, bound=found.scope.receiver is not None)
            return found
        if stores := attribute_stores(holder.scope, name):
            values = {resolve(v, method, steps + 4) if v else None for v, method in stores}
            return values.pop() if len(values) == 1 else None
    return None


def attribute_stores(cls: Scope, name: str) -> list[tuple[ast.expr | None, Scope]]:
    """The values that a class's methods give to `self.name`; None where it is not plain."""
    found: list[tuple[ast.expr | None, Scope]] = []
    for method in cls.definitions:
        for node in method.statements if method.receiver else ():
            if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
                for target in tree.targets_of(node):
                    for item in target.elts if isinstance(target, ast.Tuple) else [target]:
                        if isinstance(item, ast.Attribute) and item.attr == name:
                            plain = item is target and not isinstance(node, ast.AugAssign)
                            found.append((node.value if plain else None, method))
    return found


def overrides(cls: Scope, name: str) -> list[Scope]:
    """The methods of that name in the direct subclasses that share a class's module."""
    subclasses = (_subclasses(cls.module.scope) or {}).get(cls.name, [])
    return [
        other.child(binding.node)
        for other in subclasses
        for binding in other.bindings.get(name, ())
        if other is not cls and isinstance(binding.node, tree.Definition)
    ]


@once_per_scope
def _subclasses(module: Scope) -> dict[str, list[Scope]]:
    found: dict[str, list[Scope]] = {}
    for node in module.statements:
        for base in node.bases if isinstance(node, ast.ClassDef) else ():
            assert isinstance(node, ast.ClassDef)
            found.setdefault(tree.last_name(base), []).append(module.child(node))
    return found


def _result_of(call: ast.Call, scope: Scope, steps: int) -> Instance | None:
    callee = resolve(call.func, scope, steps)
    if not isinstance(callee, Defined):
        return None
    target = callee.scope
    if target.is_class:
        return Instance(target)
    if target.decorators or isinstance(target.node, ast.AsyncFunctionDef):
        return None
    returns = [node.value for node in target.statements if isinstance(node, ast.Return)]
    if len(returns) == 1 and returns[0] and isinstance(returns[0], ast.Name | ast.Call):
        found = resolve(returns[0], target, steps + 4)
        if isinstance(found, Instance):
            return found
    found = _instance_of(target.return_annotation, target.outer, steps)
    return found if isinstance(found, Instance) else None
