"""The flags of every command that runs mypy."""

import argparse

from paramspec_lint.checkers.mypy.environment import MypyChoice
from paramspec_lint.checkers.mypy.results import Checked
from paramspec_lint.cli.terminal import say


def add_mypy_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("running mypy")
    group.add_argument(
        "--mypy",
        metavar="COMMAND",
        help="the project's mypy command, with any flags and paths "
        "(default: the environment's mypy, or else paramspec-lint's)",
    )
    group.add_argument(
        "--python",
        metavar="PATH",
        help="the interpreter or folder of the project's environment "
        "(default: the `python` setting, VIRTUAL_ENV or .venv)",
    )
    group.add_argument(
        "--mypy-config",
        "--config-file",
        metavar="FILE",
        help="mypy's configuration file (default: the one that mypy finds)",
    )


def mypy_choice(arguments: argparse.Namespace) -> MypyChoice:
    announce = (lambda line: None) if getattr(arguments, "quiet", False) else say
    return MypyChoice(arguments.mypy, arguments.python, arguments.mypy_config, announce)


def relay_warnings(checked: Checked) -> None:
    for warning in checked.warnings:
        say(f"warning: mypy: {warning}")
