"""Search graphs that may have circles."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeVar

_Node = TypeVar("_Node", bound=Hashable)
_T = TypeVar("_T")


def grouped(pairs: Iterable[tuple[_Node, _T]]) -> dict[_Node, list[_T]]:
    found = defaultdict(list)
    for key, value in pairs:
        found[key].append(value)
    return dict(found)


def reachable(start: _Node, following: Callable[[_Node], Iterable[_Node]]) -> list[_Node]:
    """Return each node that can be reached once, breadth first, with `start` as the first."""
    found, seen = [start], {start}
    for node in found:
        for other in following(node):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found


class GraphSearch(Generic[_Node]):
    """It remembers its answers, so that all searches together take linear time."""

    def __init__(
        self, is_goal: Callable[[_Node], bool], following: Callable[[_Node], Iterable[_Node]]
    ) -> None:
        self._is_goal = is_goal
        self._following = following
        self._known: dict[_Node, bool] = {}

    def leads_to_a_goal(self, start: _Node) -> bool:
        reached = [start]
        came_from: dict[_Node, _Node | None] = {start: None}
        for node in reached:
            known = self._known.get(node)
            if known or (known is None and self._is_goal(node)):
                step: _Node | None = node
                while step is not None:
                    self._known[step], step = True, came_from[step]
                return True
            if known is False:
                continue
            for other in self._following(node):
                if other not in came_from:
                    came_from[other] = node
                    reached.append(other)
        self._known.update(dict.fromkeys(reached, False))
        return False
