"""The two sides of a file in which git left merge conflict markers."""

import re
from collections.abc import Sequence

from paramspec_lint.errors import ParamspecLintError

NumberedLine = tuple[int, str]
MARKER = re.compile(r"<{7,}|\|{7,}|={7,}|>{7,}")


def sides_of(lines: Sequence[NumberedLine], name: str) -> list[list[NumberedLine]]:
    """Return ours and theirs, each as a whole file, or the one side of a file with no conflict."""
    if not any(MARKER.match(line) for _, line in lines):
        return [list(lines)]
    ours: list[NumberedLine] = []
    theirs: list[NumberedLine] = []
    conflict: dict[str, list[NumberedLine]] = {}  # Its parts, by their markers' first character.
    width = opened_at = 0
    for number, line in lines:
        marker = MARKER.match(line)
        if not marker and conflict:
            conflict[next(reversed(conflict))].append((number, line))
        elif not marker:
            ours.append((number, line))
            theirs.append((number, line))
        elif not conflict:
            # Any other marker was left over when somebody resolved a conflict by hand.
            if line[0] == "<":
                conflict, width, opened_at = {"<": []}, marker.end(), number
        elif marker.end() != width:
            continue  # A conflict within the common ancestor.
        elif line[0] != ">":
            conflict.setdefault(line[0], [])
        else:
            mine, other, base = (conflict.get(part, []) for part in "<=|")
            ours += _merged(mine, other, base)
            theirs += _merged(other, mine, base)
            conflict = {}
    if conflict:
        raise ParamspecLintError(
            f"{name}:{opened_at}: this merge conflict in the baseline has no end marker; "
            "take either side, then run `paramspec-lint baseline --tighten`"
        )
    return [ours, theirs]


def _merged(
    side: list[NumberedLine], other: list[NumberedLine], base: list[NumberedLine]
) -> list[NumberedLine]:
    """Where the ancestor is shown, a line that only the other side changed gives way."""
    in_base, in_other = ({line for _, line in part} for part in (base, other))
    kept = [(number, line) for number, line in side if line not in in_base - in_other]
    if len(kept) == len(side):
        return side
    subjects = {_subject(line) for _, line in side} - {_subject(line) for _, line in kept}
    return kept + [each for each in other if _subject(each[1]) in subjects]


def _subject(line: str) -> str:
    """The part of an entry's line that says which function it is about."""
    return line.partition(', "decorators": ')[0]
