"""Read a source file, and tell whether it has changed."""

import hashlib
import os
import stat
import time

from paramspec_lint.errors import SourceError, os_cause

MAX_FILE_BYTES = 10_000_000
Stamp = tuple[int, ...]
# A file may change twice within one tick of its file system's clock.
_SETTLING_NANOSECONDS = 2_000_000_000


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


def stamp_of(path: str) -> Stamp:
    """While this stays the same, so does the content. Empty if that cannot be promised."""
    try:
        status = os.stat(path)
    except OSError:
        return ()
    if time.time_ns() - status.st_ctime_ns < _SETTLING_NANOSECONDS:
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
