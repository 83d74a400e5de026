"""Ten times the input may cost at most eleven times the processor time, on each axis.

A run is stopped after a minute. Arguments choose the axes whose titles hold them.
The last row gives the memory for one very large file, against what `ast.parse` needs for it.
"""

import contextlib
import math
import sys
import tempfile
from pathlib import Path

from packages import print_heading, print_row
from timing import COLD, PARSE_ALL, PATCH, cost_of

MOST_GROWTH = 11
MOST_SECONDS = 60
DECORATOR = """
def logged{n}(fn):
    def wrapper(*args, **kwargs):
        return fn(*args, **kwargs)
{more}
    return wrapper
"""
USE = """
@logged{decorator}
def area{n}(side: int) -> int:
    return side * side
"""


def decorator(n, more=""):
    return DECORATOR.format(n=n, more=more)


def decorators(count):
    return {"a": "".join(decorator(n) + USE.format(n=n, decorator=n) for n in range(count))}


def with_attributes(count):
    parts = (
        decorator(n, f"    wrapper.calls{n} = 0") + USE.format(n=n, decorator=n)
        for n in range(count)
    )
    return {"a": "".join(parts) + "".join(f"print(area{n}.calls{n})\n" for n in range(count))}


def branches(count):
    branch = "        elif MODE == {0}:\n            result = fn(*args, **kwargs)\n"
    tests = "        if MODE is None:\n            result = None\n"
    tests += "".join(map(branch.format, range(count)))
    tests += "        else:\n            raise ValueError\n        return result\n"
    return {"a": "MODE = 0\n" + decorator(0).replace("        return fn(*args, **kwargs)\n", tests)}


def rebindings(count):
    """Each test doubles what the function may be, unless paths are joined."""
    tests = "".join(f"    if ON[{n}]:\n        fn = logged0(fn)\n" for n in range(count))
    layered = decorator(1).replace("(fn):\n", f"(fn):\n{tests}")
    return {"a": "ON = []\n" + decorator(0) + layered + USE.format(n=0, decorator=1)}


def result_copies(count):
    """Each test doubles the ways in which the result gets to the last name."""
    branch = (
        "        if ON[{0}]:\n            result{1} = result{0}\n"
        "        else:\n            result{1} = result{0}\n"
    )
    body = "        result0 = fn(*args, **kwargs)\n"
    body += "".join(branch.format(n, n + 1) for n in range(count))
    body += f"        return result{count}\n"
    copying = decorator(0).replace("        return fn(*args, **kwargs)\n", body)
    return {"a": "ON = []\n" + copying + USE.format(n=0, decorator=0)}


def modules(count):
    return {f"m{n}": decorator(n) + USE.format(n=n, decorator=n) for n in range(count)}


def uses(count):
    user = "from .a import logged0\n" + "".join(USE.format(n=n, decorator=0) for n in range(10))
    return {"a": decorator(0), **{f"m{n}": user for n in range(count // 10)}}


def chain(count, imported):
    """Each module takes the decorator from the one before, uses it, and builds another on it."""
    user = "from .m{0} import {1}\n{2}\ndef also{0}(fn):\n    return logged0(fn)\n"
    use = USE.format(n=0, decorator=0)
    return {
        "m0": decorator(0),
        **{f"m{n + 1}": user.format(n, imported, use) for n in range(count)},
    }


AXES = {
    "Decorators in a file": (decorators, 200),
    "Decorators with an attribute, in a file": (with_attributes, 100),
    "`elif` branches in a wrapper": (branches, 90),
    "Branches that wrap the function again": (rebindings, 5),
    "Branches that copy the result": (result_copies, 5),
    "Modules": (modules, 100),
    "Uses of one decorator": (uses, 2000),
    "A chain of re-exports": (lambda count: chain(count, "logged0"), 100),
    "A chain of `import *`": (lambda count: chain(count, "*"), 100),
}


@contextlib.contextmanager
def project(sources):
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch, "package")
        package.mkdir()
        Path(scratch, "pyproject.toml").touch()
        for name, text in {"__init__": "", **sources}.items():
            (package / f"{name}.py").write_text(text)
        yield scratch


def seconds(sources):
    """Returns infinity for a run that had to be stopped."""
    with project(sources) as folder:
        try:
            return cost_of(folder, [*PATCH, "."], MOST_SECONDS).processor_seconds
        except TimeoutError:
            return math.inf


def large_file():
    """9.6 MB of plain functions, with a few decorators among them."""
    plain = (
        "def area{0}(width, height):\n    total = width * height + {0}\n    return [total]\n\n\n"
    )
    return {"a": "".join(map(plain.format, range(111_700))) + decorators(20)["a"]}


def main(words):
    print_heading("Axis", "Sizes", "Times", "Ratio")
    worst = 0
    for title, (make, size) in AXES.items():
        if words and not any(word in title for word in words):
            continue
        few, many = seconds(make(size)), seconds(make(10 * size))
        ratio = many / min(few, MOST_SECONDS)
        print_row(title, f"{size:,}, {10 * size:,}", f"{few:.2g} s, {many:.3g} s", f"{ratio:.1f}")
        worst = max(worst, ratio)
    if not words:
        print_memory()
    return worst > MOST_GROWTH


def print_memory():
    print()
    print_heading("One file of 9.6 MB", "Memory", "Against `ast.parse`")
    with project(large_file()) as folder:
        parsing = cost_of(folder, [sys.executable, "-c", PARSE_ALL, "."]).megabytes
        for title, command in (("`--check`", COLD), ("`--diff`", PATCH)):
            used = cost_of(folder, [*command, "."]).megabytes
            print_row(title, f"{used:,.0f} MB", f"{used / parsing:.2f}")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
