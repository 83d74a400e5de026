"""Find the functions in a file's text.

This is done at the start of each mypy run, for files that mypy itself takes from its cache. Parsing
them would cost more than a warm run does, and would tie fingerprints to the Python that runs. A
function that the scan misses is still guarded under its own name. It is only not followed.
"""

import functools
import re
from dataclasses import dataclass

from paramspec_lint.baseline.fingerprints import Words, words_of

_LONG_STRING = re.compile(r'"""(?<!\'""").*?"""' + r"|'''(?<!\"''').*?'''", re.S)
_HEAD = re.compile(r"\n([ \t]*)(?:@|(?:async[ \t]+)?(def|class)[ \t]+(\w+))")
_DECORATOR = re.compile(r"(?:@|\bpartial\()\s*(?:\w+\.)*(?=(\w+))")
_ACCESSOR = re.compile(r"(\w+)\.[gs]etter\b|(\w+)\.deleter\b")
_PUNCTUATION = re.compile(r""""[^"\n]*"|'[^'\n]*'|#.*|[][(){}:]""")
_ALIAS = re.compile(r"\b(\w+) as (\w+)")


@dataclass(eq=False)
class ScannedFunction:
    name: str
    """Qualified within the module, as in the baseline."""
    decorators: str
    """The `@` lines as they are written."""
    file: "ScannedFile"
    start: int
    """Where the text after its name begins."""
    indent: int

    @property
    def line(self) -> int:
        return self.file.text.count("\n", 0, self.start)

    @functools.cached_property
    def decorator_names(self) -> set[str]:
        """Their last names, and the first name of each that was imported under another."""
        names = set(_DECORATOR.findall(self.decorators))
        return names | {self.file.aliases.get(name, name) for name in names}

    @functools.cached_property
    def words(self) -> Words:
        code = self.file.code
        colon = _end_of_signature(code, self.start)
        body = code[colon : _end_of_block(code, colon, self.indent)]
        return words_of(self.name, code[self.start : colon], body)


class ScannedFile:
    def __init__(self, text: str) -> None:
        self.text = f"\n{text}"
        # With each string on one line, a line's start is always code.
        self.code = _LONG_STRING.sub(lambda string: string[0].replace("\n", " "), self.text)
        self.functions: dict[str, list[ScannedFunction]] = {}
        """By qualified name, in the order of the file."""
        self._scan()

    @functools.cached_property
    def aliases(self) -> dict[str, str]:
        return {alias: name for name, alias in _ALIAS.findall(self.code)}

    def mentions(self, name: str) -> bool:
        return name in self.code and bool(re.search(rf"\b{re.escape(name)}\b", self.code))

    def function_at(self, name: str, line: int) -> ScannedFunction | None:
        namesakes = self.functions.get(name, [])
        if len(namesakes) == 1:
            return namesakes[0]
        return min(namesakes, key=lambda each: abs(each.line - line), default=None)

    def _scan(self) -> None:
        code = self.code
        around: list[tuple[int, int, str]] = []  # The indent, start and name of each open block.
        ends: dict[int, int] = {}
        first_decorator: re.Match[str] | None = None
        for head in _HEAD.finditer(code):
            margin, keyword, own_name = head.groups()
            if first_decorator and len(first_decorator[1]) > len(margin):
                first_decorator = None  # It was the operator `@`, on a continued line.
            if not keyword:
                first_decorator = first_decorator or head
                continue
            while around:
                indent, start, _ = around[-1]
                if indent < len(margin) and start not in ends:
                    ends[start] = _end_of_block(code, start, indent)
                if indent < len(margin) and ends[start] > head.start():
                    break
                around.pop()
            name = f"{around[-1][2]}.{own_name}" if around else own_name
            around.append((len(margin), head.end(), name))
            decorators = code[first_decorator.start() : head.start()] if first_decorator else ""
            first_decorator = None
            if keyword == "def" and not _is_property_accessor(own_name, decorators):
                found = ScannedFunction(name, decorators, self, head.end(), len(margin))
                self.functions.setdefault(name, []).append(found)


def _is_property_accessor(name: str, decorators: str) -> bool:
    return "ter" in decorators and any(name in names for names in _ACCESSOR.findall(decorators))


def _end_of_signature(code: str, start: int) -> int:
    depth = 0
    for mark in _PUNCTUATION.finditer(code, start):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if mark[0] == ":" and depth <= 0:
            return mark.end()
    return start


def _end_of_block(code: str, start: int, indent: int) -> int:
    found = _line_within(indent).search(code, start)
    return found.start() if found else len(code)


@functools.cache
def _line_within(indent: int) -> re.Pattern[str]:
    """The next statement that is indented no further."""
    return re.compile(rf"\n[ \t]{{0,{indent}}}[^\s#)\]}}]")
