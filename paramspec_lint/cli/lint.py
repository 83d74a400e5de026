"""`paramspec-lint`: route to a subcommand, importing only that one.

A subcommand is a module beside this one with `add_arguments(parser)` and `run(arguments)`.
"""

import argparse
import importlib
import sys

from paramspec_lint.cli.terminal import run_command
from paramspec_lint.version import __version__

COMMANDS = {
    "check": "report decorators that lose types, without running mypy",
    "explain": "describe a rule",
    "report": "rank decorators by the functions whose types they erase",
    "baseline": "record today's decorated functions for the mypy plugin",
    "diff": "list functions whose type a decorator changed since a git revision",
}


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="paramspec-lint", description="Find decorators that hide the types of functions."
    )
    parser.add_argument("--version", action="version", version=f"paramspec-lint {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            module = importlib.import_module(f"paramspec_lint.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(words)
    return run_command(lambda: arguments.run(arguments))
