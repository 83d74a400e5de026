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
    *("flask-security==5.5.2", "flask-admin==1.6.1", "flask-login==0.6.3"),
    *("flask-socketio==5.5.0", "python-socketio==5.12.0", "pytelegrambotapi==4.26.0"),
    *("apscheduler==3.11.0", "marshmallow==3.23.2", "webargs==8.6.0"),
    *("oslo.messaging==15.0.0", "oslo.versionedobjects==3.5.0", "taskflow==5.10.0"),
    *("neutron-lib==3.16.0", "geopandas==1.0.1", "seaborn==0.13.2"),
    *("pyvista==0.44.2", "nipype==1.9.2", "nilearn==0.11.1"),
    *("numpyro==0.16.1", "flax==0.10.2", "chex==0.1.88"),
    *("timm==1.0.12", "pytorch-lightning==2.5.0", "ansible-core==2.18.1"),
    *("pylint==3.3.3", "streamlink==7.1.1", "elasticsearch==7.17.12"),
    *("django-cms==4.1.4", "django-oscar==3.2.5", "trac==1.6"),
    *("sqlobject==3.12.0", "pydash==8.0.4", "eth-utils==5.1.0"),
    *("vcrpy==7.0.0", "behave==1.2.6", "pika==1.3.2"),
    *("locust==2.32.5", "errbot==6.2.0", "sopel==8.0.1"),
    *("kafka-python==2.0.2", "ibis-framework==9.5.0"),
]
FIXED = re.compile(r"^(.+\.py):(\d+): fixed `([^`]+)`", re.MULTILINE)
MOST_USES = 6


class Rewrite(NamedTuple):
    pin: str
    path: str
    line: int
    name: str
    code: str

    @property
    def outline(self):
        """Its place and its outer headers, whatever the names of the type variables."""
        headers = re.findall(r"^(?:async def|def|class) .*", self.code, re.MULTILINE)
        return *self[:4], re.sub(r"\b_?([PRT])\d?\b|\w+\.", r"\1", " ".join(headers))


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
        "--older",
        metavar="COMMAND",
        help="also draw from what this paramspec-fix types otherwise, or leaves",
    )
    arguments, shown = parser.parse_args(), set()
    found = [each for pin in arguments.pins for each in rewrites(pin, tool("paramspec-fix"))]
    print_sample("All rewrites", found, 200, arguments.seed, shown)
    if arguments.older:
        old = {each.outline for pin in arguments.pins for each in rewrites(pin, arguments.older)}
        new = [each for each in found if each.outline not in old]
        print_sample("New rewrites", new, 100, arguments.seed, shown)


if __name__ == "__main__":
    main()
