"""Keep the `# noqa` comments of a signature in step with its new annotations."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection

from paramspec_lint.errors import SourceError
from paramspec_lint.fix.planning.signature import RETURN
from paramspec_lint.fix.rewrite.style import Style
from paramspec_lint.model.options import LintRule
from paramspec_lint.source import tree
from paramspec_lint.source.parsing import parse

_NOQA = re.compile(r"\s*#\s*noqa:\s*(?P<codes>[A-Z]+\d+(?:[,\s]+[A-Z]+\d+)*)", re.IGNORECASE)
_BLANKET = re.compile(r"#\s*noqa(?!:)", re.IGNORECASE)
_NO_RESULT = ("ANN201", "ANN202", "ANN204", "ANN205", "ANN206")


def updated(header: str, old: str, changed: Collection[str], style: Style) -> str:
    """`header` and `old` run from `def` to the end of the colon's line."""
    listed = {code for found in _NOQA.finditer(old) for code in _codes(found)}
    if not (listed or style.enforces(LintRule.NO_ANY, LintRule.UNQUOTED_ANNOTATIONS)):
        return header
    try:
        [function] = parse(header if header.endswith(": ...") else f"{header}\n pass").body
    except SourceError:
        return header  # Its body is on the same line.
    assert isinstance(function, tree.Function)
    due = _due(function, changed, listed, style)
    lines = enumerate(header.split("\n"), 1)
    return "\n".join(_with_codes(line, due[number]) for number, line in lines)


def without_missing_types(header: str) -> str:
    """For the implementation under overloads, of which ruff asks no annotations."""
    return "\n".join(_with_codes(line, set()) for line in header.split("\n"))


def _codes(comment: re.Match[str]) -> list[str]:
    return re.findall(r"\w+", comment["codes"])


def _due(
    function: tree.Function, changed: Collection[str], listed: set[str], style: Style
) -> dict[int, set[str]]:
    """Return the codes that each line needs. What was not silenced before stays that way."""
    signature = function.args
    missing = {signature.vararg: "ANN002", signature.kwarg: "ANN003"}
    due: dict[int, set[str]] = defaultdict(set)
    annotations = {RETURN: function.returns}
    for parameter in tree.all_parameters(signature):
        annotations[parameter.arg] = parameter.annotation
        if not parameter.annotation and parameter.arg not in ("self", "cls"):
            due[parameter.lineno] |= listed & {missing.get(parameter, "ANN001")}
    if not function.returns:
        due[function.lineno] |= listed.intersection(_NO_RESULT)
    for name, node in annotations.items():
        if node is None:
            continue
        for rule in _rules_against(node, style):
            if rule.value in listed or (name in changed and style.enforces(rule)):
                due[node.lineno].add(rule.value)
    return due


def _rules_against(annotation: ast.expr, style: Style) -> list[LintRule]:
    found = []
    if re.fullmatch(r"'?(.* \| )?(\w+\.)?Any( \| .*)?'?", ast.unparse(annotation)):
        found.append(LintRule.NO_ANY)
    if style.options.linter_postpones and any(map(tree.string_value, ast.walk(annotation))):
        found.append(LintRule.UNQUOTED_ANNOTATIONS)
    return found


def _with_codes(line: str, due: set[str]) -> str:
    comment = _NOQA.search(line)
    if comment is None:
        if not due or _BLANKET.search(line):
            return line
        return f"{line}  # noqa: {', '.join(sorted(due))}"
    old = _codes(comment)
    codes = [code for code in old if code in due or not code.startswith("ANN")]
    codes += sorted(due.difference(old))
    before, after = line[: comment.start()], line[comment.end() :]
    if codes:
        return line[: comment.start("codes")] + ", ".join(codes) + after
    if after.strip() and not after.lstrip().startswith("#"):
        return f"{before}  #{after}"
    return before + after
