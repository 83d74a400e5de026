"""Find the functions that look like a recorded one, and note in its fingerprint which were there.

When a recorded function is deleted, an old twin of it must not pass for the same function, renamed
and stripped of its decorator.
"""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator
from itertools import islice

from paramspec_lint.baseline.fingerprints import Fingerprint, Words, digest, likeness
from paramspec_lint.baseline.observations import last_name
from paramspec_lint.baseline.source_files import SourceFile, WrittenFunction

_MOST_LISTED = 6
_MANY_HERE, _MANY_ELSEWHERE = "many", "elsewhere"
# A fixed number for each question keeps the search linear among thousands of twins.
_MOST_COMPARED = 10


class UnrecordedFunctions:
    """The functions that have no entry, by what they may share with one."""

    def __init__(self, files: Iterable[SourceFile], recorded: Container[tuple[str, str]]) -> None:
        self._sharing: dict[Hashable, dict[WrittenFunction, None]] = defaultdict(dict)
        for file in files:
            for name, namesakes in (file.functions or {}).items():
                if (file.name, name) not in recorded:
                    for function in namesakes:
                        self._add(function)

    def _add(self, function: WrittenFunction) -> None:
        for trait in _traits(function):
            self._sharing[trait][function] = None

    def remove(self, function: WrittenFunction) -> None:
        for trait in _traits(function):
            self._sharing[trait].pop(function, None)

    def named(self, name: str) -> list[WrittenFunction]:
        return self._first(("full name", name), ("name", last_name(name)))

    def decorated_in(self, file: str, decorators: Iterable[str]) -> list[WrittenFunction]:
        return self._first(*(("decorator", file, name) for name in sorted(decorators)))

    def identical(self, sample: Words, file: str) -> list[WrittenFunction]:
        return self._first((sample, file), sample)

    def similar(self, sample: Words, file: str) -> list[WrittenFunction]:
        """Return the identical ones, and those that share the rarest words of the body."""
        found = self.identical(sample, file)
        for place in (file, ""):
            shared = [(word, place) for word in sorted(sample.body) if self._sharing[word, place]]
            found += self._first(*sorted(shared, key=lambda each: len(self._sharing[each]))[:3])
        return found

    def _first(self, *traits: Hashable) -> list[WrittenFunction]:
        return [each for trait in traits for each in islice(self._sharing[trait], _MOST_COMPARED)]

    def fingerprint(self, function: WrittenFunction) -> Fingerprint:
        sample = function.words.sample()
        others = {*self.named(function.name), *self.similar(sample, function.file)}
        close = [
            other
            for other in others
            if other.is_assignment == function.is_assignment
            and likeness(sample, other.words).is_close
        ]
        here = {_mark(other) for other in close if other.file == function.file}
        elsewhere = set(map(_mark, close)) - here
        if len(here) > _MOST_LISTED:
            return Fingerprint(sample, (_MANY_HERE,))
        if len(elsewhere) > _MOST_LISTED:
            elsewhere = {_MANY_ELSEWHERE}
        return Fingerprint(sample, tuple(sorted(here | elsewhere)))


def _traits(function: WrittenFunction) -> Iterator[Hashable]:
    file, sample = function.file, function.words.sample()
    yield from (("full name", function.name), ("name", last_name(function.name)))
    yield from (sample, (sample, file))
    yield from (("decorator", file, name) for name in function.decorators)
    yield from ((word, place) for word in sample.body for place in (file, ""))


def was_there(fingerprint: Fingerprint, function: WrittenFunction) -> bool:
    """Return True if this very function stood beside the recorded one."""
    return bool(fingerprint.lookalikes) and _mark(function) in fingerprint.lookalikes


def may_have_been_there(fingerprint: Fingerprint, name: str, is_in_same_file: bool) -> bool:
    """Return True also if its file has moved since, or if there were too many to list."""
    marks = fingerprint.lookalikes
    if _MANY_HERE in marks or (_MANY_ELSEWHERE in marks and not is_in_same_file):
        return True
    return any(mark.startswith(digest(name)[:4]) for mark in marks)


def _mark(function: WrittenFunction) -> str:
    return digest(function.name)[:4] + digest(function.file)[:4]
