"""Patterns in gitignore syntax, relative to a folder."""

import functools
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from paramspec_lint.errors import ParamspecLintError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


@dataclass(frozen=True)
class Patterns:
    folder: str
    lines: tuple[str, ...]
    origin: str | None = None
    """Where they were given, if a bad one is an error. Git passes over its own bad ones."""

    def verdict(self, path: str, is_folder: bool = False) -> bool | None:
        """True if the path is matched, False if a `!` line takes it back, else None."""
        if not self.lines:
            return None
        prefix = os.path.join(self.folder, "")
        relative = path.removeprefix(prefix) if path.startswith(prefix) else path.lstrip(os.sep)
        spec = _compiled(self.lines, self.origin)
        return spec.check_file(relative + ("/" if is_folder else "")).include


@functools.cache
def _compiled(lines: tuple[str, ...], origin: str | None) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    valid = []
    for line in lines:
        try:
            GitIgnoreSpec.from_lines([line])
        except Exception as error:  # pathspec lets `re.error` through beside its own errors.
            if origin:
                raise ParamspecLintError(f"{origin}: `{line}` is no valid pattern") from error
        else:
            valid.append(line.removeprefix("./") if origin else line)
    return GitIgnoreSpec.from_lines(valid)
