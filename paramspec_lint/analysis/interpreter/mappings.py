"""Dicts. The caller's `**kwargs` is one of them, and keeps a log of its edits."""

from collections.abc import Hashable

from paramspec_lint.analysis.interpreter.escapes import (
    dependencies,
    escape,
    escape_all,
    escape_contents,
    expose,
    unknown_call,
)
from paramspec_lint.analysis.interpreter.machine import Machine
from paramspec_lint.analysis.interpreter.states import joined_cells
from paramspec_lint.analysis.interpreter.values import (
    MISSING,
    NONE,
    Address,
    Argument,
    Arguments,
    Cell,
    Constant,
    Edit,
    Entry,
    Origin,
    Passed,
    Place,
    Reference,
    Value,
    View,
    of,
    source,
    union,
    unknown,
)
from paramspec_lint.model.passing import Action, Key, KeywordUse

_ANY_KEY = object()


def _names(machine: Machine, cell: Cell, key: Value) -> list[Hashable]:
    """The constants that a key may be, and `_ANY_KEY` if it may be something else."""
    if cell.has_keywords:
        key = machine.force(key)
    return [atom.value if isinstance(atom, Constant) else _ANY_KEY for atom in key.atoms]


def _as_keyword(name: Hashable) -> Key:
    return name if isinstance(name, str) else None


def _callers(name: Hashable) -> Argument:
    return Argument(Passed.IN_KWARGS, _as_keyword(name))


def look_up(machine: Machine, address: Address, key: Value, place: Place) -> Value:
    """What a dict holds under a key, which may be missing."""
    cell = machine.cell(address)
    if key.only(Entry) == Entry(address, is_key=True):
        return of(Entry(address, is_key=False))
    found = cell.others.depending_on(cell.sources)
    for name in _names(machine, cell, key):
        found |= _held_under(cell, name)
        if cell.has_keywords and _callers(name) in found.atoms:
            machine.note(Action.ASKS_FOR, _as_keyword(name))
            found = found.depending_on(source(Origin.SHAPE, place, _callers(name)))
    if cell.is_record and not cell.has_keywords:
        return found.depending_on(source(Origin.RECORD))
    return found.depending_on(dependencies(machine, key))


def _held_under(cell: Cell, name: Hashable) -> Value:
    if name is not _ANY_KEY:
        return cell.field(name)
    found = union(cell.fields.values()) | MISSING
    return found | of(_callers(None)) if cell.has_keywords else found


def fetch(
    machine: Machine, address: Address, key: Value, place: Place, default: Value | None
) -> Value:
    """`d.get(key, default)`, or `d[key]` without a default."""
    found = look_up(machine, address, key, place)
    names = _names(machine, machine.cell(address), key)
    if machine.cell(address).has_keywords:
        machine.log.looked_up.update(map(_as_keyword, names))
    if not found.may_be_missing:
        return found
    if default is not None:
        return found.present | default
    machine.may_raise(found.sources)
    if not found.present.atoms:
        machine.fail(found.sources)
    assume(machine, address, key, is_there=True)
    return found.present


def assume(machine: Machine, address: Address, key: Value, is_there: bool) -> None:
    """Go on knowing whether a dict has a key."""
    cell, name = machine.cell(address), key.only(Constant)
    if name is None or cell.is_many or cell.is_escaped or cell.others.atoms:
        return
    held = cell.field(name.value).present if is_there else MISSING
    if held.atoms:
        machine.write(address, cell.with_field(name.value, held))


def store(machine: Machine, address: Address, key: Value, value: Value, place: Place) -> None:
    cell = machine.cell(address)
    if cell.is_escaped:
        expose(machine, key | value, place)
    entry = value.only(Entry)
    if entry and not entry.is_key and machine.is_in_each_keyword:
        cell = merged(cell, machine.cell(entry.address), place)
        if key.only(Entry) != Entry(entry.address, is_key=True):
            cell = _renamed(machine, cell, place)
        machine.update(address, cell)
        return
    names = _names(machine, cell, key)
    for name in names:
        cell = _with_entry(machine, cell, name, value, place, is_sure=len(names) == 1)
    if _ANY_KEY in names:
        cell = cell._replace(keys=cell.keys | key)
    machine.update(address, cell._replace(is_record=cell.is_record and machine.state.skips is None))


