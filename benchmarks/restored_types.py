"""Count the functions whose parameters come back with the fix and `restore-types`.

    python benchmarks/restored_types.py [--list] [PACKAGE...]

Each new `call-arg` error is printed, to be read. `--list` adds a sample of the restored signatures.
"""

import random
import re
import subprocess
from collections import Counter

from packages import ALL_PINS, census, command_line, print_heading, print_row, scratch_copy, tool

SAMPLE = 100
CONFIG = """\
[mypy]
plugins = paramspec_lint.mypy_plugin
disable_error_code = decorator-erases-type

[paramspec-lint]
restore-types = true
"""


def call_errors(found):
    """By file and message, since the fix moves lines."""
    errors = (error for error in found["errors"] if error.endswith("[call-arg]"))
    return Counter(re.sub(r":\d+: error", "", error) for error in errors)


def measure(package, with_sample):
    """A row of the table, and the lines to be read."""
    with scratch_copy(ALL_PINS[package]) as folder:
        before = census(folder, package)
        subprocess.run([tool("paramspec-fix"), "--quiet", package], cwd=folder, check=True)
        fixed = census(folder, package)
        (folder / "mypy.ini").write_text(CONFIG)
        restored = census(folder, package)
    lost = [name for name, has in before["functions"].items() if not has]
    by_fix, by_both = ({n for n in lost if each["functions"].get(n)} for each in (fixed, restored))
    new = call_errors(restored) - call_errors(before)
    lines = [e for e in restored["errors"] if re.sub(r":\d+: error", "", e) in new]
    if with_sample:
        names = sorted(by_both - by_fix)
        chosen = random.Random(0).sample(names, min(SAMPLE, len(names)))
        lines += [f"{name}: {restored['types'][name]}" for name in sorted(chosen)]
    return (ALL_PINS[package], len(lost), len(by_fix), len(by_both), new.total()), lines


def main():
    arguments = command_line(__doc__, ["torch", "transformers"], "print a sample of signatures")
    results = [measure(package, arguments.list) for package in arguments.packages]
    titles = "Regained by the fix", "With the setting", "New `call-arg` errors"
    print_heading("Package", "Functions without parameters", *titles)
    for row, _ in results:
        print_row(*row)
    print("", *(line for _, lines in results for line in lines), sep="\n")


if __name__ == "__main__":
    main()
