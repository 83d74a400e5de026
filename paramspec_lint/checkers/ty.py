"""Verify with ty."""

from collections.abc import Iterator
from typing import Any

from paramspec_lint.checkers.diagnostics import Diagnostic
from paramspec_lint.checkers.program import Program


class Ty(Program):
    name = "ty"
    ignore_tag = "ty"
    wrong_argument_code = "invalid-argument-type"
    missing_attribute_codes = ("missing-attribute", "unresolved-attribute")
    unresolved_import_codes = ("import-not-found", "unresolved-import")
    unused_ignore_codes = ("unused-ignore-comment", "unused-type-ignore-comment")
    fails_on_warnings = True
    advice = "see its rule `invalid-argument-type`, and `include` and `exclude` under `src`"
    # On several threads, it reports errors in recursive types that come and go between runs.
    variables = (("TY_MAX_PARALLELISM", "1"),)
    arguments = ("check", "--output-format", "gitlab")
    python_flag = "--python"

    def diagnostics(self, output: Any) -> Iterator[Diagnostic]:
        if not isinstance(output, list):
            raise TypeError("a report for GitLab is a list")
        for each in output:
            if each["severity"] != "info":
                code, begin = each["check_name"], each["location"]["positions"]["begin"]
                yield Diagnostic(
                    each["location"]["path"],
                    begin["line"],
                    begin["column"],
                    code,
                    each["description"].removeprefix(f"{code}: "),
                    is_warning=each["severity"] == "minor",
                )

    def found_no_file(self, output: Any, log: str) -> bool:
        return "No python files found" in log

    def causes_of_failure(self, output: Any) -> list[str]:
        found = self.diagnostics(output or [])
        return [f"{each.path}: {each.message}" for each in found if each.code in ("io", "panic")]
