"""Verify with pyright or basedpyright."""

from collections.abc import Iterator
from typing import Any

from paramspec_lint.checkers.diagnostics import Diagnostic
from paramspec_lint.checkers.program import Program

_WHOLE_FILE = {"start": {"line": 0, "character": 0}}


class Pyright(Program):
    name = "pyright"
    ignore_tag = "pyright"
    wrong_argument_code = "reportArgumentType"
    missing_attribute_codes = ("reportAttributeAccessIssue",)
    unresolved_import_codes = ("reportMissingImports",)
    unused_ignore_codes = ("reportUnnecessaryTypeIgnoreComment",)
    infers_results = True
    advice = "see its `typeCheckingMode`, `reportArgumentType`, `include` and `ignore`"
    arguments: tuple[str, ...] = ("--outputjson",)
    python_flag = "--pythonpath"

    def diagnostics(self, output: Any) -> Iterator[Diagnostic]:
        for each in output["generalDiagnostics"]:
            if each["severity"] in ("error", "warning"):
                start = each.get("range", _WHOLE_FILE)["start"]
                yield Diagnostic(
                    each["file"],
                    start["line"] + 1,
                    start["character"] + 1,
                    each.get("rule"),
                    each["message"],
                    is_warning=each["severity"] == "warning",
                )

    def found_no_file(self, output: Any, log: str) -> bool:
        return output is not None and output["summary"]["filesAnalyzed"] == 0


class Basedpyright(Pyright):
    name = "basedpyright"
    fails_on_warnings = True
    # By default it takes the errors that are gone out of the project's baseline file.
    arguments = ("--outputjson", "--baselinemode=discard")
