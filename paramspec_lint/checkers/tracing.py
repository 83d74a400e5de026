"""Trace an error to the definitions whose types reach it, by the names in the source.

That serves every checker, since it needs none of their types.
"""

import ast
import contextlib
import functools
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from paramspec_lint.checkers.bindings import Bindings, Import, qualified
from paramspec_lint.checkers.diagnostics import Diagnostic
from paramspec_lint.checkers.error_matching import FileChange
from paramspec_lint.errors import SourceError
from paramspec_lint.source import tree
from paramspec_lint.source.disk import read_source
from paramspec_lint.source.parsing import room_to_recurse
from paramspec_lint.source.text import first_line, last_line

_CONSTRUCTORS = ("__init__", "__new__")
_MENTIONED_NAME = re.compile(r'(?<=["`.])\w+(?=["`])|(?<=def )\w+|\w+(?=: expected)')
_bindings_of = functools.cache(Bindings)


class Symbol(NamedTuple):
    path: str
    name: str
    """Qualified within the module, and empty for the module itself."""

    @property
    def owner(self) -> "Symbol":
        return Symbol(self.path, self.name.rpartition(".")[0])

    @property
    def last_name(self) -> str:
        return self.name.rpartition(".")[2]


class Tracer:
    def __init__(
        self, paths: Iterable[str], edits: Mapping[str, FileChange], infers_results: bool = False
    ) -> None:
        """`paths` are the project's files, as errors name them."""
        self._modules = modules_by_name(paths)
        self._edits, self._infers_results = edits, infers_results
        self._file = functools.cache(self._read)
        self._inputs: dict[Symbol, list[Symbol]] = {}
        self._lineages: dict[Symbol, list[Symbol]] = {}

    def scope_of(self, error: Diagnostic) -> Symbol:
        around = _statements_around(self._file(error.path).module, error.line)
        names = [each.name for each in around if isinstance(each, tree.Definition)]
        return Symbol(error.path, ".".join(names))

    def behind_statement(self, error: Diagnostic, suspected: Iterable[Symbol] = ()) -> list[Symbol]:
        """Return what decides the types in the error's statement, the likeliest cause first.

        Only what the message names comes before the symbols that are `suspected` anyway.
        """
        around = _statements_around(self._file(error.path).module, error.line)
        # A short block may share the line of its head.
        statements = [each for each in around if each.lineno == error.line] or around[-1:]
        roots = [node for each in statements for node in _head(each)]
        scope = self.scope_of(error)
        mentioned = _MENTIONED_NAME.findall("\n".join([error.message, *error.notes]))
        place = error.line, error.column - 1
        parts = (part for root in roots for part in ast.walk(root) if isinstance(part, ast.expr))
        pointed_at = [part for part in parts if (part.lineno, part.col_offset) == place]
        with contextlib.suppress(SourceError), room_to_recurse():
            used = self._used_by([*pointed_at[:1], *roots], scope)
            if any(isinstance(each, tree.Definition) for each in statements):
                used += [scope, *self._overridden(scope)]
            # Protocols and base classes compare members that the statement does not spell out.
            compared = self._members(self._classes(self._reached(used)), mentioned)
            named = [each for each in used if each.last_name in mentioned]
            first = [*self._reached_in_turn([*named, *compared]), *suspected]
            return list(dict.fromkeys([*first, *self._reached_in_turn(used)]))
        return list(suspected)

    def behind_surroundings(self, error: Diagnostic) -> list[Symbol]:
        """Return the same for the function or module around it, and for the classes used there."""
        module = self._file(error.path).module
        around = _statements_around(module, error.line)
        bodies = [module.body, *(each.body for each in around if isinstance(each, tree.Function))]
        statements = [each for each in tree.statements(bodies[-1]) if isinstance(each, ast.stmt)]
        statements.sort(key=lambda each: (each.lineno >= error.line, abs(each.lineno - error.line)))
        roots = [node for each in statements for node in _head(each)]
        with contextlib.suppress(SourceError), room_to_recurse():
            used = self._used_by(roots, self.scope_of(error))
            # A class that fails a protocol may do so by any of its methods.
            classes = self._classes(self.behind_statement(error))
            members = [each for cls in classes for each in self._all_members(cls)]
            return list(dict.fromkeys([*self._reached_in_turn(used), *self._reached(members)]))
        return []

    def _reached_in_turn(self, symbols: Iterable[Symbol]) -> Iterator[Symbol]:
        for symbol in dict.fromkeys(symbols):
            yield from self._reached([symbol])

    def _reached(self, symbols: Iterable[Symbol]) -> list[Symbol]:
        """Return the symbols and all that their types come from, the nearest first."""
        queue = list(dict.fromkeys(symbols))
        seen = set(queue)
        for symbol in queue:
            if symbol not in self._inputs:
                self._inputs[symbol] = []  # That ends a circle.
                self._inputs[symbol] = list(dict.fromkeys(self._inputs_of(symbol)))
            queue += [each for each in self._inputs[symbol] if each not in seen]
            seen.update(self._inputs[symbol])
        return queue

    def _inputs_of(self, symbol: Symbol) -> Iterator[Symbol]:
        file = self._file(symbol.path)
        for node, scope in file.sources.get(symbol.name, ()):
            yield from self._used_by([node], Symbol(symbol.path, scope))
        # Operators, `with`, `for` and calls of an object use methods without naming them.
        for cls in self._classes([symbol]):
            yield from (each for each in self._all_members(cls) if _is_operator(each))

    def _used_by(self, nodes: Iterable[ast.AST], scope: Symbol) -> list[Symbol]:
        used = []
        for node in nodes:
            match node:
                case ast.Name(name):
                    used += self._look_up(name, scope)
                case ast.Attribute(value, name):
                    owners = self._used_by([value], scope)
                    used += [*self._members(self._reached(owners), [name]), *owners]
                case ast.Call(callee, arguments, keywords):
                    called = self._used_by([callee], scope)
                    used += [*called, *self._members(called[:1], _CONSTRUCTORS)]
                    used += self._used_by([*arguments, *keywords], scope)
                case _:
                    used += self._used_by(ast.iter_child_nodes(node), scope)
        return used

    def _look_up(self, name: str, scope: Symbol) -> list[Symbol]:
        while not (found := self._own(scope, name)) and scope.name:
            scope = scope.owner
            while self._classes([scope]):  # A method does not see the names of its class.
                scope = scope.owner
        return found

    def _members(self, owners: Iterable[Symbol], names: Sequence[str]) -> list[Symbol]:
        found = []
        for owner in owners:
            for name in names:
                if not owner.name:
                    submodule = qualified(_dotted(owner.path), name)
                    found += self._own(owner, name) or self._module(submodule)
                elif self._classes([owner]):
                    inherited = (self._own(cls, name) for cls in self._with_bases(owner))
                    found += next(filter(None, inherited), [])
        return found

    def _own(self, scope: Symbol, name: str, via: tuple[Symbol, ...] = ()) -> list[Symbol]:
        """Return what a name is bound to in this very scope, at the end of any imports."""
        file, symbol = self._file(scope.path), Symbol(scope.path, qualified(scope.name, name))
        if symbol in via:
            return []
        imports = file.imports.get(symbol.name, [])
        found = [each for i in imports for each in self._imported(i, (*via, symbol))]
        if symbol.name in file.sources:
            return [symbol, *found]
        if found:
            return found
        stars = file.imports.get(qualified(scope.name, "*"), ())
        return [
            each for i in stars for each in self._imported(i._replace(name=name), (*via, symbol))
        ]

    def _imported(self, statement: Import, via: tuple[Symbol, ...]) -> list[Symbol]:
        level, module, name = statement
        if level:
            package = os.path.join(os.path.abspath(via[-1].path), *[os.pardir] * level)
            module = qualified(_dotted(os.path.join(package, "__init__.py")), module)
        if not name:
            return self._module(module)
        found = [each for holder in self._module(module) for each in self._own(holder, name, via)]
        return found or self._module(qualified(module, name))

    def _module(self, name: str) -> list[Symbol]:
        return [Symbol(path, "") for path in self._modules.get(name, ())]

    def _classes(self, symbols: Iterable[Symbol]) -> list[Symbol]:
        return [each for each in symbols if each.name in self._file(each.path).bases]

    def _with_bases(self, cls: Symbol) -> list[Symbol]:
        if cls not in self._lineages:
            self._lineages[cls] = [cls]  # That ends a circle.
            named = self._used_by(self._file(cls.path).bases[cls.name], cls.owner)
            inherited = [each for base in self._classes(named) for each in self._with_bases(base)]
            self._lineages[cls] = list(dict.fromkeys([cls, *inherited]))
        return self._lineages[cls]

    def _all_members(self, cls: Symbol) -> Iterator[Symbol]:
        for path, name in self._with_bases(cls):
            members = self._file(path).members.get(name, ())
            yield from (Symbol(path, qualified(name, each)) for each in members)

    def _overridden(self, method: Symbol) -> list[Symbol]:
        bases = [base for cls in self._classes([method.owner]) for base in self._with_bases(cls)]
        return self._members(bases[1:], [method.last_name])

    def _read(self, path: str) -> Bindings:
        if path in self._edits:
            return _bindings_of(self._edits[path].after, self._infers_results)
        with contextlib.suppress(SourceError):
            return _bindings_of(read_source(path), self._infers_results)
        return Bindings(b"", False)


