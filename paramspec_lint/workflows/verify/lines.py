"""Carry a line number from one version of a file to another."""

import bisect
import functools
import sys
from collections.abc import Mapping
from dataclasses import replace

from paramspec_lint.checkers.diagnostics import Diagnostic
from paramspec_lint.checkers.error_matching import FileChange, moved_lines


def before_edits(error: Diagnostic, edits: Mapping[str, FileChange]) -> Diagnostic:
    if edit := edits.get(error.path):
        return replace(error, line=carried(error.line, edit.after, edit.before))
    return error


def after_edits(error: Diagnostic, edits: Mapping[str, FileChange]) -> Diagnostic:
    if edit := edits.get(error.path):
        return replace(error, line=carried(error.line, edit.before, edit.after))
    return error


def carried(line: int, source: bytes, target: bytes) -> int:
    """A line that was edited goes to the same place in what replaced it, or as near as can be."""
    pairs = _intact(source, target)
    index = bisect.bisect_left(pairs, (line, 0))
    (above, above_moved), (below, end) = pairs[index - 1], pairs[index]
    if below == line:
        return end
    return max(above_moved + 1, min(above_moved + line - above, end - 1))


@functools.lru_cache(maxsize=64)
def _intact(source: bytes, target: bytes) -> list[tuple[int, int]]:
    past_the_end = sys.maxsize, len(target.splitlines()) + 1
    return [(0, 0), *sorted(moved_lines(source, target).items()), past_the_end]
