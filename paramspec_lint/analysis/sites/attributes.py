"""Attributes that a decorator sets on what it returns, and that callers rely on."""

import ast
from dataclasses import dataclass

from paramspec_lint.analysis.code import annotations, calls, usage
from paramspec_lint.analysis.code.evident import evident_type
from paramspec_lint.analysis.code.names import Defined, resolve, without_cast
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.forwarding.facts import Attribute, Obstacle, obstacle
from paramspec_lint.analysis.sites.evidence import FUNCTION_ATTRIBUTES
from paramspec_lint.model import types
from paramspec_lint.model.types import ANY, ANY_FUNCTION, Type
from paramspec_lint.source import hints, tree

_CODE_ATTRIBUTES = {"__code__", "__defaults__", "__globals__", "__closure__", "__kwdefaults__"}
_UNBINDING = {"staticmethod", "classmethod"}


@dataclass(frozen=True)
class Store:
    name: str
    type: Type | None
    """None for `+=` with a whole number, which leaves the type as it is."""
    node: ast.expr
    scope: Scope
    on_wrapper: bool

    @property
    def is_conditional(self) -> bool:
        return any(isinstance(holder, ast.If) for holder in self.scope.ancestors(self.node))


def stores_on(name: str, owner: Scope, on_wrapper: bool, depth: int = 0) -> list[Store]:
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
            found.append(Store(holder.attr, kind, holder, scope, on_wrapper))
        elif call and tree.is_name(call.func, "setattr") and len(call.args) == 3:
            if call.args[0] is node and (key := tree.string_value(call.args[1])):
                found.append(Store(key, _value_type(call.args[2], scope), call, scope, on_wrapper))
        elif call and on_wrapper and depth == 0:
            callee = calls.function_behind(call.func, scope)
            if callee and (parameter := calls.parameter_for(node, call, callee)):
                found += stores_on(parameter.arg, callee.scope, on_wrapper, depth + 1)
    return [store for store in found if store.name.isidentifier()]


def _stored_type(statement: ast.AST, scope: Scope) -> Type | None:
    if isinstance(statement, ast.AugAssign):
        is_count = evident_type(statement.value, scope) == types.Standard("int")
        return None if is_count else ANY
    return _value_type(statement.value, scope) if isinstance(statement, ast.Assign) else ANY


def _value_type(value: ast.expr, scope: Scope) -> Type:
    if isinstance(value, ast.Constant):
        return ANY if value.value is None else evident_type(value, scope) or ANY
    if isinstance(value, ast.Lambda):
        return ANY_FUNCTION
    owner = scope.owner(value.id) if isinstance(value, ast.Name) else None
    if not (owner and isinstance(value, ast.Name)):
        return ANY
    found = resolve(value, scope)
    if isinstance(found, Defined) and found.scope.is_function and not found.scope.decorators:
        return ANY_FUNCTION
    annotation = owner.bindings[value.id][0].annotation
    declared = annotations.read_annotation(annotation, owner) if annotation else ANY
    return ANY if types.variables(declared) else types.portable_part(declared)


def _is_in_use(decorator: Scope) -> bool:
    is_inner = decorator.outer.is_function
    return (
        is_inner
        or bool(usage.applications_of(decorator))
        or hints.names_a_decorator(decorator.name)
    )


def _is_asked_for(name: str, decorator: Scope) -> bool:
    tests = (call for call in decorator.nodes(ast.Call) if tree.is_name(call.func, "hasattr"))
    asked = (tree.string_value(call.args[-1]) for call in tests if call.args)
    return not name.startswith("_") and name in asked


def needed_attributes(
    decorator: Scope, stores: list[Store], always_wraps: bool, ever_wraps: bool
) -> tuple[tuple[Attribute, ...], Obstacle | None]:
    """The attributes that the result's type must have, or what stands in the way of that."""
    by_callers = usage.attributes_used(decorator) if stores or ever_wraps else []
    used = {node.attr for node in by_callers}
    wanted = {store.name for store in stores} | ({"__wrapped__"} if ever_wraps else set())
    used |= {n for n in wanted - FUNCTION_ATTRIBUTES if usage.reads_through_variables(decorator, n)}
    # `if hasattr(fn, "calls"): return fn` shows that the attribute is meant to be there either way.
    used |= {s.name for s in stores if s.on_wrapper and _is_asked_for(s.name, decorator)}
    retyped = {node.attr for node in by_callers if isinstance(node.ctx, ast.Store)}
    needed: dict[str, Type] = {"__wrapped__": ANY} if ever_wraps and "__wrapped__" in used else {}
    for store in stores:
        is_public = not store.name.startswith("_")
        is_offered = store.on_wrapper and always_wraps and not store.is_conditional
        # Anything else is a mark for a framework to find with getattr.
        is_method = store.type == ANY_FUNCTION and (store.on_wrapper or _is_in_use(decorator))
        if store.name in used or (is_public and (is_offered or is_method)):
            if store.on_wrapper and not always_wraps:
                return (), obstacle(store.node, store.scope, "is set on only some of the results")
            kinds = {other.type for other in stores if other.name == store.name} - {None}
            is_settled = len(kinds) == 1 and store.name not in retyped
            needed[store.name] = (kinds.pop() if is_settled else None) or ANY
    for node in by_callers if ever_wraps else ():
        if node.attr not in needed and node.attr not in FUNCTION_ATTRIBUTES:
            return (), obstacle(node, decorator, "uses an attribute that a plain function lacks")
    found = tuple(Attribute(n, kind) for n, kind in needed.items() if n not in FUNCTION_ATTRIBUTES)
    # A Protocol is no function, so it must list those of a function's attributes that are used.
    found += tuple(Attribute(name, ANY) for name in sorted(used & _CODE_ATTRIBUTES) if found)
    for application in usage.applications_through(decorator) if found else ():
        if application.target.is_class or _UNBINDING & {*application.above, *application.below}:
            phrase = "would need attributes on a class, class method or static method"
            return (), obstacle(application.decorator, decorator, phrase)
    return found, None
