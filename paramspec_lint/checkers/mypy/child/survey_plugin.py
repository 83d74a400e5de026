"""Collect the facts that the reporting plugin judges, for every function."""

import os
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

from mypy.build import BuildResult
from mypy.checker import TypeChecker
from mypy.fscache import FileSystemCache
from mypy.nodes import MypyFile, NameExpr, SymbolNode, SymbolTable, TypeInfo, Var
from mypy.options import Options
from mypy.plugin import ReportConfigContext

from paramspec_lint.baseline.observations import (
    DecoratorSource,
    Definition,
    Function,
    Origin,
    SurveyedModule,
)
from paramspec_lint.checkers.mypy.child.survey_cache import ModuleFacts, SurveyCache
from paramspec_lint.checkers.mypy.results import shown_path
from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.plugin.codes import CODES
from paramspec_lint.plugin.decorator_bodies import DecoratorBodies
from paramspec_lint.plugin.decorator_names import imported_name, is_unresolved
from paramspec_lint.plugin.decorator_sources import line_of
from paramspec_lint.plugin.functions import Found, FunctionNode
from paramspec_lint.plugin.marker_plugin import OUT_OF_DATE, UNANSWERED, MarkerPlugin
from paramspec_lint.plugin.observing import observe
from paramspec_lint.plugin.settings import PluginSettings
from paramspec_lint.project.locations import is_within

if TYPE_CHECKING:
    from paramspec_lint.plugin.restoring.restoration import Restoration

_MOST_ALIASES = 10


class SurveyPlugin(MarkerPlugin):
    marker_name = "paramspec_lint.survey"
    # A baseline must also hold for a run with `--check-untyped-defs`.
    wants_unchecked_bodies = True
    rehearsal: "Restoration | None" = None
    """Tells what `restore-types` would bring back, without changing what mypy sees."""

    def __init__(
        self, options: Options, settings: PluginSettings, files: FileSystemCache, cache: SurveyCache
    ) -> None:
        super().__init__(options)
        self.settings, self._files, self._cache = settings, files, cache
        self.bodies = DecoratorBodies(options.cache_dir, files.read)
        self._marked: set[str] = set()
        self._visited: dict[str, ModuleFacts] = {}
        self._observed: dict[str, dict[Definition, Function]] = {}

    def wants_module(self, tree: MypyFile, silenced: bool) -> bool:
        self._cache.drop(tree.fullname)
        self._observed.setdefault(tree.fullname, {})
        if self._is_wanted(tree.path, silenced):
            self._marked.add(tree.fullname)
        return tree.fullname in self._marked

    def _is_wanted(self, path: str, silenced: bool) -> bool:
        # An editable install of another project is silenced too, and lies elsewhere.
        return self._files.isfile(path) and (not silenced or is_within(path, self.settings.root))

    def wanted_functions(self, tree: MypyFile, nodes: Found) -> Found:
        return nodes

    def cache_key(self, path: str) -> str:
        return ascii((os.getcwd(), self.settings.root, self.settings.ignored.patterns))

    def report_config_data(self, ctx: ReportConfigContext) -> str | None:
        key = super().report_config_data(ctx)
        if key is None or not ctx.is_check:
            return key
        stamp = self._stamp(ctx.path)
        # Facts from a rehearsal also serve a run that needs none.
        if (self._cache.stamp(ctx.id) or ())[: len(stamp)] != stamp:
            return OUT_OF_DATE
        return key

    def _stamp(self, path: str) -> tuple[str, ...]:
        """The stamp has the content, since mypy trusts a file of the same size and second."""
        if not self._files.isfile(path):
            return (path,)
        stamp = path, self._files.hash_digest(path)
        if self.rehearsal:
            return *stamp, self.rehearsal.memory.key_for(path)
        return stamp

    def visit_module(self, checker: TypeChecker) -> None:
        tree = checker.tree
        symbols = list(_own_symbols(tree.names, tree.fullname))
        self._visited[tree.fullname] = ModuleFacts(
            functions=(),
            skipped=tuple(self.outline(checker).definitions),
            lines={each.fullname: line for each in symbols if (line := line_of(each))},
            imported={each.fullname: name for each in symbols if (name := _imported(each, tree))},
        )
        # The errors that these comments silence are not reported in a survey.
        ours = {code.code for code in CODES.values()}
        for line, codes in tree.ignored_lines.items():
            if used := ours.intersection(codes):
                checker.errors.used_ignored_lines[checker.path][line].extend(used)

    def visit_function(
        self, node: FunctionNode, definition: Definition, checker: TypeChecker
    ) -> None:
        # An unchecked body is looked at from outside, but `@self.app.route()` needs a function.
        scope = nullcontext() if node.checked else checker.scope.push_function(node.function)
        with scope:
            function = observe(node, definition, checker, self.settings, self.restoration)
            if function.lost and self.rehearsal and not self.restoration:
                restored = observe(node, definition, checker, self.settings, self.rehearsal)
                function = replace(function, is_restorable=not restored.lost)
        if self.rehearsal and not (node.is_nested or node.assigned):
            forwards, regains = self.rehearsal.forwarders.survey(node.function, checker)
            function = replace(function, forwards=forwards, regains_parameters=regains)
        path = shown_path(function.path)
        self._observed[checker.tree.fullname][definition] = replace(function, path=path)

    def modules(self, built: BuildResult) -> Iterator[SurveyedModule]:
        """Yield the project's modules, whether mypy checked them or had them in its cache."""
        if not self._marked <= self._visited.keys():
            raise ParamspecLintError(UNANSWERED)
        states = [s for s in built.graph.values() if s.path and self.is_project_file(s.path)]
        facts = {state.id: self._facts(state.id, state.xpath) for state in states}
        lines = {name: line for each in facts.values() for name, line in each.lines.items()}
        imported = {name: to for each in facts.values() for name, to in each.imported.items()}

        def completed(function: Function) -> Function:
            if not function.decorators:
                return function
            uses = [
                replace(use, source=_completed(use.source, lines, imported))
                for use in function.decorators
            ]
            return replace(function, decorators=tuple(uses))

        for state in states:
            silenced = state.ignore_all or state.options.ignore_errors
            if self._is_wanted(state.xpath, silenced):
                functions = tuple(map(completed, facts[state.id].functions))
                path, skipped = shown_path(state.xpath), facts[state.id].skipped
                yield SurveyedModule(path, state.id, functions, skipped, not silenced)

    def _facts(self, module: str, path: str) -> ModuleFacts:
        if module not in self._observed:
            if self._cache.stamp(module) is None:
                raise ParamspecLintError(UNANSWERED)
            return self._cache.facts(module)
        observed = self._observed[module]
        facts = self._visited.get(module, ModuleFacts((), (), {}, {}))
        facts = facts._replace(
            functions=tuple(sorted(observed.values(), key=lambda function: function.line)),
            skipped=tuple(each for each in facts.skipped if each not in observed),
        )
        self._cache.put(module, self._stamp(path), facts)
        return facts


