"""Follow recorded functions through renames and moves.

An entry is followed only when its function is gone, and to one function that has no entry. So a
copy of an accepted function is new. It is decided for the whole project from the text on disk,
so the answer does not depend on which files mypy is given, or finds in its cache.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple, TypeVar

from paramspec_lint.baseline.entries import Entry
from paramspec_lint.baseline.fingerprints import Likeness, likeness
from paramspec_lint.baseline.lookalikes import may_have_been_there, was_there
from paramspec_lint.baseline.observations import last_name
from paramspec_lint.baseline.project_text import Located, ProjectText, functions_in
from paramspec_lint.baseline.scanning import ScannedFile, ScannedFunction

_Key = TypeVar("_Key")


class _Candidate(NamedTuple):
    """A function that may be the one that an entry is about."""

    entry: Entry
    file: str
    function: ScannedFunction
    decorated: bool
    """Whether it has the recorded decorators."""
    likeness: Likeness | None
    """None for an entry of format 1, which has no fingerprint."""

    @property
    def same_name(self) -> bool:
        return last_name(self.function.name) == last_name(self.entry.function)


def follow(entries: Sequence[Entry], project: ProjectText) -> list[Entry]:
    """The entries in the same order, each under its function's present file and name."""
    return follow_in(entries, project.file, project.files)


def follow_in(
    entries: Sequence[Entry],
    file: Callable[[str], ScannedFile | None],
    all_files: Callable[[], Mapping[str, ScannedFile]],
) -> list[Entry]:
    search = _Search(entries, file)
    if search.lost:
        left = {entries[index].file for index in search.lost}
        search.within_files({name: found for name in sorted(left) if (found := file(name))})
    if search.lost:
        search.across_files(all_files())
    return search.entries


class _Search:
    def __init__(self, entries: Sequence[Entry], file: Callable[[str], ScannedFile | None]) -> None:
        self.entries = list(entries)
        self._file = file
        groups = defaultdict(list)
        for index, entry in enumerate(entries):
            groups[entry.file, entry.function].append(index)
        self._recorded = set(groups)
        self._recorded_files = {name for name, _ in groups}
        self._new_names: dict[str, set[str]] = defaultdict(set)
        self.lost = [index for group in groups.values() for index in self._lost_of(group)]
        self._taken: set[ScannedFunction] = set()
        self._went_to: dict[str, set[str]] = defaultdict(set)

    def within_files(self, files: Mapping[str, ScannedFile]) -> None:
        by_file = _grouped(self._free(files), lambda file, function: [file])
        self._settle(lambda entry: by_file[entry.file], _is_plainly_renamed)

    def across_files(self, files: Mapping[str, ScannedFile]) -> None:
        self._learn_renamed_decorators()
        free = self._free(files)
        by_name = _grouped(free, lambda file, function: [last_name(function.name)])
        # This leaves few entries for the wider search, even when a whole package has moved.
        self._settle(lambda entry: by_name[last_name(entry.function)], self._is_plainly_moved)
        if not self.lost:
            return
        self._learn_renamed_decorators()
        free = self._free(files)
        by_file = _grouped(free, lambda file, function: [file])
        decorated = [each for each in free if each[1].decorators]
        by_decorator = _grouped(decorated, lambda file, function: function.decorator_names)
        homes = self._possible_homes(files)
        by_words = _grouped(
            (each for each in free if each[0] in homes),
            lambda file, function: function.words.index_keys(),
        )

        def everywhere(entry: Entry) -> Iterator[Located]:
            yield from by_name[last_name(entry.function)]
            for name in (entry.file, *self._went_to[entry.file]):
                yield from by_file[name]
            for names in self._needed(entry)[:1]:
                for name in sorted(names):
                    yield from by_decorator[name]
            for key in entry.fingerprint.sample.index_keys() if entry.fingerprint else ():
                yield from by_words[key]

        self._settle(everywhere, self._is_likely)

    def _possible_homes(self, files: Mapping[str, ScannedFile]) -> set[str]:
        """Where to look for a function under another name and without its decorators.

        Reading every function of the project would slow mypy down after each deletion.
        """
        lost = [self.entries[index] for index in self.lost]
        erasers = {last_name(step.name) for entry in lost for step in entry.steps if step.loses}
        names = erasers.union(*(self._new_names[name] for name in erasers))
        homes = {name for name, file in files.items() if any(map(file.mentions, names))}
        if any(self._file(entry.file) is None for entry in lost):
            homes |= files.keys() - self._recorded_files
        return homes

    def _learn_renamed_decorators(self) -> None:
        """From the functions that are in place, and bear another name than the recorded one."""
        for entry in self.entries:
            file = self._file(entry.file)
            functions = file.functions.get(entry.function, []) if file else []
            if len(functions) == 1:
                recorded = {last_name(step.name) for step in entry.steps}
                for name in recorded - functions[0].decorator_names:
                    self._new_names[name] |= functions[0].decorator_names - recorded

    def _needed(self, entry: Entry) -> list[set[str]]:
        """For each decorator that changes the type, the names that it may have."""
        names = (last_name(step.name) for step in entry.steps if step.changes_type)
        return [{name, *self._new_names[name]} for name in names]

    def _candidate(self, entry: Entry, file: str, function: ScannedFunction) -> _Candidate:
        decorated = all(names & function.decorator_names for names in self._needed(entry))
        alike = likeness(entry.fingerprint.sample, function.words) if entry.fingerprint else None
        return _Candidate(entry, file, function, decorated, alike)

    def _lost_of(self, namesakes: list[int]) -> list[int]:
        """Those of the entries with one file and name whose functions are gone."""
        first = self.entries[namesakes[0]]
        file = self._file(first.file)
        functions = file.functions.get(first.function, []) if file else []
        if not first.variant:  # Any more are repeated lines, which must not accept a copy.
            return [] if functions else namesakes[:1]
        if len(functions) >= len(namesakes):
            return []

        def best_likeness(index: int) -> float:
            candidates = (
                self._candidate(self.entries[index], first.file, each) for each in functions
            )
            return max(map(_score, candidates), default=0)

        return sorted(namesakes, key=best_likeness)[: len(namesakes) - len(functions)]

    def _free(self, files: Mapping[str, ScannedFile]) -> list[Located]:
        return [
            (file, function)
            for file, function in functions_in(files)
            if (file, function.name) not in self._recorded and function not in self._taken
        ]

    def _settle(
        self, places: Callable[[Entry], Iterable[Located]], fits: Callable[[_Candidate], bool]
    ) -> None:
        """Give lost entries to the functions that fit them, the best fit first."""
        found = []
        for index in self.lost:
            entry = self.entries[index]
            for file, function in dict.fromkeys(places(entry)):
                if entry.fingerprint and was_there(entry.fingerprint, file, function.name):
                    continue
                if fits(candidate := self._candidate(entry, file, function)):
                    found.append((index, candidate))
        lost = set(self.lost)
        for index, (entry, file, function, *_) in sorted(found, key=lambda each: _rank(each[1])):
            if index in lost and function not in self._taken:
                lost.remove(index)
                self._taken.add(function)
                self.entries[index] = replace(entry, file=file, function=function.name)
                if self._file(entry.file) is None:
                    self._went_to[entry.file].add(file)
        self.lost = sorted(lost)

    def _is_plainly_moved(self, candidate: _Candidate) -> bool:
        if not candidate.decorated:
            return False
        if candidate.likeness:
            return candidate.likeness.is_close
        entry = candidate.entry
        in_place = candidate.file == entry.file or self._file(entry.file) is None
        return in_place or candidate.function.name == entry.function

    def _is_likely(self, candidate: _Candidate) -> bool:
        entry, file, function, decorated, alike = candidate
        same_file = file == entry.file or file in self._went_to[entry.file]
        file_is_gone = self._file(entry.file) is None
        same_full_name = function.name == entry.function
        if not (alike and entry.fingerprint):
            return same_file and (decorated or same_full_name)
        if not decorated:
            # A wrong guess here would be an error about a decorator that nobody removed.
            if may_have_been_there(entry.fingerprint, function.name, same_file):
                return False
            if same_file and same_full_name:
                return True
            if alike.was_short and not candidate.same_name and _is_decorated_otherwise(candidate):
                return False
            is_telling = alike.is_exact or not alike.was_short
            return alike.is_close and (same_file or candidate.same_name or is_telling)
        if same_file:
            return candidate.same_name or alike.is_plausible
        if same_full_name and max(alike.signature, alike.body) >= 0.5:
            return True
        may_be_its_file = file_is_gone and file not in self._recorded_files
        return alike.is_close or (alike.is_plausible and (candidate.same_name or may_be_its_file))


