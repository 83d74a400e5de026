"""Classes whose instances store a function and call it."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace

from paramspec_lint.analysis.code import annotations, usage
from paramspec_lint.analysis.code.names import (
    Defined,
    attribute_stores,
    is_call_to,
    resolve,
)
from paramspec_lint.analysis.code.scopes import Scope, Use
from paramspec_lint.analysis.code.tracking import only_value
from paramspec_lint.analysis.forwarding.facts import Obstacle, obstacle
from paramspec_lint.analysis.forwarding.routes import IsSubject, Route, wrapper_roles
from paramspec_lint.analysis.forwarding.wrappers import analyse_wrapper
from paramspec_lint.analysis.sites import evidence
from paramspec_lint.analysis.sites.descriptors import Binder, binder_of, is_self, method_of
from paramspec_lint.analysis.sites.evidence import Evidence, evidence_for
from paramspec_lint.analysis.sites.forms import Declared
from paramspec_lint.analysis.sites.helpers import declared_call, outer_effect
from paramspec_lint.analysis.sites.site import Kind, Site
from paramspec_lint.model import types
from paramspec_lint.source import hints, tree


@dataclass(frozen=True)
class Carrier:
    initialiser: Scope
    stored_uses: tuple[Use, ...]
    """Every read of the attribute that holds the function, and every call of `self`."""
    annotations: tuple[Use, ...]
    """Those on that attribute which repeat the parameter's, or say nothing."""
    binder: Binder | None


def class_site(cls: Scope) -> Site | None:
    initialiser, call = method_of(cls, "__init__"), method_of(cls, "__call__")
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
    is_likely = bool(found) or (hints.names_a_function(subject.arg) and not subject.annotation)
    return found is Evidence.DECORATOR or (is_likely and (is_first or is_descriptor))


def _stored_as(subject: ast.arg, initialiser: Scope) -> str | None:
    for node in initialiser.statements:
        if isinstance(node, ast.Assign | ast.AnnAssign) and tree.is_name(node.value, subject.arg):
            target = tree.targets_of(node)[0]
            if isinstance(target, ast.Attribute) and is_self(target.value, initialiser):
                return target.attr
    uses = initialiser.uses(subject.arg)
    copied = any(
        is_call_to(scope.parents[use], scope, "functools.update_wrapper") for use, scope in uses
    )
    return "__wrapped__" if copied else None


def _reads(attribute: str) -> IsSubject:
    def test(node: ast.expr, scope: Scope) -> bool:
        node, scope = only_value(node, scope)
        return (
            isinstance(node, ast.Attribute)
            and node.attr == attribute
            and is_self(node.value, scope)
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
    uses: tuple[Use, ...] = tuple(
        (node, scope)
        for scope in cls.family
        for node in scope.nodes(ast.Attribute)
        if node.attr == attribute and isinstance(node.ctx, ast.Load) and is_self(node.value, scope)
    )
    # The instance is called like the function, so such calls need the same care.
    uses += tuple(
        (node.func, scope)
        for scope in cls.family
        for node in scope.nodes(ast.Call)
        if is_self(node.func, scope)
    )
    binder = binder_of(cls, attribute) if effect.parameters.unchanged else None
    return Site(
        Kind.CLASS,
        cls,
        effect,
        declared,
        declared,
        subject,
        forwarder=wrapper,
        carrier=Carrier(initialiser, uses, tuple(_annotations_of(attribute, initialiser)), binder),
        blocker=_cannot_be_generic(cls),
    )


def _annotations_of(attribute: str, initialiser: Scope) -> Iterator[Use]:
    own = [
        annotations.parameter_type(initialiser, p) for p in tree.positional(initialiser.arguments)
    ]
    for scope in (initialiser.outer, initialiser):
        for node in scope.statements:
            if isinstance(node, ast.AnnAssign) and tree.last_name(node.target) == attribute:
                declared = annotations.read_annotation(node.annotation, scope)
                if types.is_loose(declared) or declared in (*own, types.ANY_FUNCTION):
                    yield node.annotation, scope


def _replaced(initialiser: Scope, subject: ast.arg, attribute: str) -> Obstacle | None:
    for binding in initialiser.all_bindings_of(subject.arg)[1:]:
        return obstacle(
            initialiser.statement_of(binding.node) or subject, initialiser, "replaces the function"
        )
    for value, method in attribute_stores(initialiser.outer, attribute):
        if method is not initialiser or not tree.is_name(value, subject.arg):
            return obstacle(value or method.definition, method, "replaces the stored function")
    return None


def _is_plain(base: ast.expr, cls: Scope) -> bool:
    """A class of the project with no bases, no metaclass and nothing to override."""
    found = resolve(base, cls.outer)
    if not (isinstance(found, Defined) and isinstance(found.scope.node, ast.ClassDef)):
        return False
    special = {
        "__call__",
        "__get__",
        "__class_getitem__",
        "__init_subclass__",
    } & found.scope.bindings.keys()
    node = found.scope.node
    return not (node.bases or node.keywords or special or tree.type_parameters(node))


def _cannot_be_generic(cls: Scope) -> Obstacle | None:
    assert isinstance(cls.node, ast.ClassDef)
    for keyword in cls.node.keywords:
        return obstacle(keyword, cls, "may not combine with `Generic`")
    for base in cls.node.bases:
        if not (tree.is_name(base, "object") and len(cls.node.bases) == 1) and not _is_plain(
            base, cls
        ):
            return obstacle(base, cls, "is a base class, which `Generic` may not combine with")
    if tree.type_parameters(cls.node) or "__class_getitem__" in cls.bindings:
        return obstacle(cls.node, cls, "is generic already")
    for other in cls.module.scope.definitions:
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
