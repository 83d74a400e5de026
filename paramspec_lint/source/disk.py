"""Read the files that an analysis follows imports into, and remember what it saw."""

import functools
import hashlib
import os
import stat

from paramspec_lint.errors import SourceError, os_cause
from paramspec_lint.source.parsing import MAX_FILE_BYTES

PRESENT, ABSENT = "present", "absent"


def digest(content: bytes) -> str:
    return hashlib.sha1(content, usedforsecurity=False).hexdigest()


def read_source(path: str) -> bytes:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise SourceError("cannot read: not a regular file")
        if status.st_size > MAX_FILE_BYTES:
            raise SourceError(f"too large: the limit is {MAX_FILE_BYTES // 1_000_000} MB")
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise SourceError(f"cannot read: {os_cause(error)}") from error


def observe(path: str, content_matters: bool) -> str:
    """What `Disk` would note of a path now."""
    if content_matters:
        return _snapshot(path)[1]
    return PRESENT if os.path.isfile(path) else ABSENT


def _snapshot(path: str) -> tuple[bytes, str]:
    try:
        content = read_source(path)
    except SourceError:
        return b"", ABSENT
    return content, digest(content)


_earlier_snapshot = functools.lru_cache(maxsize=256)(_snapshot)


class Disk:
    """One analysis's view of the disk. `seen` is all that its result depends on."""

    def __init__(self, is_steady: bool = False) -> None:
        """`is_steady` takes files to stay as they are for as long as this process lives."""
        self.seen: dict[str, str] = {}
        self._snapshot = functools.cache(_earlier_snapshot if is_steady else _snapshot)

    def exists(self, path: str) -> bool:
        if path not in self.seen:
            self.seen[path] = observe(path, content_matters=False)
        return self.seen[path] != ABSENT

    def read(self, path: str) -> bytes:
        """Empty for a file that cannot be read, whose names then stay unknown."""
        content, self.seen[path] = self._snapshot(path)
        return content
