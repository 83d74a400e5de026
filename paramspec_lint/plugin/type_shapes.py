"""Small questions about one of mypy's types."""

from mypy.subtypes import find_member
from mypy.types import AnyType, CallableType, Instance, ProperType, Type, get_proper_type

COROUTINES = ("typing.Coroutine", "types.CoroutineType")
_CARRIER_MODULES = ("typing", "types", "contextlib", "asyncio", "_asyncio", "concurrent")


def is_any(typ: Type) -> bool:
    return isinstance(get_proper_type(typ), AnyType)


def is_instance_of(typ: Type, *fullnames: str) -> bool:
    """Return True for one of these very classes, and not for a subclass."""
    typ = get_proper_type(typ)
    return isinstance(typ, Instance) and typ.type.fullname in fullnames


def is_object(typ: Type) -> bool:
    return is_instance_of(typ, "builtins.object")


def payload(typ: Type) -> Type | None:
    """What an awaitable, an iterator or a context manager delivers."""
    match typ := get_proper_type(typ):
        case Instance(args=[*_, result]) if typ.type.fullname in COROUTINES:
            return result
        case Instance(args=[item, *_]) if typ.type.module_name.split(".")[0] in _CARRIER_MODULES:
            return item
    return None


def awaited(result: Type) -> Type:
    if is_instance_of(result, *COROUTINES):
        return payload(result) or result
    return result


def bound_member(instance: Instance, name: str) -> ProperType | None:
    return get_proper_type(find_member(name, instance, instance, is_operator=True))


def normalized(typ: CallableType) -> CallableType:
    """With `**kwargs: Unpack[...]` spelt out, as it is after passing through a ParamSpec."""
    return typ.with_unpacked_kwargs().with_normalized_var_args()
