"""What a value depends on, and what may happen to it in code that cannot be read."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.interpreter.machine import Machine
from paramspec_lint.analysis.interpreter.values import (
    MISSING,
    Address,
    Argument,
    Arguments,
    Atom,
    Cell,
    Closure,
    Constant,
    Entry,
    Frames,
    Function,
    Instance,
    Lazy,
    Many,
    Method,
    Object,
    Origin,
    Outcome,
    Owner,
    Partial,
    Passed,
    Place,
    Reference,
    Source,
    Sources,
    Super,
    Suspended,
    Typed,
    Unknown,
    Value,
    View,
    Wrapped,
    any_arguments,
    of,
    option,
    source,
    union,
    unknown,
    value_of,
)
from paramspec_lint.model import types
from paramspec_lint.model.effects import CALLED
from paramspec_lint.model.passing import Action
from paramspec_lint.source import tree

_IMMUTABLE = ("tuple", "frozenset")
_MOST_NESTED_VALUES = 100


def address_in(atom: Atom) -> Address | None:
    match atom:
        case Reference() | Instance() | Object() | View() | Entry():
            return atom.address
    return None


def _parts(atom: Atom) -> list[Value]:
    """The values that an atom holds outside the heap."""
    match atom:
        case Wrapped(inner) | Method(inner):
            return [of(inner)]
        case Partial(callee, arguments):
            return [callee, *arguments.values]
        case Suspended(closure, arguments):
            return [of(closure), *arguments.values]
        case Super(_, receiver):
            return [receiver]
    return []


def is_unwieldy(values: Iterable[Value]) -> bool:
    """Whether waiting calls hold so many others that each new one would double the work."""
    waiting = list(values)
    for _ in range(_MOST_NESTED_VALUES):
        if not waiting:
            return False
        for atom in waiting.pop().atoms:
            waiting += _parts(atom)
            if isinstance(atom, Lazy):
                waiting.append(atom.operand)
            if isinstance(atom, Lazy) and isinstance(atom.step, Arguments):
                waiting += atom.step.values
    return True


def _captured_names(node: ast.AST, scope: Scope, frames: Frames) -> list[tuple[Address, str]]:
    if not frames:
        return []
    if (_captured_names, node) not in scope.memo:
        owners = [(scope.owner(name), name) for name in sorted(tree.names_in(node))]
        scope.memo[_captured_names, node] = owners
    addresses = dict(frames)
    return [
        (addresses[owner], name)
        for owner, name in scope.memo[_captured_names, node]
        if owner in addresses
    ]


def captured(machine: Machine, closure: Closure) -> list[Value]:
    """The variables of the functions around a closure that it names, and its defaults."""
    if not closure.frames:
        return []
    names = _captured_names(closure.scope.node, closure.scope, closure.frames)
    values = [machine.cell(address).field(name) for address, name in names]
    return values + [value for _, value in closure.defaults]


def reachable(machine: Machine, values: Iterable[Value]) -> Iterator[tuple[Value, Cell | None]]:
    """The values and all that they hold, each with any cell that it refers to."""
    waiting, seen = list(values), set[object]()
    while waiting:
        value = waiting.pop()
        yield value, None
        for atom in value.atoms:
            address = address_in(atom)
            if address is not None and address not in seen:
                seen.add(address)
                yield value, machine.cell(address)
                waiting += machine.cell(address).contents
            elif isinstance(atom, Closure) and atom not in seen:
                seen.add(atom)
                waiting += captured(machine, atom)
            elif isinstance(atom, Partial | Suspended):
                yield value, atom.arguments.keywords
            waiting += _parts(atom)


def dependencies(machine: Machine, *values: Value) -> Sources:
    """What anything that is computed from these values depends on."""
    found: set[Source] = set()
    for value, cell in reachable(machine, values):
        found |= value.sources
        found.update(filter(None, map(_source_in, value.atoms)))
        if cell:
            found |= cell.sources
        if cell and cell.has_keywords:
            found.add(Source(Origin.SHAPE))
    return frozenset(found)


def _source_in(atom: Atom) -> Source | None:
    match atom:
        case Argument(_, None):
            return Source(Origin.SHAPE)
        case Argument():
            return Source(Origin.SHAPE, atom)
        case Function():
            return Source(Origin.FUNCTION)
        case Outcome():
            return Source(Origin.RESULT)
        case Typed(term) if types.variables(term):
            return Source(Origin.RESULT)
    return None


def dependencies_of_call(machine: Machine, arguments: Arguments) -> Sources:
    found = dependencies(machine, *arguments.values) | arguments.keywords.sources
    if arguments.spreads_the_callers:
        return found | {Source(Origin.SHAPE)}
    return found


def is_tracked(atom: Atom) -> bool:
    """Whether it matters what a callee does with this."""
    match atom:
        case Closure():
            return bool(atom.frames)
        case Function() | Argument() | Outcome() | Owner():
            return True
        case Typed(term):
            return bool(types.variables(term))
        case Partial() | Suspended() if atom.arguments.spreads_the_callers:
            return True
    inner = (part for value in _parts(atom) for part in value.atoms)
    return address_in(atom) is not None or any(map(is_tracked, inner))


def escape(machine: Machine, value: Value, place: Place, within: tuple[Address, ...] = ()) -> None:
    """Hand a value to code that cannot be read. A cell may hold an entry of one it is `within`."""
    for atom in value.atoms:
        match atom:
            case Argument(Passed.IN_KWARGS, str() | None as key):
                machine.note(Action.READS, key)
            case Entry(address, True) if machine.cell(address).has_keywords:
                pass  # A keyword's name is a string, and tells nothing of its value.
            case View(address, is_copy=True):
                _escape_cell(machine, address, place)
            case Entry(address) | View(address) if address not in within:
                escape_contents(machine, machine.cell(address), place, (*within, address))
            case Reference(address) | Instance(_, address) | Object(_, _, address) if address:
                _escape_cell(machine, address, place)
            case Wrapped(inner):
                escape(machine, of(inner), place)
            case Super(_, receiver):
                escape(machine, receiver, place)
            case Closure() | Partial() | Method() | Suspended() if is_tracked(atom):
                run_loose(machine, atom, place)


def expose(machine: Machine, value: Value, place: Place) -> None:
    """Store a value where others can reach it. The keywords last until unknown code runs."""
    for atom in value.atoms:
        cell = machine.cell(atom.address) if isinstance(atom, Reference) else None
        if not (isinstance(atom, Reference) and cell and not cell.is_escaped):
            escape(machine, of(atom), place)
        elif cell.has_keywords:
            machine.write(atom.address, cell._replace(exposed_at=place))
        else:
            machine.write(atom.address, _changed_at_will(cell, place))
            expose(machine, union(cell.contents), place)


def unknown_code_runs(machine: Machine) -> None:
    for address, cell in machine.state.heap.items():
        if cell.exposed_at:
            _escape_cell(machine, address, cell.exposed_at)


def escape_all(machine: Machine, values: Iterable[Value], place: Place) -> None:
    for value in values:
        escape(machine, value, place)


def escape_contents(
    machine: Machine, cell: Cell, place: Place, within: tuple[Address, ...] = ()
) -> None:
    if cell.has_keywords:
        machine.note(Action.READS, None)
    for value in cell.contents:
        escape(machine, value, place, within)


def _escape_cell(machine: Machine, address: Address, place: Place) -> None:
    cell = machine.cell(address)
    if not cell.is_given_away:
        machine.write(address, _changed_at_will(cell, place))
        escape_contents(machine, cell, place)


def _changed_at_will(cell: Cell, place: Place) -> Cell:
    cell, anything = cell._replace(is_escaped=True, is_given_away=True), unknown(place)
    if cell.kind in _IMMUTABLE:
        return cell
    cell = cell._replace(is_record=False)
    if cell.kind in ("list", "set", "iterator"):
        return cell._replace(items=(Many(union(map(value_of, cell.items)) | anything),))
    if cell.kind == "dict":
        fields = {key: value | MISSING for key, value in cell.fields.items()}
        cell = cell._replace(fields=fields, keys=cell.keys | anything).edited_at_will(place)
    return cell._replace(others=cell.others | anything)


def run_loose(machine: Machine, atom: Atom, place: Place) -> None:
    """Unknown code may call it with any arguments, but can do no more than its own code does."""
    if atom in machine.state.facts:
        return
    machine.state = machine.state.knowing(atom)
    if isinstance(atom, Closure):
        watch(machine, atom.scope.node, atom.scope, atom.frames)
        if atom.scope in (machine.frame.scope, *machine.frame.callers) or _is_idle(machine, atom):
            return
    run = partial(run_with_anything, machine, of(atom), place)
    if machine.is_calling:
        lend(machine, of(atom))
        machine.put_off(run, place)
    else:
        machine.loose.append((run, place))
        machine.perhaps(run, place)


def run_with_anything(machine: Machine, code: Value, place: Place) -> None:
    """Call it and run it to its end, as unknown code may, which then has the result."""
    result = code
    if not code.only(Suspended):
        result = machine.call(code, any_arguments(place), place)
    for started in result.each(Suspended):
        escape(machine, machine.resume(of(started), CALLED, place), place)
    escape(machine, result.without(Suspended), place)


def _is_idle(machine: Machine, closure: Closure) -> bool:
    """Whether running it could change nothing that is tracked."""
    atoms = (atom for value in captured(machine, closure) for atom in value.atoms)
    has_state = any(is_tracked(a) and not isinstance(a, Function) and a != closure for a in atoms)
    return not (has_state or closure.scope.mentions("nonlocal"))


def watch(machine: Machine, node: ast.AST, scope: Scope, frames: Frames) -> None:
    """Code that runs later sees what these variables are given from now on."""
    for address, name in _captured_names(node, scope, frames):
        cell = machine.cell(address)
        machine.write(address, cell._replace(watched=cell.watched | {name}))


def escape_captured(machine: Machine, node: ast.AST, scope: Scope, frames: Frames) -> None:
    """For code that is not followed, and may do anything with the variables that it names."""
    if not frames:
        return
    place = Place(scope.definition, scope)
    watch(machine, node, scope, frames)
    rebound = {
        n for inner in ast.walk(node) if isinstance(inner, ast.Nonlocal) for n in inner.names
    }
    for address, name in _captured_names(node, scope, frames):
        value = machine.cell(address).field(name)
        if name in rebound:
            machine.write(address, machine.cell(address).with_field(name, value | unknown(place)))
        escape(machine, value, place)


def without_rule(machine: Machine, place: Place, *operands: Value) -> Value:
    """The default: the result is unknown and depends on all operands, which escape."""
    sources = dependencies(machine, *operands)
    escape_all(machine, operands, place)
    unknown_code_runs(machine)
    machine.may_raise(sources)
    return unknown(place, sources)


def reading(machine: Machine, place: Place, *operands: Value) -> Sources:
    """For an operation that changes no container, but may hand out what one holds."""
    sources = dependencies(machine, *operands)
    meets_own_code = any(value.each(Instance) for value in operands)
    for value in operands:
        for atom in value.atoms:
            if isinstance(atom, Reference) and not meets_own_code:
                escape_contents(machine, machine.cell(atom.address), place)
            else:
                escape(machine, of(atom), place)
    machine.may_raise(sources)
    return sources


def show(machine: Machine, place: Place, *values: Value) -> None:
    """To turn an instance into text is to run its own code."""
    held = [atom for value, _ in reachable(machine, values) for atom in value.each(Instance)]
    escape(machine, of(*held), place)


def unknown_call(machine: Machine, callee: Value, arguments: Arguments, place: Place) -> Value:
    """A call of code that cannot be read."""
    sources = dependencies_of_call(machine, arguments) | dependencies(machine, callee)
    has_all = Source(Origin.SHAPE) in sources
    has_function = Source(Origin.FUNCTION) in dependencies(
        machine, callee, *_as_they_are(arguments)
    )
    if has_all and has_function:
        machine.log.handed = machine.log.handed or place
    if arguments.spreads_the_callers or (has_all and has_function):
        handed = frozenset({Source(Origin.HANDED, place=place)})
        if machine.state.skips is not None:
            machine.state = machine.state._replace(skips=machine.state.skips | handed)
    unknown_code_runs(machine)
    escape_contents(machine, arguments.keywords, place)
    escape_all(machine, [callee, *map(value_of, arguments.positional)], place)
    sources = _less_named(sources) | union(arguments.values).sources
    machine.may_raise(sources)
    if any(atom.is_option for atom in callee.each(Unknown)):
        return option(place).depending_on(sources | source(Origin.UNKNOWN_CALL))
    return unknown(place, sources | source(Origin.UNKNOWN_CALL))


def sources_of_unknown_call(machine: Machine, arguments: Arguments) -> Sources:
    return _less_named(dependencies_of_call(machine, arguments)) | union(arguments.values).sources


def _less_named(sources: Sources) -> Sources:
    """Unknown code may ask whether a user is allowed, which is not about the argument's type."""
    return frozenset(s for s in sources if not (s.about and s.about.passed is Passed.NAMED))


