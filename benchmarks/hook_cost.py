"""What do the baseline's hook and following renames cost, against a cold run of mypy?

Usage: python benchmarks/hook_cost.py

Times are CPU seconds, with those of child processes, and medians of three runs.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from packages import PINS, print_heading, print_row, scratch_copy, tool
from timing import cost_of

CONFIG = "[mypy]\nplugins = paramspec_lint.mypy_plugin\nignore_missing_imports = True\nfiles = {}\n"
COLD = [tool("mypy"), f"--cache-dir={os.devnull}"]
HOOK = [tool("paramspec-lint"), "baseline", "--tighten"]
LEAF = "django/contrib/humanize/templatetags/humanize.py"
LOOKALIKES = 1000


def main() -> int:
    print_heading("Work", "Time", "Cold mypy", "Ratio", "Target")
    return 0 if all([*on_django(), *on_lookalikes()]) else 1


def on_django():
    with scratch_copy(PINS["django"]) as project:
        start(project, "django")
        cold = seconds(project, COLD)
        cost_of(project, HOOK)
        for work, name, target in (
            ("The hook, with no Python changed", "CHANGELOG.md", 0.06),
            ("The hook, after an edit to a leaf module", LEAF, 0.3),
        ):
            yield compare(work, seconds(project, HOOK, edit=project / name), cold, target)


def on_lookalikes():
    """Twins to the word, and near twins that are also edited."""
    for work, body, edited in (
        ("identical", "return x + 1", "return x + 1"),
        ("edited", "return abs(x) + {}", "return abs(x) + {} - 1"),
    ):
        with tempfile.TemporaryDirectory() as scratch:
            project = Path(scratch)
            (project / "tools.py").write_text("def logged(function): ...\n")
            (project / "old.py").write_text(functions("handle", body))
            start(project, ".")
            cold = seconds(project, COLD)
            (project / "old.py").unlink()
            (project / "new.py").write_text(functions("process", edited))
            subprocess.run(COLD, cwd=project, check=True, stdout=subprocess.DEVNULL)
            work = f"Cold mypy, after {LOOKALIKES:,} {work} functions are renamed and moved"
            yield compare(work, seconds(project, COLD), cold, 2)


def functions(name: str, body: str) -> str:
    return "from tools import logged\n" + "".join(
        f"@logged\ndef {name}_{number}(x: int) -> int:\n    {body.format(number)}\n"
        for number in range(LOOKALIKES)
    )


def start(project: Path, files: str) -> None:
    (project / "mypy.ini").write_text(CONFIG.format(files))
    for command in (["git", "init", "-q"], ["git", "add", "-A"], HOOK[:-1]):
        subprocess.run(command, cwd=project, check=True, capture_output=True)


def seconds(project: Path, command: list[str], edit: Path | None = None) -> float:
    times = []
    for number in range(3):
        if edit:
            with edit.open("a") as file:
                file.write(f"def added_{number}(): ...\n")
        times.append(cost_of(project, command).processor_seconds)
    return statistics.median(times)


def compare(work: str, time: float, cold: float, target: float) -> bool:
    print_row(work, f"{time:.2f} s", f"{cold:.2f} s", f"{time / cold:.2f}", target)
    return time / cold <= target


if __name__ == "__main__":
    sys.exit(main())
