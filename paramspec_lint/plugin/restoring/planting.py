"""Put a call of our own in the place of each decorator, just before mypy applies it.

mypy has no hook for a decorator that it takes for `Any`. The planted call keeps the decorator as
its callee, so that the daemon still sees what the module depends on.
"""

from collections.abc import Callable
from functools import partial

from mypy.checker import TypeChecker
from mypy.nodes import (
    ARG_POS,
    CallExpr,
    Decorator,
    Expression,
    ExpressionStmt,
    RefExpr,
    TempNode,
    Var,
)
from mypy.plugin import FunctionContext
from mypy.types import AnyType, CallableType, NoneType, Overloaded, Type, get_proper_type

from paramspec_lint.plugin.applying import call_decorator
from paramspec_lint.plugin.decorator_names import reference, written_name
from paramspec_lint.plugin.functions import FunctionNode
from paramspec_lint.plugin.markers import callee_name
from paramspec_lint.plugin.restoring.callables import restored_overload
from paramspec_lint.plugin.restoring.restorer import Restorer, is_method
from paramspec_lint.plugin.restoring.terms import unknown

Hook = Callable[[FunctionContext], Type]
# mypy reads some of these for itself, and none loses a type by mistake.
_LEFT_ALONE = ("typing.", "typing_extensions.", "abc.", "warnings.", "contextlib.", "builtins.")
_RESTORED = " (restored from "


class Planter:
    def __init__(self, restorer: Restorer, hooks: dict[str, Hook], checker: TypeChecker) -> None:
        """`hooks` gets one for each planted call, under the name by which mypy will ask for it."""
        self._restorer, self._hooks, self._checker = restorer, hooks, checker
        self._restored: set[Decorator] = set()

    def plant(self, node: FunctionNode) -> None:
        decorated = node.decorator
        if decorated is None:
            return
        called = list(decorated.decorators)
        is_planted = any(each not in decorated.original_decorators for each in called)
        if is_planted or "typing.no_type_check" in map(_name, called):
            return
        decorated.decorators[:] = [d if _is_left_alone(d) else self._call(d, node) for d in called]
        if not (node.group or decorated.var.is_ready):
            self._foresee(decorated, called)

    def _call(self, decorator: Expression, node: FunctionNode) -> CallExpr:
        checker = self._checker
        name = f"paramspec_lint.restore {checker.tree.fullname} {decorator.line}"
        self._hooks[name] = partial(self._apply, decorator, node)
        stand_in = TempNode(_hooked(name, checker), context=decorator)
        call = CallExpr(decorator, [], [], [], analyzed=stand_in)
        call.set_line(decorator)
        return call

    def _apply(self, decorator: Expression, place: FunctionNode, ctx: FunctionContext) -> Type:
        """Apply the decorator as mypy would, and restore what that loses."""
        checker, argument, node = ctx.api, ctx.args[0][0], place.decorator
        assert isinstance(checker, TypeChecker) and isinstance(argument, TempNode) and node
        typ = checker.expr_checker.accept(decorator)
        # mypy takes the parameter of an unannotated function in a class body for `self`.
        is_untyped = getattr(get_proper_type(typ), "implicit", False)
        with checker.msg.filter_errors(filter_errors=is_untyped and node in self._restored):
            seen = call_decorator(decorator, typ, argument.type, checker, ctx.context)
        given = checker.function_type(node.func) if place.behind_overloads else argument.type
        found = self._restorer.restore(decorator, node, given, seen, checker)
        if found is seen:
            checker.check_for_untyped_decorator(node.func, typ, decorator)
            return seen
        if not (place.behind_overloads and place.group):
            self._restored.add(node)
            self._label_later(decorator, place, checker)
            return found
        # Callers see only the overloads, and reach the implementation through its decorators.
        effect = self._restorer.effect(decorator, node, checker)
        if effect and isinstance(declared := place.group.type, Overloaded):
            widened = partial(restored_overload, effect, seen=seen, is_method=is_method(node))
            items = [widened(each, checker=checker) for each in declared.items]
            place.group.type = Overloaded(items)
        return seen

    def _label_later(self, decorator: Expression, node: FunctionNode, checker: TypeChecker) -> None:
        """mypy names the type after its last decorator, so the label needs a call after that."""
        name = f"paramspec_lint.label {checker.tree.fullname} {decorator.line}"
        assert node.decorator
        self._hooks[name] = partial(_label, node.decorator.var, written_name(decorator))
        statement, siblings = node.anchor
        call = CallExpr(TempNode(_hooked(name, checker)), [TempNode(NoneType())], [ARG_POS], [None])
        label = ExpressionStmt(call)
        call.set_line(statement)
        label.set_line(statement)
        # The daemon may check one tree many times.
        planted = (each.expr for each in siblings if isinstance(each, ExpressionStmt))
        if statement in siblings and name not in map(callee_name, planted):
            siblings.insert(siblings.index(statement) + 1, label)

    def _foresee(self, node: Decorator, called: list[Expression]) -> None:
        """Where mypy has guessed that the type is lost, it goes by that in code above the `def`."""
        guess = get_proper_type(node.var.type)
        if not guess or not (
            isinstance(guess, AnyType) or getattr(guess, "is_ellipsis_args", False)
        ):
            return
        typ: Type = self._checker.function_type(node.func)
        for decorator in reversed(called):
            seen = guess if decorator is called[0] else unknown()
            typ = self._restorer.restore(decorator, node, typ, seen, self._checker)
        if isinstance(typ, CallableType):
            node.var.type = typ.with_name(node.name)


def _name(decorator: Expression) -> str:
    named = reference(decorator)
    return named.fullname if isinstance(named, RefExpr) else ""


def _is_left_alone(decorator: Expression) -> bool:
    return _name(decorator).startswith(_LEFT_ALONE)


def _hooked(name: str, checker: TypeChecker) -> CallableType:
    """Return the type of a function for whose calls mypy asks the hook of this name."""
    anything, function = map(checker.named_type, ("builtins.object", "builtins.function"))
    return CallableType([anything], [ARG_POS], [None], anything, function, name)


def _label(function: Var, decorator: str, ctx: FunctionContext) -> Type:
    """Say in the name that mypy's messages quote where a signature comes from."""
    typ = get_proper_type(function.type)
    if isinstance(typ, CallableType) and typ.name:
        name, _, others = typ.name.partition(_RESTORED)
        listed = {f"@{decorator}", *filter(None, others.removesuffix(")").split(", "))}
        function.type = typ.with_name(f"{name}{_RESTORED}{', '.join(sorted(listed))})")
    return NoneType()
