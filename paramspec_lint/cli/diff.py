"""`paramspec-lint diff`: what decorators did to types since a git revision."""

import argparse
from collections.abc import Sequence
from dataclasses import replace

from paramspec_lint.checkers.mypy.results import Checked
from paramspec_lint.checkers.mypy.runner import mypy_runner
from paramspec_lint.cli.formats import FORMATS, fails_on_findings, path_in, render
from paramspec_lint.cli.mypy_options import add_mypy_arguments, mypy_choice, relay_warnings
from paramspec_lint.cli.terminal import CLEAN, FOUND, Progress, count, say
from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.model.findings import Finding
from paramspec_lint.plugin.rules import GuardRule
from paramspec_lint.workflows.history.comparison import TypeChange, compare
from paramspec_lint.workflows.history.revision import Revision, read_revision
from paramspec_lint.workflows.history.summary import summary
from paramspec_lint.workflows.ranking.tally import modules_in, tally


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("revision", metavar="REF", help="a commit, branch or tag")
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="list only the functions in these (default: what mypy is configured to check)",
    )
    parser.add_argument("--output-format", choices=(*FORMATS, "markdown"), default="text")
    add_mypy_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    revision, output_format = read_revision(arguments.revision), arguments.output_format
    old, new = _survey_both(arguments, revision)
    before, after = (modules_in(side.modules, arguments.paths) for side in (old, new))
    chosen = {module.path for module in after}
    changes = [change for change in compare(old, new, revision) if change.function.path in chosen]
    if output_format == "markdown":
        lines = summary(arguments.revision, tally(before), tally(after), changes)
        print(*lines, sep="\n", flush=True)
    else:
        findings = [_finding(change, output_format) for change in changes]
        print(render(findings, output_format), end="", flush=True)
    say(_last_line(changes, arguments.revision))
    if any(change.is_regression for change in changes) and fails_on_findings(output_format):
        return FOUND
    return CLEAN


def _survey_both(arguments: argparse.Namespace, revision: Revision) -> tuple[Checked, Checked]:
    with Progress() as progress, mypy_runner(mypy_choice(arguments)) as mypy:
        progress.status("[1/2] running mypy on the working tree")
        request = replace(mypy.request, paths=arguments.paths, whole_project=True)
        new = old = mypy.survey(request)
        if revision.overlay:
            progress.status(f"[2/2] running mypy on {arguments.revision}")
            moved = [
                was for each in new.modules if (was := revision.old_path(each.path)) != each.path
            ]
            try:
                old = mypy.survey(replace(request, overlay=revision.overlay, also=moved))
            except ParamspecLintError as error:
                raise ParamspecLintError(f"at {arguments.revision}, {error}") from error
    relay_warnings(new)
    return old, new


def _finding(change: TypeChange, output_format: str) -> Finding:
    function, old = change.function, change.old
    notes = []
    if change.rule is GuardRule.ERASES_TYPE and old and old.after != function.before:
        notes.append(f'its type was "{old.after}"')
    for error in change.errors:
        code = f"  [{error.code}]" if error.code else ""
        notes.append(f"{path_in(output_format, error.path)}:{error.line}: {error.message}{code}")
    return Finding(
        path=function.path,
        line=function.line,
        column=function.definition.column,
        rule=change.rule.value,
        name=function.name,
        message=change.description + ("" if change.is_regression else " (not a regression)"),
        notes=tuple(notes),
    )


def _last_line(changes: Sequence[TypeChange], revision: str) -> str:
    if not changes:
        return f"No decorator changed a function's type since {revision}."
    regressions = sum(change.is_regression for change in changes)
    errors = len({error for change in changes for error in change.errors})
    return (
        f"Decorators changed the type of {count(len(changes), 'function')} since {revision}: "
        f"{count(regressions, 'regression')}, {count(errors, 'new mypy error')}."
    )
