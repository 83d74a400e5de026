"""What a type checker will make of a wrapper's body, once it has a ParamSpec and a type variable.

No type rests on this. It only decides where a cast or `Any` goes.
"""

import ast
from collections.abc import Callable, Container, Iterator, Sequence

from paramspec_lint.analysis.code import annotations, calls
from paramspec_lint.analysis.code.imports import is_cast, without_cast
from paramspec_lint.analysis.code.names import Defined, callee_name, decorator_names, resolve
from paramspec_lint.analysis.code.scopes import Scope, Use, position
from paramspec_lint.analysis.code.tracking import suits_any_object
from paramspec_lint.analysis.interpreter.machine import Trace
from paramspec_lint.analysis.interpreter.values import (
    NOTHING,
    Constant,
    Function,
    Instance,
    Origin,
    Outcome,
    Reference,
    Typed,
    Value,
    is_none,
    is_the_function,
)
from paramspec_lint.fix.decorating import containers
from paramspec_lint.fix.decorating.classes import is_self
from paramspec_lint.model import standard, types
from paramspec_lint.model.types import ANY
from paramspec_lint.source import tree

_HANDING_ON = (ast.Await, ast.YieldFrom, ast.For, ast.AsyncFor, ast.comprehension, ast.withitem)
_DISPLAYS = (ast.Tuple, ast.List, ast.Set, ast.Dict, ast.ListComp, ast.IfExp, ast.BoolOp)
_KEY_MAKERS = {f"builtins.{name}" for name in ("tuple", "frozenset", "repr", "str")}
_SEEN_THROUGH = {"asyncio.to_thread", "contextvars.Context.run", "cProfile.Profile.runcall"}


def _value(node: ast.AST, trace: Trace) -> Value:
    return trace.values.get(node, NOTHING)


def peeked_arguments(wrapper: Scope, forwarding: Container[object], trace: Trace) -> Iterator[Use]:
    signature = wrapper.arguments
    for variadic in filter(None, (signature.vararg, signature.kwarg)):
        for use, scope in wrapper.uses(variadic.arg):
            holder = scope.parents[use]
            if isinstance(holder, ast.Starred | ast.keyword):
                outer = scope.parents[holder]
                if outer in forwarding and not _is_cached(outer, scope):
                    continue
            call = calls.receiving_call(use, scope)
            name = tree.last_name(call)
            counts = name == "len" or (name == "sorted" and variadic is signature.kwarg)
            asks = isinstance(holder, ast.Compare) and isinstance(holder.ops[0], ast.In | ast.NotIn)
            is_free = suits_any_object(use, scope) or _is_unchecked_argument(use, scope, trace)
            if not (counts or asks or is_cast(call, scope) or is_free or _makes_a_key(use, scope)):
                yield use, scope


def _makes_a_key(part: ast.AST, scope: Scope) -> bool:
    """As in `key = (args, frozenset(kwargs.items()))`, for an object's own untyped cache."""
    holder = scope.parents[part]
    match holder:
        case ast.Tuple() | ast.Attribute(attr="items") | ast.Call(ast.Attribute(attr="items"), []):
            return _makes_a_key(holder, scope)
        case ast.Call(_, [given], []) if given is part:
            name = callee_name(holder, scope)
            is_in_order = name == "builtins.sorted" and tree.last_name(part) == "items"
            return (is_in_order or name in _KEY_MAKERS) and _makes_a_key(holder, scope)
        case ast.Assign([ast.Name(key)]) if len(scope.bindings.get(key, ())) == 1:
            caches = [_looked_up_in(use, where) for use, where in scope.uses(key)]
            return all(cache and containers.is_own_and_untyped(cache, scope) for cache in caches)
    return False


def _looked_up_in(key: ast.expr, scope: Scope) -> ast.expr | None:
    match scope.parents[key]:
        case ast.Subscript(cache) | ast.Compare(_, [ast.In() | ast.NotIn()], [cache]):
            return cache
        case ast.Call(ast.Attribute(cache, "get"), [first, *_]) if first is key:
            return cache
    return None


def _is_cached(call: ast.AST, scope: Scope) -> bool:
    """Return True for the call of a function that typeshed lets take only what is hashable."""
    callee = calls.function_behind(call.func, scope) if isinstance(call, ast.Call) else None
    return callee is not None and not standard.CACHES.isdisjoint(decorator_names(callee.scope))


