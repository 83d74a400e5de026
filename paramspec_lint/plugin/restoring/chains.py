"""Follow the arguments of one call from link to link, and join the signatures on the way."""

from mypy.checker import TypeChecker
from mypy.erasetype import erase_typevars
from mypy.nodes import ARG_POS, Expression, FuncDef, RefExpr, SymbolNode, TypeInfo
from mypy.plugin import FunctionSigContext, MethodSigContext
from mypy.types import AnyType, CallableType, Instance, Type, TypeOfAny, get_proper_type

from paramspec_lint.model.forwarding import CHAIN, FORWARDING, MOST_LINKS, Forwarding, Root
from paramspec_lint.model.passing import Named
from paramspec_lint.plugin.restoring.callables import (
    is_variadic,
    slots_of,
    taking_anything,
    with_layers,
    with_slots,
)
from paramspec_lint.plugin.restoring.callees import (
    Callees,
    Target,
    class_object,
    function_in,
    instance_of,
    module_of,
)
from paramspec_lint.plugin.restoring.memory import Memory
from paramspec_lint.plugin.restoring.parameters import Slot, behind
from paramspec_lint.plugin.restoring.terms import result_type, unknown
from paramspec_lint.plugin.type_shapes import awaited, is_any, is_object

SigContext = FunctionSigContext | MethodSigContext


def may_forward(function: FuncDef) -> bool:
    """Return True if it has `*args` or `**kwargs`, and says nothing about what they hold."""
    stars = [number for number, kind in enumerate(function.arg_kinds) if kind.is_star()]
    if not isinstance(function.type, CallableType):
        return bool(stars)
    types = [function.type.arg_types[each] for each in stars]
    return bool(stars) and all(is_any(typ) or is_object(typ) for typ in types)


