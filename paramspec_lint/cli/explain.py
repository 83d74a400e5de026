"""`paramspec-lint explain`: describe a rule, or list them all."""

import argparse
import textwrap

from paramspec_lint.cli.terminal import CLEAN
from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.model.rules import RULES
from paramspec_lint.project.setting_values import hint


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rule", nargs="?", metavar="RULE", help="(default: list the rules)")


def run(arguments: argparse.Namespace) -> int:
    name = arguments.rule
    if name is None:
        print("\n".join(f"{known:<24}{rule.summary}" for known, rule in RULES.items()))
    elif name in RULES:
        rule = RULES[name]
        before, after = (textwrap.indent(code, "    ") for code in (rule.before, rule.after))
        details = textwrap.fill(rule.details, 88, break_on_hyphens=False)
        print(f"{name}: {rule.summary}\n\n{details}\n\nBefore:\n\n{before}\n\nAfter:\n\n{after}")
    else:
        raise ParamspecLintError(f"unknown rule `{name}`; {hint(name, RULES)}")
    return CLEAN
