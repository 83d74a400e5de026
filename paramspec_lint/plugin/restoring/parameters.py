"""The parameters that callers see once a wrapper stands in front of a function."""

from collections.abc import Callable
from typing import NamedTuple

from mypy.nodes import ARG_NAMED, ARG_NAMED_OPT, ARG_OPT, ARG_POS, ARG_STAR, ARG_STAR2, ArgKind
from mypy.types import Type

from paramspec_lint.model.passing import Action, Key, Named, Passed, Passing
from paramspec_lint.plugin.restoring.terms import or_none, unknown
from paramspec_lint.plugin.type_shapes import is_any

TypeFor = Callable[[Named, Type], Type]
"""Gives the type of a wrapper's own parameter, from the one that the function has for it."""
_OPTIONAL = {ARG_POS: ARG_OPT, ARG_NAMED: ARG_NAMED_OPT}
_BY_KEYWORD = {ARG_POS: ARG_NAMED, ARG_OPT: ARG_NAMED_OPT}
_SETTING = (Action.MAY_SET, Action.SETS, Action.ADDS)


class Slot(NamedTuple):
    """One parameter. It has no name if it cannot be passed by keyword."""

    name: str | None
    kind: ArgKind
    type: Type


_ANY_KEYWORD = Slot(None, ARG_STAR2, unknown())


def behind(
    wrapper: Passing, inner: list[Slot], has_rest: bool, type_for: TypeFor
) -> list[Slot] | None:
    """Return None if the wrapper does not fit. With `has_rest`, the function has `**kwargs`."""
    places = sum(slot.kind.is_positional() for slot in inner)
    if wrapper.leading > places and not _has(inner, ARG_STAR):
        return None
    own = [_own_slot(named, inner, type_for) for named in wrapper.named]
    others = _as_supplied(wrapper, inner[min(wrapper.leading, places) :])
    if not wrapper.has_args:
        others = _by_keyword(others)
    may_convert_any = None in wrapper.keys(Action.READS) & wrapper.keys(*_SETTING)
    if wrapper.has_kwargs and not may_convert_any:
        others = _as_taken(wrapper, others, inner, has_rest)
    else:
        others = [s._replace(name=None) for s in others if s.kind.is_positional(star=True)]
        if may_convert_any or _takes_any(wrapper):
            others.append(_ANY_KEYWORD)
    return _in_order(own + _unshadowed(others, {slot.name for slot in own}))


def widened(wrapper: Passing, declared: list[Slot], type_for: TypeFor) -> list[Slot]:
    """An overload may describe the calls before or after the wrapper, so this allows both."""
    own = [_own_slot(n, declared, type_for) for n in wrapper.named if n.passed is Passed.BY_KEYWORD]
    names = {slot.name for slot in declared}
    added = {}
    for slot in (*own, *_as_taken(wrapper, declared, declared, has_rest=False)):
        opens_it = slot.kind is ARG_STAR2 and not _has(declared, ARG_STAR2)
        if slot.name not in names and (slot.kind.is_named() or opens_it):
            added[slot.name] = _optional(slot)
    slots = [_optional_if_among(slot, wrapper.keys(*_SETTING)) for slot in declared]
    return _in_order([*slots, *added.values()])


def _has(slots: list[Slot], kind: ArgKind) -> bool:
    return any(slot.kind is kind for slot in slots)


def _takes_any(wrapper: Passing) -> bool:
    return None in wrapper.keys(Action.TAKES)


def _may_be_among(name: str | None, keys: set[Key]) -> bool:
    return name is not None and (name in keys or None in keys)


def _own_slot(named: Named, inner: list[Slot], type_for: TypeFor) -> Slot:
    slot = Slot(named.name, ARG_POS, type_for(named, _type_at(named.target, inner)))
    if named.has_default:
        slot = _optional(slot)
    if named.defaults_to_none:
        slot = slot._replace(type=or_none(slot.type))
    match named.passed:
        case Passed.BY_POSITION:
            return slot._replace(name=None)
        case Passed.BY_KEYWORD:
            return slot._replace(kind=_BY_KEYWORD[slot.kind])
    return slot


def _type_at(target: int | Key, slots: list[Slot]) -> Type:
    if isinstance(target, int):
        found = [slot for slot in slots if slot.kind.is_positional()][target:]
    else:
        found = [slot for slot in slots if target and slot.name == target]
    return next((slot.type for slot in found), unknown())


