"""`paramspec-fix --verify`: let the checkers choose the fixes, and say what they objected to."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from paramspec_lint.checkers.diagnostics import Diagnostic, canonical, in_order
from paramspec_lint.checkers.error_matching import FileChange
from paramspec_lint.checkers.interface import Checker
from paramspec_lint.checkers.launching import programs
from paramspec_lint.checkers.mypy.runner import MypyRunner
from paramspec_lint.checkers.mypy.scopes import belongs_to_working_directory
from paramspec_lint.checkers.mypy.verifying import Mypy
from paramspec_lint.checkers.processes import scratch_folder
from paramspec_lint.cli.formats import one_line
from paramspec_lint.cli.mypy_options import mypy_choice
from paramspec_lint.cli.patch import print_patch
from paramspec_lint.cli.sources import Run
from paramspec_lint.cli.terminal import Progress, count, say
from paramspec_lint.errors import ParamspecLintError, SourceError
from paramspec_lint.model.findings import Finding
from paramspec_lint.model.options import Options
from paramspec_lint.project.config_files import folders_up, is_repository
from paramspec_lint.source.writing import require_writable
from paramspec_lint.workflows.running.job import Job, failure
from paramspec_lint.workflows.running.report import FileReport
from paramspec_lint.workflows.verify.add_ignores import accept, acceptable
from paramspec_lint.workflows.verify.hold_back import hold_back
from paramspec_lint.workflows.verify.ignore_revealed import mark_revealed
from paramspec_lint.workflows.verify.lines import after_edits, carried
from paramspec_lint.workflows.verify.outcome import Verification
from paramspec_lint.workflows.verify.trials import Fix, NewError, Panel
from paramspec_lint.workflows.verify.variants import FixedFiles, Variants
from paramspec_lint.workflows.verify.writing import write_together

_UNCHECKED_SHOWN = 5


@dataclass(frozen=True)
class Verified:
    outcome: Verification
    runs: Mapping[str, int]
    """How often each checker ran."""
    is_dry: bool

    def deliver(self, as_patch: bool) -> None:
        edits = dict(sorted(self.outcome.edits.items()))
        if as_patch:
            for path, edit in edits.items():
                print_patch(path, edit.before, edit.after)
        if not self.is_dry:
            write_together(edits)

    def is_held(self, finding: Finding) -> bool:
        return Fix(canonical(finding.path), finding.name) in self.outcome.held

    def is_loosened(self, finding: Finding) -> bool:
        return Fix(canonical(finding.path), finding.name) in self.outcome.loosened

    def account(self) -> Iterator[str]:
        for fix, errors in self.outcome.held.items():
            yield from self._held(fix, errors)
        mark, drop, add = "Marked", "Dropped", "Added"
        if self.is_dry:
            mark, drop, add = "Would mark", "Would drop", "Would add"
        if marked := self.outcome.marked:
            comments = dict.fromkeys(f"`# {e.ignore_tag}: ignore`" for e in marked)
            yield f"{mark} with {' and '.join(comments)}; these are often real bugs:"
            yield from self._listed(marked, "  ")
        if dropped := self.outcome.dropped:
            yield f"{drop} what the fixes made unused:"
            yield from self._listed(dropped, "  ")
        if accepted := self.outcome.accepted:
            comments_added = count(len(accepted), "`# paramspec: ignore` comment")
            yield f"{add} {comments_added}."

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
        return f"Verified in {_by_checker(self.runs, 'run')}{details}. No new errors."

    def _held(self, fix: Fix, errors: Sequence[NewError]) -> Iterator[str]:
        report = self.outcome.state.reports[fix.path]
        line = next(each.line for each in report.findings if each.name == fix.name)
        if not self.is_dry and (edit := self.outcome.edits.get(fix.path)):
            line = carried(line, edit.before, edit.after)
        inside = in_order(each.error for each in errors if each.inside == fix)
        revealed = in_order(each.error for each in errors if each.inside != fix)
        why = "it could not be cleared"
        if errors:
            why = f"it adds {_by_checker(Counter(e.checker for e in inside + revealed), 'error')}"
        yield f"{report.path}:{line}: held back `{fix.name}`: {why}"
        for heading, listed in ("inside the decorator", inside), ("revealed in callers", revealed):
            if listed:
                yield f"  {heading}:"
                yield from self._listed(listed, "    ")

    def _listed(self, errors: Sequence[Diagnostic], indent: str) -> Iterator[str]:
        """List errors at the lines of the files as they are on disk."""
        for error in errors:
            if not self.is_dry:
                error = after_edits(error, self.outcome.edits)
            code = f"  [{error.code}]" if error.code else ""
            checker = f"{error.checker}: " if len(self.runs) > 1 else ""
            yield f"{indent}{error.path}:{error.line}: {checker}{error.message}{code}"


def _by_checker(numbers: Mapping[str, int], noun: str) -> str:
    return " and ".join(count(number, f"{name} {noun}") for name, number in numbers.items())


def verify(run: Run, is_dry: bool) -> Verified:
    """Leaves in `run` the reports of the fixes that stay. Writes nothing."""
    full = _fixable_files(run, is_dry)
    verified = Verified(Verification(FixedFiles({}, {}), {}), {}, is_dry)
    with run.batch.clock.phase("verify"):
        if full:
            verified = _choose_fixes(run, full, is_dry)
    chosen = {report.path: report for report in verified.outcome.state.reports.values()}
    run.reports = [chosen.get(report.path, report) for report in run.reports]
    if run.arguments.add_ignores:
        return replace(verified, outcome=_accept_the_rest(run, verified.outcome, is_dry))
    return verified


def _choose_fixes(run: Run, full: Mapping[Job, FileReport], is_dry: bool) -> Verified:
    with Progress(not run.arguments.quiet) as progress, scratch_folder() as scratch:

        def show(name: str, number: int) -> None:
            subject = "the project as it is" if number == 1 else "the fixes"
            progress.status(f"{name} run {number}: checking {subject}")

        panel = Panel(_checkers(run, full, scratch), show)
        if run.arguments.ignore_revealed:
            outcome = mark_revealed(Variants(full, run.batch), panel, _project(run, full))
        else:
            outcome = hold_back(Variants(full, run.batch), panel)
    _warn(panel, outcome)
    return Verified(outcome, panel.runs, is_dry)


def _checkers(run: Run, full: Mapping[Job, FileReport], scratch: str) -> list[Checker]:
    """Return those that the files to fix ask for."""
    arguments = run.arguments
    choice = mypy_choice(arguments)
    files = defaultdict(list)
    for job in full:
        for name in run.settings.for_file(job.path).named_checkers or ["mypy"]:
            files[name].append(canonical(job.path))
    checkers: list[Checker] = []
    if files.pop("mypy", None):
        paths = _named_paths(arguments.paths, full)
        checkers.append(Mypy(MypyRunner(choice, scratch), paths, arguments.ignore_revealed))
    elif arguments.mypy or arguments.mypy_config:
        raise ParamspecLintError("--mypy and --mypy-config need mypy among the checkers")
    if files:
        checkers += programs(files, arguments.python, choice.announce, scratch)
    return checkers


def _accept_the_rest(run: Run, outcome: Verification, is_dry: bool) -> Verification:
    for index, report in enumerate(run.reports):
        if not acceptable(report):
            continue
        try:
            if not is_dry:
                require_writable(report.path)
            fixed = FileChange(*run.contents(report))
            outcome = accept(outcome, report, fixed, _options(run, report).line_length)
        except SourceError as error:
            if report.edits:  # The other fixes were verified together with these.
                raise ParamspecLintError(f"{report.path}: {error}; nothing was changed") from error
            run.reports[index] = failure(report.path, str(error))
            continue
        if final := outcome.edits.get(canonical(report.path)):
            lines = (carried(each.line, fixed.after, final.after) for each in report.remaining)
            moved = (replace(f, line=n) for f, n in zip(report.remaining, lines, strict=True))
            run.reports[index] = replace(report, remaining=tuple(moved))
    return outcome


def _options(run: Run, report: FileReport) -> Options:
    return run.settings.for_file(report.path).options_for(os.path.abspath(report.path))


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
        full[Job(report.path, _options(run, report), old)] = report
    return full


def _named_paths(paths: Sequence[str], full: Mapping[Job, FileReport]) -> list[str]:
    """Return the paths on the command line. An `@FILE` stands for its files that have fixes."""
    named = [path for path in paths if os.path.exists(path)]
    if len(named) < len(paths):
        named += [job.path for job in full]
    return named


def _project(run: Run, full: Mapping[Job, FileReport]) -> set[str]:
    """Return where comments may go: what the user named, and the projects of the files to fix."""
    places = set(_named_paths(run.arguments.paths, full))
    for root in {run.settings.for_file(job.path).root for job in full}:
        *_, top = folders_up(root)
        places.add(top if is_repository(top) else root)
    if any(belongs_to_working_directory(job.path) for job in full):
        places.add(os.curdir)
    return places


def _warn(panel: Panel, outcome: Verification) -> None:
    for checker in panel.checkers:
        for warning in checker.warnings:
            say(one_line(f"warning: {warning}"))
    for name in panel.runs:
        namesakes = [each for each in panel.checkers if each.name == name]
        checked = {path for each in namesakes for path in each.checked_files}
        if not checked and name != "mypy":
            continue  # It has said so itself.
        if unchecked := sorted(outcome.state.edits.keys() - checked):
            names = ", ".join(unchecked[:_UNCHECKED_SHOWN])
            if len(unchecked) > _UNCHECKED_SHOWN:
                names += f" and {len(unchecked) - _UNCHECKED_SHOWN:,} more"
            say(f"warning: {name} reports nothing on {names}, so only their callers were verified")
