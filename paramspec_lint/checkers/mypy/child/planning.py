"""Decide which files mypy gets, under which names, and in how many builds.

What the user's configuration or command names is checked just as their mypy does it. Other files
are named as the project imports them. Two packages of one name take a build each.
"""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mypy import modulefinder
from mypy.find_sources import InvalidSourceList, create_source_list, keyfunc
from mypy.fscache import FileSystemCache
from mypy.modulefinder import BuildSource
from mypy.options import Options

from paramspec_lint.checkers.mypy.results import ProjectFolders, Request, shown_path
from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.project.locations import ENVIRONMENT_MARKS, is_within
from paramspec_lint.project.module_names import ImportLayout, ModuleSet, module_sets

PLUGIN = "paramspec_lint.mypy_plugin"
_ENDINGS = (".py", ".pyi")
_SKIPPED_BY_MYPY = ("__pycache__", "site-packages", "node_modules")
_BUILD_OUTPUT = ("build", "dist")


@dataclass(frozen=True)
class BuildPlan:
    sources: list[BuildSource]
    mypy_path: list[str]
    borrowed: Sequence[str] = ()
    """The folders of the workspace's other members, which are read only to resolve imports."""

    def only_borrows(self, path: str) -> bool:
        is_elsewhere = os.path.isabs(path) and any(is_within(path, f) for f in self.borrowed)
        return is_elsewhere and all(source.path != path for source in self.sources)


def plan_builds(
    request: Request, configured: list[BuildSource], options: Options, files: FileSystemCache
) -> list[BuildPlan]:
    project, lister = request.project, _Lister(request.project, options, files)
    named = request.paths
    if not named and not configured:
        named = (os.curdir,)
    wanted = {path for top in (*named, *request.also) for path in lister.named(top)}
    if not wanted and not configured and not request.overlay:
        cause = f"There are no .py[i] files in directory '{named[0]}'"
        raise ParamspecLintError(f"mypy could not finish: {cause}")
    bases = list(dict.fromkeys(each.base_dir for each in configured if each.base_dir))
    first = BuildPlan(configured, list(options.mypy_path))
    if request.paths and not request.whole_project:
        kept = [each for each in configured if _path(each) in wanted]
        first = BuildPlan(kept, options.mypy_path + bases)
    plans = []
    if first.sources:
        plans.append(first)
    if wanted := wanted.difference(map(_path, first.sources)):
        every = set(wanted)
        # A file's name must not depend on which other files were asked for.
        if project.is_marked:
            every.update(lister.under(project.root))
        sets = _module_sets(sorted(every), [*project.source_roots, *bases], lister)
        plans += filter(None, (_plan(each, wanted, project, options) for each in sets))
    return plans


def _path(source: BuildSource) -> str:
    return os.path.abspath(source.path) if source.path else ""


def _module_sets(paths: Sequence[str], roots: Sequence[str], lister: "_Lister") -> list[ModuleSet]:
    options, files = lister.options, lister.files
    searched, site_packages = modulefinder.get_search_dirs(options.python_executable)
    installed = {
        name.partition(".")[0]
        for folder in filter(os.path.isdir, site_packages)
        for name in os.listdir(folder)
    }
    if any(plugin.split(":")[0] == PLUGIN for plugin in options.plugins):
        # The baseline must hold for plain mypy, which finds other members as they are installed.
        roots = [r for r in roots if r not in searched or is_within(r, lister.project.root)]
    contents = dict.fromkeys(paths, b"")
    for path in paths:
        with contextlib.suppress(OSError):  # mypy says so, if it needs the file.
            contents[path] = files.read(path)
    names = None
    if options.explicit_package_bases or options.package_root or not options.namespace_packages:
        try:
            sources = create_source_list(paths, options, files)
        except InvalidSourceList as error:
            raise ParamspecLintError(f"mypy could not finish: {error}") from None
        names = {_path(each): (each.module, each.base_dir or os.getcwd()) for each in sources}
    layout = ImportLayout(
        lister.project.root, list(dict.fromkeys(roots)), lister.is_package, installed
    )
    return module_sets(contents, layout, names)


def _plan(
    modules: ModuleSet, wanted: set[str], project: ProjectFolders, options: Options
) -> BuildPlan | None:
    sources = [
        BuildSource(shown_path(path), name)
        for path, name in modules.names.items()
        if path in wanted
    ]
    if not sources:
        return None
    # mypy refuses one file under two names, so the second is a module that passes the first on.
    for alias, name in modules.aliases.items():
        if all(map(str.isidentifier, name.split("."))):
            sources.append(BuildSource(None, alias, f"from {name} import *  # type: ignore\n"))
    sources += [BuildSource(None, package, "pass\n") for package in sorted(modules.empty_packages)]
    _, site_packages = modulefinder.get_search_dirs(options.python_executable)
    allowed = [f for f in modules.search_path if not any(is_within(f, s) for s in site_packages)]
    borrowed = [root for root in project.source_roots if not is_within(root, project.root)]
    return BuildPlan(sources, options.mypy_path + allowed, borrowed)


class _Lister:
    """Lists what `mypy FOLDER` would, less environments and what a build has left behind."""

    def __init__(self, project: ProjectFolders, options: Options, files: FileSystemCache) -> None:
        self.project, self.options, self.files = project, options, files

    def is_package(self, folder: str) -> bool:
        return self._holds(folder, ("__init__.py", "__init__.pyi"))

    def named(self, path: str) -> list[str]:
        path = os.path.abspath(path)
        if self.files.isdir(path):
            return list(self.under(path))
        return list(filter(self.files.exists, [path]))

    def under(self, folder: str) -> Iterator[str]:
        try:
            names = sorted(self.files.listdir(folder), key=keyfunc)
        except PermissionError:
            raise ParamspecLintError(
                f"{shown_path(folder)}: cannot list: permission denied"
            ) from None
        taken = set()  # A package comes before a stub of its name, and that before a module.
        for name in names:
            path, (stem, ending) = os.path.join(folder, name), os.path.splitext(name)
            if self._is_skipped_by_mypy(path, name):
                continue
            if self.files.isdir(path):
                if not self._is_no_source(path, folder) and (inside := list(self.under(path))):
                    taken.add(name)
                    yield from inside
            elif ending in _ENDINGS and stem not in taken and self.files.isfile(path):
                taken.add(stem)
                yield path

    def _is_skipped_by_mypy(self, path: str, name: str) -> bool:
        if name in _SKIPPED_BY_MYPY or name.startswith("."):
            return True
        if modulefinder.matches_exclude(path, self.options.exclude, self.files, False):
            return True
        heeds_git = getattr(self.options, "exclude_gitignore", False)
        return heeds_git and modulefinder.matches_gitignore(path, self.files, False)

    def _is_no_source(self, folder: str, parent: str) -> bool:
        is_loop = os.path.islink(folder) and is_within(parent, folder)
        if is_loop or self._holds(folder, ENVIRONMENT_MARKS):
            return True
        # Generated code that is part of a package is checked with it, though git ignores it.
        if self.is_package(folder) or self.is_package(parent):
            return False
        is_output = os.path.basename(folder) in _BUILD_OUTPUT and self._holds(folder, ("lib",))
        return is_output or folder in self.project.ignored

    def _holds(self, folder: str, names: Sequence[str]) -> bool:
        return any(self.files.exists(os.path.join(folder, name)) for name in names)
