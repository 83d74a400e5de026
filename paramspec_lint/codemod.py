"""The fixes of `paramspec-fix`, as a command for `python -m libcst.tool codemod`."""

import argparse
import functools
import logging
import os
from typing import Any

import libcst as cst
from libcst.codemod import CodemodCommand, CodemodContext, SkipFile

from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.project.discovery import find_files, is_force_excluded
from paramspec_lint.project.settings import SettingsFinder
from paramspec_lint.source.disk import read_source
from paramspec_lint.source.text import SourceText
from paramspec_lint.workflows.running.batch import Batch
from paramspec_lint.workflows.running.job import Job, rewritten
from paramspec_lint.workflows.running.report import FileReport

_EXCLUDED = "Excluded from paramspec-fix."


class ParamSpecCommand(CodemodCommand):
    DESCRIPTION = "Rewrite decorators that hide signatures to ParamSpec or TypeVar form."

    @staticmethod
    def add_args(arg_parser: argparse.ArgumentParser) -> None:
        # The tool's formatter would touch lines that no fix does, and its processes would write
        # some files while others are still read. The analysis has processes of its own.
        arg_parser.set_defaults(no_format=True, jobs=1)
        arg_parser.add_argument(
            "--format",
            dest="no_format",
            action="store_false",
            default=True,
            help="Run the configured formatter on each file that changes.",
        )
        arg_parser.add_argument("paths", nargs="?", action=_ChooseFiles, help=argparse.SUPPRESS)

    def __init__(self, context: CodemodContext, paths: tuple[str, ...] = ()) -> None:
        """`paths` are those on the tool's command line. Without them, it fixes the given tree."""
        super().__init__(context)
        self._paths = paths

    def transform_module_impl(self, tree: cst.Module) -> cst.Module:
        name = self.context.filename
        if name and self._paths:
            content = read_source(name)
            report = _reports(self._paths).get(os.path.realpath(name))
        else:
            content = tree.bytes
            report = _report(name or "-", content)
        if report is None:
            raise SkipFile(_EXCLUDED)
        if report.error:
            raise ParamspecLintError(f"{report.path}: {report.error.message}")
        for finding in report.remaining:
            self.warn(f"{finding.path}:{finding.line}: left: {finding.reason or finding.message}")
        if report.edits:
            _, content = rewritten(report, content)
        return tree if tree.bytes == content else _printing_as(content)


class _ChooseFiles(argparse.Action):
    """The tool keeps its paths from a command, and what is excluded depends on them.

    In their place it gets our files, or it would parse all of `.venv` and fail on `._m.py`.
    """

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        namespace.paths = tuple(namespace.path)
        try:
            found = find_files(namespace.paths, SettingsFinder(), logging.getLogger().warning)
        except ParamspecLintError as error:
            parser.error(str(error))
        # The tool passes over a path that it cannot read, and crashes if none is left.
        for each in found:
            if each.path != "-" and not os.path.isfile(each.path):
                parser.error(f"{each.path}: {each.error or 'no such file'}")
        if not found:
            parser.exit(0, "warning: no Python file found, other than ignored or excluded ones\n")
        namespace.path = [each.path for each in found]


@functools.cache
def _reports(paths: tuple[str, ...]) -> dict[str, FileReport]:
    """All files at once, before the tool writes the first."""
    settings = SettingsFinder()
    reports = Batch().run_files(find_files(paths, settings), settings)
    return {os.path.realpath(report.path): report for report in reports}


def _report(name: str, content: bytes) -> FileReport | None:
    settings = SettingsFinder()
    if is_force_excluded(name, settings):
        return None
    options = settings.for_file(name).options_for(os.path.abspath(name))
    return Batch().run_jobs([Job(name, options, content)])[0]


def _printing_as(content: bytes) -> cst.Module:
    """libcst does not print every file back as it read it."""
    parsed = cst.parse_module(content)
    if parsed.bytes == content:
        return parsed

    class Verbatim(cst.Module):
        code = SourceText.decode(content).text
        bytes = content

    return Verbatim(parsed.body, parsed.header, parsed.footer, parsed.encoding)
