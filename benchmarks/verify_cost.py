"""Measure `paramspec-fix --verify` against one cold mypy run, and check what it leaves behind.

    python benchmarks/verify_cost.py [--ignore-revealed] [django] [torch] ...

The check does not rely on paramspec-lint: plain mypy runs cold before and after.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from mypy_output import steady_errors
from packages import PINS, scratch_copy, tool

MOST_TIMES_MYPY = 6


@dataclass(frozen=True)
class Timed:
    status: int
    output: str
    wall: float
    cpu: float


def timed(command: list[str], folder: Path, statuses: tuple[int, ...]) -> Timed:
    started, before = time.perf_counter(), os.times()
    finished = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    wall, after = time.perf_counter() - started, os.times()
    if finished.returncode not in statuses:
        sys.exit(f"{' '.join(command)} failed:\n{finished.stdout}{finished.stderr}")
    sys.stderr.write(finished.stderr)
    return Timed(finished.returncode, finished.stdout, wall, sum(after[2:4]) - sum(before[2:4]))


def cold_mypy(folder: Path) -> Timed:
    with tempfile.TemporaryDirectory() as cache:
        return timed([tool("mypy"), "--cache-dir", cache], folder, (0, 1))


def errors(run: Timed) -> Counter[tuple[str, str]]:
    """By file and message, as lines move."""
    return Counter((path, gist) for path, _, gist in steady_errors(run.output))


def by_code(found: Counter[tuple[str, str]]) -> Counter[tuple[str, str]]:
    """An old error that quotes a function's type gets other words when that type comes back."""
    return Counter((path, message.rpartition("[")[2]) for path, message in found.elements())


def measure(package: str, flags: list[str], show_output: bool) -> bool:
    with scratch_copy(PINS[package]) as folder:
        (folder / "mypy.ini").write_text(f"[mypy]\nfiles = {package}\n")
        before = cold_mypy(folder)
        command = [tool("paramspec-fix"), "--verify", "--no-cache", *flags, package]
        verify = timed(command, folder, (0, 2))  # One bad file does not stop the others.
        after = cold_mypy(folder)
    changed = errors(after) - errors(before)
    added = by_code(changed) - by_code(errors(before) - errors(after))
    ratio = verify.wall / before.wall
    print(PINS[package])
    for line in verify.output.splitlines()[0 if show_output else -2 :]:
        print(f"  {line}")
    print(f"  one cold mypy run  {before.wall:6.1f} s, {before.cpu:6.1f} s of CPU")
    print(f"  --verify           {verify.wall:6.1f} s, {verify.cpu:6.1f} s of CPU")
    print(f"  ratio              {ratio:6.1f}    {verify.cpu / before.cpu:6.1f}")
    print(f"  mypy errors: {errors(before).total():,} before, {errors(after).total():,} after")
    print(f"  new errors: {added.total()}; reworded: {changed.total() - added.total()}", flush=True)
    for path, message in changed:
        print(f"    {path}: {message}")
    return not verify.status and not added and ratio <= MOST_TIMES_MYPY


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("packages", nargs="*", metavar="PACKAGE", help=", ".join(PINS))
    parser.add_argument("--ignore-revealed", action="store_true")
    parser.add_argument("--show-output", action="store_true", help="print all that --verify says")
    arguments = parser.parse_args()
    if unknown := set(arguments.packages) - PINS.keys():
        parser.error(f"no pinned package is named {', '.join(sorted(unknown))}")
    flags = ["--ignore-revealed"] if arguments.ignore_revealed else []
    packages = arguments.packages or ["django", "torch"]
    results = [measure(package, flags, arguments.show_output) for package in packages]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
