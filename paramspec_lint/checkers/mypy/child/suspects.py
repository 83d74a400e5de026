"""The fixes that may have caused an error, looked for in widening circles."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from mypy.build import BuildResult
from mypy.nodes import (
    ClassDef,
    Decorator,
    Expression,
    FuncDef,
    MypyFile,
    OverloadedFuncDef,
    Statement,
    SymbolNode,
    TypeInfo,
    Var,
)
from mypy.server.subexpr import get_subexpressions

from paramspec_lint.checkers.diagnostics import Diagnostic
from paramspec_lint.checkers.mypy.child.statement_index import StatementIndex
from paramspec_lint.checkers.mypy.child.type_flow import TypeFlow
from paramspec_lint.checkers.mypy.results import shown_path
from paramspec_lint.checkers.trials import Distance, Fix, FixSpan, NewError, canonical, fix_at
from paramspec_lint.plugin.functions import blocks_of

_DEFINITIONS = (ClassDef, Decorator, FuncDef, OverloadedFuncDef)
_UNREACHABLE = "Statement is unreachable"


class SuspectFinder:
    """A module that came from mypy's cache has no statements, so trails end at its names."""

    def __init__(self, built: BuildResult, spans: Sequence[FixSpan]) -> None:
        self._graph = built.graph
        self._canonical = functools.cache(canonical)
        self._index = StatementIndex()
        self._flow = TypeFlow(self._index, built.types)
        self._modules = {canonical(s.path): name for name, s in built.graph.items() if s.path}
        self._paths = {module: path for path, module in self._modules.items()}
        self._trees: dict[str, MypyFile] = {}
        for path, module in self._modules.items():
            if tree := built.graph[module].tree:
                self._trees[path] = tree
                self._index.add(tree)
        self._fixes = list(dict.fromkeys(span.fix for span in spans))
        self._spans: dict[str, list[FixSpan]] = defaultdict(list)
        for span in spans:
            self._spans[span.fix.path].append(span)
        self._by_fullname = {f"{self._modules.get(f.path)}.{f.name}": f for f in self._fixes}
        self._imported: dict[str, tuple[Fix, ...]] = {}

    def examine(self, error: Diagnostic) -> NewError:
        inside = self._fix_at(error.path, error.line)
        tree = self._trees.get(error.path)
        around = list(_definitions_around(tree.defs, error.line)) if tree else []
        suspects = {Distance.STATEMENT: _unique(self._in_statement(error, inside, around))}
        if error.message == _UNREACHABLE and not inside:
            suspects[Distance.STATEMENT] = ()  # What makes it so comes before it.
        if not suspects[Distance.STATEMENT]:
            suspects[Distance.SURROUNDINGS] = _unique(self._in_surroundings(error, around))
            suspects[Distance.IMPORTS] = self._in_imports(error.path)
        return NewError(error, inside, suspects)

    def _in_statement(
        self, error: Diagnostic, inside: Fix | None, around: Sequence[ClassDef | FuncDef]
    ) -> Iterator[Fix]:
        tree = self._trees.get(error.path)
        roots, functions = self._index.at(shown_path(tree.path), error.line) if tree else ([], [])
        decorators = roots if functions else []
        if around and isinstance(around[-1], ClassDef) and error.line <= around[-1].line:
            roots = decorators = around[-1].decorators
        parts = [part for root in roots for part in get_subexpressions(root)]
        used = [*self._flow.used_by(roots, parts), *self._flow.applied(decorators)]
        # Overrides and protocols compare members that the statement does not spell out.
        quoted = _quoted_names(error)
        classes = [each.info for each in around[-1:] if isinstance(each, ClassDef)]
        classes += [function.info for function in functions if function.info]
        compared = [
            *_inherited(classes, quoted | {function.name for function in functions}),
            *_inherited(self._flow.classes_of(parts), _names_in_notes(error)),
        ]
        yield from self._behind([*(node for node in used if node.name in quoted), *compared])
        yield from [inside] if inside else []
        at_column = [p for p in parts if (p.line, p.column + 1) == (error.line, error.column)]
        yield from self._behind(self._flow.deciding(at_column[:1]))
        yield from self._behind(used)

    def _in_surroundings(
        self, error: Diagnostic, around: Sequence[ClassDef | FuncDef]
    ) -> Iterator[Fix]:
        # An annotation is no expression, so a class that became generic is known by name alone.
        quoted = _quoted_names(error)
        yield from (fix for fix in self._fixes if not quoted.isdisjoint(fix.name.split(".")))
        tree = self._trees.get(error.path)
        holders: Sequence[Statement] = [each for each in around if isinstance(each, FuncDef)][:1]
        if tree and not holders:
            body = (
                around[-1].defs.body if around and isinstance(around[-1], ClassDef) else tree.defs
            )
            holders = [each for each in body if not isinstance(each, _DEFINITIONS)]
        parts = [part for holder in holders for part in get_subexpressions(holder)]
        parts.sort(key=lambda part: (part.line >= error.line, abs(part.line - error.line)))
        yield from self._behind(self._flow.used_by(parts, parts))
        yield from (span.fix for span in self._spans.get(error.path, ()))

    def _in_imports(self, path: str) -> tuple[Fix, ...]:
        """Every fix, with those of the nearest imports first."""
        if path not in self._imported:
            queue = [self._modules[path]] if path in self._modules else []
            order = dict.fromkeys(queue, 0)
            for module in queue:
                for other in self._graph[module].dependencies:
                    if other not in order and other in self._graph:
                        order[other] = len(queue)
                        queue.append(other)
            ranks = {fix: order.get(self._modules.get(fix.path, "")) for fix in self._fixes}
            reached = [fix for fix in self._fixes if ranks[fix] is not None] or self._fixes
            self._imported[path] = tuple(sorted(reached, key=lambda fix: ranks[fix] or 0))
        return self._imported[path]

    def _behind(self, nodes: Iterable[SymbolNode]) -> Iterator[Fix]:
        return filter(None, map(self._fix_of, self._flow.sources(nodes)))

    def _fix_of(self, node: SymbolNode) -> Fix | None:
        place = self._index.places.get(node) if isinstance(node, FuncDef) else None
        if place:
            return self._fix_at(self._canonical(place.path), place.line)
        # An attribute takes its type from the method that sets it, which a fix may have annotated.
        if isinstance(node, Var) and node.info and node.line > 0:
            path = self._paths.get(node.info.module_name, "")
            return self._fix_at(path, node.line)
        owner = node.fullname.rpartition(".")[0]
        return self._by_fullname.get(node.fullname) or self._by_fullname.get(owner)

    def _fix_at(self, path: str, line: int) -> Fix | None:
        return fix_at(self._spans.get(path, ()), path, line)


