"""Run one mypy build, and name the suspects for each error that is new."""

import functools
from dataclasses import replace

from mypy import build
from mypy.options import Options

from paramspec_lint.checkers.diagnostics import Diagnostic
from paramspec_lint.checkers.error_matching import new_errors
from paramspec_lint.checkers.mypy.child.building import Builds
from paramspec_lint.checkers.mypy.child.configuring import configure
from paramspec_lint.checkers.mypy.child.overlay import OverlaidFileSystem
from paramspec_lint.checkers.mypy.child.suspects import SuspectFinder
from paramspec_lint.checkers.mypy.results import MypyError
from paramspec_lint.checkers.mypy.trial_messages import Trial, TrialResult
from paramspec_lint.checkers.trials import NewError, canonical

_UNUSED_IGNORE = "unused-ignore"


def answer(trial: Trial) -> TrialResult:
    files = OverlaidFileSystem(trial.request.overlay)
    plans, options, warnings = configure(trial.request, files)
    # Neither setting is part of the cache's key.
    options.export_types = options.preserve_asts = bool(trial.spans)
    if trial.finds_unused_ignores:
        _warn_of_unused_ignores(options)
    if any(code.code == "arg-type" for code in options.disabled_error_codes):
        warnings = (*warnings, "`arg-type` is disabled, which hides most errors that fixes reveal")
    builds = Builds(options, files)
    results = [_judge(trial, *builds.run(plan), ()) for plan in plans]
    errors = tuple(error for result in results for error in result.errors)
    checked = frozenset(path for result in results for path in result.checked_files)
    return TrialResult(errors, checked, warnings + builds.warnings)


def _warn_of_unused_ignores(options: Options) -> None:
    options.warn_unused_ignores = True
    options.disabled_error_codes = {
        code for code in options.disabled_error_codes if code.code != _UNUSED_IGNORE
    }
    for section in options.per_module_options.values():
        section.pop("warn_unused_ignores", None)
    options.build_per_module_cache()


def _judge(
    trial: Trial, built: build.BuildResult, found: list[MypyError], warnings: tuple[str, ...]
) -> TrialResult:
    name = functools.cache(canonical)
    errors = [_diagnostic(error, name(error.path)) for error in found]
    errors.sort(key=lambda error: (error.path, error.line, error.column))
    fresh = new_errors(trial.before, errors, trial.edits)
    checked = frozenset(
        name(state.path)
        for state in built.graph.values()
        if state.path and not (state.ignore_all or state.options.ignore_errors)
    )
    if not (fresh and trial.spans):
        return TrialResult(tuple(NewError(each, None, {}) for each in fresh), checked, warnings)
    finder = SuspectFinder(built, trial.spans)
    return TrialResult(tuple(map(finder.examine, fresh)), checked, warnings)


def _diagnostic(error: MypyError, path: str) -> Diagnostic:
    found = Diagnostic(path, error.line, error.column, error.code, error.message, error.notes)
    return replace(found, is_unused_ignore=error.code == _UNUSED_IGNORE)
