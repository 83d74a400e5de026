"""Change the `def` line of a function with libcst, and write overload stubs from it."""

from dataclasses import dataclass

import libcst as cst

from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.errors import SourceError
from paramspec_lint.fix.planning.signature import RETURN, Signature
from paramspec_lint.fix.rewrite import layout
from paramspec_lint.fix.rewrite.layout import PRAGMA, Layout
from paramspec_lint.fix.rewrite.spelling import Speller
from paramspec_lint.model.types import Variable
from paramspec_lint.source import tree
from paramspec_lint.source.text import Edit, first_line, with_newlines

_EMPTY_BODY = cst.SimpleStatementSuite([cst.Pass()], leading_whitespace=cst.SimpleWhitespace(""))
_SPACE = cst.SimpleWhitespace(" ")


def _annotation(old: cst.Annotation | None, text: str) -> cst.Annotation:
    """Keeps the spacing of the old one."""
    new = cst.parse_expression(text)
    return old.with_changes(annotation=new) if old else cst.Annotation(new)


def parse_function(text: str) -> cst.FunctionDef:
    return cst.ensure_type(cst.parse_module(text).body[0], cst.FunctionDef)


def _text(node: cst.FunctionDef) -> str:
    """From `def` up to and with the colon."""
    return layout.code(node).removesuffix("pass\n")


@dataclass(frozen=True)
class Header:
    scope: Scope
    node: cst.FunctionDef
    start: int
    end: int
    indent: str
    rest_of_line: str

    @classmethod
    def read(cls, scope: Scope) -> "Header":
        source, function = scope.module.source, scope.node
        assert isinstance(function, tree.Function)
        start, first = source.start(function), function.body[0]
        before_body = source.text[source.line_start(first.lineno) : source.start(first)]
        is_inline = ":" in before_body
        stop = source.start(first) if is_inline else source.line_start(first_line(first))
        text = with_newlines(source.text[start:stop], "\n")
        node = parse_function(text + " pass\n").with_changes(body=_EMPTY_BODY)
        lines = _text(node).split("\n")
        if not text.startswith("\n".join(lines)):
            raise SourceError(
                f"left unchanged: cannot edit the signature on line {function.lineno}"
            )
        last = function.lineno + len(lines) - 1
        end = (source.line_start(last) if len(lines) > 1 else start) + len(lines[-1])
        rest_of_line = source.text[end : source.line_end(last)]
        return cls(scope, node, start, end, source.indent(function), rest_of_line)

    @property
    def text(self) -> str:
        return _text(self.node) + self.rest_of_line

    def annotated(
        self, signature: Signature, own: list[Variable], speller: Speller
    ) -> cst.FunctionDef:
        """`own` are the variables that it declares, if that is done in brackets."""
        annotations = {
            name: speller.annotation(term, self.scope.outer, quoted=name in signature.quoted)
            for name, term in signature.annotations.items()
        }

        def change(parameter: cst.Param) -> cst.Param:
            if parameter.name.value not in annotations:
                return parameter
            if parameter.default and not parameter.annotation:
                parameter = parameter.with_changes(equal=cst.AssignEqual(_SPACE, _SPACE))
            new = _annotation(parameter.annotation, annotations[parameter.name.value])
            return parameter.with_changes(annotation=new)

        old = self.node.params
        star = old.star_arg
        node = self.node.with_changes(
            params=old.with_changes(
                posonly_params=[*map(change, old.posonly_params)],
                params=[*map(change, old.params)],
                star_arg=change(star) if isinstance(star, cst.Param) else star,
                kwonly_params=[*map(change, old.kwonly_params)],
                star_kwarg=old.star_kwarg and change(old.star_kwarg),
            )
        )
        if RETURN in annotations:
            node = node.with_changes(returns=_annotation(node.returns, annotations[RETURN]))
        if brackets := speller.brackets(own, self.scope.outer):
            if node.type_parameters:
                brackets = f"{brackets[:-1]}, {layout.flat(node.type_parameters)[1:]}"
            donor = parse_function(f"def f{brackets}(): ...")
            node = node.with_changes(type_parameters=donor.type_parameters)
        return node

    def replace_with(self, node: cst.FunctionDef, lines: Layout) -> Edit:
        text, before = _text(node), _text(self.node)
        comment = self.rest_of_line if self.rest_of_line.lstrip().startswith("#") else ""
        counted = "" if PRAGMA.search(comment) else self.rest_of_line
        # Black's own wrapping starts a new line right after the bracket, and is redone.
        is_wrapped = before.partition("\n")[0].endswith(("(", "["))
        fits = lines.fits(self.indent + text + counted)
        if (fits and not is_wrapped) or not layout.can_reflow(node):
            return Edit(self.start, self.end, text)
        laid_out = lines.signature(node, self.indent, ":" + counted)
        laid_out[-1] = laid_out[-1].removesuffix(counted)
        end = self.end
        is_newly_broken = len(laid_out) > 1 and "\n" not in before
        if is_newly_broken and (PRAGMA.search(comment) or "paramspec:" in comment):
            # Such a comment speaks of the line that `def` is on.
            laid_out[0] += comment
            end += len(comment)
        return Edit(self.start, end, "\n".join(laid_out).removeprefix(self.indent))


