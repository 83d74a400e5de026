"""Run one mypy build, and name the suspects for each error that is new."""

import functools
import os
import pickle
import sys
from dataclasses import replace
from typing import NoReturn

from mypy import build
from mypy.errors import CompileError
from mypy.find_sources import InvalidSourceList
from mypy.options import Options

from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.typecheck.child.building import _explain, _parse
from paramspec_lint.typecheck.child.configuring import configure
from paramspec_lint.typecheck.child.overlay import OverlaidFileSystem
from paramspec_lint.typecheck.results import Failed
from paramspec_lint.verify.child.suspects import Detective
from paramspec_lint.verify.facts import UNUSED_IGNORE, NewError, Trial, TrialResult, canonical
from paramspec_lint.verify.matching import added_errors


def answer(trial_file: str, answer_file: str) -> NoReturn:
    sys.setrecursionlimit(2**14)  # As mypy's own command does.
    with open(trial_file, "rb") as source:
        trial: Trial = pickle.load(source)
    result: TrialResult | Failed
    try:
        built, lines, warnings = _build(trial)
        result = _judge(trial, built, lines, warnings)
    except ParamspecLintError as error:
        result = Failed(str(error))
    with open(answer_file, "wb") as target:
        pickle.dump(result, target, protocol=4)
    os._exit(0)  # Freeing mypy's objects one by one takes seconds.


def _build(trial: Trial) -> tuple[build.BuildResult, list[str], tuple[str, ...]]:
    files = OverlaidFileSystem(trial.request.overlay)
    try:
        sources, options, warnings = configure(trial.request, files)
    except InvalidSourceList as error:
        raise ParamspecLintError(f"mypy could not finish: {error}") from None
    # Neither setting is part of the cache's key.
    options.export_types = options.preserve_asts = bool(trial.spans)
    if trial.finds_unused_ignores:
        _warn_of_unused_ignores(options)
    batches: list[list[str]] = []

    def collect(file: str | None, messages: list[str], serious: bool) -> None:
        batches.append(messages)

    try:
        built = build.build(sources, options, None, collect, files, sys.stdout, sys.stderr)
    except CompileError:
        blockers = next(filter(None, reversed(batches)), [])
        raise ParamspecLintError(f"mypy could not finish: {_explain(blockers)}") from None
    return built, [line for batch in batches for line in batch], warnings


def _warn_of_unused_ignores(options: Options) -> None:
    options.warn_unused_ignores = True
    options.disabled_error_codes = {
        code for code in options.disabled_error_codes if code.code != UNUSED_IGNORE
    }
    for section in options.per_module_options.values():
        section.pop("warn_unused_ignores", None)
    options.build_per_module_cache()


def _judge(
    trial: Trial, built: build.BuildResult, lines: list[str], warnings: tuple[str, ...]
) -> TrialResult:
    name = functools.cache(canonical)
    errors = [replace(error, path=name(error.path)) for error in filter(None, map(_parse, lines))]
    errors.sort(key=lambda error: (error.path, error.line, error.column))
    fresh = added_errors(trial.before, errors, trial.edits)
    checked = frozenset(
        name(state.path)
        for state in built.graph.values()
        if state.path and not (state.ignore_all or state.options.ignore_errors)
    )
    if not (fresh and trial.spans):
        return TrialResult(tuple(NewError(each, None, {}) for each in fresh), checked, warnings)
    detective = Detective(built, trial.spans)
    return TrialResult(tuple(map(detective.examine, fresh)), checked, warnings)
