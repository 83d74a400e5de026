"""Parse a module without the bodies of its functions, and each body when it is first read.

The analysis reads few of the functions in the modules that it reaches. On torch this saves a third
of its parsing and a quarter of its memory. `benchmarks/speed.py` has a row without it.
"""

import ast
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from paramspec_lint.source import tree
from paramspec_lint.source.parsing import parse
from paramspec_lint.source.text import SourceText, first_line, last_line

# A shorter body takes as long to leave out as to parse.
_FEWEST_LINES = 3
_MOST_BLANK_LINES = 5000


class Body(NamedTuple):
    first_line: int
    last_line: int
    column: int
    end_column: int


def _read_body(node: Any, name: str) -> Any:
    if name != "body":
        raise AttributeError(name)
    node.body = node.read_body()
    del node.read_body
    node.__class__ = type(node).__base__
    return node.body


_WITHOUT_BODY: dict[type, type] = {
    kind: type(kind.__name__, (kind,), {"__slots__": (), "__getattr__": _read_body})
    for kind in (ast.FunctionDef, ast.AsyncFunctionDef)
}


def _outer_functions(block: Sequence[ast.stmt]) -> Iterator[tree.Function]:
    for node in block:
        if isinstance(node, tree.Function):
            yield node
        elif isinstance(node, ast.ClassDef):
            yield from _outer_functions(node.body)


def bodies_in(module: ast.Module) -> list[tuple[int, ...]]:
    """The fields of a `Body` for each function and method that is worth leaving out."""
    return [
        (
            first_line(node.body[0]),
            last_line(node),
            node.body[0].col_offset,
            node.end_col_offset or 0,
        )
        for node in _outer_functions(module.body)
        if last_line(node) - node.body[0].lineno >= _FEWEST_LINES
    ]


def parse_outline(source: SourceText, bodies: list[tuple[int, ...]]) -> ast.Module:
    """A tree that reads the same as the one from `parse`. `bodies` must be of this very text."""
    lines, left_out = list(source.lines), {}
    for body in map(Body._make, bodies):
        indent = lines[body.first_line - 1][: body.column]
        if indent.isspace() and body.end_column > body.column:
            # A name that ends where the body did keeps the position of all that holds it.
            # After a line that ends in a lone CR, a lone LF would not be a line of its own.
            blank = ["\r\n"] * (body.last_line - body.first_line)
            lines[body.first_line - 1 : body.last_line] = [
                *blank,
                f"{indent:_<{body.end_column}}\n",
            ]
            left_out[body.last_line] = body
    module = parse("".join(lines))
    for node in _outer_functions(module.body):
        if last_line(node) in left_out:
            _put_off(node, functools.partial(_parse_body, source, left_out[last_line(node)]))
    return module


def _put_off(node: tree.Function, read: Callable[[], list[ast.stmt]]) -> None:
    del node.body
    vars(node)["read_body"] = read
    node.__class__ = _WITHOUT_BODY[type(node)]


def _parse_body(source: SourceText, body: Body) -> list[ast.stmt]:
    text = "".join(source.lines[body.first_line - 1 : body.last_line])
    # Blank lines put it on its own lines more quickly than a walk does, unless it takes many.
    line = min(body.first_line, _MOST_BLANK_LINES)
    holder = parse("if 1:" + "\n" * (line - 1) + text).body[0]
    assert isinstance(holder, ast.If)
    if line < body.first_line:
        ast.increment_lineno(holder, body.first_line - line)
    return holder.body
