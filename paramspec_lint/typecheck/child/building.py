"""Run one mypy build, and write down what it found."""

import json
import pickle
import sys
from dataclasses import replace

from mypy import build
from mypy.errors import CompileError

from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.plugin.settings import read_settings
from paramspec_lint.typecheck.child.configuring import configure
from paramspec_lint.typecheck.child.overlay import OverlaidFileSystem
from paramspec_lint.typecheck.child.statement_index import StatementIndex
from paramspec_lint.typecheck.child.survey_plugin import SurveyPlugin
from paramspec_lint.typecheck.child.tracing import trace
from paramspec_lint.typecheck.results import Checked, Failed, MypyError, Request, shown_path


def answer(request_file: str, answer_file: str) -> None:
    sys.setrecursionlimit(2**14)  # As mypy's own command does.
    with open(request_file, "rb") as source:
        request: Request = pickle.load(source)
    result: Checked | Failed
    try:
        result = _build(request)
    except ParamspecLintError as error:
        result = Failed(str(error))
    with open(answer_file, "wb") as target:
        pickle.dump(result, target, protocol=4)


def _build(request: Request) -> Checked:
    files = OverlaidFileSystem(request.overlay)
    sources, options, warnings = configure(request, files)
    settings = read_settings(options.config_file)
    if not sources:  # The overlay hides them all.
        return Checked((), settings, warnings)
    index = StatementIndex() if request.trace_errors else None
    surveys = [SurveyPlugin(options, settings.root, index)] if request.survey else []
    lines: list[str] = []
    blockers: list[str] = []

    def collect(file: str | None, messages: list[str], serious: bool) -> None:
        blockers[:] = messages
        lines.extend(messages)

    try:
        built = build.build(
            sources, options, None, collect, files, sys.stdout, sys.stderr, extra_plugins=surveys
        )
    except CompileError:
        raise ParamspecLintError(f"mypy could not finish: {_explain(blockers or lines)}") from None
    errors = sorted(
        filter(None, map(_parse, lines)), key=lambda each: (each.path, each.line, each.column)
    )
    if index:
        errors = [trace(error, index, built.types) for error in errors]
    checked = Checked(tuple(errors), settings, warnings)
    return replace(checked, modules=surveys[0].modules()) if surveys else checked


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
