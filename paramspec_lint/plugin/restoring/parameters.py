"""The parameters that callers see once a wrapper stands in front of a function."""

from collections.abc import Callable
from typing import NamedTuple, TypeGuard

from mypy.nodes import ARG_NAMED, ARG_NAMED_OPT, ARG_OPT, ARG_POS, ARG_STAR, ARG_STAR2, ArgKind
from mypy.types import AnyType, Type, get_proper_type

from paramspec_lint.model.passing import Action, Key, Named, Passed, Passing
from paramspec_lint.plugin.restoring.terms import or_none, unknown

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
    """None if the wrapper does not fit. With `has_rest`, the function's `def` has `**kwargs`."""
    places = [slot for slot in inner if slot.kind.is_positional()]
    rest = next((slot for slot in inner if slot.kind is ARG_STAR), None)
    if wrapper.leading > len(places) and not rest:
        return None
    own = [_own_slot(named, inner, type_for) for named in wrapper.named]
    others = _as_supplied(wrapper, inner[min(wrapper.leading, len(places)) :])
    if not wrapper.has_args:
        others = _by_keyword(others)
    may_convert_any = None in wrapper.keys(Action.READS) & wrapper.keys(*_SETTING)
    if wrapper.has_kwargs and not may_convert_any:
        others = _as_taken(wrapper, others, inner, has_rest)
    else:
        others = [s._replace(name=None) for s in others if s.kind.is_positional(star=True)]
        others += [_ANY_KEYWORD] if may_convert_any or None in wrapper.keys(Action.TAKES) else []
    return _in_order(own + _unshadowed(others, {slot.name for slot in own}))


def widened(wrapper: Passing, declared: list[Slot], type_for: TypeFor) -> list[Slot]:
    """For an overload, which may describe the calls before or after the wrapper: allow both."""
    supplied, names = wrapper.keys(*_SETTING), {slot.name for slot in declared}
    slots = [_optional(s) if s.name and {s.name, None} & supplied else s for s in declared]
    own = [_own_slot(n, declared, type_for) for n in wrapper.named if n.passed is Passed.BY_KEYWORD]
    added = (
        s for s in (*own, *_as_taken(wrapper, declared, declared, False)) if s.name not in names
    )
    has_rest = any(slot.kind is ARG_STAR2 for slot in declared)
    wanted = (ARG_NAMED, ARG_NAMED_OPT) if has_rest else (ARG_NAMED, ARG_NAMED_OPT, ARG_STAR2)
    return _in_order(
        slots + list({s.name: _optional(s) for s in added if s.kind in wanted}.values())
    )


def _own_slot(named: Named, inner: list[Slot], type_for: TypeFor) -> Slot:
    typ = type_for(named, _type_at(named.target, inner))
    kind = ARG_OPT if named.has_default else ARG_POS
    return Slot(
        None if named.passed is Passed.BY_POSITION else named.name,
        _BY_KEYWORD[kind] if named.passed is Passed.BY_KEYWORD else kind,
        or_none(typ) if named.defaults_to_none else typ,
    )


def _type_at(target: int | Key, slots: list[Slot]) -> Type:
    if isinstance(target, int):
        found = [slot for slot in slots if slot.kind.is_positional()][target:]
    else:
        found = [slot for slot in slots if target and slot.name == target]
    return found[0].type if found else unknown()


def _as_supplied(wrapper: Passing, slots: list[Slot]) -> list[Slot]:
    """What may be supplied is optional, and what always is leaves no way past it by position."""
    taken, supplied = wrapper.keys(Action.TAKES), wrapper.keys(Action.MAY_SKIP, *_SETTING)
    found = [_optional(s) if s.name and {s.name, None} & supplied else s for s in slots]
    always = wrapper.keys(Action.ADDS)
    always |= set() if None in taken else wrapper.keys(Action.SETS) - taken
    first = next((n for n, s in enumerate(found) if s.name and s.name in always), len(found))
    if found[first:] and found[first].kind.is_positional():
        found[first:] = _by_keyword(found[first:])
    return found


def _as_taken(wrapper: Passing, slots: list[Slot], inner: list[Slot], has_rest: bool) -> list[Slot]:
    """With the keywords that a caller may pass, and the types that their values must have."""
    taken = wrapper.keys(Action.TAKES)
    refused = set() if None in taken else wrapper.keys(Action.ADDS) - taken
    # A keyword that the wrapper looks at is its own, even if `**kwargs` swallows it afterwards.
    new = (wrapper.keys(*Action) if has_rest else taken) - {slot.name for slot in slots}
    added = [Slot(key, ARG_NAMED_OPT, unknown()) for key in sorted(filter(_is_name, new))]
    kept = (slot for slot in slots + added if not (slot.name and slot.name in refused))
    found = [_retyped(wrapper, slot, inner) if slot.name else slot for slot in kept]
    if None in taken or (has_rest and None in wrapper.keys(Action.READS)):
        return [slot for slot in found if slot.kind is not ARG_STAR2] + [_ANY_KEYWORD]
    return found


def _is_name(key: Key) -> TypeGuard[str]:
    return isinstance(key, str)


def _retyped(wrapper: Passing, slot: Slot, slots: list[Slot]) -> Slot:
    name = slot.name
    targets = {u.target for u in wrapper.keywords if u.action is Action.RENAMES and u.key == name}
    is_taken = name in wrapper.keys(Action.TAKES)
    is_handled = is_taken or bool({name, None} & wrapper.keys(*_SETTING))
    if is_handled and {name, None} & wrapper.keys(Action.READS):
        return slot._replace(type=unknown())
    typ = slot.type
    if is_taken and targets != {name}:
        target = targets.pop() if len(targets) == 1 else None
        is_final = target not in wrapper.keys(Action.READS, Action.RENAMES)
        is_new = isinstance(get_proper_type(typ), AnyType)
        typ = _type_at(target, slots) if is_final and is_new else unknown()
    may_be_dropped = is_handled or None in wrapper.keys(Action.TAKES)
    if may_be_dropped and {name, None} & wrapper.keys(Action.TESTS_FOR_NONE):
        typ = or_none(typ)
    return slot._replace(type=typ)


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
