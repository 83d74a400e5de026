"""Find every site in a module."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import replace

from paramspec_lint.analysis import annotations, facts, leads, types
from paramspec_lint.analysis.classes import class_site
from paramspec_lint.analysis.evidence import Evidence, evidence_for
from paramspec_lint.analysis.exits import is_generator
from paramspec_lint.analysis.factories import decorator_site, factory_site
from paramspec_lint.analysis.facts import Obstacle, obstacle
from paramspec_lint.analysis.forms import Declared
from paramspec_lint.analysis.helpers import helper_site
from paramspec_lint.analysis.modules import Module
from paramspec_lint.analysis.names import Defined, member, overrides
from paramspec_lint.analysis.optional import optional_site
from paramspec_lint.analysis.registrars import registrar_site
from paramspec_lint.analysis.scopes import Scope, once_per_scope
from paramspec_lint.analysis.site import Kind, Site
from paramspec_lint.syntax import tree


def find_sites(module: Module, is_candidate: Callable[[ast.AST], bool]) -> Iterator[Site]:
    """Outer sites first. A function that one site annotates is never the start of another."""
    claimed: set[Scope] = set()
    for scope in module.scope.definitions:
        if scope in claimed or not is_candidate(scope.node) or _is_stub(scope):
            continue
        site = site_at(scope)
        if site and (site.is_certain or _has_namesakes_that_are(scope)):
            claimed |= site.claims
            yield site


def _is_stub(scope: Scope) -> bool:
    return scope.has_decorator("overload") or scope.module.hidden_from_checkers(scope.node)


def _has_namesakes_that_are(scope: Scope) -> bool:
    return any((site := own_site(other)) and site.is_certain for other in _namesakes(scope))


@once_per_scope
def site_at(scope: Scope) -> Site | None:
    """The site that starts at a function or class, in the light of others with its name."""
    site = own_site(scope)
    if site is None:
        return None
    if overloads := [other for other in _namesakes(scope) if other.has_decorator("overload")]:
        return _as_overloaded(scope, site, overloads)
    if isinstance(scope.node, ast.Lambda):
        return site
    site = replace(site, blocker=site.blocker or _type_comment(site) or _other_binding(scope))
    if clash := _overridden(site):
        site = replace(site, effect=replace(site.effect, barrier=clash))
    others = [other for other in _namesakes(scope) if other is not scope]
    return _agreeing_with(site, others) if others else site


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
    if isinstance(scope.node, ast.AsyncFunctionDef):
        return False
    values = [
        node.value for node in scope.statements if isinstance(node, ast.Return) and node.value
    ]
    kinds = ast.Name | ast.Call | ast.Lambda
    if not any(isinstance(branch, kinds) for value in values for branch in tree.branches(value)):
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


def _namesakes(scope: Scope) -> list[Scope]:
    """The definitions that a checker takes for variants of one function."""
    outer = scope.outer
    nodes = [binding.node for binding in outer.bindings.get(scope.name, [])]
    found = [outer.child(node) for node in nodes if isinstance(node, tree.Function)]
    return [other for other in found if not scope.module.hidden_from_checkers(other.node)]


def _other_binding(scope: Scope) -> Obstacle | None:
    if scope.is_function and scope.outer.is_class and not (scope.receiver or scope.decorators):
        return obstacle(scope.definition, scope, "is taken for a method; move it out of the class")
    for binding in scope.outer.bindings.get(scope.name, []):
        statement = binding.statement
        is_visible = not scope.module.hidden_from_checkers(statement)
        if is_visible and isinstance(statement, ast.Import | ast.ImportFrom | ast.Assign):
            if not isinstance(statement, ast.Assign) or scope.name not in tree.names_in(
                statement.value
            ):
                return obstacle(statement, scope, "gives the same name another value")
    return None


def _type_comment(site: Site) -> Obstacle | None:
    """One on a line of its own becomes annotations. Others are woven into the signature."""
    for scope in sorted(site.claims, key=lambda scope: scope.definition.lineno):
        line = annotations.type_comment_line(scope)
        if line and not annotations.is_convertible(scope, line):
            return Obstacle(line, f"the type comment on line {line} must become annotations first")
    return None


def _overridden(site: Site) -> Obstacle | None:
    """A method's type must hold for the subclasses too."""
    method = site.scope
    if not method.receiver or site.effect.barrier:
        return None
    for other in overrides(method.outer, method.name):
        theirs = own_site(other) if other.is_function else None
        is_abstract = not any(isinstance(node, ast.Return) for node in other.statements)
        if not is_abstract and not (theirs and theirs.form == site.form):
            return obstacle(other.definition, other, "overrides it in another way")
    base = member(method.outer, method.name, inherited=True)
    theirs = own_site(base.scope) if isinstance(base, Defined) and base.scope.is_function else None
    if (
        theirs
        and theirs.can_improve
        and theirs.scope.module is not method.module
        and theirs.form != site.form
    ):
        return obstacle(theirs.scope.definition, theirs.scope, "is overridden here in another way")
    return None


def _agreeing_with(site: Site, others: list[Scope]) -> Site:
    """A checker reads one variant, and any of them may be the one that runs."""
    clash = obstacle(others[0].definition, others[0], "defines the same name in another way")
    variants = [own_site(other) for other in others]
    if not all(v and (v.kind, v.declared) == (site.kind, site.declared) for v in variants):
        return replace(site, effect=replace(site.effect, barrier=clash))
    everyone = sorted([site, *filter(None, variants)], key=lambda v: v.scope.definition.lineno)
    effect = facts.join([variant.effect for variant in everyone], clash)
    names = {ast.dump(variant.scope.arguments) for variant in everyone}
    is_alike = len(names) == 1 and site.kind is not Kind.OPTIONAL
    return replace(site, effect=effect, blocker=site.blocker or (None if is_alike else clash))


def _as_overloaded(scope: Scope, site: Site, overloads: list[Scope]) -> Site:
    """The author's overloads are the last word, and say what the function does for others."""
    declared = Declared()
    for stub in reversed(overloads) if site.kind is Kind.OPTIONAL and site.subject else ():
        for parameter in tree.named_parameters(stub.arguments):
            takes = annotations.parameter_type(stub, parameter)
            is_function = isinstance(takes, types.Variable) or types.arguments_of(takes, "Callable")
            is_variadic = site.subject is scope.arguments.vararg
            if site.subject and is_function and (is_variadic or parameter.arg == site.subject.arg):
                declared = Declared(takes, annotations.return_type(stub))
    final = replace(site.effect, barrier=obstacle(scope.definition, scope, "has overloads"))
    return replace(site, effect=final, seen=declared, declared=declared, is_overloaded=True)
