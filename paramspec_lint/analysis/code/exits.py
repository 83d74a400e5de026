"""Calls that never come back, and context managers that swallow errors."""

import ast
import functools
import itertools
import re

from paramspec_lint.analysis.code.calls import is_faithful, is_logging
from paramspec_lint.analysis.code.flow import Exit, Flow
from paramspec_lint.analysis.code.glimpses import glimpse
from paramspec_lint.analysis.code.names import Defined, External, Instance, Value, member, resolve
from paramspec_lint.analysis.code.scopes import Scope, once_per_scope
from paramspec_lint.source import tree

_EXITS = frozenset(
    {
        *("sys.exit", "os._exit", "os.abort", "os.execv", "os.execve", "os.execvp", "os.execl"),
        *("builtins.exit", "builtins.quit", "typing.assert_never"),
    }
)
_SOUNDS_FINAL = re.compile(
    r"raise|abort|exit|fail|fatal|panic|throw|reject|skip|bail|halt|^die$|^error$|^retry$", re.I
)
_SOUNDS_SWALLOWING = re.compile(r"suppress|swallow|raises|move_on|ignore_?(err|exc)", re.I)


def flow_of(function: Scope) -> Flow:
    found = _flow(function)
    # A function that calls itself is walked again, taking that call to return.
    return found or Flow(function, _Surroundings())


@once_per_scope
def _flow(function: Scope) -> Flow:
    return Flow(function, _Surroundings())


def is_generator(function: Scope) -> bool:
    return bool(function.nodes(ast.Yield) or function.nodes(ast.YieldFrom))


class _Surroundings:
    def exit_of(self, call: ast.expr, scope: Scope) -> Exit:
        return exit_of(call, scope)

    def swallows(self, manager: ast.expr, scope: Scope) -> bool:
        return swallows(manager, scope) or _enters_a_swallower(manager, scope)


def exit_of(node: ast.expr, scope: Scope) -> Exit:
    call = node.value if isinstance(node, ast.Await) else node
    if not isinstance(call, ast.Call) or is_logging(call) or _plainly_returns(call, scope):
        return Exit.RETURNS
    callee = resolve(call.func, scope)
    if isinstance(callee, External) and callee.name in _EXITS:
        return Exit.NEVER_AND_SAYS_SO
    if isinstance(callee, Defined) and callee.scope.is_function:
        runs = isinstance(callee.scope.node, ast.AsyncFunctionDef) == isinstance(node, ast.Await)
        ending = _ending(callee.scope) if runs else None
        # An untyped `self` hides the method's annotation from a checker.
        if ending is Exit.NEVER_AND_SAYS_SO and callee.bound:
            return Exit.NEVER
        return ending or Exit.RETURNS
    name = tree.last_name(call.func)
    is_callback = name.startswith("on_")
    return Exit.PERHAPS_NEVER if _SOUNDS_FINAL.search(name) and not is_callback else Exit.RETURNS


def _plainly_returns(call: ast.Call, scope: Scope) -> bool:
    texts = [] if _SOUNDS_FINAL.search(tree.last_name(call)) else glimpse(call.func, scope)
    return bool(texts) and not any(map(_may_end_it_all, texts))


@functools.lru_cache(maxsize=512)
def _may_end_it_all(definition: bytes) -> bool:
    text = definition.decode("latin-1")
    called = re.findall(r"(\w+) *\(", text)
    is_suspect = re.search("raise|NoReturn|Never", text) or any(map(_SOUNDS_FINAL.search, called))
    return text.startswith("def") and bool(is_suspect)


@once_per_scope
def _ending(function: Scope) -> Exit:
    annotation = function.return_annotation
    if (tree.string_value(annotation) or tree.last_name(annotation)) in ("NoReturn", "Never"):
        return Exit.NEVER_AND_SAYS_SO
    own = function.statements
    if not is_faithful(function) or any(isinstance(node, ast.Return) for node in own):
        return Exit.RETURNS
    raised = {tree.last_name(node.exc) for node in own if isinstance(node, ast.Raise)}
    called = (tree.last_name(node.value) for node in own if isinstance(node, ast.Expr))
    # NotImplementedError marks a method that subclasses fill in.
    if "NotImplementedError" in raised or not (raised or any(map(_SOUNDS_FINAL.search, called))):
        return Exit.RETURNS
    flow = _flow(function)
    if flow is None or is_generator(function):
        return Exit.RETURNS
    if flow.end is None:
        return Exit.NEVER
    return Exit.PERHAPS_NEVER if flow.end.doubt else Exit.RETURNS


def swallows(manager: ast.expr, scope: Scope, depth: int = 0) -> bool:
    """Whether a `with` over this expression can end an error and carry on."""
    if depth > 4:
        return False
    if isinstance(manager, ast.IfExp):
        return any(swallows(branch, scope, depth + 1) for branch in tree.branches(manager))
    if isinstance(manager, ast.Name) and (owner := scope.owner(manager.id)):
        values = [b for b in owner.all_bindings_of(manager.id) if b.value]
        if values:
            return any(b.value and swallows(b.value, b.scope, depth + 1) for b in values)
    found = resolve(manager, scope)
    if isinstance(found, Instance):
        closers = (member(found.of, name) for name in ("__exit__", "__aexit__"))
        return any(isinstance(c, Defined) and _may_return_true(c.scope) for c in closers)
    if not (isinstance(found, Value) and isinstance(found.node, ast.Call)):
        return (
            isinstance(found, Value)
            and found.node is not manager
            and (swallows(found.node, found.scope, depth + 1))
        )
    callee = resolve(found.node.func, found.scope)
    if isinstance(callee, Defined) and callee.scope.is_function:
        function = callee.scope
        if is_generator(function):
            return bool(_catches_at_yield(function))
        return any(swallows(value, function, depth + 1) for value in function.return_values)
    name = callee.name if isinstance(callee, External) else tree.last_name(found.node)
    return bool(_SOUNDS_SWALLOWING.search(name)) or name.endswith("subTest")


def _enters_a_swallower(manager: ast.expr, scope: Scope) -> bool:
    return tree.last_name(manager).endswith("ExitStack") and any(
        tree.last_name(call.func) in ("enter_context", "enter_async_context")
        and any(swallows(argument, scope) for argument in call.args)
        for call in scope.nodes(ast.Call)
    )


def _may_return_true(closer: Scope) -> bool:
    declared = closer.return_annotation
    if declared and (tree.is_none(declared) or "False" in ast.unparse(declared)):
        return False
    for returned in closer.return_values:
        for value in tree.branches(returned):
            value = value.value if isinstance(value, ast.Await) else value
            if isinstance(value, ast.Constant):
                if value.value:
                    return True
            # Handing on to another manager's method is the usual way to wrap it.
            elif tree.last_name(value) not in ("__exit__", "__aexit__", "release", "close"):
                return True
    return False


@once_per_scope
def _catches_at_yield(function: Scope) -> bool:
    completing = flow_of(function).completing_handlers
    for point in function.nodes(ast.Yield):
        steps = [point, *function.ancestors(point)]
        for inner, holder in itertools.pairwise(steps):
            if isinstance(holder, ast.Try) and inner in holder.body:
                for handler in holder.handlers:
                    own = tree.statements(handler.body)
                    if handler in completing or any(isinstance(n, ast.Return) for n in own):
                        return True
            elif isinstance(holder, ast.With | ast.AsyncWith):
                if any(swallows(item.context_expr, function) for item in holder.items):
                    return True
    return False
