"""Add the imports that a rewrite needs in sorted position, and drop those it left unused."""

import ast
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from paramspec_lint.fix.rewrite.import_order import Import, ImportSorting, Section, module_of
from paramspec_lint.fix.rewrite.layout import PRAGMA, Layout
from paramspec_lint.fix.rewrite.style import Style
from paramspec_lint.fix.rewrite.vocabulary import Vocabulary
from paramspec_lint.model.options import LintRule
from paramspec_lint.source import tree
from paramspec_lint.source.text import Edit, SourceText, first_line, last_line


def leading_imports(body: list[ast.stmt], before_line: int) -> list[Import]:
    above = [node for node in body if last_line(node) < before_line]
    rest = itertools.dropwhile(lambda node: not isinstance(node, Import), above)
    run = itertools.takewhile(lambda node: isinstance(node, Import), rest)
    return [node for node in run if isinstance(node, Import)]


def first_line_for_code(source: SourceText, module: ast.Module) -> int:
    """Below the docstring, or else below the comments that open the file."""
    first = module.body[0]
    if ast.get_docstring(module) is not None:
        return last_line(first) + 1
    start = source.start_of_comments_above(first_line(first))
    return start if start > 1 else first_line(first)


class _NewImport(NamedTuple):
    module: str
    is_from: bool
    names: str
    """With commas between them, or the name that the module gets."""


_Sections = dict[Section, list[_NewImport]]


