"""Write down the files that a conclusion rests on, and tell later whether they have changed."""

import contextlib
import functools
import os
from collections.abc import Iterable, Mapping

from paramspec_lint.errors import SourceError
from paramspec_lint.source.disk import Stamp, digest, read_source, stamp_of

Overlay = Mapping[str, bytes | None]
"""Contents that mypy sees in place of the disk's, by real path. None hides a file."""
Grounds = tuple[list[tuple[str, Stamp, str]], list[tuple[str, bool]]]
"""The stamp and digest of each file that was read, and whether each that was sought was there."""


class FileStates:
    """Each file is looked at once."""

    def __init__(self, overlay: Overlay) -> None:
        self._overlay = overlay
        self._stamp = functools.cache(self._read_stamp)
        self._digest = functools.cache(self._read_digest)
        self._exists = functools.cache(self._look_for)

    def grounds(self, read: Iterable[str], sought: Iterable[str]) -> Grounds:
        files = [(path, self._stamp(path), self._digest(path)) for path in read]
        return files, [(path, self._exists(path)) for path in sought]

    def still_hold(self, grounds: Grounds) -> bool:
        files, sought = grounds
        return all(self._exists(path) == was_there for path, was_there in sought) and all(
            (stamp and self._stamp(path) == stamp) or self._digest(path) == content
            for path, stamp, content in files
        )

    def _read_stamp(self, path: str) -> Stamp:
        if path in self._overlay:
            return ()
        return stamp_of(path)

    def _read_digest(self, path: str) -> str:
        if path in self._overlay:
            return digest(self._overlay[path] or b"")
        with contextlib.suppress(SourceError):
            return digest(read_source(path))
        return ""

    def _look_for(self, path: str) -> bool:
        if path in self._overlay:
            return self._overlay[path] is not None
        return os.path.lexists(path) or path in self._folders_of_overlay

    @functools.cached_property
    def _folders_of_overlay(self) -> set[str]:
        return {os.path.dirname(path) for path, text in self._overlay.items() if text is not None}
