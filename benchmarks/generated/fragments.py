"""Read the fragments. fragments/README.md describes the format."""

import ast
import re
import sys
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).with_name("fragments")
DECORATOR_KINDS = ("shape", "step", "call", "result")
FORWARDING_KINDS = ("callee", "signature", "link")
KINDS = DECORATOR_KINDS + FORWARDING_KINDS
SUBJECTS = ("function", "method", "coroutine", "generator")
SECTIONS = ("code", "module", "decorator", "outside", "applied", "call")
MISLEADING = {
    f"{name}.txt"
    for name in (
        "afterthoughts",
        "detours",
        "habits",
        "idioms",
        "loose_ends",
        "oversights",
        "side_effects",
        "workaday",
    )
}
HEADING = re.compile(r"(\w+) (\w+)(?: for ([\w, ]+))?")


class FragmentError(Exception):
    pass


@dataclass(frozen=True, eq=False)
class Fragment:
    kind: str
    name: str
    file: str
    subjects: tuple[str, ...]
    sections: dict[str, str]

    def section(self, name):
        return self.sections.get(name, "")


def everyday(known):
    """Less those that readers wrote to mislead the analysis, few of which it can see through."""
    return {name: each for name, each in known.items() if each.file not in MISLEADING}


def parse(text, file):
    """Returns the fragments in a file's text."""
    _, *entries = re.split(r"^== ", text, flags=re.MULTILINE)
    if sys.version_info < (3, 11):
        entries = [entry for entry in entries if "except*" not in entry]
    return [parse_entry(entry, file) for entry in entries]


def parse_entry(entry, file):
    heading, _, body = entry.partition("\n")
    found = HEADING.fullmatch(heading.strip())
    if not found or found[1] not in KINDS:
        raise FragmentError(f"{file}: `== {heading}` is not `== KIND NAME`, with a kind of {KINDS}")
    kind, name, listed = found.groups()
    subjects = tuple(re.findall(r"\w+", listed or "")) or SUBJECTS
    parts = ["code", *re.split(r"^\[(\w+)\]\n", body, flags=re.MULTILINE)]
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    for unknown in {*subjects, *sections} - {*SUBJECTS, *SECTIONS}:
        raise FragmentError(f"{file}: {name}: `{unknown}` is no subject or section")
    for code in sections.values():
        try:
            ast.parse(code)
        except SyntaxError as error:
            raise FragmentError(f"{file}: {name}: {error.msg}: {error.text}") from error
    return Fragment(kind, name, file, subjects, sections)


def load():
    """Returns every fragment by its name."""
    found = {}
    for path in sorted(FOLDER.glob("*.txt")):
        for fragment in parse(path.read_text(encoding="utf-8-sig"), path.name):
            if found.setdefault(fragment.name, fragment) is not fragment:
                raise FragmentError(f"{path.name}: there is another fragment named {fragment.name}")
    return found


def named(fragments, words):
    """Returns the fragments that the words name, by their own name or by their file's."""
    found = []
    for word in words:
        matching = [each for each in fragments.values() if word in (each.name, each.file)]
        if not matching:
            raise FragmentError(f"there is no fragment or file of fragments named {word}")
        found += matching
    return found
