"""Code that is planted in the mirror for a checker's first run, to prove what it can see.

A wrong call shows that it reports on a file. A name that only the mirror's copy of a module has
shows that importers get that copy, and not the project's own, which lacks the fixes.
"""

import os
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from paramspec_lint.checkers.bindings import Bindings
from paramspec_lint.checkers.diagnostics import canonical
from paramspec_lint.checkers.mirror import Mirror
from paramspec_lint.checkers.tracing import modules_by_name
from paramspec_lint.errors import SourceError
from paramspec_lint.source.parsing import parse
from paramspec_lint.source.text import SourceText

_WRONG_CALL = ("", "def paramspec_probe(number: int) -> None: ...", 'paramspec_probe("")')
_IMPORTED_PACKAGE = re.compile(rb"^[ \t]*(?:from|import)[ \t]+(\w+)", re.MULTILINE)
_OTHER_FILES_PROBED = 20


class ImportProbe(NamedTuple):
    """The line uses a name that every copy of the module has. The next one uses the planted one."""

    path: str
    line: int
    module: str


class Probes:
    def __init__(self, mirror: Mirror, fixed: Collection[str]) -> None:
        self._mirror = mirror
        self.contents: dict[str, bytes] = {}
        self.last_lines: dict[str, int] = {}
        """Where each file ended before."""
        self.imports: list[ImportProbe] = []
        # The other files tell an excluded file from a blind checker.
        others = mirror.modules[:: len(mirror.modules) // _OTHER_FILES_PROBED + 1]
        for path in dict.fromkeys([*fixed, *map(canonical, others)]):
            self._append(path, *_WRONG_CALL)
        samples = dict(self._samples(fixed))
        for (_, package), path in self._importers().items():
            if package in samples:
                self._ask_for(*samples[package], path)

    def _samples(self, fixed: Collection[str]) -> Iterator[tuple[str, tuple[str, str]]]:
        """Yield each package that may hold a fixed module, with that module and a name in it."""
        for module, paths in sorted(modules_by_name(fixed).items()):
            is_importable = all(map(str.isidentifier, module.split("."))) and module.isascii()
            if is_importable and not os.path.exists(f"{paths[0]}i"):
                names = Bindings(self._read(paths[0]), False).members[""]
                for name in list(filter(str.isascii, names))[-1:]:
                    yield module.partition(".")[0], (module, name)

    def _importers(self) -> dict[tuple[str, str], str]:
        """Pick a file for each folder and imported package, since settings may differ by folder."""
        return {
            (os.path.dirname(path), package.decode()): canonical(path)
            for path in self._mirror.modules
            for package in _IMPORTED_PACKAGE.findall(self._mirror.read(path))
        }

    def _ask_for(self, module: str, name: str, path: str) -> None:
        alias = f"paramspec_module_{len(self.imports)}"
        lines = f"import {module} as {alias}", f"{alias}.{name}", f"{alias}.paramspec_probe"
        if self._append(path, *lines):
            self.imports.append(
                ImportProbe(path, len(self.contents[path].splitlines()) - 1, module)
            )

    def _append(self, path: str, *lines: str) -> bool:
        """Return False if the file does not parse, since more lines would move that error."""
        if path not in self.contents:
            content = self._read(path)
            try:
                parse(SourceText.decode(content).text)
            except SourceError:
                return False
            self.contents[path] = content + b"\n"
            self.last_lines[path] = len(content.splitlines())
        self.contents[path] += "".join(f"{line}\n" for line in lines).encode()
        return True

    def _read(self, path: str) -> bytes:
        return self._mirror.read(os.path.realpath(path))
