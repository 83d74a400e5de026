"""Attributes that a decorator sets on what it returns, and that callers rely on."""

import ast
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from paramspec_lint.analysis.code import annotations, calls, usage
from paramspec_lint.analysis.code.imports import without_cast
from paramspec_lint.analysis.code.names import Defined, decorator_names, is_call_to, resolve
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.experiments.runs import type_of
from paramspec_lint.model import standard, types
from paramspec_lint.model.effects import Attribute, Obstacle
from paramspec_lint.model.types import ANY, ANY_FUNCTION, Type
from paramspec_lint.source import tree


@dataclass(frozen=True)
class AttributeStore:
    name: str
    type: Type | None
    """None for `+=` with a whole number, which leaves the type as it is."""
    node: ast.expr
    scope: Scope
    on_wrapper: bool

    @property
    def is_conditional(self) -> bool:
        return any(isinstance(holder, ast.If) for holder in self.scope.ancestors(self.node))


def stores_on(name: str, owner: Scope, on_wrapper: bool, depth: int = 0) -> list[AttributeStore]:
    """Attributes set on a variable, also by a function that it is passed to."""
    found = []
    for use, scope in owner.uses(name):
        node: ast.expr = use
        while isinstance(holder := scope.parents[node], ast.Call):
            if without_cast(holder, scope) is not use:
                break
            node = holder
        call = calls.receiving_call(node, scope)
        if isinstance(holder, ast.Attribute) and isinstance(holder.ctx, ast.Store):
            kind = _stored_type(scope.parents[holder], scope)
            found.append(AttributeStore(holder.attr, kind, holder, scope, on_wrapper))
        elif call and tree.is_name(call.func, "setattr") and len(call.args) == 3:
            if call.args[0] is node and (key := tree.string_value(call.args[1])):
                found.append(
                    AttributeStore(key, _value_type(call.args[2], scope), call, scope, on_wrapper)
                )
        elif call and on_wrapper and depth == 0:
            callee = calls.function_behind(call.func, scope)
            if callee and (parameter := calls.parameter_for(node, call, callee)):
                found += stores_on(parameter.arg, callee.scope, on_wrapper, depth + 1)
    return [store for store in found if store.name.isidentifier()]


def only_value_of(name: str, decorator: Scope) -> ast.expr | None:
    """Return what a decorator assigns to an attribute, if it does so just once."""
    values = [
        node.value
        for node in decorator.nodes(ast.Assign)
        if isinstance(node.targets[0], ast.Attribute) and node.targets[0].attr == name
    ]
    return values[0] if len(values) == 1 else None


def hidden_attribute(
    decorator: Scope, holders: Iterable[str], kept: Iterable[Attribute]
) -> Obstacle | None:
    """A sign that the function has attributes of its own, which a Protocol of `kept` would hide."""
    stores = (store for name in holders for store in stores_on(name, decorator, on_wrapper=False))
    known = {*standard.FUNCTION_ATTRIBUTES, *(a.name for a in kept), *(s.name for s in stores)}
    for use, scope in (use for name in sorted(holders) for use in decorator.uses(name)):
        holder = scope.parents[use]
        if isinstance(holder, ast.Attribute) and holder.attr not in known and holder.attr[0] != "_":
            return obstacle_at(holder, scope, "shows that it has attributes of its own")
    for application in usage.applications_of(decorator):
        if {*standard.CACHES, "functools.singledispatch"}.intersection(application.below):
            return usage.obstacle_in(application, decorator, "is on a function with attributes")
    return None


def _stored_type(statement: ast.AST, scope: Scope) -> Type | None:
    if isinstance(statement, ast.AugAssign):
        is_count = type_of(statement.value, scope) == types.Standard("int")
        return None if is_count else ANY
    return _value_type(statement.value, scope) if isinstance(statement, ast.Assign) else ANY


def _value_type(value: ast.expr, scope: Scope) -> Type:
    if isinstance(value, ast.Constant):
        return ANY if value.value is None else type_of(value, scope) or ANY
    if isinstance(value, ast.Lambda) or is_call_to(value, scope, "functools.partial"):
        return ANY_FUNCTION
    owner = scope.owner(value.id) if isinstance(value, ast.Name) else None
    if not (owner and isinstance(value, ast.Name)):
        return ANY
    found = resolve(value, scope)
    if isinstance(found, Defined) and found.scope.is_function:
        if set(decorator_names(found.scope)) <= {*standard.FAITHFUL, *standard.COPIES_METADATA}:
            return ANY_FUNCTION
    annotation = owner.bindings[value.id][0].annotation
    declared = annotations.read_annotation(annotation, owner) if annotation else ANY
    return ANY if types.variables(declared) else types.portable_part(declared)


