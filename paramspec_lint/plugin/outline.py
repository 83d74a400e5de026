"""A module's functions, indexed by the marker at which each one is looked at."""

from collections import defaultdict
from collections.abc import Sequence

from mypy.nodes import Context, MypyFile

from paramspec_lint.baseline.observations import Definition
from paramspec_lint.plugin.definitions import define
from paramspec_lint.plugin.functions import FunctionNode


class Outline:
    def __init__(self, tree: MypyFile, nodes: Sequence[FunctionNode]) -> None:
        self._statements = tree.defs
        self.nodes = nodes
        self.definitions = define(nodes)
        self._by_marker: dict[tuple[int, int], list[tuple[FunctionNode, Definition]]] = defaultdict(
            list
        )
        for node, definition in zip(nodes, self.definitions, strict=True):
            # A function that mypy never analysed has no full name.
            if node.reachable and node.function.fullname:
                anchor = node.anchor.statement
                self._by_marker[anchor.line, anchor.column].append((node, definition))

    def is_of(self, tree: MypyFile) -> bool:
        # The daemon keeps the module's node across edits, and replaces this list.
        return tree.defs is self._statements

    def at(self, marker: Context) -> list[tuple[FunctionNode, Definition]]:
        return self._by_marker.get((marker.line, marker.column), [])
