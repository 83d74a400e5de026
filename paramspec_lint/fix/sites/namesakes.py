"""Other definitions of a site's name, for which its type must hold too."""

import ast
from dataclasses import replace

from paramspec_lint.analysis.code import annotations
from paramspec_lint.analysis.code.names import Defined, definition_at, member
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.signatures import call_of
from paramspec_lint.fix.decorating.site import Site, Sites
from paramspec_lint.fix.kinds.kind import Kind
from paramspec_lint.model import effects, types
from paramspec_lint.model.effects import Obstacle
from paramspec_lint.model.forms import Declared
from paramspec_lint.source import tree


def namesakes(scope: Scope) -> list[Scope]:
    """The definitions that a checker takes for variants of one function."""
    outer = scope.outer
    nodes = [binding.node for binding in outer.bindings.get(scope.name, [])]
    found = [outer.child(node) for node in nodes if isinstance(node, tree.Function)]
    return [other for other in found if not scope.module.hidden_from_checkers(other.node)]


def other_binding(scope: Scope) -> Obstacle | None:
    if scope.is_function and scope.outer.is_class and not (scope.receiver or scope.decorators):
        return obstacle_at(
            scope.definition, scope, "is taken for a method; move it out of the class"
        )
    if scope.name == "__new__" and scope.outer.is_class:
        phrase = "may return only an instance under mypy; make the class a function"
        return obstacle_at(scope.definition, scope, phrase)
    for binding in scope.outer.bindings.get(scope.name, []):
        if scope.module.hidden_from_checkers(binding.statement):
            continue
        match binding.statement:
            case ast.Assign(_, value) if scope.name in tree.names_in(value):
                pass
            case ast.Import() | ast.ImportFrom() | ast.Assign() | ast.ClassDef() as other:
                if other is not scope.node:
                    return obstacle_at(other, scope, "gives the same name another value")
    return None


def overridden(site: Kind, sites: Sites) -> Obstacle | None:
    """A method's type must hold for the subclasses too, and fit that of the method above it."""
    method, cls = site.scope, site.scope.outer
    if not method.receiver or site.effect.obstacle or not site.can_improve:
        return None
    for symbol in method.module.index.overrides(
        method.module.path, cls.qualified_name, method.name
    ):
        other = definition_at(symbol, method)
        if other is None:
            return obstacle_at(method.definition, method, f"is replaced in `{symbol.name}`")
        theirs = sites.alone(other) if other.is_function else None
        is_abstract = not any(isinstance(node, ast.Return) for node in other.statements)
        if not is_abstract and not (theirs and _is_alike(theirs, site)):
            return obstacle_at(other.definition, other, "overrides it in another way")
    base = member(cls, method.name, inherited=True)
    if not (isinstance(base, Defined) and base.scope.is_function):
        return None
    alone, final = sites.alone(base.scope), sites.at(base.scope)
    if alone and final and final.effect.obstacle and method.mentions("super("):
        return final.effect.obstacle if alone.can_improve else None
    return None


def _is_alike(first: Site, second: Site) -> bool:
    """Whether two forms differ only in the names of their variables."""

    def shape(site: Site) -> tuple[types.Type, ...]:
        sides = site.form.takes, site.form.gives
        names = {v: types.Variable(str(n)) for n, v in enumerate(types.variables(*sides))}
        return tuple(types.substitute(side, names) for side in sides)

    return shape(first) == shape(second)


def agreeing_with(site: Kind, others: list[Scope], sites: Sites) -> Kind:
    """A checker reads one variant, and any of them may be the one that runs."""
    clash = obstacle_at(others[0].definition, others[0], "defines the same name in another way")
    variants = [sites.alone(other) for other in others]
    if not all(v and type(v) is type(site) and v.declared == site.declared for v in variants):
        return replace(site, effect=replace(site.effect, obstacle=site.effect.obstacle or clash))
    everyone = sorted([site, *filter(None, variants)], key=lambda v: v.scope.definition.lineno)
    effect = effects.join([variant.effect for variant in everyone], clash)
    names = {ast.dump(variant.scope.arguments) for variant in everyone if variant.scope.is_function}
    needs_overloads = site.makes_decorator and site.takes_function_in
    unfit = None if len(names) == 1 and not needs_overloads else clash
    return replace(site, effect=effect, edit_obstacle=site.edit_obstacle or unfit)


def as_overloaded(site: Kind, overloads: list[Scope]) -> Kind:
    """The author's overloads are the last word. Other decorators read them for themselves."""
    declared = Declared()
    for stub in reversed(overloads):
        gives = annotations.return_type(stub)
        if call_of(gives, stub) is not gives:
            declared = Declared(None, gives)
        for parameter in tree.named_parameters(stub.arguments):
            takes = annotations.parameter_type(stub, parameter)
            is_function = isinstance(takes, types.Variable) or types.arguments_of(takes, "Callable")
            if is_function and parameter.arg in (found.arg for found in site.takes_function_in):
                declared = Declared(takes, gives)
    site = replace(site, seen=declared, declared=declared, is_overloaded=True)
    has_overloads = obstacle_at(site.scope.definition, site.scope, "has overloads")
    reason = site.constrained_variable or has_overloads
    return replace(site, effect=replace(site.effect, obstacle=reason))
