"""Write down the files that a conclusion rests on, and tell later whether they have changed."""

import contextlib
import functools
import os
from collections.abc import Iterable, Mapping

from paramspec_lint.errors import SourceError
from paramspec_lint.source.disk import digest, read_source

Overlay = Mapping[str, bytes | None]
"""Contents that mypy sees in place of the disk's, by real path. None hides a file."""
Grounds = tuple[dict[str, str], dict[str, bool]]
"""The digest of each file that was read, and whether each that was sought was there."""


class FileStates:
    """Each file is looked at once."""

    def __init__(self, overlay: Overlay) -> None:
        self._overlay = overlay
        self._folders = {os.path.dirname(path) for path in overlay if overlay[path] is not None}
        self._digest = functools.cache(self._read_digest)
        self._exists = functools.cache(self._look_for)

    def grounds(self, read: Iterable[str], sought: Iterable[str]) -> Grounds:
        digests = {path: self._digest(path) for path in read}
        return digests, {path: self._exists(path) for path in sought}

    def _read_digest(self, path: str) -> str:
        if path in self._overlay:
            return digest(self._overlay[path] or b"")
        with contextlib.suppress(SourceError):
            return digest(read_source(path))
        return ""

    def _look_for(self, path: str) -> bool:
        if path in self._overlay:
            return self._overlay[path] is not None
        return os.path.lexists(path) or path in self._folders