def inspected_results(wrapper: Scope, forwarding: Container[object], trace: Trace) -> Iterator[Use]:
    for scope in wrapper.family:
        nodes = [*scope.nodes(ast.Name), *scope.nodes(ast.Call), *scope.nodes(ast.Await)]
        for node in sorted(nodes, key=position):
            results = _value(node, trace).each(Outcome)
            is_of_a_class = all(found.part and found.part[0] and found.part[1] for found in results)
            is_typed = not isinstance(node, ast.Call) or node in forwarding
            if is_typed and not is_of_a_class and not _suits_any_result(node, scope, trace):
                yield node, scope


def _suits_any_result(use: ast.expr, scope: Scope, trace: Trace) -> bool:
    holder = scope.parents[use]
    if isinstance(use, ast.Name) and _is_untyped_parameter(use, scope):
        return True
    if isinstance(holder, ast.Assign | ast.AnnAssign | ast.NamedExpr):
        return all(_takes_any_result(target, scope, trace) for target in tree.targets_of(holder))
    if isinstance(holder, ast.Call) and is_cast(holder, scope):
        return True
    if isinstance(holder, _HANDING_ON) or suits_any_object(use, scope):
        return True
    if isinstance(holder, _DISPLAYS):
        return _suits_any_result(holder, scope, trace)
    call = calls.receiving_call(use, scope)
    if call is None:
        return False
    return callee_name(call, scope) in standard.RELAYS or _is_unchecked_argument(use, scope, trace)


def _takes_any_result(target: ast.expr, scope: Scope, trace: Trace) -> bool:
    match target:
        case ast.Name(name):
            # A checker gives a variable the type of its first value.
            others = (_value(b.value, trace) for b in scope.all_bindings_of(name) if b.value)
            return not any(_is_of_an_evident_type(value) for value in others)
        case ast.Subscript(ast.Attribute() as cache) if _value(cache, trace).only(Reference):
            return True
    return is_untyped(target, scope, trace)


def _is_of_an_evident_type(value: Value) -> bool:
    plain = (a for a in value.atoms if not (isinstance(a, Typed) and types.variables(a.term)))
    return any(
        isinstance(a, Typed | Reference | Instance | Constant) and not is_none(a) for a in plain
    )


def is_untyped(node: ast.expr, scope: Scope, trace: Trace) -> bool:
    """Whether a value, or a place to store one, belongs to a parameter that stays `Any`."""
    if isinstance(node, ast.Attribute | ast.Subscript):
        return is_untyped(node.value, scope, trace)
    if isinstance(node, ast.Call):
        return is_untyped(node.func, scope, trace)
    if not isinstance(node, ast.Name) or is_the_function(_value(node, trace)):
        return False
    return _is_untyped_parameter(node, scope)


def _is_untyped_parameter(name: ast.Name, scope: Scope) -> bool:
    owner = scope.owner(name.id)
    if not (owner and owner.is_function):
        return False
    return any(
        parameter.arg == name.id
        and annotations.parameter_type(owner, parameter) in (None, types.ANY)
        for parameter in tree.named_parameters(owner.arguments)
        if parameter is not owner.receiver
    )


def _is_unchecked_argument(use: ast.expr, scope: Scope, trace: Trace) -> bool:
    """Whether it is passed, whole or unpacked, to something that accepts any type."""
    holder = scope.parents[use]
    call = scope.parents[holder] if isinstance(holder, ast.Starred | ast.keyword) else holder
    if not isinstance(call, ast.Call) or call.func is use:
        return False
    if is_untyped(call.func, scope, trace):
        return True
    callee = calls.function_behind(call.func, scope)
    if callee is None or _is_cached(call, scope) or _may_be_rewritten(callee.scope):
        return False
    parameter = calls.parameter_for(use, call, callee)
    reached = [parameter] if parameter else _beyond_named(call, callee)
    return all(types.is_loose(annotations.parameter_type(callee.scope, p)) for p in reached)


def _may_be_rewritten(function: Scope) -> bool:
    index, path = function.module.index, function.module.path
    return not index.is_installed(path) and function.qualified_name in index.candidates(path)


