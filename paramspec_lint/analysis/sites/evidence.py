"""Whether a parameter holds a function. `def clean(text): ...; return text` is no decorator."""

import ast
from enum import IntEnum

from paramspec_lint.analysis.code import annotations, calls, usage
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import conditions_over
from paramspec_lint.analysis.forwarding.facts import Obstacle, obstacle
from paramspec_lint.analysis.sites import delegates, leads
from paramspec_lint.model import types
from paramspec_lint.source import hints, tree

# What a checker grants to any `Callable`.
FUNCTION_ATTRIBUTES = frozenset(
    {
        *("__name__", "__qualname__", "__doc__", "__module__", "__dict__", "__annotations__"),
        *("__class__", "__code__", "__defaults__", "__globals__", "__closure__", "__kwdefaults__"),
    }
)
_UNCALLABLE = frozenset(
    {"property", "cached_property", "str", "bytes", "int", "dict", "list", "tuple", "ModuleType"}
)
_INTROSPECTION = frozenset({"signature", "getfullargspec", "iscoroutinefunction", "get_type_hints"})


class Evidence(IntEnum):
    NONE = 0
    GUESS = 1
    """A name hints at it, and it may be any object."""
    NAME = 2
    """Names leave little doubt."""
    FUNCTION = 3
    """It is used as a function."""
    DECORATOR = 4
    """It is a function, and what it is given to is a decorator."""


def evidence_for(function: Scope, parameter: ast.arg) -> Evidence:
    if parameter is function.receiver or parameter.arg == "self":
        return Evidence.NONE
    applied = _applications(function, parameter)
    if any(application.target.is_function for application in applied):
        return Evidence.DECORATOR
    if applied or hints.names_a_class(parameter.arg):
        return Evidence.NONE  # Checkers keep the type of a decorated class by themselves.
    declared = annotations.parameter_type(function, parameter)
    is_typed = any(types.arguments_of(m, "Callable") for m in types.members(declared or types.ANY))
    if not (is_typed or types.is_loose(declared) or isinstance(declared, types.Variable)):
        return Evidence.NONE
    uses = function.uses(parameter.arg)
    found = max((_evidence_at(use, scope, function) for use, scope in uses), default=Evidence.NONE)
    is_named = _named_as_decorator(function, parameter)
    if is_typed or found >= Evidence.FUNCTION:
        return Evidence.DECORATOR if is_named else max(found, Evidence.FUNCTION)
    if any(_rules_out(use, scope) for use, scope in uses):
        return Evidence.NONE
    return _from_names(function, parameter, is_named, has_a_name=found is Evidence.NAME)


def _from_names(function: Scope, parameter: ast.arg, is_named: bool, has_a_name: bool) -> Evidence:
    is_only, is_inner = _is_only_required(function, parameter), _is_handed_out(function)
    if hints.names_a_function(parameter.arg) and (is_only or has_a_name):
        return Evidence.DECORATOR if is_named else Evidence.NAME
    may_be = hints.may_name_a_function(parameter.arg)
    if (has_a_name and (may_be or is_named)) or (is_inner and is_only and (may_be or is_named)):
        return Evidence.NAME
    marks = any(isinstance(node.ctx, ast.Store) for node in function.nodes(ast.Attribute))
    registers = hints.names_a_callback(parameter.arg) and _is_collected(function, parameter)
    is_likely = (may_be and (is_named or marks or registers)) or (has_a_name and marks)
    return Evidence.GUESS if is_only and is_likely else Evidence.NONE


def _is_collected(function: Scope, parameter: ast.arg) -> bool:
    """`hooks.append(hook)` or `hooks[key] = hook`."""
    for use, scope in function.uses(parameter.arg):
        holder, call = scope.parents[use], calls.receiving_call(use, scope)
        if tree.last_name(call) in ("append", "add", "insert", "setdefault", "appendleft"):
            return True
        if isinstance(holder, ast.Assign) and isinstance(holder.targets[0], ast.Subscript):
            return True
    return False


def _open_parameters(function: Scope) -> list[ast.arg]:
    return [p for p in tree.positional(function.arguments) if p is not function.receiver]


def _is_only_required(function: Scope, parameter: ast.arg) -> bool:
    own = _open_parameters(function)
    return own[:1] == [parameter] and all(tree.default_of(function.arguments, p) for p in own[1:])


def _applications(function: Scope, parameter: ast.arg) -> list[usage.Application]:
    if not _is_only_required(function, parameter):
        return []
    own = usage.applications_of(function)
    direct = [
        a for a in own if function.name == "__call__" or not isinstance(a.decorator, ast.Call)
    ]
    if not _is_handed_out(function):
        return direct
    made = usage.applications_of(function.outer)
    return direct + [a for a in made if isinstance(a.decorator, ast.Call)]


