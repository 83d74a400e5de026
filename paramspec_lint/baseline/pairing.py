"""Find which of a file's functions each entry is about.

A name is usually enough. Overloads, branches of an `if` and runs of `def _` share one, and are
told apart by signature and decorators, never by position, so that any of them can come, go or move.
"""

from collections import defaultdict
from collections.abc import Iterable

from paramspec_lint.baseline.entries import Entry
from paramspec_lint.baseline.observations import Definition, last_name


def pair(entries: Iterable[Entry], definitions: Iterable[Definition]) -> dict[Definition, Entry]:
    # The longest stack chooses first, since a shorter one would also fit its function.
    waiting = sorted(entries, key=lambda entry: -len(entry.steps))
    free: dict[str, list[Definition]] = defaultdict(list)
    for definition in definitions:
        free[definition.name].append(definition)
    pairs = {}
    for fits in (_untouched, _same_signature, _still_decorated):
        unpaired = []
        for entry in waiting:
            candidates = free[entry.function]
            found = next((each for each in candidates if fits(entry, each)), None)
            if found:
                candidates.remove(found)
                pairs[found] = entry
            else:
                unpaired.append(entry)
        waiting = unpaired
    return pairs


def _untouched(entry: Entry, definition: Definition) -> bool:
    return _same_signature(entry, definition) and _still_decorated(entry, definition)


def _same_signature(entry: Entry, definition: Definition) -> bool:
    return entry.variant == definition.variant


def _still_decorated(entry: Entry, definition: Definition) -> bool:
    # In code that mypy skips, names are known only as they are written.
    present = {last_name(name) for name in definition.decorators}
    return all(last_name(step.name) in present for step in entry.steps)
