"""Find what a function passes its arguments on to, by mypy's symbols, for the class at the call."""

from collections.abc import Sequence
from typing import NamedTuple

from mypy.checker import TypeChecker
from mypy.expandtype import expand_type_by_instance
from mypy.maptype import map_instance_to_supertype
from mypy.nodes import Decorator, FuncDef, MypyFile, OverloadedFuncDef, SymbolNode, TypeInfo, Var
from mypy.subtypes import find_member
from mypy.typeops import bind_self
from mypy.types import CallableType, Instance, Overloaded, Type, get_proper_type
from mypy.typevars import fill_typevars_with_any

from paramspec_lint.model.forwarding import STORES, Callee, Root
from paramspec_lint.plugin.daemon import depend_on
from paramspec_lint.plugin.restoring.callables import merged
from paramspec_lint.plugin.restoring.memory import Memory, Question
from paramspec_lint.plugin.restoring.questions import real, root_of
from paramspec_lint.project.locations import is_standard_library

# Other classes of the standard library may have a constructor that their stub leaves out.
_EMPTY_BASES = ("builtins.object", "abc.ABC")


class Class(NamedTuple):
    """A class object, as against one of its instances."""

    instance: Instance


class Target(NamedTuple):
    """Something that is called."""

    signature: CallableType
    """As its callers see it."""
    node: SymbolNode | None = None
    owner: TypeInfo | None = None
    """The class that defines it."""
    receiver: Instance | Class | None = None
    lacks_receiver: bool = False
    """Callers pass `self` themselves, and the signature leaves it out all the same."""


_Found = MypyFile | Instance | Class | Target | None


def function_in(node: SymbolNode | None) -> FuncDef | None:
    match node:
        case FuncDef():
            return node
        case Decorator(func=function) if not node.var.is_property:
            return function
    return None


def _method_in(node: SymbolNode | None) -> FuncDef | OverloadedFuncDef | None:
    if isinstance(node, OverloadedFuncDef) and not node.is_property:
        return node
    return function_in(node)


def class_object(info: TypeInfo) -> Class | None:
    instance = fill_typevars_with_any(info)
    if isinstance(instance, Instance) and not info.typeddict_type:
        return Class(instance)
    return None


def module_of(node: SymbolNode, owner: TypeInfo | None) -> str:
    if owner:
        return owner.module_name
    return node.fullname.rpartition(".")[0]


