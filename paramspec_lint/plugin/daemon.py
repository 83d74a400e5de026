"""Make `dmypy` recheck what it would not know to be affected."""

import gc
from collections.abc import Callable, Iterable, Iterator

from mypy.checker import TypeChecker
from mypy.types import Instance, Type, get_proper_type


def depend_on_call_methods(types: Iterable[Type], checker: TypeChecker) -> None:
    """A decorator may return an object whose `__call__` changes, though nothing calls it here."""
    if not checker.options.fine_grained_incremental:
        return
    for typ in map(get_proper_type, types):
        for info in typ.type.mro if isinstance(typ, Instance) else ():
            for method in ("__call__", "__get__"):
                targets = checker.tree.plugin_deps.setdefault(f"<{info.fullname}.{method}>", set())
                targets.add(checker.tscope.current_target())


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
