"""Run a process that does not outlive its caller."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from paramspec_lint.errors import ParamspecLintError, os_cause


@dataclass(frozen=True)
class Finished:
    status: int
    output: str
    """Both streams."""


def run_process(command: Sequence[str], environment: Mapping[str, str] | None = None) -> Finished:
    """The child gets a pipe for its input, which closes if this process is killed."""
    watched, held = os.pipe()
    try:
        process = subprocess.Popen(
            command,
            stdin=watched,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**os.environ, **(environment or {})},
            start_new_session=True,
        )
    except OSError as error:
        os.close(held)
        raise ParamspecLintError(f"{command[0]}: cannot run: {os_cause(error)}") from error
    finally:
        os.close(watched)
    with process:
        try:
            output, _ = process.communicate()
        except BaseException:
            _kill_with_children(process)
            raise
        finally:
            os.close(held)
    return Finished(process.returncode, output.decode("utf-8", "replace").strip())


def _kill_with_children(process: subprocess.Popen[bytes]) -> None:
    if hasattr(os, "killpg"):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
