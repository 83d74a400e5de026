"""Replace a file so that it is always wholly old or wholly new."""

import contextlib
import functools
import os
import signal
import stat
from collections.abc import Iterator

from paramspec_lint.errors import SourceError, os_cause


def replace_file(path: str, content: bytes, expected: bytes | None = None) -> None:
    """Write `content` to the file behind `path`, keeping its mode and owner.

    With `expected`, refuse unless the file still holds those bytes. Raises `SourceError`.
    """
    target = os.path.realpath(path)
    try:
        with signals_deferred():
            _replace(target, content, expected)
    except OSError as error:
        raise SourceError(f"cannot write: {os_cause(error)}") from error


def require_writable(path: str) -> None:
    """Raises `SourceError` if `replace_file` would have to refuse this file."""
    target = os.path.realpath(path)
    # A rename needs only the folder's permission, and would defeat a read-only file.
    if not (os.stat(target).st_mode & 0o222 and os.access(target, os.W_OK)):
        raise SourceError("cannot write: the file is read-only")
    if not os.access(os.path.dirname(target), os.W_OK):
        raise SourceError("cannot write: its folder is read-only")


@contextlib.contextmanager
def replacement_for(path: str) -> Iterator[str]:
    """Yield a name for a new file, which takes the place of `path` unless the block raises.

    Renaming follows no link, and shows other runs no half of a file.
    """
    scratch = os.path.join(os.path.dirname(path), f".paramspec-{os.urandom(8).hex()}.tmp")
    try:
        yield scratch
        os.replace(scratch, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(scratch)


def _replace(target: str, content: bytes, expected: bytes | None) -> None:
    old = os.stat(target) if expected is not None or os.path.exists(target) else None
    mode = 0o666
    if old:
        require_writable(target)
        mode = 0o600  # The old file may be private.
    with replacement_for(target) as scratch:
        with open(scratch, "xb", opener=functools.partial(os.open, mode=mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if old:
            _copy_permissions(old, scratch)
        if expected is not None:
            with open(target, "rb") as current:
                found = current.read()
            # Another run may have made the very same fix.
            if found not in (expected, content):
                raise SourceError("not written: the file changed after it was read")


def _copy_permissions(old: os.stat_result, scratch: str) -> None:
    new = os.stat(scratch)
    if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
        try:
            os.chown(scratch, old.st_uid, old.st_gid)
        except PermissionError as error:
            raise SourceError("cannot write: the file's owner could not be kept") from error
    os.chmod(scratch, stat.S_IMODE(old.st_mode))


@contextlib.contextmanager
def signals_deferred() -> Iterator[None]:
    """Hold Ctrl-C and termination until the block ends, so that it can clean up."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    held = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    before = signal.pthread_sigmask(signal.SIG_BLOCK, held)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
