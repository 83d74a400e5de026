"""Classes whose instances store a function and call it."""

import ast
from dataclasses import dataclass, replace

from paramspec_lint.analysis import annotations, evidence, types, usage
from paramspec_lint.analysis.decorators import returned_values
from paramspec_lint.analysis.evidence import Evidence, evidence_for
from paramspec_lint.analysis.exits import flow_of
from paramspec_lint.analysis.facts import Obstacle, obstacle
from paramspec_lint.analysis.forms import Declared
from paramspec_lint.analysis.forwarding import IsSubject, Route, wrapper_roles
from paramspec_lint.analysis.helpers import declared_call, outer_effect
from paramspec_lint.analysis.names import attribute_stores, is_call_to, without_cast
from paramspec_lint.analysis.narrowing import Trait
from paramspec_lint.analysis.scopes import Scope, Use
from paramspec_lint.analysis.site import Kind, Site
from paramspec_lint.analysis.tracking import only_value
from paramspec_lint.analysis.wrappers import analyse_wrapper
from paramspec_lint.syntax import tree


@dataclass(frozen=True)
class Binder:
    """A `__get__` that binds the instance as the first argument."""

    scope: Scope
    gives_itself: bool
    """Looked up on the class, it returns `self`."""
    keeps_attributes: bool


@dataclass(frozen=True)
class Carrier:
    initialiser: Scope
    stored_uses: tuple[Use, ...]
    """Every read of the attribute that holds the function."""
    binder: Binder | None


def _method(cls: Scope, name: str) -> Scope | None:
    nodes = [binding.node for binding in cls.bindings.get(name, [])]
    is_plain = len(nodes) == 1 and isinstance(nodes[0], tree.Function)
    return cls.child(nodes[0]) if is_plain and isinstance(nodes[0], tree.Function) else None


def class_site(cls: Scope) -> Site | None:
    initialiser, call = _method(cls, "__init__"), _method(cls, "__call__")
    if not (
        initialiser and call and initialiser.receiver and call.receiver and call.arguments.vararg
    ):
        return None
    for subject in tree.positional(initialiser.arguments)[1:]:
        if (attribute := _stored_as(subject, initialiser)) and _is_for_functions(
            initialiser, subject
        ):
            return _site(cls, initialiser, call, subject, attribute)
    return None


def _is_for_functions(initialiser: Scope, subject: ast.arg) -> bool:
    found = evidence_for(initialiser, subject)
    is_first = tree.positional(initialiser.arguments)[1] is subject
    is_descriptor = "__get__" in initialiser.outer.bindings
    return found is Evidence.DECORATOR or (bool(found) and (is_first or is_descriptor))


def _stored_as(subject: ast.arg, initialiser: Scope) -> str | None:
    for node in initialiser.statements:
        if isinstance(node, ast.Assign | ast.AnnAssign) and tree.is_name(node.value, subject.arg):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if isinstance(target, ast.Attribute) and _is_self(target.value, initialiser):
                return target.attr
    uses = initialiser.uses(subject.arg)
    copied = any(
        is_call_to(scope.parents[use], scope, "functools.update_wrapper") for use, scope in uses
    )
    return "__wrapped__" if copied else None


def _is_self(node: ast.expr, scope: Scope) -> bool:
    owner = scope.owner(node.id) if isinstance(node, ast.Name) else None
    return bool(owner and owner.receiver and tree.is_name(node, owner.receiver.arg))


def _reads(attribute: str) -> IsSubject:
    def test(node: ast.expr, scope: Scope) -> bool:
        node, scope = only_value(node, scope)
        return (
            isinstance(node, ast.Attribute)
            and node.attr == attribute
            and _is_self(node.value, scope)
        )

    return test


