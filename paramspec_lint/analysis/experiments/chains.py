"""Follow forwarded arguments by the source alone, into packages for which mypy has no types."""

import ast
from typing import NamedTuple

from paramspec_lint.analysis.code import names
from paramspec_lint.analysis.code.scopes import Module, Scope
from paramspec_lint.analysis.experiments.forwarding import forwarding_of
from paramspec_lint.analysis.experiments.interpreter import Interpreter
from paramspec_lint.analysis.experiments.parameters import as_declared
from paramspec_lint.analysis.interpreter import variables
from paramspec_lint.analysis.interpreter.values import Closure
from paramspec_lint.model import standard
from paramspec_lint.model.forwarding import MOST_LINKS, SELF_BY_HAND, Callee, Root
from paramspec_lint.model.passing import Layers, Passing
from paramspec_lint.source import tree


class _Link(NamedTuple):
    function: Scope
    classes: tuple[Scope, ...] = ()
    """Those of its receiver, in the order of lookup."""


def chain_of(name: str, module: Module) -> Layers | None:
    """Return the links of a function, or of `Class.method`. The innermost is a plain signature."""
    holder, _, last = name.rpartition(".")
    match module.find_all(holder or name):
        case [function] if function.is_function:
            return _layers(_Link(function), MOST_LINKS)
        case [cls] if link := _entry(cls, last):
            return _layers(link, MOST_LINKS)
    return None


def _layers(link: _Link, room: int) -> Layers | None:
    function, found = link.function, forwarding_of(link.function)
    if room and found and found.callee and found.passing:
        following, between = _following(found.callee, link)
        if following and (inner := _layers(following, room - 1)):
            return (*inner, *between, found.passing)
    if not _is_plain(function):
        return None
    signature = function.arguments
    own = (each for each in tree.named_parameters(signature) if each is not function.receiver)
    named = tuple(as_declared(function, each) for each in own)
    return (Passing(named, 0, bool(signature.vararg), bool(signature.kwarg)),)


def _is_plain(function: Scope) -> bool:
    """Return True if callers meet the very signature that it declares."""
    if standard.PROPERTIES.intersection(names.decorator_names(function)):
        return False
    return variables.defined(Interpreter(function), function).only(Closure) is not None


def _following(callee: Callee, link: _Link) -> tuple[_Link | None, Layers]:
    """Return the next link, and what happens to the arguments between the two."""
    function, classes = link
    match callee:
        case Callee(Root.SUPER, ("" | function.outer.name, name)) if function.outer in classes:
            return _method(classes[classes.index(function.outer) + 1 :], name, classes), ()
        case Callee(Root.RECEIVER, [name]) if not _is_stored(classes, name):
            return _method(classes, name, classes), ()
        case Callee(Root.MODULE, path, True) if len(path) > 1:
            base = _definition_at(path[:-1], function)
            found = _method(_order(base), path[-1], classes) if base and base in classes else None
            if found and not found.function.decorators:
                return found, (SELF_BY_HAND,)
        case Callee(Root.MODULE, path):
            scope = _definition_at(path, function)
            if scope and scope.is_class:
                return _entry(scope, "__init__"), ()
            if scope and scope.parent is scope.module.scope:
                return _only(scope.outer, scope.name, ()), ()
    return None, ()


def _definition_at(path: tuple[str, ...], function: Scope) -> Scope | None:
    match names.resolve(ast.parse(".".join(path), mode="eval").body, function.module.scope):
        case names.Defined(scope):
            return scope
    return None


def _entry(cls: Scope, name: str) -> _Link | None:
    classes = _order(cls)
    if _is_stored(classes, name) or (name == "__init__" and any(map(_intercepts, classes))):
        return None
    return _method(classes, name, classes)


def _order(cls: Scope) -> tuple[Scope, ...]:
    """Return a class and its bases. Depth first is Python's order if all are known and distinct."""
    empty = list(map(names.External, standard.EMPTY_BASES))
    bases = [each for each in names.lineage(cls) if each not in empty]
    classes = tuple(dict.fromkeys(each.scope for each in bases if isinstance(each, names.Defined)))
    if len(classes) < len(bases):
        return ()
    return classes


def _intercepts(cls: Scope) -> bool:
    """Return True if other code may get a constructor's arguments before `__init__` does."""
    assert isinstance(cls.node, ast.ClassDef)
    for keyword in cls.node.keywords:
        match keyword.arg, names.resolve(keyword.value, cls.outer):
            case "metaclass", names.Defined(meta) if meta.is_class:
                if names.member(meta, "__call__"):
                    return True
            case "metaclass", other if other != names.External("abc.ABCMeta"):
                return True
    return "__new__" in cls.bindings


def _is_stored(classes: tuple[Scope, ...], name: str) -> bool:
    return any(names.attribute_stores(each, name) for each in classes)


def _method(among: tuple[Scope, ...], name: str, classes: tuple[Scope, ...]) -> _Link | None:
    for cls in among:
        if name in cls.bindings:
            return _only(cls, name, classes)
        if cls.decorators and name == "__init__":
            break  # The decorator may write one.
    return None


def _only(holder: Scope, name: str, classes: tuple[Scope, ...]) -> _Link | None:
    match [binding.node for binding in holder.bindings[name]]:
        case [ast.FunctionDef() | ast.AsyncFunctionDef() as node]:
            return _Link(holder.child(node), classes)
    return None
