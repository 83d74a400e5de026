"""`paramspec-fix --verify`: let mypy choose the fixes, and say what it held against the others."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from paramspec_lint.checkers.mypy.results import MypyError
from paramspec_lint.checkers.mypy.runner import mypy_runner
from paramspec_lint.cli.mypy_options import mypy_choice
from paramspec_lint.cli.patch import unified_diff
from paramspec_lint.cli.sources import Run
from paramspec_lint.cli.terminal import Progress, count, say, wants_colour
from paramspec_lint.errors import SourceError
from paramspec_lint.model.findings import Finding
from paramspec_lint.source.writing import require_writable
from paramspec_lint.workflows.running.job import Job, failure
from paramspec_lint.workflows.running.report import FileReport
from paramspec_lint.workflows.verify.applying import write_together
from paramspec_lint.workflows.verify.checker import Checker
from paramspec_lint.workflows.verify.facts import Fix, canonical
from paramspec_lint.workflows.verify.holding import hold_back
from paramspec_lint.workflows.verify.lines import after_edits, carried
from paramspec_lint.workflows.verify.marking import mark_revealed
from paramspec_lint.workflows.verify.outcome import Objection, Outcome
from paramspec_lint.workflows.verify.variants import State, Variants

_UNCHECKED_SHOWN = 5


@dataclass(frozen=True)
class Verified:
    outcome: Outcome
    runs: int
    is_dry: bool

    def deliver(self, as_patch: bool) -> None:
        edits = dict(sorted(self.outcome.edits.items()))
        for path, edit in edits.items() if as_patch else ():
            sys.stdout.buffer.write(unified_diff(path, edit.before, edit.after, wants_colour()))
        sys.stdout.flush()
        if not self.is_dry:
            write_together(edits)

    def is_held(self, finding: Finding) -> bool:
        return Fix(canonical(finding.path), finding.name) in self.outcome.held

    def is_loosened(self, finding: Finding) -> bool:
        return Fix(canonical(finding.path), finding.name) in self.outcome.loosened

    def account(self) -> Iterator[str]:
        for fix, objection in self.outcome.held.items():
            yield from self._held(fix, objection)
        verb = "Would mark" if self.is_dry else "Marked"
        if marked := self.outcome.marked:
            yield f"{verb} with `# type: ignore`; these are often real bugs:"
            yield from self._listed(marked, "  ")
        if dropped := self.outcome.dropped:
            yield f"{'Would drop' if self.is_dry else 'Dropped'} what the fixes made unused:"
            yield from self._listed(dropped, "  ")

    def summary(self) -> str:
        outcome = self.outcome
        parts = [
            f"{label} {count(len(items), noun)}"
            for label, items, noun in (
                ("held back", outcome.held, "site"),
                ("marked", outcome.marked, "error"),
                ("dropped", outcome.dropped, "ignore"),
            )
            if items
        ]
        details = f": {', '.join(parts)}" if parts else ""
        return f"Verified in {count(self.runs, 'mypy run')}{details}. No new errors."

    def _held(self, fix: Fix, objection: Objection) -> Iterator[str]:
        variant = self.outcome.state.files[fix.path]
        line = next(each.line for each in variant.report.findings if each.name == fix.name)
        if not self.is_dry and (edit := self.outcome.edits.get(fix.path)):
            line = carried(line, edit.before, edit.after)
        errors = len(objection.inside) + len(objection.revealed)
        why = f"it adds {count(errors, 'mypy error')}" if errors else "it could not be cleared"
        yield f"{variant.report.path}:{line}: held back `{fix.name}`: {why}"
        if objection.inside:
            yield "  inside the decorator:"
            yield from self._listed(objection.inside, "    ")
        if objection.revealed:
            yield "  revealed in callers:"
            yield from self._listed(objection.revealed, "    ")

    def _listed(self, errors: Sequence[MypyError], indent: str) -> Iterator[str]:
        """At the lines of the files as they are on disk."""
        for error in errors:
            line = (error if self.is_dry else after_edits(error, self.outcome.edits)).line
            code = f"  [{error.code}]" if error.code else ""
            yield f"{indent}{error.path}:{line}: {error.message}{code}"


def verify(run: Run, is_dry: bool) -> Verified:
    """Leaves in `run` the reports of the fixes that stay. Writes nothing."""
    arguments = run.arguments
    full = _fixable_files(run, is_dry)
    if not full:
        return Verified(Outcome(State({}), {}), 0, is_dry)
    variants = Variants(full, arguments.jobs)
    with Progress(not arguments.quiet) as progress, run.batch.clock.phase("verify"):

        def show(number: int) -> None:
            subject = "the project as it is" if number == 1 else "the fixes"
            progress.status(f"mypy run {number}: checking {subject}")

        with mypy_runner(mypy_choice(arguments)) as mypy:
            checker = Checker(mypy, show)
            checker.start(_named_paths(arguments.paths, full), arguments.ignore_revealed)
            outcome = (mark_revealed if arguments.ignore_revealed else hold_back)(variants, checker)
    chosen = {each.report.path: each.report for each in outcome.state.files.values()}
    run.reports = [chosen.get(report.path, report) for report in run.reports]
    _warn(checker, outcome)
    return Verified(outcome, checker.runs, is_dry)


def _fixable_files(run: Run, is_dry: bool) -> dict[Job, FileReport]:
    full = {}
    for index, report in enumerate(run.reports):
        if not report.edits:
            continue
        try:
            old, new = run.contents(report)
            if not is_dry:
                require_writable(report.path)
        except SourceError as error:
            run.reports[index] = failure(report.path, str(error))
            continue
        if old == new:  # Another run has just made the same fix.
            run.reports[index] = replace(report, fixed=(), edits=())
            continue
        options = run.settings.for_file(report.path).options_for(os.path.abspath(report.path))
        full[Job(report.path, options, old)] = report
    return full


def _named_paths(paths: Sequence[str], full: Mapping[Job, FileReport]) -> list[str]:
    """The paths on the command line. An `@FILE` stands for those of its files that have fixes."""
    named = [path for path in paths if os.path.exists(path)]
    return named if len(named) == len(paths) else [*named, *(job.path for job in full)]


def _warn(checker: Checker, outcome: Outcome) -> None:
    for warning in checker.warnings:
        say(f"warning: {warning}")
    if unchecked := sorted(outcome.edits.keys() - checker.checked_files):
        more = len(unchecked) - _UNCHECKED_SHOWN
        names = ", ".join(unchecked[:_UNCHECKED_SHOWN]) + (
            f" and {more:,} more" if more > 0 else ""
        )
        say(f"warning: mypy reports nothing on {names}, so only their callers were verified")
