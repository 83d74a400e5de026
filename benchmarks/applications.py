"""Fix copies of applications that already run mypy, and count what a reviewer would object to.

    python benchmarks/applications.py ~/apps/dvc "~/apps/healthchecks=--strict hc"

Each checkout has a `.venv` with its dependencies and its mypy, and without the application itself.
After `=` come the arguments for mypy, if its configuration does not name the files. A rewrite can
hold a new error only in a file that this run checks. Every column from "With a new error" on must
be 0. Errors in callers are not among them, since they may be real faults. Run this with a Python
that can parse the applications.
"""

import argparse
import ast
import contextlib
import itertools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from packages import print_heading, print_row, tool
from regained import codes, errors_inside, spans

MOST_CASTS = 2
LEFT_OUT = shutil.ignore_patterns(".git", ".venv", ".*_cache", "node_modules")
FAULTS = ("With a new error", "With more than two casts", "New in ruff", "Blamed and not named")


class Application:
    """A scratch copy of a checkout."""

    def __init__(self, checkout, folder, mypy_arguments):
        self.checkout, self.folder, self.mypy_arguments = checkout, folder, mypy_arguments
        shutil.copytree(checkout, folder, ignore=LEFT_OUT, symlinks=True)
        (folder / ".venv").symlink_to(checkout / ".venv")
        self.bin = checkout / ".venv" / "bin"

    def run(self, *command, worst_status=1):
        variables = {"VIRTUAL_ENV": str(self.checkout / ".venv")}
        variables["PARAMSPEC_LINT_MYPY_CACHE"] = str(self.folder.with_name("cache"))
        options = {"env": os.environ | variables, "capture_output": True, "text": True}
        done = subprocess.run(command, cwd=self.folder, **options)
        if not 0 <= done.returncode <= worst_status:
            output = done.stdout[-1000:] + done.stderr[-1000:]
            raise ChildProcessError(f"{Path(command[0]).name} exited {done.returncode}: {output}")
        return done.stdout

    def mypy_errors(self):
        plain = "--no-pretty", "--no-color-output", "--show-error-codes", "--hide-absolute-path"
        output = self.run(self.bin / "mypy", *plain, *shlex.split(self.mypy_arguments))
        if not re.search(r"^(Success|Found \d+)", output, re.MULTILINE):
            raise ChildProcessError(f"mypy checked nothing: {output[-1000:]}")
        return [line for line in output.splitlines() if ": error: " in line]

    def has_ruff_settings(self):
        if any(self.folder.glob("*ruff.toml")):
            return True
        return any("[tool.ruff" in path.read_text() for path in self.folder.glob("pyproject.toml"))

    def ruff_errors(self):
        """Returns a count by file and rule. A file that it would format anew is one too."""
        if not self.has_ruff_settings():
            return Counter()
        ruff = shutil.which("ruff", path=self.bin) or tool("ruff")
        errors = json.loads(self.run(ruff, "check", "--no-fix", "--output-format=json", "."))
        found = Counter(
            f"{os.path.relpath(e['filename'], self.folder)}: {e['code']}" for e in errors
        )
        # A file that cannot be parsed makes it exit with 2, before and after.
        patch = self.run(ruff, "format", "--diff", ".", worst_status=2)
        return found + Counter(re.findall(r"^--- (\S+)$", patch, re.MULTILINE))

    def unnamed(self):
        """Returns the project's decorators that the plugin blames and `check` has nothing on."""
        lint = tool("paramspec-lint")
        mypy = f"{shlex.quote(str(self.bin / 'mypy'))} {self.mypy_arguments}"
        report = json.loads(self.run(lint, "report", "--format=json", "--mypy", mypy))
        findings = json.loads(self.run(lint, "check", "--output-format=json", "."))
        blamed = [each for each in report["decorators"] if each["path"]]
        return {each["name"] for each in blamed if not self.is_named(each, findings)}

    def is_named(self, decorator, findings):
        path, line = decorator["path"], decorator["line"]
        tree = ast.parse((self.folder / path).read_bytes())
        for node in ast.walk(tree):
            match node:
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    first = min(part.lineno for part in (node, *node.decorator_list))
                    if first <= line <= node.lineno:
                        # The plugin points at the first overload, and `check` at the body.
                        last = last_overload(tree, node)
                        lines = range(first, last.end_lineno + 1)
                        return any(f["path"] == path and f["line"] in lines for f in findings)
                case ast.Assign(value=value) | ast.AnnAssign(value=value) if node.lineno == line:
                    # For `timed = timer("ms")`, the finding is on `timer`.
                    words = {*re.findall(r"\w+", ast.unparse(value or node))}
                    return any(words & {*(f["name"] or "").split(".")} for f in findings)
        return False

    def fix(self):
        """Returns the path and qualified name of each site that was rewritten."""
        output = self.run(tool("paramspec-fix"), "--no-cache", ".", worst_status=0)
        return sorted(set(re.findall(r"^(.+?):\d+: fixed `(.+?)`", output, re.MULTILINE)))


