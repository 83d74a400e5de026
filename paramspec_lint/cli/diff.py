"""`paramspec-lint diff`: what decorators did to types since a git revision."""

import argparse
from collections.abc import Sequence

from paramspec_lint.baseline.rules import GuardRule
from paramspec_lint.checkers.mypy.runner import MypyFailedError, mypy_runner
from paramspec_lint.cli.formats import FORMATS, fails_on_findings, path_in, render
from paramspec_lint.cli.mypy_options import add_mypy_arguments, mypy_choice, relay_warnings
from paramspec_lint.cli.terminal import CLEAN, FOUND, Progress, count, say
from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.model.findings import Finding
from paramspec_lint.project.locations import is_within
from paramspec_lint.workflows.history.comparison import TypeChange, compare
from paramspec_lint.workflows.history.revision import read_revision


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("revision", metavar="REF", help="a commit, branch or tag")
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="list only the functions in these (default: what mypy is configured to check)",
    )
    parser.add_argument("--output-format", choices=FORMATS, default="text")
    add_mypy_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    changes = [
        change
        for change in _find_changes(arguments)
        if not arguments.paths
        or any(is_within(change.function.path, path) for path in arguments.paths)
    ]
    print(
        render(
            [_finding(change, arguments.output_format) for change in changes],
            arguments.output_format,
        ),
        end="",
        flush=True,
    )
    say(_summary(changes, arguments.revision))
    regressed = any(change.is_regression for change in changes)
    return FOUND if regressed and fails_on_findings(arguments.output_format) else CLEAN


def _find_changes(arguments: argparse.Namespace) -> list[TypeChange]:
    revision = read_revision(arguments.revision)
    with Progress() as progress, mypy_runner(mypy_choice(arguments)) as mypy:
        progress.status("[1/2] running mypy on the working tree")
        new = old = mypy.survey(arguments.paths, whole_project=True)
        if revision.overlay:
            progress.status(f"[2/2] running mypy on {arguments.revision}")
            moved = [
                was for each in new.modules if (was := revision.old_path(each.path)) != each.path
            ]
            try:
                old = mypy.survey(arguments.paths, revision.overlay, whole_project=True, also=moved)
            except MypyFailedError as error:
                raise ParamspecLintError(f"at {arguments.revision}, {error}") from error
    relay_warnings(new)
    return compare(old, new, revision)


def _finding(change: TypeChange, output_format: str) -> Finding:
    function = change.function
    notes = []
    if change.rule is GuardRule.ERASES_TYPE and change.was not in (None, function.before):
        notes.append(f'its type was "{change.was}"')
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


def _summary(changes: Sequence[TypeChange], revision: str) -> str:
    if not changes:
        return f"No decorator changed a function's type since {revision}."
    regressions = sum(change.is_regression for change in changes)
    errors = len({error for change in changes for error in change.errors})
    return (
        f"Decorators changed the type of {count(len(changes), 'function')} since {revision}: "
        f"{count(regressions, 'regression')}, {count(errors, 'new mypy error')}."
    )
