"""Print a seeded random sample of the default fix's rewrites, with their uses, to be read.

The packages are ones that the analysis was not tuned on. Once a fault that a draw shows is mended,
a fair figure needs other packages.
"""

import argparse
import ast
import functools
import random
import re
import subprocess
import sys
from typing import NamedTuple

from packages import scratch_copy, sources, tool

PINS = [
    *("flask-restx==1.3.0", "flask-caching==2.3.0", "flask-appbuilder==4.5.3", "rq==2.1.0"),
    *("dramatiq==1.17.1", "praw==7.8.1", "keystoneauth1==5.9.1", "python-novaclient==18.7.0"),
    *("oslo.concurrency==6.2.0", "pecan==1.5.1", "mne==1.9.0", "gpytorch==1.13"),
    *("datasets==3.2.0", "hypothesis==6.123.2", "pwntools==4.13.1", "beets==2.2.0"),
    *("boto==2.49.0", "wagtail==6.3.1", "pyinfra==3.1.1", "traitlets==5.14.3"),
    *("holoviews==1.20.0", "pytools==2024.1.21", "webob==1.8.9", "nameko==2.14.1"),
    *("kazoo==2.10.0", "jaraco.functools==4.1.0", "testtools==2.7.2", "ase==3.24.0"),
    *("monty==2024.10.21", "pytorch-ignite==0.5.1", "mmengine==0.10.5", "pyglet==2.0.20"),
]
FIXED = re.compile(r"^(.+\.py):(\d+): fixed `([^`]+)`", re.MULTILINE)
MOST_USES = 6


class Rewrite(NamedTuple):
    pin: str
    path: str
    line: int
    name: str
    code: str


def without_docstrings(node):
    for inner in ast.walk(node):
        if isinstance(inner, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            inner.body = inner.body[ast.get_docstring(inner) is not None :] or [ast.Pass()]
    return ast.unparse(node).replace("\n\n", "\n")


def definitions(node, name, prefix=""):
    """All that have this qualified name, so overloads too."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield from definitions(child, name, prefix)
        elif prefix + child.name == name:
            yield child
        else:
            yield from definitions(child, name, f"{prefix}{child.name}.")


def rewrites(pin, command):
    with scratch_copy(pin) as folder:
        fix = subprocess.run([command, "."], cwd=folder, capture_output=True, text=True)
        if fix.returncode:
            print(pin, *re.findall(r".*error: .*", fix.stderr), sep="\n", file=sys.stderr)
        for path, line, name in FIXED.findall(fix.stdout):
            found = definitions(ast.parse((folder / path).read_bytes()), name)
            yield Rewrite(pin, path, int(line), name, "\n".join(map(without_docstrings, found)))


@functools.lru_cache(maxsize=1)
def lines_by_file(pin):
    root = sources(pin)
    texts = {p.relative_to(root): p.read_text(errors="replace") for p in sorted(root.rglob("*.py"))}
    return {path: [line.strip() for line in text.splitlines()] for path, text in texts.items()}


def uses(rewrite):
    """Lines with its name, by text. After an `@` line comes the definition under it."""
    *holders, word = rewrite.name.split(".")
    word = holders[-1] if word.startswith("__") and holders else word
    pattern = re.compile(rf"@[\w.]*\b{word}\b|(?<!def )(?<!class )\b{word}\(")
    for path, lines in lines_by_file(rewrite.pin).items():
        for number, line in enumerate(lines):
            if word in line and pattern.search(line) and not line.startswith((">>>", "...", "#")):
                below = (each for each in lines[number:] if re.match("(async )?def |class ", each))
                target = next(below, "") if line.startswith("@") else ""
                yield f"{path}:{number + 1}: {line[:100]} {target[:100]}"


def print_sample(title, found, size, seed, shown):
    """`shown` holds the rewrites whose code is printed already."""
    drawn = random.Random(seed).sample(sorted(found), min(size, len(found)))
    print(f"\n# {title}: {len(drawn)} of {len(found)}")
    for number, rewrite in enumerate(sorted(drawn), 1):
        print(f"\n## {number}. {rewrite.pin} {rewrite.path}:{rewrite.line} {rewrite.name}")
        if rewrite not in shown:
            shown.add(rewrite)
            lines = list(uses(rewrite))
            print(rewrite.code, *lines[:: len(lines) // MOST_USES + 1], sep="\n# ")
            print(f"# {len(lines)} uses")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pins", nargs="*", default=PINS, help="such as attrs==24.3.0")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--older", metavar="COMMAND", help="also draw from the sites that this paramspec-fix leaves"
    )
    arguments, shown = parser.parse_args(), set()
    found = [each for pin in arguments.pins for each in rewrites(pin, tool("paramspec-fix"))]
    print_sample("All rewrites", found, 200, arguments.seed, shown)
    if arguments.older:
        old = {each[:4] for pin in arguments.pins for each in rewrites(pin, arguments.older)}
        new = [each for each in found if each[:4] not in old]
        print_sample("New rewrites", new, 100, arguments.seed, shown)


if __name__ == "__main__":
    main()
