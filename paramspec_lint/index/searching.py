"""Search a graph that may have circles, so that all searches together take linear time."""

from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeVar

_Node = TypeVar("_Node", bound=Hashable)


class GraphSearch(Generic[_Node]):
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
            for other in self._following(node) if known is None else ():
                if other not in came_from:
                    came_from[other] = node
                    reached.append(other)
        self._known.update(dict.fromkeys(reached, False))
        return False
