"""The attributes, keywords and arguments with which the project uses a function."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from paramspec_lint.index.chains import CALL, IMPORTED, UNKNOWN, Chain, is_call, last_word
from paramspec_lint.index.imports import Imports, Symbol
from paramspec_lint.index.store import Store
from paramspec_lint.index.summary import uses_in
from paramspec_lint.index.values import Meaning, Values


class Mention(NamedTuple):
    path: str
    rest: Chain
    """The attributes and calls that follow the function."""
    is_sure: bool = True
    """False for a method's name on an object whose class is not known."""


class Uses:
    def __init__(
        self, store: Store, imports: Imports, values: Values, files: Sequence[str]
    ) -> None:
        self._imports = imports
        self._values = values
        self._chains: dict[str, dict[str, list[Chain]]] = {}
        self._files: dict[str, list[str]] = defaultdict(list)
        self._aliases: dict[str, set[str]] = defaultdict(set)
        self._resolved: dict[tuple[str, bool], dict[Symbol | None, list[Mention]]] = {}
        for path in files:
            if summary := store.summary(path):
                self._chains[path] = uses_in(summary)
                for name in self._chains[path]:
                    self._files[name].append(path)
                for alias, name in summary["aliases"]:
                    self._aliases[name].add(alias)

    def of(self, function: Symbol, is_called: bool) -> list[Mention]:
        """Either those that a call follows, or those that an attribute follows.

        A method also has those of its name on an object whose class is not known.
        """
        holder, _, name = function.name.rpartition(".")
        is_method = bool(holder) and self._values.is_class(Symbol(function.path, holder))
        names = [name]
        for known in names:
            names += sorted(self._aliases[known].difference(names))
        found = [
            mention
            for known in names
            for mention in self._of_name(known, is_called).get(function, ())
        ]
        return found + self._of_name(name, is_called).get(None, []) if is_method else found

    def _of_name(self, name: str, is_called: bool) -> dict[Symbol | None, list[Mention]]:
        if (name, is_called) not in self._resolved:
            found = self._resolved[name, is_called] = defaultdict(list)
            for path in self._files.get(name, ()):
                for chain in self._chains[path][name]:
                    for symbol, rest in self._named_in(path, chain, name, is_called):
                        found[symbol].append(Mention(path, rest, is_sure=symbol is not None))
        return self._resolved[name, is_called]

    def _named_in(
        self, path: str, chain: Chain, name: str, is_called: bool
    ) -> Iterator[tuple[Symbol | None, Chain]]:
        for end, step in enumerate(chain[:-1], 1):
            if is_call(chain[end]) != is_called or chain[-1] == IMPORTED or last_word(step) != name:
                continue
            meanings = self._values.of(path, chain[:end])
            yield from ((symbol, (CALL,) * calls + chain[end:]) for symbol, calls in meanings)
            if not meanings and end > 1 and not self._is_known(path, chain[: end - 1]):
                yield None, chain[end:]

    def _is_known(self, path: str, holder: Chain) -> bool:
        """Whether this is a module or something from outside, and so no object of the project."""
        if holder[0] == UNKNOWN:
            return False
        meanings = self._values.of(path, holder)
        return bool(meanings) and all(_is_foreign(meaning) for meaning in meanings)

    def is_imported_from(self, symbol: Symbol) -> bool:
        return any(
            chain[0][0] == IMPORTED and self._imports.module(path, chain[0]) == Symbol(symbol.path)
            for path in self._files.get(symbol.name, ())
            for chain in self._chains[path][symbol.name]
        )


def _is_foreign(meaning: Meaning) -> bool:
    return not (meaning.symbol.path and meaning.symbol.name)
