"""Decorators that other decorators are built from: the project's and the standard library's."""

import ast
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from paramspec_lint.analysis.code import calls
from paramspec_lint.analysis.code.exits import swallows
from paramspec_lint.analysis.code.names import (
    Defined,
    External,
    Instance,
    Value,
    is_call_to,
    lineage,
    member,
    resolve,
)
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.forwarding import escapes
from paramspec_lint.analysis.forwarding.facts import IDENTITY, Effect, Parameters, Result, obstacle
from paramspec_lint.analysis.sites import forms
from paramspec_lint.analysis.sites.registrars import gives_back
from paramspec_lint.analysis.sites.site import Kind
from paramspec_lint.model import types
from paramspec_lint.model.types import ANY, P, R
from paramspec_lint.source import tree

if TYPE_CHECKING:
    from paramspec_lint.analysis.sites.site import Site

_DECORATORS = {
    **dict.fromkeys(
        (
            *("abc.abstractmethod", "typing.final", "typing.override", "typing.no_type_check"),
            *("atexit.register", "unittest.expectedFailure"),
        ),
        IDENTITY,
    ),
    "contextlib.contextmanager": Effect(
        result=Result(types.generic("Iterator", R), types.generic("ContextManager", R))
    ),
    "contextlib.asynccontextmanager": Effect(
        result=Result(types.generic("AsyncIterator", R), types.generic("AsyncContextManager", R))
    ),
}
_FACTORIES = frozenset(
    {
        *("functools.wraps", "warnings.deprecated", "typing.deprecated"),
        *("unittest.skip", "unittest.skipIf", "unittest.skipUnless"),
    }
)


@dataclass(frozen=True)
class Delegate:
    effect: Effect
    is_typed: bool = True
    """A checker will know this effect too."""
    is_certain: bool = True


def _site_at(function: Scope) -> "Site | None":
    # Sites are made of decorators that are made of other sites.
    from paramspec_lint.analysis.sites.search import site_at

    return site_at(function)


def _seen_from_outside(site: "Site", node: ast.expr, scope: Scope) -> Delegate:
    lost = obstacle(node, scope, "is a decorator that does not keep the whole signature")
    effect = Effect(barrier=lost) if site.effect.instance_of else forms.effect_of(site.form, lost)
    if site.effect.attributes and not site.effect.barrier:
        # Its Protocol says no more than its body does, and is not there before the first run.
        plain = forms.derive(site.effect, forms.Declared(site.declared.takes))
        effect = replace(forms.effect_of(plain, lost), attributes=site.effect.attributes)
        return Delegate(effect, is_typed=site.scope.module is scope.module)
    return Delegate(effect, site.is_certain and not site.blocker, site.is_certain)


def applied_by(call: ast.Call, argument: ast.expr, scope: Scope) -> Delegate | None:
    """What a call does to the function that is one of its arguments."""
    if is_call_to(call, scope, "functools.partial"):
        return _partial(call, argument, scope)
    if not isinstance(call.func, ast.Call) and (found := _instance(call, argument, scope)):
        return found
    if not isinstance(call.func, ast.Call) and (callee := _callee(call.func, scope)):
        site = _site_at(callee.scope)
        parameter = calls.parameter_for(argument, call, callee)
        if site and site.kind in (Kind.DECORATOR, Kind.OPTIONAL):
            is_subject = parameter is not None and parameter in (site.subject, site.alternative)
            return _seen_from_outside(site, call, scope) if is_subject else None
        # Nothing but this call shows that it is a decorator.
        if parameter and gives_back(callee.scope, parameter):
            return Delegate(IDENTITY, is_typed=False)
    if call.args == [argument] and not call.keywords:
        return decorator_behind(call.func, scope)
    return None


def _partial(call: ast.Call, argument: ast.expr, scope: Scope) -> Delegate | None:
    """`partial(fn, first)`, or `partial(run, fn)` with a forwarding helper."""
    if any(isinstance(given, ast.Starred) for given in call.args) or argument not in call.args:
        return None
    if call.args[0] is argument:
        keyword = obstacle(call.keywords[0], scope, escapes.SETS) if call.keywords else None
        return Delegate(Effect(Parameters((ANY,) * len(call.args[1:]), obstacle=keyword)), False)
    helper = _callee(call.args[0], scope)
    site = _site_at(helper.scope) if helper and not call.keywords else None
    if not (helper and site and site.kind is Kind.HELPER):
        return None
    own = calls.open_parameters(helper)
    fits = len(own) == len(call.args) - 1 and own[call.args.index(argument) - 1] is site.subject
    return Delegate(site.effect, is_typed=False) if fits else None


def _instance(call: ast.Call, argument: ast.expr, scope: Scope) -> Delegate | None:
    """An instance of a decorator class of this module that keeps the whole signature."""
    is_local = isinstance(call.func, ast.Name) and scope.owner(call.func.id) is scope.module.scope
    cls = (
        resolve(call.func, scope)
        if is_local and scope.module is scope.module.project.first
        else None
    )
    if not (isinstance(cls, Defined) and cls.scope.is_class and cls.scope.module is scope.module):
        return None
    site = _site_at(cls.scope)
    if not (site and site.carrier and site.effect.transparent) or site.blocker:
        return None
    given_to = calls.parameter_for(argument, call, Defined(site.carrier.initialiser, bound=True))
    fits = given_to is site.subject and site.form.takes == types.function(P, R)
    return Delegate(Effect(instance_of=cls.scope.name)) if fits else None


