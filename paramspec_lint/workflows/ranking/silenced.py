"""Find what keeps the codemod quiet about a decorator: an ignore comment, or a setting."""

import ast
import os
from dataclasses import replace

from paramspec_lint.model.findings import Finding
from paramspec_lint.project.settings import SettingsFinder
from paramspec_lint.source import tree
from paramspec_lint.source.disk import read_source
from paramspec_lint.source.ignores import MARKER, lines_of_signature, read_ignores
from paramspec_lint.source.parsing import parse
from paramspec_lint.source.text import SourceText
from paramspec_lint.workflows.running.job import Job


def unsilenced_job(path: str) -> Job | None:
    """The file with no ignore comment in force and every rule on. None if it is so already."""
    options = SettingsFinder().for_file(path).options_for(os.path.abspath(path))
    content, marker = read_source(path), MARKER.encode()
    if marker not in content and not options.disabled_rules:
        return None
    options = replace(options, disabled_rules=frozenset(), only_reports=True)
    return Job(path, options, content.replace(marker, marker.upper()))


def why_silenced(finding: Finding) -> str:
    """For a finding that only the unsilenced job has."""
    source = SourceText.decode(read_source(finding.path))
    module = parse(source.text)
    lines: set[int] = set()
    for node in ast.walk(module):
        if isinstance(node, tree.Definition) and node.lineno == finding.line:
            # A comment on the wrapper inside also speaks for its decorator.
            lines = lines_of_signature(source, node).union(range(node.lineno, node.end_lineno or 0))
    for comment in read_ignores(source, module):
        if comment.line in lines and comment.covers(finding.rule):
            reason = f": {comment.reason}" if comment.reason else ""
            return f"the `# paramspec: ignore` comment on line {comment.line} keeps it{reason}"
    return f"the rule `{finding.rule}` is turned off for it"
