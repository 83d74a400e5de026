"""Note which other functions look like a recorded one.

When a recorded function is deleted, an old twin of it must not pass for the same function, renamed
and stripped of its decorator.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping

from paramspec_lint.baseline.digests import digest
from paramspec_lint.baseline.fingerprints import Fingerprint, IndexKey, Words, likeness
from paramspec_lint.baseline.observations import last_name
from paramspec_lint.baseline.project_text import Located, functions_in
from paramspec_lint.baseline.scanning import ScannedFile, ScannedFunction

_MOST_LISTED = 6
_MANY_HERE, _MANY_ELSEWHERE = "many", "elsewhere"


class Fingerprinter:
    def __init__(
        self, files: Mapping[str, ScannedFile], recorded: Collection[tuple[str, str]]
    ) -> None:
        """`recorded` holds the file and the name of each function that has an entry."""
        self._by_file: dict[str, list[Located]] = defaultdict(list)
        self._by_name: dict[str, list[Located]] = defaultdict(list)
        self._by_words: dict[IndexKey, list[Located]] = defaultdict(list)
        for located in functions_in(files):
            file, function = located
            if (file, function.name) not in recorded:
                self._by_file[file].append(located)
                self._by_name[last_name(function.name)].append(located)
                for key in function.words.index_keys():
                    self._by_words[key].append(located)

    def fingerprint(self, file: str, function: ScannedFunction) -> Fingerprint:
        sample = function.words.sample()
        here = _marks(sample, self._by_file[file])
        if len(here) > _MOST_LISTED:
            return Fingerprint(sample, (_MANY_HERE,))
        others = [*self._by_name[last_name(function.name)]]
        others += (each for key in sample.index_keys() for each in self._by_words[key])
        elsewhere = _marks(sample, [each for each in others if each[0] != file])
        if len(elsewhere) > _MOST_LISTED:
            elsewhere = {_MANY_ELSEWHERE}
        return Fingerprint(sample, tuple(sorted(here | elsewhere)))


def was_there(fingerprint: Fingerprint, file: str, name: str) -> bool:
    """Whether this very function stood beside the recorded one."""
    return bool(fingerprint.lookalikes) and _mark(file, name) in fingerprint.lookalikes


def may_have_been_there(fingerprint: Fingerprint, name: str, same_file: bool) -> bool:
    """Also true if its file has moved since, or if there were too many to list."""
    marks = fingerprint.lookalikes
    if _MANY_HERE in marks or (_MANY_ELSEWHERE in marks and not same_file):
        return True
    return any(mark.startswith(digest(name)[:4]) for mark in marks)


def _marks(sample: Words, functions: list[Located]) -> set[str]:
    marks: set[str] = set()
    for file, function in functions:
        if len(marks) <= _MOST_LISTED and likeness(sample, function.words).is_close:
            marks.add(_mark(file, function.name))
    return marks


def _mark(file: str, name: str) -> str:
    return digest(name)[:4] + digest(file)[:4]
