"""Whether a function is worth a closer look, judged without walking it or parsing another file.

Most functions return a call, and following each of those through the project would take ten
times as long as everything else.
"""

import ast
import functools
import re

from paramspec_lint.analysis.code import usage
from paramspec_lint.analysis.code.glimpses import dotted, glimpse, is_imported_class
from paramspec_lint.analysis.code.scopes import Scope, once_per_scope
from paramspec_lint.source import hints, tree

_STANDARD_MAKERS = re.compile(
    r"partial|wraps|skip\w*|deprecated|expectedFailure|abstractmethod|\w*contextmanager|cast"
)
_GIVES_A_FUNCTION = re.compile(
    rb"def __call__|return (lambda|(\w*fn|\w*func|f)\s)"
    rb"|return [\w.]*(partial|skip|deco(?!d|mp)|wrap|regist)"
)
_WRAPPERS = re.compile("wrap|cast|partial|MethodType|deco")
_CALLABLE_TYPE = re.compile("Callable|Fn|Func|Handler|Callback|Hook|Check|View|Method|^_?F$")


@once_per_scope
def returned(function: Scope) -> list[ast.expr]:
    """The returned expressions, and the values of the variables among them."""
    found = [branch for value in function.return_values for branch in tree.branches(value)]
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
    return any(_holds_closure(value, inner) for value in returned(function) or ())


def _holds_closure(node: ast.expr, inner: set[str]) -> bool:
    if isinstance(node, ast.Call):
        is_wrapping = len(node.args) == 1 or _WRAPPERS.search(tree.last_name(node))
        return bool(is_wrapping) and any(_holds_closure(given, inner) for given in node.args)
    return isinstance(node, ast.Lambda) or (isinstance(node, ast.Name) and node.id in inner)


def possible_subjects(function: Scope) -> list[ast.arg]:
    """The parameters that may be a function which comes back decorated."""
    return _possible_subjects(function) or []


@once_per_scope
def _possible_subjects(function: Scope) -> list[ast.arg]:
    parameters = [
        p for p in tree.named_parameters(function.arguments) if p is not function.receiver
    ]
    vararg = function.arguments.vararg
    uses = (f"({vararg.arg}[0])", f"(*{vararg.arg})") if vararg else ()
    starred = [vararg] if vararg and any(map(function.mentions, uses)) else []
    if _returns_a_closure(function):
        return parameters + starred
    if starred and not parameters:
        return starred if may_be_a_factory(function) else []
    if not parameters or usage.applications_of(function):
        return parameters
    if wrapped := [p for p in parameters if _is_plainly_decorated(p, function)]:
        return wrapped
    is_inner = function.outer.is_function and len(parameters) == 1
    is_named = is_inner or hints.names_a_decorator(usage.public_name(function))
    likely = [p for p in parameters if is_named or _sounds_callable(p, function)]
    return [p for p in likely if any(_comes_back(p, v, function) for v in returned(function) or ())]


def _is_plainly_decorated(parameter: ast.arg, function: Scope) -> bool:
    """`return factory(...)(parameter)`, or `return wraps(parameter)(...)`."""
    if not function.mentions(")("):
        return False
    for value in returned(function) or ():
        if isinstance(value, ast.Call) and isinstance(maker := value.func, ast.Call):
            given = maker.args[:1] if tree.last_name(maker) == "wraps" else value.args
            if len(given) == 1 and tree.is_name(given[0], parameter.arg):
                return _may_be_a_decorator(maker, function)
    return False


def _sounds_callable(parameter: ast.arg, function: Scope) -> bool:
    name = parameter.arg
    if hints.may_name_a_function(name) or any(function.mentions(name + s) for s in ("(", ".__")):
        return True
    written = parameter.annotation and function.module.source.segment(parameter.annotation)
    return bool(written and _CALLABLE_TYPE.search(written))


def _comes_back(parameter: ast.arg, value: ast.expr, function: Scope) -> bool:
    if not isinstance(value, ast.Call):
        return tree.is_name(value, parameter.arg)
    given = (*value.args, *(keyword.value for keyword in value.keywords))
    passes = any(
        parameter.arg in tree.names_in(node)
        if isinstance(node, ast.Call)
        else tree.is_name(node, parameter.arg)
        for node in given
    )
    callee = value.func
    is_local = isinstance(callee, ast.Name) and _is_made_here(callee.id, function)
    return passes and (is_local or _may_be_a_decorator(callee, function))


def _is_made_here(name: str, scope: Scope) -> bool:
    """A variable or a class, which may be a decorator whatever it is called."""
    owner = scope.owner(name)
    bindings = owner.bindings.get(name, []) if owner else []
    return any(binding.value or isinstance(binding.node, ast.ClassDef) for binding in bindings)


@once_per_scope
def may_be_a_factory(function: Scope) -> bool:
    if _returns_a_closure(function) or usage.applications_of(function):
        return True
    values = returned(function) or []
    if not all(isinstance(value, ast.Name | ast.Call | ast.Attribute) for value in values):
        return False
    return any(_may_be_a_decorator(value, function) for value in values)


def promising(function: Scope) -> list[ast.expr]:
    """The returned values that may be decorators."""

    def is_promising(value: ast.expr) -> bool:
        own = function.bindings.get(value.id, []) if isinstance(value, ast.Name) else []
        if own:
            inner = (function.child(b.node) for b in own if isinstance(b.node, tree.Function))
            return any(map(possible_subjects, inner))
        if not _may_be_a_decorator(value, function):
            return isinstance(value, ast.Lambda)
        # For an instance, the class is the place to mend.
        return not (isinstance(value, ast.Call) and is_imported_class(value.func, function))

    return list(filter(is_promising, returned(function) or ()))


def _may_be_a_decorator(value: ast.expr, scope: Scope) -> bool:
    named = value.func if isinstance(value, ast.Call) else value
    node, path = dotted(named)
    if isinstance(node, ast.Call):
        is_inherited = tree.is_name(node.func, "super")
        return is_inherited and hints.names_a_decorator(tree.last_name(value))
    if not isinstance(node, ast.Name) or not (owner := scope.owner(node.id)):
        return False
    name = tree.last_name(value)
    if _STANDARD_MAKERS.fullmatch(name) or usage.is_applied(name, scope.module.scope):
        return True
    binding = owner.bindings.get(node.id, [None])[0]
    if binding is None:
        return False
    if isinstance(binding.node, ast.alias):
        return any(map(_may_give_a_function, glimpse(named, scope)))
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
    if isinstance(binding.node, ast.ClassDef):
        return "__call__" in owner.child(binding.node).bindings
    if isinstance(binding.value, ast.Name | ast.Attribute | ast.Lambda):
        return owner.parent is None
    is_made = isinstance(binding.value, ast.Call) and owner.parent is None
    return tree.last_name(binding.value) == "partial" or (
        is_made and not isinstance(value, ast.Call)
    )


@functools.lru_cache(maxsize=512)
def _may_give_a_function(body: bytes) -> bool:
    inner = re.findall(rb" def (\w+)", body)
    returned = re.findall(rb"return (?:.*[( ])?(\w+)\)*\s", body) if inner else []
    return bool(_GIVES_A_FUNCTION.search(body) or set(inner) & set(returned))
