"""Answer the plugin's questions. The index has no project, only the files that a question leads to.

A decorator is asked about by an excerpt that holds only its imports and one use of it.
"""

import contextlib
import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, cast

from paramspec_lint.analysis.code.modules import Trees
from paramspec_lint.analysis.code.names import attribute_stores
from paramspec_lint.analysis.code.scopes import Module
from paramspec_lint.analysis.experiments.chains import chain_of
from paramspec_lint.analysis.experiments.forwarding import forwarding_of
from paramspec_lint.analysis.experiments.interpreter import Interpreter
from paramspec_lint.analysis.interpreter.values import Place
from paramspec_lint.errors import SourceError
from paramspec_lint.index.chains import IMPORTED
from paramspec_lint.index.imports import Symbol
from paramspec_lint.index.index import Index
from paramspec_lint.index.locating import Locator, listing
from paramspec_lint.index.store import Store
from paramspec_lint.index.summary import Summary, summarise
from paramspec_lint.model.effects import Effect
from paramspec_lint.model.forwarding import CHAIN, FORWARDING, STORES, Forwarding
from paramspec_lint.source.disk import read_source
from paramspec_lint.source.parsing import room_to_recurse
from paramspec_lint.source.text import SourceText

_EXCERPT = os.path.join(os.devnull, "excerpt.py")
_OUTER_PARTS = ("globals", "exported", "bases")
_Summaries = dict[tuple[str, str], object]
"""Each part of each file's summary."""


class Conclusion(NamedTuple):
    answer: object
    read: set[str]
    """The files on whose text it rests."""
    sought: set[str]
    """The paths on whose being there, or not, it rests."""
    fault: str
    """The internal error that left it without an answer."""


class ExcerptReader:
    """Takes each file to stay as it first saw it."""

    def __init__(self, overlay: Mapping[str, bytes | None]) -> None:
        """`overlay` has contents to read in place of the disk's, by real path."""
        self._overlay = overlay
        self._sources: dict[str, SourceText] = {}
        self.summaries: _Summaries = {}
        self.trees = Trees()
        self._listings: dict[str, frozenset[str]] = {}

    def about_a_decorator(
        self, excerpt: str, roots: Sequence[str], files: Mapping[str, str]
    ) -> Conclusion:
        """`excerpt` ends with the function. Its imports are in `files` or under `roots`."""
        self._sources[_EXCERPT] = SourceText(excerpt)
        for part in Summary.__annotations__:
            self.summaries.pop((_EXCERPT, part), None)
        return self._conclusion(_EXCERPT, _effect_in, _NotingLocator(self, roots, files))

    def about_a_name(self, topic: str, name: str, path: str, roots: Sequence[str]) -> Conclusion:
        """`name` is qualified, and defined in the file at `path`."""
        source, last = self.source(path), re.escape(name.rpartition(".")[2])
        # Most files can be seen to store nothing without being parsed.
        if topic == STORES and not (source and re.search(rf"\.{last}\s*[=:,]", source.text)):
            return Conclusion(0, {path}, set(), "")
        ask = {CHAIN: chain_of, FORWARDING: _forwarding_in, STORES: _stores_in}[topic]
        return self._conclusion(path, partial(ask, name), _NotingLocator(self, roots, {}))

    def _conclusion(
        self, path: str, ask: Callable[[Module], object], locator: "_NotingLocator"
    ) -> Conclusion:
        project = _Reached(self, locator, path)
        answer, fault = None, ""
        try:
            with contextlib.suppress(SourceError), room_to_recurse():
                if project.load(path):
                    answer = ask(project.home)
        except Exception as error:  # A bug that one function brings out must not stop mypy.
            if os.environ.get("PARAMSPEC_LINT_TRACEBACK"):
                raise
            fault = " ".join(f"{type(error).__name__}: {error}".split())
        project.close()
        return Conclusion(answer, project.store.read - {_EXCERPT}, project.locator.sought, fault)

    def source(self, path: str) -> SourceText | None:
        # A stub has no body to prove anything by, and some are huge.
        if path not in self._sources and not path.endswith(".pyi"):
            with contextlib.suppress(SourceError):
                content = self._overlay.get(path)
                raw = read_source(path) if content is None else content
                self._sources[path] = SourceText.decode(raw)
        return self._sources.get(path)

    def names_in(self, folder: str) -> frozenset[str]:
        if folder not in self._listings:
            inside = os.path.join(folder, "")
            own = {
                p.removeprefix(inside): t for p, t in self._overlay.items() if p.startswith(inside)
            }
            added = {name.partition(os.sep)[0] for name, text in own.items() if text is not None}
            self._listings[folder] = (listing(folder) - own.keys()) | added
        return self._listings[folder]


