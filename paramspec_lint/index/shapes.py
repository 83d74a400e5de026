"""Definitions that are worth a look although the project never applies them, as in a library.

This says only what is looked at. No type ever rests on it, so a name may count here.
"""

import ast
import re
from collections.abc import Iterator, Mapping

from paramspec_lint.index.chains import is_call
from paramspec_lint.index.walk import Block
from paramspec_lint.model import standard
from paramspec_lint.source import tree

_FUNCTION_NAME = re.compile(
    r"(^|_)(f|fun|function|callable|coro|decorated|meth|method|callback|cb|view|handler|hook"
    r"|wrapped|listener|receiver)\d?_?$|(func|fn)\d?_?$"
)
_DECORATOR_NAME = re.compile(r"deco(?!d|mp)|wrap(?<!unwrap)|(?<!un)regist|^_?mark", re.IGNORECASE)
_FUNCTION_USERS = {
    name.rpartition(".")[2]
    for name in (*standard.NEEDS_A_FUNCTION, *standard.COPIES_METADATA, "builtins.callable")
}
_COPIERS = {name.rpartition(".")[2] for name in standard.COPIES_METADATA}
_RECEIVERS = {"self", "cls"}
_PLAIN_DATA = {"str", "int", "bool", "float", "bytes", "list", "dict", "tuple", "set", "sequence"}


def sounds_like_a_function(name: str) -> bool:
    return bool(_FUNCTION_NAME.search(name))


def sounds_like_a_class(name: str) -> bool:
    words = name.strip("_").lower().split("_")
    is_named = words[-1] in ("cls", "klass", "class", "clazz", "kls") or words[0] == "cls"
    return is_named and "or" not in words and not sounds_like_a_function(name)


def sounds_like_a_decorator(name: str) -> bool:
    return bool(_DECORATOR_NAME.search(name))


def returns_a_wrapper(function: Block, values: list[ast.expr]) -> bool:
    """`values` are what it returns, with the values of the variables among them."""
    inner = {getattr(child.node, "name", ""): child.node for child in function.children}
    found = [closure for value in values for closure in _closures_in(value, inner)]
    if not found:
        return False
    copies = any(not _COPIERS.isdisjoint(chain) for chain in function.chains)
    return copies or any(closure.args.vararg for closure in found)


def _closures_in(node: ast.expr, inner: Mapping[str, ast.AST]) -> list[tree.Function | ast.Lambda]:
    match node:
        case ast.Call(args=given):
            # `wraps(fn)(wrapper)`, `cast(F, wrapper)` and `update_wrapper(wrapper, fn)`.
            return [closure for argument in given for closure in _closures_in(argument, inner)]
        case ast.Name(name) if isinstance(found := inner.get(name), tree.Function):
            return [found]
        case ast.Lambda():
            return [node]
    return []


def is_decorating_lambda(node: ast.expr) -> bool:
    """A `def` needs no such test, as it has a summary of its own."""
    if not isinstance(node, ast.Lambda) or len(tree.named_parameters(node.args)) != 1:
        return False
    return isinstance(node.body, ast.Name | ast.Call | ast.Lambda | ast.IfExp)


def may_take_a_function(function: tree.Function) -> bool:
    return sounds_like_a_decorator(function.name) or any(
        sounds_like_a_function(parameter.arg) or _says_callable(parameter.annotation)
        for parameter in tree.named_parameters(function.args)
    )


def _says_callable(annotation: ast.expr | None) -> bool:
    if isinstance(annotation, ast.Subscript):
        return _says_callable(annotation.value) or _says_callable(annotation.slice)
    if isinstance(annotation, ast.BinOp):
        return _says_callable(annotation.left)
    return "Callable" in (tree.string_value(annotation) or tree.last_name(annotation))


def gives_back_a_function(block: Block, function: tree.Function, values: list[ast.expr]) -> bool:
    own = {parameter.arg for parameter in tree.named_parameters(function.args)} - {"self"}
    returned = {value.id for value in values if isinstance(value, ast.Name)} & own
    # `partial(fn, first)` and `partial(run, fn)` take the function's place too.
    is_bound = any(isinstance(v, ast.Call) and tree.last_name(v) == "partial" for v in values)
    if is_bound and may_take_a_function(function):
        return True
    return bool(returned) and (may_take_a_function(function) or _used_as_function(block, returned))


def _used_as_function(block: Block, names: set[str]) -> bool:
    for first, second, *rest in block.chains:
        if first in names and (is_call(second) or second in standard.FUNCTION_ATTRIBUTES):
            return True
        if not _FUNCTION_USERS.isdisjoint((first, second, *rest)):
            return True
    return any(_used_as_function(child, names) for child in block.children)


def passes_a_parameter(function: tree.Function, values: list[ast.expr]) -> bool:
    """Whether it returns what a call makes of one of its parameters."""
    calls = [value for value in values if isinstance(value, ast.Call)]
    names = set()
    for call in calls:
        given = [*call.args, *(keyword.value for keyword in call.keywords)]
        names |= {node.id for node in given if isinstance(node, ast.Name)} - _RECEIVERS
        calls += [node for node in given if isinstance(node, ast.Call) and len(given) == 1]
    own = tree.named_parameters(function.args)
    return any(p.arg in names and not _is_plain_data(p.annotation) for p in own)


def _is_plain_data(annotation: ast.expr | None) -> bool:
    match annotation:
        case ast.Subscript(generic, inner) if tree.last_name(generic) == "Optional":
            return _is_plain_data(inner)
        case ast.Subscript(generic):
            return _is_plain_data(generic)
    return tree.last_name(annotation).lower() in _PLAIN_DATA


def forwarded_to(function: tree.Function) -> Iterator[ast.expr]:
    """What is called with the function's `*args`, and is a parameter or is given one."""
    vararg = function.args.vararg
    own = vararg and {parameter.arg for parameter in tree.positional(function.args)} - _RECEIVERS
    if not (vararg and own):
        return
    if function.args.kwarg and may_take_a_function(function):
        yield ast.Constant(None)  # It may keep the call for later.
    for node in ast.walk(function):
        if isinstance(node, ast.Call):
            given = [node.func, *node.args, *(keyword.value for keyword in node.keywords)]
            given += [item.value for item in node.args if isinstance(item, ast.Starred)]
            names = {item.id for item in given if isinstance(item, ast.Name)}
            if vararg.arg in names and names & own:
                yield _stands_for_any(node, own)


def _stands_for_any(call: ast.Call, own: set[str]) -> ast.expr:
    """What runs the parameter. Nothing that can be resolved, if the call may do so itself."""
    is_direct = tree.last_name(call.func) in (*own, "partial")
    return ast.Constant(None) if is_direct else call.func


def may_wrap_a_function(cls: Block) -> bool:
    """Whether it has a `__call__` that can pass its arguments on, or a `__get__`."""
    methods = (child.node for child in cls.children)
    return any(
        method.name == "__get__" or (method.name == "__call__" and method.args.vararg)
        for method in methods
        if isinstance(method, tree.Function)
    )