def share(machine: Machine, value: Value) -> None:
    """Others hold these cells too, and get at whatever is stored in them from now on."""
    reached = (address_in(atom) for held, _ in reachable(machine, [value]) for atom in held.atoms)
    for address in list(filter(None, reached)):
        machine.write(address, machine.cell(address)._replace(is_escaped=True, is_record=False))


def lend(machine: Machine, value: Value) -> None:
    """For code that may run at any later time: no store can undo what it does to these."""
    share(machine, value)
    reached = (found for held, _ in reachable(machine, [value]) for found in held.each(Closure))
    for closure in list(reached):
        watch(machine, closure.scope.node, closure.scope, closure.frames)


def _as_they_are(arguments: Arguments) -> list[Value]:
    """The function's name depends on the function, but nothing can be called through it."""
    return [of(*value.atoms) for value in arguments.values]


def publish(machine: Machine, value: Value, place: Place) -> Value:
    """For what was made earlier and is shared: a global, or the decorator that a factory gave."""
    reached = (atom for found, _ in reachable(machine, [value]) for atom in found.atoms)
    for atom in list(reached):
        if isinstance(atom, Closure):
            for _, address in atom.frames:
                cell = machine.cell(address)
                machine.write(address, cell._replace(watched=frozenset(map(str, cell.fields))))
        elif isinstance(atom, Instance) and atom.address:
            machine.write(atom.address, with_open_fields(machine.cell(atom.address)))
            machine.write(atom.address, machine.cell(atom.address)._replace(is_escaped=True))
        elif isinstance(atom, Reference) and not _is_a_literal(machine.cell(atom.address)):
            escape(machine, of(atom), place)
    return value


def _is_a_literal(cell: Cell) -> bool:
    """Such as a list of names among a factory's arguments. An empty one is there to be filled."""
    return bool(cell.items or cell.fields)


def with_open_fields(instance: Cell) -> Cell:
    """Other code may set an object's options at any time."""
    return instance._replace(fields={name: unfixed(v) for name, v in instance.fields.items()})


def unfixed(value: Value) -> Value:
    if not value.each(Constant):
        return value
    atoms = (replace(a, is_fixed=False) if isinstance(a, Constant) else a for a in value.atoms)
    return value.with_atoms(atoms)
