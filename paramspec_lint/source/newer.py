"""Read syntax that is newer than the running Python.

libcst parses it, and says where the new constructs are. Each is then overwritten with older
syntax of the same size, so `ast` can build the tree and every position still fits the real text.
"""

import ast
import sys
from collections.abc import Callable

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from paramspec_lint.source.text import SourceText, with_newlines
from paramspec_lint.source.tree import LOWERED_TYPE_PARAMETERS, TypeParameter

_Parser = Callable[[str], ast.Module]


def parse_newer_syntax(text: str, parse: _Parser) -> ast.Module | None:
    text = with_newlines(text, "\n")
    try:
        wrapper = MetadataWrapper(cst.parse_module(text + "\n"), unsafe_skip_copy=True)
        lowering = _Lowering(text, wrapper, parse)
        wrapper.module.visit(lowering)
        tree = parse("".join(lowering.cells))
    except (KeyboardInterrupt, RecursionError):
        raise
    except BaseException:  # A panic in libcst's native parser is not an Exception.
        return None
    return _restore(tree, lowering)


class _Lowering(cst.CSTVisitor):
    def __init__(self, text: str, wrapper: MetadataWrapper, parse: _Parser) -> None:
        self.text = text
        self.cells = list(text)
        self.type_parameters: dict[int, tuple[TypeParameter, ...]] = {}
        self.strings: dict[tuple[int, int], bool] = {}
        self._positions = wrapper.resolve(PositionProvider)
        self._module = wrapper.module
        self._parse = parse
        self._real = SourceText(text)
        self._printed = SourceText(wrapper.module.code)
        self._in_concatenation: set[cst.CSTNode] = set()

    def _offset(self, line: int, column: int, is_end: bool) -> int:
        """libcst drops some spaces, so a column is matched by the other characters before it."""
        real, printed = self._real.line(line), self._printed.line(line)
        if real != printed:
            solid = [index for index, character in enumerate(real) if not character.isspace()]
            before = len("".join(printed[:column].split()))
            column = solid[before - 1] + 1 if is_end else solid[before]
        return self._real.line_start(line) + column

    def _span(self, node: cst.CSTNode) -> tuple[int, int]:
        where = self._positions[node]
        return (
            self._offset(where.start.line, where.start.column, is_end=False),
            self._offset(where.end.line, where.end.column, is_end=True),
        )

    def _blank(self, start: int, end: int) -> None:
        for index in range(start, end):
            if self.text[index] != "\n":
                self.cells[index] = " " * len(self.text[index].encode())

    def _put(self, index: int, character: str) -> None:
        self.cells[index] = character.ljust(len(self.text[index].encode()))

    def on_visit(self, node: cst.CSTNode) -> bool:
        if isinstance(node, cst.FunctionDef | cst.ClassDef) and node.type_parameters:
            self._definition(node, node.type_parameters)
        elif isinstance(node, cst.TypeAlias):
            self._alias(node)
        elif isinstance(node, cst.FormattedString | cst.TemplatedString | cst.ConcatenatedString):
            self._string(node)
        elif isinstance(node, cst.ExceptHandler | cst.ExceptStarHandler):
            self._handler(node)
        elif isinstance(node, cst.Index) and node.star:
            self._drop_star(node)
        elif isinstance(node, cst.Annotation) and isinstance(node.annotation, cst.StarredElement):
            self._drop_star(node.annotation)
        elif type(node).__name__ in ("LazyImport", "LazyImportFrom"):
            start, _ = self._span(node)
            rest = self.text[start + len("lazy") :].lstrip()
            keyword = "from" if rest.startswith("from") else "import"
            self._blank(start, len(self.text) - len(rest) + len(keyword))
            self.cells[start : start + len(keyword)] = keyword
        return not isinstance(node, cst.TypeParameters)

    def _drop_star(self, node: cst.CSTNode) -> None:
        self._put(self.text.index("*", self._span(node)[0]), "+")

    def _definition(self, node: cst.FunctionDef | cst.ClassDef, found: cst.TypeParameters) -> None:
        start, end = self._span(found)
        self._blank(start, end)
        self._put(start, "(")
        if isinstance(node, cst.FunctionDef) or isinstance(node.lpar, cst.LeftParen):
            self._put(self.text.index("(", end), " ")
        else:
            self._put(end - 1, ")")
        self.type_parameters[self._positions[node].start.line] = tuple(
            map(self._type_parameter, found.params)
        )

    def _type_parameter(self, node: cst.TypeParam) -> TypeParameter:
        bound = node.param.bound if isinstance(node.param, cst.TypeVar) else None
        return TypeParameter(
            node.param.name.value,
            is_param_spec=isinstance(node.param, cst.ParamSpec),
            bound=self._module.code_for_node(bound) if bound else None,
        )

    def _alias(self, node: cst.TypeAlias) -> None:
        """`type X[T] = V` becomes `(X   ) = V`."""
        start, _ = self._span(node)
        _, name_end = self._span(node.name)
        name_start = name_end - len(node.name.value)
        end = self._span(node.type_parameters)[1] if node.type_parameters else name_end
        self._blank(start, end)
        self._put(start, "(")
        self.cells[start + 1 : start + 1 + name_end - name_start] = self.text[name_start:name_end]
        self._put(end - 1, ")")

    def _handler(self, node: cst.ExceptHandler | cst.ExceptStarHandler) -> None:
        if isinstance(node, cst.ExceptStarHandler) and sys.version_info < (3, 11):
            self._put(self.text.index("*", self._span(node)[0]), " ")
        if isinstance(node.type, cst.Tuple) and not node.type.lpar:
            for index, element in enumerate(node.type.elements, 1):
                if isinstance(element.comma, cst.Comma):
                    comma = self.text.index(",", self._span(element.value)[1])
                    self._put(comma, "|" if index < len(node.type.elements) else " ")

    def _string(self, node: cst.BaseString) -> None:
        """`f"a{x}b{y}"` becomes `[   x,  y,]`, which keeps the expressions in sight."""
        if node in self._in_concatenation:
            return
        parts: list[cst.CSTNode] = [node]
        while isinstance(last := parts[-1], cst.ConcatenatedString):
            parts[-1:] = [last.left, last.right]
            self._in_concatenation.update(parts[-2:])
        if all(isinstance(part, cst.SimpleString) for part in parts):
            return
        start, end = self._span(parts[0])[0], self._span(parts[-1])[1]
        # The check before a write compares this tree with one that may have been parsed natively.
        if _is_native(self.text[start:end], self._parse):
            return
        self._blank(start, end)
        for expression in (found for part in parts for found in _embedded(part)):
            first, after = self._span(expression)
            self.cells[first:after] = self.text[first:after]
            self._put(self.text.index("}", after) if self.text[after] == "\n" else after, ",")
        self._put(start, "[")
        self._put(end - 1, "]")
        line = self._positions[parts[0]].start.line
        column = len(self.text[self._real.line_start(line) : start].encode())
        self.strings[line, column] = not any(isinstance(p, cst.TemplatedString) for p in parts)


