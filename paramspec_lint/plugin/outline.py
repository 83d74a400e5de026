"""A module's functions, indexed by the marker at which each one is looked at."""

from collections import defaultdict

from mypy.checker import TypeChecker
from mypy.nodes import Context

from paramspec_lint.effects.facts import Definition
from paramspec_lint.plugin.definitions import define
from paramspec_lint.plugin.sites import Site, find_sites


class Outline:
    def __init__(self, checker: TypeChecker) -> None:
        self._statements = checker.tree.defs
        sites = find_sites(checker.tree, checker.options.check_untyped_defs)
        self.definitions = define(sites)
        self._by_marker: dict[tuple[int, int], list[tuple[Site, Definition]]] = defaultdict(list)
        for site, definition in zip(sites, self.definitions, strict=True):
            # A function that mypy never analysed has no full name.
            if site.reachable and site.function.fullname:
                anchor = site.anchor.statement
                self._by_marker[anchor.line, anchor.column].append((site, definition))

    def is_of(self, checker: TypeChecker) -> bool:
        # The daemon keeps the module's node across edits, and replaces this list.
        return checker.tree.defs is self._statements

    def at(self, marker: Context) -> list[tuple[Site, Definition]]:
        return self._by_marker.get((marker.line, marker.column), [])
