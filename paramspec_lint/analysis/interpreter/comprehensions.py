"""A comprehension is a loop that fills a new container."""

import ast

from paramspec_lint.analysis.interpreter import conditions, loops, mappings, sequences
from paramspec_lint.analysis.interpreter.escapes import watch
from paramspec_lint.analysis.interpreter.machine import GaveUpError, Machine
from paramspec_lint.analysis.interpreter.values import (
    Address,
    Cell,
    Constant,
    Entry,
    Reference,
    Value,
    of,
    union,
    value_of,
)
from paramspec_lint.source import tree

Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
_KINDS = {
    ast.ListComp: "list",
    ast.SetComp: "set",
    ast.GeneratorExp: "iterator",
    ast.DictComp: "dict",
}


def evaluate(machine: Machine, node: Comprehension) -> Value:
    place, frame, kind = machine.place(node), machine.frame, _KINDS[type(node)]
    if kind in ("list", "iterator") and _only_copies(node):
        items = loops.items_for(machine, node.generators[0].iter, is_async=False)
        return sequences.new_sequence(machine, kind, items, place)
    is_lazy = kind == "iterator" and not sequences.is_used_up_at_once(machine, node)
    if is_lazy:
        watch(machine, node, frame.scope, frame.frames)  # It may run once they hold something else.
    address, outer = machine.allocate(node, Cell(kind)), frame.loop_variables
    forwards = len(machine.log.forwards)
    try:
        _fill(machine, node, node.generators, address)
    finally:
        frame.loop_variables = outer
    if is_lazy and len(machine.log.forwards) > forwards:
        raise GaveUpError(place, "calls the function at a time that is not known")
    if is_lazy:
        items = sequences.in_any_order(machine.cell(address).items)
        sequences.change(machine, address, items, place)
    return of(Reference(address))


def _only_copies(node: ast.expr) -> bool:
    match node:
        case ast.ListComp(ast.Name(item), [loop]) | ast.GeneratorExp(ast.Name(item), [loop]):
            return tree.is_name(loop.target, item) and not (loop.ifs or loop.is_async)
    return False


def _fill(
    machine: Machine, node: Comprehension, left: list[ast.comprehension], address: Address
) -> None:
    place, frame = machine.place(node), machine.frame
    if not left:
        _add(machine, node, address)
        return
    loop, *inner = left
    items = loops.items_for(machine, loop.iter, bool(loop.is_async))
    holder = machine.allocate(loop, Cell("variables"))
    names = (each for each in ast.walk(loop.target) if isinstance(each, ast.Name))
    own = {name.id: (holder, name.id) for name in names if isinstance(name.ctx, ast.Store)}
    frame.loop_variables = frame.loop_variables | own
    left_out: list[Value] = []

    def filtered(tests: list[ast.expr]) -> None:
        if not tests:
            _fill(machine, node, inner, address)
        elif names := _names_left_out(machine, tests[0], node):
            left_out.append(names)
            filtered(tests[1:])
        else:
            conditions.branch(machine, tests[0], lambda: filtered(tests[1:]), lambda: None)

    def run(item: Value) -> None:
        machine.assign(loop.target, item)
        filtered(loop.ifs)

    loops.for_each_item(machine, items, run, place)
    for name in union(left_out).atoms:
        mappings.remove(machine, address, of(name), place.statement())


def _names_left_out(machine: Machine, test: ast.expr, node: Comprehension) -> Value | None:
    """The constants in `{k: v for k, v in kwargs.items() if k not in (...)}`."""
    match node, test:
        case ast.DictComp(ast.Name(key)), ast.Compare(ast.Name(same) as name, [op], [other]) if (
            key == same
        ):
            if not (isinstance(op, ast.NotIn | ast.NotEq) and machine.evaluate(name).only(Entry)):
                return None
            names = machine.force(machine.evaluate(other))
            if isinstance(op, ast.NotIn):
                names = union(
                    map(value_of, sequences.items_of(machine, names, machine.place(other)))
                )
            return names if names.atoms and len(names.each(Constant)) == len(names.atoms) else None
    return None


def _add(machine: Machine, node: Comprehension, address: Address) -> None:
    place = machine.place(node)
    if isinstance(node, ast.DictComp):
        mappings.store(
            machine, address, machine.evaluate(node.key), machine.evaluate(node.value), place
        )
        return
    item = machine.evaluate(node.elt)
    sequences.change(machine, address, (*machine.cell(address).items, item), place)
