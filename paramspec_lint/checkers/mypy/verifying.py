"""Verify with mypy, which reads the changes from memory."""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from paramspec_lint.checkers.diagnostics import Diagnostic, canonical
from paramspec_lint.checkers.interface import Checker
from paramspec_lint.checkers.mypy.results import Checked
from paramspec_lint.checkers.mypy.runner import MypyRunner
from paramspec_lint.checkers.mypy.scopes import scopes
from paramspec_lint.errors import ParamspecLintError

# These are about which files were put together, and not about the code in them.
_LAYOUT_PROBLEM = re.compile(
    r"Duplicate module named|found twice under different|not a valid Python package name"
    r"|There are no \.py|shadows library module"
)
_FOR_UNUSED_IGNORES = ("--warn-unused-ignores", "--enable-error-code=unused-ignore")


class Mypy(Checker):
    name = "mypy"

    def __init__(self, mypy: MypyRunner, paths: Sequence[str], finds_unused_ignores: bool) -> None:
        super().__init__()
        self._mypy, self._paths = mypy, paths
        self._request = replace(mypy.request, whole_project=True)
        if finds_unused_ignores:
            arguments = (*_FOR_UNUSED_IGNORES, *self._request.arguments)
            self._request = replace(self._request, arguments=arguments)

    def start(self) -> None:
        checked = self._check_widest_scope()
        self.old_errors = _errors_of(checked)
        self.files = list(map(canonical, checked.files))
        self.checked_files = {canonical(path) for path in checked.files if checked.files[path]}
        self.warnings += [f"mypy: {warning}" for warning in checked.warnings]
        if "arg-type" in checked.disabled_codes:
            self.warnings.append(
                "mypy: `arg-type` is disabled, which hides most errors that fixes reveal"
            )

    def errors(self, contents: Mapping[str, bytes]) -> Sequence[Diagnostic]:
        return _errors_of(self._mypy.run(replace(self._request, overlay=contents)))

    def _check_widest_scope(self) -> Checked:
        problems: list[ParamspecLintError] = []
        for request, scope in scopes(self._request, self._paths):
            try:
                checked = self._mypy.run(request)
            except ParamspecLintError as error:
                if not _LAYOUT_PROBLEM.search(str(error)):
                    raise
                problems.append(error)
                continue
            self._request = request
            if problems:
                cause = str(problems[0]).splitlines()[0]
                self.warnings.append(f"only {scope} was checked, since on more than that {cause}")
            elif request.paths:
                self.warnings.append(f"only {scope} was checked; run this in the project's folder")
            return checked
        raise problems[0]


def _errors_of(checked: Checked) -> list[Diagnostic]:
    name = functools.cache(canonical)
    return [replace(error, path=name(error.path)) for error in checked.errors]
