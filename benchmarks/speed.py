"""Time paramspec-fix on torch, against one process's `ast.parse` of it in the same run."""

import sys
import time

from packages import PINS, print_heading, print_row, scratch_copy, tool
from timing import CHECK, COLD, PARSE_ALL, PATCH, median_cost

# A module that defines no decorator, and one that does.
EDITED = ["torch/nn/modules/linear.py", "torch/utils/_contextlib.py"]
HOOK = [tool("paramspec-fix"), "--force-exclude", "--check"]


def row(work, cost, yardstick, target):
    times = (f"{value:.3g} s" for value in (cost.seconds, yardstick.seconds))
    ratio = f"{cost.seconds / yardstick.seconds:.2f}"
    print_row(work, *times, ratio, target, f"{cost.megabytes:.0f} MB")


def hook_cost(folder, name):
    """The median of five runs, each on a new edit."""
    costs = []
    for number in range(5):
        with (folder / name).open("a") as file:
            file.write(f"EDIT_{number} = {number}\n")
        costs.append(median_cost(folder, [*HOOK, name], runs=1))
    return sorted(costs)[2]


def main():
    print_heading("Work", "Time", "Yardstick", "Ratio", "Target", "Memory")
    with scratch_copy(PINS["torch"]) as folder:
        (folder / "pyproject.toml").touch()
        parsing = median_cost(folder, [sys.executable, "-c", PARSE_ALL, "."])
        row("No cache, against `ast.parse`", median_cost(folder, [*COLD, "."]), parsing, "1.1")
        row("The same with `--diff`", median_cost(folder, [*PATCH, "."]), parsing, "none")
        time.sleep(2)  # Until then, a file's times do not vouch for its content.
        warm = median_cost(folder, [*CHECK, "."], runs=7)
        row("Warm cache, against `ast.parse`", warm, parsing, "0.1")
        for name in EDITED:
            row(f"A hook on `{name}`, against the warm check", hook_cost(folder, name), warm, "1")


if __name__ == "__main__":
    main()
