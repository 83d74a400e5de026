"""A copy of `fixtures/released`, and the installed commands run on it."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
FIXTURE = ROOT / "fixtures" / "released"
TOOLS = "shop/tools.py"
CART = "shop/cart.py"


class Shop:
    def __init__(self, folder, variables):
        self.folder = folder
        path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
        self.variables = {**os.environ, **variables, "PATH": path}

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")

    def replace(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def run(self, *command, exits=0, stdin=""):
        """What it prints on standard output."""
        finished = subprocess.run(
            command,
            cwd=self.folder,
            env=self.variables,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
        )
        assert finished.returncode == exits, finished.stdout + finished.stderr
        return finished.stdout

    def fix(self, *words, **options):
        return self.run("paramspec-fix", *words, **options)

    def lint(self, *words, **options):
        return self.run("paramspec-lint", *words, **options)

    def findings(self, *words, exits=1, **options):
        return json.loads(
            self.lint("check", "--output-format=json", *words, exits=exits, **options)
        )

    def git(self, *words, **options):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return self.run("git", *identity, *words, **options)