def _is_plainly_renamed(candidate: _Candidate) -> bool:
    return candidate.decorated and bool(candidate.likeness and candidate.likeness.is_exact)


def _is_decorated_otherwise(candidate: _Candidate) -> bool:
    """Whether it has other decorators, and not because the recorded ones were renamed."""
    function, names = candidate.function, [last_name(step.name) for step in candidate.entry.steps]
    # An entry does not list `@overload`, but has a variant.
    others = function.decorator_names - ({"overload"} if candidate.entry.variant else set())
    if not others or not others.isdisjoint(names):
        return False
    return all(map(function.file.mentions, names))


def _score(candidate: _Candidate) -> float:
    alike = candidate.likeness
    return (alike.signature + 2 * alike.body if alike else 0) + candidate.decorated / 2


def _rank(candidate: _Candidate) -> tuple[float, int, bool, int]:
    """Lower is better. Among equals, the nearest file wins, and then the first in it."""
    old, new = candidate.entry.file.split("/"), candidate.file.split("/")
    names = _name_likeness(candidate.entry.function, candidate.function.name)
    nearness = sum(old[: depth + 1] == new[: depth + 1] for depth in range(len(old)))
    return -_score(candidate) - names / 2, -nearness, old[-1] != new[-1], len(new)


def _name_likeness(old: str, new: str) -> float:
    """Part by part, so that of two copies a function and those inside it choose the same one."""
    pairs = zip_longest(reversed(old.split(".")), reversed(new.split(".")), fillvalue="")
    ratios = [SequenceMatcher(None, *pair).ratio() for pair in pairs]
    # Any two names share a letter or two.
    return sum(ratio for ratio in ratios if ratio >= 0.5) / len(ratios)


def _grouped(
    functions: Iterable[Located], keys: Callable[[str, ScannedFunction], Iterable[_Key]]
) -> dict[_Key, list[Located]]:
    groups: dict[_Key, list[Located]] = defaultdict(list)
    for located in functions:
        for key in keys(*located):
            groups[key].append(located)
    return groups
