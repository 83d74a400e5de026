"""What an expression refers to, following imports and aliases through the project."""

import ast
import builtins
from collections import defaultdict
from dataclasses import dataclass

from paramspec_lint.analysis.code import imports
from paramspec_lint.analysis.code.imports import full_name, without_cast
from paramspec_lint.analysis.code.scopes import Binding, Module, Scope, once_per_scope
from paramspec_lint.index.imports import Origin, Symbol
from paramspec_lint.index.locating import is_standard
from paramspec_lint.model import standard
from paramspec_lint.source import tree

_MAX_STEPS = 24
_LITERAL_CLASSES = {
    **dict.fromkeys((ast.List, ast.ListComp, ast.Set, ast.SetComp), "builtins.list"),
    **dict.fromkeys((ast.Dict, ast.DictComp), "builtins.dict"),
    ast.JoinedStr: "builtins.str",
}


@dataclass(frozen=True)
class External:
    """Something of the standard library, or whose module was not found, by its dotted name."""

    name: str


@dataclass(frozen=True)
class Defined:
    """A function or class of the project, or of an installed package."""

    scope: Scope
    bound: bool = False
    """A method that was reached with its `self` or `cls` filled in."""


@dataclass(frozen=True)
class Instance:
    of: Scope


@dataclass(frozen=True)
class ExternalInstance:
    of: str


@dataclass(frozen=True)
class Package:
    path: str


@dataclass(frozen=True)
class Value:
    """Any other expression, with the scope that it stands in."""

    node: ast.expr
    scope: Scope


Referent = External | Defined | Instance | ExternalInstance | Package | Value | None
_Stored = tuple[ast.expr | None, Scope]


def external_name(node: ast.expr, scope: Scope) -> str:
    """The full name of something external, else an empty string."""
    if not isinstance(node, ast.Name | ast.Attribute):
        return ""
    if node not in scope.memo:
        found = resolve(node, scope) if _may_be_external(node, scope) else None
        scope.memo[node] = found.name if isinstance(found, External) else ""
    name: str = scope.memo[node]
    return name


def _may_be_external(node: ast.Name | ast.Attribute, scope: Scope) -> bool:
    """Finding an object's class means reading other modules, which few methods are worth."""
    if imports.imported_definition(node, scope):
        return False
    if isinstance(node, ast.Name) or node.attr in standard.METHODS:
        return True
    return imports.imported(node, scope) is not None


def callee_name(node: ast.AST | None, scope: Scope) -> str:
    return external_name(node.func, scope) if isinstance(node, ast.Call) else ""


def decorator_names(definition: Scope) -> list[str]:
    named = (node.func if isinstance(node, ast.Call) else node for node in definition.decorators)
    return [external_name(node, definition.outer) for node in named]


def is_call_to(node: ast.AST | None, scope: Scope, name: str) -> bool:
    return callee_name(node, scope) == name


def resolve(node: ast.expr, scope: Scope, steps: int = 0) -> Referent:
    if steps:
        return _resolve(node, scope, steps)
    key = (resolve, node.id if type(node) is ast.Name else node)
    if key not in scope.memo:
        scope.memo[key] = _resolve(node, scope, 0)
    found: Referent = scope.memo[key]
    return found


def _resolve(node: ast.expr, scope: Scope, steps: int) -> Referent:
    if steps > _MAX_STEPS:
        return None
    node = without_cast(node, scope)
    if isinstance(node, ast.Name):
        if owner := scope.owner(node.id):
            return _agreed(owner.all_bindings_of(node.id), steps + 1)
        if found := _at(imports.imported(node, scope), scope.module, steps + 1):
            return found
        return External(f"builtins.{node.id}") if hasattr(builtins, node.id) else None
    if isinstance(node, ast.Attribute):
        return _attribute(node, scope, steps + 1)
    if isinstance(node, ast.Call):
        return _result_of(node, scope, steps + 1) or Value(node, scope)
    return Value(node, scope)


def is_reassigned_global(node: ast.expr, scope: Scope) -> bool:
    return (
        isinstance(node, ast.Name)
        and node.id in scope.module.reassigned
        and (scope.owner(node.id) is scope.module.scope)
    )


def _agreed(bindings: list[Binding], steps: int) -> Referent:
    """What all the bindings of a name agree on."""
    real = [b for b in bindings if not (tree.is_none(b.value) or is_overload(b))]
    real = real or [b for b in bindings if is_overload(b)][-1:]  # A stub has only these.
    seen = [b for b in real if not b.scope.module.hidden_from_checkers(b.statement)] or real
    if len(seen) > 4 and not isinstance(seen[0].node, ast.alias):
        return None
    found = {_bound_to(binding, steps + len(seen) - 1) for binding in seen}
    return found.pop() if len(found) == 1 else None


def is_overload(binding: Binding) -> bool:
    node = binding.node
    return isinstance(node, tree.Function) and binding.scope.child(node).has_decorator("overload")


def _bound_to(binding: Binding, steps: int) -> Referent:
    node, scope = binding.node, binding.scope
    if isinstance(node, tree.Definition):
        return Defined(scope.child(node))
    if isinstance(node, ast.alias):
        return _at(imports.origin_of(binding), scope.module, steps)
    if scope.is_function and node is scope.receiver:
        return Defined(scope.outer) if scope.has_decorator("classmethod") else Instance(scope.outer)
    if binding.value:
        return resolve(binding.value, scope, steps)
    if isinstance(binding.statement, ast.With | ast.AsyncWith):
        managers = (i.context_expr for i in binding.statement.items if i.optional_vars is node)
        cls = next((_class_of(resolve(m, scope, steps), steps) for m in managers), "")
        return ExternalInstance(cls) if cls in standard.ENTERED_AS_ITSELF else None
    where = scope.outer if isinstance(node, ast.arg) else scope
    return instance_of(binding.annotation, where, steps)


