"""Guess which fixes caused an error from the names around it, where types are not to be had.

A wrong guess costs only time: the search believes nothing but the checker's next run.
"""

import ast
import functools
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from paramspec_lint.checkers.diagnostics import Diagnostic
from paramspec_lint.checkers.mirror import Mirror
from paramspec_lint.checkers.trials import Distance, Fix, FixSpan, NewError, canonical, fix_at
from paramspec_lint.errors import SourceError
from paramspec_lint.source import tree
from paramspec_lint.source.parsing import parse
from paramspec_lint.source.text import SourceText, first_line, last_line

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_MEMBERS = ".*"
"""After the name of a class, stands for all of its methods."""


@dataclass(frozen=True)
class _TypeSource:
    """One place that gives a name its type. Names of attributes start with a dot."""

    inputs: tuple[str, ...]
    visible: range | None
    """For a local variable, the lines of its function."""


class _Outline:
    """The names that one file defines, with the names that their types come from."""

    def __init__(self, content: bytes) -> None:
        self.sources: dict[str, list[_TypeSource]] = defaultdict(list)
        self.import_words: set[str] = set()
        try:
            self.module = parse(SourceText.decode(content).text)
        except SourceError:  # The checker reports that, and no name leads through this file.
            self.module = ast.Module([], [])
        pending: list[tuple[ast.AST, range | None]] = [(self.module, None)]
        for node, visible in pending:
            self._add(node, visible)
            if isinstance(node, _FUNCTIONS) and not visible:
                visible = range(node.lineno, last_line(node) + 1)
            pending += [(child, visible) for child in ast.iter_child_nodes(node)]

    def _add(self, node: ast.AST, visible: range | None) -> None:
        match node:
            case ast.ClassDef():
                self._bind([node.name], _names([*node.decorator_list, *node.bases]), visible)
                methods = [f".{each.name}" for each in node.body if isinstance(each, _FUNCTIONS)]
                self._bind([node.name + _MEMBERS], methods, visible)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                returns = [each for each in ast.walk(node) if isinstance(each, ast.Return)]
                inferred = [] if node.returns else returns
                self._bind([node.name], _names([*node.decorator_list, *inferred]), visible)
            case ast.Assign(targets, value):
                self._bind(_bound_by(targets), _names([value]), visible)
            case (
                ast.NamedExpr(target, value)
                | ast.For(target, value)
                | ast.AsyncFor(target, value)
                | ast.comprehension(target, value)
                | ast.withitem(value, ast.expr() as target)
            ):
                self._bind(_bound_by([target]), _names([value]), visible)
            case ast.Import(aliases):
                self.import_words.update(word for a in aliases for word in a.name.split("."))
            case ast.ImportFrom(module, aliases):
                self.import_words.update((module or "").split("."), (a.name for a in aliases))
                for alias in aliases:
                    self._bind([alias.asname or alias.name], [f".{alias.name}"], visible)

    def _bind(self, names: Iterable[str], inputs: Sequence[str], visible: range | None) -> None:
        for name in names:
            source = _TypeSource(tuple(inputs), None if name.startswith(".") else visible)
            self.sources[name.lstrip(".")].append(source)