def _effect_in(excerpt: Module) -> Effect | None:
    function = excerpt.scope.definitions[-1]
    decorator = Place(function.decorators[0], function.outer)
    found = Interpreter(function.outer).effect_of_decorator(decorator)
    return None if found is None or found.obstacle else found


def _forwarding_in(name: str, module: Module) -> Forwarding | None:
    match module.find_all(name):
        case [function] if function.is_function and len(function.outer.bindings[function.name]) < 2:
            return forwarding_of(function)
    return None


def _stores_in(name: str, module: Module) -> int:
    """Return how often the methods of a class assign to an attribute."""
    cls, _, attribute = name.rpartition(".")
    return sum(len(attribute_stores(each, attribute)) for each in module.find_all(cls))


class _Reached:
    """The modules that one question leads to."""

    def __init__(self, reader: ExcerptReader, locator: "_NotingLocator", home: str) -> None:
        self.reader, self._home = reader, home
        self._modules: dict[str, Module | None] = {}
        self.store = _NotingStore(self, reader.summaries)
        self.locator = locator
        self.index: Index = _ExcerptIndex(self.store, self.locator, [home])

    @property
    def home(self) -> Module:
        found = self.load(self._home)
        assert found
        return found

    def load(self, path: str) -> Module | None:
        if path not in self._modules:
            self._modules[path] = None
            self.store.read.add(path)
            with contextlib.suppress(SourceError):
                if source := self.reader.source(path):
                    module = self._modules[path] = self.reader.trees.take(path, source)
                    module.project = self
        return self._modules[path]

    def close(self) -> None:
        for module in filter(None, self._modules.values()):
            self.reader.trees.put(module)


class _NotingStore(Store):
    def __init__(self, project: _Reached, summaries: _Summaries) -> None:
        super().__init__({})
        self._project, self._shared = project, summaries
        self.read: set[str] = set()

    def summary(self, path: str) -> Summary | None:
        self.read.add(path)
        if self.part(path, "globals") is None:
            return None
        return cast(Summary, _Parts(partial(self.part, path)))

    def part(self, path: str, name: str) -> object:
        """Most files are only passed through, so their functions need not be summarised."""
        if (path, name) not in self._shared and (module := self._project.load(path)):
            in_full = name not in _OUTER_PARTS or bool(module.reassigned)
            for key, part in summarise(module.node, in_full).items():
                if in_full or key in _OUTER_PARTS:
                    self._shared[path, key] = part
        return self._shared.setdefault((path, name), None)

    def mentions(self, path: str, word: str) -> bool:
        source = self._project.reader.source(path)
        return source is not None and word in source.text


class _Parts(dict[str, object]):
    def __init__(self, read: Callable[[str], object]) -> None:
        self._read = read

    def __missing__(self, name: str) -> object:
        return self._read(name)

    def __bool__(self) -> bool:
        return True


class _NotingLocator(Locator):
    """Installed packages are roots like the project's, so that their source is what is read."""

    def __init__(
        self, reader: ExcerptReader, roots: Sequence[str], files: Mapping[str, str]
    ) -> None:
        super().__init__(roots, ())
        self._reader, self._files = reader, files
        self.sought: set[str] = set()

    def in_project(self, importer: str, module: str) -> str | None:
        return self._files.get(module.removeprefix(IMPORTED)) or super().in_project(
            importer, module
        )

    def has(self, folder: str, name: str) -> bool:
        self.sought.add(os.path.join(folder, name))
        return super().has(folder, name)

    def names_in(self, folder: str) -> frozenset[str]:
        return self._reader.names_in(folder)


class _ExcerptIndex(Index):
    store: _NotingStore

    def overrides(self, path: str, cls: str, name: str) -> list[Symbol]:
        """The class of an object that the excerpt leads to is in a file that has been read."""
        files = sorted(self.store.read)
        for file in files:
            if self.store.mentions(file, name):
                for other, members in self.store.known(file)["members"].items():
                    if name in members and other and (file, other) != (path, cls):
                        return Index(self.store, self.locator, files).overrides(path, cls, name)
        return []
