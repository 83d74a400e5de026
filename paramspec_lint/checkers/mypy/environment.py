"""Work out which mypy to run, and for which Python it is to check."""

import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from paramspec_lint.checkers.mypy.command_line import CommandLine, parse_command, python_flags
from paramspec_lint.checkers.processes import run_process
from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.project.config_files import shown
from paramspec_lint.project.environment import ChosenBy, Environment, find_environment
from paramspec_lint.project.mypy_config import mypy_python

_OLDEST_PYTHON = (3, 10)
_OLDEST_MYPY = (1, 15)
_ANSWER = "paramspec-lint-answer:"
# This runs under any Python 3: as a command, or as a plugin of the user's mypy.
_QUESTION = f"""
import sys
sys.path[:] = filter(None, sys.path)  # The working directory holds the project's code.
import json, os
try:
    from mypy.version import __version__ as mypy
except ImportError:
    mypy = None
print({_ANSWER!r} + json.dumps(dict(
    python=sys.executable, version=sys.version_info[:2], mypy=mypy, arguments=sys.argv[1:],
    variables=dict(each for each in os.environ.items() if each[0] in ("PYTHONPATH", "MYPYPATH")))))
sys.stdout.flush()
os._exit(0)
"""


@dataclass(frozen=True)
class MypyChoice:
    """What the user asked for. By default, the project's environment is found."""

    mypy: str | None = None
    """A command, perhaps with flags and targets."""
    python: str | None = None
    """An interpreter, or the folder of a virtual environment."""
    config_file: str | None = None
    announce: Callable[[str], None] = lambda line: None
    """Is given one line that says what was chosen."""


@dataclass(frozen=True)
class MypyCommand:
    python: str
    """The interpreter that has the mypy."""
    arguments: tuple[str, ...]
    variables: Mapping[str, str]
    python_version: tuple[int, int] | None
    """The environment's, unless the user has set one."""


@dataclass(frozen=True)
class _Interpreter:
    python: str
    version: Sequence[int]
    mypy: str | None = None
    arguments: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def can_check(self) -> bool:
        mypy = tuple(map(int, (self.mypy or "0").split(".")[:2]))
        return mypy >= _OLDEST_MYPY and tuple(self.version) >= _OLDEST_PYTHON


def find_mypy(choice: MypyChoice, root: str, scratch: str) -> MypyCommand:
    line, last = parse_command(choice.mypy or "mypy"), []
    if choice.config_file:
        last = [f"--config-file={choice.config_file}"]
    flags = python_flags([*last, *line.arguments])
    configured = mypy_python(os.getcwd(), choice.config_file or flags.config_file)
    environment = find_environment(root, choice.python or flags.python_executable, configured)
    source = environment.chosen_by.value
    if not choice.mypy:
        holder = target = _ask_environment(environment)
        arguments = last
    else:
        holder = _ask_mypy(line, environment, scratch)
        arguments = _before_targets([*holder.arguments, *line.arguments], last)
        if _outranks(environment, line):
            target = _ask_environment(environment)
        else:
            target, source = holder, "--mypy"
    checker = holder if holder.can_check else _ask_interpreter(sys.executable)
    choice.announce(_describe(target, source, checker))
    major, minor = target.version
    is_version_set = configured.has_version or python_flags(arguments).python_version
    return MypyCommand(
        python=checker.python,
        arguments=(f"--python-executable={target.python}", *arguments),
        variables=holder.variables,
        python_version=None if is_version_set else (major, minor),
    )


def _outranks(environment: Environment, line: CommandLine) -> bool:
    """`poetry run mypy` and `.tox/types/bin/mypy` bring their own environment."""
    if environment.chosen_by in (ChosenBy.FLAG, ChosenBy.SETTING, ChosenBy.MYPY_CONFIG):
        return True
    return line.names_no_environment and environment.chosen_by is not ChosenBy.DEFAULT


def _before_targets(arguments: list[str], flags: list[str]) -> list[str]:
    end = [*arguments, "--"].index("--")
    return [*arguments[:end], *flags, *arguments[end:]]


def _describe(target: _Interpreter, source: str, checker: _Interpreter) -> str:
    version = ".".join(map(str, target.version))
    if os.path.dirname(checker.python) == os.path.dirname(target.python):
        mypy = f"its mypy {checker.mypy}"
    elif checker.python == sys.executable:
        mypy = f"mypy {checker.mypy} from paramspec-lint"
    else:
        mypy = f"mypy {checker.mypy} from {shown(checker.python)}"
    return f"environment: {shown(target.python)} (Python {version}, {source}), with {mypy}"


def _ask_environment(environment: Environment) -> _Interpreter:
    try:
        return _ask_interpreter(environment.python)
    except ParamspecLintError as error:
        if environment.chosen_by is ChosenBy.FLAG:
            raise
        advice = "repair that environment, or name another with --python"
        raise ParamspecLintError(
            f"{error} (from {environment.chosen_by.value}); {advice}"
        ) from error


def _ask_interpreter(python: str) -> _Interpreter:
    if python == sys.executable:
        from mypy.version import __version__

        return _Interpreter(python, sys.version_info[:2], __version__)
    return _ask([python, "-c", _QUESTION], {}, "a Python interpreter")


def _ask_mypy(line: CommandLine, environment: Environment, scratch: str) -> _Interpreter:
    """Have it load a plugin that answers, which sees through any shim or wrapper."""
    plugin, config = Path(scratch, "paramspec_lint_ask.py"), Path(scratch, "paramspec_lint_ask.ini")
    plugin.write_text(_QUESTION, "utf-8")
    # mypy needs a target, and takes this one unless a wrapper has named others.
    target = f"$MYPY_CONFIG_FILE_DIR/{plugin.name}"
    config.write_text(f"[mypy]\nplugins = {plugin.name}\nfiles = {target}\n", "utf-8")
    folders = [*os.get_exec_path(), os.path.dirname(sys.executable)]
    if environment.chosen_by is not ChosenBy.DEFAULT:
        folders.insert(0, os.path.dirname(environment.python))
    variables = {"PATH": os.pathsep.join(folders), **line.variables, "MYPY_NUM_WORKERS": "0"}
    ours = [f"--config-file={config}", f"--cache-dir={os.path.join(scratch, 'ask')}"]
    answer = _ask([*line.launcher, *ours], variables, "mypy")
    answer.arguments[:] = [word for word in answer.arguments if word not in ours]
    answer.variables.update({**line.variables, **answer.variables})
    return answer


def _ask(command: list[str], variables: Mapping[str, str], expected: str) -> _Interpreter:
    finished = run_process(command, variables)
    for line in finished.output.splitlines():
        if line.startswith(_ANSWER):
            return _Interpreter(**json.loads(line.removeprefix(_ANSWER)))
    said = finished.output.splitlines()[-1:] or [f"exit status {finished.status}"]
    raise ParamspecLintError(f"{shown(command[0])}: did not run as {expected}: {said[0]}")
