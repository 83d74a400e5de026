"""Give a value to a target: a variable, an attribute, an item, or several of these."""

import ast

from paramspec_lint.analysis.interpreter import expressions, mappings, objects, sequences, variables
from paramspec_lint.analysis.interpreter.escapes import escape_all, without_rule
from paramspec_lint.analysis.interpreter.machine import Machine
from paramspec_lint.analysis.interpreter.values import (
    MISSING,
    NONE,
    Atom,
    Constant,
    Item,
    Many,
    Outcome,
    Owner,
    Place,
    Reference,
    Value,
    given,
    of,
)


def assign(machine: Machine, target: ast.expr, value: Value) -> None:
    place = machine.place(target)
    match target:
        case ast.Name(name):
            variables.write(machine, name, value, place)
        case ast.Attribute(holder, name):
            objects.store(machine, machine.evaluate(holder), name, value, place)
        case ast.Subscript(holder, key):
            _store_item(machine, machine.evaluate(holder), machine.evaluate(key), value, place)
        case ast.Tuple(targets) | ast.List(targets):
            if value.each(Outcome):
                # It may well be a tuple, whose items have no one type.
                value = without_rule(machine, place, value)
            _unpack(machine, targets, sequences.items_of(machine, value, place))


def _unpack(machine: Machine, targets: list[ast.expr], items: tuple[Item, ...]) -> None:
    machine.may_raise(sequences.count_sources(items))
    for number, target in enumerate(targets):
        if isinstance(target, ast.Starred):
            middle, items = sequences.split_off_end(items, len(targets) - number - 1)
            rest = sequences.new_sequence(machine, "list", middle, machine.place(target))
            assign(machine, target.value, rest)
        elif found := sequences.split_off(items, 1):
            [first], items = found
            assign(machine, target, first)
        else:
            items = sequences.in_any_order(items)
            assign(machine, target, sequences.any_item(machine, items))


def _store_item(machine: Machine, holder: Value, key: Value, value: Value, place: Place) -> None:
    def store_in(atom: Atom) -> Value:
        match atom:
            case Reference(address) if machine.cell(address).kind == "dict":
                mappings.store(machine, address, key, value, place)
            case Reference(address):
                items = _with_item(machine, machine.cell(address).items, key, value, place)
                sequences.change(machine, address, items, place)
            case Owner():
                objects.write_slot(machine, key, value, place)
            case _:
                without_rule(machine, place, of(atom), key, value)
        return NONE

    machine.for_each(holder, store_in)


def _with_item(
    machine: Machine, items: tuple[Item, ...], key: Value, value: Value, place: Place
) -> tuple[Item, ...]:
    index = key.only(Constant)
    if index and isinstance(index.value, int) and index.value >= 0 and index.is_fixed:
        if found := sequences.split_off(items, index.value + 1):
            return (*found[0][:-1], value, *found[1])
    # The key may be a slice, which takes the value's items.
    return sequences.in_any_order((*items, Many(without_rule(machine, place, value))))


def augment(machine: Machine, node: ast.AugAssign) -> None:
    """A list or a dict changes in place, also for those who hold it under another name."""
    place = machine.place(node)
    left, right = machine.evaluate(node.target), machine.evaluate(node.value)
    mutable = [a for a in left.each(Reference) if machine.cell(a.address).kind != "tuple"]
    if not mutable:
        assign(machine, node.target, expressions.operation(machine, left, node.op, right, place))
    elif len(left.atoms) == 1 and isinstance(node.op, ast.Add | ast.BitOr):
        sequences.call_method(machine, mutable[0].address, "update", given(right), place)
    else:
        assign(machine, node.target, without_rule(machine, place, left, right))


def delete(machine: Machine, target: ast.expr) -> None:
    place = machine.place(target)
    match target:
        case ast.Name(name):
            variables.write(machine, name, MISSING, place)
        case ast.Subscript(holder_node, key_node):
            holder, key = machine.evaluate(holder_node), machine.evaluate(key_node)
            machine.for_each(holder, lambda atom: _delete_item(machine, atom, key, place))
        case ast.Attribute(holder_node):
            escape_all(machine, [machine.evaluate(holder_node)], place)
        case ast.Tuple(targets) | ast.List(targets):
            for inner in targets:
                delete(machine, inner)


def _delete_item(machine: Machine, holder: Atom, key: Value, place: Place) -> Value:
    if not isinstance(holder, Reference):
        return without_rule(machine, place, of(holder), key)
    if machine.cell(holder.address).kind != "dict":
        return sequences.call_method(machine, holder.address, "remove", given(key), place)
    machine.may_raise(mappings.look_up(machine, holder.address, key, place).sources)
    mappings.remove(machine, holder.address, key, place.statement())
    return NONE