def _definitions_around(statements: Sequence[Statement], line: int) -> Iterator[ClassDef | FuncDef]:
    """From the outermost inward."""
    for statement in statements:
        if isinstance(statement, OverloadedFuncDef):
            yield from _definitions_around(statement.unanalyzed_items, line)
        elif isinstance(statement, Decorator):
            yield from _definitions_around([statement.func], line)
        elif isinstance(statement, FuncDef):
            if statement.line <= line <= (statement.end_line or 0):
                yield statement
                yield from _definitions_around(statement.body.body, line)
        elif isinstance(statement, ClassDef):
            heads: list[Expression | ClassDef] = [statement, *statement.decorators]
            if min(each.line for each in heads) <= line <= (statement.end_line or 0):
                yield statement
                yield from _definitions_around(statement.defs.body, line)
        else:
            for block in blocks_of(statement):
                yield from _definitions_around(block.body, line)


def _inherited(classes: Iterable[TypeInfo], names: set[str]) -> Iterator[SymbolNode]:
    for base in (base for info in classes for base in info.mro):
        for name in sorted(names):
            if (symbol := base.names.get(name)) and symbol.node:
                yield symbol.node


def _quoted_names(error: Diagnostic) -> set[str]:
    return set(re.findall(r'"(\w+)"', error.message))


def _names_in_notes(error: Diagnostic) -> set[str]:
    found = re.findall(r'def (\w+)|^\s*(\w+): expected|\.(__call__)"', "\n".join(error.notes), re.M)
    return {name for groups in found for name in groups if name}


def _unique(fixes: Iterable[Fix]) -> tuple[Fix, ...]:
    return tuple(dict.fromkeys(fixes))
