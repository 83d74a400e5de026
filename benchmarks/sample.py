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
    *("cinder==25.0.0", "openstack-heat==23.0.0", "manila==19.0.0", "designate==19.0.0"),
    *("magnum==19.0.0", "barbican==19.0.0", "mistral==19.0.0", "oslo.db==17.0.0"),
    *("oslo.utils==8.0.0", "os-brick==6.9.0", "python-cinderclient==9.6.0"),
    *("apache-libcloud==3.8.0", "mrjob==0.7.4", "awswrangler==3.10.1", "sagemaker==2.237.1"),
    *("clearml==1.17.0", "fastai==2.7.18", "fastcore==1.7.28", "monai==1.4.0"),
    *("torchmetrics==1.6.1", "kornia==0.7.4", "pyro-ppl==1.9.1", "pymc==5.20.0", "arviz==0.20.0"),
    *("sktime==0.35.0", "biopython==1.84", "MDAnalysis==2.8.0", "pymatgen==2024.11.13"),
    *("qcodes==0.50.1", "plasmapy==2024.10.0", "librosa==0.10.2.post1", "music21==9.3.0"),
    *("napari==0.5.5", "vispy==0.14.3", "kivy==2.3.0", "urwid==2.6.16", "cmd2==2.5.8"),
    *("mongoengine==0.29.1", "pony==0.7.19", "djangorestframework==3.15.2", "mezzanine==6.0.0"),
    *("sanic==24.6.0", "falcon==4.0.2", "hug==2.6.1", "autobahn==24.4.2", "circuits==3.2.3"),
    *("tweepy==4.14.0", "jira==3.8.0", "python-gitlab==5.3.0", "docker==7.1.0", "moto==5.0.24"),
    *("angr==9.2.133", "scapy==2.6.1", "netmiko==4.5.0", "cliff==4.8.0", "mercurial==6.9"),
    *("scons==4.8.1",),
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
