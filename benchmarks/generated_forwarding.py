"""Compose functions and classes that pass their arguments on, run them, and ask mypy.

Under `restore-types`, no call that works may be rejected, and each value that came back must fit.
A wrong call is a working one with an unknown keyword or a mistyped argument, which fails when it
runs. Those that mypy rejects anyway are not counted. Some chains cannot be proved, so the share of
wrong calls that are rejected has no target.
"""

import sys

from generated import fragments, reporting
from generated.forwarding import generate
from packages import print_heading, print_row


def main():
    parser = reporting.parser(__doc__, count=2000)
    arguments = parser.parse_args()
    try:
        known = fragments.load()
        only = fragments.named(known, arguments.only)
        found = reporting.judge_in_batches(
            lambda number: generate(known, arguments.seed, number, only), arguments, ["restore"]
        )
    except fragments.FragmentError as error:
        parser.error(str(error))
    verdicts = found["restore"]
    for title, is_faulty in (
        ("False types", lambda verdict: verdict.false),
        ("New errors in the module", lambda verdict: verdict.new_errors),
        ("With a wrong call that is accepted", lambda verdict: verdict.let_through),
    ):
        reporting.print_faults(title, verdicts, is_faulty, arguments.sources)
    false = sum(bool(verdict.false) for verdict in verdicts.values())
    spoiled = sum(bool(verdict.new_errors) for verdict in verdicts.values())
    caught = sum(len(verdict.caught) for verdict in verdicts.values())
    wrong = caught + sum(len(verdict.let_through) for verdict in verdicts.values())
    print()
    print_heading("Programs", "False types", "With a new error", "Wrong calls", "Rejected")
    print_row(len(verdicts), false, spoiled, wrong, f"{caught:,} ({caught / max(1, wrong):.1%})")
    return false > 0


if __name__ == "__main__":
    sys.exit(main())
