"""Break a signature or a statement that has grown too long, as black and ruff would."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import libcst as cst

_PRINTER = cst.Module(body=[])
# Formatters do not count these toward a line's length.
PRAGMA = re.compile(r"#\s*(type:|noqa|pyright:|pylint:|flake8:|ruff:|isort:|nosec|ty:)", re.I)
_ATOMS = cst.Name | cst.BaseNumber | cst.SimpleString | cst.FormattedString | cst.Attribute
_Item = cst.Arg | cst.SubscriptElement | cst.BaseElement | cst.BaseDictElement | cst.Param


def code(node: cst.CSTNode) -> str:
    return _PRINTER.code_for_node(node)


@functools.lru_cache(maxsize=256)
def flat(node: cst.CSTNode) -> str:
    text = re.sub(r"(?<=[(\[{])\s*\n\s*|\s*\n\s*(?=[)\]}])", "", code(node))
    return re.sub(r"\s*\n\s*", " ", text).strip()


def can_reflow(node: cst.CSTNode) -> bool:
    """Comments, and strings or backslashes that span lines, tie text to its lines."""
    text = code(node)
    if "\\\n" in text or '"""' in text or "'''" in text:
        return False
    return "#" not in text or not _has_comment(node)


def _has_comment(node: cst.CSTNode) -> bool:
    return isinstance(node, cst.Comment) or any(map(_has_comment, node.children))


@dataclass(frozen=True)
class _Brackets:
    head: str
    items: Sequence[_Item]
    close: str
    always_comma: bool = False

    @property
    def has_magic_comma(self) -> bool:
        return isinstance(self.items[-1].comma, cst.Comma)


def _brackets(node: cst.BaseExpression) -> _Brackets | None:
    """The brackets that end an expression."""
    found = None
    if isinstance(node, cst.Tuple) and node.lpar and len(node.elements) > 1:
        found = _Brackets("(", node.elements, ")", always_comma=True)
    elif node.lpar:
        return None
    elif isinstance(node, cst.Call):
        found = _Brackets(flat(node.func) + "(", node.args, ")")
    elif isinstance(node, cst.Subscript):
        found = _Brackets(flat(node.value) + "[", node.slice, "]")
    elif isinstance(node, cst.List):
        found = _Brackets("[", node.elements, "]", always_comma=True)
    elif isinstance(node, cst.Dict | cst.Set):
        found = _Brackets("{", node.elements, "}", always_comma=True)
    elif isinstance(node, cst.Await) and (inner := _brackets(node.expression)):
        found = _Brackets(f"await {inner.head}", inner.items, inner.close, inner.always_comma)
    return found if found and found.items else None


def _parts(item: _Item) -> tuple[str, cst.BaseExpression | None, str]:
    """An item's text around the expression that can be broken."""
    text = flat(item.with_changes(comma=cst.MaybeSentinel.DEFAULT))
    inner: cst.CSTNode | None
    if isinstance(item, cst.Param):
        inner = item.default if item.default and _brackets(item.default) else None
        inner = inner or (item.annotation.annotation if item.annotation else None)
    elif isinstance(item, cst.SubscriptElement):
        inner = item.slice.value if isinstance(item.slice, cst.Index) else None
    else:
        inner = item.value
    if not isinstance(inner, cst.BaseExpression):
        return text, None, ""
    before, _, after = text.rpartition(flat(inner))
    return before, inner, after


def _is_forced(node: cst.BaseExpression | None) -> bool:
    """A trailing comma inside it asks for one item a line."""
    found = _brackets(node) if node else None
    return (
        bool(found)
        and found is not None
        and (found.has_magic_comma or any(_is_forced(_parts(item)[1]) for item in found.items))
    )


def _text(item: _Item | str) -> str:
    return (
        item if isinstance(item, str) else flat(item.with_changes(comma=cst.MaybeSentinel.DEFAULT))
    )


