"""Replay a repository's own commits under the baseline's hook, for `replay.py --checkout`.

The hook runs at each commit of the first-parent history, in a scratch clone. Each stop and each
alarm is printed for reading, and an alarm is then accepted, as its author would have to. An alarm
is what the hook lists as not accepted, by the plugin's rules. After every tenth commit, regressions
are planted, checked and taken back.
"""

import argparse
import ast
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from packages import print_heading, print_row, tool

BASELINE = "paramspec-baseline.txt"
ALARM = re.compile(r"^\S+: not accepted: .*", re.M)
PLAIN_RESULT = re.compile(r"None|bool|str|int|dict|list|set|HttpResponse")


def replay_checkout(arguments: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["git", "clone", "-q", arguments.checkout, scratch], check=True)
        history = History(Path(scratch), arguments)
        history.replay(arguments.commits)
    counts = history.counts
    columns = ("commits", "without mypy", "stopped", "for bookkeeping", "alarms", "planted")
    print_heading("Checkout", *(each.capitalize() for each in columns), "Caught")
    print_row(arguments.checkout.name, *(counts[each] for each in columns), counts["caught"])
    return not counts["for bookkeeping"] and counts["planted"] == counts["caught"]


class History:
    def __init__(self, folder: Path, arguments: argparse.Namespace) -> None:
        self.folder, self.random, self.counts = folder, random.Random(arguments.seed), Counter()
        given = {"--python": arguments.python, "--mypy": arguments.mypy}
        self.flags = [f"{flag}={value}" for flag, value in given.items() if value]

    def replay(self, number: int) -> None:
        listed = self.git("rev-list", "--first-parent", "--reverse", f"-{number + 1}", "HEAD")
        first, *commits = listed.split()
        self.git("checkout", "-q", first)
        print(self.baseline().stdout.splitlines()[-1], file=sys.stderr)
        for commit in commits:
            self.git("checkout", "-q", commit)
            self.counts["commits"] += 1
            self.run_hook(commit[:8])
            if self.counts["commits"] % 10 == 0:
                self.plant(remove_decorators, "removed from")
                self.plant(copy_function, "erases")

    def run_hook(self, commit: str) -> None:
        before = self.entries()
        run = self.baseline("--tighten")
        self.counts["without mypy"] += "environment: " not in run.stderr
        if run.returncode:
            self.counts["stopped"] += 1
            # Judged from the file, not from what the hook says: it only gained or lost entries.
            after = self.entries()
            is_bookkeeping = all(entry in after for entry in before if self.find(entry))
            is_bookkeeping &= "; was " not in run.stdout
            self.counts["for bookkeeping"] += is_bookkeeping
            print(f"{commit} stopped:\n{run.stdout}", file=sys.stderr, flush=True)
        if alarms := ALARM.findall(run.stdout):
            self.counts["alarms"] += len(alarms)
            print(f"{commit} alarms:", *alarms, sep="\n", file=sys.stderr, flush=True)
            self.baseline()

    def plant(self, regress, expected: str) -> None:
        entries = [each for each in self.entries() if "variant" not in each]
        self.random.shuffle(entries)
        for entry in entries:
            path, node = self.folder / entry["file"], self.find(entry)
            lines = path.read_text().splitlines(keepends=True) if node else []
            if name := node and regress(entry, node, lines):
                break
        else:
            return
        baseline = (self.folder / BASELINE).read_bytes()
        path.write_text("".join(lines))
        alarms = ALARM.findall(self.baseline("--tighten").stdout)
        is_caught = any(expected in alarm and f'{name}"' in alarm for alarm in alarms)
        self.counts.update(planted=1, caught=is_caught)
        if not is_caught:
            print(f"missed: {regress.__name__} of {entry}", file=sys.stderr, flush=True)
        self.git("checkout", "-q", ".")
        (self.folder / BASELINE).write_bytes(baseline)

    def entries(self) -> list[dict]:
        lines = (self.folder / BASELINE).read_text().splitlines()
        entries = [json.loads(line) for line in lines if line.startswith("{")]
        return [{**entry, "signature": None} for entry in entries]

    def find(self, entry: dict) -> ast.FunctionDef | None:
        """The entry's function, if it is still there and is not nested in another."""
        path = self.folder / entry["file"]
        node = ast.parse(path.read_bytes()) if path.exists() else None
        for name in entry["function"].split("."):
            body = node.body if isinstance(node, ast.Module | ast.ClassDef) else []
            node = next((each for each in body if getattr(each, "name", "") == name), None)
        return node

    def baseline(self, *flags: str) -> subprocess.CompletedProcess:
        command = [tool("paramspec-lint"), "baseline", *flags, *self.flags]
        variables = {**os.environ, "PRE_COMMIT": "1"}
        run = subprocess.run(
            command, cwd=self.folder, env=variables, capture_output=True, text=True
        )
        if run.returncode > 1 or "Traceback" in run.stderr:
            sys.exit(f"at {self.git('rev-parse', 'HEAD')}{run.stderr}")
        return run

    def git(self, *arguments: str) -> str:
        return subprocess.check_output(["git", *arguments], cwd=self.folder, text=True)


def remove_decorators(entry: dict, node: ast.FunctionDef, lines: list[str]) -> str | None:
    if not node.decorator_list or node.args.vararg:
        return None
    del lines[node.decorator_list[0].lineno - 1 : node.lineno - 1]
    return node.name


def copy_function(entry: dict, node: ast.FunctionDef, lines: list[str]) -> str | None:
    is_erased = any(effect.startswith("erases") for _, effect, *_ in entry["decorators"])
    if not (is_erased and node.returns and PLAIN_RESULT.match(ast.unparse(node.returns))):
        return None
    text = "".join(lines[node.decorator_list[0].lineno - 1 : node.end_lineno])
    lines.insert(node.end_lineno, text.replace(f"def {node.name}(", "def planted_copy(", 1))
    return "planted_copy"
