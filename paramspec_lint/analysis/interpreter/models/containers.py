"""Models of the functions that make containers and other objects."""

from paramspec_lint.analysis.interpreter import mappings, sequences
from paramspec_lint.analysis.interpreter.escapes import (
    dependencies,
    escape_contents,
    reading,
    share,
    without_rule,
)
from paramspec_lint.analysis.interpreter.models import inspecting
from paramspec_lint.analysis.interpreter.models.call import Call, Model
from paramspec_lint.analysis.interpreter.values import (
    Arguments,
    Atom,
    Cell,
    Constant,
    Foreign,
    Instance,
    Many,
    Object,
    Outcome,
    Partial,
    Reference,
    Value,
    View,
    constant,
    given,
    of,
    typed,
    union,
    unknown,
    value_of,
)
from paramspec_lint.model import standard

NAMED_TUPLE = "collections.namedtuple.__call__"


def new_dict(call: Call) -> Value | None:
    machine, arguments = call.machine, call.arguments
    if len(call.values) != len(arguments.positional):
        return None
    cell = Cell(is_of_a_subclass=call.name != "builtins.dict")
    for value in call.values:
        cell = mappings.merged(cell, mappings.as_mapping(machine, value, call.place), call.place)
    cell = mappings.overlaid(machine, cell, arguments.keywords, call.place)
    return mappings.new_dict(machine, cell, call.place)


def chain_map(call: Call) -> Value | None:
    """It writes to its first mapping alone, but hands out the others as its `maps`."""
    machine, place = call.machine, call.place
    if not call.values or len(call.values) != len(call.arguments.positional):
        return None
    first, others = call.values[0], union(call.values[1:])
    held = without_rule(machine, place, first).depending_on(reading(machine, place, others))
    share(machine, others)
    cell = Cell(keys=held | others, others=held, is_of_a_subclass=True, is_record=False)
    return of(Reference(machine.allocate(place.node, cell)))


def sequence(kind: str, keeps_order: bool = True) -> Model:
    def model(call: Call) -> Value | None:
        machine, place = call.machine, call.place
        escape_contents(machine, call.arguments.keywords, place)
        view = call.values[0].only(View) if call.values else None
        is_whole = kind != "iterator" or sequences.is_used_up_at_once(machine, place.node)
        if view and is_whole and machine.cell(view.address).has_keywords:
            copy = machine.allocate(place.node, mappings.copy_of(machine.cell(view.address)))
            return of(View(copy, view.name, is_copy=True))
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
    cell = Cell("tuple", items, is_of_a_subclass=True, is_record=False)
    return of(Reference(call.machine.allocate(call.place.node, cell)))


def in_pairs(call: Call) -> Value:
    """`zip`, and `enumerate`."""
    machine, place = call.machine, call.place
    match [value.atoms for value in call.arguments.values]:
        case [[View(keys, "keys") | Reference(keys)], [View(values, "values")]] if keys == values:
            if sequences.is_used_up_at_once(machine, place.node):
                return of(View(keys, "items"))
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
    if not (call.values and (iterator := call.values[0].only(Reference))):
        return None
    items = sequences.items_of(call.machine, call.values[0], call.place)
    # Which of them are left for the next call is not known.
    sequences.call_method(call.machine, iterator.address, "reverse", Arguments(), call.place)
    sources = sequences.count_sources(items)
    call.machine.may_raise(sources)
    if not items:
        return None
    return union([*map(value_of, items), *call.values[1:]]).depending_on(sources)


def copy(call: Call) -> Value | None:
    machine = call.machine

    def copied(atom: Atom) -> Value:
        if isinstance(atom, Reference):
            cell = mappings.copy_of(machine.cell(atom.address))
            return of(Reference(machine.allocate(call.place.node, cell)))
        if isinstance(atom, Instance | Object):
            return without_rule(machine, call.place, of(atom))
        return of(atom)

    return machine.for_each(call.values[0], copied) if call.values else None


def named_tuple_class(call: Call) -> Value | None:
    """A partial of `named_tuple`, with the names of the fields in one string."""
    if len(call.values) != 2 or call.arguments.keywords.fields:
        return None
    listed = call.values[1]
    names = [listed]
    if not listed.only(Constant):
        names = [value_of(item) for item in sequences.items_of(call.machine, listed, call.place)]
    texts = [str(name.value) for value in names if (name := value.only(Constant))]
    if len(texts) < len(names):
        return None
    return of(Partial(of(Foreign(NAMED_TUPLE)), given(constant(" ".join(texts))), call.place))


def named_tuple(call: Call) -> Value | None:
    [listed], keywords = call.values[0].each(Constant), call.arguments.keywords
    names = str(listed.value).replace(",", " ").split()
    fields = dict(keywords.fields)
    fields.update(zip(names, call.values[1:], strict=False))
    if keywords.has_keywords or fields.keys() != set(names):
        return None
    cell = Cell("tuple", tuple(fields[name] for name in names), fields, is_of_a_subclass=True)
    return of(Reference(call.machine.allocate(call.place.node, cell)))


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
