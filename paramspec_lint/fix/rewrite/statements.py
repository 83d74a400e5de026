"""Break a statement that casts make too long."""

import ast
import re

import libcst as cst

from paramspec_lint.fix.rewrite import layout
from paramspec_lint.fix.rewrite.layout import PRAGMA, Layout
from paramspec_lint.source.text import Edit, SourceText, apply_edits, last_line, with_newlines

# Such a comment covers one line, so the statement must stay on it.
_IGNORE = re.compile(r"#\s*(type|pyright|pyrefly|ty):\s*ignore")


def tidied(source: SourceText, statement: ast.stmt, edits: list[Edit], lines: Layout) -> list[Edit]:
    """The edits within one statement, or one edit that also lays the statement out anew."""
    start = source.start(statement)
    heading = _heading(statement)
    is_header = heading is not None
    last, end = last_line(heading or statement), source.end(heading or statement)
    indent, rest = source.indent(statement), source.text[end : source.line_end(last)]
    is_alone = source.text[source.line_start(statement.lineno) : start] == indent
    ends_line = rest.partition("#")[0].strip() == (":" if is_header else "")
    is_pinned = _IGNORE.search(rest) or (hasattr(statement, "body") and not is_header)
    if is_pinned or not (is_alone and ends_line):
        return edits
    before = with_newlines(source.text[start:end], "\n")
    shifted = [Edit(edit.start - start, edit.end - start, edit.text) for edit in edits]
    after = with_newlines(apply_edits(source.text[start:end], shifted), "\n")
    counted = rest.partition("#")[0].rstrip() if PRAGMA.search(rest) else rest
    has_grown = lines.fits(indent + before + counted) and not lines.fits(indent + after + counted)
    is_enclosed = before.partition("\n")[0].endswith("(") and any(edit.end == end for edit in edits)
    if (has_grown or is_enclosed) and (laid_out := _laid_out(after, indent, counted, lines)):
        return [Edit(start, end, "\n".join(laid_out).removeprefix(indent).removesuffix(counted))]
    return edits


def _heading(statement: ast.stmt) -> ast.expr | None:
    """The expression that ends the first line of a compound statement."""
    match statement:
        case ast.If(last) | ast.While(last) | ast.For(_, last) | ast.AsyncFor(_, last):
            return last
    return None


def _laid_out(text: str, indent: str, rest: str, lines: Layout) -> list[str] | None:
    if opening := re.match(r"(if|elif|while|(async )?for .*? in) ", text):
        heading = cst.parse_expression(text[opening.end() :])
        is_free = layout.can_reflow(heading)
        return lines.value(heading, indent, opening.group(), rest) if is_free else None
    try:
        node = cst.ensure_type(cst.parse_statement(text), cst.SimpleStatementLine).body[0]
    except cst.ParserSyntaxError:
        return None
    value = getattr(node, "value", None)
    if not isinstance(value, cst.BaseExpression) or not layout.can_reflow(node):
        return None
    match node:
        case cst.Expr():
            return lines.expression(value, indent, "", rest)
        case cst.Assign(targets=[cst.AssignTarget(target=cst.Attribute(value=cst.Call()) as name)]):
            return lines.assignment(name, value, indent, rest)
    return lines.value(value, indent, layout.flat(node).removesuffix(layout.flat(value)), rest)
