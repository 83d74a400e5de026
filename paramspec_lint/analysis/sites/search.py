"""Find every site in a module."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from paramspec_lint.analysis.code import annotations
from paramspec_lint.analysis.code.exits import is_generator
from paramspec_lint.analysis.code.modules import Module
from paramspec_lint.analysis.code.scopes import Scope, once_per_scope
from paramspec_lint.analysis.forwarding.facts import Obstacle
from paramspec_lint.analysis.sites import leads
from paramspec_lint.analysis.sites.classes import class_site
from paramspec_lint.analysis.sites.evidence import Evidence, evidence_for
from paramspec_lint.analysis.sites.factories import decorator_site, factory_site
from paramspec_lint.analysis.sites.helpers import helper_site
from paramspec_lint.analysis.sites.namesakes import (
    agreeing_with,
    as_overloaded,
    namesakes,
    other_binding,
    overridden,
)
from paramspec_lint.analysis.sites.optional import optional_site
from paramspec_lint.analysis.sites.registrars import registrar_site
from paramspec_lint.analysis.sites.site import Kind, Site
from paramspec_lint.model import types
from paramspec_lint.source import hints, tree, triage

_CALLED_BY_AT = ("__call__", "__new__")


def find_sites(module: Module, use_triage: bool = True) -> Iterator[Site]:
    """Outer sites first. A function that one site annotates is never the start of another."""
    claimed: set[Scope] = set()
    for scope in module.scope.definitions:
        if use_triage and not triage.is_candidate(scope.node, scope.statements):
            continue
        if scope in claimed or _is_stub(scope):
            continue
        site = site_at(scope)
        if site and (site.is_certain or _has_certain_namesakes(scope)):
            claimed |= site.claims
            yield site


def _is_stub(scope: Scope) -> bool:
    return scope.has_decorator("overload") or scope.module.hidden_from_checkers(scope.node)


def _has_certain_namesakes(scope: Scope) -> bool:
    return any((site := own_site(other)) and site.is_certain for other in namesakes(scope))


@once_per_scope
def site_at(scope: Scope) -> Site | None:
    """The site that starts at a function or class, in the light of others with its name."""
    site = own_site(scope)
    if site is None:
        return None
    if overloads := [other for other in namesakes(scope) if other.has_decorator("overload")]:
        return as_overloaded(scope, site, overloads)
    if isinstance(scope.node, ast.Lambda):
        return site
    site = replace(site, blocker=site.blocker or _type_comment(site) or other_binding(scope))
    if clash := overridden(site, own_site):
        site = replace(site, effect=replace(site.effect, barrier=clash))
    others = [other for other in namesakes(scope) if other is not scope]
    return agreeing_with(site, others, own_site) if others else site


@once_per_scope
def own_site(scope: Scope) -> Site | None:
    """The site that one definition makes, taken alone."""
    if scope.is_class:
        return class_site(scope)
    subjects, is_factory = leads.possible_subjects(scope), bool(leads.may_be_a_factory(scope))
    if (subjects or is_factory) and not _may_return_a_function(scope):
        subjects, is_factory = [], False
    if subjects and (registrar := registrar_site(scope)):
        return registrar
    sites = list(_reached_directly(scope, subjects))
    best = max(sites, key=_merit, default=None)
    if best and best.is_certain and (best.kind is Kind.OPTIONAL or not best.effect.barrier):
        return best
    factory = factory_site(scope) if is_factory else None
    if factory and not (
        best and factory.effect.barrier and (best.is_certain or not factory.decorators)
    ):
        return factory
    if scope.arguments.vararg and not (best and best.is_certain):
        helpers = (helper_site(scope, subject) for subject in tree.positional(scope.arguments))
        return next(filter(None, helpers), best)
    return best


def _may_return_a_function(scope: Scope) -> bool:
    is_protocol_method = hints.is_special(scope.name) and scope.name not in _CALLED_BY_AT
    if isinstance(scope.node, ast.AsyncFunctionDef) or is_protocol_method:
        return False
    branches = (branch for value in scope.return_values for branch in tree.branches(value))
    if not any(isinstance(branch, ast.Name | ast.Call | ast.Lambda) for branch in branches):
        return False
    is_function = any(
        types.is_loose(option)
        or types.arguments_of(option, "Callable")
        or isinstance(option, types.Variable)
        for option in types.members(annotations.return_type(scope) or types.ANY)
    )
    return is_function and not is_generator(scope)


def _reached_directly(scope: Scope, subjects: list[ast.arg]) -> Iterator[Site]:
    for subject in subjects:
        site = optional_site(scope, subject) if _is_tested(scope, subject) else None
        if (
            not site
            and subject is not scope.arguments.vararg
            and (found := evidence_for(scope, subject))
        ):
            site = decorator_site(scope, subject, found)
        if site:
            yield site


def _is_tested(scope: Scope, subject: ast.arg) -> bool:
    return scope.mentions("if") and any(
        subject.arg in tree.names_in(test) for test in scope.conditions
    )


def _merit(site: Site) -> tuple[bool, ...]:
    """Of a function's parameters, the decorated one is that whose type comes through."""
    effect = site.effect
    assert site.subject is not None
    return (
        site.is_certain,
        site.kind is Kind.OPTIONAL,
        evidence_for(site.scope, site.subject) is Evidence.DECORATOR,
        not effect.barrier,
        types.R in types.variables(effect.result.gives),
        not effect.parameters.obstacle,
    )


def _type_comment(site: Site) -> Obstacle | None:
    """One on a line of its own becomes annotations. Others are woven into the signature."""
    for scope in sorted(site.claims, key=lambda scope: scope.definition.lineno):
        line = annotations.type_comment_line(scope)
        if line and not annotations.is_convertible(scope, line):
            return Obstacle(line, f"the type comment on line {line} must become annotations first")
    return None
