"""Make `dmypy` recheck what it would not know to be affected."""

import functools
import gc
from collections.abc import Callable, Iterable, Iterator

from mypy.build import BuildManager
from mypy.checker import TypeChecker
from mypy.errors import Errors
from mypy.types import Instance, Type, get_proper_type


def depend_on(checker: TypeChecker, *fullnames: str) -> None:
    """Say that the code being checked rests on definitions which it never names."""
    if not (checker.options.fine_grained_incremental or checker.options.cache_fine_grained):
        return
    # A module's `plugin_deps` would do, but are not read when one function is rechecked.
    manager = _manager_with(checker.errors)
    triggers = manager.fg_deps if manager else checker.tree.plugin_deps
    for name in fullnames:
        triggers.setdefault(f"<{name}>", set()).add(checker.tscope.current_target())


@functools.lru_cache(maxsize=1)
def _manager_with(errors: Errors) -> BuildManager | None:
    return next((each for each in gc.get_referrers(errors) if type(each) is BuildManager), None)


def depend_on_call_methods(types: Iterable[Type], checker: TypeChecker) -> None:
    """A decorator may return an object whose `__call__` changes, though nothing calls it here."""
    for typ in map(get_proper_type, types):
        if isinstance(typ, Instance):
            for info in typ.type.mro:
                depend_on(checker, f"{info.fullname}.__call__", f"{info.fullname}.__get__")


def before_each_check(stale_files: Callable[[Iterable[str]], Iterable[str]]) -> bool:
    """Have the daemon recheck the files that `stale_files` picks. False if that cannot be done.

    The daemon calls no plugin until a source file changes, and a baseline is not one. But it
    starts each check by going over the set of files that it watches.
    """
    from mypy.fswatcher import FileSystemWatcher

    watchers = [each for each in gc.get_objects() if type(each) is FileSystemWatcher]
    watchers = [each for each in watchers if type(getattr(each, "_paths", None)) is set]
    for watcher in watchers:

        class WatchedPaths(set[str]):
            owner = watcher

            def __iter__(self) -> Iterator[str]:
                paths = list(super().__iter__())
                for path in stale_files(paths):
                    self.owner._file_data[path] = None
                return iter(paths)

        watcher._paths = WatchedPaths(watcher._paths)
    return bool(watchers)
