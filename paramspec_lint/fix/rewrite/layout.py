"""Break a signature or a statement that has grown too long, as black and ruff would."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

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


def _brackets(node: cst.BaseExpression | None) -> _Brackets | None:
    """Return the brackets that end an expression, unless they are empty."""
    match node:
        case cst.Tuple(elements=[_, _, *_] as items, lpar=[_, *_]):
            return _Brackets("(", items, ")", always_comma=True)
        case cst.Call(func=callee, args=[_, *_] as arguments, lpar=[]):
            return _Brackets(flat(callee) + "(", arguments, ")")
        case cst.Subscript(value=value, slice=indices, lpar=[]):
            return _Brackets(flat(value) + "[", indices, "]")
        case cst.List(elements=[_, *_] as items, lpar=[]):
            return _Brackets("[", items, "]", always_comma=True)
        case cst.Dict(elements=[_, *_], lpar=[]) | cst.Set(lpar=[]):
            return _Brackets("{", node.elements, "}", always_comma=True)
        case cst.Await(expression=awaited, lpar=[]) if inner := _brackets(awaited):
            return replace(inner, head=f"await {inner.head}")
    return None


def _breakable(item: _Item | str) -> cst.BaseExpression | None:
    match item:
        case cst.Param(default=default) if _brackets(default):
            return default
        case cst.Param(annotation=cst.Annotation(annotation=inner)):
            return inner
        case cst.SubscriptElement(slice=cst.Index(value=inner)):
            return inner
        case cst.Arg() | cst.BaseElement() | cst.BaseDictElement():
            return item.value
    return None


def _is_forced(node: cst.BaseExpression | None) -> bool:
    """Return True if a trailing comma inside it asks for one item a line."""
    if not (found := _brackets(node)):
        return False
    return found.has_magic_comma or any(_is_forced(_breakable(item)) for item in found.items)


def _text(item: _Item | str) -> str:
    if isinstance(item, str):
        return item
    return flat(item.with_changes(comma=cst.MaybeSentinel.DEFAULT))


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
        line = indent + ", ".join(map(_text, items))
        is_lone_subscript = len(items) == 1 and isinstance(items[0], cst.SubscriptElement)
        explode |= self.trailing_commas and not is_lone_subscript
        is_forced = explode or any(_is_forced(_breakable(item)) for item in items)
        if self.fits(line) and not is_forced and not (always_comma and len(items) > 1):
            return [line]
        comma = "," if len(items) > 1 or explode or always_comma else ""
        lines = []
        for item in items:
            if (inner := _breakable(item)) is None:
                lines.append(f"{indent}{_text(item)}{comma}")
                continue
            before, _, after = _text(item).rpartition(flat(inner))
            if isinstance(inner, cst.IfExp) and not before:
                *first, last = self._operands(inner, indent)
                lines += [*first, last + comma]
            else:
                lines += self.expression(inner, indent, before, after + comma)
        return lines

    def signature(self, node: cst.FunctionDef, indent: str, end: str = ":") -> list[str]:
        """`end` is what follows the signature on its last line."""
        head = f"{indent}{opening(node)}"
        items = parameter_items(node.params)
        returns = node.returns.annotation if node.returns else None
        tail = f") -> {flat(returns)}{end}" if returns else f"){end}"
        line = head + ", ".join(map(_text, items)) + tail
        has_comma = flat(node.params).endswith(",")
        is_forced = has_comma or any(map(_is_forced, [*map(_breakable, items), returns]))
        if self.fits(line) and not is_forced:
            return [line]
        if not items and isinstance(returns, cst.SimpleString):
            return [f"{head}) -> (", indent + self.unit + flat(returns), f"{indent}){end}"]
        if not items and returns:
            return self.value(returns, indent, f"{head.lstrip()}) -> ", end)
        # A lone parameter gets a trailing comma, unlike a lone argument.
        body = self._items(items, indent + self.unit, has_comma or len(items) == 1, False)
        if returns:
            return [head, *body, *self.value(returns, indent, ") -> ", end)]
        return [head, *body, indent + tail]


def opening(node: cst.FunctionDef) -> str:
    """Return a signature up to and with its opening parenthesis."""
    text = f"def {node.name.value}"
    if node.asynchronous:
        text = f"async {text}"
    if node.type_parameters:
        text += flat(node.type_parameters)
    return text + "("


def parameter_items(parameters: cst.Parameters) -> list[cst.Param | str]:
    items: list[cst.Param | str] = [*parameters.posonly_params]
    if items:
        items.append("/")
    items += parameters.params
    if isinstance(parameters.star_arg, cst.Param):
        items.append(parameters.star_arg)
    elif parameters.kwonly_params:
        items.append("*")
    return [*items, *parameters.kwonly_params, *filter(None, [parameters.star_kwarg])]


def _width(line: str) -> int:
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in line if c > "\x7f")
    return len(line.expandtabs(4)) + wide
