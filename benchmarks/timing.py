"""Run a command, and measure its time and memory."""

import os
import signal
import statistics
import subprocess
import sys
import threading
import time
from typing import NamedTuple

from packages import tool

CHECK = [tool("paramspec-fix"), "--check"]
COLD = [*CHECK, "--no-cache"]
# This also makes the edits and checks them, as a run that writes does.
PATCH = [*COLD, "--diff"]
PARSE_ALL = """
import ast, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.py"):
    ast.parse(path.read_bytes())
"""
# An installed package has its bytecode, so the first run may write it for a checkout too.
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"
}


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    megabytes: float
    """The most that any one process took."""


def cost_of(folder, command, most_seconds=3600):
    """Raises `TimeoutError` if the command had to be stopped."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    # In a session of its own, it can be stopped together with its workers.
    process = subprocess.Popen(
        command, cwd=folder, env=ENVIRONMENT, start_new_session=True, **quiet
    )
    limit = threading.Timer(most_seconds, os.killpg, (process.pid, signal.SIGKILL))
    limit.start()
    try:
        _, status, usage = os.wait4(process.pid, 0)
    except KeyboardInterrupt:
        os.killpg(process.pid, signal.SIGKILL)
        raise
    finally:
        limit.cancel()
    process.returncode = os.waitstatus_to_exitcode(status)
    if time.perf_counter() - start >= most_seconds:
        raise TimeoutError
    if process.returncode not in (0, 1):
        sys.exit(f"{command} exited with {process.returncode}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes)


def median_cost(folder, command, runs=3):
    costs = [cost_of(folder, command) for _ in range(runs)]
    return Cost(*map(statistics.median, zip(*costs, strict=True)))
