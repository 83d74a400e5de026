"""The rule for each kind of expression."""

import ast

from paramspec_lint.analysis.code import imports
from paramspec_lint.analysis.interpreter import (
    comprehensions,
    conditions,
    mappings,
    objects,
    sequences,
    variables,
)
from paramspec_lint.analysis.interpreter.escapes import (
    dependencies,
    escape,
    reading,
    show,
    without_rule,
)
from paramspec_lint.analysis.interpreter.machine import Machine
from paramspec_lint.analysis.interpreter.values import (
    NONE,
    Arguments,
    Atom,
    Cell,
    Closure,
    Constant,
    Foreign,
    Global,
    Instance,
    Item,
    Owner,
    Place,
    Reference,
    Test,
    Value,
    constant,
    given,
    is_text,
    of,
    typed,
    union,
    unknown,
    value_of,
)
from paramspec_lint.index.imports import Symbol
from paramspec_lint.model.effects import AWAITED
from paramspec_lint.model.passing import Action
from paramspec_lint.source import tree

_SEQUENCES = {ast.Tuple: "tuple", ast.List: "list", ast.Set: "set"}


def evaluate(machine: Machine, node: ast.expr) -> Value:
    place = machine.place(node)
    match node:
        case ast.Name():
            return variables.read(machine, node)
        case ast.Constant(value):
            return constant(value)
        case ast.Attribute(holder, name):
            return _attribute(machine, node, machine.evaluate(holder), name)
        case ast.Call(func):
            callee = machine.evaluate(func)
            return machine.call(callee, _arguments(machine, node), place)
        case ast.Subscript(holder, key):
            return subscript(machine, machine.evaluate(holder), key, place)
        case ast.Compare():
            return conditions.compare(machine, node)
        case ast.BoolOp(op, operands):
            return conditions.chain(machine, operands, stops_if=isinstance(op, ast.Or))
        case ast.IfExp(test, body, orelse):
            return conditions.branch(
                machine, test, lambda: machine.evaluate(body), lambda: machine.evaluate(orelse)
            )
        case ast.UnaryOp(ast.Not(), operand):
            return _negation(machine, conditions.tested(machine, operand))
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return constant(-number)
        case ast.BinOp(left, op, right):
            return operation(machine, machine.evaluate(left), op, machine.evaluate(right), place)
        case ast.NamedExpr(target, inner):
            found = machine.evaluate(inner)
            machine.assign(target, found)
            return found
        case ast.Tuple(items) | ast.List(items) | ast.Set(items):
            return sequences.new_sequence(
                machine, _SEQUENCES[type(node)], _items(machine, items), place
            )
        case ast.Dict():
            return _dict(machine, node)
        case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
            return comprehensions.evaluate(machine, node)
        case ast.JoinedStr():
            return _text(machine, node)
        case ast.Lambda():
            return of(closure(machine, node))
        case ast.Await(awaited):
            return machine.resume(machine.evaluate(awaited), AWAITED, place)
        case ast.Yield(yielded):
            return _yield(machine, machine.evaluate(yielded) if yielded else NONE, place)
        case ast.YieldFrom(relayed):
            relay = sequences.items_of(machine, machine.evaluate(relayed), place)
            return _yield(machine, union(map(value_of, relay)), place)
    parts = [
        machine.evaluate(child) for child in tree.children(node) if isinstance(child, ast.expr)
    ]
    return without_rule(machine, place, *parts)


def _attribute(machine: Machine, node: ast.Attribute, holder: Value, name: str) -> Value:
    outer = holder.only(Global)
    if outer and outer.place.node is node.value:
        return variables.dotted_name(node, f"{outer.name}.{name}", outer.owner, machine.frame.scope)
    scope = machine.frame.scope
    if holder.only(Foreign) and isinstance(found := imports.imported(node, scope), Symbol):
        # A namespace package is known only by the modules in it.
        return variables.dotted_name(node, f"{found.path}.{name}", scope.module.scope, scope)
    return machine.attribute(holder, name, machine.place(node))


def _items(machine: Machine, nodes: list[ast.expr]) -> tuple[Item, ...]:
    items: list[Item] = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            items += sequences.items_of(machine, machine.evaluate(node.value), machine.place(node))
        else:
            items.append(machine.evaluate(node))
    return tuple(items)


def _arguments(machine: Machine, call: ast.Call) -> Arguments:
    positional, keywords = _items(machine, call.args), Cell()
    spreads_first = sorted(call.keywords, key=lambda keyword: keyword.arg is not None)
    values = {keyword: machine.evaluate(keyword.value) for keyword in call.keywords}
    for keyword in spreads_first:
        place = machine.place(keyword)
        if keyword.arg:
            more = Cell(fields={keyword.arg: values[keyword]})
        else:
            more = mappings.as_mapping(machine, values[keyword], place)
        keywords = mappings.merged(keywords, more, place, Action.ADDS)
    return Arguments(positional, keywords)


