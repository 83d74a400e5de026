"""What a type checker will know of the other decorators that one is built from."""

import ast
from typing import NamedTuple

from paramspec_lint.analysis.code import annotations, imports, signatures
from paramspec_lint.analysis.code.calls import may_decorate
from paramspec_lint.analysis.code.names import Defined, decorator_names, external_name, resolve
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import only_value
from paramspec_lint.analysis.experiments.interpreter import Interpreter
from paramspec_lint.analysis.interpreter import variables
from paramspec_lint.analysis.interpreter.values import Value, Wrapped
from paramspec_lint.fix.decorating.site import Site, Sites
from paramspec_lint.index.locating import is_standard
from paramspec_lint.model import forms, standard, types
from paramspec_lint.model.effects import Attribute, Obstacle
from paramspec_lint.source import tree

# Older mypy loses the type variables of a generic function under `partial`.
_UNTYPED = {*standard.CACHES, "functools.partial"}


class Delegate(NamedTuple):
    is_typed: bool = True
    """A checker will know its effect too."""
    is_certain: bool = True
    """It is known to be a decorator."""
    is_for_functions: bool = True
    """False if it would take any other object as well."""
    attributes: tuple[Attribute, ...] = ()
    is_whole: bool = False
    """Its own body makes it `F -> F`."""
    veto: Obstacle | None = None
    """A use of it that rules out the parameters, whatever its body does."""
    obstacle: Obstacle | None = None
    """What rules out any form that is built on it."""


def delegate(through: Scope | str, asking: Scope, sites: Sites) -> Delegate:
    if isinstance(through, str):
        is_typed, is_certain = through not in _UNTYPED, through != "functools.partial"
        return Delegate(
            is_typed,
            is_certain,
            is_whole=through not in {*standard.CACHES, *standard.CONTEXT_MANAGERS},
        )
    # `super()` reaches one method, whatever the subclasses do.
    is_super = through.receiver and any(scope.name == through.name for scope in asking.chain())
    site = sites.alone(through) if is_super else sites.at(through)
    if site and site.constrained_variable:
        return Delegate(is_typed=False, obstacle=site.constrained_variable)
    if site and not site.is_overloaded and (site.can_improve or not site.effect.obstacle):
        return _of_a_site(site, asking)
    named = (p.arg for p in tree.named_parameters(through.arguments))
    given = (signatures.form_when_given(through, name) for name in named)
    made = signatures.form_made_by(through)
    form = made or next(filter(None, given), None)
    if form is None:
        return Delegate(is_typed=False, is_certain=False, is_for_functions=False)
    # Many a `T -> T` has nothing to do with functions.
    is_for_functions = not form.is_whole or annotations.is_bound_to_callable(form.takes, through)
    return Delegate(
        _is_read(through), is_for_functions or bool(made), is_for_functions, is_whole=form.is_whole
    )


def _of_a_site(site: Site, asking: Scope) -> Delegate:
    module, effect = site.scope.module, site.effect
    if module.index.is_installed(module.path):
        is_typed = _is_read(site.scope) and not site.can_improve
    else:
        is_typed = not site.can_improve or (site.is_certain and not site.edit_obstacle)
    # A Protocol is of its own module.
    is_typed &= not effect.attributes or module is asking.module
    is_typed &= not isinstance(site.scope.node, ast.Lambda)
    # The bound of its `F` can be written in its own module, though not in this one.
    is_foreign = effect.is_identity and not types.is_portable(site.declared.takes or types.ANY)
    takes_anything = effect.takes_anything and not forms.names_a_callable(site.declared.takes)
    return Delegate(
        is_typed,
        site.is_certain,
        not takes_anything,
        effect.attributes,
        site.form.is_whole or is_foreign,
        effect.parameters.obstacle,
    )


def _is_read(definition: Scope) -> bool:
    return definition.module.index.is_read_by_checkers(definition.module.path)


def delegates_in(value: Value, asking: Scope, sites: Sites) -> list[Delegate]:
    return [
        delegate(found, asking, sites) for atom in value.each(Wrapped) for found in atom.through
    ]


def may_give_a_decorator(returned: ast.expr, function: Scope) -> bool:
    """False unless the text shows where a decorator could come from, which spares running it."""
    node, scope = only_value(returned, function)
    if isinstance(node, ast.Lambda):
        return True
    if isinstance(node, ast.Call) and tree.last_name(node) == "partial":
        return True
    source = node
    while isinstance(source, ast.Call):
        source = source.func
    if isinstance(source, ast.Name) and source.id in function.bindings:
        bindings = function.bindings[source.id]
        made = (b.value for b in bindings if isinstance(b.value, ast.Call) and b.value is not node)
        is_defined = any(isinstance(b.node, tree.Function | ast.ClassDef) for b in bindings)
        if is_defined or any(_is_from_a_decorator(call, function) for call in made):
            return True
    return _is_from_a_decorator(source, scope)


def _is_from_a_decorator(source: ast.expr, scope: Scope) -> bool:
    while isinstance(source, ast.Call):
        source = source.func
    if imports.imported_definition(source, scope) or isinstance(resolve(source, scope), Defined):
        return may_decorate(source, scope)
    name = external_name(source, scope)
    return bool(name and (standard.is_decorator(name) or not is_standard(name)))


def keeps_its_type(function: Scope) -> bool:
    """Whether none of a function's decorators changes its signature."""
    named = zip(function.decorators, decorator_names(function), strict=True)
    others = [node for node, name in named if name not in standard.FAITHFUL]
    return not others or variables.keeps_its_type(Interpreter(function), function, others)


def unread_module(node: ast.expr, scope: Scope) -> str | None:
    """The package behind a decorator, if it is neither in the project nor found as installed."""
    while isinstance(node, ast.Call):
        node = node.func
    name = external_name(node, scope)
    return name.partition(".")[0] if name and not is_standard(name) else None
