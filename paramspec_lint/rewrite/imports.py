"""Add the imports that a rewrite needs in sorted position, and drop those it left unused."""

import ast
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator

from paramspec_lint.rewrite.import_order import Import, ImportSorting, module_of
from paramspec_lint.rewrite.layout import PRAGMA, Layout
from paramspec_lint.rewrite.style import Style
from paramspec_lint.rewrite.vocabulary import Vocabulary
from paramspec_lint.source import tree
from paramspec_lint.source.text import Edit, SourceText, first_line, last_line


def leading_imports(module: ast.Module, before_line: int) -> list[Import]:
    above = [node for node in module.body if last_line(node) < before_line]
    rest = itertools.dropwhile(lambda node: not isinstance(node, Import), above)
    run = itertools.takewhile(lambda node: isinstance(node, Import), rest)
    return [node for node in run if isinstance(node, Import)]


def start_of_comments_above(source: SourceText, line: int) -> int:
    while line > 1 and source.line(line - 1).lstrip().startswith("#"):
        line -= 1
    return line


def first_line_for_code(source: SourceText, module: ast.Module) -> int:
    """Below the docstring, or else below the comments that open the file."""
    first = module.body[0]
    if isinstance(first, ast.Expr) and tree.string_value(first.value) is not None:
        return last_line(first) + 1
    start = start_of_comments_above(source, first_line(first))
    return start if start > 1 else first_line(first)


