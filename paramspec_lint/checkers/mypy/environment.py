"""Work out which interpreter holds the mypy that the user means."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field

from paramspec_lint.checkers.mypy.processes import run_process
from paramspec_lint.errors import ParamspecLintError

_OLDEST_PYTHON = (3, 10)
_ANSWER = "paramspec-lint-answer:"
# These two run under any Python 3.
_ASK_INTERPRETER = f"""
import importlib.util, json, sys
print({_ANSWER!r} + json.dumps(dict(
    python=sys.executable, version=sys.version_info[:2],
    has_mypy=bool(importlib.util.find_spec("mypy")))))
"""
_ASK_MYPY = f"""
import json, os, sys
print({_ANSWER!r} + json.dumps(dict(
    python=sys.executable, version=sys.version_info[:2], arguments=sys.argv[1:],
    variables=dict(each for each in os.environ.items() if each[0] in ("PYTHONPATH", "MYPYPATH")))))
sys.stdout.flush()
os._exit(0)
"""


@dataclass(frozen=True)
class MypyChoice:
    """What the user asked for. By default, the mypy that is installed with paramspec-lint."""

    mypy: str | None = None
    """A command, perhaps with flags."""
    python: str | None = None
    """An interpreter, or the folder of a virtual environment."""
    config_file: str | None = None


@dataclass(frozen=True)
class MypyCommand:
    python: str
    arguments: tuple[str, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Answer:
    python: str
    version: list[int]
    has_mypy: bool = True
    arguments: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)


def find_mypy(choice: MypyChoice, scratch: str) -> MypyCommand:
    project = _ask_interpreter(choice.python) if choice.python else None
    answer = _ask_mypy(choice.mypy, scratch) if choice.mypy else project
    arguments = list(answer.arguments) if answer else []
    if choice.config_file:
        arguments.append(f"--config-file={choice.config_file}")
    if answer is None:
        return MypyCommand(sys.executable, tuple(arguments))
    usable = answer.has_mypy and tuple(answer.version) >= _OLDEST_PYTHON
    python = answer.python if usable else sys.executable
    # Another mypy can still see the packages of that environment.
    if (target := project or answer).python != python:
        arguments.insert(0, f"--python-executable={target.python}")
    return MypyCommand(python, tuple(arguments), answer.variables)


def _ask_interpreter(python: str) -> _Answer:
    if os.path.isdir(python):
        folders = (os.path.join(python, "bin"), os.path.join(python, "Scripts"), python)
        python = shutil.which("python", path=os.pathsep.join(folders)) or python
    # `-c` would put the working directory on the path, and with it the project's code.
    script = f"import sys; sys.path[:] = filter(None, sys.path)\n{_ASK_INTERPRETER}"
    return _ask([python, "-c", script], "a Python interpreter")


def _ask_mypy(mypy: str, scratch: str) -> _Answer:
    """Have it load a plugin that answers, which sees through any shim or wrapper."""
    try:
        command = [mypy] if os.path.exists(mypy) else shlex.split(mypy)
    except ValueError as error:
        raise ParamspecLintError(f"--mypy: {str(error).lower()}") from error
    config = os.path.join(scratch, "ask.ini")
    with open(config, "w", encoding="utf-8") as file:
        file.write("[mypy]\nplugins = paramspec_lint_ask.py\n")
    with open(os.path.join(scratch, "paramspec_lint_ask.py"), "w", encoding="utf-8") as file:
        file.write(_ASK_MYPY)
    ours = [f"--config-file={config}", f"--cache-dir={os.path.join(scratch, 'ask')}", "-cpass"]
    answer = _ask([*(command or [mypy]), *ours], "mypy")
    answer.arguments[:] = [word for word in answer.arguments if word not in ours]
    return answer


def _ask(command: list[str], expected: str) -> _Answer:
    finished = run_process(command, {"MYPY_NUM_WORKERS": "0"})
    for line in finished.output.splitlines():
        if line.startswith(_ANSWER):
            return _Answer(**json.loads(line.removeprefix(_ANSWER)))
    said = finished.output.splitlines()[-1:] or [f"exit status {finished.status}"]
    raise ParamspecLintError(f"{command[0]}: did not run as {expected}: {said[0]}")
