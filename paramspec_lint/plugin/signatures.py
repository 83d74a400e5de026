"""A function's own signature, and a decorated type written so as to compare with it."""

from mypy.subtypes import is_same_type
from mypy.types import CallableType, Instance, Type, get_proper_type

from paramspec_lint.baseline.fingerprints import digest
from paramspec_lint.baseline.templates import SignatureText
from paramspec_lint.plugin.type_shapes import bound_member, normalized, payload
from paramspec_lint.plugin.type_text import TypeWriter


def signature_of(function: CallableType) -> SignatureText:
    writer = TypeWriter()
    item = payload(function.ret_type)
    return SignatureText(
        writer.parameters(function),
        writer.text(function.ret_type),
        writer.text(item) if item else None,
    )


def text_beside(decorated: Type, own: Type) -> str:
    """The text of `decorated`, which equals that of `own` if callers could not tell them apart."""
    decorated, own = _unwrapped(decorated), _unwrapped(own)
    if not isinstance(decorated, CallableType) or not isinstance(own, CallableType):
        return TypeWriter().text(decorated)
    if decorated.is_type_obj():
        return TypeWriter().text(decorated)
    writer = TypeWriter(_renaming(decorated, own))
    parameters = writer.parameters(decorated)
    if writer.parameters(_with_names_of(decorated, own)) == TypeWriter().parameters(own):
        parameters = TypeWriter().parameters(own)
    if is_same_type(decorated.ret_type, own.ret_type):
        return SignatureText(parameters, TypeWriter().text(own.ret_type)).text
    return SignatureText(parameters, writer.text(decorated.ret_type)).text


def plain_text(typ: Type) -> str:
    return TypeWriter().text(_unwrapped(typ))


def decorator_digest(decorator: Type) -> str:
    decorator = get_proper_type(decorator)
    if isinstance(decorator, Instance):
        decorator = bound_member(decorator, "__call__") or decorator
    return digest(plain_text(decorator))


def _unwrapped(typ: Type) -> Type:
    """`functools.wraps` gives an object that is the function in all but name."""
    typ = get_proper_type(typ)
    if isinstance(typ, Instance) and typ.type.fullname == "functools._Wrapped":
        return bound_member(typ, "__call__") or typ
    return typ


def _renaming(decorated: CallableType, own: CallableType) -> dict[str, str]:
    """A generic function may come back with the decorator's names for its type variables."""
    if not own.variables:
        return {}
    theirs, ours = TypeWriter(), TypeWriter()
    theirs.text(decorated)
    ours.text(own)
    if len(theirs.variables) != len(ours.variables):
        return {}
    return dict(zip(theirs.variables, ours.variables, strict=True))


def _with_names_of(decorated: CallableType, own: CallableType) -> CallableType:
    """`Concatenate[Self, P]` and `Callable[[A], R]` drop names, and count as keeping the type."""
    decorated, own = normalized(decorated), normalized(own)
    if len(decorated.arg_names) != len(own.arg_names):
        return decorated
    names = [new or old for new, old in zip(decorated.arg_names, own.arg_names, strict=True)]
    types = list(decorated.arg_types)
    if names[:1] in (["self"], ["cls"]):
        types[0] = own.arg_types[0]
    return decorated.copy_modified(arg_names=names, arg_types=types)
