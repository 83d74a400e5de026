"""Decide whether a type has lost the parameters or the result of another."""

from collections.abc import Sequence
from functools import reduce
from operator import and_, or_

from mypy.checker import TypeChecker
from mypy.nodes import ARG_NAMED_OPT, ARG_STAR2
from mypy.types import (
    AnyType,
    CallableType,
    FunctionLike,
    Instance,
    Type,
    UnionType,
    flatten_nested_unions,
    get_proper_type,
)

from paramspec_lint.baseline.observations import Loss
from paramspec_lint.plugin.type_shapes import (
    COROUTINES,
    awaited,
    bound_member,
    is_any,
    is_instance_of,
    is_object,
    normalized,
    payload,
)


def loss_between(before: CallableType, after: Type, is_method: bool) -> Loss:
    match after := get_proper_type(after):
        case UnionType():
            return reduce(
                or_, (loss_between(before, each, is_method) for each in after.items), Loss.NONE
            )
        case FunctionLike():
            calls = map(normalized, after.items)
            return reduce(
                and_, (_loss_of_call(normalized(before), each, is_method) for each in calls)
            )
        case _ if _is_unknown(after):
            return _everything_in(before)
        case Instance():
            return _loss_of_object(before, after, is_method)
    return Loss.NONE


def declared_halves(function: CallableType, is_method: bool) -> Loss:
    """Return the halves of a signature that say more than `Any`."""
    result = not _is_unknown(awaited(function.ret_type), objects=False)
    if types := _parameter_types(function, is_method):
        return _halves(parameters=_count_known(types) > 0, result=result)
    # That a function takes no arguments is worth knowing, unless it declares nothing but `Any`.
    return _halves(parameters=result, result=result)


def _halves(parameters: bool, result: bool) -> Loss:
    return Loss(parameters * Loss.PARAMETERS.value + result * Loss.RESULT.value)


def probe_like(function: CallableType, is_method: bool, checker: TypeChecker) -> CallableType:
    """Return a stand-in with something to lose, which is the function if that is annotated."""
    marked = checker.named_type("builtins.bytearray")
    if not _count_known(_parameter_types(function, is_method)):
        # An optional keyword, so that whatever accepted the function accepts the probe.
        at = len(function.arg_kinds) - (function.arg_kinds[-1:] == [ARG_STAR2])
        function = function.copy_modified(
            arg_types=[*function.arg_types[:at], marked, *function.arg_types[at:]],
            arg_kinds=[*function.arg_kinds[:at], ARG_NAMED_OPT, *function.arg_kinds[at:]],
            arg_names=[*function.arg_names[:at], "<probe>", *function.arg_names[at:]],
            is_ellipsis_args=False,
        )
    if _is_unknown(awaited(function.ret_type)):
        result = get_proper_type(function.ret_type)
        if isinstance(result, Instance) and result.type.fullname in COROUTINES:
            marked = result.copy_modified(args=[*result.args[:-1], marked])
        function = function.copy_modified(ret_type=marked)
    return function


def _loss_of_object(before: CallableType, after: Instance, is_method: bool) -> Loss:
    if after.type.fallback_to_any and not after.type.has_readable_member("__call__"):
        return _everything_in(before)
    call = bound_member(after, "__call__")
    if is_method and isinstance(getter := bound_member(after, "__get__"), FunctionLike):
        # The last overload is the one for instances.
        seen = get_proper_type(getter.items[-1].ret_type)
        if call is None:  # A property of some kind, or a binder of methods.
            if isinstance(seen, FunctionLike):
                return loss_between(before, seen, is_method)
            is_lost = _result_lost(before.ret_type, seen) and not _holds(seen, before.ret_type)
            return _halves(parameters=False, result=is_lost)
        if isinstance(seen, (AnyType, FunctionLike)):
            call = seen
    if call is None or isinstance(call, Instance):
        return Loss.NONE
    return loss_between(before, call, is_method)


def _holds(value: Type, result: Type) -> bool:
    """mypy still checks each use of `R | Any` against `R`."""
    return set(flatten_nested_unions([result])) < set(flatten_nested_unions([value]))


def _loss_of_call(before: CallableType, after: CallableType, is_method: bool) -> Loss:
    result = _result_lost(before.ret_type, after.ret_type)
    return _halves(_parameters_lost(before, after, is_method), result)


def _everything_in(function: CallableType) -> Loss:
    has_result = not _is_unknown(awaited(function.ret_type)) or is_object(function.ret_type)
    return _halves(parameters=not _is_open(function) or _named(function) > 0, result=has_result)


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
        known = awaited(before)
        return not _is_unknown(known) or (is_object(known) and not is_object(after))
    delivered = payload(after)
    if delivered is not None:
        return _is_unknown(delivered) and not _is_unknown(payload(before) or before)
    if isinstance(before, Instance) and isinstance(after, Instance) and before.type is after.type:
        return _count_known(after.args) == 0 < _count_known(before.args)
    return False


def _is_unknown(typ: Type, objects: bool = True) -> bool:
    typ = get_proper_type(typ)
    if isinstance(typ, UnionType):
        return any(_is_unknown(item, objects) for item in typ.items)
    return is_any(typ) or (objects and is_object(typ))


def _is_open(function: CallableType) -> bool:
    """Whether it takes any arguments at all, as `Callable[..., R]` does."""
    parameters = zip(function.arg_kinds, function.arg_types, strict=True)
    stars = [typ for kind, typ in parameters if kind.is_star()]
    return len(stars) == 2 and all(map(_accepts_anything, stars))


def _accepts_anything(typ: Type) -> bool:
    return is_any(typ) or is_instance_of(typ, "builtins.object", "typing.Hashable")


def _named(function: CallableType) -> int:
    return sum(not kind.is_star() for kind in function.arg_kinds)


def _parameter_types(function: CallableType, is_method: bool) -> list[Type]:
    takes_self = is_method and bool(function.arg_kinds) and function.arg_kinds[0].is_positional()
    return function.arg_types[takes_self:]


def _count_known(types: Sequence[Type]) -> int:
    return sum(not is_any(typ) for typ in types)
