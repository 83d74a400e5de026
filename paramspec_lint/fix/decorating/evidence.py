"""Whether a parameter holds a function. `def clean(text): ...; return text` is no decorator."""

import ast
import os
from enum import IntEnum

from paramspec_lint.analysis.code import annotations, calls, usage
from paramspec_lint.analysis.code.imports import without_cast
from paramspec_lint.analysis.code.names import Defined, callee_name, external_name, resolve
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import conditions_over
from paramspec_lint.analysis.code.usage import nodes_near
from paramspec_lint.analysis.experiments import runs
from paramspec_lint.analysis.interpreter.values import Instance
from paramspec_lint.fix.decorating import containers, delegates
from paramspec_lint.fix.decorating.site import Sites
from paramspec_lint.index import shapes
from paramspec_lint.index.applications import Application
from paramspec_lint.index.chains import LITERAL, is_call, keywords_of
from paramspec_lint.model import forms, standard, types
from paramspec_lint.model.effects import Obstacle
from paramspec_lint.source import tree


class Evidence(IntEnum):
    NONE = 0
    WORTH_A_LOOK = 1
    """It may be any object, so only a type that suits any object is true."""
    FUNCTION = 2
    """It is used as a function."""
    DECORATOR = 3
    """It is a function, and what it is given to is a decorator."""


def open_parameters(function: Scope) -> list[ast.arg]:
    return [p for p in tree.named_parameters(function.arguments) if p is not function.receiver]


def evidence_for(function: Scope, parameter: ast.arg, sites: Sites) -> Evidence:
    key = (evidence_for, parameter)
    if key not in function.memo:
        function.memo[key] = _evidence_for(function, parameter, sites)
    return Evidence(function.memo[key])


def _evidence_for(function: Scope, parameter: ast.arg, sites: Sites) -> Evidence:
    if parameter is function.receiver:
        return Evidence.NONE
    applied = applications_to(function, parameter)
    if any(not application.is_class for application in applied):
        return Evidence.DECORATOR
    if _is_for_classes(function, parameter, is_applied=bool(applied)):
        return Evidence.NONE  # Checkers keep the type of a decorated class by themselves.
    declared = annotations.parameter_type(function, parameter)
    is_typed = forms.names_a_callable(declared)
    if not (is_typed or types.is_loose(declared) or isinstance(declared, types.Variable)):
        return Evidence.NONE
    uses = function.uses(parameter.arg)
    found = [_evidence_at(use, scope, function) for use, scope in uses]
    if is_typed or annotations.is_bound_to_callable(declared or types.ANY, function):
        found.append(Evidence.FUNCTION)
    if _is_only_required(function, parameter):
        found.append(_from_callers(function, parameter))
    best = max(found, default=Evidence.NONE)
    if best < Evidence.FUNCTION:
        if any(_is_decorated(use, function, sites) for use, scope in uses if scope is function):
            return Evidence.FUNCTION
    return best


def _is_for_classes(function: Scope, parameter: ast.arg, is_applied: bool) -> bool:
    """For a parameter that no `@` line is seen to give a function."""
    bases = (base for inner in function.nodes(ast.ClassDef) for base in inner.bases)
    if any(tree.is_name(base, parameter.arg) for base in bases):
        return True
    is_named = shapes.sounds_like_a_class(parameter.arg)
    has_closures = len(function.family) > 1
    if is_applied:
        return has_closures or not shapes.sounds_like_a_function(parameter.arg)
    return is_named and not (has_closures or usage.applications_of(function))


def _from_callers(function: Scope, parameter: ast.arg) -> Evidence:
    given = [call.args[0] for call in usage.calls_of(function) if call.args]
    defined = [resolve(node, function.outer) for node in given if isinstance(node, ast.Name)]
    if given and len(defined) == len(given):
        if all(isinstance(found, Defined) and found.scope.is_function for found in defined):
            return Evidence.FUNCTION
    names = (function.name, function.outer.name if is_handed_out(function) else "")
    is_named = any(map(shapes.sounds_like_a_decorator, names))
    uses = function.uses(parameter.arg)
    is_kept = is_handed_out(function) or any(containers.is_kept_or_marked(*use) for use in uses)
    is_described = any(_sets_metadata(scope.parents[use]) for use, scope in uses)
    if shapes.sounds_like_a_function(parameter.arg):
        is_likely = is_described or is_named or is_kept
    else:
        # `register_client(client)`, which the project only calls, is an ordinary function.
        is_likely = is_described or (is_named and is_kept and not _is_called(function))
    return Evidence.WORTH_A_LOOK if is_likely else Evidence.NONE


def _is_called(function: Scope) -> bool:
    """The index does not know whose method `self.name()` is, so its module is searched for that."""
    near = nodes_near(function.name, function.module.scope) if function.receiver else ()
    if any(isinstance(n, ast.Call) and tree.last_name(n.func) == function.name for n in near):
        return True
    return any(is_call(rest[0]) for _, rest, _ in usage.mentions_of(function))


def _sets_metadata(node: ast.AST) -> bool:
    is_stored = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
    return is_stored and tree.last_name(node) in standard.WRAPPED_ATTRIBUTES