class ImportEditor:
    def __init__(self, style: Style, vocabulary: Vocabulary, first_use: int, lines: Layout) -> None:
        self._style = style
        self._source = style.module.source
        self._vocabulary = vocabulary
        self._first_use = first_use
        self._lines = lines
        self._sorting = ImportSorting(style, leading_imports(style.module.node, first_use))

    def edits(self, unused: set[str]) -> list[Edit]:
        added: dict[ast.ImportFrom, set[str]] = defaultdict(set)
        new = [(m, False, a) for m, a in self._vocabulary.added_modules.items()]
        for module, names in self._vocabulary.added_names.items():
            if self._sorting.one_name_a_line:
                new += [(module, True, name) for name in names]
            elif host := self._host(module):
                added[host] |= names
            else:
                new.append((module, True, ", ".join(sorted(names, key=self._sorting.name_key))))
        removed: dict[ast.ImportFrom, set[str]] = defaultdict(set)
        dropped = [b for name in unused for b in self._style.module.scope.bindings[name]]
        for binding in (*dropped, *self._vocabulary.promoted):
            if isinstance(binding.statement, ast.ImportFrom):
                removed[binding.statement].add(binding.name)
        emptied = {
            node for node in removed if node not in added and len(removed[node]) == len(node.names)
        }
        edits = list(self._new_statements(new))
        for node in dict.fromkeys([*added, *removed]):
            if node not in emptied:
                edits += self._changed(node, added[node], removed[node])
            elif self._can_delete(node, emptied):
                edits.append(self._deletion(node, is_replaced=bool(new)))
        return edits

    def _host(self, module: str) -> ast.ImportFrom | None:
        for node in self._style.module.node.body:
            if isinstance(node, ast.ImportFrom) and module_of(node) == module:
                is_plain = not all(alias.asname or alias.name == "*" for alias in node.names)
                if is_plain and node.lineno < self._first_use:
                    return node
        return None

    def _changed(self, node: ast.ImportFrom, added: set[str], removed: set[str]) -> list[Edit]:
        source, key = self._source, self._sorting.name_key
        text = source.segment(node)
        kept = [alias for alias in node.names if (alias.asname or alias.name) not in removed]
        is_stacked = (
            len({node.lineno, last_line(node), *(a.lineno for a in node.names)})
            == len(node.names) + 2
        )
        if is_stacked and re.search(r",\s*(#.*)?\s*\)$", text):
            return list(self._stacked(node, kept, added))
        names = [(alias.name, source.segment(alias)) for alias in kept]
        for name in sorted(added, key=key):
            place = next(
                (n for n, (other, _) in enumerate(names) if key(other) > key(name)), len(names)
            )
            names.insert(place, (name, name))
        if "#" in text:
            first = source.start(node.names[0])
            return [Edit(first, first, "".join(f"{name}, " for name in sorted(added, key=key)))]
        end = source.end(node)
        rest = source.text[end : source.line_end(last_line(node))]
        spelled = [spelling for _, spelling in names]
        statement = self._statement(module_of(node), spelled, source.indent(node), rest)
        if "\n" in statement and rest.lstrip().startswith("#"):
            statement, end = statement.replace("\n", f"{rest}\n", 1), end + len(rest)
        return [Edit(source.start(node), end, statement)]

    def _stacked(
        self, node: ast.ImportFrom, kept: list[ast.alias], added: set[str]
    ) -> Iterator[Edit]:
        source, key = self._source, self._sorting.name_key
        for name in sorted(added, key=key):
            after = next((alias for alias in kept if key(alias.name) > key(name)), None)
            line = start_of_comments_above(source, after.lineno) if after else last_line(node)
            start = source.line_start(line)
            yield Edit(start, start, f"{source.indent(node.names[0])}{name},\n")
        for alias in node.names:
            if alias not in kept:
                yield Edit(source.line_start(alias.lineno), source.line_start(alias.lineno + 1), "")

    def _statement(self, module: str, names: list[str], indent: str = "", rest: str = "") -> str:
        line = f"from {module} import {', '.join(names)}"
        if self._lines.fits(indent + line + ("" if PRAGMA.search(rest) else rest)):
            return line
        stack = "".join(f"{indent}{self._lines.unit}{name},\n" for name in names)
        return f"from {module} import (\n{stack}{indent})"

    def _can_delete(self, node: ast.ImportFrom, emptied: set[ast.ImportFrom]) -> bool:
        source, module = self._source, self._style.module
        whole = "".join(source.lines[node.lineno - 1 : last_line(node)])
        blocks = [
            module.node.body,
            *(n.body for n in module.scope.statements if isinstance(n, ast.If)),
        ]
        others = [
            other for block in blocks if node in block for other in block if other not in emptied
        ]
        return bool(others) and whole.strip() == source.segment(node)

    def _deletion(self, node: ast.ImportFrom, is_replaced: bool) -> Edit:
        source, after = self._source, last_line(node) + 1
        stands_apart = not source.line(after).strip() and (
            node.lineno == 1 or not source.line(node.lineno - 1).strip()
        )
        has_more = node in self._sorting.block[:-1]
        if stands_apart and has_more and not is_replaced:
            after += 1
        return Edit(source.line_start(node.lineno), source.line_start(after), "")

    def _new_statements(self, new: list[tuple[str, bool, str]]) -> Iterator[Edit]:
        sorting, source = self._sorting, self._source
        new.sort(key=lambda item: (sorting.section(item[0]), sorting.key(*item)))
        present = {sorting.section(module_of(node)) for node in sorting.block}
        for section, group in itertools.groupby(new, key=lambda item: sorting.section(item[0])):
            items = list(group)
            texts = [self._new_text(*item) + "\n" for item in items]
            peers = [node for node in sorting.block if sorting.section(module_of(node)) == section]
            earlier = [node for node in sorting.block if sorting.section(module_of(node)) < section]
            if section in present:
                places = [self._among(peers, sorting.key(*item)) for item in items]
            elif earlier:
                places, texts = [last_line(earlier[-1]) + 1], ["\n" + "".join(texts)]
            elif sorting.block:
                places, texts = [sorting.block[0].lineno], ["".join(texts) + "\n"]
            else:
                line = first_line_for_code(source, self._style.module.node)
                is_first = items[0] is new[0] and (line == 1 or not source.line(line - 1).strip())
                places, texts = [line], [("" if is_first else "\n") + "".join(texts)]
            for line, text in zip(places, texts, strict=True):
                yield Edit(source.line_start(line), source.line_start(line), text)

    def _new_text(self, module: str, is_from: bool, names: str) -> str:
        if is_from:
            return self._statement(module, names.split(", "))
        return f"import {module}" if names == module else f"import {module} as {names}"

    def _among(self, peers: list[Import], key: tuple[object, ...]) -> int:
        before = [node for node in peers if self._sorting.key_of(node) < key]
        if before:
            return last_line(before[-1]) + 1
        is_first = peers[0] is self._sorting.block[0]
        line = peers[0].lineno
        return line if is_first else start_of_comments_above(self._source, line)
