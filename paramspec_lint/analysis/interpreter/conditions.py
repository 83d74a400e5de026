"""Decide tests where that is possible, and learn from how they came out."""

import ast
from collections.abc import Callable, Hashable
from dataclasses import replace

from paramspec_lint.analysis.interpreter import mappings, variables
from paramspec_lint.analysis.interpreter.escapes import dependencies, reading
from paramspec_lint.analysis.interpreter.machine import End, Machine
from paramspec_lint.analysis.interpreter.retries import COMPARISONS
from paramspec_lint.analysis.interpreter.states import State, joined
from paramspec_lint.analysis.interpreter.values import (
    BOOL,
    Address,
    Argument,
    Atom,
    Cell,
    Class,
    Closure,
    Constant,
    Entry,
    Fact,
    Foreign,
    Function,
    Global,
    Instance,
    Lazy,
    Missing,
    Object,
    Origin,
    Outcome,
    Owner,
    Partial,
    Passed,
    Place,
    Reference,
    Rest,
    Setting,
    Source,
    Sources,
    Suspended,
    Test,
    Value,
    Wrapped,
    constant,
    holds,
    is_none,
    is_text,
    of,
    union,
    unknown,
    value_of,
)
from paramspec_lint.model import standard
from paramspec_lint.model.passing import Action

Sieve = Callable[[Atom, bool], Atom | None]
"""What is left of an atom if a test came out one way. None if it cannot have."""

_CONTAINER_CLASSES = {f"builtins.{name}" for name in ("dict", "list", "tuple", "set", "frozenset")}
_ISINSTANCE = of(Foreign("builtins.isinstance"))
_FUNCTION_CLASSES = {"types.FunctionType", "types.LambdaType"}


def _decided(atom: Atom, answer: bool | None, outcome: bool) -> Atom | None:
    return atom if answer in (None, outcome) else None


def _is_callable(atom: Atom) -> bool:
    """Unless it is plain, the decorated object may be anything that the code is ready for."""
    if isinstance(atom, Wrapped) and atom.effect.is_identity:
        return _is_callable(atom.inner)
    if isinstance(atom, Function):
        return atom.is_plain
    return isinstance(atom, Wrapped | Closure | Partial | Class)


def _is_fixed(atom: Atom) -> bool:
    return isinstance(atom, Constant) and atom.is_fixed


def _part(result: Outcome, test: Place | None, outcome: bool) -> Atom | None:
    if result.part == (test, not outcome):
        return None
    return result if result.part else replace(result, part=(test, outcome))


def truth(machine: Machine) -> Sieve:
    def sieve(atom: Atom, outcome: bool) -> Atom | None:
        match atom:
            case Constant(value) if atom.is_fixed:
                return _decided(atom, bool(value), outcome)
            case Outcome() if outcome:
                return _part(atom, None, False)
            case Reference(address):
                return _decided(atom, _is_filled(machine.cell(address)), outcome)
        is_true = (_is_callable(atom) or isinstance(atom, Setting | Suspended)) or atom == Owner()
        return _decided(atom, is_true or None, outcome)

    return sieve


def _is_filled(cell: Cell) -> bool | None:
    if any(isinstance(item, Value) for item in cell.items):
        return True
    if not (cell.has_keywords or any(value.present.atoms for value in cell.contents)):
        return False
    return None


def being_none(atom: Atom, outcome: bool) -> Atom | None:
    match atom:
        case Constant(value) if atom.is_fixed:
            return _decided(atom, value is None, outcome)
        case Outcome():
            return _part(atom, None, outcome)
        case Instance(_, None) | Object(_, None):
            return atom
        case Owner(is_itself=True):
            return _decided(atom, False, outcome)
    is_something = _is_callable(atom) or isinstance(
        atom, Setting | Suspended | Reference | Instance | Object
    )
    return _decided(atom, False if is_something or is_text(atom) else None, outcome)


def being(other: Value) -> Sieve:
    """For `is`, with which a sentinel is told from all else."""
    if other.atoms and all(is_none(atom) and _is_fixed(atom) for atom in other.atoms):
        return being_none
    sentinel = (
        other.only(Global) or other.only(Foreign) or other.only(Object) or other.only(Constant)
    )

    def sieve(atom: Atom, outcome: bool) -> Atom | None:
        if sentinel is None or (isinstance(atom, Constant) and not atom.is_fixed):
            return atom
        if isinstance(sentinel, Constant) and not (sentinel.is_fixed and sentinel.kind is bool):
            return atom
        if atom == sentinel and sentinel != Object(getattr(sentinel, "cls", "")):
            return _decided(atom, True, outcome)
        is_other = _is_callable(atom) or isinstance(atom, Setting | Reference)
        is_other |= isinstance(atom, Constant) and isinstance(sentinel, Constant | Object)
        return _decided(atom, False if is_other else None, outcome)

    return sieve


