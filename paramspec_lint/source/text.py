"""A source file as text, with the way back to its exact bytes."""

import ast
import codecs
import io
import itertools
import re
import tokenize
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from paramspec_lint.errors import SourceError

Located = ast.expr | ast.stmt | ast.arg | ast.alias | ast.keyword | ast.excepthandler | ast.pattern
_LINE_END = re.compile(r"\r\n|\r|\n")
_WORD = re.compile(r"\w+")


class Edit(NamedTuple):
    """Replace the characters from `start` up to `end`."""

    start: int
    end: int
    text: str


def with_newlines(text: str, newline: str) -> str:
    return _LINE_END.sub(newline, text)


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    pieces, position = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if edit.start < position:
            raise SourceError("left unchanged: two edits overlap (please report this)")
        pieces += [text[position : edit.start], edit.text]
        position = edit.end
    return "".join([*pieces, text[position:]])


class SourceText:
    def __init__(self, text: str, encoding: str = "utf-8", raw: bytes | None = None) -> None:
        self.text = text
        self.encoding = encoding
        self.raw = text.encode(encoding) if raw is None else raw

    @classmethod
    def decode(cls, raw: bytes) -> "SourceText":
        """Read bytes as Python does: by their BOM or coding line, else as UTF-8."""
        if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise SourceError("cannot decode: Python does not read UTF-16; save it as UTF-8")
        # Only the coding line matters here, and other bytes would make the detection fail.
        start = b"\n".join(raw[:4096].removeprefix(codecs.BOM_UTF8).splitlines()[:2])
        start = re.sub(rb"[\x80-\xff]", b"?", start)
        bom = codecs.BOM_UTF8 if raw.startswith(codecs.BOM_UTF8) else b""
        try:
            encoding, _ = tokenize.detect_encoding(io.BytesIO(bom + start).readline)
            return cls(raw.decode(encoding), encoding, raw)
        except UnicodeDecodeError as error:
            line = raw.count(b"\n", 0, error.start) + 1
            cause = f"cannot decode line {line} as {error.encoding}: {error.reason}"
            raise SourceError(cause, line) from error
        except (SyntaxError, LookupError, UnicodeError) as error:
            raise SourceError(f"cannot decode: {error}") from error

    @cached_property
    def lines(self) -> list[str]:
        # str.splitlines also breaks at form feeds and more, which Python's parser does not.
        return io.StringIO(self.text, newline="").readlines()

    @cached_property
    def newline(self) -> str:
        found = _LINE_END.search(self.text)
        return found.group() if found else "\n"

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *itertools.accumulate(map(len, self.lines))]

    @cached_property
    def _lines_by_word(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for number, line in enumerate(self.lines, 1):
            for word in _WORD.findall(line):
                found[word].append(number)
        return found

    def lines_with(self, word: str) -> list[int]:
        """The line of each use of a whole word, in order, in code, strings and comments alike."""
        return self._lines_by_word.get(word, [])

    def line_start(self, line: int) -> int:
        return self._line_starts[line - 1]

    def line(self, line: int) -> str:
        """A line without its ending."""
        return self.lines[line - 1].rstrip("\r\n")

    def line_end(self, line: int) -> int:
        return self.line_start(line) + len(self.line(line))

    def column(self, line: int, utf8_column: int) -> int:
        text = self.lines[line - 1]
        return utf8_column if text.isascii() else len(text.encode()[:utf8_column].decode())

    def start(self, node: Located) -> int:
        return self.line_start(node.lineno) + self.column(node.lineno, node.col_offset)

    def end(self, node: Located) -> int:
        line = last_line(node)
        return self.line_start(line) + self.column(line, node.end_col_offset or 0)

    def segment(self, node: Located) -> str:
        return self.text[self.start(node) : self.end(node)]

    def indent(self, node: Located) -> str:
        line = self.line(node.lineno)
        return line[: len(line) - len(line.lstrip())].rpartition("\f")[2]

    def start_of_comments_above(self, line: int) -> int:
        while line > 1 and self.line(line - 1).lstrip().startswith("#"):
            line -= 1
        return line

    def insertion(self, line: int, text: str) -> Edit:
        """Return the edit that puts whole lines above a line."""
        return Edit(self.line_start(line), self.line_start(line), text)

    def edited(self, edits: Iterable[Edit]) -> "SourceText":
        """Apply edits to the bytes, since some codecs do not give back what they decoded."""
        if self.text.encode(self.encoding, "replace") == self.raw:
            return SourceText(apply_edits(self.text, edits), self.encoding)
        # Latin-1 has one character for each byte.
        offsets = self._byte_offsets()
        in_bytes = [
            Edit(offsets[start], offsets[end], text.encode(self.encoding).decode("latin-1"))
            for start, end, text in edits
        ]
        spliced = apply_edits(self.raw.decode("latin-1"), in_bytes)
        return SourceText.decode(spliced.encode("latin-1"))

    def _byte_offsets(self) -> list[int]:
        decoder = codecs.getincrementaldecoder(self.encoding)()
        offsets = [0]
        for index in range(len(self.raw)):
            offsets += [index + 1] * len(decoder.decode(self.raw[index : index + 1]))
        return offsets


def last_line(node: Located) -> int:
    return node.end_lineno or node.lineno


def first_line(node: ast.stmt) -> int:
    """Where a statement starts, counting its decorators."""
    decorators: list[ast.expr] = getattr(node, "decorator_list", [])
    return decorators[0].lineno if decorators else node.lineno
