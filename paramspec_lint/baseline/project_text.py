"""The project's source files as text, by the names that the baseline gives them."""

import glob
import os
from collections.abc import Iterator, Mapping

from paramspec_lint.baseline.scanning import ScannedFile, ScannedFunction
from paramspec_lint.baseline.storage import Baseline

Located = tuple[str, ScannedFunction]
"""A function, and the name of its file."""

# So that a mypy daemon scans a file again only when it has changed.
_scans: dict[str, tuple[tuple[int, int, int], ScannedFile]] = {}


class ProjectText:
    def __init__(self, baseline: Baseline, root: str) -> None:
        self._baseline, self._root = baseline, root
        self._files: dict[str, ScannedFile | None] = {}
        self._names: list[str] | None = None

    def file(self, name: str) -> ScannedFile | None:
        """None if it is gone."""
        if name not in self._files:
            self._files[name] = scan_file(self._baseline.source_path(name))
        return self._files[name]

    def files(self) -> Mapping[str, ScannedFile]:
        """All of them, which takes a walk through the project."""
        if self._names is None:
            found = map(self._baseline.file_key, self._paths())
            self._names = sorted({*found, *self._baseline.entries})
        return {name: file for name in self._names if (file := self.file(name))}

    def _paths(self) -> list[str]:
        # Most runs of mypy have nothing to follow, and need not pay for this import.
        from paramspec_lint.project.discovery import project_files

        paths = project_files(self._root)
        if any(name.endswith(".pyi") for name in self._baseline.entries):
            for folder in {os.path.dirname(path) for path in paths}:
                paths += glob.glob(os.path.join(glob.escape(folder), "*.pyi"))
        return paths


def functions_in(files: Mapping[str, ScannedFile]) -> Iterator[Located]:
    for name, file in files.items():
        for namesakes in file.functions.values():
            for function in namesakes:
                yield name, function


def scan_file(path: str) -> ScannedFile | None:
    try:
        status = os.stat(path)
        state = (status.st_mtime_ns, status.st_ctime_ns, status.st_size)
        if path not in _scans or _scans[path][0] != state:
            with open(path, "rb") as file:
                _scans[path] = state, scan_bytes(file.read())
    except (OSError, ValueError):  # mypy reports a source that it cannot read.
        return None
    return _scans[path][1]


def scan_bytes(content: bytes) -> ScannedFile:
    return ScannedFile(content.decode("utf-8-sig", "replace").replace("\r\n", "\n"))
