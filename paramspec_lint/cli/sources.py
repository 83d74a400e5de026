"""The arguments that choose and configure source files, and the run that they describe."""

import argparse
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field

from paramspec_lint.cli.formats import one_line
from paramspec_lint.cli.terminal import Progress, say
from paramspec_lint.errors import ParamspecLintError, SourceError
from paramspec_lint.model.options import CHECKERS, Options, WrapperAnnotations
from paramspec_lint.project.config_files import read_text
from paramspec_lint.project.discovery import Found, find_files, is_force_excluded
from paramspec_lint.project.setting_values import COMMAND_KEYS
from paramspec_lint.project.settings import SettingsFinder
from paramspec_lint.workflows.running.batch import Batch
from paramspec_lint.workflows.running.job import Job, failure, rewritten
from paramspec_lint.workflows.running.report import FileReport

STDIN = "-"


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"`{text}` is no positive whole number")
    return int(text)


def add_source_arguments(parser: argparse.ArgumentParser) -> None:
    files = parser.add_argument_group("files")
    add = files.add_argument
    add(
        "paths",
        nargs="*",
        metavar="PATH",
        help="files or folders (default: .), - for standard input, or @FILE for a list",
    )
    add("--stdin-filename", metavar="PATH", help="the file that standard input stands for")
    add(
        "--exclude",
        action="append",
        metavar="PATTERN",
        help="skip what matches this gitignore-style pattern",
    )
    add(
        "--force-exclude",
        action="store_true",
        default=None,
        help="apply exclusions to named files too",
    )
    add = parser.add_argument_group("rules and output").add_argument
    add("--select", action="append", metavar="RULE", help="use only these rules")
    add("--ignore", action="append", metavar="RULE", help="leave these rules out")
    add(
        "--unsafe-fixes",
        action=argparse.BooleanOptionalAction,
        help="also regain only the result of an unannotated decorator",
    )
    add(
        "--target-version",
        metavar="VERSION",
        help="oldest Python to write for, as 3.9 or py39 (default: the project's, else 3.10)",
    )
    add(
        "--line-length",
        type=_positive,
        metavar="N",
        help="(default: that of black or ruff, else 88)",
    )
    add(
        "--wrapper-annotations",
        choices=[mode.value for mode in WrapperAnnotations],
        help="how to annotate wrappers (default: paramspec)",
    )
    add(
        "--checker",
        action="append",
        metavar="NAME",
        help=f"write for this type checker, and --verify with it: {', '.join(CHECKERS)}",
    )
    add = parser.add_argument_group("running").add_argument
    add(
        "-j", "--jobs", type=_positive, metavar="N", help="number of processes (default: all cores)"
    )
    add("--no-cache", action="store_true", help="neither read nor write .paramspec_cache")
    add("--timing", action="store_true", help="print the time of each phase")
    add("-q", "--quiet", action="store_true", help="print only errors and what was asked for")


@dataclass
class Run:
    """The files that a command was given, analysed."""

    arguments: argparse.Namespace
    settings: SettingsFinder
    batch: Batch
    reports: list[FileReport] = field(default_factory=list)
    stdin: bytes | None = None

    def contents(self, report: FileReport) -> tuple[bytes, bytes]:
        return rewritten(report, self.stdin)

    def deliver(self, action: Callable[[str, bytes, bytes], None]) -> None:
        """Call `action` with the path, the old bytes and the new ones of each file that changes.

        A file for which that fails has its report replaced by the error.
        """
        for index, report in enumerate(self.reports):
            try:
                if report.edits:
                    action(report.path, *self.contents(report))
            except SourceError as error:
                self.reports[index] = failure(report.path, str(error))

    def write_all(self) -> None:
        from paramspec_lint.source.writing import replace_file

        with self.batch.clock.phase("write"):
            self.deliver(lambda path, old, new: replace_file(path, new, expected=old))

    def finish(self) -> bool:
        """Print the warnings, the errors and the timing. Returns whether there was an error."""
        for report in self.reports:
            for warning in report.warnings:
                say(one_line(f"warning: {report.path}: {warning}"))
        errors = [report.error for report in self.reports if report.error]
        for error in errors:
            say(one_line(f"error: {error.path}: {error.message}"))
        if self.arguments.timing:
            for phase, seconds in self.batch.clock.seconds.items():
                say(f"{seconds:8.3f} s  {phase}")
        return bool(errors)


def analyse(arguments: argparse.Namespace, base: Options) -> Run:
    given = {key: getattr(arguments, key.replace("-", "_"), None) for key in COMMAND_KEYS}
    if arguments.exclude:
        given["exclude"] = [pattern for item in arguments.exclude for pattern in item.split(",")]
    settings = SettingsFinder(
        {key: value for key, value in given.items() if value is not None}, base
    )
    with Progress(not arguments.quiet) as progress:
        python = getattr(arguments, "python", None)
        batch = Batch(arguments.jobs, not arguments.no_cache, progress.bar, python=python)
        run = Run(arguments, settings, batch)
        if STDIN in arguments.paths or arguments.stdin_filename:
            _analyse_stdin(run)
        else:
            with run.batch.clock.phase("find files"):
                files = _find(arguments.paths or ["."], settings)
            run.reports = run.batch.run_files(files, settings)
    return run


def _find(paths: list[str], settings: SettingsFinder) -> list[Found]:
    warnings: list[str] = []
    files = find_files(_expanded(paths), settings, warnings.append)
    if not files:
        where = paths[0] if len(paths) == 1 else "these paths"
        warnings.append(f"no Python file found in {where}, other than ignored or excluded ones")
    for warning in sorted(set(warnings)):
        say(one_line(f"warning: {warning}"))
    return files


def _expanded(paths: list[str]) -> list[str]:
    found = []
    for path in paths:
        if not path.startswith("@") or os.path.exists(path):
            found.append(path)
        elif (text := read_text(path[1:], "surrogateescape")) is None:
            raise ParamspecLintError(f"{path[1:]}: cannot read: no such file")
        else:
            lines = filter(None, text.split("\n"))
            found += [os.fsdecode(line.encode("utf-8", "surrogateescape")) for line in lines]
    return found


def _analyse_stdin(run: Run) -> None:
    if run.arguments.paths not in ([], [STDIN]):
        raise ParamspecLintError("standard input cannot be mixed with other paths")
    name = run.arguments.stdin_filename or STDIN
    run.stdin = sys.stdin.buffer.read()
    if is_force_excluded(name, run.settings):
        run.reports = [FileReport(name)]
    else:
        options = run.settings.for_file(name).options_for(os.path.abspath(name))
        run.reports = run.batch.run_jobs([Job(name, options, run.stdin)])
