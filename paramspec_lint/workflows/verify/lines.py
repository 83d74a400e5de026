"""Carry a line number from one version of a file to another."""

import bisect
import functools
from collections.abc import Mapping
from dataclasses import replace

from paramspec_lint.checkers.diagnostics import Diagnostic
from paramspec_lint.checkers.error_matching import FileChange, moved_lines


def before_edits(error: Diagnostic, edits: Mapping[str, FileChange]) -> Diagnostic:
    edit = edits.get(error.path)
    return replace(error, line=carried(error.line, edit.after, edit.before)) if edit else error


def after_edits(error: Diagnostic, edits: Mapping[str, FileChange]) -> Diagnostic:
    edit = edits.get(error.path)
    return replace(error, line=carried(error.line, edit.before, edit.after)) if edit else error


def carried(line: int, source: bytes, target: bytes) -> int:
    """A line that was edited goes to the same place in what replaced it, or as near as can be."""
    pairs = _intact(source, target)
    index = bisect.bisect_left(pairs, (line, 0))
    if index < len(pairs) and pairs[index][0] == line:
        return pairs[index][1]
    above, above_moved = pairs[index - 1]
    end = pairs[index][1] if index < len(pairs) else len(target.splitlines()) + 1
    return max(above_moved + 1, min(above_moved + line - above, end - 1))


@functools.lru_cache(maxsize=64)
def _intact(source: bytes, target: bytes) -> list[tuple[int, int]]:
    return [(0, 0), *sorted(moved_lines(source, target).items())]
