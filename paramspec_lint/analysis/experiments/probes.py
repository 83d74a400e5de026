"""Call what a decorator returned, with opaque arguments, until nothing new can happen."""

from dataclasses import dataclass, replace

from paramspec_lint.analysis.experiments.parameters import parameters_of
from paramspec_lint.analysis.experiments.results import Returned, result_of
from paramspec_lint.analysis.interpreter.escapes import address_in, dependencies, escape, reachable
from paramspec_lint.analysis.interpreter.evident import Typing
from paramspec_lint.analysis.interpreter.machine import CallLog, Frame, GaveUpError, Machine
from paramspec_lint.analysis.interpreter.states import State, joined, joined_cells
from paramspec_lint.analysis.interpreter.values import (
    NOTHING,
    Address,
    Argument,
    Arguments,
    Atom,
    Cell,
    Closure,
    Entry,
    Instance,
    Item,
    Lazy,
    Many,
    Method,
    Object,
    Origin,
    Partial,
    Place,
    Reference,
    Source,
    Sources,
    Suspended,
    Unknown,
    Value,
    View,
    unknown,
    value_of,
)
from paramspec_lint.model import types
from paramspec_lint.model.effects import Effect, Parameters
from paramspec_lint.model.types import Type

OPAQUE = Arguments(keywords=Cell(has_keywords=True), is_opaque=True)
_MOST_CALLS = 5


@dataclass(frozen=True)
class Probe:
    effect: Effect
    log: CallLog
    value: Value
    """What the call gives."""
    gives: Type
    """Its type by the body alone, with `R` for the function's result."""
    is_related: bool
    """It is made from the function, as far as can be told."""
    calls_it_at_once: bool = False
    """False if it only returns something that calls the function some day."""
    skips: Sources | None = None
    """What chose the ways that never call the function. None if there are none."""


def probe(machine: Machine, callee: Value, place: Place, arguments: Arguments = OPAQUE) -> Probe:
    """The machine is left as it was."""
    before = machine.state, machine.log, machine.raised, machine.is_calling, machine.handlers
    frame = Frame(place.scope, context=(*machine.frame.context, probe))
    is_related = Source(Origin.FUNCTION) in dependencies(machine, callee, *arguments.values)
    machine.is_calling, machine.handlers, loose = True, 0, list(machine.loose)
    try:
        found = machine.within(frame, lambda: _until_settled(machine, callee, arguments, place))
    except GaveUpError as error:
        effect = Effect(obstacle=error.place.obstacle(error.phrase))
        return Probe(effect, machine.log, NOTHING, types.ANY, is_related)
    finally:
        machine.state, machine.log, machine.raised, machine.is_calling, machine.handlers = before
        machine.loose = loose
    effect = replace(found.effect, is_unbound=callee.only(Partial) is not None)
    return replace(found, effect=effect, is_related=is_related or bool(found.log.forwards))


def _until_settled(machine: Machine, callee: Value, arguments: Arguments, place: Place) -> Probe:
    """Each call finds what earlier ones left behind, so a cache needs no rule of its own."""
    start = State(machine.state.heap)
    for _ in range(_MOST_CALLS):
        machine.log, machine.raised = CallLog(), []
        found = _call(machine, start, callee, arguments, place)
        if _is_lost(found):
            return found
        ends = [machine.state, *(raised.state for raised in machine.raised)]
        following = left_behind(machine, start, ends, place)
        if machine.loose:
            following = _after_other_code(machine, following, place)
        if following.heap == start.heap:
            return found
        start = following
    raise GaveUpError(place, "keeps changing what later calls find")


def _is_lost(call: Probe) -> bool:
    """Return True if it shows nothing of the signature, which no later call could then mend."""
    found, result = call.effect.parameters, call.effect.result
    is_unknown = found.obstacle and not (found.obstacle.certain or found.layers)
    return bool(call.log.forwards and is_unknown and result.obstacle and result.gives == types.ANY)


def _after_other_code(machine: Machine, start: State, place: Place) -> State:
    """What was handed out when the function was decorated may act on all that calls have left."""
    loose, log = list(machine.loose), machine.log
    machine.state, machine.log, machine.is_calling = start, CallLog(), False
    for run, where in loose:
        machine.perhaps(run, where)
    machine.is_calling, machine.loose, machine.log = True, loose, log
    return left_behind(machine, start, [machine.state], place)


