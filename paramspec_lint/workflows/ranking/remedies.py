"""Ask the codemod what it would do about each decorator."""

import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from paramspec_lint.baseline.observations import DecoratorSource, Origin
from paramspec_lint.checkers.mypy.results import Absence, Checked
from paramspec_lint.model.findings import Finding, Fixability
from paramspec_lint.project.discovery import Found
from paramspec_lint.project.settings import SettingsFinder
from paramspec_lint.workflows.ranking.makers import maker_of
from paramspec_lint.workflows.ranking.silenced import unsilenced_job, why_silenced
from paramspec_lint.workflows.ranking.tally import Tally
from paramspec_lint.workflows.running.batch import Batch
from paramspec_lint.workflows.running.report import FileReport


class Fixable(Enum):
    YES = "yes"
    PARTLY = "partly"
    UNSAFE = "unsafe"
    BY_HAND = "by hand"
    NO = "no"


@dataclass(frozen=True)
class Remedy:
    fixable: Fixable
    command: str | None = None
    reason: str | None = None
    """What stands in the way of a full fix."""


_NOT_OURS = {
    Origin.INSTALLED: "it belongs to an installed package",
    Origin.STANDARD_LIBRARY: "it belongs to the standard library",
}
_UNRESOLVED = {
    Absence.MISSING: "mypy finds no types for its module; install it or its stubs",
    Absence.UNTYPED: "its package has no types; install stubs for it",
    Absence.SKIPPED: "mypy is set to skip its module",
    None: "mypy has no types for the class that it comes from",
}


def general_advice(tally: Tally, survey: Checked) -> Iterator[str]:
    if tally.restorable:
        yield f"The plugin's `restore-types` setting would bring back {tally.restorable:,} more."
    if any(_absence(eraser.source, survey) is Absence.SKIPPED for eraser in tally.erasers):
        yield (
            "What mypy skips is `Any`. To judge those decorators, set `follow_imports` to "
            "`silent` or `normal` for their packages."
        )


def _absence(source: DecoratorSource, survey: Checked) -> Absence | None:
    for module, unresolved in survey.unresolved.items():
        if source.origin is Origin.UNRESOLVED and f"{source.fullname}.".startswith(f"{module}."):
            return unresolved.why
    return None


def find_remedies(
    sources: Sequence[DecoratorSource], survey: Checked, batch: Batch, flags: Sequence[str]
) -> list[Remedy]:
    """`flags` go into each command, to have it run the same mypy."""
    sources = [maker_of(source, survey.modules) or source for source in sources]
    own = {source.path for source in sources if source.origin is Origin.PROJECT and source.path}
    files = [Found(path) for path in sorted(own) if path.endswith(".py")]
    reports = {report.path: report for report in batch.run_files(files, SettingsFinder())}
    readable = (path for path, report in reports.items() if not report.error)
    jobs = list(filter(None, map(unsilenced_job, readable)))
    unsilenced = {report.path: report for report in batch.run_jobs(jobs)}

    def remedy(source: DecoratorSource) -> Remedy:
        if source.origin is Origin.UNRESOLVED:
            return Remedy(Fixable.NO, reason=_UNRESOLVED[_absence(source, survey)])
        if source.origin is not Origin.PROJECT:
            return Remedy(Fixable.NO, reason=_NOT_OURS[source.origin])
        if source.path is None:
            return Remedy(Fixable.BY_HAND, reason="mypy cannot tell what it refers to")
        if source.path not in reports:
            return Remedy(Fixable.BY_HAND, reason="it is declared in a stub")
        return _own_remedy(source, reports[source.path], unsilenced.get(source.path), flags)

    return list(map(remedy, sources))


def _own_remedy(
    source: DecoratorSource, report: FileReport, unsilenced: FileReport | None, flags: Sequence[str]
) -> Remedy:
    if report.error:
        return Remedy(Fixable.BY_HAND, reason=report.error.message)
    finding = _finding_for(source, report)
    if finding is None and unsilenced and (silenced := _finding_for(source, unsilenced)):
        return Remedy(Fixable.BY_HAND, reason=why_silenced(silenced))
    if finding is None:
        return Remedy(Fixable.BY_HAND, reason="paramspec-fix finds nothing there to rewrite")
    if finding.fixability is Fixability.MANUAL:
        return Remedy(Fixable.BY_HAND, reason=finding.reason or finding.message)
    words, fixable = ["paramspec-fix", "--verify", *flags], Fixable.YES
    if finding not in report.fixed:
        words, fixable = [*words, "--unsafe-fixes"], Fixable.UNSAFE
    elif finding.reason:
        fixable = Fixable.PARTLY
    path = os.path.join(os.curdir, report.path) if report.path[0] in "-@" else report.path
    command = shlex.join([*words, "--only", _unique_name(finding, report), path])
    return Remedy(fixable, command, finding.reason)


def _finding_for(source: DecoratorSource, report: FileReport) -> Finding | None:
    named = [finding for finding in report.findings if finding.name]
    if at_line := [finding for finding in named if finding.line == source.line]:
        return at_line[0]
    # A class may be fixed at its `__call__`, and mypy knows overloads by the first one's line.
    matches = [f for f in named if source.fullname.endswith(f".{f.name.removesuffix('.__call__')}")]
    return max(matches, key=lambda finding: len(finding.name), default=None)


def _unique_name(finding: Finding, report: FileReport) -> str:
    """`--only retry` would also match the method `Client.retry`."""
    name = finding.name.removesuffix(".__call__")
    others = (other.name.removesuffix(".__call__") for other in report.findings)
    if not any(other.endswith(f".{name}") for other in others):
        return name
    folder, stem = os.path.split(os.path.splitext(os.path.abspath(report.path))[0])
    return f"{os.path.basename(folder) if stem == '__init__' else stem}.{name}"
