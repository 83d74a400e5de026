"""Collect the facts that the reporting plugin judges, for every function."""

import os
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from mypy.checker import TypeChecker
from mypy.nodes import MypyFile
from mypy.options import Options

from paramspec_lint.baseline.observations import DecoratorUse, Definition, Function, SurveyedModule
from paramspec_lint.checkers.mypy.results import shown_path
from paramspec_lint.plugin.codes import CODES
from paramspec_lint.plugin.functions import FunctionNode
from paramspec_lint.plugin.marker_plugin import MarkerPlugin
from paramspec_lint.plugin.observing import observe
from paramspec_lint.project.locations import is_within

if TYPE_CHECKING:
    from paramspec_lint.plugin.restoring.restoration import Restoration


@dataclass
class _Collected:
    name: str
    reported: bool
    definitions: list[Definition] = field(default_factory=list)
    functions: dict[Definition, Function] = field(default_factory=dict)


class SurveyPlugin(MarkerPlugin):
    marker_name = "paramspec_lint.survey"
    # A baseline must also hold for a run with `--check-untyped-defs`.
    wants_unchecked_bodies = True
    rehearsal: "Restoration | None" = None
    """Tells what `restore-types` would bring back, without changing what mypy sees."""

    def __init__(self, options: Options, root: str, run: str) -> None:
        """Surveys with the same `run` leave to the first what they both would look at."""
        super().__init__(options)
        self.root = root
        self._run = run
        self._collected: dict[str, _Collected] = {}

    def wants_module(self, tree: MypyFile, silenced: bool) -> bool:
        # An editable install of another project is silenced too, and lies elsewhere.
        wanted = not silenced or is_within(tree.path, self.root)
        if wanted and not os.path.isdir(tree.path) and tree.path != "<string>":
            self._collected.setdefault(tree.path, _Collected(tree.fullname, not silenced))
        return tree.path in self._collected

    def wanted_functions(self, tree: MypyFile, nodes: list[FunctionNode]) -> list[FunctionNode]:
        return nodes

    def cache_key(self, path: str) -> str:
        return self._run  # A module that comes from the cache is not looked at.

    def visit_module(self, checker: TypeChecker) -> None:
        self._collected[checker.tree.path].definitions = self.outline(checker).definitions
        # The errors that these comments silence are not reported in a survey.
        ours = {code.code for code in CODES.values()}
        for line, codes in checker.tree.ignored_lines.items():
            if used := ours.intersection(codes):
                checker.errors.used_ignored_lines[checker.path][line].extend(used)

    def visit_function(
        self, node: FunctionNode, definition: Definition, checker: TypeChecker
    ) -> None:
        # An unchecked body is looked at from outside, but `@self.app.route()` needs a function.
        scope = nullcontext() if node.checked else checker.scope.push_function(node.function)
        with scope:
            function = observe(node, definition, checker, self.root, self.restoration)
            if function.lost and self.rehearsal:
                restored = observe(node, definition, checker, self.root, self.rehearsal)
                function = replace(function, is_restorable=not restored.lost)
        self._collected[checker.tree.path].functions[definition] = function

    def modules(self) -> tuple[SurveyedModule, ...]:
        modules = (_module(shown_path(path), each) for path, each in self._collected.items())
        return tuple(sorted(modules, key=lambda module: module.path))


def _module(path: str, collected: _Collected) -> SurveyedModule:
    functions = [
        replace(function, path=path, decorators=tuple(map(_with_shown_path, function.decorators)))
        for function in sorted(collected.functions.values(), key=lambda function: function.line)
    ]
    skipped = [each for each in collected.definitions if each not in collected.functions]
    return SurveyedModule(
        path, collected.name, tuple(functions), tuple(skipped), collected.reported
    )


def _with_shown_path(use: DecoratorUse) -> DecoratorUse:
    if use.source.path is None:
        return use
    return replace(use, source=replace(use.source, path=shown_path(use.source.path)))
