"""Work out the parameters that `functools.partialmethod` leaves."""

from mypy.nodes import ARG_NAMED, ARG_NAMED_OPT, ARG_POS, ARG_STAR
from mypy.semanal import refers_to_fullname
from mypy.types import CallableType, Type, get_proper_type

from paramspec_lint.plugin.functions import Application


def with_arguments_bound(by: Application, given: Type) -> CallableType | None:
    """Return the method that `partialmethod(given, ...)` makes, if the call is plainly that."""
    call, method = by.call, get_proper_type(given)
    if not refers_to_fullname(call.callee, "functools.partialmethod") or by.position:
        return None
    if not isinstance(method, CallableType) or method.variables or method.unpack_kwargs:
        return None
    places = sum(kind.is_positional() for kind in method.arg_kinds)
    bound = range(1, call.arg_kinds.count(ARG_POS))
    if set(call.arg_kinds) - {ARG_POS, ARG_NAMED} or len(bound) >= places:
        return None
    keywords, is_past_keyword = set(filter(None, call.arg_names)), False
    names, kinds, types = [], [], []
    for place, (name, kind) in enumerate(zip(method.arg_names, method.arg_kinds, strict=True)):
        # Nothing can be passed by position after a parameter that is bound by keyword.
        is_past_keyword |= name in keywords and kind.is_positional()
        if place in bound or (is_past_keyword and kind is ARG_STAR):
            continue
        if name in keywords or (is_past_keyword and kind.is_optional()):
            kind = ARG_NAMED_OPT
        elif is_past_keyword and kind is ARG_POS:
            kind = ARG_NAMED
        names.append(name)
        kinds.append(kind)
        types.append(method.arg_types[place])
    return method.copy_modified(
        arg_names=names, arg_kinds=kinds, arg_types=types, definition=None, implicit=False
    )
