"""A project on disk, and the real commands run in it."""

import itertools
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

FIXTURES = Path(__file__).parents[2] / "fixtures" / "migration"
DECORATOR = """
def {name}(fn):
    def wrapper(*args, **kwargs):
        return fn(*args, **kwargs)
    return wrapper
"""
_MAIN = "import sys; from paramspec_lint.cli.{} import main; sys.exit(main())"
# mypy takes a file of the same size and second to be unchanged.
_CLOCK = itertools.count(int(time.time()) - 100_000, 2)


class Workspace:
    def __init__(self, base, caches):
        self.folder, self.temporary, self._caches = base / "project", base / "tmp", caches
        self.folder.mkdir()
        self.temporary.mkdir()

    def load(self, fixture):
        shutil.copytree(FIXTURES / fixture, self.folder, dirs_exist_ok=True)
        for path in self.folder.rglob("*.py"):
            os.utime(path, (next(_CLOCK),) * 2)
        return self

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        os.utime(path, (next(_CLOCK),) * 2)

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def snapshot(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def run(self, *command):
        variables = {
            "PARAMSPEC_LINT_MYPY_CACHE": str(self._caches / "commands"),
            "MYPY_CACHE_DIR": str(self._caches / "mypy"),
            "PYTHONPYCACHEPREFIX": str(self._caches / "bytecode"),
            "PYTHONDONTWRITEBYTECODE": "",
            "VIRTUAL_ENV": "",
            "TMPDIR": str(self.temporary),
        }
        return subprocess.run(
            command,
            cwd=self.folder,
            env={**os.environ, **variables},
            capture_output=True,
            encoding="utf-8",
        )

    def fix(self, *arguments):
        return self.run(sys.executable, "-c", _MAIN.format("fix"), "--no-cache", "-j1", *arguments)

    def lint(self, *arguments):
        return self.run(sys.executable, "-c", _MAIN.format("lint"), *arguments)

    def mypy_errors(self, *arguments):
        run = self.run(sys.executable, "-m", "mypy", *arguments)
        assert run.returncode in (0, 1), run.stdout + run.stderr
        return [line for line in run.stdout.splitlines() if ": error: " in line]