def _site(
    cls: Scope, initialiser: Scope, call: Scope, subject: ast.arg, attribute: str
) -> Site | None:
    wrapper = analyse_wrapper(wrapper_roles(call, _reads(attribute), skip=1))
    if all(forward.route is Route.OPAQUE for forward in wrapper.forwards):
        return None
    effect = outer_effect(wrapper)
    if wrapper.roles.named and not effect.parameters.obstacle:
        reason = obstacle(wrapper.roles.named[0], call, "is named apart from the other arguments")
        effect = replace(effect, parameters=replace(effect.parameters, obstacle=reason))
    barrier = evidence.other_values(initialiser, subject) or _replaced(
        initialiser, subject, attribute
    )
    effect = replace(effect, barrier=barrier)
    declared = Declared(annotations.parameter_type(initialiser, subject), declared_call(call))
    uses = tuple(
        (node, scope)
        for scope in cls.family
        for node in scope.nodes(ast.Attribute)
        if node.attr == attribute and isinstance(node.ctx, ast.Load) and _is_self(node.value, scope)
    )
    binder = _binder(cls, attribute) if effect.parameters.unchanged else None
    return Site(
        Kind.CLASS,
        cls,
        effect,
        declared,
        declared,
        subject,
        forwarder=wrapper,
        carrier=Carrier(initialiser, uses, binder),
        blocker=_cannot_be_generic(cls, declared),
    )


def _replaced(initialiser: Scope, subject: ast.arg, attribute: str) -> Obstacle | None:
    for binding in initialiser.all_bindings_of(subject.arg)[1:]:
        return obstacle(
            initialiser.statement_of(binding.node) or subject, initialiser, "replaces the function"
        )
    for value, method in attribute_stores(initialiser.outer, attribute):
        if method is not initialiser or not tree.is_name(value, subject.arg):
            return obstacle(value or method.definition, method, "replaces the stored function")
    return None


def _cannot_be_generic(cls: Scope, declared: Declared) -> Obstacle | None:
    assert isinstance(cls.node, ast.ClassDef)
    for base in (*cls.node.bases, *(keyword.value for keyword in cls.node.keywords)):
        if not tree.is_name(base, "object"):
            return obstacle(base, cls, "is a base class, which `Generic` may not combine with")
    if tree.type_parameters(cls.node) or "__class_getitem__" in cls.bindings:
        return obstacle(cls.node, cls, "is generic already")
    for other in cls.module.scope.definitions():
        bases = other.node.bases if isinstance(other.node, ast.ClassDef) else []
        if any(tree.is_name(base, cls.name) for base in bases):
            if len(bases) > 1 or "__call__" in other.bindings:
                return obstacle(
                    other.definition, other, "is a subclass that the change could break"
                )
    for application in usage.applications_of(cls):
        if "__get__" in cls.bindings and {"staticmethod", "classmethod"} & {*application.above}:
            return obstacle(application.decorator, cls, "is applied to a class or static method")
    return None


def _binder(cls: Scope, attribute: str) -> Binder | None:
    getter = _method(cls, "__get__")
    parameters = tree.positional(getter.arguments) if getter else []
    if not getter or len(parameters) < 2 or getter.decorators or flow_of(getter).end:
        return None
    returns = annotations.return_type(getter)
    if not (types.is_loose(returns) or returns == types.ANY_FUNCTION):
        return None
    instance = parameters[1].arg
    unbound, ways = [], set()
    for value in returned_values(getter):
        if flow_of(getter).traits(value, instance) & {Trait.NONE, Trait.FALSY}:
            unbound.append(value)
        else:
            ways.add(_way_of_binding(value, getter, instance))
    if not ways or None in ways:
        return None
    has_more = any(not name.startswith("_") and name != attribute for name in _attribute_names(cls))
    gives_itself = bool(unbound) and all(_is_self(value, getter) for value in unbound)
    return Binder(getter, gives_itself, keeps_attributes=has_more and ways == {"MethodType"})


def _attribute_names(cls: Scope) -> set[str]:
    stored = (node for scope in cls.family for node in scope.nodes(ast.Attribute))
    return {*cls.bindings, *(node.attr for node in stored if isinstance(node.ctx, ast.Store))}


def _way_of_binding(value: ast.expr, getter: Scope, instance: str) -> str | None:
    call = without_cast(only_value(value, getter)[0], getter)
    if not (isinstance(call, ast.Call) and len(call.args) == 2 and not call.keywords):
        return None
    target = call.args[0]
    is_call = isinstance(target, ast.Attribute) and target.attr == "__call__"
    receiver = target.value if isinstance(target, ast.Attribute) and is_call else target
    if not (_is_self(receiver, getter) and tree.is_name(call.args[1], instance)):
        return None
    if is_call_to(call, getter, "types.MethodType") and not is_call:
        return "MethodType"
    names = ("functools.partial", "types.MethodType")
    return "partial" if any(is_call_to(call, getter, name) for name in names) else None
