"""Run one mypy build, and write down what it found."""

import json
import sys
from collections.abc import Sequence
from dataclasses import replace

from mypy import build
from mypy.errors import CompileError
from mypy.modulefinder import BuildSource
from mypy.options import Options
from mypy.plugin import Plugin

from paramspec_lint.checkers.mypy.child.configuring import configure
from paramspec_lint.checkers.mypy.child.overlay import OverlaidFileSystem
from paramspec_lint.checkers.mypy.child.statement_index import StatementIndex
from paramspec_lint.checkers.mypy.child.survey_plugin import SurveyPlugin
from paramspec_lint.checkers.mypy.child.tracing import trace
from paramspec_lint.checkers.mypy.plugin.settings import read_settings
from paramspec_lint.checkers.mypy.results import Checked, MypyError, Request, shown_path
from paramspec_lint.errors import ParamspecLintError

# Keeps the last build alive until the process exits, which is quicker than freeing it.
_builds: list[build.BuildResult] = []


def answer(request: Request) -> Checked:
    files = OverlaidFileSystem(request.overlay)
    sources, options, warnings = configure(request, files)
    settings = read_settings(options.config_file)
    if not sources:  # The overlay hides them all.
        return Checked((), settings, warnings)
    index = StatementIndex() if request.trace_errors else None
    surveys = [SurveyPlugin(options, settings.root, index)] if request.survey else []
    built, errors = run_build(sources, options, files, surveys)
    if index:
        errors = [trace(error, index, built.types) for error in errors]
    checked = Checked(tuple(errors), settings, warnings)
    return replace(checked, modules=surveys[0].modules()) if surveys else checked


def run_build(
    sources: list[BuildSource],
    options: Options,
    files: OverlaidFileSystem,
    plugins: Sequence[Plugin] = (),
) -> tuple[build.BuildResult, list[MypyError]]:
    batches: list[list[str]] = []

    def collect(file: str | None, messages: list[str], serious: bool) -> None:
        batches.append(messages)

    try:
        built = build.build(
            sources, options, None, collect, files, sys.stdout, sys.stderr, extra_plugins=plugins
        )
    except CompileError:
        blockers = next(filter(None, reversed(batches)), [])
        raise ParamspecLintError(f"mypy could not finish: {_explain(blockers)}") from None
    _builds.append(built)
    errors = filter(None, (_parse(line) for batch in batches for line in batch))
    return built, sorted(errors, key=lambda each: (each.path, each.line, each.column))


def _parse(line: str) -> MypyError | None:
    if not line.startswith("{"):
        return None
    fields = json.loads(line)
    if fields["severity"] != "error":
        return None
    return MypyError(
        path=shown_path(fields["file"]),
        line=max(fields["line"], 0),
        column=max(fields["column"], 0) + 1,
        code=fields["code"],
        message=fields["message"],
        notes=tuple((fields["hint"] or "").splitlines()),
    )


def _explain(lines: list[str]) -> str:
    causes = []
    for line in lines:
        if error := _parse(line):
            place = f"{error.path}:{error.line}" if error.line else error.path
            causes.append(f"{place}: {error.message}")
        elif not line.startswith("{") and ": note: " not in line:
            causes.append(line.removeprefix("paramspec-lint: ").replace("error: ", "", 1))
    return "\n  ".join(causes[:10])
