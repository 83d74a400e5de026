"""The project's files as they would be with some of the fixes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from paramspec_lint.checkers.diagnostics import canonical
from paramspec_lint.checkers.error_matching import FileChange
from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.workflows.running.batch import Batch
from paramspec_lint.workflows.running.job import Job, rewritten
from paramspec_lint.workflows.running.report import FileReport
from paramspec_lint.workflows.running.timing import Stopwatch
from paramspec_lint.workflows.verify.trials import Fix, Selection


@dataclass(frozen=True)
class FixedFiles:
    """Both tables are by canonical path."""

    reports: Mapping[str, FileReport]
    """Of every file that has a fix, applied or not."""
    edits: Mapping[str, FileChange]

    @property
    def fixes(self) -> frozenset[Fix]:
        reports = self.reports
        return frozenset(Fix(path, found.name) for path in reports for found in reports[path].fixed)


class Variants:
    def __init__(self, full: Mapping[Job, FileReport], batch: Batch) -> None:
        """`full` has each file with all of its fixes. Its jobs hold the bytes that were read."""
        # The copy shares the index that the fixes were made from, but not the bar or the clock.
        self._batch = replace(batch, progress=lambda done, total: None, clock=Stopwatch())
        self._jobs = {canonical(job.path): job for job in full}
        self._made = dict(full)

    def state(self, selection: Selection) -> FixedFiles:
        jobs = {path: _narrowed(job, path, selection) for path, job in self._jobs.items()}
        missing = [job for job in jobs.values() if job not in self._made]
        if missing:
            import paramspec_lint.fix.rewrite.rewriter  # noqa: F401  (once, and not in every worker)
        for job, report in zip(missing, self._batch.run_jobs(missing), strict=True):
            if report.error:
                cause = report.error.message
                raise ParamspecLintError(f"{job.path}: with some of its fixes held back, {cause}")
            self._made[job] = report
        reports = {path: self._made[job] for path, job in jobs.items()}
        edits = {
            path: FileChange(*rewritten(report, jobs[path].content))
            for path, report in reports.items()
            if report.edits
        }
        return FixedFiles(reports, edits)


def _narrowed(job: Job, path: str, selection: Selection) -> Job:
    held = frozenset(fix.name for fix in selection.held if fix.path == path)
    loosened = frozenset(fix.name for fix in selection.loosened if fix.path == path) - held
    return replace(job, options=replace(job.options, held_back=held, any_wrappers=loosened))
