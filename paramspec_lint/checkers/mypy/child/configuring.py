"""Read the project's mypy configuration, and override only how results are delivered."""

import contextlib
import importlib.machinery
import io
import os
import sys
from collections.abc import Sequence
from types import ModuleType

from mypy.find_sources import create_source_list
from mypy.fscache import FileSystemCache
from mypy.main import process_options
from mypy.modulefinder import BuildSource
from mypy.options import Options

from paramspec_lint.checkers.mypy.child.overlay import OverlaidFileSystem
from paramspec_lint.checkers.mypy.plugin import (
    codes as codes,  # mypy must know them to read the configuration.
)
from paramspec_lint.checkers.mypy.plugin.compat import check_in_this_process
from paramspec_lint.checkers.mypy.results import Request
from paramspec_lint.errors import ParamspecLintError

_PLUGIN = "paramspec_lint.mypy_plugin"


def configure(
    request: Request, files: FileSystemCache
) -> tuple[list[BuildSource], Options, tuple[str, ...]]:
    """The files to check, the options, and what mypy had to say about its configuration."""
    sources, options, said = _sources(request, files)
    files.set_package_root(options.package_root)
    if request.survey:
        options.plugins = [each for each in options.plugins if each.split(":")[0] != _PLUGIN]
    sys.meta_path.append(_LocalPlugins(options.plugins))
    check_in_this_process(options)
    options.cache_dir, options.incremental = request.cache, True
    options.output, options.pretty, options.show_error_context = "json", False, False
    options.many_errors_threshold = -1
    options.report_dirs = {}
    options.verbosity = 0
    options.pdb = False
    options.show_traceback = True
    options.export_types = request.trace_errors
    return sources, options, tuple(said.splitlines())


def _sources(request: Request, files: FileSystemCache) -> tuple[list[BuildSource], Options, str]:
    # mypy stops at a folder with no sources, so hidden files are listed first and dropped after.
    shown = {path: content for path, content in request.overlay.items() if content is not None}
    listed, options, said = _listed(request, OverlaidFileSystem(shown))
    sources = [
        source
        for source in listed
        if not source.path or files.exists(source.path) or not os.path.exists(source.path)
    ]
    return _merged(sources, create_source_list(request.also, options, files)), options, said


def _listed(request: Request, files: FileSystemCache) -> tuple[list[BuildSource], Options, str]:
    for path in request.paths:
        if not path or not files.exists(path):
            raise ParamspecLintError(f"{path}: no such file or directory")
    # A leading dash or `@` would be read as a flag.
    paths = [os.path.join(os.curdir, path) if path[0] in "-@" else path for path in request.paths]
    if paths and not request.whole_project:
        return _process([*request.arguments, *paths], files)
    configured, options, said = _process(request.arguments, files)
    if configured and not paths:
        return configured, options, said
    named, options, said = _process([*request.arguments, *(paths or [os.curdir])], files)
    return _merged(configured, named), options, said


def _merged(sources: list[BuildSource], more: list[BuildSource]) -> list[BuildSource]:
    modules = {source.module for source in sources}
    paths = {os.path.abspath(source.path) for source in sources if source.path}
    return sources + [
        source
        for source in more
        if source.module not in modules and os.path.abspath(source.path or "") not in paths
    ]


def _process(
    arguments: Sequence[str], files: FileSystemCache
) -> tuple[list[BuildSource], Options, str]:
    said = io.StringIO()
    try:
        with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
            sources, options = process_options(
                list(arguments), said, said, require_targets=False, fscache=files
            )
    except SystemExit:
        cause = (said.getvalue().strip().splitlines() or ["it gave no reason"])[-1]
        cause = cause.removeprefix("mypy: ").removeprefix("error: ")
        raise ParamspecLintError(f"mypy could not finish: {cause}") from None
    return sources, options, said.getvalue()


class _LocalPlugins:
    """Find configured plugins in the working directory, as `python -m mypy` would, and no more."""

    def __init__(self, plugins: Sequence[str]) -> None:
        self._packages = {plugin.split(":")[0].split(".")[0] for plugin in plugins}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None, /
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in self._packages:
            return None
        return importlib.machinery.PathFinder.find_spec(name, [os.getcwd()])
