"""Where the project names a definition, and what it does with it there."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from paramspec_lint.index.chains import (
    CALL,
    IMPORTED,
    UNKNOWN,
    Chain,
    is_call,
    last_word,
    without_calls,
)
from paramspec_lint.index.endings import uses_by_function
from paramspec_lint.index.graphs import grouped, reachable
from paramspec_lint.index.imports import Imports, Symbol
from paramspec_lint.index.store import Store
from paramspec_lint.index.summary import followed_word, telling_steps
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
    """The steps that follow the definition, and the mark for what becomes of the value."""
    earlier_calls: int
    """How many of the calls in `rest` were made elsewhere, for a variable that it names."""


class _Step(NamedTuple):
    """A place in a chain."""

    function: Symbol
    chain: Chain
    position: int


_BySymbol = dict[Symbol | None, list[Reference]]
"""Under None are the attributes of objects whose class is not known."""


class Uses:
    def __init__(
        self, store: Store, imports: Imports, values: Values, files: Sequence[str]
    ) -> None:
        self._store = store
        self._imports = imports
        self._values = values
        self._files = files
        self._followed = functools.cache(lambda word: self._resolved(self._followed_steps(word)))
        self._found: dict[str, _BySymbol] = defaultdict(lambda: defaultdict(list))
        self._files_naming = functools.cache(self._files_by_meaning)
        self._all_steps = functools.cache(self._parse_steps)
        self._named_in = functools.cache(
            lambda path, word: self._resolved(self._all_steps(path).get(word, ()))
        )

    def mentions(self, function: Symbol, is_called: bool) -> list[Mention]:
        """Return those that a call with keywords or a literal follows, or else an attribute."""
        following = CALL if is_called else "."
        return [
            Mention(reference.function.path, reference.rest, is_sure=key is not None)
            for word, key in self._spellings(function)
            for reference in self._followed(word + following).get(key, ())
        ]

    def references(self, symbol: Symbol) -> Iterator[Reference]:
        """Yield every one, some twice. A file that may have one is parsed when its turn comes."""
        is_local = "." in symbol.name and not self._is_member(symbol)
        for word, key in self._spellings(symbol):
            yield from self._named_in(symbol.path, word).get(key, ())
            if not (is_local and symbol.name.endswith(f".{word}")):
                yield from self._search(word, key)

    def _search(self, word: str, key: Symbol | None) -> Iterator[Reference]:
        for path in self._files_naming(word).get(key, ()):
            yield from self._named_in(path, word).get(key, ())
        yield from self._search_attributes(word, key)

    def _files_by_meaning(self, name: str) -> dict[Symbol | None, list[str]]:
        """What a bare name stands for in a file is known without parsing it."""
        paths = self._files_with_name.get(name, ())
        return grouped(
            (symbol, path) for path in paths for symbol, _ in self._values.of(path, (name,))
        )

    def _search_attributes(self, word: str, key: Symbol | None) -> Iterator[Reference]:
        """Go on where the last search for a word stopped, since namesakes can be many."""
        found, waiting = self._found[word], self._unsearched.get(word, [])
        yield from found[key]
        while waiting:
            in_file = self._named_in(waiting.pop(), word)
            for symbol, references in in_file.items():
                found[symbol] += references
            yield from in_file.get(key, ())

    def rebound_by(self, decorator: Symbol) -> Iterator[Symbol]:
        """Yield each global or member that is bound again, as in `name = decorator(name)`."""
        for path, alias in self._alias_places.get(decorator.name.rpartition(".")[2], ()):
            summary = self._store.known(path)
            for cls, names in {"": summary["globals"], **summary["members"]}.items():
                later = (chain for chain in names.get(alias, [])[1:] if is_call(chain[-1]))
                called = (m for chain in later for m in self._values.of(path, without_calls(chain)))
                if any(meaning.symbol == decorator for meaning in called):
                    yield Symbol(path, f"{cls}.{alias}".lstrip("."))

    def is_imported_from(self, symbol: Symbol) -> bool:
        return any(
            chain[0][0] == IMPORTED and self._imports.module(path, chain[0]) == Symbol(symbol.path)
            for (path, _), chain, _ in self._followed_steps(f"{symbol.name}.")
        )

    def has_word(self, path: str, word: str) -> bool:
        summary = self._store.known(path)
        return word in summary["names"].split() or word in summary["attributes"].split()

    def _is_member(self, symbol: Symbol) -> bool:
        return self._values.is_class(Symbol(symbol.path, symbol.name.rpartition(".")[0]))

    def _spellings(self, symbol: Symbol) -> Iterator[tuple[str, Symbol | None]]:
        """Yield each word that may name it, with the key to look for in a `_BySymbol`."""
        word = symbol.name.rpartition(".")[2] or self._imports.module_name(symbol.path)
        for alias in reachable(word, self._aliases):
            yield alias, symbol
        if self._is_member(symbol):
            yield word, None

    def _resolved(self, steps: Iterable[_Step]) -> _BySymbol:
        found: _BySymbol = {}
        for function, chain, position in steps:
            if chain[-1] == IMPORTED:
                continue
            named, rest = chain[: position + 1], chain[position + 1 :]
            meanings = self._values.of(function.path, named)
            for symbol, calls in meanings:
                reference = Reference(function, (CALL,) * calls + rest, calls)
                found.setdefault(symbol, []).append(reference)
            if not meanings and position and not self._is_foreign(function.path, named[:-1]):
                found.setdefault(None, []).append(Reference(function, rest, 0))
        return found

    def _followed_steps(self, word: str) -> Iterator[_Step]:
        for path in self._files_following.get(word, ()):
            for chain in sorted(set(self._store.known(path)["followed"][word])):
                positions = (n for n in telling_steps(chain) if followed_word(chain, n) == word)
                yield from (_Step(Symbol(path), chain, position) for position in positions)

    def _parse_steps(self, path: str) -> dict[str, list[_Step]]:
        return grouped(
            (last_word(step), _Step(Symbol(path, function), chain, position))
            for function, chains in uses_by_function(self._store.tree(path)).items()
            for chain in chains
            for position, step in enumerate(chain[:-1])
        )

    @cached_property
    def _alias_places(self) -> dict[str, list[tuple[str, str]]]:
        """The file and the name of each global or member that is made from a word."""
        pairs = {path: self._store.known(path)["aliases"] for path in self._files}
        return grouped((name, (path, alias)) for path in pairs for alias, name in pairs[path])

    def _aliases(self, word: str) -> list[str]:
        return [alias for _, alias in self._alias_places.get(word, ())]

    @cached_property
    def _files_following(self) -> dict[str, list[str]]:
        return self._files_by_word("followed_words")

    @cached_property
    def _files_with_name(self) -> dict[str, list[str]]:
        return self._files_by_word("names")

    @cached_property
    def _unsearched(self) -> dict[str, list[str]]:
        """The files that have each attribute, until `_search_attributes` takes them."""
        return self._files_by_word("attributes")

    def _files_by_word(
        self, part: Literal["followed_words", "names", "attributes"]
    ) -> dict[str, list[str]]:
        words = {path: self._store.known(path)[part] for path in self._files}
        return grouped((word, path) for path in words for word in words[path].split())

    def _is_foreign(self, path: str, holder: Chain) -> bool:
        """Return True for a module or something from outside, which is no object of the project."""
        if holder[0] == UNKNOWN:
            return False
        meanings = self._values.of(path, holder)
        return bool(meanings) and not any(symbol.path and symbol.name for symbol, _ in meanings)
