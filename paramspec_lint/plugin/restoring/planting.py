"""Put a call of our own in the place of each decorator, just before mypy applies it.

mypy has no hook for a decorator that it takes for `Any`. The planted call keeps the decorator as
its callee, so that the daemon still sees what the module depends on.
"""

from collections.abc import Callable
from functools import partial

from mypy.checker import TypeChecker
from mypy.nodes import CallExpr, Decorator, Expression, FuncDef, RefExpr, TempNode, Var
from mypy.plugin import FunctionContext
from mypy.types import AnyType, CallableType, NoneType, Overloaded, Type, get_proper_type

from paramspec_lint.plugin.applying import call_decorator, unobserved
from paramspec_lint.plugin.decorator_names import reference, written_name
from paramspec_lint.plugin.functions import Application, FunctionNode
from paramspec_lint.plugin.markers import call_to_hook, has_marker, hooked, marker
from paramspec_lint.plugin.restoring.callables import restored_overload
from paramspec_lint.plugin.restoring.restorer import Restorer
from paramspec_lint.plugin.restoring.terms import unknown

Hook = Callable[[FunctionContext], Type]
# mypy reads some of these for itself, and none loses a type by mistake.
_LEFT_ALONE = ("typing.", "typing_extensions.", "abc.", "warnings.", "contextlib.", "builtins.")
_RESTORED = " (restored from "


class Planter:
    def __init__(self, restorer: Restorer, hooks: dict[str, Hook], checker: TypeChecker) -> None:
        """`hooks` gets one for each planted call, under the name by which mypy will ask for it."""
        self._restorer, self._hooks, self._checker = restorer, hooks, checker
        self._restored: set[FuncDef] = set()

    def plant(self, node: FunctionNode) -> None:
        if node.assigned:
            # These calls stay in the tree, and mypy asks a hook of ours for their types.
            for depth, application in enumerate(node.assigned.applications):
                name = f"paramspec_lint.restore {node.function.fullname} {depth}"
                self._hooks[name] = partial(self._apply_by_call, application, node)
                application.call.analyzed = call_to_hook(name, application.call, self._checker)
        elif node.decorator:
            self._replace_decorators(node, node.decorator)

    def _replace_decorators(self, node: FunctionNode, decorated: Decorator) -> None:
        called = list(decorated.decorators)
        is_planted = any(each not in node.decorators for each in called)
        if is_planted or "typing.no_type_check" in map(_name, called):
            return
        decorated.decorators[:] = [self._in_place_of(each, node) for each in called]
        if not (node.group or decorated.var.is_ready):
            self._foresee(node, decorated.var, called)

    def _in_place_of(self, decorator: Expression, node: FunctionNode) -> Expression:
        if _name(decorator).startswith(_LEFT_ALONE):
            return decorator
        checker = self._checker
        name = f"paramspec_lint.restore {checker.tree.fullname} {decorator.line}"
        self._hooks[name] = partial(self._apply, decorator, node)
        anything = checker.named_type("builtins.object")
        stand_in = hooked(name, [anything], anything, decorator, checker)
        call = CallExpr(decorator, [], [], [], analyzed=stand_in)
        call.set_line(decorator)
        return call

    def _apply(self, decorator: Expression, node: FunctionNode, ctx: FunctionContext) -> Type:
        """Apply the decorator as mypy would, and restore what that loses."""
        checker, argument = ctx.api, ctx.args[0][0]
        assert isinstance(checker, TypeChecker) and isinstance(argument, TempNode)
        typ = checker.expr_checker.accept(decorator)
        # mypy takes the parameter of an unannotated function in a class body for `self`.
        is_untyped = getattr(get_proper_type(typ), "implicit", False)
        with checker.msg.filter_errors(
            filter_errors=is_untyped and node.function in self._restored
        ):
            seen = call_decorator(decorator, node, typ, argument.type, ctx.context, checker)
        given = checker.function_type(node.function) if node.behind_overloads else argument.type
        found = self._restorer.restore(decorator, node, given, seen, checker)
        if found is seen:
            checker.check_for_untyped_decorator(node.function, typ, decorator)
            return seen
        if not (node.behind_overloads and node.group):
            self._restored.add(node.function)
            self._label_later(decorator, node, checker)
            return found
        # Callers see only the overloads, and reach the implementation through its decorators.
        effect = self._restorer.effect(decorator, node, checker)
        if effect and isinstance(declared := node.group.type, Overloaded):
            widened = partial(restored_overload, effect, seen=seen, is_method=node.is_method)
            items = [widened(each, checker=checker) for each in declared.items]
            node.group.type = Overloaded(items)
        return seen

    def _apply_by_call(self, by: Application, node: FunctionNode, ctx: FunctionContext) -> Type:
        """Restore the type of `decorator(function)`, as if an `@` had applied the decorator."""
        checker, (call, position) = ctx.api, by
        assert isinstance(checker, TypeChecker)
        seen = checker.expr_checker.visit_call_expr_inner(call)
        with unobserved(checker):
            given = checker.expr_checker.accept(call.args[position])
        return self._restorer.restore(call.callee, node, given, seen, checker)

    def _label_later(self, decorator: Expression, node: FunctionNode, checker: TypeChecker) -> None:
        """mypy names the type after its last decorator, so the label needs a call after that."""
        name = f"paramspec_lint.label {checker.tree.fullname} {decorator.line}"
        assert node.decorator
        self._hooks[name] = partial(_label, node.decorator.var, written_name(decorator))
        statement, siblings = node.anchor
        # The daemon may check one tree many times.
        if statement in siblings and not has_marker(siblings, name):
            siblings.insert(siblings.index(statement) + 1, marker(name, statement, checker))

    def _foresee(self, node: FunctionNode, variable: Var, called: list[Expression]) -> None:
        """Where mypy has guessed that the type is lost, it goes by that in code above the `def`."""
        match guess := get_proper_type(variable.type):
            case AnyType() | CallableType(is_ellipsis_args=True):
                typ: Type = self._checker.function_type(node.function)
                for decorator in reversed(called):
                    seen = guess if decorator is called[0] else unknown()
                    typ = self._restorer.restore(decorator, node, typ, seen, self._checker)
                if isinstance(typ, CallableType):
                    variable.type = typ.with_name(node.function.name)


def _name(decorator: Expression) -> str:
    named = reference(decorator)
    return named.fullname if isinstance(named, RefExpr) else ""


def _label(function: Var, decorator: str, ctx: FunctionContext) -> Type:
    """Say in the name that mypy's messages quote where a signature comes from."""
    typ = get_proper_type(function.type)
    if isinstance(typ, CallableType) and typ.name:
        name, _, others = typ.name.partition(_RESTORED)
        listed = {f"@{decorator}", *filter(None, others.removesuffix(")").split(", "))}
        function.type = typ.with_name(f"{name}{_RESTORED}{', '.join(sorted(listed))})")
    return NoneType()
