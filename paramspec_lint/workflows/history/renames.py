"""Pair deleted files with new ones. git would do it only for files that are in the index."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping

_SIMILAR_ENOUGH = 0.5
_TOO_COMMON = 50


def find_renames(deleted: Mapping[str, bytes], added: Mapping[str, bytes]) -> dict[str, str]:
    """The old path by the new one, for files that share at least half of their lines."""
    old_lines = {path: _lines(content) for path, content in deleted.items()}
    holders = defaultdict(list)
    for path, lines in old_lines.items():
        for line in lines:
            holders[line].append(path)
    scored = []
    for new, content in added.items():
        lines = _lines(content)
        rare = (holders[line] for line in lines if len(holders[line]) < _TOO_COMMON)
        for old, _ in Counter(path for paths in rare for path in paths).most_common(5):
            similarity = 2 * len(lines & old_lines[old]) / (len(lines) + len(old_lines[old]))
            if similarity >= _SIMILAR_ENOUGH and _extension(old) == _extension(new):
                scored.append(
                    (similarity, os.path.basename(old) == os.path.basename(new), new, old)
                )
    renames: dict[str, str] = {}
    taken = set()
    for _, _, new, old in sorted(scored, reverse=True):
        if new not in renames and old not in taken:
            renames[new] = old
            taken.add(old)
    return renames


def _lines(content: bytes) -> set[bytes]:
    return {line.strip() for line in content.splitlines()} - {b""}


def _extension(path: str) -> str:
    return os.path.splitext(path)[1]
