"""`paramspec-fix`: rewrite decorators, and say what was fixed and what was left."""

import argparse
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from paramspec_lint.cli import sources
from paramspec_lint.cli.formats import one_line
from paramspec_lint.cli.sources import Run
from paramspec_lint.cli.terminal import CLEAN, ERROR, FOUND, count, run_command, say
from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.model.findings import Finding, Fixability
from paramspec_lint.model.options import Options
from paramspec_lint.model.rules import FALSE_PARAMSPEC
from paramspec_lint.version import __version__

if TYPE_CHECKING:
    from paramspec_lint.cli.verify import Verified

# Defining mypy's flags imports the code that runs it, which a hook should not wait for.
_SHOW_MYPY_FLAGS = ("--veri", "--mypy", "--python", "--config-file", "-h", "--h")


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="paramspec-fix",
        description="Rewrite decorators that hide signatures to ParamSpec or TypeVar form.",
        epilog="Exits 0 when done, 1 under --check if a file would change, and 2 on any error.",
    )
    add = parser.add_argument
    add("--version", action="version", version=f"paramspec-fix {__version__}")
    add("--check", action="store_true", help="write nothing, and exit 1 if a file would change")
    add("--diff", action="store_true", help="write nothing, and print the changes as a patch")
    add(
        "--only",
        action="append",
        default=[],
        metavar="NAME",
        help="fix just this decorator; qualify it with its module if needed",
    )
    add(
        "--assume-transparent",
        action="store_true",
        help="with --only: keep the signature even where that cannot be proved",
    )
    add(
        "--verify",
        action="store_true",
        help="keep only the fixes that add no error in mypy, or in each --checker",
    )
    add(
        "--ignore-revealed",
        action="store_true",
        help="with --verify: keep every fix, and mark each new error with an ignore comment",
    )
    add(
        "--add-ignores",
        action="store_true",
        help="with --verify: put `# paramspec: ignore` on each site that is held back or left",
    )
    sources.add_source_arguments(parser)
    if any(word.startswith(_SHOW_MYPY_FLAGS) for word in words):
        from paramspec_lint.cli.mypy_options import add_mypy_arguments

        add_mypy_arguments(parser)
    arguments = parser.parse_intermixed_args(words)
    if problem := _misuse(arguments):
        parser.error(problem)
    return run_command(lambda: _fix(arguments))


def _misuse(arguments: argparse.Namespace) -> str | None:
    if arguments.verify and (sources.STDIN in arguments.paths or arguments.stdin_filename):
        return "--verify needs files on disk, not standard input"
    if arguments.assume_transparent and not arguments.only:
        return "--assume-transparent needs --only"
    for name in ("ignore_revealed", "add_ignores", "mypy", "python", "mypy_config"):
        if getattr(arguments, name, None) and not arguments.verify:
            return f"--{name.replace('_', '-')} needs --verify"
    return None


def _fix(arguments: argparse.Namespace) -> int:
    only_reports = arguments.check and not (arguments.diff or arguments.verify)
    base = Options(
        only=frozenset(arguments.only),
        assume_transparent=arguments.assume_transparent,
        only_reports=only_reports,
    )
    run = sources.analyse(arguments, base)
    _require_matches(run)
    is_dry = arguments.check or arguments.diff
    verified = None
    if arguments.verify:
        from paramspec_lint.cli.verify import verify

        verified = verify(run, is_dry)
        verified.deliver(as_patch=arguments.diff)
    elif arguments.diff:
        from paramspec_lint.cli.patch import print_patch

        run.deliver(print_patch)
    elif run.stdin is not None and not is_dry:
        (report,) = run.reports
        sys.stdout.buffer.write(run.contents(report)[1] if report.edits else run.stdin)
    elif not is_dry:
        run.write_all()
    if not arguments.quiet:
        shares_stdout = arguments.diff or run.stdin is not None
        text = "\n".join(map(one_line, _account(run, is_dry, verified)))
        (say if shares_stdout else print)(text)
    sys.stdout.flush()
    if run.finish():
        return ERROR
    changes = verified.outcome.edits if verified else any(report.fixed for report in run.reports)
    return FOUND if arguments.check and changes else CLEAN


def _require_matches(run: Run) -> None:
    matched = {name for report in run.reports for name in report.matched}
    for name in run.arguments.only:
        # A file that failed may be the one that has it, and its error says enough.
        if name not in matched and not any(report.error for report in run.reports):
            raise ParamspecLintError(
                f"--only: no decorator or helper is named `{name}` in these files"
            )


def _account(run: Run, is_dry: bool, verified: "Verified | None") -> Iterator[str]:
    fixed = [finding for report in run.reports for finding in report.fixed]
    left = list(_left(run, is_dry))
    if verified:
        left = [finding for finding in left if not verified.is_held(finding)]
    verb = "would fix" if is_dry else "fixed"
    for finding in fixed:
        line = f"{finding.path}:{finding.line}: {verb} `{finding.name}`"
        if verified and verified.is_loosened(finding):
            line += " with an `Any` wrapper"
        if finding.reason:
            line += f" in part: {finding.reason}"
        yield line
    yield from (f"{finding.path}:{finding.line}: {_why_left(finding)}" for finding in left)
    if verified:
        yield from verified.account()
    total = "Nothing to fix"
    if fixed:
        files = count(sum(bool(report.fixed) for report in run.reports), "file")
        total = f"{verb.capitalize()} {count(len(fixed), 'site')} in {files}"
    elif verified and verified.outcome.held:
        total = "No fix kept"
    if left:
        total += f"; left {len(left):,}"
    if unsafe := sum(finding.fixability is Fixability.UNSAFE for finding in left):
        total += f" ({unsafe:,} fixable with --unsafe-fixes)"
    yield f"{total}. Read {count(len(run.reports), 'file')}."
    if verified and verified.runs:
        yield verified.summary()


def _left(run: Run, is_dry: bool) -> Iterator[Finding]:
    for report in run.reports:
        if is_dry:
            fixed = set(report.fixed)
            yield from (finding for finding in report.findings if finding not in fixed)
        else:
            # What remains of a site that was fixed in part has been said already.
            names = {(finding.name, finding.rule) for finding in report.fixed if finding.reason}
            yield from (each for each in report.remaining if (each.name, each.rule) not in names)


def _why_left(finding: Finding) -> str:
    if not finding.name:
        return f"left: {finding.message}"
    reason = finding.reason or finding.message
    if finding.rule == FALSE_PARAMSPEC:
        reason = f"its ParamSpec is false: {reason}"
    if finding.fixability is Fixability.UNSAFE:
        reason += " (--unsafe-fixes regains its result)"
    return f"left `{finding.name}`: {reason}"
