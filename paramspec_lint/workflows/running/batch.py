"""Process many files: bring each project's index up to date, then analyse what is not cached."""

import contextlib
import functools
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from paramspec_lint.index.store import Record, Store, read_record
from paramspec_lint.project.discovery import Found
from paramspec_lint.project.extent import Extent, Extents
from paramspec_lint.project.settings import SettingsFinder
from paramspec_lint.workflows.running.cache import ReportCache, SummaryCache
from paramspec_lint.workflows.running.job import Job, failure
from paramspec_lint.workflows.running.report import FileReport
from paramspec_lint.workflows.running.timing import Stopwatch

if TYPE_CHECKING:
    from paramspec_lint.workflows.running.workers import Death

_T = TypeVar("_T")
_R = TypeVar("_R")


@dataclass
class Batch:
    processes: int | None = None
    """None for one on each core."""
    use_cache: bool = True
    progress: Callable[[int, int], None] = lambda done, total: None
    clock: Stopwatch = field(default_factory=Stopwatch)
    python: str | None = None
    """The value of `--python`, whose packages are the installed ones."""
    _summaries: dict[str, SummaryCache] = field(default_factory=dict)
    _reports: dict[Extent, ReportCache] = field(default_factory=dict)

    @functools.cached_property
    def _extents(self) -> Extents:
        return Extents(self.python)

    def run_files(self, files: Sequence[Found], settings: SettingsFinder) -> list[FileReport]:
        """Reports in the order of the files."""
        known = {path: failure(path, error) for path, error in files if error}
        jobs = [
            Job(path, settings.for_file(path).options_for(os.path.abspath(path)))
            for path, _ in files
            if path not in known
        ]
        known |= {report.path: report for report in self.run_jobs(jobs)}
        return [known[path] for path, _ in files]

    def run_jobs(self, jobs: Sequence[Job]) -> list[FileReport]:
        """Reports in the order of the jobs. Files are taken to stay as they were first seen."""
        real_folder = functools.cache(os.path.realpath)
        projects: dict[Extent, dict[int, tuple[Job, str]]] = defaultdict(dict)
        with self.clock.phase("find files"):
            for number, job in enumerate(jobs):
                folder, name = os.path.split(job.path)
                path = os.path.join(real_folder(folder), name)
                if os.path.islink(path):
                    path = os.path.realpath(path)
                extent = self._extents.of(path, job.options.root or os.path.dirname(path))
                projects[extent][number] = job, path
        reports: dict[int, FileReport] = {}
        for extent, own in projects.items():
            reports.update(zip(own, self._run_project(extent, list(own.values())), strict=True))
        with self.clock.phase("write cache"):
            for summaries in self._summaries.values():
                summaries.save()
        return [reports[number] for number in range(len(jobs))]

    def _run_project(self, extent: Extent, jobs: list[tuple[Job, str]]) -> list[FileReport]:
        store = self._indexed(extent)
        with self.clock.phase("read cache"):
            if extent not in self._reports:
                self._reports[extent] = ReportCache(extent, store, self.use_cache)
            cache = self._reports[extent]
            cached = [cache.get(job, path) for job, path in jobs]
        reports = {n: found.report for n, found in enumerate(cached) if found}
        missed = [n for n, found in enumerate(cached) if not found or found.answers is not None]
        if missed:
            from paramspec_lint.workflows.running.runner import Done, Runner, Task

            tasks = [Task(*jobs[n], (found := cached[n]) and found.answers) for n in missed]
            for place, done in self._in_workers("workers", Runner(extent, store), tasks):
                number, (job, path, _) = missed[place], tasks[place]
                if not isinstance(done, Done):
                    reports[number] = failure(job.path, f"left unchanged: {done.cause}")
                    continue
                reports[number] = done.report or reports[number]
                cache.note(done.records, done.listings)
                cache.put(job, path, reports[number], done.answers)
                for phase, seconds in reports[number].seconds.items():
                    self.clock.seconds[f"  {phase}, summed over workers"] += seconds
        with self.clock.phase("write cache"):
            cache.save()
        return [reports[number] for number in range(len(jobs))]

    def _indexed(self, extent: Extent) -> Store:
        """Return a store that has a record of each file that is indexed."""
        with self.clock.phase("read cache"):
            if extent.top not in self._summaries:
                self._summaries[extent.top] = SummaryCache(extent, self.use_cache)
            store = self._summaries[extent.top].store
            stale = [path for path in extent.indexed if not store.is_current(path)]
        for place, record in self._in_workers("index", read_record, stale):
            store.records[stale[place]] = record if isinstance(record, Record) else Record()
        return store

    def _in_workers(
        self, phase: str, work: Callable[[_T], _R], items: Sequence[_T]
    ) -> Iterator[tuple[int, "_R | Death"]]:
        if not items:
            return
        from paramspec_lint.workflows.running.workers import available_cores, run_in_workers

        results = run_in_workers(work, items, self.processes or available_cores())
        with self.clock.phase(phase), contextlib.closing(results):
            for done, result in enumerate(results, 1):
                yield result
                self.progress(done, len(items))
