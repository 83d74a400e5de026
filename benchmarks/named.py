"""After a fix, does `check` name the package's own decorators that still erase functions?

A function is erased if mypy gives it `Any` or `...` for parameters, or an object whose `__call__`
or `__get__` does that. It counts as named if each own decorator that erases it has a finding.
"""

import sys
from collections import Counter

from packages import (
    ALL_PINS,
    census,
    command_line,
    finding_on,
    findings_after_a_fix,
    print_shares,
    scratch_copy,
)

PACKAGES = ["torch", "django", "celery", "homeassistant", "sympy", "networkx", "twisted", "dask"]
TARGET = 0.98


def measure(package):
    """The numbers of erased and of named functions, and the size of each unnamed decorator."""
    with scratch_copy(ALL_PINS[package]) as folder:
        findings = findings_after_a_fix(folder, package)
        erased = census(folder, package, "--erasers")["erasers"]
    named, unnamed = 0, Counter()
    for erasers in erased.values():
        silent = {(eraser["name"],) for eraser in erasers if not finding_on(eraser, findings)}
        named += not silent
        unnamed.update(silent)
    return len(erased), named, unnamed


def main():
    arguments = command_line(__doc__, PACKAGES, "list the unnamed decorators by size")
    titles = "Functions still erased", "With their decorator named"
    share = print_shares(arguments, measure, titles, ("Unnamed decorator",))
    return 0 if share >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
