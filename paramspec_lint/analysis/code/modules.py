"""A module, and the other modules of its project as they are on disk."""

from __future__ import annotations

import ast
import contextlib
import os
import re
import sys
import threading
from functools import cached_property

from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.errors import SourceError
from paramspec_lint.source import tree
from paramspec_lint.source.disk import Disk
from paramspec_lint.source.parsing import parse
from paramspec_lint.source.text import SourceText

_NEVER_LOCAL = sys.stdlib_module_names | {"typing_extensions"}


class Module:
    project: Project
    """The analysis that is using it."""

    def __init__(self, source: SourceText, path: str | None) -> None:
        """Raises `SourceError`."""
        self.source = source
        self.node = parse(source.text)
        self.path = path
        self.scope = Scope(self.node, None, self)
        self.scopes: dict[ast.AST, Scope] = {self.node: self.scope}
        self._locations: dict[tuple[str | None, int], str | None] = {}

    def forget(self) -> None:
        """Keep only what follows from this file's text, so that another analysis can use it."""
        for scope in self.scopes.values():
            scope.memo.clear()
        self._locations.clear()
        for name in ("project", "dotted_name", "_import_roots"):
            vars(self).pop(name, None)

    def discard(self) -> None:
        """Break the cycles that hold the tree, which the garbage collector is slow to find."""
        for scope in self.scopes.values():
            vars(scope).clear()
        vars(self).clear()

    @cached_property
    def renamed(self) -> frozenset[str]:
        """The names that may be imported under another."""
        pieces = self.source.text.split(" as ")[:-1]
        return frozenset(re.split(r"\W", piece[-40:])[-1] for piece in pieces)

    @cached_property
    def _guarded(self) -> tuple[set[ast.AST], set[ast.AST]]:
        guards = [
            node
            for node in self.scope.statements
            if isinstance(node, ast.If) and tree.is_type_checking(node.test)
        ]
        return (
            {inner for guard in guards for inner in tree.statements(guard.body)},
            {inner for guard in guards for inner in tree.statements(guard.orelse)},
        )

    def only_for_checkers(self, statement: ast.AST) -> bool:
        return statement in self._guarded[0]

    def hidden_from_checkers(self, statement: ast.AST) -> bool:
        return statement in self._guarded[1]

    @cached_property
    def dotted_name(self) -> str:
        if self.path is None:
            return ""
        parts = os.path.relpath(os.path.splitext(self.path)[0], self._import_roots[0]).split(os.sep)
        return ".".join(part for part in parts if part != "__init__")

    def locate(self, dotted: str | None, level: int = 0) -> str | None:
        """The path, less its ending, that an import in this module refers to within the project."""
        if (dotted, level) not in self._locations:
            self._locations[dotted, level] = self._locate(dotted, level)
        return self._locations[dotted, level]

    def _locate(self, dotted: str | None, level: int) -> str | None:
        parts = dotted.split(".") if dotted else []
        if self.path is None or (not level and parts[0] in _NEVER_LOCAL):
            return None
        if level:
            folder = self.path
            for _ in range(level):
                folder = os.path.dirname(folder)
            return os.path.join(folder, *parts)
        for root in self._import_roots:
            if self.project.file_at(os.path.join(root, parts[0])):
                return os.path.join(root, *parts)
        # A namespace package has no file of its own to be known by.
        folder = os.path.dirname(self.path)
        while os.path.basename(folder):
            if os.path.basename(folder) == parts[0]:
                return os.path.join(folder, *parts[1:])
            folder = os.path.dirname(folder)
        return None

    @cached_property
    def _import_roots(self) -> list[str]:
        assert self.path is not None
        top = os.path.dirname(self.path)
        while os.path.basename(top) and self.project.disk.exists(os.path.join(top, "__init__.py")):
            top = os.path.dirname(top)
        root = self.project.root
        return [top, root, os.path.join(root, "src")] if root else [top]


class _Shelf:
    """Modules that were imported lately. One in use is off the shelf, so none is used twice."""

    # A tree takes about 35 times the memory of its source.
    _MOST_SOURCE_BYTES = 1_800_000

    def __init__(self) -> None:
        self._modules: dict[str | None, Module] = {}
        self._bytes = 0
        self._lock = threading.Lock()

    def take(self, path: str | None, content: bytes) -> Module | None:
        with self._lock:
            module = self._modules.get(path)
            return self._remove(path) if module and module.source.raw == content else None

    def put(self, module: Module) -> None:
        module.forget()
        with self._lock:
            if module.path in self._modules:
                self._remove(module.path).discard()
            self._modules[module.path] = module
            self._bytes += len(module.source.raw)
            while self._bytes > self._MOST_SOURCE_BYTES:
                self._remove(next(iter(self._modules))).discard()

    def _remove(self, path: str | None) -> Module:
        self._bytes -= len(self._modules[path].source.raw)
        return self._modules.pop(path)


_shelf = _Shelf()


class Project:
    """The modules that the analysis of one file reaches. No conclusion outlives it."""

    def __init__(self, disk: Disk, root: str | None) -> None:
        self.disk = disk
        self.root = root
        self.first: Module | None = None
        """The module that is being analysed."""
        self._modules: dict[str | None, Module | None] = {}
        self._files: dict[str, str | None] = {}
        self._imported: list[Module] = []

    def start(self, source: SourceText, path: str | None) -> Module:
        """Raises `SourceError`."""
        # Text from the API is UTF-8 whatever its coding line says, unlike the same bytes on disk.
        module = _shelf.take(path, source.raw) if source.text.isascii() else None
        if module:
            self._imported.append(module)
        self.first = self._modules[path] = module or Module(source, path)
        self.first.project = self
        return self.first

    @property
    def home(self) -> Scope:
        """Where every type that the analysis finds must make sense."""
        assert self.first is not None
        return self.first.scope

    def file_at(self, location: str) -> str | None:
        if location not in self._files:
            paths = (os.path.join(location, "__init__.py"), location + ".py")
            found = (path for path in paths if path in self._modules or self.disk.exists(path))
            self._files[location] = next(found, None)
        return self._files[location]

    def load(self, location: str) -> Module | None:
        """None also for a file that is broken, whose names then stay unknown."""
        path = self.file_at(location)
        if path and path not in self._modules:
            self._modules[path] = None
            content = self.disk.read(path)
            with contextlib.suppress(SourceError):
                module = _shelf.take(path, content) or Module(SourceText.decode(content), path)
                module.project = self
                self._modules[path] = module
                self._imported.append(module)
        return self._modules[path] if path else None

    def close(self) -> None:
        if self.first and self.first not in self._imported:
            self.first.discard()
        for module in self._imported:
            _shelf.put(module)
