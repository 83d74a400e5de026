"""A process and a temporary folder that do not outlive their caller."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from paramspec_lint.errors import ParamspecLintError, os_cause
from paramspec_lint.source.writing import signals_deferred


class Finished(NamedTuple):
    status: int
    output: str
    """Both streams."""


@contextlib.contextmanager
def scratch_folder() -> Iterator[str]:
    scratch = tempfile.mkdtemp(prefix="paramspec-lint-")
    try:
        yield os.path.realpath(scratch)
    finally:
        with signals_deferred():
            shutil.rmtree(scratch, ignore_errors=True)


def run_process(command: Sequence[str], variables: Mapping[str, str]) -> Finished:
    """The child gets a pipe for its input, which closes if this process is killed."""
    try:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**os.environ, **variables},
            start_new_session=True,
        )
    except OSError as error:
        raise ParamspecLintError(f"{command[0]}: cannot run: {os_cause(error)}") from error
    assert process.stdout
    with process:
        try:
            output = process.stdout.read()  # `communicate` would close the input.
            return Finished(process.wait(), output.decode("utf-8", "replace").strip())
        except BaseException:
            _kill_with_children(process)
            raise


def _kill_with_children(process: subprocess.Popen[bytes]) -> None:
    if hasattr(os, "killpg"):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
