"""`paramspec-lint check`: report sites that lose types, without running mypy."""

import argparse
import contextlib
import sys

from paramspec_lint.cli import formats, sources
from paramspec_lint.cli.sources import Run
from paramspec_lint.cli.terminal import CLEAN, ERROR, FOUND, count, say
from paramspec_lint.errors import ParamspecLintError, SourceError
from paramspec_lint.model.findings import Finding, Fixability
from paramspec_lint.model.options import Options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--output-format", choices=formats.FORMATS, default="text", help="(default: text)")
    add("--add-ignores", action="store_true", help="write an ignore comment on every finding")
    sources.add_source_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    output_format = arguments.output_format
    only_reports = formats.fails_on_findings(output_format) and not arguments.add_ignores
    base = Options(add_ignores=arguments.add_ignores, only_reports=only_reports)
    analysed = sources.analyse(arguments, base)
    if arguments.add_ignores:
        return _add_ignores(analysed)
    findings = [finding for report in analysed.reports for finding in report.findings]
    if not formats.fails_on_findings(output_format):
        errors = [report.error for report in analysed.reports if report.error]
        sys.stdout.write(
            formats.render([*findings, *errors], output_format, _replacements(analysed))
        )
        return CLEAN
    sys.stdout.write(formats.render(findings, output_format))
    read = sum(not report.error for report in analysed.reports)
    if output_format == "text" and not arguments.quiet and (read or not analysed.reports):
        print(_summary(findings, read))
    sys.stdout.flush()
    if analysed.finish():
        return ERROR
    return FOUND if findings else CLEAN


def _add_ignores(analysed: Run) -> int:
    if analysed.stdin is not None:
        raise ParamspecLintError("--add-ignores writes to files, and cannot read standard input")
    analysed.write_all()
    if not analysed.arguments.quiet:
        added = sum(len(report.fixed) for report in analysed.reports)
        say(f"Added {count(added, 'ignore comment')}.")
    return ERROR if analysed.finish() else CLEAN


def _replacements(analysed: Run) -> dict[str, formats.Replacement]:
    found = {}
    for report in analysed.reports:
        # lintrunner reads and writes UTF-8 only. The findings are reported all the same.
        with contextlib.suppress(UnicodeDecodeError, SourceError):
            if report.edits:
                old, new = analysed.contents(report)
                found[report.path] = formats.Replacement(old.decode(), new.decode())
    return found


def _summary(findings: list[Finding], files: int) -> str:
    if not findings:
        return f"No findings in {count(files, 'file')}."
    ways = {
        Fixability.SAFE: "fixable with `paramspec-fix`",
        Fixability.UNSAFE: "with `paramspec-fix --unsafe-fixes`",
        Fixability.MANUAL: "by hand",
    }
    counts = {way: sum(f.fixability is kind for f in findings) for kind, way in ways.items()}
    parts = ", ".join(f"{number:,} {way}" for way, number in counts.items() if number)
    return f"{count(len(findings), 'finding')} in {count(files, 'file')}: {parts}."
