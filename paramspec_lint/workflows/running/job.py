"""One file to process, and its bytes before and after."""

from dataclasses import dataclass

from paramspec_lint.errors import SourceError
from paramspec_lint.model.findings import Finding
from paramspec_lint.model.options import Options
from paramspec_lint.model.rules import FILE_ERROR
from paramspec_lint.source.disk import digest, read_source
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


def rewritten(report: FileReport, content: bytes | None = None) -> tuple[bytes, bytes]:
    """A file's bytes before and after a report's edits. Raises `SourceError`."""
    old = read_source(report.path) if content is None else content
    if digest(old) == report.fixed_digest:
        return old, old  # Another run has just made the same fix.
    if digest(old) != report.digest:
        raise SourceError("not written: the file changed after it was read")
    return old, SourceText.decode(old).edited(report.edits).raw
