"""What a decorator that gives its argument back asks of that argument on the way."""

import ast
from enum import Enum, auto

from paramspec_lint.analysis.code import annotations, calls
from paramspec_lint.analysis.code.imports import is_cast
from paramspec_lint.analysis.code.names import Defined
from paramspec_lint.analysis.code.scopes import Scope, Use
from paramspec_lint.analysis.code.tracking import only_value, suits_any_object
from paramspec_lint.analysis.interpreter.values import NOTHING, Fact
from paramspec_lint.fix.decorating import containers, delegates
from paramspec_lint.fix.decorating.decorators import Decorator
from paramspec_lint.fix.decorating.site import Sites
from paramspec_lint.model import forms, standard, types
from paramspec_lint.source import tree


class Demand(Enum):
    ANYTHING = auto()
    UNKNOWN = auto()
    """A checker may reject this use of an arbitrary object."""
    FUNCTION = auto()


def demands_of(decorator: Decorator, sites: Sites) -> dict[Use, Demand]:
    return {
        (use, scope): _demand(use, scope, decorator, sites)
        for use, scope in decorator.uses
        if not is_narrowed_to_a_class((use, scope), decorator)
    }


def is_narrowed_to_a_class(use: Use, decorator: Decorator) -> bool:
    node, scope = use
    facts = decorator.trace.facts.get(node)
    return scope is decorator.scope and facts is not None and Fact.OF_A_CLASS in facts


def _demand(use: ast.expr, scope: Scope, decorator: Decorator, sites: Sites) -> Demand:
    holder = scope.parents[use]
    if isinstance(holder, ast.Call) and is_cast(holder, scope):
        return _demand(holder, scope, decorator, sites)
    if isinstance(holder, ast.Attribute):
        # A mark gets a cast under any type.
        is_mark = holder.attr not in standard.FUNCTION_ATTRIBUTES
        is_mark &= isinstance(holder.ctx, ast.Store)
        return _suited(is_mark or holder.attr in standard.OBJECT_ATTRIBUTES)
    if isinstance(holder, ast.Assign) and isinstance(holder.targets[0], ast.Name):
        return _suited(holder.targets[0].id in decorator.holders)
    if container := containers.container_of(use, scope):
        return _suited(containers.holds_anything(container, scope) or _is_untyped(container, scope))
    if isinstance(holder, ast.Compare) and isinstance(holder.ops[0], ast.In | ast.NotIn):
        return _suited(
            holder.left is use and containers.holds_anything(holder.comparators[0], scope)
        )
    if suits_any_object(use, scope):
        return Demand.ANYTHING
    call = calls.receiving_call(use, scope)
    if call is None:
        return Demand.UNKNOWN
    applied = delegates.delegates_in(decorator.trace.values.get(call, NOTHING), scope, sites)
    if applied and all(found.is_certain for found in applied):
        if any(found.is_for_functions for found in applied):
            return Demand.FUNCTION
        return Demand.ANYTHING
    callee = calls.function_behind(call.func, scope)
    parameter = calls.parameter_for(use, call, callee) if callee else None
    if callee and parameter:
        return _of_parameter(parameter, callee, sites)
    return _suited(_is_untyped(call.func, scope))


def _is_untyped(node: ast.expr, scope: Scope) -> bool:
    """Whether checkers take a value for `Any`, since it starts from something unannotated."""
    node, scope = only_value(node, scope)
    if isinstance(node, ast.Call) and (callee := calls.function_behind(node.func, scope)):
        # What a decorator or a helper returns may be about to get a type.
        is_candidate = callee.scope.arguments.vararg or calls.may_decorate(node, scope)
        return not (callee.scope.return_annotation or is_candidate)
    if isinstance(node, ast.Call | ast.Attribute | ast.Subscript):
        return _is_untyped(node.func if isinstance(node, ast.Call) else node.value, scope)
    owner = scope.owner(node.id) if isinstance(node, ast.Name) else None
    found = owner.bindings[tree.last_name(node)] if owner and owner.is_function else []
    return bool(found) and all(
        isinstance(b.node, ast.arg) and not b.annotation and b.node is not b.scope.receiver
        for b in found
    )


def _suited(is_suited: bool) -> Demand:
    return Demand.ANYTHING if is_suited else Demand.UNKNOWN


def _of_parameter(parameter: ast.arg, callee: Defined, sites: Sites) -> Demand:
    """By the type that it has, or that this run may give it."""
    declared = annotations.parameter_type(callee.scope, parameter) or types.ANY
    if forms.names_a_callable(declared) or annotations.is_bound_to_callable(declared, callee.scope):
        return Demand.FUNCTION
    site = sites.at(callee.scope)
    if site and site.is_certain and not site.effect.takes_anything and site.can_improve:
        if parameter in (*site.takes_function_in, site.runs_function_in):
            return Demand.FUNCTION
    return _suited(types.is_loose(declared) or isinstance(declared, types.Variable))
