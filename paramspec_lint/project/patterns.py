"""Patterns in gitignore syntax, relative to a folder."""

import functools
import os
import re
from dataclasses import dataclass
from typing import NamedTuple

from paramspec_lint.errors import ParamspecLintError

# pathspec lets a pattern match a path's parent too, and then `!` lines work unlike git's. A mark
# at the end of both pattern and path, which no file name can hold, leaves only the path itself.
_END = "\0"


@dataclass(frozen=True)
class Patterns:
    folder: str
    lines: tuple[str, ...]
    origin: str | None = None
    """Where they were given, if a bad one is an error. Git passes over its own bad ones."""

    def verdict(self, path: str, is_folder: bool = False) -> bool | None:
        """True if the path itself is matched, False if a `!` line takes it back, else None."""
        return self._verdict(self._relative(path), is_folder)

    def covers(self, path: str, is_folder: bool = False) -> bool:
        """Whether the path is matched, or a folder that it lies in."""
        if path == self.folder:
            return False
        relative = self._relative(path)
        parents = (relative[: slash.start()] for slash in re.finditer("/", relative))
        is_in_match = any(self._verdict(parent, is_folder=True) for parent in parents)
        return is_in_match or bool(self._verdict(relative, is_folder))

    def _relative(self, path: str) -> str:
        inside = path.removeprefix(os.path.join(self.folder, ""))
        return inside.replace(os.sep, "/").lstrip("/")

    def _verdict(self, relative: str, is_folder: bool) -> bool | None:
        marked = relative + _END
        name = marked.rpartition("/")[2]
        for regex, is_anchored, verdict in _compiled(self.lines, self.origin, is_folder):
            if regex.match(marked if is_anchored else name):
                return verdict
        return None


class _Pattern(NamedTuple):
    regex: re.Pattern[str]
    is_anchored: bool
    verdict: bool


@functools.cache
def _compiled(lines: tuple[str, ...], origin: str | None, for_folders: bool) -> list[_Pattern]:
    """The last line first, since it decides."""
    found = []
    for line in reversed(lines):
        text = re.sub(r"(?<!\\) +$", "", line.removeprefix("./") if origin else line)
        try:
            pattern = _compile(text)
        except (ValueError, re.error) as error:
            if origin:
                raise ParamspecLintError(f"{origin}: `{line}` is no valid pattern") from error
            continue
        if pattern and (for_folders or not text.endswith("/")):
            found.append(pattern)
    return found


def _compile(line: str) -> _Pattern | None:
    """None for a comment or a blank line."""
    from pathspec import GitIgnoreSpec

    if not any(each.include is not None for each in GitIgnoreSpec.from_lines([line]).patterns):
        return None
    body = line.removesuffix("/")
    if body.endswith("/**"):
        body += "/*"
    (pattern,) = GitIgnoreSpec.from_lines([body + _END]).patterns
    regex = getattr(pattern, "regex", None)
    return regex and _Pattern(regex, "/" in body, bool(pattern.include))
