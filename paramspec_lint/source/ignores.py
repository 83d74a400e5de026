"""`# paramspec: ignore[rule]` comments: read them, and write them."""

import ast
import itertools
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from paramspec_lint.source import tree
from paramspec_lint.source.text import Edit, SourceText, first_line

MARKER = "paramspec:"
_COMMENT = re.compile(r"#[ \t]*paramspec:[ \t]*ignore(?![\w-])(?:[ \t]*\[([^\]\r\n#]*)(\])?)?")
_BEFORE_REASON = " \t#:-\N{EN DASH}\N{EM DASH}"
# A comment for another tool, which ends the reason.
_PRAGMA = re.compile(r"#\s*(?:noqa|nosec|(?:type|ty|pyright|pyrefly|pylint|pragma|fmt|ruff):)")
_CONTINUATION = "# ... "
_MOST_LINES = 4
_NARROWEST = 60


@dataclass(frozen=True)
class Ignore:
    line: int
    column: int
    rules: tuple[str, ...] | None
    """None silences every rule. A comment with an unclosed bracket names none."""
    reason: str | None = None
    """The words after the rules, as in `# paramspec: ignore[rule] callers rely on Any`."""

    def covers(self, rule: str) -> bool:
        return self.rules is None or rule in self.rules


def read_ignores(source: SourceText, module: ast.Module) -> list[Ignore]:
    if MARKER not in source.text:
        return []
    strings = [
        (source.start(node), source.end(node))
        for node in ast.walk(module)
        if isinstance(node, ast.Constant | ast.JoinedStr)
        and any(MARKER in line for line in source.lines[node.lineno - 1 : node.end_lineno])
    ]
    found = []
    for number, line in enumerate(source.lines, 1):
        for match in _COMMENT.finditer(line):
            offset = source.line_start(number) + match.start()
            if not any(start <= offset < end for start, end in strings):
                names, closed = match.groups()
                rules = tuple(re.findall(r"[^,\s]+", names)) if closed else ()
                named = None if names is None else rules
                reason = _reason(line[match.end() :], source.lines[number:])
                found.append(Ignore(number, match.start() + 1, named, reason))
    return found


def _reason(rest: str, below: Sequence[str]) -> str | None:
    comments = itertools.takewhile(lambda line: line.lstrip().startswith(_CONTINUATION), below)
    continued = [line.strip().removeprefix(_CONTINUATION) for line in comments]
    words = " ".join([_PRAGMA.split(rest)[0].rstrip(), *continued])
    return words.lstrip(_BEFORE_REASON) or None


def lines_of_signature(source: SourceText, node: ast.stmt) -> set[int]:
    """Where a comment speaks of a definition: on its signature, or alone just above it."""
    start, end = source.start_of_comments_above(first_line(node)), node.lineno
    if isinstance(node, tree.Definition):
        end = max(node.lineno, first_line(node.body[0]) - 1)
    while end > node.lineno and source.line(end).lstrip()[:1] in ("#", ""):
        end -= 1
    return set(range(start, end + 1))


def new_ignore(
    source: SourceText, node: ast.stmt, rule: str, width: int, reason: str | None
) -> Edit:
    """Put it at the end of the `def` line, or above it where a formatter would break that line."""
    comment = f"# paramspec: ignore[{rule}] {_as_comment(reason or '', source.encoding)}".rstrip()
    line = source.line(node.lineno)
    if len(line) + len(comment) + 2 <= width and line.endswith(":") and "#" not in line:
        end = source.line_end(node.lineno)
        return Edit(end, end, f"  {comment}")
    indent = source.indent(node)
    lines = textwrap.wrap(
        comment,
        max(width, len(indent) + _NARROWEST),
        initial_indent=indent,
        subsequent_indent=indent + _CONTINUATION,
        max_lines=_MOST_LINES,
        break_on_hyphens=False,
    )
    return source.insertion(first_line(node), "".join(each + source.newline for each in lines))


def _as_comment(reason: str, encoding: str) -> str:
    """Drop line numbers, which go stale, and what may pass for a pragma or a coding line."""
    plain = re.sub(r" on line \d+|#", "", re.sub(r"coding(?=[:=])", "coding ", reason))
    return " ".join(plain.split()).encode(encoding, "replace").decode(encoding)