def _is_only_required(function: Scope, parameter: ast.arg) -> bool:
    own = [p for p in tree.positional(function.arguments) if p is not function.receiver]
    return own[:1] == [parameter] and all(tree.default_of(function.arguments, p) for p in own[1:])


def applications_to(function: Scope, parameter: ast.arg) -> list[Application]:
    """The `@` lines that pass their target in this parameter."""
    found = usage.applications_of(function) if _is_only_required(function, parameter) else []
    return [a for a in found if a.is_direct and a.calls == 1]


def is_handed_out(function: Scope) -> bool:
    """Whether the function around this one returns it."""
    values = function.outer.return_values if function.outer.is_function else []
    return any(
        tree.is_name(branch, function.name) or branch is function.node
        for value in values
        for branch in tree.branches(without_cast(value, function.outer))
    )


def _evidence_at(use: ast.Name, scope: Scope, function: Scope) -> Evidence:
    holder = scope.parents[use]
    if isinstance(holder, ast.Call) and holder.func is use:
        # A call that only some values get says nothing of the others.
        tested = (use.id in tree.names_in(test) for test in conditions_over(use, scope))
        return Evidence.NONE if scope is function and any(tested) else Evidence.FUNCTION
    if isinstance(holder, ast.Attribute):
        return Evidence.FUNCTION if holder.attr in standard.ONLY_ON_CALLABLES else Evidence.NONE
    if containers.holds_functions(use, scope):
        return Evidence.FUNCTION
    call = calls.receiving_call(use, scope)
    if call is None:
        return Evidence.NONE
    name = callee_name(call, scope)
    if name in standard.COPIES_METADATA:
        is_copied_to = name == "functools.update_wrapper" and call.args[:1] == [use]
        return Evidence.NONE if is_copied_to else Evidence.DECORATOR
    if name == "builtins.callable" or name in standard.NEEDS_A_FUNCTION:
        return Evidence.FUNCTION if call.args[:1] == [use] else Evidence.NONE
    return Evidence.NONE


def _is_decorated(use: ast.Name, function: Scope, sites: Sites) -> bool:
    """Return True if another decorator is applied to it there."""
    call = calls.receiving_call(use, function)
    # Following every call that gets a parameter would mean reading most of the project.
    if not (call and isinstance(function.statement_of(call), ast.Return | ast.Assign)):
        return False
    if not delegates.may_give_a_decorator(call, function):
        return False
    made = runs.value_of(call, function, {use: runs.FUNCTION})
    classes = (sites.at(instance.cls) for instance in made.each(Instance) if instance.address)
    if any(site and site.is_certain and site.takes_function_in for site in classes):
        return True
    found = delegates.delegates_in(made, function, sites)
    return any(each.is_certain and each.is_for_functions for each in found)


def other_values(function: Scope, parameter: ast.arg) -> Obstacle | None:
    """A sign that the parameter may also be given something that cannot be called."""
    for use, scope in function.uses(parameter.arg):
        if found := tested(use, scope):
            return found
    options = types.members(annotations.parameter_type(function, parameter) or types.ANY)
    if parameter.annotation and len(options) > 1 and not all(map(_can_be_called, options)):
        return obstacle_at(parameter.annotation, function, "allows what is no function")
    if default := tree.default_of(function.arguments, parameter):
        return obstacle_at(default, function, f"is the default of `{parameter.arg}`")
    for path, rest, _ in (
        usage.mentions_of(function) if _is_only_required(function, parameter) else ()
    ):
        if is_call(rest[0]) and LITERAL in keywords_of(rest[0]) and not function.receiver:
            phrase = f"is given something that is no function in {os.path.basename(path)}"
            return obstacle_at(function.definition, function, phrase)
    for application in applications_to(function, parameter):
        if application.below[:1] and application.below[0] in {*standard.PROPERTIES, ".setter"}:
            return usage.obstacle_in(application, function, "is applied to a property")
    return None


def _can_be_called(term: types.Type) -> bool:
    return isinstance(term, types.Standard) and term.name in ("Callable", "type")


def tested(use: ast.Name, scope: Scope) -> Obstacle | None:
    call, test = calls.receiving_call(use, scope), scope.parents[use]
    if _only_guards_a_raise(use, scope):
        return None
    if call and call.args[:1] == [use]:
        name = callee_name(call, scope)
        parts = (node for node in ast.walk(call.args[-1]) if isinstance(node, ast.expr))
        is_other = name == "builtins.isinstance" and any(
            external_name(part, scope) in standard.NOT_CALLABLE for part in parts
        )
        if is_other or name == "builtins.callable":
            return obstacle_at(call, scope, "shows that it is not always a function")
    if isinstance(test, ast.Compare) and tree.is_none(test.comparators[0]):
        return obstacle_at(test, scope, "shows that it may be None")
    if isinstance(test, ast.If | ast.IfExp | ast.BoolOp | ast.UnaryOp):
        is_value = isinstance(test, ast.IfExp) and test.test is not use
        return None if is_value else obstacle_at(test, scope, "shows that it may be None")
    return None


def _only_guards_a_raise(test: ast.expr, scope: Scope) -> bool:
    statement = scope.statement_of(test)
    if isinstance(statement, ast.If):
        return isinstance(statement.body[-1], ast.Raise)
    return isinstance(statement, ast.Assert)
