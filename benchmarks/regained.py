"""Count the functions whose parameters mypy regains, and the rewrites that hold a new error.

python benchmarks/regained.py [PACKAGE...]
"""

import ast
import re
import subprocess
import sys
from collections import Counter

from packages import PINS, census, scratch_copy, sources, tool


def fix(folder, package):
    """The path and qualified name of each site that was rewritten."""
    command = [tool("paramspec-fix"), "--no-cache", package]
    output = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True)
    subprocess.run([*command, "--check", "--quiet"], cwd=folder, check=True)
    return sorted(set(re.findall(r"^(.+?):\d+: fixed `(.+?)`", output.stdout, re.MULTILINE)))


def spans(node, names):
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield from () if isinstance(child, ast.expr) else spans(child, names)
        elif child.name == names[0] and names[1:]:
            yield from spans(child, names[1:])
        elif child.name == names[0]:
            first = min(part.lineno for part in (child, *child.decorator_list))
            yield range(first, child.end_lineno + 1)


def errors_inside(errors, folder, path, name):
    lines = list(spans(ast.parse((folder / path).read_bytes()), name.split(".")))
    own = (error for error in errors if error.startswith(f"{path}:"))
    return [error for error in own if any(int(error.split(":")[1]) in span for span in lines)]


def codes(errors):
    """An old error is worded anew when a type in it changes, so only its code is compared."""
    return Counter(error.rpartition("[")[2] for error in errors)


def measure(package):
    original = sources(PINS[package])
    before = census(original, package)
    with scratch_copy(PINS[package]) as folder:
        sites = fix(folder, package)
        after = census(folder, package)
        spoiled = 0
        for path, name in sites:
            old = errors_inside(before["errors"], original, path, name)
            new = errors_inside(after["errors"], folder, path, name)
            if added := codes(new) - codes(old):
                spoiled += 1
                print(*(f"  {e}" for e in new if codes([e]) & added), sep="\n", file=sys.stderr)
    lost = [name for name, has in before["functions"].items() if not has]
    regained = sum(after["functions"].get(name, False) for name in lost)
    return Counter(lost=len(lost), regained=regained, rewritten=len(sites), spoiled=spoiled)


def row(name, found):
    share = found["spoiled"] / max(1, found["rewritten"])
    figures = (f"{found[key]:,}" for key in ("lost", "regained", "rewritten", "spoiled"))
    print(f"| {name} | {' | '.join(figures)} ({share:.1%}) |", flush=True)


def main(packages):
    print("| Package | Functions without parameters | Regained | Rewrites | With a new error |")
    print("|---|---|---|---|---|")
    total = Counter()
    for package in packages:
        found = measure(package)
        row(PINS[package], found)
        total.update(found)
    row("All", total)


if __name__ == "__main__":
    main(sys.argv[1:] or list(PINS))
