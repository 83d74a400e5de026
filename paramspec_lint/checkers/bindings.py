"""The names that a file binds, each with the code that gives it its type."""

import ast
import contextlib
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from paramspec_lint.errors import SourceError
from paramspec_lint.source import tree
from paramspec_lint.source.parsing import parse, room_to_recurse
from paramspec_lint.source.text import SourceText


class Source(NamedTuple):
    """An expression, and the qualified name of the scope that it is in."""

    node: ast.expr
    scope: str


class Import(NamedTuple):
    level: int
    module: str
    name: str = ""


class Bindings:
    """Every table is by qualified name, and that of the module itself is empty."""

    def __init__(self, content: bytes, infers_results: bool) -> None:
        self.sources: dict[str, list[Source]] = defaultdict(list)
        self.imports: dict[str, list[Import]] = defaultdict(list)
        self.bases: dict[str, list[ast.expr]] = {}
        """Every class is in this table."""
        self.members: dict[str, list[str]] = defaultdict(list)
        self._infers_results = infers_results
        self.module = ast.Module([], [])
        with contextlib.suppress(SourceError), room_to_recurse():  # The checker reports that.
            self.module = parse(SourceText.decode(content).text)
            self._visit(self.module, "")

    def _visit(self, node: ast.AST, scope: str) -> None:
        match node:
            case ast.ClassDef(name, bases):
                self._bind(name, scope, node.decorator_list)
                self.bases[qualified(scope, name)] = bases
                scope = qualified(scope, name)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._add_function(node, scope)
                scope = qualified(scope, node.name)
            case ast.Return(ast.expr() as value) if self._infers_results:
                self.sources[scope].append(Source(value, scope))
            case ast.Assign(targets, value):
                for target in targets:
                    self._assign(target, scope, [value])
            case ast.AnnAssign(target, annotation, value):
                self._assign(target, scope, [_unquoted(annotation), value])
            case (
                ast.NamedExpr(target, value)
                | ast.For(target, value)
                | ast.AsyncFor(target, value)
                | ast.comprehension(target, value)
                | ast.withitem(value, ast.expr() as target)
            ):
                self._assign(target, scope, [value])
            case ast.Import(aliases):
                for alias in aliases:
                    self._add_module(alias, scope)
            case ast.ImportFrom(module, aliases, level):
                for alias in aliases:
                    name = qualified(scope, alias.asname or alias.name)
                    self.imports[name].append(Import(level, module or "", alias.name))
        for child in ast.iter_child_nodes(node):
            self._visit(child, scope)

    def _add_module(self, alias: ast.alias, scope: str) -> None:
        if alias.asname:
            self.imports[qualified(scope, alias.asname)].append(Import(0, alias.name))
        else:
            package = alias.name.partition(".")[0]
            self.imports[qualified(scope, package)] = [Import(0, package)]

    def _add_function(self, node: tree.Function, scope: str) -> None:
        self._bind(node.name, scope, [*node.decorator_list, _unquoted(node.returns)])
        function = qualified(scope, node.name)
        parameters = [each for each in ast.iter_child_nodes(node.args) if isinstance(each, ast.arg)]
        for parameter in parameters:
            self._bind(parameter.arg, function, [_unquoted(parameter.annotation)])
        if scope not in self.bases or not parameters:
            return
        outer, _, cls = scope.rpartition(".")
        receiver = self.sources[qualified(function, parameters[0].arg)]
        receiver.append(Source(ast.Name(cls), outer))
        if parameters[0].arg == "cls":  # Only a decorator makes that a class.
            receiver.append(Source(ast.Name(node.name), scope))
        self.sources[qualified(function, "super")] += [Source(b, outer) for b in self.bases[scope]]

    def _assign(self, target: ast.expr, scope: str, values: list[ast.expr | None]) -> None:
        match target:
            case ast.Name(name):
                self._bind(name, scope, values)
            case ast.Attribute(ast.Name("self" | "cls"), name):
                attribute = qualified(scope.rpartition(".")[0], name)
                self.sources[attribute] += [Source(each, scope) for each in values if each]
            case ast.Tuple(items) | ast.List(items):
                for item in items:
                    self._assign(item, scope, values)
            case ast.Starred(item):
                self._assign(item, scope, values)

    def _bind(self, name: str, scope: str, values: Sequence[ast.expr | None]) -> None:
        self.members[scope].append(name)
        self.sources[qualified(scope, name)] += [Source(each, scope) for each in values if each]


def qualified(scope: str, name: str) -> str:
    return f"{scope}.{name}".strip(".")


def _unquoted(annotation: ast.expr | None) -> ast.expr | None:
    match annotation:
        case ast.Constant(str(text)):
            with contextlib.suppress(SyntaxError, ValueError):
                return ast.parse(text, mode="eval").body
    return annotation
