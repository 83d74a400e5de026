"""Where the project names a definition, and what it does with it there."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from paramspec_lint.index.chains import CALL, IMPORTED, STORE, UNKNOWN, Chain, is_call, last_word
from paramspec_lint.index.imports import Imports, Symbol
from paramspec_lint.index.store import Store
from paramspec_lint.index.summary import followed_word, telling_steps, uses_in
from paramspec_lint.index.values import Values


class Mention(NamedTuple):
    path: str
    rest: Chain
    """The attributes and calls that follow the function."""
    is_sure: bool = True
    """False for a method's name on an object whose class is not known."""


class Reference(NamedTuple):
    function: Symbol
    """The one that it stands in. It has no name if the reference runs on import."""
    rest: Chain
    """The steps that follow the definition, up to the mark that ends a use."""
    is_sure: bool
    earlier_calls: int = 0
    """How many of the calls in `rest` were made elsewhere, for a variable that it names."""


class _Occurrence(NamedTuple):
    """One step of a use."""

    function: Symbol
    chain: Chain
    position: int


_BySymbol = dict[Symbol | None, list[Reference]]
"""Under None are the attributes of objects whose class is not known."""


class Uses:
    def __init__(
        self, store: Store, imports: Imports, values: Values, files: Sequence[str]
    ) -> None:
        self._imports = imports
        self._values = values
        self._summaries = {path: found for path in files if (found := store.summary(path))}
        self._by_word: dict[str, dict[str, list[_Occurrence]]] = {}
        self._resolved: dict[tuple[str, str], _BySymbol] = {}
        self._files_following: dict[str, list[str]] = defaultdict(list)
        self._aliases: dict[str, set[str]] = defaultdict(set)
        for path, summary in self._summaries.items():
            for word in summary["followed"]:
                self._files_following[word].append(path)
            for alias, name in summary["aliases"]:
                self._aliases[name].add(alias)

    def mentions(self, function: Symbol, is_called: bool) -> list[Mention]:
        """Return those that a call with keywords or a literal follows, or else an attribute."""
        found = []
        for (path, _), rest, is_sure, _ in self._references(function, CALL if is_called else "."):
            found.append(Mention(path, rest if rest[-1] == STORE else rest[:-1], is_sure))
        return list(dict.fromkeys(found))

    def references(self, symbol: Symbol) -> list[Reference]:
        """Return every one. The first call unpacks the uses of the whole project."""
        return self._references(symbol, "")

    def is_imported_from(self, symbol: Symbol) -> bool:
        return any(
            chain[0][0] == IMPORTED and self._imports.module(path, chain[0]) == Symbol(symbol.path)
            for (path, _), chain, _ in self._occurrences(symbol.name, ".")
        )

    def has_word(self, path: str, word: str) -> bool:
        return path in self._summaries and word in self._words_in(path)

    def _references(self, symbol: Symbol, following: str) -> list[Reference]:
        holder, _, name = symbol.name.rpartition(".")
        names = [name or self._imports.module_name(symbol.path)]
        for known in names:
            names += sorted(self._aliases[known].difference(names))
        found = [each for known in names for each in self._named(known, following).get(symbol, ())]
        if holder and self._values.is_class(Symbol(symbol.path, holder)):
            found += self._named(name, following).get(None, ())
        return found

    def _named(self, word: str, following: str) -> _BySymbol:
        if (word, following) in self._resolved:
            return self._resolved[word, following]
        found = self._resolved[word, following] = defaultdict(list)
        for function, chain, position in self._occurrences(word, following):
            if chain[-1] == IMPORTED:
                continue
            named, rest = chain[: position + 1], chain[position + 1 :]
            meanings = self._values.of(function.path, named)
            for symbol, calls in meanings:
                found[symbol].append(Reference(function, (CALL,) * calls + rest, True, calls))
            if not meanings and position and not self._is_foreign(function.path, named[:-1]):
                found[None].append(Reference(function, rest, False))
        return found

    def _occurrences(self, word: str, following: str) -> Iterator[_Occurrence]:
        if not following:
            for path in self._files_naming.get(word, ()):
                yield from self._words_in(path)[word]
            return
        for path in self._files_following.get(word + following, ()):
            for found in self._words_in(path)[word]:
                _, chain, position = found
                is_telling = position in telling_steps(chain)
                if is_telling and followed_word(word, chain[position + 1]) == word + following:
                    yield found

    def _words_in(self, path: str) -> dict[str, list[_Occurrence]]:
        if path not in self._by_word:
            found = self._by_word[path] = defaultdict(list)
            for name, chains in uses_in(self._summaries[path]).items():
                function = Symbol(path, name)
                for chain in sorted(chains):
                    for position, step in enumerate(chain[:-1]):
                        found[last_word(step)].append(_Occurrence(function, chain, position))
        return self._by_word[path]

    @cached_property
    def _files_naming(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path, summary in self._summaries.items():
            for word in _words(chain for chains in uses_in(summary).values() for chain in chains):
                found[word].append(path)
        return found

    def _is_foreign(self, path: str, holder: Chain) -> bool:
        """Return True for a module or something from outside, which is no object of the project."""
        if holder[0] == UNKNOWN:
            return False
        meanings = self._values.of(path, holder)
        return bool(meanings) and not any(symbol.path and symbol.name for symbol, _ in meanings)


def _words(chains: Iterable[Chain]) -> set[str]:
    return {last_word(step) for step in set().union(*chains) if not is_call(step)}
