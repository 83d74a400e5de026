"""A unified diff that `git apply` takes, or that is coloured for a terminal."""

import difflib
import io
import os
import re
import sys

from paramspec_lint.project.locations import relative

_COLOURS = ((b"+++", b"1"), (b"---", b"1"), (b"+", b"32"), (b"-", b"31"), (b"@@", b"36"))


def print_patch(path: str, old: bytes, new: bytes) -> None:
    # Git refuses to patch a file through a link.
    name = os.fsencode(relative(os.path.realpath(path)).replace(os.sep, "/"))
    before, after = io.BytesIO(old).readlines(), io.BytesIO(new).readlines()
    lines = difflib.diff_bytes(
        difflib.unified_diff, before, after, _label(b"a/" + name), _label(b"b/" + name)
    )
    lines = map(_ended, lines)
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        lines = map(_painted, lines)
    sys.stdout.buffer.writelines(lines)
    sys.stdout.flush()


def _ended(line: bytes) -> bytes:
    if line.endswith(b"\n"):
        return line
    return line + b"\n\\ No newline at end of file\n"


def _label(name: bytes) -> bytes:
    escaped = re.sub(rb'[\x00-\x1f"\\]', lambda found: b"\\%03o" % found.group()[0], name)
    if escaped != name:
        return b'"' + escaped + b'"'
    return name + b"\t" if b" " in name else name


def _painted(line: bytes) -> bytes:
    for start, code in _COLOURS:
        if line.startswith(start):
            return b"\x1b[" + code + b"m" + line.rstrip(b"\r\n") + b"\x1b[0m\n"
    return line
