"""Put a `# paramspec: ignore` comment on every finding that is left after verifying."""

import ast
from collections.abc import Sequence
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
            reason = finding.reason
            if Fix(path, finding.name) in outcome.held:
                reason = _why_held(outcome.held[Fix(path, finding.name)])
            comments.append(ignores.new_ignore(source, node, finding.rule, width, reason))
            accepted.append(Fix(path, finding.name))
    if not accepted:
        return outcome
    edits = {**outcome.edits, path: replace(change, after=source.edited(comments).raw)}
    return replace(outcome, edits=edits, accepted=(*outcome.accepted, *accepted))


def _why_held(errors: Sequence[NewError]) -> str:
    if not errors:
        return "held back by --verify"
    error = in_order(each.error for each in errors)[0]
    what = error.code or "an error"
    return f"held back: {error.checker} reports {what} in {error.path}: {error.message}"
