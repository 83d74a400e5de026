"""Remember reports between runs. A cache that cannot be read or written is an empty one."""

import contextlib
import functools
import json
import os
import sys
from dataclasses import asdict, replace
from typing import Any

import paramspec_lint
from paramspec_lint.errors import SourceError
from paramspec_lint.model.findings import Finding, Fixability
from paramspec_lint.model.options import Options
from paramspec_lint.source import disk
from paramspec_lint.source.text import Edit
from paramspec_lint.source.writing import signals_deferred
from paramspec_lint.version import __version__
from paramspec_lint.workflows.running.job import Job
from paramspec_lint.workflows.running.report import FileReport

FOLDER = ".paramspec_cache"
_FINDING_FIELDS = ("findings", "fixed", "remaining")
_TAG = "Signature: 8a477f597d28d172789f06886806bc55\n"


@functools.cache
def _tool() -> str:
    """Two installs from git can differ under one version number, so their files count too."""
    package = os.path.dirname(paramspec_lint.__file__)
    files = sorted(
        (name, os.path.getmtime(os.path.join(folder, name)))
        for folder, _, names in os.walk(package)
        for name in names
        if name.endswith(".py")
    )
    return repr((__version__, sys.version, files))


@functools.cache
def _key(options: Options) -> str:
    fields = {n: sorted(v) if isinstance(v, frozenset) else v for n, v in vars(options).items()}
    del fields["only_reports"]  # Most files have no edits, and their reports serve both ways.
    return disk.digest(ascii((_tool(), fields)).encode())


class Cache:
    """One file for each source folder, so that a run reads and writes only what it is about."""

    def __init__(self) -> None:
        self._shards: dict[str, dict[str, Any]] = {}
        self._changed: set[str] = set()
        self._observe = functools.cache(disk.observe)

    def _place(self, job: Job) -> tuple[str, str]:
        folder, name = os.path.split(os.path.realpath(job.path))
        shard = os.path.join(job.options.root or folder, FOLDER, disk.digest(os.fsencode(folder)))
        if shard not in self._shards:
            self._shards[shard] = _read(shard)
        return shard, name

    def get(self, job: Job) -> FileReport | None:
        shard, name = self._place(job)
        with contextlib.suppress(SourceError, LookupError, TypeError, ValueError, AttributeError):
            entry = self._shards[shard][name]
            if entry["key"] == _key(job.options):
                report = _decoded(entry["report"], job.path)
                is_enough = job.options.only_reports or report.edits or not report.fixed
                if is_enough and self._is_current(report, os.path.realpath(job.path)):
                    return report
        return None

    def _is_current(self, report: FileReport, path: str) -> bool:
        return self._observe(path, True) == report.digest and all(
            self._observe(other, state not in (disk.PRESENT, disk.ABSENT)) == state
            for other, state in report.seen.items()
        )

    def put(self, job: Job, report: FileReport) -> None:
        if not report.error:
            shard, name = self._place(job)
            self._shards[shard][name] = {"key": _key(job.options), "report": _encoded(report)}
            self._changed.add(shard)

    def save(self) -> None:
        for shard in self._changed:
            body = json.dumps(self._shards[shard]).encode()
            with contextlib.suppress(OSError):
                _prepare(os.path.dirname(shard))
                _write(shard, disk.digest(body).encode() + b"\n" + body)


def _read(shard: str) -> dict[str, Any]:
    """The first line is a checksum: edits from a damaged file must never reach source code."""
    with contextlib.suppress(OSError, ValueError), open(shard, "rb") as file:
        checksum, _, body = file.read().partition(b"\n")
        if checksum == disk.digest(body).encode() and isinstance(found := json.loads(body), dict):
            return found
    return {}


def _prepare(folder: str) -> None:
    if not os.path.exists(os.path.join(folder, ".gitignore")):
        os.makedirs(folder, exist_ok=True)
        _write(os.path.join(folder, "CACHEDIR.TAG"), _TAG.encode())
        _write(os.path.join(folder, ".gitignore"), b"*\n")


def _write(path: str, content: bytes) -> None:
    scratch = f"{path}.{os.getpid()}.tmp"
    with signals_deferred():
        try:
            with open(scratch, "wb") as file:
                file.write(content)
            os.replace(scratch, path)
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(scratch)


def _encoded(report: FileReport) -> dict[str, Any]:
    fields = {**vars(report), "seconds": {}}
    for name in _FINDING_FIELDS:
        fields[name] = [{**asdict(f), "fixability": f.fixability.value} for f in fields[name]]
    return fields


def _decoded(fields: dict[str, Any], path: str) -> FileReport:
    def finding(record: dict[str, Any]) -> Finding:
        kind = Fixability(record["fixability"])
        return replace(Finding(**record), path=path, fixability=kind, notes=tuple(record["notes"]))

    rebuilt: dict[str, Any] = {name: tuple(map(finding, fields[name])) for name in _FINDING_FIELDS}
    rebuilt |= {
        "edits": tuple(Edit(*e) for e in fields["edits"]),
        "matched": tuple(fields["matched"]),
    }
    return replace(FileReport(**fields | rebuilt), path=path)