class Chain:
    """The functions through which the arguments of one call pass."""

    def __init__(self, memory: Memory, checker: TypeChecker, is_exact: bool) -> None:
        """Unless `is_exact`, the receiver may well be of a subclass."""
        self._checker, self._is_exact = checker, is_exact
        self._callees = Callees(memory, checker)
        self._links = 0

    def start(self, node: SymbolNode, name: str, ctx: SigContext) -> Target | None:
        if not isinstance(node, TypeInfo):
            return Target(ctx.default_signature, node)
        if isinstance(ctx, FunctionSigContext):
            made = get_proper_type(ctx.default_signature.ret_type)
            return self._callees.constructor(made) if isinstance(made, Instance) else None
        match get_proper_type(ctx.type):
            case Instance() as instance:
                found = self._callees.member(instance, name)
                return found if isinstance(found, Target) else None
            case CallableType() if cls := class_object(node):
                return self._callees.method(cls, name, node.mro)
        return None

    def as_defined(self, function: FuncDef, owner: TypeInfo | None) -> Target | None:
        if owner is None:
            signature = self._checker.function_type(function)
            return Target(signature, function) if isinstance(signature, CallableType) else None
        if (cls := class_object(owner)) is None:
            return None
        receiver = cls if function.is_class else cls.instance
        return self._callees.method(receiver, function.name, owner.mro)

    def forwarding(self, node: SymbolNode | None, owner: TypeInfo | None) -> Forwarding | None:
        function = function_in(node)
        if not (function and may_forward(function)):
            return None
        found = self._callees.ask(FORWARDING, module_of(function, owner), function.fullname)
        return found if isinstance(found, Forwarding) else None

    def restored(self, target: Target, given: list[list[Expression]]) -> CallableType | None:
        """`given` has the call's arguments for each parameter, if the target is the first link."""
        self._links += 1
        forwarding = self.forwarding(target.node, target.owner)
        if not (forwarding and forwarding.callee) or self._links > MOST_LINKS:
            return None
        if forwarding.callee.root is Root.PARAMETER:
            callee = self._given(forwarding, target.signature, given)
        else:
            callee = self._callees.of(forwarding.callee, target)
        # mypy does not hold an override to a method without annotations.
        is_unchecked = callee is None or callee.signature.implicit
        if forwarding.callee.root is Root.RECEIVER and is_unchecked and not self._is_exact:
            return None
        if callee is None and self._callees.is_untyped(forwarding.callee, target):
            return self._by_the_source(target, ".".join(filter(None, forwarding.callee.names)))
        if callee is None:
            return None
        inner = self.restored(callee, []) or callee.signature
        found = self._joined(target.signature, forwarding, inner, callee.lacks_receiver)
        return _labelled(found, callee.signature.name or "a function")

    def _by_the_source(self, target: Target, callee: str) -> CallableType | None:
        """Return the signature that the analysis finds by itself, where mypy sees `Any`."""
        assert target.node
        module, fullname = module_of(target.node, target.owner), target.node.fullname
        if target.receiver:
            cls = instance_of(target.receiver).type
            module, fullname = cls.module_name, f"{cls.fullname}.{target.node.name}"
        forwarding = self.forwarding(target.node, target.owner)
        layers = self._callees.ask(CHAIN, module, fullname)
        if not (forwarding and isinstance(layers, tuple) and layers[1:]):
            return None
        if layers[-1] != forwarding.passing:
            return None  # A base that mypy does not know has a method of this name.
        anything = taking_anything(target.signature).copy_modified(is_ellipsis_args=False)
        inner = with_layers(anything, layers[:-1], self._checker)
        if inner is None:
            return None
        found = self._joined(target.signature, forwarding._replace(result=None), inner)
        return _labelled(found, callee)

    def _given(
        self, forwarding: Forwarding, signature: CallableType, given: list[list[Expression]]
    ) -> Target | None:
        assert forwarding.callee and forwarding.passing
        names = (each.name for each in forwarding.passing.named)
        own = (a for a, kind in zip(given, signature.arg_kinds, strict=False) if not kind.is_star())
        match dict(zip(names, own, strict=False)).get(forwarding.callee.names[0]):
            case [RefExpr() as argument]:
                return self._callees.given(self._checker.expr_checker.accept(argument))
        return None

    def _joined(
        self,
        outer: CallableType,
        forwarding: Forwarding,
        inner: CallableType,
        lacks_receiver: bool = False,
    ) -> CallableType | None:
        passing, own = forwarding.passing, [s for s in slots_of(outer) if not s.kind.is_star()]
        if passing is None or len(own) != len(passing.named):
            return None
        if is_variadic(inner) or inner.is_ellipsis_args:
            return None
        # What the function supplies itself would have a say in the callee's type variables.
        erased = get_proper_type(erase_typevars(inner, {each.id for each in inner.variables}))
        assert isinstance(erased, CallableType)
        inside = [Slot(None, ARG_POS, unknown())] * lacks_receiver + slots_of(erased)
        declared = {n.name: s.type for n, s in zip(passing.named, own, strict=True)}

        def own_type(named: Named, wanted: Type) -> Type:
            return wanted if _is_unannotated(declared[named.name]) else declared[named.name]

        slots = behind(passing, inside, inner.is_kw_arg, own_type)
        if slots is None:
            return None
        found = with_slots(outer, slots)
        if forwarding.result and _is_unannotated(awaited(outer.ret_type)):
            returns = result_type(forwarding.result, erased.ret_type, self._checker)
            return found.copy_modified(ret_type=returns)
        return found


def _is_unannotated(typ: Type) -> bool:
    proper = get_proper_type(typ)
    return isinstance(proper, AnyType) and proper.type_of_any == TypeOfAny.unannotated


def _labelled(signature: CallableType | None, callee: str) -> CallableType | None:
    """Say in the name that mypy's messages quote where the parameters come from."""
    if signature is None or signature.name is None:
        return signature
    dotted = ".".join(reversed(callee.split(" of ")))  # mypy has "run of Stage".
    return signature.with_name(f"{signature.name} (restored from {dotted})")
