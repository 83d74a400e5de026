"""`paramspec-lint baseline`: record the functions whose type a decorator changes."""

import argparse
import os

from paramspec_lint.baseline.entries import Entry
from paramspec_lint.baseline.storage import Baseline, read_baseline
from paramspec_lint.baseline.update import Update, update
from paramspec_lint.checkers.mypy.runner import mypy_runner
from paramspec_lint.cli.mypy_options import add_mypy_arguments, mypy_choice, relay_warnings
from paramspec_lint.cli.terminal import CLEAN, FOUND, Progress, count
from paramspec_lint.errors import ParamspecLintError, SourceError
from paramspec_lint.project.git import untracked_files
from paramspec_lint.source.writing import replace_file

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
    with Progress() as progress, mypy_runner(mypy_choice(arguments)) as mypy:
        progress.status("running mypy")
        survey = mypy.survey(arguments.paths)
    relay_warnings(survey)
    settings = survey.settings
    baseline = read_baseline(settings.baseline, with_conflicts=arguments.tighten)
    name, is_new = os.path.relpath(baseline.path), baseline.content is None
    if is_new and arguments.tighten:
        raise ParamspecLintError(f"there is no {name} to tighten; run `paramspec-lint baseline`")
    tighten = settings.allowed if arguments.tighten else None
    modules = survey.modules
    if arguments.tighten and os.environ.get("PRE_COMMIT"):
        # One person's scratch file is no part of the commit, and the next hook would drop it again.
        untracked = untracked_files(settings.root)
        modules = tuple(each for each in modules if os.path.abspath(each.path) not in untracked)
    result = update(baseline, modules, arguments.paths, settings.root, tighten)
    if result.content is not None and not arguments.check:
        _write(baseline, result.content, name)
    lines = _changes(result)
    if is_new and len(lines) > _LISTED_AT_FIRST:
        lines[_LISTED_AT_FIRST:] = [f"... and {len(lines) - _LISTED_AT_FIRST:,} more"]
    for line in lines:
        print(line)
    for function, violation in result.refused:
        print(f"{function.path}:{function.line}: not accepted: {violation.message.sentence}")
    return _conclude(arguments, baseline, result, name)


def _conclude(arguments: argparse.Namespace, baseline: Baseline, result: Update, name: str) -> int:
    is_new, total = baseline.content is None, count(len(result.entries), "function")
    is_stale = is_new or result.differs or baseline.document.conflict_line is not None
    summary = (
        f"{len(result.added):,} added, {len(result.changed):,} changed, "
        f"{len(result.removed):,} removed"
    )
    if result.content is None or (arguments.check and not is_stale):
        state = "has nothing to tighten" if result.refused else "is up to date"
        print(f"{name} {state}: {total}.")
        return CLEAN
    if arguments.check:
        state = "does not exist" if is_new else f"is out of date ({summary})"
        command = "paramspec-lint baseline" + (" --tighten" if arguments.tighten else "")
        print(f"{name} {state}. Run `{command}` to write it.")
        return FOUND
    if not is_stale:
        summary = "only the fingerprints that follow renames changed"
    print(f"Wrote {name}: {total} ({summary}).{' Commit it.' if is_new else ''}")
    return FOUND if arguments.tighten else CLEAN


def _write(baseline: Baseline, content: bytes, name: str) -> None:
    os.makedirs(os.path.dirname(baseline.path), exist_ok=True)
    try:
        replace_file(baseline.path, content, expected=baseline.content)
    except SourceError as error:
        raise ParamspecLintError(f"{name}: {error}") from error


def _changes(result: Update) -> list[str]:
    lines = [(entry, "+", _describe(entry)) for entry in result.added]
    lines += [(entry, "-", _describe(entry)) for entry in result.removed]
    lines += [(new, "~", _describe_change(old, new)) for old, new in result.changed]
    lines.sort(key=lambda line: (line[0].file, line[0].function, line[1:]))
    return [f"{sign} {entry.file}: {entry.function}: {text}" for entry, sign, text in lines]


def _describe_change(old: Entry, new: Entry) -> str:
    was, now = _describe(old), _describe(new)
    if (old.file, old.function) != (new.file, new.function):
        return f"{now}; was {old.file}: {old.function}" + ("" if was == now else f": {was}")
    return f"{now}; a signature changed" if was == now else f"{now}; was {was}"


def _describe(entry: Entry) -> str:
    return f"{' '.join(f'@{step.name}' for step in entry.steps)} gives {entry.template}"
