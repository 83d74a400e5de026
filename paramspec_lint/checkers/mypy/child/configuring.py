"""Read the project's mypy configuration, and override only how results are delivered."""

import contextlib
import importlib.machinery
import io
import os
import sys
from collections.abc import Sequence
from types import ModuleType

from mypy import defaults
from mypy.fscache import FileSystemCache
from mypy.main import process_options
from mypy.modulefinder import BuildSource, get_search_dirs
from mypy.options import Options

from paramspec_lint.checkers.mypy.child.overlay import OverlaidFileSystem
from paramspec_lint.checkers.mypy.child.planning import PLUGIN, BuildPlan, plan_builds
from paramspec_lint.checkers.mypy.results import Request
from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.plugin import codes as codes  # mypy must know them to read the configuration.
from paramspec_lint.plugin.compat import check_in_this_process


def configure(
    request: Request, files: FileSystemCache
) -> tuple[list[BuildPlan], Options, tuple[str, ...]]:
    """Return the builds to run, their options, and what mypy had to say about its configuration."""
    configured, options, said = _configured(request, files)
    files.set_package_root(options.package_root)
    plans = plan_builds(request, configured, options, files)
    others = [each for each in options.plugins if each.split(":")[0] != PLUGIN]
    if request.survey:
        options.plugins = others
    if others:
        sys.meta_path.append(_PluginImports(options))
    check_in_this_process(options)
    options.cache_dir, options.incremental = request.cache, True
    options.output, options.pretty, options.show_error_context = "json", False, False
    options.many_errors_threshold = -1
    options.report_dirs = {}
    options.verbosity = 0
    options.pdb = False
    options.show_traceback = True
    return plans, options, tuple(said.splitlines())


def _configured(request: Request, files: FileSystemCache) -> tuple[list[BuildSource], Options, str]:
    """Return the files that the user's command or configuration names, if any."""
    # mypy stops at a folder with no sources, so hidden files are listed first and dropped after.
    shown = OverlaidFileSystem({p: text for p, text in request.overlay.items() if text is not None})
    for path in request.paths:
        if not path or not shown.exists(path):
            raise ParamspecLintError(f"{path}: no such file or directory")
    arguments = list(request.arguments)
    # As a flag, since mypy may copy its options for each section while it reads the arguments.
    if request.python_version:
        major, minor = max(request.python_version, defaults.PYTHON3_VERSION_MIN)
        arguments.insert(0, f"--python-version={major}.{minor}")
    listed, options, said = _process(arguments, shown)
    sources = [
        source
        for source in listed
        if not source.path or files.exists(source.path) or not os.path.exists(source.path)
    ]
    return sources, options, said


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


class _PluginImports:
    """Finds the project's plugins and their imports where its own `python -m mypy` would."""

    def __init__(self, options: Options) -> None:
        self._folders = [os.getcwd(), *get_search_dirs(options.python_executable)[0]]

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None, /
    ) -> importlib.machinery.ModuleSpec | None:
        if path:
            return None
        return importlib.machinery.PathFinder.find_spec(name, self._folders)
