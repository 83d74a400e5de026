"""Output, progress and exit codes, the same for every command."""

import os
import sys
import time
from collections.abc import Callable

from paramspec_lint.cli.interrupts import INTERRUPTED, interruptible
from paramspec_lint.errors import ParamspecLintError, os_cause

CLEAN, FOUND, ERROR = 0, 1, 2


def run_command(command: Callable[[], int]) -> int:
    """Run a command, and turn what a user can cause into a message and an exit code."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            # Paths may hold any bytes, and a C locale must not make printing them fail.
            stream.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        with interruptible():
            status = command()
            sys.stdout.flush()
        return status
    except ParamspecLintError as error:
        say(f"error: {error}")
    except KeyboardInterrupt:
        say("interrupted")
        return INTERRUPTED
    except OSError as error:
        # Python flushes stdout again on exit, and would complain a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            say(f"error: {error.filename or 'output'}: {os_cause(error)}")
    return ERROR


def say(message: str) -> None:
    """Tell the user something that is not the command's result."""
    try:
        print(message, file=sys.stderr, flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class Progress:
    """One line on a terminal that is redrawn, and nothing anywhere else."""

    def __init__(self, enabled: bool = True) -> None:
        self._enabled = enabled and sys.stderr.isatty()
        self._drawn_at = 0.0

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *exception: object) -> None:
        self.status("")

    def status(self, text: str) -> None:
        if self._enabled:
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)

    def bar(self, done: int, total: int) -> None:
        if done == total or time.monotonic() - self._drawn_at > 0.1:
            self._drawn_at = time.monotonic()
            self.status(f"[{'#' * (30 * done // total):<30}] {done:,}/{total:,} files")
