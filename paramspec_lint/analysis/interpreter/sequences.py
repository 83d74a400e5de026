"""Lists, tuples and sets, among them the caller's `*args`, and the items of anything else."""

import ast
from dataclasses import replace

from paramspec_lint.analysis.interpreter import mappings
from paramspec_lint.analysis.interpreter.escapes import dependencies, expose, unknown_call
from paramspec_lint.analysis.interpreter.machine import Machine
from paramspec_lint.analysis.interpreter.values import (
    NONE,
    NOTHING,
    Address,
    Argument,
    Arguments,
    Atom,
    Cell,
    Constant,
    Entry,
    Foreign,
    Item,
    Many,
    Method,
    Origin,
    Passed,
    Place,
    Reference,
    Rest,
    Sources,
    Value,
    View,
    constant,
    of,
    source,
    typed,
    union,
    unknown,
    value_of,
)
from paramspec_lint.model import standard
from paramspec_lint.model.effects import ITEM

Items = tuple[Item, ...]


def new_sequence(machine: Machine, kind: str, items: Items, place: Place) -> Value:
    # Whoever looks at an iterator takes some of its items away.
    if kind == "set" or (kind == "iterator" and not is_used_up_at_once(machine, place.node)):
        items = in_any_order(items)
    cell = Cell(kind, items, is_record=not items or machine.state.skips is None)
    return of(Reference(machine.allocate((place.node, kind), cell)))


def is_used_up_at_once(machine: Machine, iterator: object) -> bool:
    """Return True if the iterator's code runs where it stands, and never after other code."""
    assert isinstance(iterator, ast.AST)
    holder = machine.frame.scope.parents.get(iterator)
    if not isinstance(holder, ast.Call):
        return isinstance(holder, ast.Starred | ast.YieldFrom)
    match machine.latest.get(holder.func, NOTHING).atoms:
        case [Foreign(name)]:
            return name in standard.USES_UP
        case [Method(_, name)]:
            return name in ("join", "extend", "update")
    return False


def in_any_order(items: Items) -> Items:
    if not items:
        return ()
    return (Many(union(map(value_of, items)).depending_on(count_sources(items))),)


def count_sources(items: Items) -> Sources:
    """What the number of items depends on."""
    found: Sources = frozenset()
    for item in items:
        if isinstance(item, Rest) or (isinstance(item, Many) and item.value.each(Entry)):
            found |= source(Origin.SHAPE)
        elif isinstance(item, Many):
            found |= item.value.sources
    return found


def items_of(machine: Machine, value: Value, place: Place) -> Items:
    """What iterating a value gives."""
    value = machine.force(value)
    options = [_items_of(machine, atom, place) for atom in value.atoms]
    if len(set(options)) == 1 and not value.sources:
        return options[0]
    if len(set(options)) == 1:
        return tuple(_depending_on(item, value.sources) for item in options[0])
    mixed = in_any_order(tuple(item for items in options for item in items))
    return tuple(_depending_on(item, value.sources) for item in mixed)


def _depending_on(item: Item, sources: Sources) -> Item:
    if isinstance(item, Many):
        return replace(item, value=item.value.depending_on(sources))
    return item if isinstance(item, Rest) else item.depending_on(sources)


def _items_of(machine: Machine, atom: Atom, place: Place) -> Items:
    match atom:
        case Reference(address) if machine.cell(address).kind != "dict":
            cell = machine.cell(address)
            return tuple(_depending_on(item, cell.sources) for item in cell.items)
        case Reference(address):
            return _entries(machine, address, "keys", place)
        case View(address, name):
            return _entries(machine, address, name, place)
        case Constant(str()):
            return (Many(typed("str")),)
    return (Many(machine.resume(of(atom), ITEM, place)),)


def _entries(machine: Machine, address: Address, view: str, place: Place) -> Items:
    cell = machine.cell(address)
    pairs = [(constant(name), value.present) for name, value in cell.fields.items()]
    pairs = [(key, value) for key, value in [*pairs, (cell.keys, cell.others)] if value.atoms]
    is_exact = not (cell.others.atoms or any(v.may_be_missing for v in cell.fields.values()))
    is_exact &= not cell.is_of_a_subclass  # An `OrderedDict` can be put in another order.
    if cell.has_keywords:
        pairs, is_exact = [(of(Entry(address, True)), of(Entry(address, False)))], False
    items: list[Item] = []
    for number, (key, value) in enumerate(pairs):
        if view == "items":
            pair = Cell("tuple", (key, value))
            items.append(of(Reference(machine.allocate((place.node, number), pair))))
        else:
            items.append(key if view == "keys" else value)
    if is_exact or not items:
        return tuple(items)
    sources = cell.sources | (source(Origin.SHAPE) if cell.has_keywords else cell.keys.sources)
    each = union(map(value_of, items)).depending_on(sources)
    return (Many(each, is_each_keyword=cell.has_keywords),)


