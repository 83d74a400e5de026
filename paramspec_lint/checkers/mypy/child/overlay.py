"""Show mypy other contents for some files, under their real paths."""

import errno
import functools
import os
import stat
import zlib
from collections import defaultdict

from mypy.fscache import FileSystemCache
from mypy.util import hash_digest

from paramspec_lint.checkers.mypy.results import Overlay


class OverlaidFileSystem(FileSystemCache):
    def __init__(self, overlay: Overlay) -> None:
        super().__init__()
        self._real_folder = functools.cache(os.path.realpath)
        self._contents = {self._key(path): content for path, content in overlay.items()}
        self._added: dict[str, set[str]] = defaultdict(set)
        for path, content in self._contents.items():
            while content is not None and not os.path.lexists(path):
                path, name = os.path.split(path)
                self._added[path].add(name)
        self._hidden = {path for path, content in self._contents.items() if content is None}
        # A folder that was left behind would still count as a namespace package.
        for path in sorted(self._hidden, key=len, reverse=True):
            while self._is_emptied(path := os.path.dirname(path)):
                self._hidden.add(path)

    def stat_or_none(self, path: str) -> os.stat_result | None:
        if not self._contents:
            return super().stat_or_none(path)
        key = self._key(path)
        if key in self._hidden:
            return None
        if (content := self._contents.get(key)) is not None:
            # mypy trusts its cache while size and time are the same.
            return _stat(stat.S_IFREG, key, len(content), time=zlib.crc32(content) >> 2)
        found = super().stat_or_none(path)
        if found is None and key in self._added:
            return _stat(stat.S_IFDIR, key, 0, 0)
        return found

    def exists(self, path: str, real_only: bool = False) -> bool:
        # mypy's native parser reads real files by itself, and must be handed these.
        if not real_only:
            return super().exists(path)
        return self._key(path) not in self._contents and super().exists(path, real_only)

    def listdir(self, path: str) -> list[str]:
        if not self._contents:
            return super().listdir(path)
        folder = os.path.realpath(path)
        names = set(self._added.get(folder, ()))
        if not names or os.path.isdir(folder):
            names.update(super().listdir(path))
        return [name for name in names if os.path.join(folder, name) not in self._hidden]

    def read(self, path: str) -> bytes:
        key = self._key(path)
        if key in self._hidden:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        if (content := self._contents.get(key)) is not None:
            return content
        return super().read(path)

    def hash_digest(self, path: str) -> str:
        if (content := self._contents.get(self._key(path))) is not None:
            return hash_digest(content)
        return super().hash_digest(path)

    def _key(self, path: str) -> str:
        folder, name = os.path.split(os.path.abspath(path))
        return os.path.join(self._real_folder(folder), name)

    def _is_emptied(self, folder: str) -> bool:
        if folder in self._added or not os.path.isdir(folder) or folder == os.getcwd():
            return False
        names = set(os.listdir(folder)) - {"__pycache__"}
        return all(os.path.join(folder, name) in self._hidden for name in names)


def _stat(kind: int, path: str, size: int, time: int) -> os.stat_result:
    inode = zlib.crc32(os.fsencode(path))
    return os.stat_result((kind | 0o555, inode, 0, 1, 0, 0, size, time, time, time))
