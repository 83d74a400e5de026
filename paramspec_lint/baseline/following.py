"""Follow recorded functions through renames and moves.

An entry is followed only when its function is gone, and to one function that has no entry. So a
copy of an accepted function is new. It is decided for the whole project from the text on disk,
so the answer does not depend on which files mypy is given, or finds in its cache.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from paramspec_lint.baseline.entries import Entry
from paramspec_lint.baseline.fingerprints import Likeness, likeness
from paramspec_lint.baseline.lookalikes import UnrecordedFunctions, may_have_been_there, was_there
from paramspec_lint.baseline.observations import ASSIGNED, last_name
from paramspec_lint.baseline.source_files import SourceFile, SourceFiles, WrittenFunction

_UNKNOWN = Likeness(0, 0, keeps_most=False, was_short=True)


class _Candidate(NamedTuple):
    """A function that may be the one that an entry is about."""

    number: int
    entry: Entry
    function: WrittenFunction
    is_decorated: bool
    """Whether it has the recorded decorators."""
    likeness: Likeness

    @property
    def has_same_name(self) -> bool:
        return last_name(self.function.name) == last_name(self.entry.function)

    @property
    def owners(self) -> tuple[str, str]:
        """The class or function around it, as recorded and as it is."""
        return self.entry.function.rpartition(".")[0], self.function.name.rpartition(".")[0]

    @property
    def is_same_kind(self) -> bool:
        return self.function.is_assignment == (self.entry.variant == ASSIGNED)

    @property
    def score(self) -> float:
        return self.likeness.signature + 2 * self.likeness.body + self.is_decorated / 2


def follow(entries: Sequence[Entry], files: SourceFiles) -> list[Entry]:
    """Return the entries in the same order, each under its function's present file and name."""
    search = _Search(entries, files)
    if search.lost:
        search.within_files()
    if search.lost:
        search.across_files()
    return search.entries


