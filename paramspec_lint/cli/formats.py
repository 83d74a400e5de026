"""Render findings for a person, or for the tool that will read them."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from paramspec_lint.model.findings import Finding, Fixability
from paramspec_lint.model.rules import RULES
from paramspec_lint.project.config_files import from_repository_root
from paramspec_lint.version import __version__

FORMATS = ("text", "json", "github", "sarif", "lintrunner")
HOW_TO_FIX = {
    Fixability.SAFE: "run `paramspec-fix`",
    Fixability.UNSAFE: "run `paramspec-fix --unsafe-fixes`",
    Fixability.MANUAL: "by hand",
}


class Replacement(NamedTuple):
    """A whole file before and after its fixes."""

    original: str
    fixed: str


def render(
    findings: Sequence[Finding],
    output_format: str,
    replacements: Mapping[str, Replacement] | None = None,
) -> str:
    """The whole output, with its last line end. `replacements` are by path."""
    if output_format == "lintrunner":
        return _lintrunner(findings, dict(replacements or {}))
    renderers = {"text": _text, "json": _json, "github": _github, "sarif": _sarif}
    return renderers[output_format](findings)


def fails_on_findings(output_format: str) -> bool:
    """lintrunner takes any exit code but 0 for a crash, and then shows no finding."""
    return output_format != "lintrunner"


def path_in(output_format: str, path: str) -> str:
    """GitHub finds a file by its path from the repository's root."""
    if output_format not in ("github", "sarif"):
        return path
    return from_repository_root(path).replace(os.sep, "/")


def one_line(text: str) -> str:
    """Keep a path or a quotation from breaking a line or steering a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def _details(finding: Finding) -> list[str]:
    lines = [f"reason: {finding.reason}"] if finding.reason else []
    if finding.suggestion:
        lines += [f"suggestion: {finding.suggestion}", f"fix: {HOW_TO_FIX[finding.fixability]}"]
    return [*lines, *finding.notes]


def _description(finding: Finding) -> str:
    return "\n".join([finding.message, *_details(finding)])


def _text(findings: Sequence[Finding]) -> str:
    lines = []
    for finding in findings:
        place = f"{finding.path}:{finding.line}:{finding.column}"
        lines.append(f"{place}: {finding.rule}: {finding.message}")
        lines += [f"    {detail}" for detail in _details(finding)]
    return "".join(f"{one_line(line)}\n" for line in lines)


def _json(findings: Sequence[Finding]) -> str:
    records = [{**vars(finding), "fixability": finding.fixability.value} for finding in findings]
    return json.dumps(records, indent=2) + "\n"


def _github(findings: Sequence[Finding]) -> str:
    def data(text: str) -> str:
        return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")

    def value(text: str) -> str:
        return data(text).replace(":", "%3A").replace(",", "%2C")

    return "".join(
        f"::error file={value(path_in('github', finding.path))},"
        f"line={finding.line},col={finding.column},"
        f"title={value(f'paramspec-lint ({finding.rule})')}::{data(_description(finding))}\n"
        for finding in findings
    )


def _uri(path: str) -> str:
    from pathlib import Path
    from urllib.parse import quote

    return Path(path).as_uri() if os.path.isabs(path) else quote(os.fsencode(path))


def _sarif_message(**forms: str) -> dict[str, str]:
    """SARIF keeps braces for placeholders."""
    return {form: text.replace("{", "{{").replace("}", "}}") for form, text in forms.items()}


def _sarif_rule(name: str) -> dict[str, object]:
    rule = RULES[name]
    examples = f"Before:\n\n```python\n{rule.before}\n```\n\nAfter:\n\n```python\n{rule.after}\n```"
    return {
        "id": name,
        "shortDescription": _sarif_message(text=rule.summary),
        "fullDescription": _sarif_message(text=rule.details),
        "help": _sarif_message(
            text=f"{rule.details} For an example, run `paramspec-lint explain {name}`.",
            markdown=f"{rule.details}\n\n{examples}",
        ),
    }


def _sarif(findings: Sequence[Finding]) -> str:
    names = sorted({finding.rule for finding in findings})
    rules = [_sarif_rule(name) for name in names]
    results = [
        {
            "ruleId": finding.rule,
            "ruleIndex": names.index(finding.rule),
            "level": "error",
            "message": _sarif_message(text=_description(finding)),
            "locations": [
                {
                    "physicalLocation": {
                        "artifactLocation": {"uri": _uri(path_in("sarif", finding.path))},
                        "region": {"startLine": finding.line, "startColumn": finding.column},
                    }
                }
            ],
        }
        for finding in findings
    ]
    driver = {"name": "paramspec-lint", "version": __version__, "rules": rules}
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _lintrunner(findings: Sequence[Finding], replacements: dict[str, Replacement]) -> str:
    lines = []
    for finding in findings:
        # lintrunner refuses a second replacement for one file.
        is_fixed = finding.fixability is not Fixability.MANUAL
        replacement = replacements.pop(finding.path, None) if is_fixed else None
        message = {
            "path": finding.path,
            "line": finding.line,
            "char": finding.column,
            "code": "PARAMSPEC",
            "severity": "error",
            "name": finding.rule,
            "original": replacement and replacement.original,
            "replacement": replacement and replacement.fixed,
            "description": _description(finding),
        }
        lines.append(json.dumps(message) + "\n")
    return "".join(lines)
