"""The habits of one file, which a rewrite takes on."""

import ast
import re
from collections import Counter
from functools import cached_property

from paramspec_lint.analysis.code import annotations
from paramspec_lint.analysis.code.scopes import Module
from paramspec_lint.model.options import Options
from paramspec_lint.source import tree

_STRING = re.compile(r"""#.*|(?s:\"\"\".*?\"\"\"|'''.*?''')|("[^"'\n]*"|'[^"'\n]*')""")
_SAMPLE_CHARACTERS = 40_000


class Style:
    def __init__(self, module: Module, options: Options) -> None:
        self.module = module
        self.options = options
        self.postponed = bool(annotations.postpones_annotations(module.scope))

    @cached_property
    def quote(self) -> str:
        strings = _STRING.findall(self.module.source.text[:_SAMPLE_CHARACTERS])
        counts = Counter(string[:1] for string in strings)
        return "'" if counts["'"] > counts['"'] else '"'

    @cached_property
    def indent(self) -> str:
        for node in self.module.node.body:
            if isinstance(node, tree.Definition) and node.body[0].lineno > node.lineno:
                return self.module.source.indent(node.body[0]) or "    "
        return "    "

    @cached_property
    def type_parameter_names(self) -> list[str]:
        """The names in all of the file's `def f[T]` brackets."""
        text = self.module.source.text
        if not any(re.search(rf"{word} +\w+\[", text) for word in ("def", "class", "type")):
            return []
        nodes = ast.walk(self.module.node)
        return [parameter.name for node in nodes for parameter in tree.type_parameters(node)]

    @cached_property
    def target(self) -> tuple[int, int]:
        return max(self.options.target_version, (3, 12) if self.type_parameter_names else (3, 0))

    @cached_property
    def uses_bars(self) -> bool:
        """Whether unions are written `X | None` rather than `Optional[X]`."""
        text = self.module.source.text
        bars = len(re.findall(r" \| None\b|\bNone \| ", text))
        named = len(re.findall(r"\b(?:Optional|Union)\[", text))
        if self.target < (3, 10):
            return self.postponed and bars > named
        return bars >= named

    @cached_property
    def uses_typing_aliases(self) -> bool:
        """Whether generics come from `typing` rather than `collections.abc` and the builtins."""
        imports = [n for n in self.module.scope.statements if isinstance(n, ast.ImportFrom)]
        if self.target < (3, 9):
            return True
        if any(node.module == "collections.abc" for node in imports):
            return False
        old = r"Callable|Awaitable|Iterable|Iterator|Generator|Sequence|Mapping|List|Dict|Tuple|Set"
        names = (alias.name for node in imports if node.module == "typing" for alias in node.names)
        return self.target < (3, 10) or any(re.fullmatch(old, name) for name in names)

    @cached_property
    def prefers_list_alias(self) -> bool:
        """Whether it says `List[int]` rather than `list[int]`."""
        found = re.findall(r"\b([LlDdTtSs])(?:ist|ict|uple|et)\[", self.module.source.text)
        return self.uses_typing_aliases and sum(map(str.isupper, found)) * 2 > len(found)

    def mentions(self, word: str) -> bool:
        return bool(self.module.source.lines_with(word))

    def is_unused(self, name: str) -> bool:
        """Whether a new private global may have this name."""
        return not self.mentions(name) and self.module.index.is_free(self.module.path, name)

    def quoted(self, text: str) -> str:
        quote = self.quote if self.quote not in text else "'" if self.quote == '"' else '"'
        return f"{quote}{text}{quote}" if quote not in text else repr(text)
