"""A stand-in for the disk, in which a checker sees other contents for some files.

The mirror of `/a/b` is `<top>/a/b`. The project's Python files and configuration are copies, and
everything else is a link to the real thing, so that a path like `../lib` still leads somewhere.
"""

import contextlib
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping

from paramspec_lint.errors import ParamspecLintError, os_cause
from paramspec_lint.project.locations import ENVIRONMENT_MARKS, is_within
from paramspec_lint.source.disk import MAX_FILE_BYTES

_SOURCES = (".py", ".pyi", ".ipynb")
_CONFIGURATION = re.compile(r".*\.toml|.*pyright.*\.json")
_HOLD_NO_SOURCE = {".git", ".hg", "node_modules", "__pycache__", ".mypy_cache"}


class Mirror:
    def __init__(self, top: str, folders: Iterable[str]) -> None:
        """`folders` are copied. They are real paths, as are all that the methods take."""
        self._top = top
        self._folders = sorted(set(folders))
        self._made: set[str] = set()
        self._replaced: dict[str, bytes] = {}
        self.modules: list[str] = []
        self.configurations: list[str] = []
        self.environments: list[str] = []
        """The virtual environments that lie in the folders."""
        with _errors_named():
            for path in dict.fromkeys(p for folder in self._folders for p in self._walk(folder)):
                self._copy(path)

    def path(self, real: str) -> str:
        drive, rest = os.path.splitdrive(real)
        return os.path.join(self._top, drive.strip(":\\"), rest.lstrip(os.sep)).rstrip(os.sep)

    def unmirrored(self, text: str) -> str:
        """The text with real paths in place of the mirror's."""
        drive = os.path.splitdrive(self._folders[0])[0]
        return text.replace(self.path(drive + os.sep), drive)

    def holds(self, path: str) -> bool:
        return any(is_within(path, folder) for folder in self._folders)

    def read(self, real: str) -> bytes:
        with _errors_named(), open(self.path(real), "rb") as file:
            return file.read()

    def show(self, contents: Mapping[str, bytes]) -> None:
        """Give these files these contents, and all others the ones that they had at first."""
        originals = {path: self.read(path) for path in contents} | self._replaced
        for path, content in {**self._replaced, **contents}.items():
            self.put(path, content)
        self._replaced = {path: originals[path] for path in contents}

    def put(self, real: str, content: bytes) -> None:
        with _errors_named():
            self.make_folder(os.path.dirname(real))
            with contextlib.suppress(FileNotFoundError):
                os.unlink(self.path(real))  # Writing through a link would change the project.
            with open(self.path(real), "xb") as file:
                file.write(content)

    def make_folder(self, real: str) -> None:
        """Turn the link to a folder into a folder of links."""
        if real in self._made:
            return
        if (parent := os.path.dirname(real)) != real:
            self.make_folder(parent)
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self.path(real))
        os.makedirs(self.path(real))
        self._made.add(real)
        if not os.access(real, os.R_OK):
            return
        for entry in os.scandir(real):
            if entry.path == os.path.dirname(self._top):
                continue
            target = entry.path
            # A link to a folder, or into the project, stays within the mirror.
            if entry.is_symlink() and (os.path.isdir(target) or self.holds(target)):
                target = self.path(os.path.realpath(target))
            _link(target, self.path(entry.path), os.path.isdir(entry))

    def _walk(self, top: str) -> Iterator[str]:
        for folder, folders, files in os.walk(top):
            is_environment = not {*folders, *files}.isdisjoint(ENVIRONMENT_MARKS)
            if is_environment and folder != top:
                self.environments.append(folder)
                folders.clear()
            elif folder == os.path.dirname(self._top):
                folders.clear()
            else:
                folders[:] = sorted(set(folders) - _HOLD_NO_SOURCE)
                yield from (os.path.join(folder, name) for name in sorted(files))

    def _copy(self, path: str) -> None:
        is_source = path.endswith(_SOURCES)
        if not (is_source or _CONFIGURATION.fullmatch(os.path.basename(path))):
            return
        if os.path.islink(path) or not (os.path.isfile(path) and os.access(path, os.R_OK)):
            self.make_folder(os.path.dirname(path))
            return
        with open(path, "rb") as file:
            self.put(path, file.read())
        if path.endswith(".py"):
            self.modules.append(path)
        elif not is_source:
            self.configurations.append(path)


def _link(target: str, path: str, is_folder: bool) -> None:
    try:
        os.symlink(target, path, is_folder)
    except OSError:
        if sys.platform != "win32":
            raise
        import _winapi

        # There a link needs a privilege, which a junction and a copy do not.
        with contextlib.suppress(OSError):  # The system's own files cannot be opened.
            if is_folder:
                _winapi.CreateJunction(target, path)
            elif os.path.getsize(target) <= MAX_FILE_BYTES:
                shutil.copyfile(target, path)


@contextlib.contextmanager
def _errors_named() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise ParamspecLintError(
            f"cannot copy the project for the checker: {place}{os_cause(error)}"
        ) from error
