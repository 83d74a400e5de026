"""Plain data in a project's cache folder. What cannot be read or written counts as empty."""

import contextlib
import functools
import marshal
import os
import sys
import zlib
from typing import Any

import paramspec_lint
from paramspec_lint.errors import SourceError
from paramspec_lint.source.disk import digest
from paramspec_lint.source.writing import replace_file
from paramspec_lint.version import __version__

FOLDER = ".paramspec_cache"
_TAG = b"Signature: 8a477f597d28d172789f06886806bc55\n"


@functools.cache
def _tool() -> str:
    """Two installs from git can differ under one version number, so their files count too."""
    files = sorted(
        (name, os.path.getmtime(os.path.join(folder, name)))
        for folder, _, names in os.walk(os.path.dirname(paramspec_lint.__file__))
        for name in names
        if name.endswith(".py")
    )
    return digest(repr((__version__, sys.version, files)).encode())


def _header(body: bytes) -> bytes:
    """With a checksum, since edits from a damaged file must never reach source code."""
    return f"{_tool()} {zlib.crc32(body)}\n".encode()


def load(root: str, name: str) -> Any:
    with contextlib.suppress(OSError), open(os.path.join(root, FOLDER, name), "rb") as file:
        header, body = file.readline(), file.read()
        if header == _header(body):
            return marshal.loads(body)
    return None


def save(root: str, name: str, data: Any) -> None:
    folder, body = os.path.join(root, FOLDER), marshal.dumps(data)
    with contextlib.suppress(OSError, SourceError):
        if not os.path.exists(os.path.join(folder, ".gitignore")):
            os.makedirs(folder, exist_ok=True)
            replace_file(os.path.join(folder, "CACHEDIR.TAG"), _TAG)
            replace_file(os.path.join(folder, ".gitignore"), b"*\n")
        replace_file(os.path.join(folder, name), _header(body) + body)
