"""Bring a baseline up to date with a survey."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from paramspec_lint.baseline.entries import Entry, belongs_in_baseline, entry_for
from paramspec_lint.baseline.observations import SurveyedModule
from paramspec_lint.baseline.pairing import pair
from paramspec_lint.baseline.storage import Baseline
from paramspec_lint.project.locations import is_within


@dataclass(frozen=True)
class Update:
    entries: tuple[Entry, ...]
    added: tuple[Entry, ...]
    changed: tuple[tuple[Entry, Entry], ...]
    removed: tuple[Entry, ...]

    @property
    def differs(self) -> bool:
        return bool(self.added or self.changed or self.removed)


def update(baseline: Baseline, modules: Iterable[SurveyedModule], paths: Sequence[str]) -> Update:
    """Replace the entries of the files under `paths`, or of all files if there are none."""

    def in_scope(source: str) -> bool:
        return not paths or any(is_within(source, path) for path in paths)

    files = {
        key: list(entries)
        for key, entries in baseline.entries.items()
        if not in_scope(source := baseline.source_path(key)) or os.path.exists(source)
    }
    for module in modules:
        # mypy also reports on what the paths import, and a first baseline should silence it all.
        if module.reported and (baseline.content is None or in_scope(module.path)):
            key = baseline.file_key(module.path)
            files[key] = _entries_of(module, key, files.get(key, []))
    old = [entry for entries in baseline.entries.values() for entry in entries]
    return _compare(old, [entry for entries in files.values() for entry in entries])


def _entries_of(module: SurveyedModule, key: str, old: Sequence[Entry]) -> list[Entry]:
    seen = [function.definition for function in module.functions]
    pairs = pair(old, [*seen, *module.skipped])
    # What another Python version or platform recorded is not for this one to drop.
    kept = [pairs[definition] for definition in module.skipped if definition in pairs]
    return kept + [entry_for(each, key) for each in module.functions if belongs_in_baseline(each)]


def _compare(old: Sequence[Entry], new: Sequence[Entry]) -> Update:
    leaving: dict[tuple[str, str], list[Entry]] = {}
    for entry in (Counter(old) - Counter(new)).elements():
        leaving.setdefault((entry.file, entry.function), []).append(entry)
    added, changed = [], []
    for entry in (Counter(new) - Counter(old)).elements():
        if namesakes := leaving.get((entry.file, entry.function)):
            changed.append((namesakes.pop(0), entry))
        else:
            added.append(entry)
    removed = [entry for entries in leaving.values() for entry in entries]
    return Update(tuple(new), tuple(added), tuple(changed), tuple(removed))
