"""Time paramspec-fix against yardsticks that are measured in the same run.

pip install autotyping
python benchmarks/speed.py
"""

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from packages import PINS, scratch_copy, tool

PARSE_ALL = """
import ast, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.py"):
    ast.parse(path.read_bytes())
"""
DECORATOR = """
def logged{0}(fn):
    def wrapper(*args, **kwargs):
        return fn(*args, **kwargs)

    return wrapper


@logged{0}
def area{0}(side: int) -> int:
    return side * side

"""
CHECK = [tool("paramspec-fix"), "--check"]
COLD = [*CHECK, "--no-cache"]
# This also makes the edits and checks them, as a run that writes does.
PATCH = [*COLD, "--diff"]
# An installed package has its bytecode, so the first run may write it for a checkout too.
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"
}


def timed(folder, command, runs=3):
    """The median wall time in seconds, and the most memory of any one process in MB."""
    times, peak = [], 0
    for _ in range(runs):
        start = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
        times.append(time.perf_counter() - start)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1):
            sys.exit(f"{command} exited with {process.returncode}")
        peak = max(peak, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
    return statistics.median(times), peak


def row(work, measured, against, target):
    seconds, memory = measured
    times = f"{seconds:.3g} s | {against[0]:.3g} s | {seconds / against[0]:.3g}"
    print(f"| {work} | {times} | {target} | {memory:.0f} MB |", flush=True)


def main():
    print("| Work | Time | Yardstick | Ratio | Target | Memory |\n|---|---|---|---|---|---|")
    with scratch_copy(PINS["torch"]) as folder:
        parsing = timed(folder, [sys.executable, "-c", PARSE_ALL, "torch"])
        cold, patch = (timed(folder, [*command, "torch"]) for command in (COLD, PATCH))
        row("torch, no cache, against `ast.parse`", cold, parsing, "1.5")
        row("The same with `--diff`", patch, parsing, "none")
        warm = timed(folder, [*CHECK, "torch"])
        row("torch, warm cache, against `ast.parse`", warm, parsing, "0.2")

        Path(folder, "plain.py").write_text("def area(side):\n    return side * side\n")
        bare = timed(folder, [sys.executable, "-c", "pass"], runs=30)
        hook = timed(folder, [tool("paramspec-fix"), "--force-exclude", "plain.py"], runs=30)
        row("One file with no candidate, against `python -c pass`", hook, bare, "8")

        for number in range(10):
            shutil.copytree(folder / "torch", folder / f"copies/{number}/torch")
        tenfold = timed(folder, [*COLD, "copies"], runs=1)
        row("Ten copies of torch, against one", tenfold, cold, "11")

        for count in (200, 2000):
            Path(folder, f"many{count}.py").write_text("".join(map(DECORATOR.format, range(count))))
        titles = ("2,000 decorators in a file, against 200", "The same with `--diff`")
        for title, command in zip(titles, (COLD, PATCH), strict=True):
            few, many = (timed(folder, [*command, f"many{n}.py"], runs=5) for n in (200, 2000))
            row(title, many, few, "11")

        cold, patch = (timed(folder, [*command, "torch/utils"]) for command in (COLD, PATCH))
        theirs = timed(folder, [tool("autotyping"), "--none-return", "torch/utils"], runs=1)
        row("`torch/utils`, against `autotyping --none-return`", cold, theirs, "0.05")
        row("The same with `--diff`", patch, theirs, "none")


if __name__ == "__main__":
    main()
