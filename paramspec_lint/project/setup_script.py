"""What a `setup.py` says, read without running it."""

import ast
import functools
import os
from collections.abc import Iterator

from paramspec_lint.errors import SourceError
from paramspec_lint.project.config_files import read_text
from paramspec_lint.source import tree
from paramspec_lint.source.parsing import parse_natively


class SetupScript:
    def __init__(self, text: str) -> None:
        self._text = text
        try:
            self.nodes = list(ast.walk(parse_natively(text)))
        except (SyntaxError, SourceError):
            self.nodes = []

    def values(self, option: str) -> Iterator[ast.expr]:
        """What is given for an option of `setup()`: as a keyword, or by way of a dict."""
        for node in self.nodes:
            match node:
                case ast.keyword(name, value) if name == option:
                    yield value
                case ast.Dict(keys, values):
                    pairs = zip(keys, values, strict=True)
                    yield from (value for key, value in pairs if tree.string_value(key) == option)
                case ast.Assign([ast.Subscript(_, ast.Constant(name))], value) if name == option:
                    yield value

    def strings(self, option: str) -> list[str | None]:
        """Each value of an option, with None for one that only running the script would tell."""
        if found := [self._string(value) for value in self.values(option)]:
            return found
        is_unread = not self.nodes and option in self._text
        is_set_otherwise = option in map(tree.string_value, self.nodes)
        return [None] if is_unread or is_set_otherwise else []

    def may_hide_options(self) -> bool:
        """Whether it cannot be parsed, or calls `setup(**options)`."""
        for node in self.nodes:
            match node:
                case ast.Call(func=ast.Name(id="setup") | ast.Attribute(attr="setup")):
                    if any(keyword.arg is None for keyword in node.keywords):
                        return True
        return bool(self._text) and not self.nodes

    def _string(self, node: ast.expr) -> str | None:
        if isinstance(node, ast.Name):
            return tree.string_value(self._only_value(node.id))
        return tree.string_value(node)

    def _only_value(self, name: str) -> ast.expr | None:
        """None unless one plain assignment is all that binds the name."""
        values, bindings = [], 0
        for node in self.nodes:
            match node:
                case ast.Assign(targets=[ast.Name(id=target)]) if target == name:
                    values.append(node.value)
                case ast.Name(id=bound, ctx=ast.Store()) | ast.arg(arg=bound):
                    bindings += bound == name
                case ast.alias():
                    bindings += (node.asname or node.name) in (name, "*")
        return values[0] if len(values) == bindings == 1 else None


@functools.cache
def setup_script(folder: str) -> SetupScript:
    """Says nothing if the folder has none."""
    return SetupScript(read_text(os.path.join(folder, "setup.py")) or "")