def _beyond_named(call: ast.Call, callee: Defined) -> list[ast.arg]:
    """The parameters that no argument of a call is seen to fill."""
    filled = {calls.parameter_for(given, call, callee) for given in calls.given_arguments(call)}
    parameters = tree.all_parameters(callee.scope.arguments)[callee.bound :]
    return [parameter for parameter in parameters if parameter not in filled]


def may_run_off(block: Sequence[ast.stmt], scope: Scope) -> bool:
    """Whether a checker believes that a block can come to its end."""
    match block[-1] if block else None:
        case ast.Return() | ast.Raise() | ast.Assert(ast.Constant(False)):
            return False
        case ast.If(_, body, orelse):
            return may_run_off(body, scope) or may_run_off(orelse, scope)
        case ast.With(_, body) | ast.AsyncWith(_, body):
            return may_run_off(body, scope)
        case ast.Try(body, handlers, orelse, final) if may_run_off(final, scope):
            return any(
                may_run_off(part, scope) for part in (body + orelse, *(h.body for h in handlers))
            )
        case ast.Try():
            return False
        case ast.While(ast.Constant(True), body):
            return any(isinstance(node, ast.Break) for node in tree.statements(body))
        case ast.Expr(ast.Call() as call):
            return not _is_declared_never_to_return(call, scope)
    return True


def _is_declared_never_to_return(call: ast.Call, scope: Scope) -> bool:
    name, callee = callee_name(call, scope), calls.function_behind(call.func, scope)
    if callee:
        # An untyped `self` hides a method's annotation from a checker.
        return not callee.bound and annotations.return_type(callee.scope) == types.NEVER
    return name in standard.NEVER_RETURNS and name.count(".") == 1


def are_plain(wrapper: Scope, forwarding: Container[object], trace: Trace) -> bool:
    """Whether a checker infers what the interpreter saw, for all that is returned or yielded."""
    seen: set[ast.AST] = set()

    def is_plain(node: ast.expr | None) -> bool:
        if node is None or node in seen:
            return True
        if _is_cast_to_any(node, wrapper):
            return False
        seen.add(node)
        node = without_cast(node, wrapper)
        match node:
            case ast.Name("NotImplemented"):
                return True
            case ast.Name():
                return _is_a_plain_variable(node, wrapper, trace, is_plain)
            case ast.Call() if node in forwarding:
                return _is_a_typed_route(node, wrapper, trace)
            case ast.Call(_, arguments) if callee_name(node, wrapper) in standard.RELAYS:
                name = callee_name(node, wrapper)
                is_seen = "asyncio" not in name or name in ("asyncio.run", "asyncio.wait_for")
                return is_seen and all(map(is_plain, arguments[:1]))
            case ast.Call():
                return _has_a_declared_result(node, wrapper)
            case ast.IfExp(_, body, orelse):
                return is_plain(body) and is_plain(orelse)
            case ast.Await(inner) | ast.NamedExpr(_, inner):
                return is_plain(inner)
            case ast.Subscript() | ast.Attribute() | ast.BoolOp():
                return False
        return all(
            is_plain(call)
            for call in ast.walk(node)
            if isinstance(call, ast.Call) and call in forwarding
        )

    if not wrapper.is_generator:
        return all(map(is_plain, wrapper.return_values))
    yielded = [node.value for node in wrapper.nodes(ast.Yield)]
    yielded += [node.value for node in wrapper.nodes(ast.YieldFrom)]
    return all(map(is_plain, yielded))


def _is_a_plain_variable(
    node: ast.Name, scope: Scope, trace: Trace, is_plain: Callable[[ast.expr | None], bool]
) -> bool:
    bindings = scope.all_bindings_of(node.id) if scope.owner(node.id) is scope else []
    values = [binding.value for binding in bindings if not tree.is_none(binding.value)]
    kinds = {type(atom) for atom in _value(node, trace).atoms if not is_none(atom)}
    if not bindings or len(kinds) > 1 or len({type(value) for value in values}) > 1:
        return False
    if any(b.annotation or b.scope is not scope or isinstance(b.node, ast.arg) for b in bindings):
        return False
    is_tested = any(node.id in tree.names_in(test) for test in scope.conditions)
    may_be_none = any(map(is_none, _value(node, trace).atoms))
    if len(values) < len(bindings) and not (is_tested or may_be_none):
        return False  # Only the interpreter knows that its None never gets here.
    # A checker learns no type for an empty container that is filled later.
    is_filled = _value(node, trace).each(Reference) and len(scope.uses(node.id)) > 1
    return not is_filled and all(map(is_plain, values))