def _as_supplied(wrapper: Passing, slots: list[Slot]) -> list[Slot]:
    """What may be supplied is optional, and what always is leaves no way past it by position."""
    if wrapper.keys(Action.MAY_SKIP):
        slots = [_optional(slot) for slot in slots]
    found = [_optional_if_among(slot, wrapper.keys(*_SETTING)) for slot in slots]
    always = wrapper.keys(Action.ADDS)
    if not _takes_any(wrapper):
        always |= wrapper.keys(Action.SETS) - wrapper.keys(Action.TAKES)
    for number, slot in enumerate(found):
        if slot.name and slot.name in always and slot.kind.is_positional():
            return found[:number] + _by_keyword(found[number:])
    return found


def _as_taken(wrapper: Passing, slots: list[Slot], inner: list[Slot], has_rest: bool) -> list[Slot]:
    """Return the slots with the keywords that a caller may pass, and the types of their values."""
    own = taken = wrapper.keys(Action.TAKES)
    if has_rest:
        # A keyword that the wrapper looks at is its own, even if `**kwargs` swallows it afterwards.
        own = wrapper.keys(*Action)
    new = sorted(filter(None, own - {slot.name for slot in slots}))
    slots = slots + [Slot(key, ARG_NAMED_OPT, unknown()) for key in new]
    if not _takes_any(wrapper):
        refused = wrapper.keys(Action.ADDS) - taken - {None}
        slots = [slot for slot in slots if slot.name not in refused]
    found = [slot._replace(type=_type_for_callers(wrapper, slot, inner)) for slot in slots]
    if _takes_any(wrapper) or (has_rest and None in wrapper.keys(Action.READS)):
        return [slot for slot in found if slot.kind is not ARG_STAR2] + [_ANY_KEYWORD]
    return found


def _type_for_callers(wrapper: Passing, slot: Slot, inner: list[Slot]) -> Type:
    name, typ = slot.name, slot.type
    if name is None:
        return typ
    is_taken = name in wrapper.keys(Action.TAKES)
    may_be_dropped = _takes_any(wrapper) and slot.kind.is_optional()
    is_handled = is_taken or may_be_dropped or _may_be_among(name, wrapper.keys(*_SETTING))
    if is_handled and _may_be_among(name, wrapper.keys(Action.READS)):
        return unknown()
    if is_taken:
        typ = _type_when_taken(wrapper, slot, inner)
    if is_handled and _may_be_among(name, wrapper.keys(Action.TESTS_FOR_NONE)):
        return or_none(typ)
    return typ


def _type_when_taken(wrapper: Passing, slot: Slot, inner: list[Slot]) -> Type:
    """The keyword has the type of the one parameter to which its value goes unchanged."""
    renames = (use for use in wrapper.keywords if use.action is Action.RENAMES)
    targets = {use.target for use in renames if use.key == slot.name}
    if targets == {slot.name}:
        return slot.type
    if len(targets) != 1 or targets & wrapper.keys(Action.READS, Action.RENAMES):
        return unknown()
    if not is_any(slot.type):
        return unknown()
    return _type_at(targets.pop(), inner)


def _optional_if_among(slot: Slot, keys: set[Key]) -> Slot:
    if _may_be_among(slot.name, keys):
        return _optional(slot)
    return slot


def _optional(slot: Slot) -> Slot:
    return slot._replace(kind=_OPTIONAL.get(slot.kind, slot.kind))


def _by_keyword(slots: list[Slot]) -> list[Slot]:
    kept = (slot for slot in slots if slot.name or slot.kind is ARG_STAR2)
    return [slot._replace(kind=_BY_KEYWORD.get(slot.kind, slot.kind)) for slot in kept]


def _unshadowed(slots: list[Slot], own: set[str | None]) -> list[Slot]:
    """A keyword that is one of the wrapper's own never reaches the function's of that name."""
    return [
        slot._replace(name=None) if slot.name in own else slot
        for slot in slots
        if not (slot.name in own and slot.kind.is_named())
    ]


def _in_order(slots: list[Slot]) -> list[Slot]:
    return sorted(slots, key=lambda s: (s.kind is ARG_STAR2, s.kind.is_named(), s.kind is ARG_STAR))
