"""Where mypy's answer for a decorator has lost something, ask the analysis."""

from mypy.checker import TypeChecker
from mypy.nodes import Expression, RefExpr
from mypy.types import AnyType, CallableType, Instance, Overloaded, Type, get_proper_type

from paramspec_lint.model.effects import Effect
from paramspec_lint.plugin.decorator_sources import is_ignored
from paramspec_lint.plugin.functions import FunctionNode
from paramspec_lint.plugin.losses import loss_between
from paramspec_lint.plugin.restoring import callables
from paramspec_lint.plugin.restoring.memory import Memory
from paramspec_lint.plugin.restoring.partial_methods import with_arguments_bound
from paramspec_lint.plugin.restoring.questions import Questions
from paramspec_lint.plugin.settings import PluginSettings
from paramspec_lint.plugin.type_shapes import bound_member, is_any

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
        node: FunctionNode,
        given: Type,
        seen: Type,
        checker: TypeChecker,
    ) -> Type:
        """`seen` is what mypy makes of `decorator(given)`, and stays if no more is known."""
        if is_ignored(decorator, checker, self.settings):
            return seen
        by = node.application_of(decorator)
        if by and node.is_method and (method := with_arguments_bound(by, given)):
            return method
        function = get_proper_type(given)
        if isinstance(function, Instance | Overloaded) and is_any(seen):
            effect = self.effect(decorator, node, checker)
            if effect and effect.is_identity:
                return given
            # An object that describes a function, as `functools.wraps` gives.
            if isinstance(function, Instance) and not node.is_method:
                function = bound_member(function, "__call__") or function
        if not isinstance(function, CallableType) or function.is_type_obj():
            return seen
        if _has_lost_something(function, seen, node.is_method):
            if effect := self.effect(decorator, node, checker):
                return callables.restored(effect, function, seen, node.is_method, checker)
        return seen

    def effect(
        self, decorator: Expression, node: FunctionNode, checker: TypeChecker
    ) -> Effect | None:
        if self._questions is None or not self._questions.are_about(checker.tree):
            self._questions = Questions(checker.tree, checker.modules)
        by = node.application_of(decorator)
        for in_full in (False, True):
            question = self._questions.about(decorator, node.is_method, in_full, by)
            effect: Effect | None = self._memory.answer(question, checker.tree.path)
            if effect and effect.transparent:
                break
        if effect is None or (effect.is_unbound and node.is_method):
            return None
        if _is_above_a_binding(decorator, node.decorators) and not effect.is_identity:
            return None
        return effect


def _has_lost_something(function: CallableType, seen: Type, is_method: bool) -> bool:
    """Return False also for what cannot be a function, which replaces it on purpose."""
    match get_proper_type(seen):
        case AnyType():
            return True
        case Instance(type=info) if info.has_readable_member("__call__"):
            return bool(loss_between(function, seen, is_method))
        case CallableType() as call if not call.is_type_obj():
            return bool(loss_between(function, seen, is_method))
    return False


def _is_above_a_binding(decorator: Expression, stack: list[Expression]) -> bool:
    """It is then given a descriptor, though mypy hands it the function."""
    below = stack[stack.index(decorator) + 1 :] if decorator in stack else []
    return any(isinstance(each, RefExpr) and each.fullname in _BINDINGS for each in below)
