"""Run mypy's builds, and write down what they found."""

import json
import os
import re
import sys
from collections.abc import Iterable, Sequence

from mypy import build
from mypy.errors import CompileError
from mypy.modulefinder import BuildSource
from mypy.options import Options
from mypy.plugin import Plugin, ReportConfigContext

from paramspec_lint.baseline.observations import SurveyedModule
from paramspec_lint.checkers.mypy.child.configuring import configure
from paramspec_lint.checkers.mypy.child.overlay import OverlaidFileSystem
from paramspec_lint.checkers.mypy.child.planning import BuildPlan
from paramspec_lint.checkers.mypy.child.statement_index import StatementIndex
from paramspec_lint.checkers.mypy.child.survey_plugin import SurveyPlugin
from paramspec_lint.checkers.mypy.child.tracing import trace
from paramspec_lint.checkers.mypy.child.unresolved import unresolved_imports, unresolved_warnings
from paramspec_lint.checkers.mypy.results import Checked, MypyError, Request, shown_path
from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.plugin.marker_plugin import start_restoring
from paramspec_lint.plugin.settings import read_settings
from paramspec_lint.project.locations import is_installed, is_standard_library

_IMPORT_ERROR = re.compile(r"\bimport-(?:not-found|untyped)\b")
# Keeps the last build alive until the process exits, which is quicker than freeing it.
_latest: list[build.BuildResult] = []


def answer(request: Request) -> Checked:
    files = OverlaidFileSystem(request.overlay)
    plans, options, warnings = configure(request, files)
    settings = read_settings(options.config_file)
    builds = Builds(options, files)
    errors: list[MypyError] = []
    modules: dict[str, SurveyedModule] = {}
    run = os.urandom(8).hex()
    for number, plan in enumerate(plans):
        index = StatementIndex() if request.trace_errors else None
        # Tracing needs the trees of all that a build imports, so it takes nothing from the last.
        key = f"{run}-{number}" if index else run
        surveys = [SurveyPlugin(options, settings.root, index, key)] if request.survey else []
        options.mypy_path = plan.mypy_path
        if surveys and settings.restore_types:
            surveys[0].restoration = start_restoring(options, request.overlay)
        elif surveys and request.count_restorable:
            surveys[0].rehearsal = start_restoring(options, request.overlay)
        built, found = builds.run(plan, surveys)
        errors += [trace(error, index, built.types) for error in found] if index else found
        for module in surveys[0].modules() if surveys else ():
            is_new = module.path not in modules or not modules[module.path].reported
            if is_new and not plan.only_borrows(module.path):
                modules[module.path] = module
    surveyed = tuple(modules[path] for path in sorted(modules))
    return Checked(_in_order(errors), settings, warnings + builds.warnings, surveyed)


class Builds:
    """A file that several builds read belongs to the first one that reports on it."""

    def __init__(self, options: Options, files: OverlaidFileSystem) -> None:
        self._options, self._files = options, files
        self._cache_guard = _CacheGuard(options)
        self._reported: set[str] = set()
        self._unresolved: dict[str, str] = {}

    @property
    def warnings(self) -> tuple[str, ...]:
        return unresolved_warnings(self._unresolved)

    def run(
        self, plan: BuildPlan, plugins: Sequence[Plugin] = ()
    ) -> tuple[build.BuildResult, list[MypyError]]:
        self._options.mypy_path = plan.mypy_path
        built, errors = _build(
            plan.sources, self._options, self._files, [*plugins, self._cache_guard]
        )
        self._cache_guard.note_build(built)
        errors = [error for error in errors if error.path not in self._reported]
        paths = (each.path for each in built.graph.values() if each.path and not each.ignore_all)
        fresh = set(map(shown_path, paths)) - self._reported
        self._unresolved = unresolved_imports(built, fresh) | self._unresolved
        self._reported |= fresh
        return built, errors


class _CacheGuard(Plugin):
    """Has the project's files rechecked that only a later build reads.

    Older mypy would trust their cache though the first build has just changed what they import.
    """

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._in_first_build: set[str] | None = None
        self._run = os.urandom(8).hex()

    def note_build(self, built: build.BuildResult) -> None:
        if self._in_first_build is None:
            self._in_first_build = {each.abspath for each in built.graph.values() if each.abspath}

    def report_config_data(self, ctx: ReportConfigContext) -> str | None:
        path = os.path.abspath(ctx.path)
        if self._in_first_build is None or path in self._in_first_build:
            return None
        if is_standard_library(path) or is_installed(path, os.sep):
            return None
        return f"{self._run} {path!a}"


def _in_order(errors: Iterable[MypyError]) -> tuple[MypyError, ...]:
    return tuple(sorted(errors, key=lambda each: (each.path, each.line, each.column)))


def _build(
    sources: list[BuildSource],
    options: Options,
    files: OverlaidFileSystem,
    plugins: Sequence[Plugin],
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
    _latest[:] = [built]
    errors = filter(None, (_parse(line) for batch in batches for line in batch))
    return built, list(_in_order(errors))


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
        if _IMPORT_ERROR.search(line):
            continue  # These come along with the cause, and stop nothing.
        if error := _parse(line):
            place = f"{error.path}:{error.line}" if error.line else error.path
            causes.append(f"{place}: {error.message}")
        elif not line.startswith("{") and ": note: " not in line:
            causes.append(line.removeprefix("paramspec-lint: ").replace("error: ", "", 1))
    return "\n  ".join(causes[:10])
