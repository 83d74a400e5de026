"""Follow a function's type up through its decorators."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from mypy.checker import TypeChecker
from mypy.nodes import Expression, FuncDef, TypeInfo
from mypy.semanal import refers_to_fullname
from mypy.types import AnyType, CallableType, Instance, Type, TypeOfAny, get_proper_type

from paramspec_lint.baseline.observations import Declaration, DecoratorUse, Loss, Origin, OwnClass
from paramspec_lint.plugin import decorator_names as names
from paramspec_lint.plugin.applying import call_decorator, type_of
from paramspec_lint.plugin.decorator_sources import find_source, is_ignored, origin_of
from paramspec_lint.plugin.functions import FunctionNode, called_decorators
from paramspec_lint.plugin.losses import loss_between, probe_like
from paramspec_lint.plugin.settings import PluginSettings
from paramspec_lint.plugin.signatures import decorator_digest, plain_text, text_beside
from paramspec_lint.plugin.type_text import TypeWriter

if TYPE_CHECKING:
    from paramspec_lint.plugin.restoring.restorer import Restorer

# mypy does not call these. It marks the function, and binds it differently.
_BINDINGS = {
    "staticmethod": ("builtins.staticmethod",),
    "classmethod": ("builtins.classmethod",),
    "property": (
        "builtins.property",
        "abc.abstractproperty",
        "functools.cached_property",
        "enum.property",
        "types.DynamicClassAttribute",
    ),
}
_BOUND_IMPLICITLY = ("__new__", "__init_subclass__", "__class_getitem__")


@dataclass(frozen=True)
class _Effect:
    changes_type: bool = False
    loses: Loss = Loss.NONE
    signature: str = ""


class Stack:
    """One function's type, as the decorators are applied from the bottom up."""

    def __init__(
        self,
        node: FunctionNode,
        own: CallableType,
        checker: TypeChecker,
        settings: PluginSettings,
        restorer: "Restorer | None",
    ) -> None:
        self._node, self._own, self._checker, self._root = node, own, checker, settings.root
        self._restorer = restorer
        self.types: list[Type] = [own]
        """The function's type, then that after each decorator that mypy calls."""
        self.lost = Loss.NONE
        self._last_whole = own
        self._binding = ""
        self._is_replaced = False
        """Whether a library's own object has taken the function's place."""
        self._decorator_types: list[Type] = []
        judged = [each for each in node.decorators if not is_ignored(each, checker, settings)]
        self.ignored = tuple(
            names.resolved_name(each) for each in node.decorators if each not in judged
        )
        uses = [self._add(decorator) for decorator in reversed(judged)]
        if self._binding == "property":
            self.lost &= Loss.RESULT
        if node.behind_overloads:
            self.lost = Loss.NONE
        self.uses = self._blame(uses[::-1])

    @property
    def text(self) -> str:
        """The type that callers see."""
        text = text_beside(self.types[-1], self._own)
        # What takes any arguments looks the same bound or unbound.
        unseen = text == "Any" or (text.startswith("(...)") and self._binding != "property")
        if unseen:
            return text
        return f"{self._binding} {text}".lstrip()

    @property
    def classes(self) -> tuple[OwnClass, ...]:
        """The project's classes that are in the decorated type, and not in the function's own."""
        after, before = TypeWriter(), TypeWriter()
        after.text(self.types[-1])
        before.text(self._own)
        modules = self._checker.modules
        return tuple(
            OwnClass(names.without_line(info.fullname), frozenset(modules[info.module_name].names))
            for info in after.classes
            if info not in before.classes and self._origin(info) is Origin.PROJECT
        )

    @property
    def has_unimported_type(self) -> bool:
        writer = TypeWriter()
        for typ in (*self.types, *self._decorator_types):
            writer.text(typ)
        is_unknown = any(use.source.origin is Origin.UNRESOLVED for use in self.uses)
        return writer.met_unimported or is_unknown

    def _add(self, decorator: Expression) -> DecoratorUse:
        effect = self._effect(decorator)
        source = find_source(decorator, self._checker, self._root)
        if source.declaration is Declaration.VARIABLE and self._is_standard_object(self.types[-1]):
            # As after `memoize = functools.lru_cache(maxsize=None)`.
            source = replace(source, origin=Origin.STANDARD_LIBRARY, line=None)
        imported_as = names.imported_name(decorator, self._checker.tree)
        # The standard library's signatures change with mypy, not with the project.
        unsigned = effect.loses == Loss.BOTH or source.origin is Origin.STANDARD_LIBRARY
        return DecoratorUse(
            name=imported_as if names.is_unresolved(decorator) else names.resolved_name(decorator),
            written=names.written_name(decorator),
            imported_as=imported_as,
            source=source,
            changes_type=effect.changes_type or bool(effect.loses),
            loses=effect.loses,
            takes=self.lost,
            signature="" if unsigned else effect.signature,
        )

    def _blame(self, uses: list[DecoratorUse]) -> tuple[DecoratorUse, ...]:
        """Give each loss to the lowest decorator from which it lasts to the top."""
        blamed = []
        lasting = self.lost
        lost_below = [*(use.takes for use in uses[1:]), Loss.NONE]
        for use, below in zip(uses, lost_below, strict=False):
            lasting &= use.takes
            blamed.append(replace(use, takes=lasting & ~below))
        return tuple(blamed)

    def _effect(self, decorator: Expression) -> _Effect:
        assert self._node.decorator
        if refers_to_fullname(decorator, "typing.no_type_check"):
            self._become(AnyType(TypeOfAny.special_form))
            return _Effect(changes_type=True, loses=Loss.BOTH)
        if decorator in called_decorators(self._node.decorator):
            if not refers_to_fullname(decorator, ("typing.overload", "typing_extensions.overload")):
                return self._call(decorator)
        for binding, fullnames in _BINDINGS.items():
            if refers_to_fullname(decorator, fullnames):
                if self._node.function.name in _BOUND_IMPLICITLY:
                    break
                self._binding = binding
                return _Effect(changes_type=True)
        return _Effect()

    def _call(self, decorator: Expression) -> _Effect:
        checker = self._checker
        # For the callee of a call, mypy keeps the type with its variables solved.
        typ = type_of(decorator, checker, self._node.checked and not self._node.assigned)
        self._decorator_types.append(typ)
        given, lost_below = self.types[-1], self.lost
        probe = probe_like(self._last_whole, self._node.is_method, checker)
        result, _ = self._apply(decorator, typ, given)
        self._become(result)
        changes_type = text_beside(result, given) != plain_text(given)
        loses = self.lost & ~lost_below
        if lost_below or probe is not given:
            trial, is_accepted = self._apply(decorator, typ, probe)
            if is_accepted or _ignores_its_argument(typ):
                loses |= self._loss(probe, trial)
                if lost_below:
                    changes_type = text_beside(trial, probe) != plain_text(probe)
        return _Effect(changes_type, loses, decorator_digest(typ))

    def _apply(self, decorator: Expression, typ: Type, given: Type) -> tuple[Type, bool]:
        """Return the result, and whether mypy accepts what is given as the decorator's argument."""
        node, checker = self._node, self._checker
        with checker.msg.filter_errors() as watcher:
            result = call_decorator(decorator, node, typ, given, decorator, checker)
        if self._restorer and not (node.behind_overloads or checker.is_stub):
            result = self._restorer.restore(decorator, node, given, result, checker)
        return result, not watcher.has_new_errors()

    def _become(self, typ: Type) -> None:
        self.types.append(typ)
        # A decorator above such an object passes on all that there is to know of it.
        is_passed_on = self._is_replaced and isinstance(get_proper_type(typ), CallableType)
        self.lost = Loss.NONE if is_passed_on else self._loss(self._own, typ)
        self._is_replaced = self._is_replaced or self._is_library_object(typ)
        if not self.lost and isinstance(whole := get_proper_type(typ), CallableType):
            self._last_whole = whole

    def _loss(self, before: CallableType, after: Type) -> Loss:
        if self._is_library_object(after):
            return Loss.NONE
        return loss_between(before, after, self._node.is_method)

    def _is_library_object(self, typ: Type) -> bool:
        """A command or a task, which a typed library gives in place of the function on purpose."""
        typ = get_proper_type(typ)
        # A protocol only describes a function, and so does a class with a ParamSpec.
        if not isinstance(typ, Instance) or typ.type.is_protocol or typ.type.has_param_spec_type:
            return False
        call = typ.type.get_method("__call__")
        if call is None or (isinstance(call, FuncDef) and call.type is None):
            return False
        owner = typ.type.get_containing_type_info("__call__")
        return owner is not None and self._origin(owner) is Origin.INSTALLED

    def _is_standard_object(self, typ: Type) -> bool:
        match get_proper_type(typ):
            case Instance(type=info) if info.module_name != "builtins":
                return self._origin(info) is Origin.STANDARD_LIBRARY
        return False

    def _origin(self, info: TypeInfo) -> Origin:
        return origin_of(self._checker.modules.get(info.module_name), self._root)


def _ignores_its_argument(decorator: Type) -> bool:
    decorator = get_proper_type(decorator)
    return isinstance(decorator, CallableType) and not decorator.is_generic()