class Callees:
    """Each lookup is noted as something that the code being checked depends on."""

    def __init__(self, memory: Memory, checker: TypeChecker) -> None:
        self._memory, self._checker = memory, checker

    def ask(self, topic: str, module: str, fullname: str) -> object:
        """Ask the analysis about a name that a module defines."""
        tree = self._checker.modules.get(module)
        if tree is None or tree.is_stub:
            return None
        name = fullname.removeprefix(f"{module}.")
        question = Question(name, real(tree.path), (root_of(tree) or "",), topic)
        return self._memory.answer(question, self._checker.tree.path)

    def of(self, callee: Callee, caller: Target) -> Target | None:
        assert caller.node
        if _has_unknown_base(caller.receiver) and callee.root is not Root.MODULE:
            return None  # A base that mypy does not know may come first.
        module = self._checker.modules.get(module_of(caller.node, caller.owner))
        if callee.root is Root.SUPER:
            return self._of_super(module, caller, *callee.names)
        if callee.root is Root.RECEIVER:
            function = function_in(caller.node)
            if function and function.is_class and isinstance(caller.receiver, Instance):
                return None  # `cls` may be any subclass, whose constructor is its own affair.
            return self._called(self._along(caller.receiver, callee.names))
        holder = self._along(module, callee.names[:-1])
        if isinstance(holder, Class) and callee.is_given_the_receiver:
            return self._of_a_base(holder.instance.type, callee.names[-1], caller.receiver)
        return self._called(self._along(holder, callee.names[-1:]))

    def is_untyped(self, callee: Callee, caller: Target) -> bool:
        """Return True if the way to the callee leads into a module that mypy has not read."""
        assert caller.node
        if _has_unknown_base(caller.receiver):
            return True
        module = self._checker.modules.get(module_of(caller.node, caller.owner))
        if not (module and callee.root is Root.MODULE and callee.names[0] in module.names):
            return False
        match module.names[callee.names[0]].node:
            case Var(is_suppressed_import=True) | TypeInfo(fallback_to_any=True):
                return True
        return False

    def given(self, typ: Type) -> Target | None:
        """Return what a call reaches through an argument of this type."""
        return self._called(self._value(typ))

    def constructor(self, instance: Instance) -> Target | None:
        """Return `__init__`, unless other code gets the arguments first."""
        info, metaclass = instance.type, instance.type.metaclass_type
        caller = metaclass and self._owner(metaclass.type.mro, "__call__")
        if isinstance(caller, TypeInfo) and not self._is_standard(caller):
            return None
        maker = self._owner(info.mro, "__new__")
        if maker and not (self._is_standard(maker) and "__init__" in maker.names):
            return None
        return self.method(instance, "__init__", info.mro)

    def method(
        self, receiver: Instance | Class, name: str, classes: Sequence[TypeInfo]
    ) -> Target | None:
        """Return the first method of this name in the classes, bound to the receiver."""
        instance, owner = instance_of(receiver), self._owner(classes, name)
        if owner is None:
            return None
        if owner.fullname == "builtins.object" and any(map(self._may_hide_methods, classes)):
            return None
        node = owner.names[name].node
        function, signature = _method_in(node), self._signature(node)
        if not (function and signature):
            return None
        if not function.is_static:
            if isinstance(receiver, Class) and not function.is_class:
                return None
            signature = bind_self(signature, instance, function.is_class)
        signature = expand_type_by_instance(signature, map_instance_to_supertype(instance, owner))
        return Target(signature, node, owner, receiver)

    def _of_super(
        self, module: MypyFile | None, caller: Target, given: str, name: str
    ) -> Target | None:
        after = caller.owner
        if given:
            found = self._along(module, [given])
            if not isinstance(found, Class):
                return None
            after = found.instance.type
        if caller.receiver is None:
            return None
        classes = instance_of(caller.receiver).type.mro
        if after is None or after not in classes:
            return None
        return self.method(caller.receiver, name, classes[classes.index(after) + 1 :])

    def _of_a_base(
        self, base: TypeInfo, name: str, receiver: Instance | Class | None
    ) -> Target | None:
        if not isinstance(receiver, Instance):
            return None
        if base.fallback_to_any or base not in receiver.type.mro:
            return None
        found = self.method(receiver, name, base.mro)
        function = found and _method_in(found.node)
        if not (found and function) or function.is_static or function.is_class:
            return None
        return found._replace(lacks_receiver=True)

    def _called(self, found: _Found) -> Target | None:
        match found:
            case Target():
                return found
            case Instance() | Class() if _has_unknown_base(found):
                return None
            case Instance():
                return self.method(found, "__call__", found.type.mro)
            case Class(instance) if target := self.constructor(instance):
                made = target.signature.copy_modified(ret_type=instance, name=instance.type.name)
                return target._replace(signature=made)
        return None

    def _along(self, found: _Found, names: Sequence[str]) -> _Found:
        for name in names:
            match found:
                case MypyFile():
                    found = self._global(found, name)
                case Instance() | Class() if not _has_unknown_base(found):
                    found = self.member(found, name)
                case _:
                    return None
        return found

    def _global(self, module: MypyFile, name: str) -> _Found:
        self._depend_on(module.fullname, f"{module.fullname}.{name}")
        node = name in module.names and module.names[name].node
        if not node:
            return None
        if isinstance(node, MypyFile):
            return self._checker.modules.get(node.fullname)
        self._depend_on(module_of(node, None), node.fullname)
        match node:
            case TypeInfo():
                return class_object(node)
            case Var(type=typ) if isinstance(found := self._value(typ), Instance):
                return found
        if signature := self._signature(node):
            return Target(signature, node)
        return None

    def member(self, holder: Instance | Class, name: str) -> _Found:
        instance = instance_of(holder)
        classes = instance.type.mro
        owner = self._owner(classes, name)
        if owner is None:
            return None
        symbol = owner.names[name]
        stores = sum(self._times_stored(each, name) for each in classes)
        if _method_in(symbol.node):
            return None if stores else self.method(holder, name, classes)
        # mypy's type is that of one value, and code that it does not check may store others.
        is_declared = isinstance(symbol.node, Var) and not symbol.node.is_inferred
        if stores > (symbol.implicit or is_declared):
            return None
        return self._value(find_member(name, instance, instance))

    def _value(self, typ: Type | None) -> _Found:
        match get_proper_type(typ):
            case Instance() as instance:
                return instance
            case CallableType() as function if function.is_type_obj():
                return class_object(function.type_object())
            # A `Callable[...]` has no name, and hides the keywords of what it stands for.
            case CallableType() as function if function.name:
                return Target(function)
        return None

    def _signature(self, node: SymbolNode | None) -> CallableType | None:
        match node:
            case FuncDef():
                typ: Type | None = self._checker.function_type(node)
            case Decorator():
                typ = node.var.type
            case OverloadedFuncDef(type=Overloaded(items=items)) if not node.is_property:
                return merged(items)
            case _:
                return None
        proper = get_proper_type(typ)
        if isinstance(proper, CallableType) and not proper.is_type_obj():
            return proper
        return None

    def _owner(self, classes: Sequence[TypeInfo], name: str) -> TypeInfo | None:
        for info in classes:
            self._depend_on(info.module_name, info.fullname, f"{info.fullname}.{name}")
            if name in info.names:
                return info
        return None

    def _depend_on(self, module: str, *fullnames: str) -> None:
        """The cache goes by modules, and the daemon by the names in them."""
        if module in self._checker.modules:
            self._checker.module_refs.add(module)
        depend_on(self._checker, *fullnames)

    def _times_stored(self, info: TypeInfo, name: str) -> int:
        count = self.ask(STORES, info.module_name, f"{info.fullname}.{name}")
        return count if isinstance(count, int) else 0

    def _is_standard(self, info: TypeInfo) -> bool:
        module = self._checker.modules.get(info.module_name)
        return module is not None and is_standard_library(module.path)

    def _may_hide_methods(self, info: TypeInfo) -> bool:
        module = self._checker.modules.get(info.module_name)
        return (module is None or module.is_stub) and info.fullname not in _EMPTY_BASES


def instance_of(receiver: Instance | Class) -> Instance:
    if isinstance(receiver, Class):
        return receiver.instance
    return receiver


def _has_unknown_base(receiver: Instance | Class | None) -> bool:
    return receiver is not None and instance_of(receiver).type.fallback_to_any
