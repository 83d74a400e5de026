"""A baseline on disk, and how it names source files."""

import functools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from paramspec_lint.baseline.entries import Entry, by_file
from paramspec_lint.baseline.file_format import FORMAT, Document, parse
from paramspec_lint.errors import ParamspecLintError, os_cause
from paramspec_lint.project.locations import relative


@dataclass(frozen=True)
class Baseline:
    path: str
    content: bytes | None
    """None if there is no such file."""
    entries: Mapping[str, Sequence[Entry]]
    """By `Entry.file`."""
    document: Document = field(default_factory=Document, compare=False)

    def file_key(self, source: str) -> str:
        """The name of a source file in the baseline, whatever the working directory or locale."""
        full, inside = os.path.abspath(source), os.path.join(self._folder, "")
        if full.startswith(inside):
            key = full.removeprefix(inside)
        else:
            folder, name = os.path.split(full)
            key = relative(os.path.join(os.path.realpath(folder), name), self._folder)
        if not key.isascii():
            key = os.fsencode(key).decode("utf-8", "surrogateescape")
        return key.replace(os.sep, "/")

    def source_path(self, key: str) -> str:
        name = os.fsdecode(key.encode("utf-8", "surrogateescape"))
        return os.path.normpath(os.path.join(self._folder, name))

    def entries_of(self, source: str) -> Sequence[Entry]:
        return self.entries.get(self.file_key(source), ())

    @property
    def predates_assignments(self) -> bool:
        """Whether its format could not record `name = decorator(function)`."""
        return self.document.format < FORMAT

    @functools.cached_property
    def _folder(self) -> str:
        return os.path.realpath(os.path.dirname(self.path))


def read_baseline(path: str, *, with_conflicts: bool = False) -> Baseline:
    name = relative(path)
    try:
        with open(path, "rb") as file:
            content = file.read()
    except FileNotFoundError:
        return Baseline(path, None, {})
    except OSError as error:
        raise ParamspecLintError(f"{name}: cannot read the baseline: {os_cause(error)}") from error
    document = parse(content, name)
    if document.conflict_line and not with_conflicts:
        raise ParamspecLintError(
            f"{name}:{document.conflict_line}: the baseline has merge conflict markers; "
            "run `paramspec-lint baseline --tighten` to resolve them"
        )
    entries = by_file(entry for side in document.sides for entry in side)
    return Baseline(path, content, entries, document)
