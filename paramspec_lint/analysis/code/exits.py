"""Calls that never come back, and context managers that swallow errors or raise their own."""

import ast
import itertools
from collections.abc import Iterable

from paramspec_lint.analysis.code import annotations
from paramspec_lint.analysis.code.calls import is_faithful
from paramspec_lint.analysis.code.flow import Exit, Flow, Swallowing
from paramspec_lint.analysis.code.imports import imported_definition, is_imported_class
from paramspec_lint.analysis.code.names import (
    Defined,
    External,
    Instance,
    Value,
    callee_name,
    member,
    resolve,
)
from paramspec_lint.analysis.code.scopes import Scope, once_per_scope
from paramspec_lint.index.locating import is_standard
from paramspec_lint.model import standard, types
from paramspec_lint.source import tree

_CLOSERS = ("__exit__", "__aexit__")


def flow_of(function: Scope) -> Flow:
    found = _flow(function)
    # A function that calls itself is walked again, taking that call to return.
    return found or Flow(function, _Surroundings(function))


@once_per_scope
def _flow(function: Scope) -> Flow:
    return Flow(function, _Surroundings(function))


def is_generator(function: Scope) -> bool:
    if not function.mentions("yield"):
        return False
    return bool(function.nodes(ast.Yield) or function.nodes(ast.YieldFrom))


class _Surroundings:
    """Other modules are read only where that can matter: in a wrapper, and at a function's end.

    Elsewhere, a path that is wrongly taken to go on only adds to what a decorator may return.
    """

    def __init__(self, function: Scope) -> None:
        last = function.body[-1]
        is_wrapper = function.outer.is_function or any(
            map(function.mentions, ("(*", " *", "\t*", ",*"))
        )
        self._first_line = 0 if is_wrapper else last.lineno

    def exit_of(self, call: ast.expr, scope: Scope) -> Exit:
        is_asked = self._matters(call) and not _is_aside(call, scope)
        return exit_of(call, scope) if is_asked else Exit.RETURNS

    def swallows(self, manager: ast.expr, scope: Scope) -> Swallowing:
        if not self._matters(manager):
            return Swallowing.NO
        return swallows(manager, scope) or _swallowing_of_entered(manager, scope)

    def exit_of_manager(self, manager: ast.expr, scope: Scope) -> Exit:
        return _exit_of_manager(manager, scope) if self._matters(manager) else Exit.RETURNS

    def _matters(self, node: ast.expr) -> bool:
        return node.lineno >= self._first_line


def _is_aside(call: ast.expr, scope: Scope) -> bool:
    """Whether it stands in a lone `if` or a loop that has no bearing on what is returned."""
    holders = [node for node in scope.ancestors(call) if isinstance(node, ast.If | ast.For)]
    if not holders or holders[0].orelse:
        return False
    inside = tree.statements([holders[-1]])
    if any(isinstance(node, ast.Return | ast.Raise | ast.Break) for node in inside):
        return False
    values = (branch for value in scope.return_values for branch in tree.branches(value))
    returned = {
        name for value in values if not _is_forwarding(value) for name in tree.names_in(value)
    }
    return returned.isdisjoint(tree.names_in(holders[0]))


def _is_forwarding(value: ast.expr) -> bool:
    return isinstance(value, ast.Call) and any(isinstance(a, ast.Starred) for a in value.args)


def exit_of(node: ast.expr, scope: Scope) -> Exit:
    call = node.value if isinstance(node, ast.Await) else node
    if not isinstance(call, ast.Call) or is_imported_class(call.func, scope):
        return Exit.RETURNS
    symbol = imported_definition(call.func, scope)
    if symbol and scope.module.index.has_a_return(*symbol):
        return Exit.RETURNS
    callee = resolve(call.func, scope)
    if isinstance(callee, External) and is_standard(callee.name):
        if callee.name in standard.NEVER_RETURNS:
            return Exit.NEVER_AND_SAYS_SO if callee.name.count(".") == 1 else Exit.NEVER
        return Exit.PERHAPS_NEVER if callee.name in standard.MAY_NOT_RETURN else Exit.RETURNS
    if not isinstance(callee, Defined):
        return Exit.RETURNS if _forwards_its_arguments(call, scope) else Exit.PERHAPS_NEVER
    runs = isinstance(callee.scope.node, ast.AsyncFunctionDef) == isinstance(node, ast.Await)
    ending = _ending(callee.scope) if runs and callee.scope.is_function else None
    # An untyped `self` hides the method's annotation from a checker.
    if ending is Exit.NEVER_AND_SAYS_SO and callee.bound:
        return Exit.NEVER
    return ending or Exit.RETURNS


def _forwards_its_arguments(call: ast.Call, scope: Scope) -> bool:
    """The call of a wrapped function, which is taken to return as its type will be."""
    vararg = scope.arguments.vararg if scope.is_function else None
    spread = (given.value for given in call.args if isinstance(given, ast.Starred))
    if not (vararg and isinstance(call.func, ast.Name)):
        return False
    return any(tree.is_name(node, vararg.arg) for node in spread)


