"""Casts for ty, which alone grants a `Callable` no `__name__`, `__code__` and the like."""

import ast
import re
from collections.abc import Iterable, Iterator

from paramspec_lint.analysis.code import annotations, calls
from paramspec_lint.analysis.code.names import is_call_to
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope, Use
from paramspec_lint.analysis.interpreter.machine import Trace
from paramspec_lint.analysis.interpreter.values import Fact
from paramspec_lint.fix.decorating.classes import is_self
from paramspec_lint.fix.decorating.stored_functions import StoredFunction
from paramspec_lint.fix.planning import casts
from paramspec_lint.fix.planning.plan import Plan
from paramspec_lint.model import forms, standard, types

_ONLY_ON_FUNCTIONS = standard.CODE_ATTRIBUTES | {"__name__", "__qualname__"}
# ty does not honour a `type: ignore` with mypy's codes.
_SILENCES_TY = re.compile(r"#\s*(ty:\s*ignore|type:\s*ignore(?!\[)|type:\s*ignore\[[^]]*\bty:)")


def plan_function_attributes(plan: Plan, uses: Iterable[Use], trace: Trace) -> None:
    """`uses` are those of a function that gets the type `plan.form.takes`."""
    if "ty" not in plan.checkers:
        return
    for node, scope in _all_that_may_be(uses):
        holder = scope.parents[node]
        if not (isinstance(holder, ast.Attribute) and holder.attr in _ONLY_ON_FUNCTIONS):
            continue
        is_silenced = _SILENCES_TY.search(scope.module.source.line(node.lineno))
        if is_silenced or casts.follows_hasattr(holder, scope) or _is_narrowed(node, scope, trace):
            continue
        plan.casts.append(casts.Cast(node, scope, types.FUNCTION_TYPE, is_for_mypy=False))
        if not casts.can_be_cast(node, scope):
            phrase = "needs a cast for ty, which its f-string cannot take"
            plan.obstacle = obstacle_at(holder, scope, phrase)


def plan_stored_function(plan: Plan, stored: StoredFunction) -> None:
    if "ty" in plan.checkers:
        reads = (use for name in stored.attributes for use in _stored_reads(stored.cls, name))
        uses = [*stored.constructor.uses(stored.subject.arg), *reads]
        plan_function_attributes(plan, uses, stored.made.machine.trace)


def _all_that_may_be(uses: Iterable[Use]) -> list[Use]:
    """The uses, and the expressions to which the function's type spreads from them."""
    found = list(dict.fromkeys(uses))
    for node, scope in found:
        found += [use for use in dict.fromkeys(_next_steps(node, scope)) if use not in found]
    return found


def _next_steps(node: ast.expr, scope: Scope) -> Iterator[Use]:
    holder = scope.parents[node]
    if isinstance(holder, ast.BoolOp | ast.IfExp) and node is not getattr(holder, "test", None):
        yield holder, scope
    elif isinstance(holder, ast.NamedExpr):
        yield holder, scope
        yield from _reads_of(holder.target, scope)
    elif isinstance(holder, ast.Assign) and node is holder.value:
        for target in holder.targets:
            yield from _reads_of(target, scope)
    elif isinstance(holder, ast.Call) and node in holder.args:
        yield from _through_call(node, holder, scope)


def _through_call(argument: ast.expr, call: ast.Call, scope: Scope) -> Iterator[Use]:
    if is_call_to(call, scope, "builtins.getattr") and argument in call.args[2:]:
        yield call, scope
    elif (callee := calls.function_behind(call.func, scope)) and callee.scope.is_function:
        # It may be a decorator, which this same run gives a `Callable` for its result.
        returns = annotations.return_type(callee.scope)
        if returns is None or forms.names_a_callable(returns) or types.variables(returns):
            yield call, scope


def _reads_of(target: ast.expr, scope: Scope) -> Iterator[Use]:
    if isinstance(target, ast.Name) and (owner := scope.owner(target.id)):
        yield from owner.uses(target.id)
    elif isinstance(target, ast.Attribute) and is_self(target.value, scope):
        yield from _stored_reads(next(s for s in scope.chain() if s.is_class), target.attr)


def _stored_reads(cls: Scope, attribute: str) -> Iterator[Use]:
    """The module's reads of an attribute, but for those of an unrelated class on itself."""
    for scope in cls.module.scope.family:
        for node in scope.nodes(ast.Attribute):
            if node.attr == attribute and isinstance(node.ctx, ast.Load):
                if not is_self(node.value, scope) or _is_within(scope, cls):
                    yield node, scope


def _is_within(scope: Scope, cls: Scope) -> bool:
    """Whether the code belongs to the class, or to a subclass."""
    path, own = cls.module.path, next(s for s in scope.chain() if s.is_class)
    heirs = cls.module.index.subclasses(path, cls.qualified_name)
    return own is cls or (path, own.qualified_name) in heirs


def _is_narrowed(node: ast.expr, scope: Scope, trace: Trace) -> bool:
    """Then ty knows the attribute, and mypy may call the cast redundant."""
    owner = scope.owner(node.id) if isinstance(node, ast.Name) else None
    if not (isinstance(node, ast.Name) and owner):
        return False
    place: ast.AST = node
    for outer in scope.chain():
        if trace.facts.get(place, frozenset()) & {Fact.OF_A_CLASS, Fact.PLAIN_FUNCTION}:
            return True
        if outer is owner:
            break
        place = outer.node
    return False
