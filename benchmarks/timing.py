"""Run a command, and measure its time and memory."""

import os
import resource
import signal
import statistics
import subprocess
import sys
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


def cost_of(folder, command, most_seconds=None):
    """Raises `TimeoutError` if a process takes more processor time than `most_seconds`."""

    def set_limit():
        if most_seconds:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_CPU, (most_seconds, most_seconds + 1))

    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, preexec_fn=set_limit, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode == -signal.SIGXCPU:
        raise TimeoutError
    if process.returncode not in (0, 1):
        sys.exit(f"{command} exited with {process.returncode}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes)


def median_cost(folder, command, runs=3):
    costs = [cost_of(folder, command) for _ in range(runs)]
    return Cost(*map(statistics.median, zip(*costs, strict=True)))