def being_callable(atom: Atom, outcome: bool) -> Atom | None:
    if _is_callable(atom):
        return _decided(atom, True, outcome)
    is_data = isinstance(atom, Setting | Reference) or _is_fixed(atom) or is_text(atom)
    return _decided(atom, False if is_data else None, outcome)


def being_a_function(atom: Atom, outcome: bool) -> Atom | None:
    if isinstance(atom, Closure) or (isinstance(atom, Function) and atom.is_plain):
        return _decided(atom, True, outcome)
    return atom if being_callable(atom, True) or not outcome else None


def being_of(machine: Machine, classes: Value, place: Place) -> Sieve:
    """For `isinstance`."""
    for listed in classes.each(Reference):
        classes = union(map(value_of, machine.cell(listed.address).items))
    names = {atom.name if isinstance(atom, Foreign) else "" for atom in classes.atoms}

    def sieve(atom: Atom, outcome: bool) -> Atom | None:
        if isinstance(atom, Outcome):
            return _part(atom, place, outcome)
        if isinstance(atom, Reference) and names <= _CONTAINER_CLASSES:
            cell = machine.cell(atom.address)
            if not cell.is_of_a_subclass:
                return _decided(atom, f"builtins.{cell.kind}" in names, outcome)
        return _decided(atom, _is_instance(atom, names), outcome)

    return sieve


def _is_instance(atom: Atom, classes: set[str]) -> bool | None:
    if _is_callable(atom):
        is_plain = not being_a_function(atom, False)
        if "typing.Callable" in classes or (is_plain and classes & _FUNCTION_CLASSES):
            return True
        return False if classes <= standard.NOT_CALLABLE else None
    if being_callable(atom, True):
        return None
    if is_text(atom) and "builtins.str" in classes:
        return True
    others = classes - _FUNCTION_CLASSES - {"typing.Callable", "builtins.str"}
    if is_none(atom) or is_text(atom):
        others -= standard.NOT_CALLABLE | {"builtins.type"}
    return None if others or isinstance(atom, Reference) else False


def answer(machine: Machine, value: Value, sieve: Sieve) -> Value:
    """The bool that a test of a value gives."""
    outcomes = [o for o in (True, False) if any(sieve(atom, o) for atom in value.atoms)]
    found = constant(outcomes[0]) if len(outcomes) == 1 else BOOL
    return found.depending_on(dependencies(machine, value))


def negated(value: Value) -> Value:
    match value.atoms:
        case (Constant(bool(known), is_fixed=True),):
            return constant(not known).depending_on(value.sources)
        case (Test(fact, holds_if),):
            return value.with_atoms([Test(fact, not holds_if)])
    return BOOL.depending_on(value.sources)


def compare(machine: Machine, node: ast.Compare) -> Value:
    place = machine.place(node)
    left, right, *others = (tested(machine, side) for side in (node.left, *node.comparators))
    match node.ops:
        case [ast.Is() | ast.IsNot() as op]:
            _note_a_test(machine, left, being(right) is being_none)
            found = answer(machine, left, being(right)).depending_on(dependencies(machine, right))
            return negated(found) if isinstance(op, ast.IsNot) else found
        case [ast.In() | ast.NotIn() as op]:
            found = _contains(machine, right, left, place)
            return negated(found) if isinstance(op, ast.NotIn) else found
        case [op] if (folded := _folded(op, left, right)) is not None:
            return constant(folded).depending_on(left.sources | right.sources)
    sources = reading(machine, place, left, right, *others)
    if not any(isinstance(op, ast.Eq | ast.NotEq) for op in node.ops):
        # Only a value of the right type can be put in order.
        sources = frozenset(s for s in sources if not (s.about and s.about.passed is Passed.NAMED))
    return unknown(place, sources | left.sources | right.sources)


def _folded(op: ast.cmpop, left: Value, right: Value) -> bool | None:
    first, second = left.only(Constant), right.only(Constant)
    if not (first and second and first.is_fixed and second.is_fixed):
        return None
    if isinstance(op, ast.Eq | ast.NotEq) or first.kind is second.kind is int:
        return COMPARISONS[type(op)](first.value, second.value)
    return None