def _is_native(expression: str, parse: _Parser) -> bool:
    try:
        parse(f"({expression})")
    except SyntaxError:
        return False
    return True


def _embedded(node: cst.CSTNode) -> list[cst.BaseExpression]:
    if isinstance(node, cst.FormattedString | cst.TemplatedString):
        return [found for part in node.parts for found in _embedded(part)]
    if isinstance(node, cst.FormattedStringExpression | cst.TemplatedStringExpression):
        nested = [found for part in node.format_spec or () for found in _embedded(part)]
        return [node.expression, *nested]
    return []


def _restore(tree: ast.Module, lowering: _Lowering) -> ast.Module:
    """Put back what the analysis needs to know of the overwritten constructs."""

    def restored(node: object) -> object:
        if not isinstance(node, ast.List):
            return node
        is_text = lowering.strings.get((node.lineno, node.col_offset))
        if is_text is None:
            return node
        fields = [ast.copy_location(ast.FormattedValue(item, -1, None), item) for item in node.elts]
        string = ast.copy_location(ast.JoinedStr([*fields]), node)
        # A t-string is no str, and nothing is assumed of a starred value.
        return string if is_text else ast.copy_location(ast.Starred(string, ast.Load()), node)

    for node in list(ast.walk(tree))[::-1]:
        for field, value in ast.iter_fields(node):
            new = list(map(restored, value)) if isinstance(value, list) else restored(value)
            setattr(node, field, new)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            setattr(node, LOWERED_TYPE_PARAMETERS, lowering.type_parameters.get(node.lineno, ()))
    return tree
