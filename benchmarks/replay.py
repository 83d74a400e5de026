"""Replay ordinary commits under the guard. Is no alarm false, and is each regression caught?

Usage: python benchmarks/replay.py [--commits N] [--seed N]
       python benchmarks/replay.py --checkout PATH [--commits N] [--python PATH] [--mypy COMMAND]

In the first half of the history nobody updates the baseline. In the second, `baseline --tighten`
runs before each commit, as the hook has it, and branches are merged. mypy runs from its cache after
every commit. After every third, a regression is planted, checked and taken back.

With `--checkout`, the history is a real one: see `real_history.py`.
"""

import argparse
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from ordinary_changes import MARK, Changes, decorated_in
from packages import PINS, sources, tool
from real_history import replay_checkout

PACKAGE = "helpers"
BASELINE = "paramspec-baseline.txt"
CONFIG = (
    f"[mypy]\nplugins = paramspec_lint.mypy_plugin\nfiles = {PACKAGE}\n"
    "ignore_missing_imports = True\nno_site_packages = True\n"
)
IN_ONE_MODULE = [
    *("rename_function", "rename_and_edit_body", "rename_and_add_parameter"),
    *("edit_body", "delete_function", "add_module", "reformat"),
]
ACROSS_MODULES = [
    *("rename_class", "rename_decorator", "rename_file"),
    *("move_file_to_a_new_package", "move_function"),
]
REGRESSIONS = ["remove_decorator", "copy_function", "replace_by_a_new_erasure"]
ALARM = re.compile(r"^(\S+):(\d+): error: .*\[(decorator-[a-z-]+)\]$", re.M)
Alarm = tuple[str, str, str]
"""The file, the line and the error code."""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--commits", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--checkout", type=Path, help="replay this repository's last commits")
    parser.add_argument("--python", help="the checkout's environment")
    parser.add_argument("--mypy", help="the checkout's mypy command")
    arguments = parser.parse_args()
    if arguments.checkout:
        return 0 if replay_checkout(arguments) else 1
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PARAMSPEC_LINT_MYPY_CACHE"] = os.path.join(scratch, "cache")
        replay = Replay(Path(scratch, "project"), arguments.seed)
        print("| Baseline | Commits | Merges | Followed | False alarms | Planted | Caught |")
        print("|---|---|---|---|---|---|---|")
        passed = [replay.run(arguments.commits // 2, hook) for hook in (False, True)]
    return 0 if all(passed) else 1


class Replay:
    def __init__(self, folder: Path, seed: int) -> None:
        self.folder = folder
        shutil.copytree(
            sources(PINS["homeassistant"]) / "homeassistant" / PACKAGE, folder / PACKAGE
        )
        self.changes = Changes(folder / PACKAGE, seed)
        for path in self.changes.files():
            path.write_text(path.read_text().replace(f"homeassistant.{PACKAGE}", PACKAGE))
        (folder / "mypy.ini").write_text(CONFIG)
        (folder / ".gitignore").write_text(".mypy_cache\n")
        self.call(tool("paramspec-lint"), "baseline")
        self.mark_accepted_erasures()
        self.git("init", "-q", "-b", "main")
        self.counts: Counter[str] = Counter()
        self.hook = False
        self.commit("Start")

    def run(self, commits: int, hook: bool) -> bool:
        self.counts, self.hook, self.changes.followed = Counter(), hook, 0
        if hook:  # Or else two branches would each catch up with the whole first half.
            self.commit("Install the hook")
        kinds = IN_ONE_MODULE + ACROSS_MODULES + ["merge"] * (4 if hook else 0)
        self.changes.random.shuffle(kinds)
        regressions = itertools.cycle(REGRESSIONS)
        for number, kind in enumerate(itertools.islice(itertools.cycle(kinds), commits), 1):
            if kind == "merge":
                self.merge()
            else:
                self.change(kind)
            for alarm in self.alarms():
                self.fail("false alarms", f"after {kind}: {alarm}")
            if number % 3 == 0:
                self.plant(next(regressions))
        counts = self.counts
        print(
            f"| {'tightened by the hook' if hook else 'never updated'} | {counts['commits']} "
            f"| {counts['merges']} | {self.changes.followed} | {counts['false alarms']} "
            f"| {counts['planted']} | {counts['planted'] - counts['missed']} |",
            flush=True,
        )
        return not (counts["false alarms"] or counts["missed"])

    def change(self, kind: str) -> None:
        getattr(self.changes, kind)()
        self.commit(kind)

    def merge(self) -> None:
        """Two branches change different modules."""
        self.git("checkout", "-qB", "side")
        self.change(self.changes.random.choice(IN_ONE_MODULE))
        changed = self.git("diff", "--name-only", "main").splitlines()
        self.git("checkout", "-q", "main")
        self.changes.avoid = {self.folder / name for name in changed}
        self.change(self.changes.random.choice(IN_ONE_MODULE))
        self.changes.avoid = set()
        self.git("merge", "--no-commit", "--no-ff", "side", worst=1)
        if conflicts := self.git("diff", "--name-only", "--diff-filter=U"):
            self.fail("false alarms", f"merge conflict in {conflicts}")
        self.commit("Merge")
        self.counts["merges"] += 1

    def plant(self, kind: str) -> None:
        path, code, names = getattr(self.changes, kind)()
        if self.hook:
            self.tighten()
        lines = path.read_text().splitlines()
        alarms = self.alarms()
        right = [
            (file, line, found)
            for file, line, found in alarms
            if (self.folder / file, found) == (path, code)
            and any(f"def {name}(" in lines[int(line) - 1] for name in names)
        ]
        self.counts["planted"] += 1
        if not right:
            self.fail("missed", f"{kind} of {sorted(names)} in {path.name}")
        # A copy also holds copies of the erased functions that are nested in it.
        copies = right[:1] if kind == "copy_function" else []
        inside = [each for copy in copies for each in alarms if self.is_inside(each, copy)]
        for alarm in set(alarms) - {*right[:1], *inside}:
            self.fail("false alarms", f"beside {kind}: {alarm}")
        self.git("checkout", "-q", ".")

    def is_inside(self, alarm: Alarm, blamed: Alarm) -> bool:
        file, line, code = blamed
        [outer] = [f.node for f in decorated_in(self.folder / file) if f.node.lineno == int(line)]
        return alarm[::2] == (file, code) and outer.lineno < int(alarm[1]) <= outer.end_lineno

    def mark_accepted_erasures(self) -> None:
        lines = (self.folder / BASELINE).read_text().splitlines()
        entries = [json.loads(line) for line in lines if line.startswith("{")]
        erased = {(each["file"], each["function"]) for each in entries if each["type"] == "Any"}
        marked = 0
        for path in self.changes.files():
            file, lines = path.relative_to(self.folder).as_posix(), path.read_text().split("\n")
            for function in decorated_in(path):
                if (file, ".".join(filter(None, [function.owner, function.node.name]))) in erased:
                    lines[function.span.start] += MARK
                    marked += 1
            path.write_text("\n".join(lines))
        print(f"{len(self.changes.files())} files, {len(entries)} entries, {marked} to change\n")

    def alarms(self) -> list[Alarm]:
        return ALARM.findall(self.call(tool("mypy"), worst=1))

    def tighten(self) -> None:
        self.call(tool("paramspec-lint"), "baseline", "--tighten", worst=1)

    def commit(self, message: str) -> None:
        if self.hook:
            self.tighten()
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        self.counts["commits"] += 1

    def fail(self, count: str, what: str) -> None:
        self.counts[count] += 1
        print(f"{count}: {what}", file=sys.stderr, flush=True)

    def git(self, *arguments: str, worst: int = 0) -> str:
        identity = ["-c", "user.name=Replay", "-c", "user.email=replay@example.com"]
        return self.call("git", *identity, "-c", "commit.gpgsign=false", *arguments, worst=worst)

    def call(self, *command: str, worst: int = 0) -> str:
        """`worst` is the highest exit code that is no failure."""
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        if not 0 <= done.returncode <= worst or "Traceback" in done.stderr:
            sys.exit(f"{' '.join(command)} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return done.stdout


if __name__ == "__main__":
    sys.exit(main())
