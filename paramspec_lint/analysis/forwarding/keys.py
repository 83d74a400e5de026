"""Which keywords an expression names: literals, or the arguments of a factory."""

import ast
from collections.abc import Iterable
from dataclasses import replace

from paramspec_lint.analysis.code import calls
from paramspec_lint.analysis.code.names import Defined, Value, callee_name, resolve
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import reaching
from paramspec_lint.model import standard
from paramspec_lint.model.passing import Given, Key, KeywordUse, Layers, Part, with_keys
from paramspec_lint.source import tree

Loop = ast.For | ast.comprehension
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_COPIES = {f"builtins.{name}" for name in ("list", "tuple", "set", "frozenset", "dict")}
_VIEWS = {"keys": Part.ITEMS, "values": Part.VALUES}
_READING_METHODS = {"items", "get", "copy", *_VIEWS}
_MOST_STEPS = 8


def keys_of(node: ast.expr, scope: Scope, part: Part = Part.WHOLE, steps: int = 0) -> list[Key]:
    """All that a string may be, or all that a collection holds. `None` names no keyword."""
    if steps > _MOST_STEPS:
        return [None]

    def of(nodes: Iterable[ast.expr | None], part: Part) -> list[Key]:
        found = (keys_of(n, scope, part, steps + 1) if n else [None] for n in nodes)
        return [key for keys in found for key in keys]

    match node, part:
        case ast.Constant(None), _:
            return []
        case ast.Constant(str() as text), Part.WHOLE:
            return [text]
        case ast.Tuple(items) | ast.List(items) | ast.Set(items), Part.ITEMS:
            return of(items, Part.WHOLE)
        case ast.Dict(keys, values), Part.ITEMS | Part.VALUES:
            return of(keys if part is Part.ITEMS else values, Part.WHOLE)
        case ast.Subscript(mapping), Part.WHOLE:
            return of([mapping], Part.VALUES)
        case ast.Call(ast.Attribute(mapping, view), []), Part.ITEMS if view in _VIEWS:
            return of([mapping], _VIEWS[view])
        case ast.Call(_, [copied], []), _ if callee_name(node, scope) in _COPIES:
            return of([copied], part)
        case ast.Name() as name, _ if loop := loop_behind(name, scope):
            source, held = iterated(loop, name.id)
            return of([source], held) if part is Part.WHOLE else [None]
        case ast.Name() | ast.Attribute(), _:
            return _of_variable(node, scope, part, steps + 1)
    return [None]


def loop_behind(node: ast.expr, scope: Scope) -> Loop | None:
    """The loop that alone gives a variable its value."""
    if not isinstance(node, ast.Name):
        return None
    for holder in scope.ancestors(node):
        for generator in holder.generators if isinstance(holder, _COMPREHENSIONS) else ():
            if node.id in tree.names_in(generator.target):
                return generator
    match [found.binding.statement for found in reaching(node, scope)]:
        case [ast.For() as loop] if loop in scope.parents:
            return loop
    return None


def iterated(loop: Loop, name: str) -> tuple[ast.expr | None, Part]:
    """The collection, and the part of it, from which a loop takes one of its variables."""
    match loop.target, without_copy(loop.iter):
        case ast.Name(), source:
            return source, Part.ITEMS
        case ast.Tuple([ast.Name(key), ast.Name()]), ast.Call(ast.Attribute(source, "items"), []):
            return source, Part.ITEMS if name == key else Part.VALUES
    return None, Part.WHOLE


def without_copy(node: ast.expr) -> ast.expr:
    match node:
        case ast.Call(ast.Name("list" | "tuple"), [copied], []):
            return copied
    return node


def are_in_step(key: ast.expr, other: ast.expr, scope: Scope) -> bool:
    """Whether the first that one may be goes with the first of the other, and so on."""
    first, second = loop_behind(key, scope), loop_behind(other, scope)
    if isinstance(other, ast.Subscript):
        source = iterated(first, tree.last_name(key))[0] if first else None
        pairs = ((source, other.value), (key, other.slice))
        return all(one and ast.dump(one) == ast.dump(two) for one, two in pairs)
    return first is second


