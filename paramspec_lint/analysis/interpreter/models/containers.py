"""Models of the functions that make containers and other objects."""

from paramspec_lint.analysis.interpreter import mappings, sequences
from paramspec_lint.analysis.interpreter.escapes import dependencies, escape_contents, without_rule
from paramspec_lint.analysis.interpreter.models import inspecting
from paramspec_lint.analysis.interpreter.models.call import Call, Model
from paramspec_lint.analysis.interpreter.values import (
    Arguments,
    Atom,
    Cell,
    Constant,
    Instance,
    Many,
    Object,
    Outcome,
    Reference,
    Value,
    View,
    of,
    typed,
    union,
    unknown,
    value_of,
)
from paramspec_lint.model import standard


def new_dict(call: Call) -> Value | None:
    machine, arguments = call.machine, call.arguments
    if len(call.values) != len(arguments.positional):
        return None
    cell = Cell(is_of_a_subclass=call.name != "builtins.dict")
    for value in call.values:
        cell = mappings.merged(cell, mappings.as_mapping(machine, value, call.place), call.place)
    cell = mappings.overlaid(machine, cell, arguments.keywords, call.place)
    return mappings.new_dict(machine, cell, call.place)


def sequence(kind: str, keeps_order: bool = True) -> Model:
    def model(call: Call) -> Value | None:
        machine, place = call.machine, call.place
        escape_contents(machine, call.arguments.keywords, place)
        view = call.values[0].only(View) if call.values else None
        if view and machine.cell(view.address).has_keywords:
            copy = machine.allocate(place.node, mappings.copy_of(machine.cell(view.address)))
            return of(View(copy, view.name))
        if len(call.arguments.positional) > len(call.values[:1]):
            return None
        items = sequences.items_of(machine, call.values[0], place) if call.values else ()
        if call.name == "builtins.sorted" and union(map(value_of, items)).each(Outcome):
            items = (Many(unknown(place)),)  # A type variable does not promise that they compare.
        found = sequences.new_sequence(
            machine, kind, items if keeps_order else sequences.in_any_order(items), place
        )
        if call.name.startswith("builtins."):
            return found
        [reference] = found.each(Reference)
        machine.write(
            reference.address, machine.cell(reference.address)._replace(is_of_a_subclass=True)
        )
        return found

    return model


def queue(call: Call) -> Value | None:
    return sequence("list")(call._replace(arguments=Arguments()))


def numbers(call: Call) -> Value:
    number = typed("int").depending_on(dependencies(call.machine, *call.arguments.values))
    count = call.values[0].only(Constant) if len(call.values) == 1 else None
    is_filled = count and count.is_fixed and isinstance(count.value, int) and count.value > 0
    items = (number, Many(number)) if is_filled else (Many(number),)
    return sequences.new_sequence(call.machine, "iterator", items, call.place)


def in_pairs(call: Call) -> Value:
    """`zip`, and `enumerate`."""
    machine, place = call.machine, call.place
    columns = [
        sequences.items_of(machine, value_of(item), place) for item in call.arguments.positional
    ]
    if call.name == "builtins.enumerate":
        columns = [(Many(typed("int")),), *columns[:1]]
    row = tuple(union(map(value_of, column)) for column in columns)
    sources = frozenset().union(*map(sequences.count_sources, columns))
    pair = sequences.new_sequence(machine, "tuple", row, place).depending_on(sources)
    return sequences.new_sequence(machine, "iterator", (Many(pair),), place)


def next_item(call: Call) -> Value | None:
    if not call.values or not call.values[0].only(Reference):
        return None
    items = sequences.items_of(call.machine, call.values[0], call.place)
    sequences.call_method(
        call.machine, call.values[0].each(Reference)[0].address, "reverse", Arguments(), call.place
    )
    sources = sequences.count_sources(items)
    call.machine.may_raise(sources)
    return (
        union([*map(value_of, items), *call.values[1:]]).depending_on(sources) | Value()
        if items
        else None
    )


def copy(call: Call) -> Value | None:
    machine = call.machine

    def copied(atom: Atom) -> Value:
        if isinstance(atom, Reference):
            return of(
                Reference(
                    machine.allocate(call.place.node, mappings.copy_of(machine.cell(atom.address)))
                )
            )
        return (
            without_rule(machine, call.place, of(atom))
            if isinstance(atom, Instance | Object)
            else of(atom)
        )

    return machine.for_each(call.values[0], copied) if call.values else None


def namespace(call: Call) -> Value | None:
    keywords = call.arguments.keywords
    if call.arguments.positional or keywords.has_keywords or keywords.others.atoms:
        return None
    address = call.machine.allocate(call.place.node, Cell("instance", fields=keywords.fields))
    return of(Object(call.name, call.place, address))


def makes(call: Call) -> Value:
    """An object of a class whose methods are in the table."""
    inspecting.reads(call)
    return of(Object(standard.MAKERS.get(call.name, call.name), call.place))
