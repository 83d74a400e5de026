"""A module, and the other modules of its project as they are on disk."""

from __future__ import annotations

import ast
import os
import re
import sys
from functools import cached_property

from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.project.disk import Disk
from paramspec_lint.syntax import tree
from paramspec_lint.syntax.text import SourceText

_NEVER_LOCAL = sys.stdlib_module_names | {"typing_extensions"}


class Module:
    def __init__(self, source: SourceText, node: ast.Module, path: str | None, project: Project):
        self.source = source
        self.node = node
        self.path = path
        self.project = project
        self.scope = Scope(node, None, self)
        self.scopes: dict[ast.AST, Scope] = {node: self.scope}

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


class Project:
    """The modules that the analysis of one file reaches. Nothing is shared between two files."""

    def __init__(self, disk: Disk, root: str | None) -> None:
        self.disk = disk
        self.root = root
        self.first: Module | None = None
        """The module that is being analysed."""
        self._modules: dict[str | None, Module | None] = {}

    def start(self, source: SourceText, node: ast.Module, path: str | None) -> Module:
        self.first = self._modules[path] = Module(source, node, path, self)
        return self.first

    @property
    def home(self) -> Scope:
        """Where every type that the analysis finds must make sense."""
        assert self.first is not None
        return self.first.scope

    def file_at(self, location: str) -> str | None:
        for path in (os.path.join(location, "__init__.py"), location + ".py"):
            if path in self._modules or self.disk.exists(path):
                return path
        return None

    def load(self, location: str) -> Module | None:
        path = self.file_at(location)
        if path and path not in self._modules:
            parsed = self.disk.parse(path)
            self._modules[path] = Module(*parsed, path, self) if parsed else None
        return self._modules[path] if path else None

    def close(self) -> None:
        """Break the cycles that hold the trees, which the garbage collector is slow to find."""
        for module in filter(None, self._modules.values()):
            for scope in module.scopes.values():
                vars(scope).clear()
            vars(module).clear()
        self._modules.clear()
