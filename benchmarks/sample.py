"""Print a seeded random sample of the default fix's rewrites, with their uses, to be read.

The packages are applications that the analysis was not tuned on. Once a fault that a draw shows is
mended, a fair figure needs other packages.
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
    *("mlserver==1.6.1", "pyrit==0.5.2", "autogluon.core==1.2", "optuna-dashboard==0.17.0"),
    *("marimo==0.10.9", "jupyterlab==4.3.4", "nbgrader==0.9.4", "voila==0.5.8"),
    *("datasette==0.65.1", "archivebox==0.7.2", "gallery-dl==1.28.3", "spotdl==4.2.10"),
    *("picard==2.12.3", "anki==24.11", "aqt==24.11", "cobbler==3.3.7", "ipaserver==4.12.2"),
    *("ipalib==4.12.2", "kolla==19.1.0", "karbor==1.5.0", "qinling==5.0.0", "searchlight==9.0.0"),
    *("panko==10.0.0", "python-adjutant==7.0.0", "ec2-api==17.0.0", "networking-ovn==7.4.1"),
    *("neutron-vpnaas==25.0.0", "st2client==3.8.1", "mage-ai==0.9.75", "kestra==0.20.0"),
    *("hatchet-sdk==0.42.5", "temporalio==1.9.0", "dbt-core==1.9.1", "sqlfluff==3.3.0"),
    *("acryl-datahub==0.15.0", "openmetadata-ingestion==1.6.1.0", "amundsen-metadata==3.13.0"),
    *("dlt==1.5.0", "singer-sdk==0.43.1", "airbyte-cdk==6.12.4", "evidently==0.5.1"),
    *("argilla==2.6.0", "argilla-server==2.6.0", "arize-phoenix==7.3.2", "langflow-base==0.1.1"),
    *("letta==0.6.7", "dbgpt==0.6.3", "pyautogen==0.3.2", "crewai==0.86.0", "aider-chat==0.70.0"),
    *("invokeai==5.5.0", "xinference==1.1.1", "solara-ui==1.43.0", "glue-core==1.21.1"),
    *("pyzo==4.16.0", "ginga==5.2.0", "cloudvision==1.0", "nautobot-golden-config==2.2.1"),
    *("intelmq==3.3.1", "volatility3==2.8.0", "bbot==2.2.0", "angr-management==9.2.133"),
    *("dissect.target==3.20.1", "faradaysec==5.9.0", "fava==1.30", "moin==2.0.0b1"),
    *("git-cola==4.10.1", "west==1.3.0", "esphome==2024.12.2", "appdaemon==4.4.2"),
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
