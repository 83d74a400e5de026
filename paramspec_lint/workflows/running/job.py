"""Process one file, and turn whatever goes wrong into a report."""

import os
from dataclasses import dataclass, replace

from paramspec_lint.errors import SourceError
from paramspec_lint.model.findings import Finding
from paramspec_lint.model.options import Options
from paramspec_lint.model.rules import FILE_ERROR
from paramspec_lint.source.disk import Disk, digest, read_source
from paramspec_lint.source.text import SourceText
from paramspec_lint.workflows.running.report import FileReport


@dataclass(frozen=True)
class Job:
    path: str
    options: Options
    content: bytes | None = None
    """Given for standard input, in place of what is on disk."""


def failure(path: str, cause: str, line: int = 1) -> FileReport:
    return FileReport(path, error=Finding(path, line, 1, FILE_ERROR, "", cause))


def run_job(job: Job) -> FileReport:
    """Only for a worker, which ends before any file is written."""
    from paramspec_lint.workflows.pipeline import process

    try:
        content = read_source(job.path) if job.content is None else job.content
        source = SourceText.decode(content)
        report = process(
            source, job.path, os.path.realpath(job.path), job.options, Disk(is_steady=True)
        )
        fixed = digest(source.edited(report.edits).raw) if report.edits else ""
        return replace(report, digest=digest(content), fixed_digest=fixed)
    except SourceError as error:
        return failure(job.path, str(error), error.line)
    except Exception as error:  # A bug that one file brings out must not stop the others.
        if os.environ.get("PARAMSPEC_LINT_TRACEBACK"):
            raise
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        return failure(job.path, f"left unchanged: internal error ({cause}); please report this")


def rewritten(report: FileReport, content: bytes | None = None) -> tuple[bytes, bytes]:
    """A file's bytes before and after a report's edits. Raises `SourceError`."""
    old = read_source(report.path) if content is None else content
    if digest(old) == report.fixed_digest:
        return old, old  # Another run has just made the same fix.
    if digest(old) != report.digest:
        raise SourceError("not written: the file changed after it was read")
    return old, SourceText.decode(old).edited(report.edits).raw
