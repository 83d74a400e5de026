"""Compose decorators from fragments, run them, and ask mypy about the types that they are given.

A type is false if mypy has come to reject a call that worked, or a value that came back. A
decorator is transparent if just the function's own calls work, the arguments arrive intact, and
only the function's results come back. Its type is whole if wrong calls are rejected and the result
is exact. The targets are no false type, and a whole one for 95% of the transparent decorators.

`--only` also takes the name of a file in generated/fragments. A number means the same decorator
for as long as the seed, `--only` and the fragments stay the same.
"""

import sys
import warnings

from generated import fragments, reporting
from generated.decorators import generate
from packages import print_heading, print_row

MODES = ("fix", "restore")
TARGET = 0.95


def transparent(verdicts):
    return {number: verdict for number, verdict in verdicts.items() if verdict.trial.whole}


def print_faults(mode, verdicts, with_sources):
    for title, among, is_faulty in (
        ("False types", verdicts, lambda verdict: verdict.false),
        ("New errors in the module", verdicts, lambda verdict: verdict.new_errors),
        ("Transparent, with no whole type", transparent(verdicts), lambda each: each.is_missed),
    ):
        reporting.print_faults(f"{title} ({mode})", among, is_faulty, with_sources)


def print_totals(mode, verdicts):
    """Returns True if the targets are met."""
    false = sum(bool(verdict.false) for verdict in verdicts.values())
    spoiled = sum(bool(verdict.new_errors) for verdict in verdicts.values())
    clear = transparent(verdicts).values()
    whole = sum(not verdict.is_missed for verdict in clear)
    intact = [verdict for verdict in verdicts.values() if verdict.trial.rejected]
    kept = sum(not verdict.let_through for verdict in intact)
    share = f"{whole:,} ({whole / max(1, len(clear)):.1%})"
    print_row(mode, len(verdicts), false, spoiled, len(clear), share, len(intact), kept)
    return not false and whole >= TARGET * len(clear)


def main():
    warnings.filterwarnings("ignore", "coroutine .* was never awaited")
    parser = reporting.parser(__doc__, count=10_000)
    parser.add_argument("--mode", choices=MODES, help="judge only the fix, or only restore-types")
    parser.add_argument("--everyday", action="store_true", help="leave out the readers' fragments")
    arguments = parser.parse_args()
    modes = [mode for mode in MODES if arguments.mode in (None, mode)]
    try:
        known = fragments.load()
        if arguments.everyday:
            known = fragments.everyday(known)
        only = fragments.named(known, arguments.only)
        found = reporting.judge_in_batches(
            lambda number: generate(known, arguments.seed, number, only), arguments, modes
        )
    except fragments.FragmentError as error:
        parser.error(str(error))
    for mode, verdicts in found.items():
        print_faults(mode, verdicts, arguments.sources)
    print()
    titles = "False types", "With a new error", "Transparent", "Whole"
    print_heading("Mode", "Decorators", *titles, "Same parameters", "Given them")
    are_met = [print_totals(mode, verdicts) for mode, verdicts in found.items()]
    return not all(are_met)


if __name__ == "__main__":
    sys.exit(main())