class _Search:
    def __init__(self, entries: Sequence[Entry], files: SourceFiles) -> None:
        self.entries, self._files = list(entries), files
        groups = defaultdict(list)
        for number, entry in enumerate(entries):
            groups[entry.subject].append(number)
        self._recorded = set(groups)
        self._recorded_files = {entry.file for entry in entries}
        self._renamed_decorators: dict[str, set[str]] = defaultdict(set)
        self._went_to: dict[str, set[str]] = defaultdict(set)
        """For each deleted file, the files in which its functions were found."""
        self._renamed_owners: set[tuple[str, str]] = set()
        self._taken: set[WrittenFunction] = set()
        self.lost = {number for group in groups.values() for number in self._lost_of(group)}

    def within_files(self) -> None:
        names = sorted({self.entries[number].file for number in self.lost})
        self._look_in(filter(None, map(self._files.get, names)))
        self._settle(self._identical, _is_plainly_renamed)

    def across_files(self) -> None:
        self._learn_renamed_decorators()
        self._look_in(self._possible_homes())
        self._settle(lambda entry: self._free.named(entry.function), self._is_plainly_moved)
        self._learn_renamed_decorators()
        self._settle(self._identical, _is_plainly_renamed)
        self._settle(self._anywhere, self._is_likely)

    def _lost_of(self, namesakes: list[int]) -> list[int]:
        """Return those of the entries with one file and name whose functions are gone."""
        first = self.entries[namesakes[0]]
        if first.variant in ("", ASSIGNED):
            namesakes = namesakes[:1]  # Any more are repeated lines, which must not accept a copy.
        if self._files.is_deleted(first.file):
            return namesakes
        file = self._files.get(first.file)
        if not file or file.plainly_has(first.function, len(namesakes), first.variant == ASSIGNED):
            return []
        if file.functions is None:
            return []

        def present(number: int) -> list[_Candidate]:
            found = (self._candidate(number, each) for each in file.named(first.function))
            return [each for each in found if each.is_same_kind or each.is_decorated]

        def best_score(number: int) -> float:
            return max((each.score for each in present(number)), default=0)

        missing = max(len(namesakes) - len(present(namesakes[0])), 0)
        return sorted(namesakes, key=best_score)[:missing]

    def _look_in(self, files: Iterable[SourceFile]) -> None:
        self._free = UnrecordedFunctions(files, self._recorded)
        for function in self._taken:
            self._free.remove(function)

    def _possible_homes(self) -> list[SourceFile]:
        """Pick the files worth parsing. All of them would slow mypy down after each deletion."""
        lost = [self.entries[number] for number in self.lost]
        names, left = {last_name(each.function) for each in lost}, {each.file for each in lost}
        erasers = self._decorators_of(each for each in lost if each.loses or each.variant)
        moved = self._decorators_of(each for each in lost if self._files.is_deleted(each.file))
        # Where a decorator's own name is gone too, the name of its module leads to its users.
        for name in {step.name for entry in lost for step in entry.steps if step.loses}:
            if not any(file.mentions(last_name(name)) for file in self._files.all):
                erasers.update(name.split(".")[-2:-1])

        def may_be_home(file: SourceFile) -> bool:
            if file.name in left or not names.isdisjoint(re.findall(r"def (\w+)", file.text)):
                return True
            if file.name not in self._recorded_files and any(map(file.mentions, moved)):
                return True
            return any(map(file.mentions, erasers))

        return list(filter(may_be_home, self._files.all))

    def _learn_renamed_decorators(self) -> None:
        """Learn from the functions that are in place, and bear another name than recorded."""
        wanted = self._decorators_of(self.entries[number] for number in self.lost)
        for entry in self.entries:
            file, recorded = self._files.get(entry.file), {last_name(s.name) for s in entry.steps}
            for name in recorded & wanted:
                if file and not file.mentions(name) and len(file.named(entry.function)) == 1:
                    [function] = file.named(entry.function)
                    self._renamed_decorators[name] |= function.decorators - recorded

    def _needed(self, entry: Entry) -> list[set[str]]:
        """For each decorator that changes the type, return the names that it may have."""
        names = (last_name(step.name) for step in entry.steps if step.changes_type)
        return [{name, *self._renamed_decorators[name]} for name in names]

    def _decorators_of(self, entries: Iterable[Entry]) -> set[str]:
        return {name for entry in entries for names in self._needed(entry) for name in names}

    def _identical(self, entry: Entry) -> list[WrittenFunction]:
        if entry.fingerprint is None:
            return []
        return self._free.identical(entry.fingerprint.sample, entry.file)

    def _anywhere(self, entry: Entry) -> list[WrittenFunction]:
        found = self._free.named(entry.function)
        for file in (entry.file, *sorted(self._went_to[entry.file])[:3]):
            found += self._free.decorated_in(file, self._decorators_of([entry]))
        if entry.fingerprint:
            found += self._free.similar(entry.fingerprint.sample, entry.file)
        return found

    def _candidate(self, number: int, function: WrittenFunction) -> _Candidate:
        entry, alike = self.entries[number], _UNKNOWN
        if entry.fingerprint:
            alike = likeness(entry.fingerprint.sample, function.words)
        is_decorated = all(names & function.decorators for names in self._needed(entry))
        return _Candidate(number, entry, function, is_decorated, alike)

    def _settle(
        self, find: Callable[[Entry], list[WrittenFunction]], fits: Callable[[_Candidate], bool]
    ) -> None:
        """Give lost entries to the functions that fit them, the best fit first."""

        def candidates(number: int) -> list[_Candidate]:
            entry = self.entries[number]
            found = (self._candidate(number, each) for each in dict.fromkeys(find(entry)))
            return [each for each in found if _may_be_new(each) and fits(each)]

        first_choices = [each for number in sorted(self.lost) for each in candidates(number)]
        self._move(first_choices)
        # Twins all ask for the same few functions, so those that got none ask again in turn.
        for number in sorted(self.lost & {each.number for each in first_choices}):
            self._move(candidates(number))

    def _move(self, candidates: list[_Candidate]) -> None:
        for candidate in sorted(candidates, key=_rank):
            number, entry, function, *_ = candidate
            if number in self.lost and function not in self._taken:
                self.lost.remove(number)
                self._taken.add(function)
                self._free.remove(function)
                self._renamed_owners.add(candidate.owners)
                self.entries[number] = replace(entry, file=function.file, function=function.name)
                if self._files.is_deleted(entry.file):
                    self._went_to[entry.file].add(function.file)

    def _is_plainly_moved(self, candidate: _Candidate) -> bool:
        _, entry, function, is_decorated, alike = candidate
        if entry.fingerprint:
            return is_decorated and alike.is_close
        is_in_place = function.file == entry.file or self._files.is_deleted(entry.file)
        return is_decorated and (is_in_place or function.name == entry.function)

    def _is_likely(self, candidate: _Candidate) -> bool:
        _, entry, function, is_decorated, alike = candidate
        same_file = function.file == entry.file or function.file in self._went_to[entry.file]
        same_name, same_full_name = candidate.has_same_name, function.name == entry.function
        old_owner, new_owner = candidate.owners
        is_related = same_name or old_owner == new_owner or candidate.owners in self._renamed_owners
        if entry.fingerprint is None:  # Format 1 has only names and decorators to go by.
            return same_file and is_related and (is_decorated or same_full_name)
        if not is_related and alike.was_short and alike.body < 0.7:
            return False
        if not is_decorated:
            # A wrong guess here would be an error about a decorator that nobody removed.
            if may_have_been_there(entry.fingerprint, function.name, same_file):
                return False
            if same_file and same_full_name:
                return True
            if alike.was_short and not same_name and self._is_decorated_otherwise(candidate):
                return False
            is_telling = alike.is_exact or not alike.was_short
            return alike.is_close and (same_file or same_name or is_telling)
        if same_file:
            return same_name or alike.is_plausible
        if alike.is_close or (same_full_name and max(alike.signature, alike.body) >= 0.5):
            return True
        is_new_file = function.file not in self._recorded_files
        may_be_its_file = is_new_file and self._files.is_deleted(entry.file)
        return alike.is_plausible and (same_name or may_be_its_file)

    def _is_decorated_otherwise(self, candidate: _Candidate) -> bool:
        """Return True if it has other decorators, and not because the recorded were renamed."""
        names = [last_name(step.name) for step in candidate.entry.steps]
        others, file = candidate.function.decorators, self._files.get(candidate.function.file)
        if candidate.entry.variant:  # An entry does not list `@overload`.
            others -= {"overload"}
        return bool(others and file and others.isdisjoint(names) and all(map(file.mentions, names)))


def _may_be_new(candidate: _Candidate) -> bool:
    fingerprint = candidate.entry.fingerprint
    is_old_twin = fingerprint and was_there(fingerprint, candidate.function)
    return candidate.is_same_kind and not is_old_twin


def _is_plainly_renamed(candidate: _Candidate) -> bool:
    return candidate.is_decorated and candidate.likeness.is_exact


def _rank(candidate: _Candidate) -> tuple[float, int, bool, int]:
    """Lower is better. Among equals, the nearest file wins, and then the first in it."""
    old, new = candidate.entry.file.split("/"), candidate.function.file.split("/")
    names = _name_likeness(candidate.entry.function, candidate.function.name)
    nearness = sum(old[: depth + 1] == new[: depth + 1] for depth in range(len(old)))
    return -candidate.score - names / 2, -nearness, old[-1] != new[-1], len(new)


def _name_likeness(old: str, new: str) -> float:
    """Return the share of the old name's words that the new one has."""
    words = set(re.split(r"[._]", old))
    return len(words.intersection(re.split(r"[._]", new))) / len(words)
