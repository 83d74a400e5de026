"""Find the imports that mypy could not follow, which turn what comes from them into `Any`."""

from collections.abc import Collection, Mapping

from mypy.build import BuildResult
from mypy.modulefinder import ModuleNotFoundReason

from paramspec_lint.checkers.mypy.results import Absence, Unresolved, shown_path
from paramspec_lint.project.locations import has_any

_SHOWN = 5


def unresolved_imports(built: BuildResult, paths: Collection[str]) -> dict[str, Unresolved]:
    """Return the modules that these files import in vain, each with one such place."""
    found: dict[str, Unresolved] = {}
    for state in built.graph.values():
        if not state.path or shown_path(state.path) not in paths:
            continue
        for module in state.suppressed:
            top, line = module.partition(".")[0], state.dep_line_map.get(module)
            if line and module not in (state.ancestors or ()):
                place = f"{shown_path(state.path)}:{line}"
                name = module if top in built.graph else top
                found.setdefault(name, Unresolved(_absence(module, built), place))
    return found


def _absence(module: str, built: BuildResult) -> Absence:
    top, folders = module.partition(".")[0], built.manager.search_paths.package_path
    match built.manager.find_module_cache.find_module(module):
        case str():
            return Absence.SKIPPED
        case ModuleNotFoundReason.FOUND_WITHOUT_TYPE_HINTS:
            return Absence.UNTYPED
        case ModuleNotFoundReason.APPROVED_STUBS_NOT_INSTALLED:
            if any(has_any(folder, top, f"{top}.py") for folder in folders):
                return Absence.UNTYPED
    return Absence.MISSING


def unresolved_warnings(imports: Mapping[str, Unresolved]) -> tuple[str, ...]:
    """A package that is there and has no types is no cause: its `Any` is what users get."""
    names = sorted(name for name, each in imports.items() if each.why is Absence.MISSING)
    if not names:
        return ()
    listed = f"`{names[0]}` ({imports[names[0]].place})"
    listed += "".join(f", `{name}`" for name in names[1:_SHOWN])
    if len(names) > _SHOWN:
        listed += f" and {len(names) - _SHOWN:,} more"
    return (
        f"unresolved imports: {listed}. What comes from them is `Any`, so results may be "
        "wrong; install them, or name the project's environment with --python",
    )
