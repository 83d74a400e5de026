"""Decide whether a type has lost the parameters or the result of another."""

from collections.abc import Sequence

from mypy.nodes import ARG_STAR, ARG_STAR2
from mypy.subtypes import find_member
from mypy.types import (
    AnyType,
    CallableType,
    FunctionLike,
    Instance,
    ProperType,
    Type,
    UnionType,
    flatten_nested_unions,
    get_proper_type,
)

from paramspec_lint.baseline.observations import Loss
from paramspec_lint.plugin.type_text import normalized

COROUTINES = ("typing.Coroutine", "types.CoroutineType")
_CARRIER_MODULES = ("typing", "types", "contextlib", "asyncio", "_asyncio", "concurrent")
_ACCEPTS_ANYTHING = ("builtins.object", "typing.Hashable")


def loss_between(before: CallableType, after: Type, is_method: bool) -> Loss:
    after = get_proper_type(after)
    if isinstance(after, UnionType):
        loss = Loss.NONE
        for item in after.items:
            loss |= loss_between(before, item, is_method)
        return loss
    if isinstance(after, FunctionLike):
        loss = Loss.BOTH
        for overload in after.items:
            loss &= _loss_of_call(normalized(before), normalized(overload), is_method)
        return loss
    if _is_unknown(after):
        return _everything_in(before)
    return _loss_of_object(before, after, is_method) if isinstance(after, Instance) else Loss.NONE


def declared_halves(function: CallableType, is_method: bool) -> Loss:
    """The halves of a signature that say more than `Any`."""
    result = Loss.NONE if _is_unknown(_awaited(function.ret_type), objects=False) else Loss.RESULT
    types = _parameter_types(function, is_method)
    # That a function takes no arguments is worth knowing, unless it declares nothing but `Any`.
    declares_parameters = _count_known(types) > 0 if types else bool(result)
    return result | (Loss.PARAMETERS if declares_parameters else Loss.NONE)


def has_known_parameter(function: CallableType, is_method: bool) -> bool:
    return _count_known(_parameter_types(function, is_method)) > 0


def has_known_result(function: CallableType) -> bool:
    return not _is_unknown(_awaited(function.ret_type))


def payload(typ: ProperType) -> Type | None:
    """What an awaitable, an iterator or a context manager delivers."""
    if not isinstance(typ, Instance) or not typ.args:
        return None
    if typ.type.fullname in COROUTINES:
        return typ.args[-1]
    return typ.args[0] if typ.type.module_name.partition(".")[0] in _CARRIER_MODULES else None


def bound_member(instance: Instance, name: str) -> ProperType | None:
    return get_proper_type(find_member(name, instance, instance, is_operator=True))


def _loss_of_object(before: CallableType, after: Instance, is_method: bool) -> Loss:
    if after.type.fallback_to_any and not after.type.has_readable_member("__call__"):
        return _everything_in(before)
    call = bound_member(after, "__call__")
    getter = bound_member(after, "__get__") if is_method else None
    if isinstance(getter, FunctionLike):
        # The last overload is the one for instances.
        seen = get_proper_type(getter.items[-1].ret_type)
        if call is None:  # A property of some kind, or a binder of methods.
            if isinstance(seen, FunctionLike):
                return loss_between(before, seen, is_method)
            is_lost = _result_lost(before.ret_type, seen) and not _holds(seen, before.ret_type)
            return Loss.RESULT if is_lost else Loss.NONE
        if isinstance(seen, (AnyType, FunctionLike)):
            call = seen
    if call is None or isinstance(call, Instance):
        return Loss.NONE
    return loss_between(before, call, is_method)


def _holds(value: Type, result: Type) -> bool:
    """mypy still checks each use of `R | Any` against `R`."""
    return set(flatten_nested_unions([result])) < set(flatten_nested_unions([value]))


def _loss_of_call(before: CallableType, after: CallableType, is_method: bool) -> Loss:
    loss = Loss.RESULT if _result_lost(before.ret_type, after.ret_type) else Loss.NONE
    return loss | Loss.PARAMETERS if _parameters_lost(before, after, is_method) else loss


def _everything_in(function: CallableType) -> Loss:
    loss = Loss.RESULT if has_known_result(function) or _is_object(function.ret_type) else Loss.NONE
    return loss if _is_open(function) and not _named(function) else loss | Loss.PARAMETERS


def _parameters_lost(before: CallableType, after: CallableType, is_method: bool) -> bool:
    if _is_open(after):
        return not _is_open(before) or _named(after) < _named(before)
    old, new = _parameter_types(before, is_method), _parameter_types(after, is_method)
    # As with `Callable[[Any, Any], R]`.
    known = _count_known(old)
    return known > 0 and _count_known(new) == 0 and len(new) > len(old) - known


def _result_lost(before: Type, after: Type) -> bool:
    before, after = get_proper_type(before), get_proper_type(after)
    if _is_unknown(after):
        known = _awaited(before)
        return not _is_unknown(known) or (_is_object(known) and not _is_object(after))
    delivered = payload(after)
    if delivered is not None:
        return _is_unknown(delivered) and not _is_unknown(payload(before) or before)
    if isinstance(before, Instance) and isinstance(after, Instance) and before.type is after.type:
        return _count_known(after.args) == 0 < _count_known(before.args)
    return False


def _awaited(result: Type) -> Type:
    result = get_proper_type(result)
    is_coroutine = isinstance(result, Instance) and result.type.fullname in COROUTINES
    return (payload(result) if is_coroutine else None) or result


def _is_unknown(typ: Type, objects: bool = True) -> bool:
    typ = get_proper_type(typ)
    if isinstance(typ, UnionType):
        return any(_is_unknown(item, objects) for item in typ.items)
    return isinstance(typ, AnyType) or (objects and _is_object(typ))


def _is_object(typ: Type) -> bool:
    typ = get_proper_type(typ)
    return isinstance(typ, Instance) and typ.type.fullname == "builtins.object"


def _is_open(function: CallableType) -> bool:
    """Whether it takes any arguments at all, as `Callable[..., R]` does."""
    stars = [
        get_proper_type(typ)
        for kind, typ in zip(function.arg_kinds, function.arg_types, strict=True)
        if kind in (ARG_STAR, ARG_STAR2)
    ]
    return len(stars) == 2 and all(
        isinstance(typ, AnyType)
        or (isinstance(typ, Instance) and typ.type.fullname in _ACCEPTS_ANYTHING)
        for typ in stars
    )


def _named(function: CallableType) -> int:
    return sum(not kind.is_star() for kind in function.arg_kinds)


def _parameter_types(function: CallableType, is_method: bool) -> list[Type]:
    takes_self = is_method and bool(function.arg_kinds) and function.arg_kinds[0].is_positional()
    return function.arg_types[takes_self:]


def _count_known(types: Sequence[Type]) -> int:
    return sum(not isinstance(get_proper_type(typ), AnyType) for typ in types)