def _of_variable(node: ast.expr, scope: Scope, part: Part, steps: int) -> list[Key]:
    found = reaching(node, scope) if isinstance(node, ast.Name) else []
    if not found:
        constant = resolve(node, scope)
        # Any module may change a global list or dict.
        if isinstance(constant, Value) and isinstance(constant.node, ast.Constant | ast.Tuple):
            is_known = constant.node in constant.scope.parents and not constant.scope.parent
            if is_known and not _is_declared_global(tree.last_name(node), constant.scope):
                return keys_of(constant.node, constant.scope, part, steps)
        return [None]
    binding = found[0].binding
    owner = binding.scope
    if len(found) > 1 or (part is not Part.WHOLE and not _is_only_read(binding.name, owner)):
        return [None]
    if isinstance(binding.node, ast.arg):
        return [Given(_identity(owner), binding.name, part)]
    return keys_of(binding.value, owner, part, steps) if binding.value else [None]


def _is_declared_global(name: str, module: Scope) -> bool:
    lists = (n.names for s in module.definitions for n in s.statements if isinstance(n, ast.Global))
    return any(name in names for names in lists)


def _is_only_read(name: str, owner: Scope) -> bool:
    for use, scope in owner.uses(name):
        holder, call = scope.parents[use], calls.receiving_call(use, scope)
        if isinstance(holder, ast.Attribute) and holder.attr not in _READING_METHODS:
            return False
        if isinstance(holder, ast.Subscript) and not isinstance(holder.ctx, ast.Load):
            return False
        if call and tree.last_name(call) != "update":
            if not callee_name(call, scope).startswith(standard.READING_MODULES):
                return False
    return True


def _identity(function: Scope) -> tuple[str, str]:
    return function.module.path, function.qualified_name


def layers_for_call(layers: Layers, call: ast.Call, callee: Defined, scope: Scope) -> Layers:
    """The wrappers that one call of a factory makes."""
    return tuple(
        replace(
            layer,
            keywords=uses_for_call(layer.keywords, call, callee, scope),
            uses_factory_arguments=True,
        )
        if any(isinstance(key, Given) for use in layer.keywords for key in use)
        else layer
        for layer in layers
    )


def uses_for_call(
    uses: Iterable[KeywordUse], call: ast.Call, callee: Defined, scope: Scope
) -> frozenset[KeywordUse]:
    def look_up(given: Given) -> list[Key]:
        if given.function != _identity(callee.scope):
            return [given]
        value, where = _argument(given.parameter, call, callee, scope)
        return keys_of(value, where, given.part) if value else [None]

    return frozenset(with_keys(uses, look_up))


def _argument(
    name: str, call: ast.Call, callee: Defined, scope: Scope
) -> tuple[ast.expr | None, Scope]:
    """The expression that a call gives to a parameter, and where that stands."""
    arguments = callee.scope.arguments
    spreads = [node for node in call.args if isinstance(node, ast.Starred)]
    if spreads or not all(keyword.arg for keyword in call.keywords):
        return None, scope
    if arguments.vararg and arguments.vararg.arg == name:
        return ast.Tuple(call.args[len(calls.open_parameters(callee)) :], ast.Load()), scope
    if arguments.kwarg and arguments.kwarg.arg == name:
        rest = [k for k in call.keywords if not calls.parameter_for(k.value, call, callee)]
        return ast.Dict([ast.Constant(k.arg) for k in rest], [k.value for k in rest]), scope
    parameter = next(p for p in tree.named_parameters(arguments) if p.arg == name)
    for given in calls.given_arguments(call):
        if calls.parameter_for(given, call, callee) is parameter:
            return given, scope
    return tree.default_of(arguments, parameter), callee.scope.outer