def _renamed(machine: Machine, cell: Cell, place: Place) -> Cell:
    """Each of the caller's keywords may now have any other name."""
    machine.note(Action.READS, None)
    machine.note(Action.MAY_SET, None)
    return cell.edited(Edit(KeywordUse(Action.TAKES, None), place.statement()))


def _with_entry(
    machine: Machine, cell: Cell, name: Hashable, value: Value, place: Place, is_sure: bool
) -> Cell:
    if cell.has_keywords and is_sure and _is_the_callers(value, name):
        # The caller's own value is back in its place.
        cell = cell._replace(edits=tuple(edit for edit in cell.edits if edit.use.key != name))
    elif cell.has_keywords:
        keyword, old = _as_keyword(name), _held_under(cell, name)
        is_new = old.may_be_missing and not {keyword, None} & machine.log.looked_up
        is_new &= keyword is not None or KeywordUse(Action.READS, None) not in machine.log.keywords
        cell = cell.edited(Edit(KeywordUse(Action.MAY_SET, keyword), place.statement(), is_new))
        if _callers(name) in old.atoms and not _only_fills_in(machine, name, value):
            # Whatever the caller gave is thrown away, so it may be of any type.
            machine.note(Action.READS, keyword)
    if name is _ANY_KEY:
        return cell._replace(others=cell.others | value)
    return cell.with_field(name, value if is_sure else value | cell.field(name))


def _is_the_callers(value: Value, name: Hashable) -> bool:
    return isinstance(name, str) and value.atoms == (_callers(name),)


def _only_fills_in(machine: Machine, name: Hashable, value: Value) -> bool:
    """Return True under a test of this keyword, as for None, or of the one that it is given."""
    tested = {found.about for found in machine.state.choices if found.about and found.about.key}
    moved = (found.about for found in value.sources)
    return not tested.isdisjoint((_callers(name), *value.atoms, *moved))


def remove(machine: Machine, address: Address, key: Value, place: Place) -> None:
    cell = machine.cell(address)
    names = _names(machine, cell, key)
    for name in names:
        left = without(cell, name, place, is_certain=not key.each(Entry))
        cell = left if len(names) == 1 else joined_cells(cell, left)
    machine.update(address, cell)


def without(cell: Cell, name: Hashable, place: Place, is_certain: bool = True) -> Cell:
    if cell.has_keywords and _callers(name) in _held_under(cell, name).atoms:
        cell = cell.edited(Edit(KeywordUse(Action.TAKES, _as_keyword(name)), place, is_certain))
    if name is _ANY_KEY:
        return cell._replace(fields={key: held | MISSING for key, held in cell.fields.items()})
    # A keyword that one of our own calls added never gets further.
    edits = tuple(edit for edit in cell.edits if edit.use != (Action.ADDS, name, None))
    return cell._replace(edits=edits).with_field(name, MISSING)


def merged(base: Cell, top: Cell, place: Place, action: Action = Action.MAY_SET) -> Cell:
    """`{**base, **top}`. `action` is what a key of one does to the keywords in the other."""
    fields = {}
    for name in {**base.fields, **top.fields}:
        held = top.field(name)
        fields[name] = held.present | base.field(name) if held.may_be_missing else held
    cell = base._replace(
        fields=fields,
        keys=base.keys | top.keys,
        others=base.others | top.others,
        sources=base.sources | top.sources,
        has_keywords=base.has_keywords or top.has_keywords,
        is_record=base.is_record and top.is_record,
    ).edited(*top.edits)
    for own in (base, top):
        if cell.has_keywords and not own.has_keywords:
            cell = cell.edited(*_as_edits(own, place, action))
    return cell


def overlaid(machine: Machine, base: Cell, top: Cell, place: Place) -> Cell:
    """As `merged`. What the caller gave for a key of `top` is thrown away, and may be anything."""
    for name in top.fields if base.has_keywords and not top.has_keywords else ():
        machine.note(Action.READS, _as_keyword(name))
    return merged(base, top, place)


