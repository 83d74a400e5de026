"""`paramspec-lint baseline`: record the functions whose type a decorator changes."""

import argparse
import gc
import os
from collections.abc import Iterable
from dataclasses import replace

from paramspec_lint.baseline.entries import Entry
from paramspec_lint.baseline.storage import Baseline, read_baseline
from paramspec_lint.checkers.mypy.results import Checked
from paramspec_lint.checkers.mypy.runner import lasting_cache, mypy_runner, project_here
from paramspec_lint.cli.mypy_options import add_mypy_arguments, mypy_choice, relay_warnings
from paramspec_lint.cli.terminal import CLEAN, FOUND, Progress, count
from paramspec_lint.errors import ParamspecLintError, SourceError
from paramspec_lint.project.environment import find_environment
from paramspec_lint.project.git import untracked_files
from paramspec_lint.project.locations import relative
from paramspec_lint.source.writing import replace_file
from paramspec_lint.workflows.recording.last_run import LastRun
from paramspec_lint.workflows.recording.update import Change, Update

_LISTED_AT_FIRST = 50


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="update only these; other entries stay (default: what mypy is configured to check)",
    )
    parser.add_argument(
        "--check", action="store_true", help="write nothing; exit 1 if the file is out of date"
    )
    parser.add_argument(
        "--tighten",
        action="store_true",
        help="follow renames, lock gains in and resolve merge conflicts, but accept no error; "
        "exit 1 if the file changed",
    )
    add_mypy_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    gc.disable()  # Surveys and syntax trees are many objects without cycles.
    if arguments.check:
        return _check(arguments)
    if arguments.tighten:
        return _run_as_hook(arguments)
    project = project_here()
    last_run = LastRun(project, lasting_cache(project), circumstances=None)
    baseline, update = _compare(arguments, _survey(arguments))
    _write(baseline, update)
    if not arguments.paths:
        last_run.remember([], [baseline.path])
    return CLEAN


def _check(arguments: argparse.Namespace) -> int:
    baseline, update = _compare(arguments, _survey(arguments))
    name, command, errors = relative(baseline.path), "paramspec-lint baseline", update.errors
    if arguments.tighten:
        _print(_refusals(update))
        command, errors = f"{command} --tighten", []
    if baseline.content is None:
        print(f"{name} does not exist. Run `{command}` to write it.")
        return FOUND
    if update.stakes or errors:
        summary = _list_changes(baseline, update)
        print(f"{name} is out of date ({summary}). Run `{command}` to write it.")
        return FOUND
    print(f"{name} is up to date: {count(len(baseline.document.sides[0]), 'function')}.")
    return CLEAN


def _run_as_hook(arguments: argparse.Namespace) -> int:
    project = project_here()
    # One person's scratch file is no part of the commit, and the next hook would drop it again.
    untracked = untracked_files(project.root) if os.environ.get("PRE_COMMIT") else frozenset()
    circumstances = (
        (arguments.paths, arguments.mypy, arguments.mypy_config),
        find_environment(project.root, arguments.python).python,
        sorted(path for path in untracked if path.endswith((".py", ".pyi"))),
    )
    last_run = LastRun(project, lasting_cache(project), circumstances)
    if lines := last_run.output():
        _print(lines)
        return CLEAN
    survey = _survey(arguments)
    tracked = tuple(each for each in survey.modules if os.path.abspath(each.path) not in untracked)
    baseline, update = _compare(arguments, replace(survey, modules=tracked))
    lines = [*_refusals(update), f"{relative(baseline.path)} has nothing to tighten."]
    if reasons := update.reasons_to_write(last_run.unchanged(baseline.path)):
        _write(baseline, update)
        print(f"That was to {' and to '.join(each.value for each in reasons)}. Commit it too.")
        _print(_refusals(update))
    else:
        _print(lines)
    last_run.remember(lines, [*survey.inputs, baseline.path])
    return FOUND if reasons else CLEAN


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        print(line)


def _survey(arguments: argparse.Namespace) -> Checked:
    with Progress() as progress, mypy_runner(mypy_choice(arguments)) as mypy:
        progress.status("running mypy")
        survey = mypy.survey(replace(mypy.request, paths=arguments.paths))
    relay_warnings(survey)
    return survey


def _compare(arguments: argparse.Namespace, survey: Checked) -> tuple[Baseline, Update]:
    baseline = read_baseline(survey.settings.baseline, with_conflicts=arguments.tighten)
    if baseline.content is None and arguments.tighten:
        name = relative(baseline.path)
        raise ParamspecLintError(f"there is no {name} to tighten; run `paramspec-lint baseline`")
    return baseline, Update(baseline, survey, arguments.paths, arguments.tighten)


def _write(baseline: Baseline, update: Update) -> None:
    name, content = relative(baseline.path), update.content()
    total = count(len(update.entries), "function")
    if content is None:
        print(f"{name} is up to date: {total}.")
        return
    os.makedirs(os.path.dirname(baseline.path), exist_ok=True)
    try:
        replace_file(baseline.path, content, expected=baseline.content)
    except SourceError as error:
        raise ParamspecLintError(f"{name}: {error}") from error
    summary = _list_changes(baseline, update)
    if baseline.content and not (update.changes() or baseline.document.conflict_line):
        summary = "only the fingerprints that follow renames changed"
    advice = " Commit it." if baseline.content is None else ""
    print(f"Wrote {name}: {total} ({summary}).{advice}")


def _refusals(update: Update) -> list[str]:
    return [
        f"{function.path}:{function.line}: not accepted: {violation.message.sentence}"
        for function, violation in update.errors
    ]


def _list_changes(baseline: Baseline, update: Update) -> str:
    """Print a line for each change, and return their numbers in words."""
    lines = sorted(map(_line, update.changes()), key=lambda line: line[1:])
    signs = [line[0] for line in lines]
    if baseline.content is None and len(lines) > _LISTED_AT_FIRST:
        lines[_LISTED_AT_FIRST:] = [f"... and {len(lines) - _LISTED_AT_FIRST:,} more"]
    _print(lines)
    return "{:,} added, {:,} changed, {:,} removed".format(*map(signs.count, "+~-"))


def _line(change: Change) -> str:
    match change:
        case None, Entry() as new:
            return f"+ {_place(new)}: {_effect(new)}"
        case Entry() as old, None:
            return f"- {_place(old)}: {_effect(old)}"
        case Entry() as old, Entry() as new:
            pairs = (_place(old), _place(new)), (_effect(old), _effect(new))
            if before := [was for was, now in pairs if was != now]:
                return f"~ {_place(new)}: {_effect(new)}; was {': '.join(before)}"
            return f"~ {_place(new)}: {_effect(new)}; a signature changed"
    raise ValueError(change)


def _place(entry: Entry) -> str:
    return f"{entry.file}: {entry.function}"


def _effect(entry: Entry) -> str:
    return f"{' '.join(f'@{step.name}' for step in entry.steps)} gives {entry.template}"