def split_off(items: Items, count: int) -> tuple[list[Value], Items] | None:
    """The first few items and the rest, if their positions are known."""
    first: list[Value] = []
    while len(first) < count:
        match items[:1]:
            case (Rest(start),) if len(items) == 1:
                first.append(of(Argument(Passed.IN_ARGS, start)))
                items = (Rest(start + 1),)
            case (Value() as value,):
                first.append(value)
                items = items[1:]
            case _:
                return None
    return first, items


def split_off_end(items: Items, count: int) -> tuple[Items, Items]:
    """All but the last few items, and those. If their positions are not known, each may be any."""
    cut = len(items) - count
    if cut >= 0 and all(isinstance(item, Value) for item in items[cut:]):
        return items[:cut], items[cut:]
    return in_any_order(items), in_any_order(items)


def any_item(machine: Machine, items: Items) -> Value:
    if not items:
        machine.fail()
    machine.may_raise(count_sources(items))
    return union(map(value_of, items))


def item_at(machine: Machine, cell: Cell, index: Value) -> Value:
    items, position = cell.items, index.only(Constant)
    if position and isinstance(position.value, int) and position.is_fixed:
        if position.value < 0:
            found = split_off(split_off_end(items, -position.value)[1], 1)
        else:
            found = split_off(items, position.value + 1)
        if found:
            machine.may_raise(count_sources(items))
            return found[0][-1].depending_on(cell.sources)
    return any_item(machine, items).depending_on(cell.sources | dependencies(machine, index))


def sliced(machine: Machine, cell: Cell, bounds: ast.Slice, place: Place) -> Value:
    items = in_any_order(cell.items)
    match bounds:
        case ast.Slice(None, None, None):
            items = cell.items
        case ast.Slice(ast.Constant(int(start)), None, None):
            if found := split_off(cell.items, start):
                items = found[1]
        case ast.Slice(None, ast.Constant(int(stop)), None) if cell.items == (Rest(),):
            items = (Many(value_of(items[0]), up_to=stop),)
    return new_sequence(machine, cell.kind, items, place).depending_on(cell.sources)


def change(machine: Machine, address: Address, items: Items, place: Place) -> None:
    cell = machine.cell(address)
    if cell.is_escaped:
        expose(machine, union(map(value_of, items)), place)
    if cell.kind == "set" or cell.is_of_a_subclass:  # A `deque` may drop items.
        items = in_any_order(items)
    is_record = cell.is_record and machine.state.skips is None
    machine.update(address, cell._replace(items=items, is_record=is_record))


def call_method(
    machine: Machine, address: Address, name: str, arguments: Arguments, place: Place
) -> Value:
    cell, values = machine.cell(address), arguments.plain
    if cell.kind == "dict":
        return mappings.call_method(machine, address, name, arguments, place)
    is_plain = len(values) == len(arguments.positional)
    match name if is_plain else "", values:
        case "append" | "add" | "put" | "put_nowait", [value]:
            change(machine, address, (*cell.items, value), place)
        case "extend" | "update", [more]:
            change(machine, address, (*cell.items, *items_of(machine, more, place)), place)
        case "insert", [position, value] if position == constant(0):
            change(machine, address, (value, *cell.items), place)
        case "insert" | "appendleft", [*_, value]:
            change(machine, address, in_any_order((*cell.items, value)), place)
        case "clear" | "remove" | "discard" | "reverse", _:
            machine.update(address, cell._replace(items=in_any_order(cell.items)))
        case "pop" | "popleft" | "get" | "get_nowait", _:
            return _pop(machine, address, name, values)
        case "copy", []:
            return of(Reference(machine.allocate(place.node, mappings.copy_of(cell))))
        case "count" | "index", [_]:
            sources = dependencies(machine, of(Reference(address)), *values)
            machine.may_raise(sources)
            return unknown(place, sources)
        case _:
            return unknown_call(machine, of(Reference(address)), arguments, place)
    return NONE


def _pop(machine: Machine, address: Address, name: str, values: list[Value]) -> Value:
    cell = machine.cell(address)
    found, left = any_item(machine, cell.items), in_any_order(cell.items)
    if name == "pop" and values == [constant(0)] and (split := split_off(cell.items, 1)):
        [found], left = split
    elif name == "pop" and not values and isinstance(cell.items[-1], Value):
        found, left = cell.items[-1], cell.items[:-1]
    machine.update(address, cell._replace(items=left))
    return found.depending_on(cell.sources | dependencies(machine, *values))
