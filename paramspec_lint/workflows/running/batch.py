"""Process many files by the quickest way that is safe: triage, the cache, then workers."""

import ast
import contextlib
import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from paramspec_lint.errors import SourceError
from paramspec_lint.project.discovery import Found
from paramspec_lint.project.settings import SettingsFinder
from paramspec_lint.source import triage
from paramspec_lint.source.disk import read_source
from paramspec_lint.source.ignores import MARKER
from paramspec_lint.workflows.running.job import Job, failure
from paramspec_lint.workflows.running.report import FileReport
from paramspec_lint.workflows.running.timing import Stopwatch

# A few small files, as a hook passes them, are triaged here: no such file can crash `ast`.
_FEW_FILES = 8
_SMALL_BYTES = 32_000


@dataclass
class Batch:
    processes: int | None = None
    """None for one on each core."""
    use_cache: bool = True
    progress: Callable[[int, int], None] = lambda done, total: None
    clock: Stopwatch = field(default_factory=Stopwatch)

    def run_files(self, files: Sequence[Found], settings: SettingsFinder) -> list[FileReport]:
        """Reports in the order of the files."""
        known = {path: failure(path, error) for path, error in files if error}
        if len(files) <= _FEW_FILES:
            with self.clock.phase("triage"):
                known |= {path: FileReport(path) for path, _ in files if _has_no_candidate(path)}
        jobs = [
            Job(path, settings.for_file(path).options_for(os.path.abspath(path)))
            for path, _ in files
            if path not in known
        ]
        known |= {report.path: report for report in self.run_jobs(jobs)}
        return [known[path] for path, _ in files]

    def run_jobs(self, jobs: Sequence[Job]) -> list[FileReport]:
        """Reports in the order of the jobs."""
        if not (jobs and self.use_cache) or any(job.content is not None for job in jobs):
            return self._computed(jobs)
        from paramspec_lint.workflows.running.cache import Cache

        cache = Cache()
        with self.clock.phase("read cache"):
            cached = [cache.get(job) for job in jobs]
        missed = [job for job, report in zip(jobs, cached, strict=True) if report is None]
        fresh = self._computed(missed)
        with self.clock.phase("write cache"):
            for job, report in zip(missed, fresh, strict=True):
                cache.put(job, report)
            cache.save()
        rest = iter(fresh)
        return [report or next(rest) for report in cached]

    def _computed(self, jobs: Sequence[Job]) -> list[FileReport]:
        if not jobs:
            return []
        from paramspec_lint.workflows.running.workers import available_cores, run_in_workers

        reports: dict[int, FileReport] = {}
        results = run_in_workers(jobs, self.processes or available_cores())
        with self.clock.phase("workers"), contextlib.closing(results):
            for index, report in results:
                reports[index] = report
                self.progress(len(reports), len(jobs))
        for report in reports.values():
            for phase, seconds in report.seconds.items():
                self.clock.seconds[f"  {phase}, summed over workers"] += seconds
        return [reports[index] for index in range(len(jobs))]


def _has_no_candidate(path: str) -> bool:
    """False also for anything odd, which the full path then deals with."""
    try:
        content = read_source(path)
        if len(content) > _SMALL_BYTES or MARKER.encode() in content:
            return False
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return not triage.has_candidate(ast.parse(content.decode("utf-8-sig")))
    except (SourceError, SyntaxError, ValueError, RecursionError, MemoryError):
        return False