def _note_a_test(machine: Machine, value: Value, is_for_none: bool) -> None:
    action = Action.TESTS_FOR_NONE if is_for_none else Action.READS
    for atom in value.atoms:
        match atom:
            case Argument(Passed.IN_KWARGS, str() | None as key):
                machine.note(action, key)
            case Entry(_, False):
                machine.note(action, None)


def _contains(machine: Machine, container: Value, key: Value, place: Place) -> Value:
    reference = container.only(Reference)
    if reference is None:
        keywords = {*machine.log.keywords}
        sources = reading(machine, place, container, key)
        if key.only(Entry):
            machine.log.keywords = keywords  # Only the name of a keyword is looked at.
        return BOOL.depending_on(sources)
    cell = machine.cell(reference.address)
    if cell.kind == "dict":
        found = mappings.look_up(machine, reference.address, key, place)
        if not found.present.atoms or not found.may_be_missing:
            return constant(not found.may_be_missing).depending_on(found.sources)
        return BOOL.depending_on(found.sources | container.sources)
    _note_a_test(machine, key, is_for_none=False)
    sources = container.sources | cell.sources
    if not cell.is_record:
        sources |= dependencies(machine, container, key)
    equal = [
        _folded(ast.Eq(), key, item) if isinstance(item, Value) else None for item in cell.items
    ]
    if True in equal or None not in equal:
        return constant(True in equal).depending_on(sources)
    return BOOL.depending_on(sources)


def split(machine: Machine, test: ast.expr) -> tuple[State | None, State | None]:
    """The states in which a test is true, and false. None for what cannot happen."""
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return split(machine, operand)[::-1]
        case ast.BoolOp(ast.And() | ast.Or() as op, values):
            return _split_chain(machine, values, stops_if=isinstance(op, ast.Or))
    return split_on(machine, test, tested(machine, test))


def tested(machine: Machine, node: ast.expr) -> Value:
    """A helper that is asked about an argument or the function may look at its type."""
    value = machine.evaluate(node)
    if any(holds(call, Argument) or holds(call, Function) for call in value.each(Lazy)):
        return machine.force(value)
    return value


def _split_chain(
    machine: Machine, tests: list[ast.expr], stops_if: bool
) -> tuple[State | None, State | None]:
    going_on: State | None = machine.state
    stopped = []
    for test in tests:
        outcomes: list[State | None] = []
        machine.attempt(going_on, lambda: outcomes.extend(split(machine, test)))  # noqa: B023
        if_true, if_false = outcomes or (None, None)
        stopped.append(if_true if stops_if else if_false)
        going_on = if_false if stops_if else if_true
    live = [state for state in stopped if state]
    done = joined(live, frozenset().union(*(state.choices for state in live))) if live else None
    return (done, going_on) if stops_if else (going_on, done)


def split_on(machine: Machine, test: ast.expr, value: Value) -> tuple[State | None, State | None]:
    """For a test that has been evaluated."""
    _note_a_test(machine, value, is_for_none=False)
    if machine.is_in_each_keyword and _tests_a_name(machine, test):
        machine.note(Action.READS, None)  # One that is left out for its name may have any value.
    before, place = machine.state, machine.place(test)
    last_round = before.last_round
    known = last_round.decide(test) if last_round else None
    sources = as_choices(_deciding(machine, value), place)
    states: list[State | None] = []
    for outcome in (True, False):
        left = [atom for atom in value.atoms if truth(machine)(atom, outcome)]
        if not left or known not in (None, outcome):
            states.append(None)
            continue
        machine.state = before.chosen_by(sources)
        _learn(machine, left, outcome)
        _narrow(machine, test, outcome)
        states.append(machine.state)
    return states[0], states[1]


def _tests_a_name(machine: Machine, test: ast.expr) -> bool:
    """Whether a test in a loop over the keywords looks at the name, and not just under it."""
    for node in ast.walk(test):
        entry = machine.latest.get(node, BOOL).only(Entry)
        if entry and entry.is_key:
            return not isinstance(machine.frame.scope.parents.get(node), ast.Subscript)
    return False


def as_choices(sources: Sources, test: Place) -> Sources:
    renamed = {Origin.OPTION: Origin.TESTED_OPTION}
    return frozenset(
        Source(renamed.get(found.origin, found.origin), found.about, test)
        for found in sources
        if found.origin not in (Origin.UNKNOWN_CALL, Origin.UNREAD, Origin.RECORD)
    )


