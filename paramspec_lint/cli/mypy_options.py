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
        help="the project's mypy, with any flags (default: the one installed with paramspec-lint)",
    )
    group.add_argument(
        "--python",
        metavar="PATH",
        help="the interpreter or folder of the project's environment; "
        "its mypy is used if it has one",
    )
    group.add_argument(
        "--mypy-config",
        "--config-file",
        metavar="FILE",
        help="mypy's configuration file (default: the one that mypy finds)",
    )


def mypy_choice(arguments: argparse.Namespace) -> MypyChoice:
    return MypyChoice(arguments.mypy, arguments.python, arguments.mypy_config)


def relay_warnings(checked: Checked) -> None:
    for warning in checked.warnings:
        say(f"warning: mypy: {warning}")
