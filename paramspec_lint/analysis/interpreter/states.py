"""What holds on one path, and how paths join where they meet."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

from paramspec_lint.analysis.interpreter.retries import LastRound
from paramspec_lint.analysis.interpreter.values import (
    Address,
    Cell,
    Edit,
    Fact,
    Item,
    Many,
    Place,
    Sources,
    Value,
    doubted,
    union,
    value_of,
)
from paramspec_lint.model.passing import Action, KeywordUse

_NO_SOURCES: Sources = frozenset()


class State(NamedTuple):
    heap: Mapping[Address, Cell]
    choices: Sources = _NO_SOURCES
    """What chose this path."""
    skips: Sources | None = _NO_SOURCES
    """What chose those of its ways that have not called the function. None if all have."""
    facts: frozenset[Hashable] = frozenset()
    doubt: Place | None = None
    """The code that may stop every way to here."""
    last_round: LastRound | None = None

    def chosen_by(self, sources: Sources) -> State:
        if not sources:
            return self
        if self.skips is None:
            return self._replace(choices=self.choices | sources)
        return self._replace(choices=self.choices | sources, skips=self.skips | sources)

    def knowing(self, fact: Hashable) -> State:
        return self._replace(facts=self.facts | {fact})

    def with_cell(self, address: Address, cell: Cell) -> State:
        return self._replace(heap={**self.heap, address: cell})


def joined(states: Iterable[State], sources: Sources = _NO_SOURCES) -> State:
    """What differs between the states comes to depend on `sources`."""
    found, *others = states
    previous = found
    for state in others:
        if state is not previous:
            found = _joined(found, state, _news(state, previous), sources)
        previous = state
    return found


def _news(state: State, previous: State) -> list[Address]:
    """Successive states share most cells, and those have been joined already."""
    if state.heap is previous.heap:
        return []
    known = previous.heap.get
    return [address for address, cell in state.heap.items() if known(address) is not cell]


def _joined(first: State, second: State, news: list[Address], sources: Sources) -> State:
    changes = {}
    for address in news:
        theirs = changes[address] = second.heap[address]
        ours = first.heap.get(address, theirs)
        if ours is not theirs and ours != theirs:
            ours, theirs = (
                _beside(ours, first, theirs, second),
                _beside(theirs, second, ours, first),
            )
            changes[address] = joined_cells(ours, theirs, sources)
    heap = {**first.heap, **changes} if changes else first.heap
    skips = first.skips
    if second.skips is not None:
        skips = second.skips | (skips or _NO_SOURCES)
    doubt = first.doubt and second.doubt
    return State(
        heap,
        first.choices | second.choices,
        skips,
        first.facts & second.facts,
        doubt,
        first.last_round,
    )


def _beside(cell: Cell, state: State, other: Cell, other_state: State) -> Cell:
    """A cell as it compares with its counterpart on another path."""
    if other.has_keywords and Fact.NO_KEYWORDS in state.facts and not cell.contents:
        cell = cell._replace(has_keywords=True)  # It holds all of them, as there are none.
    if state.doubt and not other_state.doubt:
        for key, value in cell.fields.items():
            if value != other.field(key):
                cell = cell.with_field(key, doubted(value, state.doubt))
    return cell


def joined_cells(first: Cell, second: Cell, sources: Sources = _NO_SOURCES) -> Cell:
    fields = {**first.fields, **second.fields}
    for key, value in fields.items():
        if first.fields.get(key) is not value or key not in second.fields:
            fields[key] = _either(first.field(key), second.field(key), sources)
    cell = Cell(
        first.kind,
        _joined_items(first.items, second.items, sources),
        fields,
        first.keys | second.keys,
        _either(first.others, second.others, sources),
        first.sources | second.sources | sources,
        first.has_keywords or second.has_keywords,
        first.edits,
        first.is_escaped or second.is_escaped,
        first.is_many or second.is_many,
        first.is_of_a_subclass or second.is_of_a_subclass,
        first.is_record and second.is_record,
        first.watched | second.watched,
        first.is_given_away and second.is_given_away,
        first.exposed_at or second.exposed_at,
    ).edited(*second.edits)
    if first.has_keywords == second.has_keywords:
        return cell
    place = next((source.place for source in sources if source.place), None)
    without_them = second if first.has_keywords else first
    if without_them.contents:
        return cell.edited_at_will(place)
    return cell.edited(Edit(KeywordUse(Action.TAKES, None), place, is_certain=False))


def _either(first: Value, second: Value, sources: Sources) -> Value:
    if first == second:
        return first
    return (first | second).depending_on(sources)


def _joined_items(
    first: tuple[Item, ...], second: tuple[Item, ...], sources: Sources
) -> tuple[Item, ...]:
    if first == second:
        return first
    items: list[Item] = []
    for one, other in zip(first, second, strict=False):
        if isinstance(one, Value) and isinstance(other, Value):
            items.append(_either(one, other, sources))
        elif one == other:
            items.append(one)
    if len(items) == len(first) == len(second):
        return tuple(items)
    return (Many(union(map(value_of, (*first, *second))).depending_on(sources)),)
