"""Time paramspec-fix on torch, against one process's `ast.parse` of it in the same run.

The last row is for a generated tree of many small modules.
"""

import sys
import tempfile
import time
from pathlib import Path

from packages import PINS, print_heading, print_row, scratch_copy, tool
from timing import CHECK, COLD, PARSE_ALL, PATCH, median_cost

# A module that defines no decorator, and one that does.
EDITED = ["torch/nn/modules/linear.py", "torch/utils/_contextlib.py"]
HOOK = [tool("paramspec-fix"), "--force-exclude", "--check"]
PACKAGES, MODULES_IN_EACH = 200, 100
TOOLS = """
def logged(fn):
    def wrapper(*args, **kwargs):
        return fn(*args, **kwargs)
    return wrapper
"""
MODULE = """
import os
from .tools import logged

class Shelf{n}:
    def __init__(self, root):
        self.root = root

    @logged
    def find_{n}(self, name: str) -> str:
        return os.path.join(self.root.strip(), name)

def first_{n}(names):
    return Shelf{n}(".").find_{n}(name=names[0])
"""


def row(work, cost, yardstick, target):
    times = (f"{value:.3g} s" for value in (cost.seconds, yardstick.seconds))
    ratio = f"{cost.seconds / yardstick.seconds:.2f}"
    in_processor_time = f"{cost.processor_seconds / yardstick.processor_seconds:.2f}"
    print_row(work, *times, ratio, target, in_processor_time, f"{cost.megabytes:.0f} MB")


def warm_cost(folder):
    time.sleep(2)  # Until then, a file's times do not vouch for its content.
    return median_cost(folder, [*CHECK, "."], runs=7)


def hook_cost(folder, name):
    """The median of five runs, each on a new edit."""
    costs = []
    for number in range(5):
        with (folder / name).open("a") as file:
            file.write(f"EDIT_{number} = {number}\n")
        costs.append(median_cost(folder, [*HOOK, name], runs=1))
    return sorted(costs)[2]


def measure_torch(folder):
    parsing = median_cost(folder, [sys.executable, "-c", PARSE_ALL, "."])
    row("No cache, against `ast.parse`", median_cost(folder, [*COLD, "."]), parsing, "1.3")
    row("No cache, with `--diff`", median_cost(folder, [*PATCH, "."]), parsing, "none")
    warm = warm_cost(folder)
    row("Warm cache, against `ast.parse`", warm, parsing, "0.06")
    for name in EDITED:
        row(f"A hook on `{name}`, against the warm check", hook_cost(folder, name), warm, "2")


def measure_many_modules(folder):
    for number in range(PACKAGES):
        package = folder / f"package{number}"
        package.mkdir()
        (package / "__init__.py").touch()
        (package / "tools.py").write_text(TOOLS)
        for n in range(MODULES_IN_EACH - 2):
            (package / f"module{n}.py").write_text(MODULE.format(n=f"{number}_{n}"))
    warm = warm_cost(folder)
    work = f"A hook among {PACKAGES * MODULES_IN_EACH:,} modules, against the warm check"
    row(work, hook_cost(folder, "package0/tools.py"), warm, "2")


def main():
    print_heading("Work", "Time", "Yardstick", "Ratio", "Target", "In processor time", "Memory")
    with scratch_copy(PINS["torch"]) as folder:
        (folder / "pyproject.toml").touch()
        measure_torch(folder)
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "pyproject.toml").touch()
        measure_many_modules(Path(scratch))


if __name__ == "__main__":
    main()
