"""Decorators that others are built from: the project's, installed ones and standard ones."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace

from paramspec_lint.analysis.code import annotations, calls, imports
from paramspec_lint.analysis.code.exits import swallows
from paramspec_lint.analysis.code.names import (
    Defined,
    External,
    Instance,
    Value,
    callee_name,
    decorator_names,
    external_name,
    is_call_to,
    lineage,
    member,
    resolve,
)
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.decorating import signatures
from paramspec_lint.analysis.decorating.attributes import signature_store
from paramspec_lint.analysis.decorating.identity import gives_back
from paramspec_lint.analysis.decorating.site import Site, Sites
from paramspec_lint.analysis.forwarding import escapes, keys
from paramspec_lint.analysis.forwarding.passing import of_partial
from paramspec_lint.index.imports import Symbol
from paramspec_lint.index.locating import is_standard
from paramspec_lint.model import forms, standard, types
from paramspec_lint.model.effects import IDENTITY, Attribute, Effect, Parameters, Result
from paramspec_lint.model.forms import Form
from paramspec_lint.model.types import ANY, ANY_FUNCTION, R
from paramspec_lint.source import tree

_LOSES = "is a decorator that does not keep the whole signature"
_MOST_ALIASES = 6


@dataclass(frozen=True)
class Delegate:
    effect: Effect
    is_typed: bool = True
    """A checker will know this effect too."""
    is_certain: bool = True
    """It is known to be a decorator."""
    is_for_functions: bool = True
    """False if it would take any other object as well."""


def _carrying(taken: str, given: str) -> Delegate:
    return Delegate(Effect(result=Result(types.generic(taken, R), types.generic(given, R))))


CACHED = Effect(
    attributes=(Attribute("cache_clear", ANY_FUNCTION), Attribute("cache_info", ANY_FUNCTION))
)
_STANDARD = {
    **dict.fromkeys(standard.IDENTITIES, Delegate(IDENTITY)),
    **dict.fromkeys(standard.CACHES, Delegate(CACHED, is_typed=False)),
    "contextlib.contextmanager": _carrying("Iterator", "ContextManager"),
    "contextlib.asynccontextmanager": _carrying("AsyncIterator", "AsyncContextManager"),
}


def applied_by(call: ast.Call, argument: ast.expr, scope: Scope, sites: Sites) -> Delegate | None:
    """What a call does to the function that is one of its arguments."""
    if is_call_to(call, scope, "functools.partial"):
        found = _partial(call, argument, scope, sites)
        if found and not scope.module.project.is_for_annotations:
            return replace(found, effect=of_partial(found.effect, call, argument))
        return found
    callee = None if isinstance(call.func, ast.Call) else _callee(call.func, scope, sites)
    if callee and callee.scope.is_class:
        maker = _constructor(callee.scope)
        given = calls.parameter_for(argument, call, maker) if maker else None
        return _instance(call, callee.scope, given, scope, sites)
    if callee:
        site, parameter = (
            _site_of(callee, call.func, sites),
            calls.parameter_for(argument, call, callee),
        )
        if site and parameter in site.takes_function_in and not site.is_overloaded:
            return _with_keys(_from_site(site, call, scope), call, callee, scope)
        if form := signatures.form_when_given(argument, call, callee):
            return _from_form(form, callee.scope, call, scope)
        # Nothing but this call shows that it is a decorator.
        if parameter and _is_untouched(callee.scope, parameter):
            return Delegate(IDENTITY, is_typed=False, is_certain=False)
    if call.args == [argument] and not call.keywords:
        return decorator_behind(call.func, scope, sites)
    return None


def decorator_behind(node: ast.expr, scope: Scope, sites: Sites, depth: int = 0) -> Delegate | None:
    """What an expression does to a function when it is used as a decorator."""
    if depth > _MOST_ALIASES:
        return None
    if isinstance(node, ast.Call):
        return _made_by(node, scope, sites)
    if isinstance(node, ast.Lambda):
        site = sites.at(scope.child(node))
        return replace(_from_site(site, node, scope), is_typed=False) if site else None
    found = resolve(node, scope)
    if isinstance(found, External):
        return _STANDARD.get(found.name)
    if isinstance(found, Value) and found.node is not node:
        inner = decorator_behind(found.node, found.scope, sites, depth + 1)
        return inner and replace(inner, is_typed=inner.is_typed and _is_read(found.scope))
    return _with_arguments(node, scope, sites, given=0) or _context_decorator(node, scope)


def _is_untouched(function: Scope, parameter: ast.arg) -> bool:
    """Whether the argument comes back, with the signature that it had."""
    if not gives_back(function, parameter):
        return False
    is_for_annotations = function.module.project.is_for_annotations
    return is_for_annotations or not signature_store(function, [parameter.arg])


def may_decorate(node: ast.expr, scope: Scope) -> bool:
    """False for a call that is sure to involve no decorator. No other file is parsed to tell."""
    while isinstance(node, ast.Call):
        node = node.func
    symbol = imports.imported_definition(node, scope)
    if symbol is None and isinstance(found := resolve(node, scope), Defined):
        symbol = Symbol(found.scope.module.path, found.scope.qualified_name)
    return symbol is None or scope.module.index.may_decorate(*symbol)


def _is_read(definition: Scope) -> bool:
    return definition.module.index.is_read_by_checkers(definition.module.path)


def _from_site(site: Site, node: ast.expr, scope: Scope) -> Delegate:
    module = site.scope.module
    if not (module.project.is_for_annotations or _is_known_by_type(site)):
        return Delegate(site.effect, False, site.is_certain, not site.effect.takes_anything)
    effect = site.effect_for_users(obstacle_at(node, scope, _LOSES))
    if module.index.is_installed(module.path):
        is_typed = _is_read(site.scope) and not site.can_improve
    else:
        is_typed = not site.can_improve or (site.is_certain and not site.edit_obstacle)
    # A Protocol is of its own module.
    is_typed &= not effect.attributes or module is scope.module
    takes_anything = site.effect.takes_anything and not forms.names_a_callable(site.declared.takes)
    return Delegate(effect, is_typed, site.is_certain, not takes_anything)


def _is_known_by_type(site: Site) -> bool:
    """Whether its annotations may say more than its body shows."""
    is_open = site.effect.obstacle or site.effect.parameters.in_full is None
    return bool(is_open and not site.effect.is_unbound)


def _with_keys(made: Delegate, call: ast.Call, callee: Defined, scope: Scope) -> Delegate:
    """A call's arguments may name the keywords that the wrapper handles."""
    found = made.effect.parameters
    layers = found.layers and keys.layers_for_call(found.layers, call, callee, scope)
    return replace(made, effect=replace(made.effect, parameters=replace(found, layers=layers)))