def instance_of(annotation: ast.expr | None, scope: Scope, steps: int = 0) -> Referent:
    if (text := tree.string_value(annotation)) and text.isidentifier():
        annotation = ast.Name(text, ast.Load())
    if isinstance(annotation, ast.Subscript) and tree.last_name(annotation.value) == "Optional":
        return instance_of(annotation.slice, scope, steps)
    if isinstance(annotation, ast.BinOp) and tree.is_none(annotation.right):
        return instance_of(annotation.left, scope, steps)
    named = annotation.value if isinstance(annotation, ast.Subscript) else annotation
    found = resolve(named, scope, steps) if named else None
    if isinstance(found, External) and found.name in standard.MAKERS:
        return ExternalInstance(standard.MAKERS[found.name])
    return Instance(found.scope) if isinstance(found, Defined) and found.scope.is_class else None


def _at(origin: Origin, asking: Module, steps: int) -> Referent:
    if not isinstance(origin, Symbol):
        return External(full_name(origin)) if origin else None
    if not origin.name:
        return Package(origin.path)
    module = asking.project.load(origin.path) if steps <= _MAX_STEPS else None
    return _agreed(module.scope.bindings.get(origin.name, []), steps + 1) if module else None


def _class_of(found: Referent, steps: int) -> str:
    """The class of an object, if it is one of the standard library."""
    if isinstance(found, ExternalInstance):
        return found.of
    if not isinstance(found, Value) or steps > _MAX_STEPS:
        return ""
    if not isinstance(found.node, ast.Call):
        is_text = tree.string_value(found.node) is not None
        return "builtins.str" if is_text else _LITERAL_CLASSES.get(type(found.node), "")
    maker = resolve(found.node.func, found.scope, steps + 1)
    if isinstance(maker, External) and is_standard(maker.name):
        is_class = maker.name.rpartition(".")[2][:1].isupper()
        return standard.MAKERS.get(maker.name, maker.name if is_class else "")
    if not (isinstance(maker, Defined) and maker.scope.is_function):
        return ""
    function = maker.scope
    if declared := instance_of(function.return_annotation, function.outer, steps):
        return _class_of(declared, steps + 4)
    results = (resolve(value, function, steps + 4) for value in function.return_values)
    classes = {_class_of(result, steps + 4) for result in results}
    return classes.pop() if len(classes) == 1 else ""


def _attribute(node: ast.Attribute, scope: Scope, steps: int) -> Referent:
    if isinstance(node.value, ast.Call) and tree.is_name(node.value.func, "super"):
        owner = next((outer for outer in scope.chain() if outer.is_class), None)
        return member(owner, node.attr, steps, inherited=True) if owner else None
    holder = resolve(node.value, scope, steps)
    if isinstance(holder, External):
        return _at(imports.attribute_of(holder.name, node.attr, scope), scope.module, steps)
    if isinstance(holder, Package):
        return _at(imports.attribute_of(Symbol(holder.path), node.attr, scope), scope.module, steps)
    if isinstance(holder, Instance):
        is_open = _may_be_a_subclass(node.value, scope) and is_overridden(holder.of, node.attr)
        return None if is_open else member(holder.of, node.attr, steps)
    if cls := _class_of(holder, steps):
        return External(f"{cls}.{node.attr}")
    if isinstance(holder, Defined) and holder.scope.is_class:
        found = member(holder.scope, node.attr, steps)
        if isinstance(found, Defined):
            return Defined(found.scope, found.scope.has_decorator("classmethod"))
        return found
    return None


def _may_be_a_subclass(node: ast.expr, scope: Scope) -> bool:
    """False for `Class(...)`, and for a global that is given only that."""
    if isinstance(node, ast.Name) and scope.owner(node.id) is scope.module.scope:
        bindings = scope.module.scope.bindings.get(node.id, [])
        node = (bindings[0].value if len(bindings) == 1 else None) or node
    maker = resolve(node.func, scope, _MAX_STEPS - 6) if isinstance(node, ast.Call) else None
    return not (isinstance(maker, Defined) and maker.scope.is_class)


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
        if isinstance(holder, External) and holder.name in standard.MAKERS:
            return External(f"{standard.MAKERS.get(holder.name, holder.name)}.{name}")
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


def attribute_stores(cls: Scope, name: str) -> list[_Stored]:
    """The values that a class's methods give to `self.name`; None where it is not plain."""
    return (_all_stores(cls) or {}).get(name, []) if cls.mentions(f".{name}") else []


@once_per_scope
def _all_stores(cls: Scope) -> dict[str, list[_Stored]]:
    found: dict[str, list[_Stored]] = defaultdict(list)
    for method in cls.definitions:
        for node in method.statements if method.receiver else ():
            if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
                for target in tree.targets_of(node):
                    for item in target.elts if isinstance(target, ast.Tuple) else [target]:
                        if isinstance(item, ast.Attribute):
                            plain = item is target and not isinstance(node, ast.AugAssign)
                            found[item.attr].append((node.value if plain else None, method))
    return found


def is_overridden(cls: Scope, name: str) -> bool:
    return bool(cls.module.index.overrides(cls.module.path, cls.qualified_name, name))


def definition_at(symbol: Symbol, asking: Scope) -> Scope | None:
    module = asking.module.project.load(symbol.path)
    return module.find(symbol.name) if module else None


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
    found = instance_of(target.return_annotation, target.outer, steps)
    return found if isinstance(found, Instance) else None
