"""Migrate a real package with `--verify --checker`, and see that the checker gains no error.

    python benchmarks/other_checkers.py [--ignore-revealed] [pyright] [pyrefly] [ty]

The check does not rely on paramspec-lint: the plain checker runs before and after, and its report
for people is read. Errors are compared by file and rule, since lines move and types are reworded.
"""

import argparse
import os
import re
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from packages import PINS, scratch_copy, tool
from verify_cost import timed


@dataclass(frozen=True)
class Subject:
    package: str
    arguments: list[str]
    error: str
    """Matches one error in the report, with its path and rule."""


SUBJECTS = {
    "pyright": Subject("sentry_sdk", [], r"(?ms)^  (\S+):\d+:\d+ - error: .*?\((report\w+)\)$"),
    "pyrefly": Subject(
        "celery", ["check", "--output-format=min-text"], r"(?m)^ERROR (\S+?):\d.* \[([\w-]+)\]$"
    ),
    "ty": Subject(
        "django",
        ["check", "--output-format=concise"],
        r"(?m)^(\S+?):\d+:\d+: (?:error|warning)\[([\w-]+)\]",
    ),
}


def plain_run(checker: str, folder: Path) -> tuple[Counter[tuple[str, str]], float]:
    subject = SUBJECTS[checker]
    run = timed([tool(checker), *subject.arguments], folder, (0, 1))
    errors = Counter(re.findall(subject.error, run.output))
    if bool(errors) != bool(run.status):
        sys.exit(f"{checker}'s report could not be read:\n{run.output}")
    return errors, run.cpu


def measure(checker: str, flags: list[str]) -> bool:
    package = SUBJECTS[checker].package
    fix = [tool("paramspec-fix"), "--no-cache", "--checker", checker]
    with scratch_copy(PINS[package]) as folder:
        (folder / "pyproject.toml").write_text(f"[tool.{checker}]\n")
        before, seconds = plain_run(checker, folder)
        verify = timed([*fix, "--verify", *flags], folder, (0,))
        after, _ = plain_run(checker, folder)
        timed(fix, folder, (0,))
        unverified, _ = plain_run(checker, folder)
    added = after - before
    print(f"{checker} on {PINS[package]}")
    for line in verify.output.splitlines()[-2:]:
        print(f"  {line}")
    print(f"  errors: {before.total():,} before, {after.total():,} after")
    print(f"  new errors: {added.total()}; with every fix: {(unverified - before).total()}")
    print(f"  CPU: one run {seconds:.1f} s, --verify {verify.cpu:.1f} s", flush=True)
    for path, rule in added:
        print(f"    {path}: {rule}")
    return not added


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkers", nargs="*", metavar="CHECKER", help=", ".join(SUBJECTS))
    parser.add_argument("--ignore-revealed", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.checkers) - SUBJECTS.keys():
        parser.error(f"no checker is named {', '.join(sorted(unknown))}")
    # The plain checkers and --verify must see one environment: the one that runs this script.
    os.environ["VIRTUAL_ENV"] = sys.prefix
    os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    os.environ["PYRIGHT_PYTHON_IGNORE_WARNINGS"] = "1"  # Or it asks for a newer version online.
    os.environ["TY_MAX_PARALLELISM"] = "1"  # Or its errors vary from run to run.
    flags = ["--ignore-revealed"] if arguments.ignore_revealed else []
    results = [measure(checker, flags) for checker in arguments.checkers or SUBJECTS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