class NameTracer:
    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self._parsed = functools.cache(_Outline)
        self._outlines: dict[str, _Outline] = {}
        self._definers: dict[str, list[str]] = defaultdict(list)
        self._indexed_words: set[str] = set()
        self._indexed_files: set[str] = set()
        self._fixes: dict[tuple[str, str], list[Fix]] = {}

    def examine(self, errors: Sequence[Diagnostic], spans: Sequence[FixSpan]) -> list[NewError]:
        """The mirror must show the files in which the errors were found."""
        if not errors:
            return []
        fixes = list(dict.fromkeys(span.fix for span in spans))
        self._outlines = {}
        self._fixes = defaultdict(list)
        for fix in fixes:
            for word in _words_for(fix):
                self._fixes[fix.path, word].append(fix)
        self._index({word for _, word in self._fixes})
        return [self._examine(e, fix_at(spans, e.path, e.line), fixes) for e in errors]

    def _examine(self, error: Diagnostic, inside: Fix | None, fixes: list[Fix]) -> NewError:
        around = _statements_around(self._outline(error.path).module, error.line)
        # A short block may share the line of its head.
        heads = [each for each in around if each.lineno == error.line] or around[-1:]
        names = [name for each in heads for name in _names_in_head(each)]
        # The names that the message quotes are the likeliest.
        quoted = re.findall(r'["`](\w+)["`]', error.message)
        names += [f".{word}" for word in quoted if word.startswith("__")]  # As for an operator.
        names.sort(key=lambda name: name.lstrip(".") not in quoted)
        if traced := _unique([*([inside] if inside else []), *self._behind(error, names)]):
            return NewError(error, inside, {Distance.STATEMENT: traced})
        functions = [each for each in around if isinstance(each, _FUNCTIONS)]
        # A class that fails a protocol may do so by any of its methods.
        members = [f".{word}{_MEMBERS}" for word in quoted]
        nearby = self._behind(error, [*members, *_names(functions[:1])])
        suspects = {
            Distance.SURROUNDINGS: _unique([*nearby, *(f for f in fixes if f.path == error.path)]),
            Distance.IMPORTS: tuple(fixes),
        }
        return NewError(error, inside, suspects)

    def _behind(self, error: Diagnostic, names: Iterable[str]) -> Iterator[Fix]:
        """The fixes that the names lead to, the nearest first."""
        queue = [(error.path, name) for name in dict.fromkeys(names)]
        seen = set(queue)
        for path, name in queue:
            yield from self._fixes.get((path, name), ())
            line = error.line if path == error.path else 0
            fresh = [each for each in self._next(path, name, line) if each not in seen]
            seen.update(fresh)
            queue += fresh

    def _next(self, path: str, name: str, line: int) -> list[tuple[str, str]]:
        outline, word = self._outline(path), name.lstrip(".")
        if name == word and word in outline.sources:
            sources = [s for s in outline.sources[word] if not s.visible or line in s.visible]
            return [(path, each) for source in sources for each in source.inputs]
        if name == word and "*" not in outline.import_words:
            return []
        others = [each for each in self._definers.get(word, ()) if each != path]
        imported = [each for each in others if _module_name(each) in outline.import_words]
        own = [path] if word in outline.sources else []
        return [(each, word) for each in (*own, *(imported or others))]

    def _index(self, words: set[str]) -> None:
        """Only a file that names a fixed site can pass its type on at first hand."""
        if not (fresh := words - self._indexed_words):
            return
        self._indexed_words |= fresh
        wanted = re.compile("|".join(map(re.escape, fresh)).encode())
        for real in sorted(set(self._mirror.modules) - self._indexed_files):
            if wanted.search(self._mirror.read(real)):
                self._indexed_files.add(real)
                path = canonical(real)
                for word, sources in self._outline(path).sources.items():
                    if any(_is_definition(word, source) for source in sources):
                        self._definers[word].append(path)

    def _outline(self, path: str) -> _Outline:
        if path not in self._outlines:
            content = self._mirror.read(os.path.realpath(path)) if os.path.isfile(path) else b""
            self._outlines[path] = self._parsed(content)
        return self._outlines[path]


def _is_definition(word: str, source: _TypeSource) -> bool:
    """False for a local variable, and for an import that keeps its name."""
    return not source.visible and source.inputs != (f".{word}",)


def _words_for(fix: Fix) -> list[str]:
    """A site such as `Timer.__call__` is used by the name of its class."""
    *owners, last = fix.name.split(".")
    return owners[-1:] if owners and last.startswith("__") else [last]


def _module_name(path: str) -> str:
    return os.path.basename(path.removesuffix(".py").removesuffix(f"{os.sep}__init__"))


def _names(roots: Iterable[ast.AST]) -> list[str]:
    found = []
    for node in (node for root in roots for node in ast.walk(root)):
        match node:
            case ast.Name(name, ast.Load()):
                found.append(name)
            case ast.Attribute(_, name, ast.Load()):
                found.append(f".{name}")
    return found


def _bound_by(targets: Iterable[ast.expr]) -> Iterator[str]:
    """Setting an attribute of another object does not decide that attribute's type."""
    for node in (node for target in targets for node in ast.walk(target)):
        match node:
            case ast.Name(name, ast.Store()):
                yield name
            case ast.Attribute(ast.Name("self" | "cls"), name, ast.Store()):
                yield f".{name}"


def _names_in_head(statement: ast.stmt) -> list[str]:
    """Those of a statement without its blocks. A definition also meets what it overrides."""
    blocks = ast.stmt | ast.excepthandler | ast.match_case
    names = _names(each for each in ast.iter_child_nodes(statement) if not isinstance(each, blocks))
    return [*names, f".{statement.name}"] if isinstance(statement, tree.Definition) else names


def _statements_around(node: ast.AST, line: int) -> list[ast.stmt]:
    """From the outermost inward."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt) and first_line(child) <= line <= last_line(child):
            return [child, *_statements_around(child, line)]
        if isinstance(child, ast.excepthandler | ast.match_case):
            if found := _statements_around(child, line):
                return found
    return []


def _unique(fixes: Iterable[Fix]) -> tuple[Fix, ...]:
    return tuple(dict.fromkeys(fixes))