def _call(
    machine: Machine, start: State, callee: Value, arguments: Arguments, place: Place
) -> Probe:
    typing = Typing(machine, place)
    returned = Returned(types.NEVER, typing)
    skips: Sources | None = None
    at_once = False

    def run() -> Value:
        nonlocal returned, skips, at_once
        value = machine.force(machine.call_now(callee, arguments, place))
        skipped_so_far = machine.state.skips
        returned = Returned(typing.of(value), typing)
        skips, at_once = machine.state.skips, bool(machine.log.forwards)
        if skipped_so_far is not None and len(value.atoms) > 1 and value.each(Suspended):
            # One coroutine has called the function, which says nothing of the other values.
            skips = skipped_so_far | value.sources | (skips or frozenset())
        for late, where in list(machine.log.put_off):
            machine.perhaps(late, where)
        escape(machine, value.without(Suspended), place)
        return value

    end = machine.attempt(start, run)
    log = machine.log
    is_over = returned.term in (types.NEVER, types.coroutine(types.NEVER))
    parameters = Parameters()
    if arguments.is_opaque:
        deciding = log.quitting | (frozenset() if is_over else skips or frozenset())
        parameters = parameters_of(log, deciding, is_over, place)
    effect, gives = result_of(log, returned, parameters, place)
    value = end.value if end else NOTHING
    return Probe(effect, log, value, gives, True, at_once or is_over, skips)


def left_behind(machine: Machine, start: State, ends: list[State], place: Place) -> State:
    """What the next call finds. To it, the arguments of this one are values like any other."""
    changed = {}
    for end in ends:
        if any(end.heap.get(address, cell) is not cell for address, cell in start.heap.items()):
            changed[id(end.heap)] = State(end.heap)
    if not changed:
        return start
    machine.state = joined(changed.values())
    changes = [address for address, cell in start.heap.items() if machine.cell(address) != cell]
    held = (value for address in changes for value in machine.cell(address).contents)
    reached = (address_in(atom) for value, _ in reachable(machine, held) for atom in value.atoms)
    aging, heap = _Aging(start, place), dict(start.heap)
    heap |= {address: aging.cell(machine.cell(address)) for address in changes}
    for address in {*filter(None, reached)} - start.heap.keys():
        earlier, cell = aging.address(address), aging.cell(machine.cell(address))
        heap[earlier] = joined_cells(heap.get(earlier, cell), cell)._replace(is_many=True)
    return joined([start, State(heap)])


class _Aging:
    def __init__(self, start: State, place: Place) -> None:
        self._heap, self._place = start.heap, place
        values = (value for cell in start.heap.values() for value in cell.contents)
        self._old = {atom for value in values for atom in value.atoms}

    def address(self, address: Address) -> Address:
        """All that earlier calls made in one place share a cell, apart from the next call's."""
        return address if address in self._heap else ("earlier", address)

    def cell(self, cell: Cell) -> Cell:
        strangers = unknown(self._place) if cell.has_keywords else NOTHING
        return cell._replace(
            items=tuple(map(self._item, cell.items)),
            fields={key: self._value(value) for key, value in cell.fields.items()},
            keys=self._value(cell.keys) | strangers,
            others=self._value(cell.others) | strangers,
            sources=_lasting(cell.sources),
            has_keywords=False,
            edits=(),
        )

    def _item(self, item: Item) -> Item:
        if isinstance(item, Value):
            return self._value(item)
        return Many(self._value(value_of(item)))

    def _value(self, value: Value) -> Value:
        return Value(tuple(dict.fromkeys(map(self._atom, value.atoms))), _lasting(value.sources))

    def _atom(self, atom: Atom) -> Atom:
        match atom:
            case _ if atom in self._old:
                return atom
            case Unknown():
                return replace(atom, is_from_result=False)
            case Reference() | Instance() | Object() if atom.address:
                return replace(atom, address=self.address(atom.address))
            case (
                Argument()
                | Entry()
                | View()
                | Method()
                | Lazy()
                | Closure()
                | Partial()
                | Suspended()
            ):
                return Unknown(self._place)
        return atom


def _lasting(sources: Sources) -> Sources:
    return frozenset(
        s for s in sources if s.origin in (Origin.FUNCTION, Origin.OPTION, Origin.UNREAD)
    )