def _from_form(form: Form, function: Scope, node: ast.expr, scope: Scope) -> Delegate:
    effect = forms.effect_of(form, obstacle_at(node, scope, _LOSES))
    # Many a `T -> T` has nothing to do with functions.
    is_certain = not form.is_whole or annotations.is_bound_to_callable(form.takes, function)
    return Delegate(effect, _is_read(function), is_certain, is_for_functions=is_certain)


def _site_of(callee: Defined, node: ast.expr, sites: Sites) -> Site | None:
    """`super()` reaches one method, whatever the subclasses do."""
    is_super = isinstance(node, ast.Attribute) and tree.last_name(node.value) == "super"
    site = sites.alone(callee.scope) if is_super else sites.at(callee.scope)
    return site if site and (site.can_improve or not site.effect.obstacle) else None


def _callee(node: ast.expr, scope: Scope, sites: Sites) -> Defined | None:
    """A class, or a function that is under no decorators but those that change nothing."""
    found = resolve(node, scope)
    if isinstance(found, Instance):
        found = member(found.of, "__call__")
    if not isinstance(found, Defined):
        return None
    function = found.scope
    if function.is_class or calls.is_faithful(function) or function.has_decorator("overload"):
        return found
    if function.memo.setdefault(_callee, None) is None:
        function.memo[_callee] = False  # While its own decorators are being looked at.
        function.memo[_callee] = keeps_its_type(function, sites) is not None
    return found if function.memo[_callee] else None