class ImportEditor:
    def __init__(self, style: Style, vocabulary: Vocabulary, first_use: int, lines: Layout) -> None:
        self._style = style
        self._source = style.module.source
        self._vocabulary = vocabulary
        self._first_use = first_use
        self._lines = lines
        self._sorting = ImportSorting(style, leading_imports(style.module.node.body, first_use))
        self._joining: dict[ast.ImportFrom, set[str]] = defaultdict(set)
        """The new names that go into a statement that is there."""

    @cached_property
    def guard(self) -> ast.If | None:
        """The file's own `if TYPE_CHECKING:`, if new imports can join those at its top."""
        for node in self._style.module.node.body:
            match node:
                case ast.If(test, [ast.Import() | ast.ImportFrom() as first, *_], []):
                    is_above = node.lineno < first.lineno <= last_line(node) < self._first_use
                    if is_above and tree.is_type_checking(test) and not self._vocabulary.promoted:
                        return node
        return None

    def guarded_text(self, indent: str) -> str:
        """Return the imports for a new `if TYPE_CHECKING:`."""
        sections = self._new_imports([], are_guarded=True).values()
        return "\n".join("".join(self._text(n, indent) for n in group) for group in sections)

    def edits(self, unused: set[str]) -> list[Edit]:
        new = self._new_imports(self._style.module.node.body, are_guarded=False)
        edits = list(self._new_statements(new, self._sorting.block))
        if self.guard:
            guarded = self._new_imports(self.guard.body, are_guarded=True)
            block = leading_imports(self.guard.body, self._first_use)
            edits += self._new_statements(guarded, block)
        added = self._joining
        removed: dict[ast.ImportFrom, set[str]] = defaultdict(set)
        dropped = [b for name in unused for b in self._style.module.scope.bindings[name]]
        for binding in (*dropped, *self._vocabulary.promoted):
            if isinstance(binding.statement, ast.ImportFrom):
                removed[binding.statement].add(binding.name)
        emptied = {
            node for node in removed if node not in added and len(removed[node]) == len(node.names)
        }
        for node in dict.fromkeys([*added, *removed]):
            if node not in emptied:
                edits += self._changed(node, added[node], removed[node])
            elif self._can_delete(node, emptied):
                edits.append(self._deletion(node, is_replaced=bool(new)))
        return edits

    def _new_imports(self, body: list[ast.stmt], are_guarded: bool) -> _Sections:
        """Return new statements, in order, for the names that cannot join one in `body`."""
        words, sorting = self._vocabulary, self._sorting
        new = []
        for module in sorted({*words.added_names, *words.added_modules}):
            if words.is_for_checkers(module) != are_guarded:
                continue
            if module in words.added_modules:
                new.append(_NewImport(module, False, words.added_modules[module]))
            names = sorted(words.added_names.get(module, ()), key=sorting.name_key)
            if not names:
                continue
            if sorting.one_name_a_line:
                new += [_NewImport(module, True, name) for name in names]
            elif host := self._host(module, body):
                self._joining[host].update(names)
            else:
                new.append(_NewImport(module, True, ", ".join(names)))
        sections = defaultdict(list)
        for item in sorted(new, key=lambda item: sorting.key(*item)):
            sections[sorting.section(item.module)].append(item)
        return dict(sorted(sections.items()))

    def _host(self, module: str, body: list[ast.stmt]) -> ast.ImportFrom | None:
        for node in body:
            if isinstance(node, ast.ImportFrom) and module_of(node) == module:
                is_plain = not all(alias.asname or alias.name == "*" for alias in node.names)
                if is_plain and node.lineno < self._first_use:
                    return node
        return None

    def _changed(self, node: ast.ImportFrom, added: set[str], removed: set[str]) -> list[Edit]:
        source, key = self._source, self._sorting.name_key
        text = source.segment(node)
        kept = [alias for alias in node.names if (alias.asname or alias.name) not in removed]
        lines = {node.lineno, last_line(node), *(alias.lineno for alias in node.names)}
        is_stacked = len(lines) == len(node.names) + 2
        if is_stacked and re.search(r",\s*(#.*)?\s*\)$", text):
            return list(self._stacked(node, kept, added))
        if "#" in text:
            first = source.start(node.names[0])
            return [Edit(first, first, "".join(f"{name}, " for name in sorted(added, key=key)))]
        names = [(alias.name, source.segment(alias)) for alias in kept]
        for name in sorted(added, key=key):
            later = (place for place, (other, _) in enumerate(names) if key(other) > key(name))
            names.insert(next(later, len(names)), (name, name))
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
            line = source.start_of_comments_above(after.lineno) if after else last_line(node)
            yield source.insertion(line, f"{source.indent(node.names[0])}{name},\n")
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
        branches = [each.body for each in module.scope.statements if isinstance(each, ast.If)]
        block = next((each for each in (module.node.body, *branches) if node in each), [])
        return not emptied.issuperset(block) and whole.strip() == source.segment(node)

    def _deletion(self, node: ast.ImportFrom, is_replaced: bool) -> Edit:
        source, after = self._source, last_line(node) + 1
        has_gap_above = node.lineno == 1 or not source.line(node.lineno - 1).strip()
        stands_apart = has_gap_above and not source.line(after).strip()
        has_more = node in self._sorting.block[:-1]
        if stands_apart and has_more and not is_replaced:
            after += 1
        return Edit(source.line_start(node.lineno), source.line_start(after), "")

    def _new_statements(self, new: _Sections, block: list[Import]) -> Iterator[Edit]:
        sorting, source = self._sorting, self._source
        indent = source.indent(block[0]) if block else ""
        for number, (section, group) in enumerate(new.items()):
            texts = {item: self._text(item, indent) for item in group}
            text = "".join(texts.values())
            peers = [node for node in block if sorting.section(module_of(node)) == section]
            earlier = [node for node in block if sorting.section(module_of(node)) < section]
            if peers:
                for item, own in texts.items():
                    yield source.insertion(self._among(peers, sorting.key(*item), block), own)
            elif earlier:
                yield source.insertion(last_line(earlier[-1]) + 1, "\n" + text)
            elif block:
                yield source.insertion(block[0].lineno, text + "\n")
            else:
                line = first_line_for_code(source, self._style.module.node)
                follows_text = number or (line > 1 and source.line(line - 1).strip())
                yield source.insertion(line, "\n" * bool(follows_text) + text)

    def _text(self, new: _NewImport, indent: str) -> str:
        if new.is_from:
            text = self._statement(new.module, new.names.split(", "), indent)
        elif new.names == new.module:
            text = f"import {new.module}"
        else:
            text = f"import {new.module} as {new.names}"
        text = f"{indent}{text}\n"
        is_wanted_guarded = self._vocabulary.linter_wants_guarded(new.module)
        if is_wanted_guarded and not (indent or self._stays_guarded_too(new)):
            # Something may resolve the annotations, which the linter cannot see.
            comment = f"noqa: {LintRule.GUARDED_IMPORTS.value}"
            if self._style.enforces(LintRule.NO_NOQA):
                comment = "ruff: ignore[typing-only-standard-library-import]"
            return text.replace("\n", f"  # {comment}\n", 1)
        return text

    def _stays_guarded_too(self, new: _NewImport) -> bool:
        """Return True if the import under `TYPE_CHECKING` cannot go, which satisfies the linter."""
        for binding in self._vocabulary.promoted:
            node = binding.statement
            if isinstance(node, ast.ImportFrom) and binding.name == new.names:
                return len(node.names) == 1 and not self._can_delete(node, {node})
        return False

    def _among(self, peers: list[Import], key: tuple[object, ...], block: list[Import]) -> int:
        before = [node for node in peers if self._sorting.key_of(node) < key]
        if before:
            return last_line(before[-1]) + 1
        if peers[0] is block[0]:
            return peers[0].lineno  # A comment above it may be the file's.
        return self._source.start_of_comments_above(peers[0].lineno)
