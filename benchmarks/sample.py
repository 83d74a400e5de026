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
    *("ceilometer==23.0.0", "aodh==19.0.0", "tacker==12.0.0", "openstack-placement==12.0.0"),
    *("kuryr-kubernetes==10.0.0", "vitrage==13.0.0", "blazar==14.0.0", "cloudkitty==21.0.0"),
    *("zun==14.0.0", "sushy==5.3.0", "ovsdbapp==2.9.0", "os-ken==2.10.0"),
    *("tensorflow-probability==0.25.0", "keras==3.7.0", "dm-haiku==0.0.13", "optax==0.2.4"),
    *("equinox==0.11.11", "gluonts==0.16.0", "darts==0.32.0", "sentence-transformers==3.3.1"),
    *("peft==0.14.0", "trl==0.13.0", "torchvision==0.20.1", "torchaudio==2.5.1", "torchrl==0.6.0"),
    *("pytorch-forecasting==1.2.0", "imbalanced-learn==0.13.0", "featuretools==1.31.0"),
    *("woodwork==0.31.0", "pyjanitor==0.30.0", "pandera==0.22.1", "great-expectations==1.3.0"),
    *("prefect==3.1.11", "dagster==1.9.6", "metaflow==2.13", "parsl==2024.12.23", "toil==7.0.0"),
    *("qiskit==1.3.1", "pyquil==4.16.0", "cartopy==0.24.1", "iminuit==2.30.1", "lmfit==1.3.2"),
    *("unyt==3.0.3", "gwpy==3.0.10", "photutils==2.0.2", "specutils==1.19.0", "brian2==2.8.0"),
    *("neo==0.13.4", "pynwb==2.8.3", "hdmf==3.14.6", "orange3==3.38.1", "manim==0.18.1"),
    *("moviepy==2.1.1", "textual==1.0.0", "pyrogram==2.0.106", "telethon==1.38.1"),
    *("slack-bolt==1.22.0", "connexion==3.1.0", "quart==0.20.0", "flask-jwt-extended==4.7.1"),
    *("flask-smorest==0.45.0", "django-debug-toolbar==4.4.6", "graphene==3.4.3"),
    *("strawberry-graphql==0.256.1", "tortoise-orm==0.23.0", "motor==3.6.0", "aiocache==0.12.3"),
    *("dogpile.cache==1.3.3", "ldap3==2.9.1", "dulwich==0.22.7", "gitpython==3.1.43"),
    *("mitmproxy==11.0.2", "napalm==5.0.0", "nornir==3.4.1", "meson==1.6.1", "numba==0.60.0"),
    *("cython==3.0.11",),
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
