"""What the checkers share that run as programs of their own, on a mirror of the project."""

import contextlib
import json
import os
import re
import sys
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from paramspec_lint.checkers.diagnostics import Diagnostic, canonical, in_order
from paramspec_lint.checkers.interface import Checker
from paramspec_lint.checkers.mirror import Mirror
from paramspec_lint.checkers.probes import Probes
from paramspec_lint.checkers.processes import Finished, run_process
from paramspec_lint.errors import ParamspecLintError

_SUPERVISOR = os.path.join(os.path.dirname(os.path.abspath(__file__)), "supervisor.py")
_LINES_SHOWN = 10
_IMPORTS_SHOWN = 5


@dataclass(frozen=True)
class Launch:
    """Where and how to run a checker."""

    executable: str
    folder: str
    python: str | None
    """An interpreter that the user named, which overrides the checker's own configuration."""
    variables: Mapping[str, str]
    scratch: str


class Program(Checker):
    """A subclass gives one checker's command line, and reads its output."""

    arguments: tuple[str, ...]
    python_flag: str
    ignore_tag: str
    wrong_argument_code: str
    missing_attribute_codes: tuple[str, ...]
    unresolved_import_codes: tuple[str, ...]
    unused_ignore_codes: tuple[str, ...]
    advice: str
    """How to make it report a wrong argument."""
    variables: tuple[tuple[str, str], ...] = ()
    """For its environment, unless the user has set them."""

    def __init__(self, launch: Launch, mirror: Mirror, files: Sequence[str]) -> None:
        """`files` are those that have fixes."""
        super().__init__()
        self._launch, self._mirror, self._files = launch, mirror, files
        self.files = list(map(canonical, mirror.modules))

    @abstractmethod
    def diagnostics(self, output: Any) -> Iterable[Diagnostic]:
        """The errors and warnings in its JSON, with paths as it gives them."""

    @abstractmethod
    def found_no_file(self, output: Any, log: str) -> bool:
        """`output` is None if it printed no JSON."""

    def causes_of_failure(self, output: Any) -> list[str]:
        """Those that it gives in its JSON, and not in its log."""
        return []

    def start(self) -> None:
        probes = Probes(self._mirror, self._files)
        found = self.errors(probes.contents)
        planted = {
            each for each in found if each.line > probes.last_lines.get(each.path, each.line)
        }
        self._require_mirrored_imports(probes, planted)
        self.old_errors = tuple(each for each in found if each not in planted)
        wrong_calls = [each for each in planted if each.code == self.wrong_argument_code]
        self.checked_files = {each.path for each in wrong_calls if self.fails_on(each)}
        if not self.checked_files:
            self.warnings.append(
                f"{self.name} passes a wrong argument planted in {self._files[0]}, so it cannot "
                f"see the errors that fixes reveal; {self.advice}"
            )
        self._warn_of_unresolved_imports()

    def _require_mirrored_imports(self, probes: Probes, errors: Iterable[Diagnostic]) -> None:
        missing = {(e.path, e.line) for e in errors if e.code in self.missing_attribute_codes}
        for path, line, module in probes.imports:
            # If the first name is missing too, the import means some other module.
            if (path, line + 1) in missing and (path, line) not in missing:
                self._fail(
                    f"would not see the fixes in `{module}` from {path}",
                    "It finds another copy of that module. Install the project as editable, and "
                    "name that environment with --python.",
                )

    def _warn_of_unresolved_imports(self) -> None:
        missing = [each for each in self.old_errors if each.code in self.unresolved_import_codes]
        found = (re.search(r'["`]([\w.]+)["`]', each.message) for each in missing)
        if names := sorted({name[1] for name in found if name}):
            if len(names) > _IMPORTS_SHOWN:
                names[_IMPORTS_SHOWN:] = ["..."]
            self.warnings.append(
                f"{self.name} cannot resolve imports from {', '.join(names)}, "
                "so their uses were not verified; is its environment the project's?"
            )

    def errors(self, contents: Mapping[str, bytes]) -> Sequence[Diagnostic]:
        self._mirror.show({os.path.realpath(path): each for path, each in contents.items()})
        printed, finished = self._execute()
        output = _json_at_end(printed)
        try:
            if self.found_no_file(output, finished.output):
                self._fail(f"checked no file in {self._launch.folder}", finished.output)
            has_found_errors = finished.status == 1 and output is not None
            if finished.status != 0 and not has_found_errors:
                causes = [finished.output, *self.causes_of_failure(output)]
                self._fail(f"could not finish (exit status {finished.status})", "\n".join(causes))
            found = [self._in_project(each) for each in self.diagnostics(output)]
        except (LookupError, TypeError, AttributeError):
            self._fail("printed no report that can be read", f"{finished.output}\n{printed}")
        if finished.status and not found:
            self._fail("failed, and reported no error", finished.output)
        # A run that has only warnings shows what the project has configured.
        if found and all(each.is_warning for each in found):
            self.fails_on_warnings = finished.status != 0
        return in_order(found)

    def _execute(self) -> tuple[str, Finished]:
        launch = self._launch
        output = os.path.join(launch.scratch, "output")
        supervisor = [sys.executable, "-I", "-S", _SUPERVISOR, launch.scratch]
        command = [launch.executable, *self.arguments]
        if launch.python:
            command += [self.python_flag, launch.python]
        folder = self._mirror.path(launch.folder)
        variables = {**dict(self.variables), **os.environ, **launch.variables}
        finished = run_process([*supervisor, folder, output, *command], variables)
        with open(output, "a+", encoding="utf-8", errors="surrogateescape") as file:
            file.seek(0)
            return file.read(), finished

    def _in_project(self, error: Diagnostic) -> Diagnostic:
        full = os.path.join(self._mirror.path(self._launch.folder), error.path)
        first, *notes = self._mirror.unmirrored(error.message).split("\n")
        return replace(
            error,
            path=canonical(self._mirror.unmirrored(os.path.normpath(full))),
            message=first,
            notes=tuple(notes),
            checker=self.name,
            ignore_tag=self.ignore_tag,
            is_unused_ignore=error.code in self.unused_ignore_codes,
        )

    def _fail(self, what: str, log: str) -> NoReturn:
        lines = self._mirror.unmirrored(log).strip().splitlines()[-_LINES_SHOWN:]
        raise ParamspecLintError("\n  ".join([f"{self.name} {what}; nothing was changed", *lines]))


def _json_at_end(printed: str) -> Any:
    """basedpyright prints a note on its baseline first. None if there is no JSON."""
    for start in re.finditer(r"^[\[{]", printed, re.MULTILINE):
        with contextlib.suppress(ValueError):
            return json.loads(printed[start.start() :])
    return None