def keeps_its_type(function: Scope, sites: Sites) -> list[Delegate] | None:
    """A function's decorators, if none of them changes its signature."""
    nodes = zip(function.decorators, decorator_names(function), strict=True)
    others = [node for node, name in nodes if name not in standard.UNBINDING]
    found = [decorator_behind(node, function.outer, sites) for node in others]
    kept = [applied for applied in found if applied and applied.effect.transparent]
    return kept if len(kept) == len(found) else None


def _partial(call: ast.Call, argument: ast.expr, scope: Scope, sites: Sites) -> Delegate | None:
    """`partial(fn, first)`, or `partial(run, fn)` with a forwarding helper."""
    if any(isinstance(given, ast.Starred) for given in call.args) or argument not in call.args:
        return None
    if call.args[0] is argument:
        keyword = obstacle_at(call.keywords[0], scope, escapes.SETS) if call.keywords else None
        return Delegate(Effect(Parameters((ANY,) * len(call.args[1:]), obstacle=keyword)), False)
    helper = _callee(call.args[0], scope, sites)
    site = sites.at(helper.scope) if helper and not call.keywords else None
    if not (helper and site and site.runs_function_in):
        return None
    own = calls.open_parameters(helper)
    place = call.args.index(argument) - 1
    fits = len(own) == len(call.args) - 1 and own[place] is site.runs_function_in
    return Delegate(site.effect, is_typed=False) if fits else None


def _constructor(cls: Scope) -> Defined | None:
    found = member(cls, "__init__") or member(cls, "__new__")
    return found if isinstance(found, Defined) else None


def _partial_of_class(call: ast.Call, scope: Scope, sites: Sites) -> Delegate | None:
    """`partial(Guard, check=check)`, whose next positional argument is the function."""
    target, *given = call.args
    cls = resolve(target, scope)
    maker = _constructor(cls.scope) if isinstance(cls, Defined) and cls.scope.is_class else None
    if not (maker and isinstance(cls, Defined)):
        return None
    following = next(iter(calls.open_parameters(maker)[len(given) :]), None)
    made = ast.copy_location(ast.Call(target, [], []), call)
    return _instance(made, cls.scope, following, scope, sites)


def _instance(
    call: ast.Call, cls: Scope, given: ast.arg | None, scope: Scope, sites: Sites
) -> Delegate | None:
    """An instance of a decorator class, which the annotation names as the call does."""
    site = sites.at(cls) if given else None
    if not (site and given in site.takes_function_in):
        return None
    if not scope.module.project.is_for_annotations:
        effect = replace(site.effect, is_unbound=not site.binds_as_method)
        return Delegate(effect, is_typed=False) if member(cls, "__call__") else None
    effect = site.effect_for_users(obstacle_at(call, scope, _LOSES))
    if effect.instance is None:
        return Delegate(effect, is_typed=False)
    root = next(iter(tree.names_in(call.func)), "")
    is_nameable = scope.module.is_home and scope.owner(root) is scope.module.scope
    if not (is_nameable and tree.last_name(call.func) == cls.name):
        return None
    gives = effect.instance.gives
    assert isinstance(gives, types.Local)
    named = replace(effect.instance, gives=replace(gives, name=ast.unparse(call.func)))
    return Delegate(replace(effect, instance=named))


def _with_arguments(
    node: ast.expr, scope: Scope, sites: Sites, given: int, keywords: Sequence[ast.keyword] = ()
) -> Delegate | None:
    """A function whose next positional argument, after `given`, is the decorated one."""
    callee = _callee(node, scope, sites)
    if not (callee and callee.scope.is_function) or _needs_more(callee, given + 1, keywords):
        return None
    site = _site_of(callee, node, sites)
    following = next(iter(calls.open_parameters(callee)[given:]), callee.scope.arguments.vararg)
    if site and following in site.takes_function_in[:1] and not site.is_overloaded:
        return _from_site(site, node, scope)
    if form := signatures.form_when_given(given, None, callee):
        return _from_form(form, callee.scope, node, scope)
    if following and _is_untouched(callee.scope, following):
        return Delegate(IDENTITY, is_typed=False, is_certain=False)
    return None


