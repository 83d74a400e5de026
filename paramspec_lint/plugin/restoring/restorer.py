"""Where mypy's answer for a decorator has lost something, ask the analysis."""

from mypy.checker import TypeChecker
from mypy.nodes import Decorator, Expression, RefExpr
from mypy.types import AnyType, CallableType, Instance, Overloaded, Type, get_proper_type

from paramspec_lint.model.effects import Effect
from paramspec_lint.plugin.decorator_sources import is_ignored
from paramspec_lint.plugin.functions import Application
from paramspec_lint.plugin.losses import bound_member, loss_between
from paramspec_lint.plugin.restoring import callables
from paramspec_lint.plugin.restoring.memory import Memory
from paramspec_lint.plugin.restoring.partial_methods import with_arguments_bound
from paramspec_lint.plugin.restoring.questions import Questions
from paramspec_lint.plugin.settings import PluginSettings

_BINDINGS = (
    *("builtins.staticmethod", "builtins.classmethod", "builtins.property"),
    "functools.cached_property",
)


class Restorer:
    def __init__(self, memory: Memory, settings: PluginSettings) -> None:
        self._memory, self.settings = memory, settings
        self._questions: Questions | None = None

    def restore(
        self,
        decorator: Expression,
        node: Decorator,
        given: Type,
        seen: Type,
        checker: TypeChecker,
        by: Application | None = None,
    ) -> Type:
        """`seen` is what mypy makes of `decorator(given)`, and stays if no more is known."""
        if is_ignored(decorator, checker, self.settings):
            return seen
        if by and is_method(node) and (method := with_arguments_bound(by, given)):
            return method
        function, binds = get_proper_type(given), is_method(node)
        is_any = isinstance(get_proper_type(seen), AnyType)
        if isinstance(function, Instance | Overloaded) and is_any:
            effect = self.effect(decorator, node, checker, by)
            if effect and effect.is_identity:
                return given
            # An object that describes a function, as `functools.wraps` gives.
            if isinstance(function, Instance) and not binds:
                function = bound_member(function, "__call__") or function
        if not isinstance(function, CallableType) or function.is_type_obj():
            return seen
        if not is_any and not (_may_be_a_function(seen) and loss_between(function, seen, binds)):
            return seen
        effect = self.effect(decorator, node, checker, by)
        return callables.restored(effect, function, seen, binds, checker) if effect else seen

    def effect(
        self,
        decorator: Expression,
        node: Decorator,
        checker: TypeChecker,
        by: Application | None = None,
    ) -> Effect | None:
        if self._questions is None or not self._questions.are_about(checker.tree):
            self._questions = Questions(checker.tree, checker.modules)
        for in_full in (False, True):
            question = self._questions.about(decorator, is_method(node), in_full, by)
            effect: Effect | None = self._memory.answer(question, checker.tree.path)
            if effect and effect.transparent:
                break
        if effect is None or (effect.is_unbound and is_method(node)):
            return None
        return effect if effect.is_identity or not _is_above_a_binding(decorator, node) else None


def is_method(node: Decorator) -> bool:
    return bool(node.func.info) and not node.func.is_static


def _may_be_a_function(seen: Type) -> bool:
    proper = get_proper_type(seen)
    if isinstance(proper, Instance):
        return proper.type.has_readable_member("__call__")
    return isinstance(proper, CallableType) and not proper.is_type_obj()


def _is_above_a_binding(decorator: Expression, node: Decorator) -> bool:
    """It is then given a descriptor, though mypy hands it the function."""
    stack = node.original_decorators
    below = stack[stack.index(decorator) + 1 :] if decorator in stack else []
    return any(isinstance(each, RefExpr) and each.fullname in _BINDINGS for each in below)