def _callee(node: ast.expr, scope: Scope) -> Defined | None:
    """Like `function_behind`, but a function may be under decorators that change nothing."""
    found = resolve(node, scope)
    if isinstance(found, Instance):
        found = member(found.of, "__call__")
    if not (isinstance(found, Defined) and found.scope.is_function):
        return None
    function = found.scope
    if calls.is_faithful(function):
        return found
    if function.memo.setdefault(_callee, None) is None:
        function.memo[_callee] = False  # While its own decorators are being looked at.
        applied = (decorator_behind(node, function.outer) for node in function.decorators)
        function.memo[_callee] = all(found and found.effect.transparent for found in applied)
    return found if function.memo[_callee] else None


def decorator_behind(node: ast.expr, scope: Scope, depth: int = 0) -> Delegate | None:
    """What an expression does to a function when it is used as a decorator."""
    if depth > 6:
        return None
    if isinstance(node, ast.Call):
        return _made_by(node, scope, depth)
    if isinstance(node, ast.Lambda):
        site = _site_at(scope.child(node))
        return Delegate(_seen_from_outside(site, node, scope).effect, False) if site else None
    found = resolve(node, scope)
    if isinstance(found, External):
        return Delegate(_DECORATORS[found.name]) if found.name in _DECORATORS else None
    if isinstance(found, Value):
        is_new = found.node is not node
        return decorator_behind(found.node, found.scope, depth + 1) if is_new else None
    return _with_arguments(node, scope, given=0) or _context_decorator(node, scope)


def _with_arguments(node: ast.expr, scope: Scope, given: int) -> Delegate | None:
    """A project function whose next positional argument, after `given`, is the function."""
    callee = _callee(node, scope)
    site = _site_at(callee.scope) if callee else None
    if not (callee and site and site.kind in (Kind.DECORATOR, Kind.OPTIONAL)):
        return None
    is_next = calls.open_parameters(callee)[given : given + 1] == [site.subject]
    return _seen_from_outside(site, node, scope) if is_next else None


def _made_by(call: ast.Call, scope: Scope, depth: int) -> Delegate | None:
    if is_call_to(call, scope, "functools.partial") and call.args:
        target, *given = call.args
        if any(isinstance(argument, ast.Starred) for argument in call.args):
            return None
        found = _with_arguments(target, scope, len(given))
        # Older mypy loses the type variables of a generic function under `partial`.
        return found and replace(found, is_typed=False)
    maker = resolve(call.func, scope)
    if isinstance(maker, External) and maker.name in _FACTORIES:
        return Delegate(IDENTITY)
    if tree.last_name(call.func) == "wraps" and not isinstance(maker, Defined):
        return Delegate(IDENTITY, is_typed=False)  # Libraries carry their own, under this name.
    if isinstance(maker, Value) and is_call_to(maker.node, maker.scope, "functools.partial"):
        assert isinstance(maker.node, ast.Call)
        target, *given = maker.node.args or [call]
        whole = ast.Call(target, [*given, *call.args], [*maker.node.keywords, *call.keywords])
        return _from_factory(ast.copy_location(whole, maker.node), maker.scope)
    if isinstance(maker, Defined) and maker.scope.is_class:
        return _with_arguments(call, scope, given=0) or _context_decorator(call, scope)
    return _from_factory(call, scope) or _context_decorator(call, scope)


def _from_factory(call: ast.Call, scope: Scope) -> Delegate | None:
    callee = _callee(call.func, scope)
    site = _site_at(callee.scope) if callee else None
    if not (callee and site and site.kind in (Kind.FACTORY, Kind.OPTIONAL)):
        return None
    for argument in calls.given_arguments(call) if site.kind is Kind.OPTIONAL else ():
        is_subject = calls.parameter_for(argument, call, callee) is site.subject
        if isinstance(argument, ast.Starred) or (
            is_subject and not isinstance(argument, ast.Constant)
        ):
            return None
    return _seen_from_outside(site, call, scope)


def is_context_decorator(node: ast.expr, scope: Scope) -> bool:
    """A context manager from `contextlib`, which wraps a function in a `with`."""
    found = resolve(node, scope)
    if isinstance(found, Instance):
        inherits = External("contextlib.ContextDecorator") in lineage(found.of)
        return inherits and member(found.of, "__call__") is None
    if not (isinstance(found, Value) and isinstance(found.node, ast.Call)):
        return False
    maker = resolve(found.node.func, found.scope)
    stack = maker.scope.decorators if isinstance(maker, Defined) else []
    return [tree.last_name(decorator) for decorator in stack] == ["contextmanager"]


def _context_decorator(node: ast.expr, scope: Scope) -> Delegate | None:
    if not is_context_decorator(node, scope):
        return None
    if swallows(node, scope):
        lost = obstacle(node, scope, "may swallow an error")
        return Delegate(Effect(result=Result(ANY, ANY, lost)), is_typed=False)
    return Delegate(IDENTITY)