def stub(node: cst.FunctionDef, signature: Signature, indent: str, lines: Layout) -> list[str]:
    """Return the signature with `...` for its body and its defaults."""
    items: list[str] = []
    for item in layout.parameter_items(node.params):
        if isinstance(item, str):
            if item not in items:
                items.append(item)
            continue
        is_required = item.name.value in signature.required
        ends_positional = item.name.value == signature.positional_to
        if item.name.value == signature.keyword_from:
            items.append("*")
        if item.star == "*" and item.annotation:
            each = layout.flat(item.annotation.annotation)
            if ends_positional:
                items = _with_first_option(items, each, node.params)
            if is_required:
                items = _with_lone_function(items, each, node.params, signature.takes_keywords)
                if not signature.takes_keywords:
                    break
                continue
        items.append(_stub_parameter(item, is_required))
        if ends_positional and item.star != "*":
            items = [*(other for other in items if other != "/"), "/"]
    assert node.returns is not None
    returns = layout.flat(node.returns.annotation)
    return laid_out_stub(f"{layout.opening(node)}{', '.join(items)}) -> {returns}", indent, lines)


def _stub_parameter(parameter: cst.Param, is_required: bool) -> str:
    text = parameter.name.value
    if isinstance(parameter.star, str):
        text = parameter.star + text
    if parameter.annotation:
        annotation = parameter.annotation.annotation
        spell = layout.flat if layout.can_reflow(annotation) else layout.code
        text += f": {spell(annotation)}"
    if is_required or not parameter.default:
        return text
    if not parameter.annotation:
        return f"{text}=..."
    if text.endswith(": None") and layout.code(parameter.default) == "None":
        return f"{text} = None"
    return f"{text} = ..."


def _with_lone_function(
    before: list[str], annotation: str, parameters: cst.Parameters, takes_keywords: bool
) -> list[str]:
    """The parameters up to a `*args`, with one positional-only function in its place."""
    keywords = [parameter.name.value for parameter in parameters.kwonly_params]
    star = ["*"] if keywords and takes_keywords else []
    # After a `/`, `**kwargs` could hold a `self`, which the implementation refuses.
    if before and "/" not in before and parameters.star_kwarg and takes_keywords:
        return [*before, f"__fn: {annotation}", *star]
    name = "_fn" if "fn" in keywords else "fn"
    return [*(item for item in before if item != "/"), f"{name}: {annotation}", "/", *star]


def _with_first_option(before: list[str], annotation: str, parameters: cst.Parameters) -> list[str]:
    """The parameters up to a `*args`, and its first item as an optional one."""
    if before and "/" not in before:
        return [*before, f"__option: {annotation} = ..."]
    taken = {p.name.value for p in layout.parameter_items(parameters) if isinstance(p, cst.Param)}
    name = "_option" if "option" in taken else "option"
    return [*(item for item in before if item != "/"), f"{name}: {annotation} = ...", "/"]


def laid_out_stub(signature: str, indent: str, lines: Layout) -> list[str]:
    line = f"{indent}{signature}: ..."
    if lines.fits(line):
        return [line]
    node = parse_function(f"{signature}: ...")
    return lines.signature(node, indent, ": ...") if layout.can_reflow(node) else [line]