def _is_a_typed_route(call: ast.Call, scope: Scope, trace: Trace) -> bool:
    if _is_cast_to_any(call.func, scope) or _loses_the_function(call.func, scope, trace):
        return False
    if callee_name(call, scope) in _SEEN_THROUGH:
        return any(is_the_function(_value(given, trace)) for given in call.args[:1])
    callee = _value(without_cast(call.func, scope), trace)
    if callee.only(Function):
        return isinstance(without_cast(call.func, scope), ast.Name | ast.Attribute)
    if is_the_function(callee):
        return isinstance(call.func, ast.Name)
    # A helper beside it gets its own ParamSpec in the same run.
    helper = calls.function_behind(call.func, scope)
    if not (helper and helper.scope.module is scope.module and helper.scope.arguments.vararg):
        return False
    is_given = any(is_the_function(_value(given, trace)) for given in call.args)
    return is_given and not may_run_off(helper.scope.body, helper.scope)


def _has_a_declared_result(call: ast.Call, scope: Scope) -> bool:
    callee = resolve(call.func, scope)
    if isinstance(callee, Defined):
        return callee.scope.is_class or annotations.return_type(callee.scope) is not None
    return callee_name(call, scope) in standard.CALL_RESULTS or (
        isinstance(call.func, ast.Attribute) and (tree.string_value(call.func.value) is not None)
    )


def _loses_the_function(callee: ast.expr, scope: Scope, trace: Trace) -> bool:
    """Return True for `fn.__call__`, and for the function in another object that is not generic."""
    if not isinstance(callee, ast.Attribute) or is_self(callee.value, scope):
        return False
    if callee.attr == "__call__":
        return is_the_function(_value(callee.value, trace))
    holder = _value(callee.value, trace).only(Instance)
    if holder is None or not is_the_function(_value(callee, trace)):
        return False
    return bool(annotations.instance_type(holder.cls, None)) and not _may_be_rewritten(holder.cls)


def _is_cast_to_any(node: ast.expr, scope: Scope) -> bool:
    if not (isinstance(node, ast.Call) and is_cast(node, scope)):
        return False
    return ANY in types.parts(annotations.read_annotation(node.args[0], scope))


def is_any(node: ast.expr, scope: Scope, trace: Trace, loosened: Container[ast.AST]) -> bool:
    """Return True if a checker surely takes a value for `Any`, as it does those in `loosened`."""
    if node in loosened or _value(node, trace).has(Origin.RECORD):
        return True
    match node:
        case ast.Await(inner):
            return is_any(inner, scope, trace, loosened)
        case ast.Name(name) if scope.owner(name) is scope:
            first = scope.bindings[name][0]
            if first.annotation or isinstance(first.value, ast.Name):
                return False
            if first.value is None:
                return _holds_any(first.statement, loosened)
            return is_any(first.value, scope, trace, loosened)
        case ast.Subscript(ast.Name(name)) if scope.owner(name) is scope:
            stores = (scope.statement_of(use) for use, _ in scope.uses(name))
            return any(_holds_any(store, loosened) for store in stores)
        case ast.Subscript(ast.Attribute() as cache):
            return containers.holds_anything(cache, scope)
        case ast.Subscript(ast.Call() as call) | ast.Attribute(ast.Call() as call):
            return is_any(call, scope, trace, loosened)
        case ast.Call(called) if _is_cast_to_any(node, scope) or _is_cast_to_any(called, scope):
            return True
        case ast.Call(called) if _loses_the_function(called, scope, trace):
            return True
        case ast.Call(called) if callee := calls.function_behind(called, scope):
            is_helper = callee.scope.arguments.vararg and _may_be_rewritten(callee.scope)
            return not (is_helper or annotations.return_type(callee.scope))
    return False


def _holds_any(statement: ast.AST | None, loosened: Container[ast.AST]) -> bool:
    return statement is not None and any(node in loosened for node in ast.walk(statement))
