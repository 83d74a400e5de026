"""Take apart a mypy command as it is written in CI: variables, a launcher, flags and targets."""

import argparse
import glob
import os
import re
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from paramspec_lint.errors import ParamspecLintError

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_NEEDS_SHELL = re.compile(r"&&|\|\|?|;|\d?>.*|.*\$\(.*|`.*")
_ON_PATH = re.compile(r"mypy|python[\d.]*")


@dataclass(frozen=True)
class CommandLine:
    variables: dict[str, str]
    launcher: list[str]
    """What starts mypy, such as `uv run mypy`."""
    arguments: list[str]

    @property
    def names_no_environment(self) -> bool:
        """Plain `mypy` and `python -m mypy` count on the project's environment being active."""
        return bool(_ON_PATH.fullmatch(self.launcher[0]))


def parse_command(command: str) -> CommandLine:
    if os.path.isfile(command):
        return CommandLine({}, [command], [])
    lexer = shlex.shlex(command.replace("\\\n", ""), posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":
        lexer.escape = ""  # There a backslash is part of a path.
    try:
        words = [os.path.expandvars(word) for word in lexer]
    except ValueError as error:
        raise ParamspecLintError(f"--mypy: {str(error).lower()}") from error
    if word := next(filter(_NEEDS_SHELL.fullmatch, words), None):
        raise ParamspecLintError(f"--mypy: `{word}` needs a shell; give only the mypy command")
    variables = {}
    while words and _ASSIGNMENT.match(words[0]):
        name, _, variables[name] = words.pop(0).partition("=")
    if not words:
        raise ParamspecLintError("--mypy: the command is empty")
    words = [os.path.expanduser(word) for word in words]
    end = _end_of_launcher(words)
    launcher, arguments = words[:end], words[end:]
    if os.path.basename(launcher[-1]) == "dmypy":
        launcher[-1] = launcher[-1].removesuffix("dmypy") + "mypy"
        # The daemon's own words end at `--`, or else after its subcommand.
        if "--" in arguments:
            del arguments[: arguments.index("--")]
        del arguments[:1]
    return CommandLine(variables, launcher, _with_patterns_expanded(arguments))


def python_flags(arguments: Sequence[str]) -> argparse.Namespace:
    """Return the flags among mypy's that bear on which Python it checks for."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--config-file", "--config", nargs="?")
    parser.add_argument("--python-executable", nargs="?")
    parser.add_argument("--python-version", nargs="?")
    return parser.parse_known_args(arguments)[0]


def _end_of_launcher(words: Sequence[str]) -> int:
    """A script of the project's own has no word `mypy`, and is all launcher."""
    places = [
        number
        for number, word in enumerate(words)
        if os.path.basename(word) in ("mypy", "mypy.exe", "dmypy")
        and not (number and os.path.isdir(word) and word != "mypy")
    ]
    # In `uv run --with mypy mypy`, the first is the value of a flag.
    free = [number for number in places if not re.match(r"--\w", words[max(number - 1, 0)])]
    return (free or places or [len(words) - 1])[0] + 1


def _with_patterns_expanded(arguments: Sequence[str]) -> list[str]:
    """Expand `src/*.py` as a shell would. What follows `--exclude` is a regular expression."""
    expanded: list[str] = []
    for word in arguments:
        is_pattern = expanded[-1:] != ["--exclude"] and not os.path.exists(word)
        if is_pattern and (matches := glob.glob(word, recursive=True)):
            expanded += sorted(matches)
        else:
            expanded.append(word)
    return expanded
