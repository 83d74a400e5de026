"""Find every site in a module, by asking each kind in turn."""

import ast
import importlib
import pkgutil
from collections.abc import Iterator
from dataclasses import replace

from paramspec_lint.analysis.code import annotations, usage
from paramspec_lint.analysis.code.scopes import Module, Scope, once_per_scope, position
from paramspec_lint.analysis.code.signatures import overloads_of
from paramspec_lint.analysis.interpreter.machine import GaveUpError
from paramspec_lint.fix import kinds
from paramspec_lint.fix.decorating.evidence import is_handed_out
from paramspec_lint.fix.kinds.kind import KINDS, Kind
from paramspec_lint.fix.sites import namesakes
from paramspec_lint.fix.sites.callers import suited_to_callers
from paramspec_lint.fix.sites.plans import suited_to_checkers
from paramspec_lint.model import forms
from paramspec_lint.model.effects import Obstacle
from paramspec_lint.model.options import Options

_MOST_STATEMENTS_OF_A_GUESS = 20

for _module in pkgutil.iter_modules(kinds.__path__):
    importlib.import_module(f"{kinds.__name__}.{_module.name}")


class _SiteSearch:
    def at(self, scope: Scope) -> Kind | None:
        return _site_at(scope)

    def alone(self, scope: Scope) -> Kind | None:
        return _own_site(scope)


SITES = _SiteSearch()


def candidates_in(module: Module) -> list[Scope]:
    found = (s for name in module.index.candidates(module.path) for s in module.find_all(name))
    return sorted(found, key=lambda scope: position(scope.node))


def find_sites(module: Module) -> Iterator[Kind]:
    """Outer sites first. A function that one site annotates is never the start of another."""
    claimed: set[Scope] = set()
    for scope in candidates_in(module):
        if scope in claimed or _is_stub(scope):
            continue
        site = _site_at(scope)
        if site and (site.is_certain or _has_certain_namesakes(scope)) and _is_seen(site):
            claimed |= site.claims
            if site.loses_everything:  # One finding speaks for the decorator inside it too.
                claimed.update(inner for inner in scope.definitions if _is_part_of(site, inner))
            yield site


def _is_part_of(outer: Kind, inner: Scope) -> bool:
    """Whether an inner function has nothing of its own to fix, and no other use."""
    targets = {application.target for application in outer.applications}
    applied = {application.target for application in usage.applications_of(inner)}
    site = _site_at(inner) if applied <= targets and (applied or is_handed_out(inner)) else None
    return site is not None and not (site.can_improve or site.false_param_spec)


def _is_stub(scope: Scope) -> bool:
    return scope.has_decorator("overload") or scope.module.hidden_from_checkers(scope.node)


def _is_seen(site: Kind) -> bool:
    """An inner function's type does not matter if the one that returns it hides it."""
    scope = site.scope
    if site.runs_function_in or not is_handed_out(scope):
        return not _is_only_used_locally(scope)
    outer = scope.outer
    declares_its_own = overloads_of(outer) or forms.keeps_parameters(annotations.return_type(outer))
    return not (declares_its_own or _is_only_used_locally(outer))


def _is_only_used_locally(inner: Scope) -> bool:
    """Return True if it stands in a function that is no site, and no `@` names it."""
    around = next((scope for scope in inner.outer.chain() if scope.is_function), None)
    if around is None or usage.applications_of(inner):
        return False
    site = _site_at(around)
    return site is None or not site.is_certain


def _has_certain_namesakes(scope: Scope) -> bool:
    return any((site := _own_site(s)) and site.is_certain for s in namesakes.namesakes(scope))


@once_per_scope
def _site_at(scope: Scope) -> Kind | None:
    """The site that starts at a function or class, in the light of others with its name."""
    site = _own_site(scope)
    if site is None or isinstance(scope.node, ast.Lambda):
        return site
    if overloads := overloads_of(scope):
        return namesakes.as_overloaded(site, overloads)
    unfit = site.edit_obstacle or _type_comment(site) or namesakes.other_binding(scope)
    site = replace(site, edit_obstacle=unfit)
    if clash := namesakes.overridden(site, SITES):
        site = replace(site, effect=replace(site.effect, obstacle=clash))
    others = [other for other in namesakes.namesakes(scope) if other is not scope]
    if others:
        site = namesakes.agreeing_with(site, others, SITES)
    site = suited_to_callers(site)
    if scope.module.index.is_installed(scope.module.path):
        return site
    # What is built on it must know if it is left for its casts.
    return suited_to_checkers(site, Options())


@once_per_scope
def _own_site(scope: Scope) -> Kind | None:
    if _is_an_ordinary_function(scope):
        return None
    found = []
    for kind in KINDS:
        if site := _detected(kind, scope):
            if site.is_settled:
                return site
            found.append(site)
    return max(found, key=lambda site: site.is_certain, default=None)


def _is_an_ordinary_function(scope: Scope) -> bool:
    """Return True if it is long, is never applied, and shows no wrapper. Running it is slow."""
    if not scope.is_function or len(scope.statements) <= _MOST_STATEMENTS_OF_A_GUESS:
        return False
    has_a_wrapper = any(each.is_function and each.arguments.vararg for each in scope.family)
    return not (has_a_wrapper or usage.applications_of(scope))


def _detected(kind: type[Kind], scope: Scope) -> Kind | None:
    try:
        return kind.detect(scope, SITES)
    except GaveUpError:
        return None  # If it is applied, one of the last kinds reports it as unknown.


def _type_comment(site: Kind) -> Obstacle | None:
    """One on a line of its own becomes annotations. Others are woven into the signature."""
    for scope in sorted(site.claims, key=lambda scope: scope.definition.lineno):
        line = annotations.type_comment_line(scope)
        if line and not annotations.is_convertible(scope, line):
            return Obstacle(line, f"the type comment on line {line} must become annotations first")
    return None
