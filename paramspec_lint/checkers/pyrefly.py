"""Verify with pyrefly."""

from collections.abc import Iterator
from typing import Any

from paramspec_lint.checkers.diagnostics import Diagnostic
from paramspec_lint.checkers.program import Program


class Pyrefly(Program):
    name = "pyrefly"
    ignore_tag = "pyrefly"
    wrong_argument_code = "bad-argument-type"
    missing_attribute_codes = ("missing-attribute",)
    unresolved_import_codes = ("missing-import",)
    unused_ignore_codes = ("unused-ignore", "unused-type-ignore")
    infers_results = True
    advice = (
        "its `basic` preset, which a project without a configuration gets, checks too little: "
        "run `pyrefly init`, or see its `preset`, `errors` and `project-includes`"
    )
    arguments = ("check", "--output-format", "json", "--relative-to", "")
    python_flag = "--python-interpreter-path"

    def diagnostics(self, output: Any) -> Iterator[Diagnostic]:
        for each in output["errors"]:
            if each["severity"] in ("error", "warn"):
                yield Diagnostic(
                    each["path"],
                    each["line"],
                    each["column"],
                    each["name"],
                    each["description"],
                    is_warning=each["severity"] == "warn",
                )

    def found_no_file(self, output: Any, log: str) -> bool:
        return "No Python files matched" in log
