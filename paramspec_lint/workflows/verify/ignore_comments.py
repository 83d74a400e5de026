"""Read, add and remove one checker's `# tag: ignore[...]` comments, and touch nothing else."""

import ast
import contextlib
import re
import tokenize
from collections.abc import Mapping, Set

from paramspec_lint.errors import SourceError
from paramspec_lint.source.parsing import parse, room_to_recurse
from paramspec_lint.source.text import Edit, SourceText

BARE = ""
"""Stands for the code of a comment that names none."""
TYPE = "type"
"""The tag of mypy's comment."""
# mypy sees an ignore only at the start of a comment, or right after a type comment.
_TYPE_IGNORE = re.compile(
    r"(?P<before>#\s*type:(?!\s*ignore\b)[^#]*)?"
    r"(?P<start>#\s*type:\s*ignore)(?:\s*\[(?P<codes>[^\]]*)\])?(?P<after>\s*(?:#.*)?)"
)
_TYPE_COMMENT = re.compile(r"#\s*type:[^#]*[^#\s]")


class IgnoreComments:
    def __init__(self, content: bytes, tag: str = TYPE) -> None:
        self._tag = tag
        self._source = SourceText.decode(content)
        self._columns = _comment_columns(self._source)

    def codes_at(self, line: int) -> list[str]:
        if found := _pattern(self._tag).fullmatch(self._comment(line)):
            return _codes(found)
        return []

    def place_for(self, line: int) -> int | None:
        """A string or a backslash may continue a line, and then the comment goes further down."""
        return min((each for each in self._columns if each >= line > 0), default=None)

    def edited(self, added: Mapping[int, Set[str]], dropped: Mapping[int, Set[str]]) -> bytes:
        """Raises `SourceError`."""
        lines = sorted({*added, *dropped} & self._columns.keys())
        edits = [self._edit(n, added.get(n, set()), dropped.get(n, set())) for n in lines]
        result = self._source.edited(edits)
        with room_to_recurse():
            if ast.dump(parse(result.text)) != ast.dump(parse(self._source.text)):
                raise SourceError("an ignore comment would change the program; please report this")
        return result.raw

    def _comment(self, line: int) -> str:
        if line not in self._columns:
            return ""
        return self._source.line(line)[self._columns[line] :]

    def _edit(self, line: int, added: Set[str], dropped: Set[str]) -> Edit:
        source, old = self._source, self._comment(line)
        new = _merged(old, self._tag, added, dropped)
        start, end = source.line_start(line), source.line_end(line)
        code = source.line(line)[: self._columns[line]]
        if old and new:
            return Edit(start + len(code), end, new)
        if not (new or code.strip()):
            return Edit(start, start + len(source.lines[line - 1]), "")
        return Edit(start + len(code.rstrip()), end, f"  {new}".rstrip())


def _pattern(tag: str) -> re.Pattern[str]:
    if tag == TYPE:
        return _TYPE_IGNORE
    return re.compile(
        rf"(?P<before>.*?)(?P<start>#\s*{tag}:\s*ignore)(?![\w-])"
        r"(?:\s*\[(?P<codes>[^\]]*)\])?(?P<after>.*)"
    )


def _merged(comment: str, tag: str, added: Set[str], dropped: Set[str]) -> str:
    if found := _pattern(tag).fullmatch(comment):
        before, old = found["before"] or "", _codes(found)
        codes = [code for code in old if code not in dropped] + sorted(added - set(old))
        if codes == old:
            return comment
        if not codes:
            # Words that merely follow the codes explain them, and go with them.
            _, mark, other_comment = found["after"].partition("#")
            return (before + mark + other_comment).rstrip()
        comma = "," if re.search(r",\S", found["codes"] or "") else ", "
        return f"{before}{found['start']}[{comma.join(filter(None, codes))}]{found['after']}"
    if not added:
        return comment
    ignore = f"# {tag}: ignore[{', '.join(sorted(added))}]"
    if tag != TYPE:
        return f"{comment.rstrip()}  {ignore}".lstrip()
    if (typed := _TYPE_COMMENT.match(comment)) and not re.match(r"#\s*type:\s*ignore", comment):
        return f"{typed.group()}  {ignore}{comment[typed.end() :]}"
    return f"{ignore}  {comment}".rstrip()


def _codes(found: re.Match[str]) -> list[str]:
    return re.findall(r"[^\s,]+", found["codes"] or "") or [BARE]


def _comment_columns(source: SourceText) -> dict[int, int]:
    """For each line that can have a comment, where it starts or would start."""
    columns: dict[int, int] = {}
    lines = (f"{source.line(number)}\n" for number in range(1, len(source.lines) + 1))
    open_strings = 0
    with contextlib.suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(lambda: next(lines, "")):
            kind, (line, column) = tokenize.tok_name[token.type], token.start
            open_strings += kind.endswith("STRING_START") - kind.endswith("STRING_END")
            if kind == "COMMENT":
                columns[line] = column
            elif kind in ("NL", "NEWLINE") and not open_strings and line <= len(source.lines):
                columns.setdefault(line, len(source.line(line)))
    return columns
