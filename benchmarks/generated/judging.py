"""Put what running showed to real mypy, after the fix or under `restore-types`.

The calls are in a file outside the project, so the product cannot learn from them.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from generated.values import MODULE, PRELUDE
from packages import tool

PYPROJECT = '[project]\nname = "generated"\nrequires-python = ">=3.10"\n'
MYPY = """\
[mypy]
check_untyped_defs = true
warn_redundant_casts = true
warn_return_any = true
warn_unreachable = true
disable_error_code = func-returns-value, unused-coroutine, unused-awaitable
"""
RESTORING = """\
plugins = paramspec_lint.mypy_plugin
[paramspec-lint]
restore-types = true
"""
ERROR = re.compile(r"^(?:.*/)?(\w+)\.py:(\d+): error: (.*?)  \[([\w-]+)\]$", re.MULTILINE)


@dataclass(frozen=True)
class Trial:
    source: str
    fragments: tuple[str, ...]
    accepted: list[str]
    """Statements that mypy must accept, since they held when the code ran."""
    rejected: list[str]
    """Calls that fail, and that a good type rejects."""
    whole: str | None = None
    """For a transparent decorator, a statement that holds if the result has its type back."""


@dataclass
class Verdict:
    trial: Trial
    source: str
    """As mypy saw it."""
    false: list[str] = field(default_factory=list)
    """The statements that hold and that mypy has come to reject, each with its message."""
    new_errors: list[str] = field(default_factory=list)
    """Those that the module itself gained."""
    let_through: list[str] = field(default_factory=list)
    """The wrong calls that mypy accepts."""
    caught: list[str] = field(default_factory=list)
    """Those that it has come to reject."""
    has_result: bool = False

    @property
    def is_missed(self):
        """True for a transparent decorator that did not get its whole type."""
        return bool(self.trial.whole) and (bool(self.let_through) or not self.has_result)


class Build:
    """A project with a module for each trial, by number, and one file with all their calls."""

    def __init__(self, folder, trials):
        self.trials, self.project = trials, folder / "project"
        self.project.mkdir()
        (self.project / "pyproject.toml").write_text(PYPROJECT)
        lines, self.statements = PRELUDE.splitlines(), {}
        for number, trial in trials.items():
            self.path(number).write_text(trial.source)
            statements = [*trial.accepted, *trial.rejected, *filter(None, [trial.whole])]
            modules = sorted({*re.findall(r"cast\(([a-z_][\w.]*)\.\w+,", "\n".join(statements))})
            lines += [f"import {', '.join([f'm{number}', *modules])}", f"def t{number}() -> None:"]
            for statement in statements:
                lines.append(f"    {statement.replace(MODULE, f'm{number}')}")
                self.statements[len(lines)] = number, statement
        (folder / "calls.py").write_text("\n".join(lines) + "\n")

    def path(self, number):
        return self.project / f"m{number}.py"

    def run(self, *command):
        # An installed package has its bytecode, so a checkout may write it too.
        env = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
        return subprocess.run(command, cwd=self.project, env=env, capture_output=True, text=True)

    def errors(self, settings=""):
        """Returns the messages by trial and statement, and each module's own errors."""
        (self.project / "mypy.ini").write_text(MYPY + settings)
        done = self.run(sys.executable, "-m", "mypy", "--config-file=mypy.ini", ".", "../calls.py")
        if done.returncode > 1 or "internal error" in done.stderr.lower():
            raise RuntimeError(f"mypy failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
        of_calls, of_modules = {}, defaultdict(list)
        for file, line, message, code in ERROR.findall(done.stdout):
            if file == "calls":
                of_calls[self.statements[int(line)]] = message
            elif code != "unreachable" and not code.startswith("decorator-"):
                of_modules[int(file[1:])].append((code, f"line {line}: {message} [{code}]"))
        return of_calls, of_modules

    def fix(self):
        done = self.run(tool("paramspec-fix"), "--no-cache", "--unsafe-fixes", "--quiet", ".")
        if done.returncode:
            raise RuntimeError(f"paramspec-fix failed:\n{done.stderr[-3000:]}")

    def verdicts(self, before, after):
        (old_calls, old_modules), (calls, modules) = before, after
        found = {}
        for number, trial in self.trials.items():
            verdict = found[number] = Verdict(trial, self.path(number).read_text())
            for statement in trial.accepted:
                if (number, statement) in calls and (number, statement) not in old_calls:
                    verdict.false.append(f"{statement}: {calls[number, statement]}")
            for call in trial.rejected:
                if (number, call) not in calls:
                    verdict.let_through.append(call)
                elif (number, call) not in old_calls:
                    verdict.caught.append(call)
            verdict.has_result = (number, trial.whole) not in calls
            # An old error is worded anew when a type in it changes, so only codes are compared.
            added = Counter(code for code, _ in modules[number])
            added -= Counter(code for code, _ in old_modules[number])
            verdict.new_errors = [text for code, text in modules[number] if code in added]
        return found


def judge(trials, modes=("fix", "restore"), planted=None):
    """Returns the verdicts by mode and number. `planted` has sources to stand for the fix's."""
    with tempfile.TemporaryDirectory() as scratch:
        build, found = Build(Path(scratch), trials), {}
        before = build.errors()
        if "restore" in modes:
            settings = f"cache_dir = ../restoring\n{RESTORING}"
            found["restore"] = build.verdicts(before, build.errors(settings))
        if "fix" in modes:
            build.fix()
            for number, source in (planted or {}).items():
                build.path(number).write_text(source)
            found["fix"] = build.verdicts(before, build.errors())
        return found
