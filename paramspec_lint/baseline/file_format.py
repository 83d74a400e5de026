"""The baseline as bytes: a header, people's comments, and one entry a line.

git merges two changes only if an untouched line lies between them. So each source file has a block
of its own, and the blocks are spread by hash between numbered lines that never change: two new
files rarely land in the same gap, even with neighbouring names.
"""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from paramspec_lint.baseline.conflicts import MARKER, NumberedLine, sides_of
from paramspec_lint.baseline.entries import Entry
from paramspec_lint.baseline.entry_lines import from_line, to_line
from paramspec_lint.errors import ParamspecLintError

FORMAT = 3
_HEADER = "# paramspec-lint baseline, format {}. Update it with `paramspec-lint baseline`."
_HEADER_PATTERN = re.compile(r"#\s*paramspec-lint baseline, format (\d{1,9})\b")
_LEGEND = "#: Lines like this one keep the changes of different branches apart, for git to merge."
_OWN_LINE = re.compile(rf'#: (\d\d|".*")|{re.escape(_LEGEND)}')
_GAPS = 64


@dataclass
class Comments:
    """What people wrote into the file."""

    top: list[str] = field(default_factory=list)
    """The lines before the first entry, with the header among them."""
    above: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    """By the file and function of the entry that they stand above or beside."""
    bottom: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Document:
    sides: tuple[tuple[Entry, ...], ...] = ((),)
    """The entries. A file with merge conflicts has two sides, and any other has one."""
    comments: Comments = field(default_factory=Comments)
    format: int = FORMAT
    conflict_line: int | None = None


def dump(
    entries: Iterable[Entry], comments: Comments | None = None, version: int = FORMAT
) -> bytes:
    comments = comments or Comments()
    waiting = dict(comments.above)
    gaps: list[dict[str, list[str]]] = [defaultdict(list) for _ in range(_GAPS)]
    for line, file, function in sorted((to_line(e), e.file, e.function) for e in entries):
        gap = gaps[zlib.crc32(_encode(file)) % _GAPS]
        gap[file] += [*waiting.pop((file, function), ()), line]
    lines = [*comments.top, _LEGEND]
    if _HEADER not in lines:
        lines.insert(-1, _HEADER)
    lines[lines.index(_HEADER)] = _HEADER.format(version)
    for number, gap in enumerate(gaps):
        lines.append(f"#: {number:02}")
        for file, block in gap.items():
            lines += [f"#: {json.dumps(file)}", *block, ""]
    lines.append(f"#: {_GAPS}")
    # A comment outlives its entry, since only its author knows whether it still matters.
    lines += [*comments.bottom, *(line for block in waiting.values() for line in block)]
    return _encode("\n".join([*lines, ""]))


def parse(content: bytes, name: str) -> Document:
    """The file called `name`, or one error that says what is wrong with it."""
    text = _decode(content, name).replace("\r\n", "\n").replace("\r", "\n")
    lines = list(enumerate((line.strip(" \t\ufeff") for line in text.split("\n")), 1))
    version = _format_of(lines, name)
    conflict_line = next((number for number, line in lines if MARKER.match(line)), None)
    sides = [_read(side, name) for side in sides_of(lines, name)]
    if version is None and not any(entries for entries, _ in sides):
        raise _damaged(name, "it does not give the format")
    comments = sides[0][1]
    for _, theirs in sides[1:]:
        _add_comments(comments, theirs)
    return Document(tuple(entries for entries, _ in sides), comments, version or 1, conflict_line)


def _damaged(place: str, cause: str) -> ParamspecLintError:
    remedy = "restore it, or delete it and run `paramspec-lint baseline`"
    return ParamspecLintError(f"{place}: the baseline is damaged: {cause}; {remedy}")


def _encode(text: str) -> bytes:
    # The bytes of a path that is not UTF-8 come out as JSON's own escapes.
    return text.encode("utf-8", "backslashreplace")


def _decode(content: bytes, name: str) -> str:
    wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    try:
        return content.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        raise _damaged(name, "it is not UTF-8 text") from None


def _format_of(lines: Sequence[NumberedLine], name: str) -> int | None:
    versions = [int(header[1]) for _, line in lines if (header := _HEADER_PATTERN.match(line))]
    if versions and max(versions) > FORMAT:
        raise ParamspecLintError(
            f"{name}: the baseline has format {max(versions)}, which is newer than this "
            f"paramspec-lint reads (format {FORMAT}); upgrade paramspec-lint"
        )
    if 0 in versions:
        raise _damaged(name, "there is no format 0")
    return min(versions, default=None)


def _read(lines: Sequence[NumberedLine], name: str) -> tuple[tuple[Entry, ...], Comments]:
    start = next((at for at, (_, line) in enumerate(lines) if _ends_the_top(line)), len(lines))
    comments = Comments(top=_top([line for _, line in lines[:start]]))
    entries = []
    for number, line in lines[start:]:
        if line.startswith("#"):
            if not (_OWN_LINE.fullmatch(line) or _HEADER_PATTERN.match(line)):
                comments.bottom.append(line)
        elif line:
            try:
                entry, beside = from_line(line)
            except (ValueError, RecursionError):
                raise _damaged(f"{name}:{number}", "not a valid entry") from None
            entries.append(entry)
            if own := [*comments.bottom, *filter(None, [beside])]:
                comments.above.setdefault(entry.subject, []).extend(own)
                comments.bottom = []
    return tuple(entries), comments


def _ends_the_top(line: str) -> bool:
    return bool(line) and (not line.startswith("#") or bool(_OWN_LINE.fullmatch(line)))


def _top(lines: list[str]) -> list[str]:
    top: list[str] = []
    for line in lines:
        if not _HEADER_PATTERN.match(line):
            top.append(line)
        elif _HEADER not in top:
            top.append(_HEADER)
    text = "\n".join(top).strip("\n")
    return text.split("\n") if text else []


def _add_comments(ours: Comments, theirs: Comments) -> None:
    known = {*ours.top, *ours.bottom, *(line for block in ours.above.values() for line in block)}
    ours.top += [line for line in theirs.top if line not in known]
    ours.bottom += [line for line in theirs.bottom if line not in known]
    for subject, block in theirs.above.items():
        ours.above.setdefault(subject, []).extend(line for line in block if line not in known)
