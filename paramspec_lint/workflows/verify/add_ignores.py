"""Put a `# paramspec: ignore` comment on every finding that is left after verifying."""

import ast
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from paramspec_lint.checkers.diagnostics import canonical, in_order
from paramspec_lint.checkers.error_matching import FileChange
from paramspec_lint.model.findings import Finding
from paramspec_lint.model.rules import UNUSED_IGNORE
from paramspec_lint.source import ignores, tree
from paramspec_lint.source.parsing import parse
from paramspec_lint.source.text import SourceText
from paramspec_lint.workflows.running.report import FileReport
from paramspec_lint.workflows.verify.lines import carried
from paramspec_lint.workflows.verify.outcome import Verification
from paramspec_lint.workflows.verify.trials import Fix, NewError


def acceptable(report: FileReport) -> list[Finding]:
    return [finding for finding in report.remaining if finding.rule != UNUSED_IGNORE]


def accept(
    outcome: Verification, report: FileReport, fixed: FileChange, width: int
) -> Verification:
    """`fixed` is the file with the report's edits alone, which is where its findings point."""
    path = canonical(report.path)
    change = outcome.edits.get(path, fixed)
    source = SourceText.decode(change.after)
    definitions = {
        node.lineno: node
        for node in ast.walk(parse(source.text))
        if isinstance(node, tree.Definition)
    }
    comments, accepted = [], []
    for finding in acceptable(report):
        if node := definitions.get(carried(finding.line, fixed.after, change.after)):
            reasons = []
            if (errors := outcome.held.get(Fix(path, finding.name))) is not None:
                reasons = _safe(_reasons(errors), source.encoding)
            comments.append(ignores.new_ignore(source, node, [finding.rule], width, reasons))
            accepted.append(Fix(path, finding.name))
    if not accepted:
        return outcome
    edits = {**outcome.edits, path: replace(change, after=source.edited(comments).raw)}
    return replace(outcome, edits=edits, accepted=(*outcome.accepted, *accepted))


def _reasons(errors: Sequence[NewError]) -> Iterator[str]:
    """Ways to say it, the fullest first. They give no line, which would soon be wrong."""
    for error in in_order(each.error for each in errors)[:1]:
        what = error.code or "an error"
        found = f"{error.checker} reports {what} in {error.path}"
        yield f"held back: {found}: {error.message}"
        yield f"held back: {found}"
        yield found
        yield f"{error.checker}: {what} in {os.path.basename(error.path)}"
        return
    yield "held back by --verify"


def _safe(reasons: Iterator[str], encoding: str) -> list[str]:
    """No part of a message may pass for another tool's comment, or for a coding line."""
    plain = (re.sub(r"coding(?=[:=])", "coding ", each).replace("#", "") for each in reasons)
    return [" ".join(each.split()).encode(encoding, "replace").decode(encoding) for each in plain]
