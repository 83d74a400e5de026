"""The order in which workers take files, chosen so that few are parsed twice."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field


@dataclass
class Route:
    """One worker's way through the files."""

    position: int
    imported: list[str] = field(default_factory=list)


class Schedule:
    def __init__(self, paths: Sequence[str]) -> None:
        self._count = len(paths)
        self._waiting = set(range(self._count))
        self._index_of = {os.path.abspath(path): index for index, path in enumerate(paths)}

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def route(self, share: float) -> Route:
        """Neighbours import the same files, so each worker starts in its own part of the list."""
        return Route(int(share * self._count))

    def take(self, route: Route, just_read: Iterable[str] = ()) -> int:
        """A file whose tree the worker still holds from an import, or else its next one."""
        route.imported += just_read
        while route.imported:
            index = self._index_of.get(route.imported.pop(), -1)
            if index in self._waiting:
                break
        else:
            while route.position not in self._waiting:
                route.position = (route.position + 1) % self._count
            index = route.position
        self._waiting.remove(index)
        return index
