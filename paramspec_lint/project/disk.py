"""Read the files that an analysis follows imports into, and remember what it saw."""

import ast
import hashlib
import os
import re
from collections import OrderedDict

from paramspec_lint.errors import SourceError, os_cause
from paramspec_lint.syntax.parsing import MAX_FILE_BYTES, parse
from paramspec_lint.syntax.text import SourceText

PRESENT, ABSENT = "present", "absent"
# A tree takes about 35 times the memory of its source.
_KEPT_SOURCE_BYTES = 2_500_000
_trees: OrderedDict[str, tuple[SourceText, ast.Module]] = OrderedDict()
_makers: dict[str, frozenset[str]] = {}
_DEFINITION = re.compile(rb"^(?:def|class) (\w+)(.*(?:\n(?![A-Za-z@_]).*)*)", re.MULTILINE)
_MAKES = re.compile(
    rb"def __call__|return (lambda|(\w*fn|\w*func|f)\s)"
    rb"|return [\w.]*(partial|skip|deco(?!d|mp)|wrap|regist)"
)


def digest(content: bytes) -> str:
    return hashlib.sha1(content, usedforsecurity=False).hexdigest()


def read_source(path: str) -> bytes:
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            raise SourceError("cannot read: not a regular file")
        if os.path.getsize(path) > MAX_FILE_BYTES:
            raise SourceError(f"too large: the limit is {MAX_FILE_BYTES // 1_000_000} MB")
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise SourceError(f"cannot read: {os_cause(error)}") from error


def observe(path: str, content_matters: bool) -> str:
    """What `Disk` would note of a path now."""
    if not content_matters:
        return PRESENT if os.path.isfile(path) else ABSENT
    try:
        return digest(read_source(path))
    except SourceError:
        return ABSENT


class Disk:
    """One analysis's view of the disk. `seen` is all that its result depends on."""

    def __init__(self) -> None:
        self.seen: dict[str, str] = {}

    def exists(self, path: str) -> bool:
        if path not in self.seen:
            self.seen[path] = observe(path, content_matters=False)
        return self.seen[path] != ABSENT

    def _read(self, path: str) -> tuple[bytes, str] | None:
        try:
            content = read_source(path)
        except SourceError:
            self.seen[path] = ABSENT
            return None
        self.seen[path] = digest(content)
        return content, self.seen[path]

    def closure_makers(self, path: str) -> frozenset[str]:
        """The module's functions that may give back a function, told from their text alone."""
        if self.seen.get(path) not in _makers:
            content, key = self._read(path) or (b"", ABSENT)
            if key not in _makers:
                found = (name for name, body in _DEFINITION.findall(content) if _makes(body))
                _makers[key] = frozenset(name.decode() for name in found)
        return _makers[self.seen[path]]

    def parse(self, path: str) -> tuple[SourceText, ast.Module] | None:
        """None for a file that is broken, whose names then stay unknown."""
        content, key = self._read(path) or (b"", ABSENT)
        if key not in _trees:
            try:
                source = SourceText.decode(content)
                _trees[key] = source, parse(source.text)
            except SourceError:
                return None
            while len(_trees) > 1 and _kept_bytes() > _KEPT_SOURCE_BYTES:
                _trees.popitem(last=False)
        _trees.move_to_end(key)
        return _trees[key]


def _makes(body: bytes) -> bool:
    inner = re.findall(rb" def (\w+)", body)
    returned = re.findall(rb"return (?:.*[( ])?(\w+)\)*\s", body) if inner else []
    return bool(_MAKES.search(body) or set(inner) & set(returned))


def _kept_bytes() -> int:
    return sum(len(source.raw) for source, _ in _trees.values())
