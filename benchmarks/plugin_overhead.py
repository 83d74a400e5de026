"""With a fresh baseline, is mypy's output the same with the plugin, and how much slower is it?

Usage: python benchmarks/plugin_overhead.py [--repeat N] [--restore-types] [PACKAGE...]

With `--restore-types`, the plugin with that setting is timed against the plugin without it, cold
and then warm.

Times are CPU seconds of cold runs, the mean of N. The runs with and without the plugin are made at
the same time and, on Linux, on the same core, so that whatever slows one slows the other alike.
"""

import argparse
import difflib
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from subprocess import PIPE, STDOUT

from mypy_output import steady_errors
from packages import ALL_PINS, PINS, scratch_copy, tool

MODES = {"default": [], "strict": ["--strict", "--warn-unreachable"]}
CONFIGS = ("plain.ini", "mypy.ini")
TARGET = 1.05
RESTORING_TARGET = 1.15
WARM_RUNS = 10


@dataclass(frozen=True)
class Run:
    output: str
    seconds: float


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("packages", nargs="*", default=["django", "torch"], metavar="PACKAGE")
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--restore-types", action="store_true")
    arguments = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    if arguments.restore_types:
        print("| Package | Run | Without the setting | With it | Ratio |")
        print("|---|---|---|---|---|")
        passed = [measure_restoring(package, arguments.repeat) for package in arguments.packages]
        return 0 if all(passed) else 1
    print("| Package | Flags | Lines of output | Same | mypy | With the plugin | Ratio |")
    print("|---|---|---|---|---|---|---|")
    passed = [measure(package, arguments.repeat) for package in arguments.packages]
    return 0 if all(passed) else 1


def measure(package: str, repeat: int) -> bool:
    passed = True
    with scratch_copy(PINS[package]) as project:
        config = f"[mypy]\nfiles = {package}\nignore_missing_imports = True\n"
        (project / "plain.ini").write_text(config)
        (project / "mypy.ini").write_text(config + "plugins = paramspec_lint.mypy_plugin\n")
        command = [tool("paramspec-lint"), "baseline"]
        subprocess.run(command, cwd=project, check=True, stdout=subprocess.DEVNULL)
        for mode, flags in MODES.items():
            pairs = [side_by_side(project, flags) for _ in range(repeat)]
            plain, plugin = (mean(run.seconds for run in runs) for runs in zip(*pairs, strict=True))
            without, beside = (run.output.splitlines() for run in pairs[0])
            for line in list(difflib.unified_diff(without, beside, n=0, lineterm=""))[:20]:
                print(line, file=sys.stderr)
            print(
                f"| {PINS[package]} | {mode} | {len(without):,} "
                f"| {sameness(without, beside)} "
                f"| {plain:.1f} s | {plugin:.1f} s | {plugin / plain:.3f} |",
                flush=True,
            )
            passed = passed and places(without) == places(beside) and plugin / plain <= TARGET
    return passed


def measure_restoring(package: str, repeat: int) -> bool:
    runs: dict[str, list[list[Run]]] = {"cold": [], "warm": []}
    with scratch_copy(ALL_PINS[package]) as project:
        for config, is_on in zip(CONFIGS, (False, True), strict=True):
            (project / config).write_text(
                f"[mypy]\nfiles = {package}\nignore_missing_imports = True\n"
                "plugins = paramspec_lint.mypy_plugin\n"
                f"[paramspec-lint]\nbaseline = {config}.txt\nrestore-types = {is_on}\n"
            )
            command = [tool("paramspec-lint"), "baseline", f"--mypy-config={config}"]
            subprocess.run(command, cwd=project, check=True, stdout=subprocess.DEVNULL)
        for _ in range(repeat):
            with tempfile.TemporaryDirectory() as caches:
                runs["cold"].append(side_by_side(project, [], caches))
                runs["warm"] += [side_by_side(project, [], caches) for _ in range(WARM_RUNS)]
    ratios = []
    for name, pairs in runs.items():
        off, on = (mean(run.seconds for run in side) for side in zip(*pairs, strict=True))
        ratios.append(on / off)
        print(
            f"| {ALL_PINS[package]} | {name} | {off:.2f} s | {on:.2f} s | {on / off:.3f} |",
            flush=True,
        )
    return max(ratios) <= RESTORING_TARGET


def sameness(without: list[str], beside: list[str]) -> str:
    if without == beside:
        return "yes"
    if places(without) != places(beside):
        return "NO"
    return f"all but the wording of {len(set(without[:-1]) - set(beside))}"


def places(lines: list[str]) -> set[tuple[str, int, str]]:
    return steady_errors("\n".join(lines))


def side_by_side(project: Path, flags: list[str], caches: str | None = None) -> list[Run]:
    """Cold, unless `caches` is a folder that an earlier call has used."""
    with ThreadPoolExecutor() as pool, tempfile.TemporaryDirectory() as empty:
        folder = caches or empty
        return list(pool.map(lambda config: run_mypy(project, config, flags, folder), CONFIGS))


def run_mypy(project: Path, config: str, flags: list[str], caches: str) -> Run:
    command = [tool("mypy"), f"--config-file={config}", f"--cache-dir={caches}/{config}", *flags]
    with subprocess.Popen(command, cwd=project, stdout=PIPE, stderr=STDOUT, text=True) as mypy:
        output = mypy.stdout.read()
        _, status, usage = os.wait4(mypy.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"mypy could not finish:\n{output[-2000:]}")
    return Run(output, usage.ru_utime + usage.ru_stime)


if __name__ == "__main__":
    sys.exit(main())