def _is_asked_for(name: str, decorator: Scope) -> bool:
    tests = (call for call in decorator.nodes(ast.Call) if tree.is_name(call.func, "hasattr"))
    asked = (tree.string_value(call.args[-1]) for call in tests if call.args)
    return name in asked


def needed_attributes(
    decorator: Scope,
    stores: list[AttributeStore],
    inherited: tuple[Attribute, ...],
    wraps: list[bool],
) -> tuple[tuple[Attribute, ...], Obstacle | None]:
    """The attributes that the result's type must have, or what stands in the way of that.

    `inherited` come from other decorators, and `wraps` says of each result whether it is new.
    """
    uses = usage.attributes_used(decorator)
    used = {use.name for use in uses if use.is_on_result}
    retyped = {use.name for use in uses if use.is_stored}
    needed = {attribute.name: attribute.type for attribute in inherited}
    if (any(wraps) or inherited) and "__wrapped__" in used:
        needed["__wrapped__"] = ANY
    if "cache_info" in needed and "cache_parameters" in used:
        needed["cache_parameters"] = ANY_FUNCTION
    kinds: dict[str, set[Type | None]] = defaultdict(set)
    for store in stores:
        kinds[store.name].add(store.type)
    for store in stores:
        is_used = any(use.name == store.name for use in uses)
        if is_used or _is_offered(store, decorator, all(wraps)):
            if store.on_wrapper and not all(wraps):
                return (), obstacle_at(
                    store.node, store.scope, "is set on only some of the results"
                )
            known = kinds[store.name] - {None}
            is_settled = len(known) == 1 and store.name not in retyped
            needed[store.name] = (known.pop() if is_settled else None) or ANY
    found = [
        Attribute(n, kind) for n, kind in needed.items() if n not in standard.FUNCTION_ATTRIBUTES
    ]
    # Only a function that comes back as it is keeps what it had before.
    for use in uses if found or any(wraps) else (u for u in uses if u.is_on_plain_function):
        if use.may_be_a_namesake or (use.is_on_call and not (found or all(wraps))):
            continue
        if use.is_on_result and use.name not in {*needed, *standard.FUNCTION_ATTRIBUTES}:
            phrase = "uses an attribute that a plain function lacks"
            return (), usage.obstacle_using(use, decorator, phrase)
    if not found:
        return (), None
    # A Protocol is no function, so it must list those of a function's attributes that are used.
    found += [Attribute(name, ANY) for name in sorted(used & standard.CODE_ATTRIBUTES)]
    unfit = _unfit_for_a_protocol(decorator)
    return () if unfit else tuple(found), unfit


def _is_offered(store: AttributeStore, decorator: Scope, always_wraps: bool) -> bool:
    """Whether it is meant for callers. Anything else is a mark for a framework to find."""
    if store.name.startswith("_"):
        return False
    is_method = store.type == ANY_FUNCTION
    if not store.on_wrapper:
        is_made = decorator.outer.is_function or decorator.name == "__call__"
        return is_method and (is_made or bool(usage.applications_of(decorator)))
    # `if hasattr(fn, "calls"): return fn` shows that the attribute is meant to be there either way.
    is_always_there = always_wraps and not store.is_conditional
    return is_method or is_always_there or _is_asked_for(store.name, decorator)


def _unfit_for_a_protocol(decorator: Scope) -> Obstacle | None:
    index = decorator.module.index
    for application in usage.applications_of(decorator):
        path, (cls, _, name) = application.target.path, application.target.name.rpartition(".")
        if application.is_class or standard.UNBINDING.intersection(application.stack):
            phrase = "would need attributes on a class, class method or static method"
            return usage.obstacle_in(application, decorator, phrase)
        is_replaced = application.is_method and (
            index.overrides(path, cls, name) or index.is_inherited(path, cls, name)
        )
        if is_replaced or application.has_overloads:
            phrase = "would need attributes on a function that has overrides or overloads"
            return usage.obstacle_in(application, decorator, phrase)
    return None