def _is_handed_out(function: Scope) -> bool:
    """Whether the function around this one returns it."""
    return function.outer.is_function and any(
        tree.is_name(value, function.name) or value is function.node
        for value in leads.returned(function.outer) or ()
    )


def _named_as_decorator(function: Scope, parameter: ast.arg) -> bool:
    names = [usage.public_name(function), function.outer.name if _is_handed_out(function) else ""]
    return _is_only_required(function, parameter) and any(map(hints.names_a_decorator, names))


def _evidence_at(use: ast.Name, scope: Scope, function: Scope) -> Evidence:
    holder = scope.parents[use]
    if isinstance(holder, ast.Call) and holder.func is use:
        # A call that only some values get says nothing of the others.
        tested = (use.id in tree.names_in(test) for test in conditions_over(use, scope))
        return Evidence.NONE if scope is function and any(tested) else Evidence.FUNCTION
    if isinstance(holder, ast.Attribute):
        if holder.attr in ("__code__", "__globals__", "__defaults__"):
            return Evidence.FUNCTION
        return (
            Evidence.NAME
            if holder.attr in ("__name__", "__qualname__", "__doc__")
            else Evidence.NONE
        )
    if call := calls.receiving_call(use, scope):
        if tree.last_name(call.func) in ("wraps", "update_wrapper"):
            return Evidence.DECORATOR
        if isinstance(call.func, ast.Call) and call.args == [use]:
            made = delegates.decorator_behind(call.func, scope)
            is_known = made and made.is_certain and not made.effect.takes_anything
            return Evidence.FUNCTION if is_known else Evidence.NONE
        if tree.last_name(call.func) in (*_INTROSPECTION, "callable", "partial"):
            return Evidence.FUNCTION if call.args[:1] == [use] else Evidence.NONE
    return Evidence.NONE


def _rules_out(use: ast.Name, scope: Scope) -> bool:
    """A use that no function would get."""
    holder = scope.parents[use]
    if isinstance(holder, ast.Attribute):
        return (
            not holder.attr.startswith("_")
            and isinstance(holder.ctx, ast.Load)
            and not (_asks_for(use.id, holder.attr, scope))
        )
    if isinstance(holder, ast.Subscript):
        return holder.value is use
    if isinstance(holder, ast.For | ast.comprehension | ast.Starred | ast.withitem | ast.Await):
        return True
    if isinstance(holder, ast.Compare):
        return any(isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE) for op in holder.ops)
    if isinstance(holder, ast.BinOp):
        return tree.string_value(holder.left) is None
    return tree.last_name(calls.receiving_call(use, scope)) in ("len", "int", "float", "open")


def _asks_for(name: str, attribute: str, scope: Scope) -> bool:
    return any(
        tree.last_name(call) in ("hasattr", "getattr")
        and len(call.args) > 1
        and tree.is_name(call.args[0], name)
        and tree.string_value(call.args[1]) == attribute
        for call in scope.nodes(ast.Call)
    )


def other_values(function: Scope, parameter: ast.arg) -> Obstacle | None:
    """A sign that the parameter may also be given something that cannot be called."""
    for use, scope in function.uses(parameter.arg):
        call = calls.receiving_call(use, scope)
        if call and call.args[:1] == [use] and not _only_guards_a_raise(call, scope):
            name = tree.last_name(call.func)
            kinds = {tree.last_name(node) for node in ast.walk(call.args[-1])}
            if name == "callable" or (name == "isinstance" and kinds & _UNCALLABLE):
                return obstacle(call, scope, "shows that it is not always a function")
        test = scope.parents[use]
        if isinstance(test, ast.Compare) and tree.is_none(test.comparators[0]):
            if not _only_guards_a_raise(test, scope):
                return obstacle(test, scope, "shows that it may be None")
        elif isinstance(test, ast.If | ast.IfExp | ast.BoolOp | ast.UnaryOp):
            is_value = isinstance(test, ast.IfExp) and test.test is not use
            if not is_value and not _only_guards_a_raise(use, scope):
                return obstacle(test, scope, "shows that it may be None")
    if default := tree.default_of(function.arguments, parameter):
        return obstacle(default, function, f"is the default of `{parameter.arg}`")
    is_global = function.outer.parent is None and _is_only_required(function, parameter)
    for call in usage.calls_of(function) if is_global else ():
        if call.args and isinstance(
            call.args[0], ast.Constant | ast.JoinedStr | ast.List | ast.Dict
        ):
            if isinstance(call.func, ast.Name):
                return obstacle(call, function, "passes something that is no function")
    for application in _applications(function, parameter):
        if application.below[:1] in (["property"], ["cached_property"], ["setter"]):
            return obstacle(application.decorator, function, "is applied to a property")
    return None


def _only_guards_a_raise(test: ast.expr, scope: Scope) -> bool:
    statement = scope.statement_of(test)
    if isinstance(statement, ast.If):
        return isinstance(statement.body[-1], ast.Raise)
    return isinstance(statement, ast.Assert)