def _deciding(machine: Machine, value: Value) -> Sources:
    """A record is filled only by valid calls, so whether it is empty says nothing of this one."""
    reference = value.only(Reference)
    cell = machine.cell(reference.address) if reference else None
    if cell and cell.is_record and not cell.has_keywords and cell.items[:1] != (Rest(),):
        return value.sources | cell.sources
    return dependencies(machine, value)


def _learn(machine: Machine, atoms: list[Atom], outcome: bool) -> None:
    facts = {_fact_from(machine, atom, outcome) for atom in atoms}
    if len(facts) == 1 and (fact := facts.pop()):
        machine.state = machine.state.knowing(fact)


def _fact_from(machine: Machine, atom: Atom, outcome: bool) -> Fact | None:
    match atom:
        case Test(fact, holds_if) if holds_if == outcome:
            return fact
        case Reference(address) if not outcome:
            cell = machine.cell(address)
            if cell.has_keywords and not cell.edits:
                return Fact.NO_KEYWORDS
            return Fact.NO_ARGS if cell.items == (Rest(),) else None
    return None


def _narrow(machine: Machine, test: ast.expr, outcome: bool) -> None:
    latest = machine.latest
    match test:
        case ast.Compare(left, [ast.Is() | ast.IsNot() as op], [right]):
            _refine(machine, left, being(latest[right]), isinstance(op, ast.Is) == outcome)
        case ast.Compare(key, [ast.In() | ast.NotIn() as op], [holder]):
            if reference := latest[holder].only(Reference):
                is_there = isinstance(op, ast.In) == outcome
                if machine.cell(reference.address).kind == "dict":
                    mappings.assume(machine, reference.address, latest[key], is_there)
        case ast.Call(func, [subject, classes]) if latest[func] == _ISINSTANCE:
            if not isinstance(machine.frame.scope.statement_of(test), ast.Assert):
                sieve = being_of(machine, latest[classes], machine.place(test))
                _refine(machine, subject, sieve, outcome)
        case ast.Call(func, [subject]) if latest[func] == of(Foreign("builtins.callable")):
            _refine(machine, subject, being_callable, outcome)
        case _:
            _refine(machine, test, truth(machine), outcome)


def _refine(machine: Machine, subject: ast.expr, sieve: Sieve, outcome: bool) -> None:
    found = _location(machine, subject)
    if found is None:
        return
    address, key = found
    cell = machine.cell(address)
    value = cell.field(key)
    left = [atom if isinstance(atom, Missing) else sieve(atom, outcome) for atom in value.atoms]
    narrowed = value.with_atoms(atom for atom in left if atom)
    if narrowed.present.atoms and narrowed != value and not cell.is_many:
        machine.write(address, cell.with_field(key, narrowed))


def _location(machine: Machine, node: ast.expr) -> tuple[Address, Hashable] | None:
    match node:
        case ast.Name(name) | ast.NamedExpr(ast.Name(name)):
            return variables.location(machine, name)
        case ast.Attribute(holder, name) if instance := machine.latest[holder].only(Instance):
            return (instance.address, name) if instance.address else None
        case ast.Subscript(holder, ast.Constant(key)):
            reference = machine.latest[holder].only(Reference)
            if reference and machine.cell(reference.address).kind == "dict":
                return reference.address, key
    return None


def branch(
    machine: Machine,
    test: ast.expr,
    if_true: Callable[[], Value | None],
    if_false: Callable[[], Value | None],
) -> Value:
    fork = machine.fork()
    states = split(machine, test)
    runs = zip(states, (if_true, if_false), strict=True)
    return fork.meet([machine.attempt(state, run) for state, run in runs if state])


def chain(machine: Machine, operands: list[ast.expr], stops_if: bool) -> Value:
    """The value of `a or b`, or of `a and b`."""
    first, *others = operands
    value = tested(machine, first)
    if not others:
        return value
    fork = machine.fork()
    states = split_on(machine, first, value)
    stopped, going_on = states if stops_if else states[::-1]
    left = (truth(machine)(atom, stops_if) for atom in value.atoms)
    kept = value.with_atoms(_as_far_as_known(atom, stops_if) for atom in left if atom)
    ends = [End(stopped, kept)] if stopped else []
    if going_on:
        ends += filter(None, [machine.attempt(going_on, lambda: chain(machine, others, stops_if))])
    return fork.meet(ends)


def _as_far_as_known(atom: Atom, outcome: bool) -> Atom:
    """A false bool is just False, so that `a and b` keeps what `b` tells."""
    if not outcome and (atom in BOOL.atoms or isinstance(atom, Test)):
        return Constant(False, bool)
    return atom
