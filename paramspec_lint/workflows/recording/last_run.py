"""Remember what the hook last said, so that it starts no mypy while nothing has changed."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from paramspec_lint.checkers.mypy.results import ProjectFolders
from paramspec_lint.errors import SourceError
from paramspec_lint.project import cache
from paramspec_lint.project.locations import ENVIRONMENT_MARKS, has_any, is_installed
from paramspec_lint.source.disk import digest, read_source

_NAME = "hook"
_READ_BY_MYPY = (".py", ".pyi", "py.typed", "mypy.ini", "pyproject.toml", "setup.cfg")
_NO_SOURCES = (".", "__pycache__", "node_modules", "site-packages")
_VARIABLES = ("PYTHONPATH", "MYPYPATH", "MYPY_CONFIG_FILE_DIR", "XDG_CONFIG_HOME", "HOME")


class _Record(NamedTuple):
    key: str = ""
    sources: Mapping[str, str] = {}
    """The digest of each of the project's files."""
    inputs: Sequence[tuple[str, str]] = ()
    lines: Sequence[str] = ()


class LastRun:
    def __init__(self, project: ProjectFolders, folder: str, circumstances: object) -> None:
        """Look at the project now, so that an edit during the run shows the next time."""
        self._inside, self._folder = os.path.join(project.root, ""), folder
        paths = () if folder == os.devnull else _sources(project)
        self._sources = {path: _content(path) for path in paths}
        variables = [os.environ.get(name) for name in _VARIABLES]
        self._key = ascii((circumstances, variables, os.getcwd()))
        self._earlier = _Record(*cache.load(folder, _NAME) or ())

    def output(self) -> Sequence[str]:
        """Return the remembered lines, or none if anything that they rest on has changed."""
        key, sources, inputs, lines = self._earlier
        if (key, sources) == (self._key, self._sources):
            if all(self._state(path) == was for path, was in inputs):
                return lines
        return ()

    def unchanged(self, baseline: str) -> set[str]:
        """Return the files that are as they were when they were last compared with the baseline."""
        if (baseline, self._state(baseline)) not in self._earlier.inputs:
            return set()
        return {path for path, _ in self._sources.items() & self._earlier.sources.items()}

    def remember(self, lines: Sequence[str], inputs: Iterable[str]) -> None:
        """`inputs` are all files and search folders that the run read, in the project or not."""
        states = [(path, self._state(path)) for path in inputs if path not in self._sources]
        cache.save(self._folder, _NAME, (self._key, self._sources, states, lines))

    def _state(self, path: str) -> str:
        with contextlib.suppress(OSError):
            if os.path.isdir(path):
                return " ".join(sorted(filter(_may_be_imported, os.listdir(path))))
            if is_installed(path, self._inside) or not path.startswith(self._inside):
                status = os.stat(path)
                return f"{status.st_size} {status.st_mtime_ns}"
        return _content(path)


def _may_be_imported(name: str) -> bool:
    is_folder = "." not in name and name != "__pycache__"
    return is_folder or name.endswith((".py", ".pyi", ".pth", ".dist-info"))


def _sources(project: ProjectFolders) -> Iterator[str]:
    def may_hold_sources(parent: str, name: str) -> bool:
        path = os.path.join(parent, name)
        if name.startswith(_NO_SOURCES) or has_any(path, *ENVIRONMENT_MARKS):
            return False
        # mypy checks generated code in a package, though git ignores it.
        is_in_package = has_any(parent, "__init__.py") or has_any(path, "__init__.py")
        return is_in_package or path not in project.ignored

    for folder, folders, files in os.walk(project.root):
        folders[:] = sorted(name for name in folders if may_hold_sources(folder, name))
        names = sorted(name for name in files if name.endswith(_READ_BY_MYPY))
        yield from (os.path.join(folder, name) for name in names)


def _content(path: str) -> str:
    """Times would not do, since pre-commit and git write files anew with the same content."""
    with contextlib.suppress(SourceError):
        return digest(read_source(path))
    return ""
