"""Run mypy's builds, and write down what they found."""

import contextlib
import json
import os
import re
import sys
from collections.abc import Sequence

from mypy import build
from mypy.errors import CompileError
from mypy.modulefinder import BuildSource
from mypy.options import Options
from mypy.plugin import Plugin, ReportConfigContext

from paramspec_lint.baseline.observations import SurveyedModule
from paramspec_lint.checkers.diagnostics import Diagnostic, in_order
from paramspec_lint.checkers.mypy.child.configuring import configure
from paramspec_lint.checkers.mypy.child.overlay import OverlaidFileSystem
from paramspec_lint.checkers.mypy.child.survey_cache import SurveyCache
from paramspec_lint.checkers.mypy.child.survey_plugin import SurveyPlugin
from paramspec_lint.checkers.mypy.child.unresolved import unresolved_imports, unresolved_warnings
from paramspec_lint.checkers.mypy.results import Checked, Request, Unresolved, shown_path
from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.plugin.marker_plugin import start_restoring
from paramspec_lint.plugin.settings import read_settings
from paramspec_lint.project.locations import is_installed, is_standard_library

_IMPORT_ERROR = re.compile(r"\bimport-(?:not-found|untyped)\b")
# Keeps the last build alive until the process exits, which is quicker than freeing it.
_latest: list[build.BuildResult] = []


def answer(request: Request) -> Checked:
    if not request.survey:
        return _check(request, None)
    with contextlib.closing(SurveyCache(request.cache)) as surveyed:
        return _check(request, surveyed)


def _check(request: Request, surveyed: SurveyCache | None) -> Checked:
    files = OverlaidFileSystem(request.overlay)
    plans, options, warnings = configure(request, files)
    settings, guard = read_settings(options.config_file), _CacheGuard(options)
    inputs = {options.config_file, options.python_executable}
    errors: list[Diagnostic] = []
    modules: dict[str, SurveyedModule] = {}
    unresolved: dict[str, Unresolved] = {}
    read: dict[str, bool] = {}
    # A file that several builds read belongs to the first one that reports on it.
    reported: set[str] = set()
    for plan in plans:
        options.mypy_path = plan.mypy_path
        survey = surveyed and SurveyPlugin(options, settings, files, surveyed)
        plugins: list[Plugin] = [guard]
        if survey:
            plugins.insert(0, survey)
            if settings.restore_types:
                survey.restoration = start_restoring(options, settings, request.overlay)
            if request.count_restorable:
                survey.rehearsal = survey.restoration or start_restoring(
                    options, settings, request.overlay
                )
        built, found = _build(plan.sources, options, files, plugins)
        guard.note_build(built)
        errors += [error for error in found if error.path not in reported]
        states = {shown_path(each.path): each for each in built.graph.values() if each.path}
        fresh = {path for path, state in states.items() if not state.ignore_all} - reported
        unresolved = unresolved_imports(built, fresh) | unresolved
        reported |= fresh
        inputs.update(states, built.manager.search_paths.package_path)
        for path in filter(_is_in_project, states):
            is_checked = path in fresh and not states[path].options.ignore_errors
            read[path] = read.get(path) or is_checked
        for module in survey.modules(built) if survey else ():
            is_new = module.path not in modules or not modules[module.path].reported
            if is_new and not plan.only_borrows(module.path):
                modules[module.path] = module
    # mypy itself and its plugins are among the modules that this process has loaded.
    inputs.update(getattr(module, "__file__", None) for module in list(sys.modules.values()))
    return Checked(
        errors=in_order(errors),
        settings=settings,
        warnings=warnings + unresolved_warnings(unresolved),
        files=read,
        disabled_codes=frozenset(code.code for code in options.disabled_error_codes),
        modules=tuple(modules[path] for path in sorted(modules)),
        unresolved=unresolved,
        inputs=frozenset(os.path.abspath(path) for path in inputs if isinstance(path, str)),
    )


def _is_in_project(path: str) -> bool:
    return not is_standard_library(path) and not is_installed(path, os.getcwd())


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


def _build(
    sources: list[BuildSource],
    options: Options,
    files: OverlaidFileSystem,
    plugins: Sequence[Plugin],
) -> tuple[build.BuildResult, list[Diagnostic]]:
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
    return built, list(errors)


def _parse(line: str) -> Diagnostic | None:
    if not line.startswith("{"):
        return None
    fields = json.loads(line)
    if fields["severity"] != "error":
        return None
    return Diagnostic(
        path=shown_path(fields["file"]),
        line=max(fields["line"], 0),
        column=max(fields["column"], 0) + 1,
        code=fields["code"],
        message=fields["message"],
        notes=tuple((fields["hint"] or "").splitlines()),
        is_unused_ignore=fields["code"] == "unused-ignore",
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