def _own_symbols(names: SymbolTable, owner: str) -> Iterator[SymbolNode]:
    for name, symbol in names.items():
        if symbol.node and symbol.node.fullname == f"{owner}.{name}":
            yield symbol.node
            if isinstance(symbol.node, TypeInfo):
                yield from _own_symbols(symbol.node.names, symbol.node.fullname)


def _imported(node: SymbolNode, tree: MypyFile) -> str | None:
    """Return the import that a name stands for, or the base from which a class inherits `Any`."""
    match node:
        case Var(is_suppressed_import=True):
            return imported_name(NameExpr(node.name), tree)
        case TypeInfo(fallback_to_any=True):
            unknown = filter(is_unresolved, node.defn.base_type_exprs)
            bases = [imported_name(base, tree) for base in unknown]
            bases += [base.type.fullname for base in node.bases if base.type.fallback_to_any]
            return next(iter(bases), None)
    return None


def _completed(
    source: DecoratorSource, lines: dict[str, int], imported: dict[str, str]
) -> DecoratorSource:
    """Add what only the decorator's own module can tell."""
    if source.origin is Origin.UNRESOLVED:
        owner, dot, name = source.fullname.rpartition(".")
        for _ in range(_MOST_ALIASES):
            owner = imported.get(owner, owner)
        return replace(source, fullname=owner + dot + name)
    line = None
    if source.origin is Origin.PROJECT:
        line = source.line or lines.get(source.fullname)
    return replace(source, path=source.path and shown_path(source.path), line=line)
