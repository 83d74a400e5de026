"""The imports that mypy could not find, which turn what comes from them into `Any`."""

import os
from collections.abc import Collection, Mapping

from mypy.build import BuildResult
from mypy.modulefinder import ModuleNotFoundReason

from paramspec_lint.checkers.mypy.results import shown_path

_SHOWN = 5


def unresolved_imports(built: BuildResult, paths: Collection[str]) -> dict[str, str]:
    """For each module that is imported in these files and is not installed, one such place.

    A package that is there and has no types is not among them: its `Any` is what users get.
    """
    finder = built.manager.find_module_cache
    places: dict[str, str] = {}
    for state in built.graph.values():
        if not state.path or shown_path(state.path) not in paths:
            continue
        for module in state.suppressed:
            reason = finder.find_module(module)
            if isinstance(reason, str) or reason is ModuleNotFoundReason.FOUND_WITHOUT_TYPE_HINTS:
                continue
            top = module.partition(".")[0]
            lacks_stubs = reason is ModuleNotFoundReason.APPROVED_STUBS_NOT_INSTALLED
            if lacks_stubs and _is_installed(top, built.manager.search_paths.package_path):
                continue
            if (line := state.dep_line_map.get(module)) and module not in (state.ancestors or ()):
                name = module if top in built.graph else top
                places.setdefault(name, f"{shown_path(state.path)}:{line}")
    return places


def unresolved_warnings(places: Mapping[str, str]) -> tuple[str, ...]:
    if not places:
        return ()
    names = sorted(places)
    listed = ", ".join([f"`{names[0]}` ({places[names[0]]})", *(f"`{n}`" for n in names[1:_SHOWN])])
    more = f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else ""
    return (
        f"unresolved imports: {listed}{more}. What comes from them is `Any`, so results may be "
        "wrong; install them, or name the project's environment with --python",
    )


def _is_installed(name: str, folders: Collection[str]) -> bool:
    paths = (os.path.join(folder, name + ending) for folder in folders for ending in ("", ".py"))
    return any(map(os.path.exists, paths))
