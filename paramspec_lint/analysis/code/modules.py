"""The modules that the analysis of one file reaches, parsed when they are first needed."""

import contextlib

from paramspec_lint.analysis.code.scopes import Module
from paramspec_lint.errors import SourceError
from paramspec_lint.index.index import Index
from paramspec_lint.source.disk import read_source
from paramspec_lint.source.parsing import parse
from paramspec_lint.source.text import SourceText

# A tree takes about 35 times the memory of its source.
_MOST_SOURCE_BYTES = 5_000_000


class Trees:
    """The modules that were used lately. Analyses share them, but never a conclusion."""

    def __init__(self) -> None:
        self._modules: dict[str, Module] = {}
        self._bytes = 0

    def take(self, path: str, source: SourceText) -> Module:
        """Raises `SourceError`."""
        kept = self._modules.get(path)
        if kept and kept.source.text == source.text and kept.source.raw == source.raw:
            return self._remove(path)
        return Module(source, parse(source.text), path)

    def put(self, module: Module) -> None:
        for scope in module.scopes.values():
            scope.memo.clear()
        if module.path in self._modules:
            _discard(self._remove(module.path))
        self._modules[module.path] = module
        self._bytes += len(module.source.raw)
        while self._bytes > _MOST_SOURCE_BYTES:
            _discard(self._remove(next(iter(self._modules))))

    def _remove(self, path: str) -> Module:
        self._bytes -= len(self._modules[path].source.raw)
        return self._modules.pop(path)


def _discard(module: Module) -> None:
    """Break the cycles that hold a tree, since workers run without the garbage collector."""
    for scope in module.scopes.values():
        vars(scope).clear()
    vars(module).clear()


class Project:
    def __init__(self, index: Index, trees: Trees, path: str, source: SourceText) -> None:
        """Raises `SourceError`."""
        self.index = index
        self._trees = trees
        self.home = trees.take(path, source)
        self.home.project = self
        self._modules: dict[str, Module | None] = {path: self.home}

    def load(self, path: str) -> Module | None:
        """None for a file that is broken, whose names then stay unknown."""
        if path not in self._modules:
            self._modules[path] = None
            self.index.content(path)
            # The index has parsed it before, in a process whose crash would have been noticed.
            if self.index.store.record(path).packed:
                with contextlib.suppress(SourceError):
                    module = self._trees.take(path, SourceText.decode(read_source(path)))
                    module.project = self
                    self._modules[path] = module
        return self._modules[path]

    def close(self) -> None:
        for module in filter(None, self._modules.values()):
            self._trees.put(module)
