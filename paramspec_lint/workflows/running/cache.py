"""Remember a project's summaries and reports between runs.

A report holds as it is while nothing that the index has read changes. After a change, it holds if
the index still gives the same answers to the questions that its analysis asked.
"""

import functools
import marshal
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from paramspec_lint.index.locating import listing
from paramspec_lint.index.store import Record, Store
from paramspec_lint.model.options import Options
from paramspec_lint.project import cache
from paramspec_lint.project.extent import Extent
from paramspec_lint.source.disk import digest
from paramspec_lint.source.text import Edit
from paramspec_lint.workflows.running.job import Job
from paramspec_lint.workflows.running.report import FileReport

_FINDING_FIELDS = ("findings", "fixed", "remaining")
Answers = dict[tuple[Any, ...], str]


class _Entry(NamedTuple):
    options: str
    generation: bytes
    """Names the state of the project in which it was last seen to hold."""
    report: dict[str, Any]
    answers: bytes


class Cached(NamedTuple):
    report: FileReport
    answers: Answers | None
    """None if it is known to hold."""


class _File:
    """One file of the cache, named for the folder that it speaks of."""

    def __init__(self, root: str, subject: str, ending: str, is_enabled: bool) -> None:
        self._folder = os.path.join(root, ".paramspec_cache")
        self._name = f"{digest(os.fsencode(subject))[:12]}.{ending}"
        self.is_enabled = is_enabled

    def load(self) -> dict[str, Any]:
        return (self.is_enabled and cache.load(self._folder, self._name)) or {}

    def save(self, data: dict[str, Any]) -> None:
        if self.is_enabled:
            cache.save(self._folder, self._name, data)


class SummaryCache:
    """The projects of one repository share it."""

    def __init__(self, extent: Extent, is_enabled: bool) -> None:
        self._file = _File(min(extent.top, extent.root, key=len), extent.top, "index", is_enabled)
        self._saved = {path: Record(*record) for path, record in self._file.load().items()}
        self.store = Store(self._saved)

    def save(self) -> None:
        records = self.store.records
        if any(self._saved.get(path) != record for path, record in records.items()):
            others = filter(os.path.exists, self._saved.keys() - records.keys())
            self._saved = {path: self._saved[path] for path in others} | records
            self._file.save({path: tuple(record) for path, record in self._saved.items()})


class ReportCache:
    def __init__(self, extent: Extent, store: Store, is_enabled: bool) -> None:
        """The store must have a record of each file that is indexed."""
        self._extent = extent
        self._store = store
        self._file = _File(extent.root, extent.folder, "reports", is_enabled)
        self._reports = self._file.load() or {"entries": {}}
        self._generation = self._current_generation()
        self._has_news = False

    def _current_generation(self) -> bytes:
        extent, store, known = self._extent, self._store, self._reports
        files = [(path, store.records[path].digest) for path in extent.indexed]
        state = digest(marshal.dumps((files, extent.source_roots, extent.package_folders), 2))
        is_same = (
            known.get("state") == state
            and all(listing(folder) == names for folder, names in known["listings"].items())
            and all(
                store.is_current(p) and store.records[p].digest == d
                for p, d in known["outside"].items()
            )
        )
        if not is_same:
            known.update(state=state, listings={}, outside={}, generation=os.urandom(8))
        generation: bytes = known["generation"]
        return generation

    def get(self, job: Job, path: str) -> Cached | None:
        stored = self._reports["entries"].get(path)
        if not stored or job.content is not None or path not in self._extent.files:
            return None
        entry = _Entry(*stored)
        is_same = entry.report["digest"] == self._store.records[path].digest
        has_edits = (
            job.options.only_reports or "edits" in entry.report or "fixed" not in entry.report
        )
        if not (is_same and has_edits and entry.options == _key(job.options)):
            return None
        report = _decoded(entry.report, job.path)
        if entry.generation == self._generation:
            return Cached(report, None)
        return Cached(report, marshal.loads(entry.answers))

    def put(self, job: Job, path: str, report: FileReport, answers: Answers) -> None:
        if self._file.is_enabled and not report.error and job.content is None:
            entry = _key(job.options), self._generation, _encoded(report), marshal.dumps(answers)
            self._reports["entries"][path] = entry
            self._has_news = True

    def note(self, records: Mapping[str, Record], listings: Mapping[str, frozenset[str]]) -> None:
        """What else was read, on which the reports of this generation rest."""
        self._store.records.update(records)
        self._reports["outside"].update((path, record.digest) for path, record in records.items())
        self._reports["listings"].update(listings)

    def save(self) -> None:
        if self._has_news:
            entries = self._reports["entries"]
            kept = {path: entries[path] for path in entries if path in self._extent.files}
            self._file.save(self._reports | {"entries": kept})


@functools.cache
def _key(options: Options) -> str:
    fields = {n: sorted(v) if isinstance(v, frozenset) else v for n, v in vars(options).items()}
    del fields["only_reports"]  # Most files have no edits, and their reports serve both ways.
    return digest(ascii(fields).encode())


def _encoded(report: FileReport) -> dict[str, Any]:
    """Most reports have nothing but a digest."""
    fields = {n: v for n, v in vars(report).items() if v and n not in ("path", "seconds")}
    for name in fields.keys() & _FINDING_FIELDS:
        fields[name] = cache.encode(fields[name])
    if report.edits:
        fields["edits"] = [tuple(edit) for edit in report.edits]
    return fields


def _decoded(fields: dict[str, Any], path: str) -> FileReport:
    rebuilt: dict[str, Any] = {"edits": tuple(Edit(*edit) for edit in fields.get("edits", ()))}
    for name in fields.keys() & _FINDING_FIELDS:
        rebuilt[name] = tuple(replace(each, path=path) for each in cache.decode(fields[name]))
    return FileReport(path, **fields | rebuilt)
