"""Cache files hold plain data. One that is damaged, or from another build, counts as empty."""

import contextlib
import dataclasses
import functools
import importlib
import marshal
import os
import sys
import zlib
from enum import Enum
from pathlib import Path
from typing import Any

from paramspec_lint.source.writing import replacement_for

_PACKAGE = Path(__file__).parents[1]
_MODEL = "paramspec_lint.model."
_TAG = b"Signature: 8a477f597d28d172789f06886806bc55\n"


def load(folder: str, name: str) -> Any:
    """Return what was saved under the name, or None."""
    with contextlib.suppress(OSError), open(os.path.join(folder, name), "rb") as file:
        header, body = file.readline(), file.read()
        if header == _header(body):
            return marshal.loads(body)
    return None


def save(folder: str, name: str, data: Any) -> None:
    """Save builtin values, unless the folder cannot be written."""
    body = marshal.dumps(data)
    with contextlib.suppress(OSError):
        if not os.path.exists(os.path.join(folder, ".gitignore")):
            os.makedirs(folder, exist_ok=True)
            _replace(os.path.join(folder, "CACHEDIR.TAG"), _TAG)
            _replace(os.path.join(folder, ".gitignore"), b"*\n")
        _replace(os.path.join(folder, name), _header(body) + body)


def encode(value: Any) -> Any:
    """Turn a value that is made of the classes in `model/` into builtin values."""
    cls = type(value)
    match value:
        case Enum():
            fields = {"value": value.value}
        case tuple() if hasattr(value, "_fields"):
            fields = dict(zip(value._fields, value, strict=True))
        case tuple():
            return tuple(map(encode, value))
        case frozenset():
            return list(map(encode, value))
        case _ if dataclasses.is_dataclass(cls):
            fields = {each.name: getattr(value, each.name) for each in dataclasses.fields(cls)}
        case _:
            return value
    return {
        "module": cls.__module__.removeprefix(_MODEL),
        "class": cls.__name__,
        "fields": {name: encode(each) for name, each in fields.items()},
    }


def decode(data: Any) -> Any:
    """Reverse `encode`. The data can name no class but those of `model/`."""
    match data:
        case {"module": module, "class": name, "fields": fields}:
            cls = getattr(importlib.import_module(_MODEL + module), name)
            if not isinstance(cls, type) or not cls.__module__.startswith(_MODEL):
                raise ValueError(f"{name} is not a class of the model")
            return cls(**{field: decode(each) for field, each in fields.items()})
        case tuple():
            return tuple(map(decode, data))
        case list():
            return frozenset(map(decode, data))
    return data


def _header(body: bytes) -> bytes:
    """The header has a checksum, since edits from a damaged file must never reach source code."""
    return f"{_build()} {zlib.crc32(body)}\n".encode()


@functools.cache
def _build() -> int:
    """Identify this installation by its source: two from git can share a version number."""
    checksum = zlib.crc32(ascii((sys.version, _PACKAGE)).encode())
    for path in sorted(map(str, _PACKAGE.rglob("*.py"))):
        with open(path, "rb", buffering=0) as file:
            checksum = zlib.crc32(file.read(), checksum)
    return checksum


def _replace(path: str, content: bytes) -> None:
    with replacement_for(path) as scratch, open(scratch, "xb") as file:
        file.write(content)
