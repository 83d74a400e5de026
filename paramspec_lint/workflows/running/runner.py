"""Process the files of one project, and turn whatever goes wrong with one into a report."""

import itertools
import os
from dataclasses import replace
from typing import NamedTuple, TypeVar

from paramspec_lint.analysis.code.modules import Trees
from paramspec_lint.errors import SourceError
from paramspec_lint.index.index import Index, Question
from paramspec_lint.index.store import Record, Store
from paramspec_lint.project.extent import Extent
from paramspec_lint.source.disk import digest, read_source
from paramspec_lint.source.parsing import room_to_recurse
from paramspec_lint.source.text import SourceText
from paramspec_lint.workflows.running.job import Job, failure
from paramspec_lint.workflows.running.pipeline import process
from paramspec_lint.workflows.running.report import FileReport

_T = TypeVar("_T")


class Task(NamedTuple):
    job: Job
    path: str
    """The real one, by which the index knows the file."""
    earlier_answers: dict[Question, str] | None
    """What a cached report of the same text rests on."""


class Done(NamedTuple):
    report: FileReport | None
    """None if the cached one still holds."""
    answers: dict[Question, str]
    records: dict[str, Record]
    """Of the files outside the project that were first read for this task."""
    listings: dict[str, frozenset[str]]


class Runner:
    """Only for a worker, which ends before any file is written."""

    def __init__(self, extent: Extent, store: Store) -> None:
        self._extent = extent
        self._store = store
        self._index = Index.of(extent, store)
        self._trees = Trees()

    def __call__(self, task: Task) -> Done:
        records, listings = self._store.records, self._index.locator.listings
        counts = len(records), len(listings)
        try:
            with room_to_recurse():
                report, answers = self._run(task)
        except SourceError as error:
            report, answers = failure(task.job.path, str(error), error.line), {}
        except Exception as error:  # A bug that one file brings out must not stop the others.
            if os.environ.get("PARAMSPEC_LINT_TRACEBACK"):
                raise
            cause = " ".join(f"{type(error).__name__}: {error}".split())
            message = f"left unchanged: internal error ({cause}); please report this"
            report, answers = failure(task.job.path, message), {}
        return Done(report, answers, _since(records, counts[0]), _since(listings, counts[1]))

    def _run(self, task: Task) -> tuple[FileReport | None, dict[Question, str]]:
        job, path, earlier = task
        if job.path.endswith(".ipynb"):
            raise SourceError("not checked: notebooks are not supported")
        index = self._index
        if earlier is not None and all(index.digest_of_answer(q) == a for q, a in earlier.items()):
            return None, earlier
        index.asked.clear()
        record = self._store.records[path] if path in self._extent.files else Record()
        is_known = record.packed and job.content is None
        if is_known and not record.has_ignores and not index.candidates(path):
            return FileReport(job.path, record.digest), _answers(index)
        content = read_source(job.path) if job.content is None else job.content
        source = SourceText.decode(content)
        if digest(content) != record.digest:
            index = index.with_source(path, source)
        report = process(source, job.path, path, job.options, index, self._trees)
        fixed = digest(source.edited(report.edits).raw) if report.edits else ""
        return replace(report, digest=digest(content), fixed_digest=fixed), _answers(index)


def _answers(index: Index) -> dict[Question, str]:
    return {question: index.digest_of_answer(question) for question in list(index.asked)}


def _since(found: dict[str, _T], count: int) -> dict[str, _T]:
    """The entries that were added to a dict since it had so many."""
    return dict(itertools.islice(reversed(found.items()), len(found) - count))
