"""The public Python API: source in, source and findings out."""

import os
from dataclasses import dataclass, replace
from typing import AnyStr, Generic

from paramspec_lint.analysis.code.modules import Trees
from paramspec_lint.errors import ParamspecLintError, SourceError
from paramspec_lint.index.index import Index
from paramspec_lint.index.locating import Locator
from paramspec_lint.index.store import Record, Store
from paramspec_lint.model.findings import Finding
from paramspec_lint.model.options import DEFAULT_LINE_LENGTH, Options
from paramspec_lint.project.backport import backport_problem
from paramspec_lint.project.extent import Extents
from paramspec_lint.project.setting_values import parse_target_version, parse_wrapper_annotations
from paramspec_lint.project.settings import root_of
from paramspec_lint.source.text import SourceText
from paramspec_lint.workflows.running.pipeline import process

_NOWHERE = os.path.join(os.devnull, "source.py")
_records: dict[str, Record] = {}
"""Kept between calls, so that a project is parsed once."""


@dataclass(frozen=True)
class FixResult(Generic[AnyStr]):
    source: AnyStr
    """The rewritten source, which is the input if nothing could be fixed."""
    fixed: tuple[Finding, ...]
    """What was fixed, at the lines of the input."""
    findings: tuple[Finding, ...]
    """What was left, at the lines of `source`."""


def fix_source(
    source: AnyStr,
    *,
    filename: str | os.PathLike[str] | None = None,
    target_version: str = "3.10",
    line_length: int = DEFAULT_LINE_LENGTH,
    wrapper_annotations: str = "paramspec",
    unsafe_fixes: bool = False,
) -> FixResult[AnyStr]:
    """Do what `paramspec-fix` does to one module, without writing or reading any settings.

    The project around `filename`, if that is given, is read. Raises `ParamspecLintError`.
    """
    options = Options(
        target_version=parse_target_version(target_version),
        line_length=line_length,
        wrapper_annotations=parse_wrapper_annotations(wrapper_annotations),
        unsafe_fixes=unsafe_fixes,
    )
    name, path = "<source>", _NOWHERE
    if filename:
        name, path = os.fspath(filename), os.path.realpath(filename)
        problem = backport_problem(root_of(os.path.dirname(path)), options.target_version)
        options = replace(options, backport_problem=problem)
    try:
        text = _text_of(source)
        index = _index_around(path).with_source(path, text)
        report = process(text, name, path, options, index, Trees())
    except (SourceError, UnicodeEncodeError) as error:
        raise ParamspecLintError(f"{name}: {error}") from error
    new = text.edited(report.edits).raw
    if isinstance(source, bytes):
        return FixResult(new, report.fixed, report.remaining)
    return FixResult(new.decode(), report.fixed, report.remaining)


def _index_around(path: str) -> Index:
    if path == _NOWHERE:
        return Index(Store({}), Locator((), ()), ())
    extent = Extents().of(path, root_of(os.path.dirname(path)))
    store = Store(_records)
    _records.update({file: store.record(file) for file in extent.indexed})
    return Index.of(extent, store)


def _text_of(source: str | bytes) -> SourceText:
    if isinstance(source, bytes):
        return SourceText.decode(source)
    if source.startswith("\ufeff"):
        return SourceText(source[1:], "utf-8-sig")
    return SourceText(source)
