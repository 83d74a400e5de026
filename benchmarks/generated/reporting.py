"""The command line that the benchmarks of generated code share."""

import argparse
import sys
from collections import Counter, defaultdict

from generated.judging import judge
from packages import print_heading, print_row

BATCH = 1000
MOST_EXAMPLES = 5


def parser(description, count):
    found = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    found.add_argument("count", nargs="?", type=int, default=count, help=f"default: {count:,}")
    found.add_argument("--seed", type=int, default=0)
    only = "draw only programs that use one of these fragments"
    found.add_argument("--only", nargs="+", default=[], metavar="FRAGMENT", help=only)
    show = "judge just these numbers, and print their source and faults"
    found.add_argument("--show", nargs="+", type=int, default=[], metavar="NUMBER", help=show)
    sources = "print the source of the shortest example in each row"
    found.add_argument("--sources", action="store_true", help=sources)
    return found


def judge_in_batches(generate, arguments, modes):
    numbers = arguments.show or range(arguments.count)
    found = {mode: {} for mode in modes}
    for start in range(0, len(numbers), BATCH):
        trials = {number: generate(number) for number in numbers[start : start + BATCH]}
        for mode, verdicts in judge(trials, modes).items():
            found[mode] |= verdicts
        print(f"{start + len(trials):,} of {len(numbers):,}", file=sys.stderr)
    for mode, verdicts in found.items():
        for number in arguments.show:
            print_verdict(f"{number}, {mode}", verdicts[number])
    return found


def print_verdict(title, verdict):
    print(f"\n# ---- {title}: {', '.join(verdict.trial.fragments)}\n{verdict.source.rstrip()}")
    lines = [f"false: {text}" for text in verdict.false]
    lines += [f"new error: {text}" for text in verdict.new_errors]
    lines += [f"wrong, and accepted: {text}" for text in verdict.let_through]
    if not verdict.has_result:
        lines.append(f"does not hold: {verdict.trial.whole}")
    print(*(f"# {line}" for line in lines), sep="\n", end="\n\n")


def print_faults(title, verdicts, is_faulty, with_sources):
    """Prints each fault once, under the fragment that most likely causes it.

    That is the one with the largest share of faults among the programs that use it.
    """
    uses = Counter(name for verdict in verdicts.values() for name in verdict.trial.fragments)
    faulty = {number: verdict for number, verdict in verdicts.items() if is_faulty(verdict)}
    faults = Counter(name for verdict in faulty.values() for name in verdict.trial.fragments)
    groups = defaultdict(list)
    for number in sorted(faulty, key=lambda number: len(faulty[number].source)):
        names = faulty[number].trial.fragments
        groups[max(names, key=lambda name: faults[name] / (uses[name] + 1))].append(number)
    if not groups:
        return
    print(f"\n{title}: {len(faulty):,}\n")
    print_heading("Fragment", "Faults", "Uses", "Shortest examples")
    rows = sorted(groups.items(), key=lambda row: -len(row[1]))
    for name, numbers in rows:
        print_row(name, len(numbers), uses[name], " ".join(map(str, numbers[:MOST_EXAMPLES])))
    if with_sources:
        for name, numbers in rows:
            print_verdict(f"{numbers[0]}, for {name}", faulty[numbers[0]])