def last_overload(tree, first):
    """Returns the last of the definitions with one name that follow each other."""
    blocks = (getattr(node, "body", None) for node in ast.walk(tree))
    block = next((each for each in blocks if isinstance(each, list) and first in each), [first])
    after = block[block.index(first) :]
    return [*itertools.takewhile(lambda node: getattr(node, "name", "") == first.name, after)][-1]


def casts(folder, path, name):
    tree = ast.parse((folder / path).read_bytes())
    lines = {line for span in spans(tree, name.split(".")) for line in span}
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call) and node.lineno in lines)
    return sum(ast.unparse(call.func).rpartition(".")[2] == "cast" for call in calls)


def measure(application):
    """Returns the number of rewrites, that of all new errors, and the faults of each kind."""
    old, new = application.checkout, application.folder
    before, ruff_before = application.mypy_errors(), application.ruff_errors()
    unnamed = application.unnamed()
    sites = application.fix()
    after = application.mypy_errors()
    spoiled, cast_often = [], []
    for path, name in sites:
        errors = errors_inside(after, new, path, name)
        if added := codes(errors) - codes(errors_inside(before, old, path, name)):
            spoiled.append(f"`{name}`: {next(e for e in errors if codes([e]) & added)}")
        if (count := casts(new, path, name) - casts(old, path, name)) > MOST_CASTS:
            cast_often.append(f"{path}: `{name}` has {count}")
    in_ruff = list((application.ruff_errors() - ruff_before).elements())
    if sites:
        unnamed |= application.unnamed()
    gained = (by_file_and_code(after) - by_file_and_code(before)).total()
    return len(sites), gained, (spoiled, cast_often, in_ruff, sorted(unnamed))


def by_file_and_code(errors):
    return Counter((error.partition(":")[0], error.rpartition("[")[2]) for error in errors)


@contextlib.contextmanager
def scratch_application(argument):
    path, _, mypy_arguments = argument.partition("=")
    checkout = Path(path).expanduser().resolve()
    if not (checkout / ".venv/bin/mypy").exists():
        raise ChildProcessError("it has no .venv with mypy")
    with tempfile.TemporaryDirectory() as scratch:
        yield Application(checkout, Path(scratch, checkout.name).resolve(), mypy_arguments)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checkouts", nargs="+", metavar="PATH[=MYPY ARGUMENTS]")
    arguments = parser.parse_args().checkouts
    print_heading("Application", "Rewrites", "New errors, with callers'", *FAULTS)
    details = []
    for argument in arguments:
        name = Path(argument.partition("=")[0]).name
        try:
            with scratch_application(argument) as application:
                rewrites, gained, faults = measure(application)
        except (ChildProcessError, SyntaxError) as error:
            print_row(name, "not measured")
            details.append(f"{name}: not measured: {error}")
            continue
        print_row(name, rewrites, gained, *map(len, faults))
        for title, found in zip(FAULTS, faults, strict=True):
            details += [f"{name}: {title.lower()}: {each}" for each in found]
    print("", *details, sep="\n")
    return bool(details)


if __name__ == "__main__":
    sys.exit(main())