def _dict(machine: Machine, node: ast.Dict) -> Value:
    place, cell = machine.place(node), Cell()
    for key_node, value_node in zip(node.keys, node.values, strict=True):
        key = machine.evaluate(key_node) if key_node else None
        value = machine.evaluate(value_node)
        if key is None:
            more = mappings.as_mapping(machine, value, place)
        elif name := key.only(Constant):
            more = Cell(fields={name.value: value})
        else:
            more = Cell(keys=key, others=value)
        cell = mappings.overlaid(machine, cell, more, place)
    return mappings.new_dict(machine, cell, place)


def subscript(machine: Machine, holder: Value, key_node: ast.expr, place: Place) -> Value:
    key = machine.evaluate(key_node)

    def item_of(atom: Atom) -> Value:
        match atom:
            case Reference(address) if machine.cell(address).kind == "dict":
                return mappings.fetch(machine, address, key, place, None)
            case Reference(address) if isinstance(key_node, ast.Slice):
                sliced = sequences.sliced(machine, machine.cell(address), key_node, place)
                return sliced.depending_on(key.sources)
            case Reference(address):
                return sequences.item_at(machine, machine.cell(address), key)
            case Owner():
                return objects.read_slot(machine, key, place, None)
            case Instance():
                return machine.call(
                    machine.attribute(of(atom), "__getitem__", place), given(key), place
                )
        part = objects.part_of(machine, atom, place)
        return part.depending_on(reading(machine, place, key))

    return machine.for_each(holder, item_of)


def _negation(machine: Machine, value: Value) -> Value:
    if value.only(Test):
        return conditions.negated(value)
    return conditions.negated(conditions.answer(machine, value, conditions.truth(machine)))


def operation(machine: Machine, left: Value, op: ast.operator, right: Value, place: Place) -> Value:
    first, second = (_cell_of(machine, side) for side in (left, right))
    sources = left.sources | right.sources
    match op:
        case ast.Add() if first and second and first.kind == second.kind != "dict":
            items = (*first.items, *second.items)
            found = sequences.new_sequence(machine, first.kind, items, place)
            return found.depending_on(sources | first.sources | second.sources)
        case ast.BitOr() if first and second and first.kind == second.kind == "dict":
            both = mappings.overlaid(machine, mappings.copy_of(first), second, place)
            return mappings.new_dict(machine, both, place).depending_on(sources)
        case ast.Mod() if all(map(is_text, left.atoms)):
            return _formatted(machine, [left, right], place, may_fail=True)
        case ast.Add() if all(map(is_text, (*left.atoms, *right.atoms))):
            # Both sides, since another class may take over with `__radd__`.
            return typed("str").depending_on(sources)
    return without_rule(machine, place, left, right)


def _cell_of(machine: Machine, value: Value) -> Cell | None:
    reference = value.only(Reference)
    return machine.cell(reference.address) if reference else None


def _text(machine: Machine, node: ast.JoinedStr) -> Value:
    fields = [field for field in node.values if isinstance(field, ast.FormattedValue)]
    parts = (part for field in fields for part in (field.value, field.format_spec) if part)
    values = [machine.evaluate(part) for part in parts]
    return _formatted(machine, values, machine.place(node), any(f.format_spec for f in fields))


def _formatted(machine: Machine, values: list[Value], place: Place, may_fail: bool) -> Value:
    show(machine, place, *values)
    sources = dependencies(machine, *values)
    if may_fail:
        machine.may_raise(sources)
    return typed("str").depending_on(sources)


def closure(machine: Machine, node: tree.Function | ast.Lambda) -> Closure:
    frame = machine.frame
    defaults = []
    for parameter in tree.named_parameters(node.args):
        if default := tree.default_of(node.args, parameter):
            defaults.append((parameter.arg, machine.evaluate(default)))
    # A lambda in a comprehension does not find that one's variables again.
    for address, key in frame.loop_variables.values():
        escape(machine, machine.cell(address).field(key), machine.place(node))
    return Closure(frame.scope.child(node), frame.frames, tuple(defaults))


def _yield(machine: Machine, value: Value, place: Place) -> Value:
    machine.frame.yielded |= value.depending_on(machine.state.choices)
    machine.frame.yielding.append(machine.state)
    if machine.frame.is_thrown_into:
        machine.fail()
    machine.may_raise()
    return unknown(place)
