"""What the codemod's tests share: running the real commands, and sample source."""

import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

from paramspec_lint import fix_source

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent

PLAIN = """\
def logged(fn):
    def wrapper(*args, **kwargs):
        return fn(*args, **kwargs)

    return wrapper
"""
PLAIN_FIXED = """\
from collections.abc import Callable
from typing import ParamSpec, TypeVar

_P = ParamSpec("_P")
_R = TypeVar("_R")


def logged(fn: Callable[_P, _R]) -> Callable[_P, _R]:
    def wrapper(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        return fn(*args, **kwargs)

    return wrapper
"""
POPS = """\
def timed(fn):
    def wrapper(*args, **kwargs):
        kwargs.pop("timeout")
        return fn(*args, **kwargs)

    return wrapper
"""


def environment(**variables):
    return {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", **variables}


def run(folder, *command, env=None, text=True, **options):
    encoding = {"encoding": "utf-8", "errors": "surrogateescape"} if text else {}
    return subprocess.run(
        [os.fspath(word) for word in command],
        cwd=folder,
        env=environment(**(env or {})),
        capture_output=True,
        timeout=240,
        **encoding,
        **options,
    )


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.001)
    return found


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        )


def fixed(source, **options):
    return fix_source(textwrap.dedent(source), **options).source


def git(folder, *words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    result = run(folder, "git", *identity, *words)
    assert result.returncode == 0, result.stderr
    return result.stdout


def commit(folder):
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "state")


def mypy_errors(folder, *flags, env=None):
    """By file name. Strict, but for what a partly typed decorator cannot avoid."""
    allowed = (
        "untyped-defs",
        "incomplete-defs",
        "untyped-calls",
        "untyped-decorators",
        "any-generics",
    )
    options = ["--strict", *(f"--allow-{name}" for name in allowed), *flags]
    result = run(folder, sys.executable, "-m", "mypy", *options, "--no-error-summary", ".", env=env)
    assert result.returncode < 2, result.stdout + result.stderr
    found = {}
    for line in result.stdout.splitlines():
        if ": error: " in line:
            found.setdefault(line.split(":")[0], []).append(line)
    return found
