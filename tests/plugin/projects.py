"""A project on disk, and the real tools run on it."""

import itertools
import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest
from mypy.options import Options

FIXTURES = Path(__file__).parents[2] / "fixtures" / "plugin"
BASELINE = "paramspec-baseline.txt"
LINT = "import sys; from paramspec_lint.cli.lint import main; sys.exit(main())"
HAS_WORKERS = hasattr(Options(), "num_workers")
needs_workers = pytest.mark.skipif(not HAS_WORKERS, reason="this mypy has no -n")
ERASING = "def erase(function): ...\n\n@erase\ndef work(x: int) -> str:\n    return ''\n"
_PLUGIN_ERROR = re.compile(
    r"^(\S+?):(\d+): error: (.*)  \[(decorator-[a-z-]+)\]((?:\n\1:\2: note: .*)*)$", re.M
)
# mypy takes a file of the same size and second to be unchanged.
_CLOCK = itertools.count(int(time.time()) - 100_000, 2)


@dataclass(frozen=True)
class Run:
    status: int
    out: str
    err: str

    @property
    def errors(self):
        """The plugin's errors as (path, line, code, the message and its notes)."""
        return sorted(
            (path, int(line), code, message + notes.replace(f"{path}:{line}: note: ", ""))
            for path, line, message, code, notes in _PLUGIN_ERROR.findall(self.out)
        )

    @property
    def codes(self):
        return [code for _, _, code, _ in self.errors]


class Project:
    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        content = content.encode() if isinstance(content, str) else content
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            os.utime(path, (next(_CLOCK),) * 2)

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def replace(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def write_config(self, more=""):
        self.write("mypy.ini", f"[mypy]\nplugins = paramspec_lint.mypy_plugin\nfiles = .\n{more}")

    def load(self, fixture, version="after"):
        other = "# after" if version == "before" else "# before"
        for path in (FIXTURES / fixture).rglob("*.*"):
            if path.suffix in (".py", ".pyi", ".ini"):
                lines = [
                    line.removesuffix(f"# {version}").rstrip()
                    for line in path.read_text().splitlines()
                    if not line.endswith(other)
                ]
                self.write(path.relative_to(FIXTURES / fixture), "\n".join(lines) + "\n")

    def become(self, fixture):
        """Replace the Python files by those of a folder."""
        for path in self.folder.rglob("*.py*"):
            if not (FIXTURES / fixture / path.relative_to(self.folder)).exists():
                path.unlink()
        self.load(fixture)

    def expected(self):
        """What the `# E:` comments ask for, as (path, line, code, part of the message)."""
        return sorted(
            (path.relative_to(self.folder).as_posix(), number, *expectation.strip().split(" ", 1))
            for path in self.folder.rglob("*.py*")
            for number, line in enumerate(path.read_text().splitlines(), 1)
            for expectation in line.split("# E:")[1:]
        )

    def assert_as_expected(self, errors):
        expected = self.expected()
        assert expected
        found, wanted = (Counter(each[:3] for each in side) for side in (errors, expected))
        assert found == wanted, f"unexpected: {found - wanted}, missing: {wanted - found}"
        for *place, part in expected:
            messages = [message for *where, message in errors if where == place]
            assert any(part in message for message in messages), (place, part, messages)

    def snapshot(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def run(self, *command, cwd=".", **variables):
        finished = subprocess.run(
            command,
            cwd=self.folder / cwd,
            env={**os.environ, **variables},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        return Run(finished.returncode, finished.stdout, finished.stderr)

    def mypy(self, *arguments, **options):
        return self.run(sys.executable, "-m", "mypy", *arguments, **options)

    def dmypy(self, *arguments):
        return self.run(sys.executable, "-m", "mypy.dmypy", *arguments)

    def stop_daemon(self):
        if (self.folder / ".dmypy.json").exists():
            self.dmypy("kill")

    def lint(self, *arguments, **options):
        return self.run(sys.executable, "-c", LINT, *arguments, **options)

    def baseline(self, *arguments, **options):
        run = self.lint("baseline", *arguments, **options)
        assert run.status == 0, run.err
        return run

    def git(self, *arguments, **options):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        run = self.run("git", *identity, "-c", "commit.gpgsign=false", *arguments, **options)
        assert run.status == 0, run.err
        return run.out

    def tighten(self, *arguments):
        return self.lint("baseline", "--tighten", *arguments)

    def entries(self):
        """The file and function of each entry."""
        lines = self.read(BASELINE).splitlines()
        fields = (json.loads(line) for line in lines if line.startswith("{"))
        return sorted((each["file"], each["function"]) for each in fields)

    def commit(self):
        self.git("init", "-q")
        self.git("add", "-A")
        self.git("commit", "-q", "-m", "A state")