@once_per_scope
def _ending(function: Scope) -> Exit:
    declared = annotations.return_type(function)
    if declared == types.NEVER:
        return Exit.NEVER_AND_SAYS_SO
    own = function.statements
    if not is_faithful(function) or any(isinstance(node, ast.Return) for node in own):
        return Exit.RETURNS
    # NotImplementedError marks a method that subclasses fill in.
    raised = {tree.last_name(node.exc) for node in own if isinstance(node, ast.Raise)}
    flow = _flow(function)
    if "NotImplementedError" in raised or flow is None or is_generator(function):
        return Exit.RETURNS
    if flow.end is None:
        return Exit.NEVER
    return Exit.PERHAPS_NEVER if flow.end.doubt and not declared else Exit.RETURNS


def _closers(manager: ast.expr, scope: Scope) -> list[Scope]:
    found = resolve(manager, scope)
    methods = [member(found.of, name) for name in _CLOSERS] if isinstance(found, Instance) else []
    return [method.scope for method in methods if isinstance(method, Defined)]


def _exit_of_manager(manager: ast.expr, scope: Scope) -> Exit:
    """Whether a `with` that ends a handler may raise the error again."""
    if closers := _closers(manager, scope):
        if _ending(closers[0]) in (Exit.NEVER, Exit.NEVER_AND_SAYS_SO):
            return Exit.NEVER
        raises = any(isinstance(node, ast.Raise) for node in closers[0].statements)
        return Exit.PERHAPS_NEVER if raises else Exit.RETURNS
    return Exit.RETURNS if is_standard(callee_name(manager, scope)) else Exit.PERHAPS_NEVER


def swallows(manager: ast.expr, scope: Scope, depth: int = 0) -> Swallowing:
    """As for checkers, an unknown manager does not."""
    if depth > 4:
        return Swallowing.NO
    if isinstance(manager, ast.IfExp):
        return _most(swallows(branch, scope, depth + 1) for branch in tree.branches(manager))
    if isinstance(manager, ast.Name) and (owner := scope.owner(manager.id)):
        values = [(b.value, b.scope) for b in owner.all_bindings_of(manager.id) if b.value]
        if values:
            return _most(swallows(value, where, depth + 1) for value, where in values)
    if closers := _closers(manager, scope):
        return Swallowing.YES if any(map(_may_return_true, closers)) else Swallowing.NO
    found = resolve(manager, scope)
    if not isinstance(found, Value):
        return Swallowing.NO
    if not isinstance(found.node, ast.Call):
        is_other = found.node is not manager
        return swallows(found.node, found.scope, depth + 1) if is_other else Swallowing.NO
    callee = resolve(found.node.func, found.scope)
    if isinstance(callee, Defined) and callee.scope.is_function:
        function = callee.scope
        if is_generator(function):
            return _catching_at_yield(function) or Swallowing.NO
        return _most(swallows(value, function, depth + 1) for value in function.return_values)
    is_known = isinstance(callee, External) and callee.name in standard.SWALLOWS_ERRORS
    return Swallowing.YES if is_known else Swallowing.NO


def _most(found: Iterable[Swallowing]) -> Swallowing:
    return max(found, default=Swallowing.NO)


def _swallowing_of_entered(manager: ast.expr, scope: Scope) -> Swallowing:
    """Of all that an `ExitStack` may enter."""
    if standard.MAKERS.get(callee_name(manager, scope)) != standard.EXIT_STACK:
        return Swallowing.NO
    enters = (call for call in scope.nodes(ast.Call) if callee_name(call, scope) in standard.ENTERS)
    return _most(swallows(argument, scope) for call in enters for argument in call.args)


def _may_return_true(closer: Scope) -> bool:
    declared = closer.return_annotation
    if declared and (tree.is_none(declared) or "False" in ast.unparse(declared)):
        return False
    if closer.module.path.endswith(".pyi"):
        return tree.is_name(declared, "bool")
    for returned in closer.return_values:
        for value in tree.branches(returned):
            value = value.value if isinstance(value, ast.Await) else value
            if isinstance(value, ast.Constant):
                if value.value:
                    return True
            elif not _hands_on(value, closer):
                return True
    return False


def _hands_on(value: ast.expr, closer: Scope) -> bool:
    """`return self.lock.release()`: a call that is not told of the error cannot be ending it."""
    if not isinstance(value, ast.Call):
        return False
    details = {parameter.arg for parameter in tree.all_parameters(closer.arguments)[1:]}
    return tree.last_name(value) in _CLOSERS or details.isdisjoint(tree.names_in(value))


@once_per_scope
def _catching_at_yield(function: Scope) -> Swallowing:
    completing, found = flow_of(function).handlers, []
    for point in function.nodes(ast.Yield):
        steps = [point, *function.ancestors(point)]
        for inner, holder in itertools.pairwise(steps):
            if isinstance(holder, ast.Try) and inner in holder.body:
                for handler in holder.handlers:
                    returns = any(isinstance(n, ast.Return) for n in tree.statements(handler.body))
                    ending = completing.get(handler, Swallowing.NO)
                    found.append(Swallowing.YES if returns else ending)
            elif isinstance(holder, ast.With | ast.AsyncWith):
                found += [swallows(item.context_expr, function) for item in holder.items]
    return _most(found)
