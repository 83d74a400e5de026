"""Other definitions of a site's name, for which its type must hold too."""

import ast
from collections.abc import Callable
from dataclasses import replace

from paramspec_lint.analysis.code import annotations
from paramspec_lint.analysis.code.names import Defined, member, overrides
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.forwarding import facts
from paramspec_lint.analysis.forwarding.facts import Obstacle, obstacle
from paramspec_lint.analysis.sites.forms import Declared
from paramspec_lint.analysis.sites.site import Kind, Site
from paramspec_lint.model import types
from paramspec_lint.source import tree

SiteOf = Callable[[Scope], Site | None]


def namesakes(scope: Scope) -> list[Scope]:
    """The definitions that a checker takes for variants of one function."""
    outer = scope.outer
    nodes = [binding.node for binding in outer.bindings.get(scope.name, [])]
    found = [outer.child(node) for node in nodes if isinstance(node, tree.Function)]
    return [other for other in found if not scope.module.hidden_from_checkers(other.node)]


def other_binding(scope: Scope) -> Obstacle | None:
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


def overridden(site: Site, own_site: SiteOf) -> Obstacle | None:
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


def agreeing_with(site: Site, others: list[Scope], own_site: SiteOf) -> Site:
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


def as_overloaded(scope: Scope, site: Site, overloads: list[Scope]) -> Site:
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