@dataclass(frozen=True)
class Layout:
    width: int
    unit: str
    trailing_commas: bool = False
    """Brackets that are broken get one item a line, each with a comma."""

    def fits(self, text: str) -> bool:
        return all(_width(line) <= self.width for line in text.split("\n"))

    def expression(
        self, node: cst.BaseExpression, indent: str, before: str, after: str = ""
    ) -> list[str]:
        line = f"{indent}{before}{flat(node)}{after}"
        found = _brackets(node)
        if not found or (self.fits(line) and not _is_forced(node)):
            return [line]
        is_awaited = isinstance(node, cst.Await)
        call = node.expression if isinstance(node, cst.Await) else node
        is_chained = isinstance(call, cst.Call) and isinstance(call.func, cst.Call)
        if is_chained and not self.fits(f"{indent}{before}{found.head}"):
            assert isinstance(call, cst.Call)
            first = self.broken(call.func, indent, before + "await " * is_awaited)
            rest = call.with_changes(func=cst.Name("_"))
            last, *more = self.expression(rest, indent, "", after)
            return [*first, last.replace("_", ")", 1), *more]
        body = self._items(
            found.items, indent + self.unit, found.has_magic_comma, found.always_comma
        )
        return [f"{indent}{before}{found.head}", *body, f"{indent}{found.close}{after}"]

    def broken(self, call: cst.BaseExpression, indent: str, before: str) -> list[str]:
        """A call over several lines, less the last one, which holds its closing bracket."""
        found = _brackets(call)
        assert found is not None
        body = self._items(found.items, indent + self.unit, False, False)
        return [f"{indent}{before}{found.head}", *body]

    def assignment(
        self, target: cst.Attribute, value: cst.BaseExpression, indent: str, after: str
    ) -> list[str]:
        """`call(...).name = value`. The call is broken unless the value has brackets to break."""
        plain = self.value(value, indent, f"{flat(target)} = ", after)
        has_brackets = _brackets(value) is not None or not isinstance(value, _ATOMS)
        if self.fits(plain[0]) and (len(plain) == 1 or has_brackets):
            return plain
        tail = self.value(value, indent, f").{target.attr.value} = ", after)
        if len(tail) > 1 and self.fits(plain[0]):
            return plain
        return [*self.broken(target.value, indent, ""), *tail]

    def value(
        self, node: cst.BaseExpression, indent: str, before: str, after: str = ""
    ) -> list[str]:
        """An expression that a statement lets a formatter put in parentheses."""
        if len(node.lpar) == 1 and not isinstance(
            node, cst.Tuple | cst.GeneratorExp | cst.NamedExpr
        ):
            node = node.with_changes(lpar=(), rpar=())
        lines = self.expression(node, indent, before, after)
        if self.fits(lines[0]):
            return lines
        inner = self._operands(node, indent + self.unit)
        if not all(map(self.fits, inner)):
            return lines
        return [f"{indent}{before}(", *inner, f"{indent}){after}"]

    def _operands(self, node: cst.BaseExpression, indent: str) -> list[str]:
        if self.fits(indent + flat(node)):
            return [indent + flat(node)]
        if isinstance(node, cst.IfExp):
            parts = (flat(node.body), f"if {flat(node.test)}", f"else {flat(node.orelse)}")
            return [indent + part for part in parts]
        lines: list[str] = []
        while isinstance(node, cst.BooleanOperation | cst.BinaryOperation):
            operator, left = flat(node.operator), node.left
            lines.insert(0, f"{indent}{operator} {flat(node.right)}")
            if left.lpar or type(getattr(left, "operator", None)) is not type(node.operator):
                return [indent + flat(left), *lines]
            node = left
        return self.expression(node, indent, "")

    def _items(
        self, items: Sequence[_Item | str], indent: str, explode: bool, always_comma: bool
    ) -> list[str]:
        parts = [(item, None, "") if isinstance(item, str) else _parts(item) for item in items]
        line = indent + ", ".join(map(_text, items))
        is_lone_subscript = len(items) == 1 and isinstance(items[0], cst.SubscriptElement)
        explode |= self.trailing_commas and not is_lone_subscript
        is_forced = explode or any(_is_forced(inner) for _, inner, _ in parts)
        if self.fits(line) and not is_forced and not (always_comma and len(items) > 1):
            return [line]
        comma = "," if len(items) > 1 or explode or always_comma else ""
        lines = []
        for before, inner, after in parts:
            if inner is None:
                lines.append(f"{indent}{before}{comma}")
            elif isinstance(inner, cst.IfExp) and not before:
                *first, last = self._operands(inner, indent)
                lines += [*first, last + comma]
            else:
                lines += self.expression(inner, indent, before, after + comma)
        return lines

    def signature(self, node: cst.FunctionDef, indent: str, end: str = ":") -> list[str]:
        """`end` is what follows the signature on its last line."""
        brackets = flat(node.type_parameters) if node.type_parameters else ""
        head = f"{indent}{'async ' if node.asynchronous else ''}def {node.name.value}{brackets}("
        items = parameter_items(node.params)
        returns = node.returns.annotation if node.returns else None
        tail = f") -> {flat(returns)}{end}" if returns else f"){end}"
        line = head + ", ".join(map(_text, items)) + tail
        has_comma = flat(node.params).endswith(",")
        inner = [_parts(item)[1] for item in items if not isinstance(item, str)]
        if self.fits(line) and not has_comma and not any(map(_is_forced, [*inner, returns])):
            return [line]
        if not items and isinstance(returns, cst.SimpleString):
            return [f"{head}) -> (", indent + self.unit + flat(returns), f"{indent}){end}"]
        if not items and returns:
            return self.value(returns, indent, f"{head.lstrip()}) -> ", end)
        # A lone parameter gets a trailing comma, unlike a lone argument.
        body = self._items(items, indent + self.unit, has_comma or len(items) == 1, False)
        return [
            head,
            *body,
            *(self.value(returns, indent, ") -> ", end) if returns else [indent + tail]),
        ]


def parameter_items(parameters: cst.Parameters) -> list[cst.Param | str]:
    star = parameters.star_arg
    marker = ["*"] if parameters.kwonly_params else []
    return [
        *parameters.posonly_params,
        *(["/"] if parameters.posonly_params else []),
        *parameters.params,
        *([star] if isinstance(star, cst.Param) else marker),
        *parameters.kwonly_params,
        *([parameters.star_kwarg] if parameters.star_kwarg else []),
    ]


def _width(line: str) -> int:
    wide = 0 if line.isascii() else sum(unicodedata.east_asian_width(c) in "WF" for c in line)
    return len(line.expandtabs(4)) + wide
