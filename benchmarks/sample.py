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
    *("nova==30.0.0", "neutron==25.0.0", "swift==2.34.0", "trove==22.0.0", "zaqar==19.0.0"),
    *("python-watcher==13.0.0", "masakari==18.0.0", "senlin==16.0.0", "horizon==25.1.0"),
    *("tempest==41.0.0", "rally==4.1.0", "oslo.service==3.6.0", "oslo.log==6.2.0"),
    *("python-neutronclient==11.4.0", "kedro==0.19.10", "gensim==4.3.3", "statsmodels==0.14.4"),
    *("pytensor==2.26.4", "nibabel==5.3.2", "pyomo==6.8.2", "cvxpy==1.6.0", "qutip==5.1.0"),
    *("scanpy==1.10.4", "anndata==0.11.1", "shapely==2.0.6", "satpy==0.53.0"),
    *("scitools-iris==3.11.1", "bokeh==3.6.2", "altair==5.5.0", "datashader==0.16.3"),
    *("diffusers==0.32.1", "botorch==0.12.0", "tensordict==0.6.2", "torch-geometric==2.6.1"),
    *("gymnasium==1.0.0", "alembic==1.14.0", "pyzmq==26.2.0", "gevent==24.11.1"),
    *("eventlet==0.38.2", "bottle==0.13.2", "django-extensions==3.2.3", "jupyter-server==2.15.0"),
    *("jupyterhub==5.2.1", "ipyparallel==9.0.0", "jedi==0.19.2", "astroid==3.3.8", "rope==1.13.0"),
    *("invoke==2.2.0", "yt-dlp==2024.12.23", "spotipy==2.24.0", "mastodon.py==1.8.1"),
    *("pyvisa==1.14.1", "h5py==3.12.1", "zarr==2.18.4", "fsspec==2024.12.0"),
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