def _as_edits(cell: Cell, place: Place, action: Action) -> list[Edit]:
    held = {name: value for name, value in cell.fields.items() if value.present.atoms}
    edits = []
    for name, value in held.items():
        sure_action = Action.MAY_SET if value.may_be_missing else action
        edits.append(Edit(KeywordUse(sure_action, _as_keyword(name)), place))
    if cell.others.atoms:
        edits.append(Edit(KeywordUse(Action.MAY_SET, None), place, is_certain=False))
    return edits


def copy_of(cell: Cell) -> Cell:
    return cell._replace(is_escaped=False, is_given_away=False, is_many=False, exposed_at=None)


def as_mapping(machine: Machine, value: Value, place: Place) -> Cell:
    """The entries that `**value` or `dict(value)` takes."""
    cells = []
    for atom in value.atoms:
        match atom:
            case Reference(address) | View(address, "items") if (
                machine.cell(address).kind == "dict"
            ):
                cells.append(copy_of(machine.cell(address)))
            case _:
                cells.append(_unknown_mapping(machine, of(atom), place))
    cell = cells[0]
    for other in cells[1:]:
        if cell.has_keywords != other.has_keywords:
            machine.note(Action.READS, None)  # All may be thrown away, whatever their values.
        cell = joined_cells(cell, other, value.sources)
    return cell._replace(sources=cell.sources | value.sources)


def _unknown_mapping(machine: Machine, value: Value, place: Place) -> Cell:
    anything = unknown(place, dependencies(machine, value))
    escape(machine, value, place)
    return Cell(keys=anything, others=anything, is_record=False)


def new_dict(machine: Machine, cell: Cell, place: Place) -> Value:
    is_empty = not (cell.fields or cell.others.atoms)
    cell = cell._replace(is_record=is_empty or machine.state.skips is None)
    return of(Reference(machine.allocate(place.node, cell)))


def update(machine: Machine, address: Address, arguments: Arguments, place: Place) -> None:
    cell = machine.cell(address)
    tops = [as_mapping(machine, value, place) for value in arguments.plain]
    for top in (*tops, arguments.keywords):
        if cell.is_escaped:
            escape_all(machine, top.contents, place)
        cell = overlaid(machine, cell, top, place)
    machine.update(address, cell._replace(is_record=cell.is_record and machine.state.skips is None))


def call_method(
    machine: Machine, address: Address, name: str, arguments: Arguments, place: Place
) -> Value:
    cell, values = machine.cell(address), arguments.plain
    is_plain = len(values) == len(arguments.positional)
    match name if is_plain else "", values:
        case "get", [key, *default]:
            return fetch(machine, address, key, place, next(iter(default), NONE))
        case "pop", [key, *default]:
            found = fetch(machine, address, key, place, next(iter(default), None))
            remove(machine, address, key, place)
            return found
        case "setdefault", [key, *default]:
            return _set_default(machine, address, key, next(iter(default), NONE), place)
        case "update", _:
            update(machine, address, arguments, place)
            return NONE
        case "copy", []:
            return of(Reference(machine.allocate(place.node, copy_of(cell))))
        case "keys" | "values" | "items", []:
            return of(View(address, name))
        case "move_to_end", _:
            return NONE
        case "clear", [] if cell.has_keywords and not cell.is_escaped:
            machine.note(Action.READS, None)  # Their values are thrown away, and may be anything.
            machine.update(address, Cell(is_record=False, exposed_at=cell.exposed_at))
            return NONE
        case "clear" | "popitem", _:
            machine.update(address, without(cell, _ANY_KEY, place))
            if cell.has_keywords or name == "popitem":
                escape_contents(machine, cell, place)
            return unknown(place, dependencies(machine, of(Reference(address))))
    return unknown_call(machine, of(Reference(address)), arguments, place)


def _set_default(
    machine: Machine, address: Address, key: Value, value: Value, place: Place
) -> Value:
    found = look_up(machine, address, key, place)
    if found.may_be_missing:
        keywords = {*machine.log.keywords}
        store(machine, address, key, found.present | value, place)
        machine.log.keywords = keywords  # The caller's value is not thrown away.
    return found.present | value