def modules_by_name(paths: Iterable[str]) -> dict[str, list[str]]:
    """List each file under its names from every folder above it that is not a package."""
    modules = defaultdict(list)
    is_package = functools.cache(lambda folder: os.path.isfile(f"{folder}{os.sep}__init__.py"))
    for path in sorted(paths):
        words = _dotted(path).split(".")
        folder = os.path.splitext(os.path.abspath(path))[0].removesuffix(f"{os.sep}__init__")
        for start in reversed(range(len(words))):
            folder = os.path.dirname(folder)
            if not is_package(folder):
                modules[".".join(words[start:])].append(path)
    return modules


def _dotted(path: str) -> str:
    """Return a module's name from the top of the disk."""
    words = os.path.splitext(os.path.abspath(path))[0].replace(".", "-").split(os.sep)
    return ".".join(words[1:]).removesuffix(".__init__")


def _is_operator(method: Symbol) -> bool:
    return method.name.endswith("__") and not method.name.endswith(_CONSTRUCTORS)


def _head(statement: ast.stmt) -> list[ast.AST]:
    """Return the parts of a statement, less its blocks."""
    blocks = ast.stmt | ast.excepthandler | ast.match_case
    return [each for each in ast.iter_child_nodes(statement) if not isinstance(each, blocks)]


def _statements_around(node: ast.AST, line: int) -> list[ast.stmt]:
    """Return them from the outermost inward."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt) and first_line(child) <= line <= last_line(child):
            return [child, *_statements_around(child, line)]
        if isinstance(child, ast.excepthandler | ast.match_case):
            if found := _statements_around(child, line):
                return found
    return []