def _needs_more(callee: Defined, positional: int, keywords: Sequence[ast.keyword]) -> bool:
    arguments, named = callee.scope.arguments, {keyword.arg for keyword in keywords}
    left = [*calls.open_parameters(callee)[positional:], *arguments.kwonlyargs]
    is_spread = None in named
    return not (is_spread or all(p.arg in named or tree.default_of(arguments, p) for p in left))


def _made_by(call: ast.Call, scope: Scope, sites: Sites) -> Delegate | None:
    name = callee_name(call, scope)
    if not (name or may_decorate(call, scope)):
        return None
    if name == "functools.partial" and call.args:
        target, *given = call.args
        if any(isinstance(argument, ast.Starred) for argument in call.args):
            return None
        found = _with_arguments(target, scope, sites, len(given), call.keywords)
        found = found or _partial_of_class(call, scope, sites)
        # Older mypy loses the type variables of a generic function under `partial`.
        return found and replace(found, is_typed=False)
    if name in standard.IDENTITY_FACTORIES:
        return Delegate(IDENTITY)
    if name == "functools.lru_cache":
        return _STANDARD[name]
    maker = resolve(call.func, scope)
    if isinstance(maker, Value) and is_call_to(maker.node, maker.scope, "functools.partial"):
        assert isinstance(maker.node, ast.Call)
        target, *given = maker.node.args or [call]
        whole = ast.Call(target, [*given, *call.args], [*maker.node.keywords, *call.keywords])
        return _from_factory(ast.copy_location(whole, maker.node), maker.scope, sites)
    return (
        _from_factory(call, scope, sites)
        or _with_arguments(call, scope, sites, given=0)
        or _context_decorator(call, scope)
    )


def _from_factory(call: ast.Call, scope: Scope, sites: Sites) -> Delegate | None:
    callee = _callee(call.func, scope, sites)
    if not (callee and callee.scope.is_function):
        return None
    site = _site_of(callee, call.func, sites)
    subjects = site.may_get_function_in if site else ()
    for argument in calls.given_arguments(call) if subjects else ():
        parameter = calls.parameter_for(argument, call, callee)
        if parameter is None and argument in call.args:
            parameter = callee.scope.arguments.vararg
        is_subject = parameter in subjects
        if isinstance(argument, ast.Starred) or (
            is_subject and not isinstance(argument, ast.Constant)
        ):
            return None
    if site and site.makes_decorator and not site.is_overloaded:
        return _with_keys(_from_site(site, call, scope), call, callee, scope)
    if signatures.may_be_given_the_function(call, callee):
        return None
    form = signatures.form_made_by(callee.scope)
    return replace(_from_form(form, callee.scope, call, scope), is_certain=True) if form else None


def is_context_decorator(node: ast.expr, scope: Scope) -> bool:
    """A context manager from `contextlib`, which wraps a function in a `with`."""
    found = resolve(node, scope)
    if isinstance(found, Instance):
        inherits = External("contextlib.ContextDecorator") in lineage(found.of)
        return inherits and member(found.of, "__call__") is None
    if not (isinstance(found, Value) and isinstance(found.node, ast.Call)):
        return False
    maker = resolve(found.node.func, found.scope)
    stack = decorator_names(maker.scope) if isinstance(maker, Defined) else []
    return stack == ["contextlib.contextmanager"]


def _context_decorator(node: ast.expr, scope: Scope) -> Delegate | None:
    if not is_context_decorator(node, scope):
        return None
    if swallows(node, scope):
        lost = obstacle_at(node, scope, "may swallow an error")
        return Delegate(Effect(result=Result(ANY, ANY, lost)), is_typed=False)
    return Delegate(IDENTITY)


def unread_module(node: ast.expr, scope: Scope) -> str | None:
    """The package behind a decorator, if it is neither in the project nor found as installed."""
    while isinstance(node, ast.Call):
        node = node.func
    name = external_name(node, scope)
    return name.partition(".")[0] if name and not is_standard(name) else None
