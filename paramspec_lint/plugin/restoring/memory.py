"""Remember what the analysis has answered, and tell mypy's cache when that has changed.

mypy rechecks a module when its key changes. The key stays the same until an answer that the module
has used comes out differently, so most edits to a decorator's file recheck nothing more. Each
module has a cache file of its own, so the workers of a parallel run need no lock.
"""

import contextlib
import gc
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from paramspec_lint.plugin.notes import note
from paramspec_lint.plugin.restoring.file_states import FileStates, Grounds, Overlay
from paramspec_lint.project import cache
from paramspec_lint.source.disk import digest

if TYPE_CHECKING:
    from paramspec_lint.analysis.excerpts import ExcerptReader

HOME = "_home_"


class Question(NamedTuple):
    subject: str
    """An excerpt that uses a decorator or, with a topic, a qualified name in `home`."""
    home: str
    """The file of the module that an excerpt imports as `HOME`, if it does."""
    roots: tuple[str, ...]
    """Where to look for modules, before mypy's search path."""
    topic: str = ""


@dataclass(frozen=True)
class _Answer:
    encoded: Any
    grounds: Grounds

    @cached_property
    def value(self) -> Any:
        return cache.decode(self.encoded)


class _Record(NamedTuple):
    """What the types of one module rest on."""

    key: str
    """Empty if there is no record, so that mypy rechecks a module whose record was lost."""
    answers: dict[Question, _Answer]


class Memory:
    def __init__(
        self, mypy_cache: str, search_path: Sequence[str], read_overlay: Callable[[], Overlay]
    ) -> None:
        # Nothing can be saved under the null device, which is how mypy's cache is turned off.
        self._folder = os.path.join(mypy_cache, "paramspec-lint")
        self._search_path, self._read_overlay = search_path, read_overlay
        self._records: dict[str, _Record] = {}
        self.refresh()

    def refresh(self) -> None:
        """Look at the files again. Until then they are taken to stay as they were first seen."""
        self._overlay = self._read_overlay()
        self._states = FileStates(self._overlay)
        self._answers: dict[Question, _Answer] = {}
        self._current: set[str] = set()
        vars(self).pop("_reader", None)

    def key_for(self, path: str) -> str:
        return f"restored {self._record(path).key}"

    def enrol(self, path: str) -> None:
        """Give a module its key now, since mypy may write that down before it checks any body."""
        if not self._record(path).key:
            self._keep(path, _Record(_new_key(), {}))

    def answer(self, question: Question, user: str) -> Any:
        """`user` is the path of the module whose types will rest on the answer."""
        self.enrol(user)
        key, answers = self._record(user)
        if question not in answers:
            self._keep(user, _Record(key, {**answers, question: self._answer(question)}))
        return self._answers[question].value

    def _record(self, path: str) -> _Record:
        path = os.path.abspath(path)
        if path not in self._records:
            key, rows = cache.load(self._folder, self._file_name(path)) or ("", [])
            self._records[path] = _Record(key, {Question(*q): _Answer(*a) for q, a in rows})
        if path not in self._current:
            self._current.add(path)
            self._bring_up_to_date(path)
        return self._records[path]

    def _bring_up_to_date(self, path: str) -> None:
        key, old = self._records[path]
        new = {question: self._answer(question, answer) for question, answer in old.items()}
        if new == old:
            return
        if any(old[question].value != new[question].value for question in old):
            key = _new_key()
        self._keep(path, _Record(key, new))

    def _keep(self, path: str, record: _Record) -> None:
        path = os.path.abspath(path)
        self._records[path] = record
        rows = [(tuple(q), (a.encoded, a.grounds)) for q, a in record.answers.items()]
        cache.save(self._folder, self._file_name(path), (record.key, rows))

    def _file_name(self, path: str) -> str:
        return digest(ascii((path, self._search_path)).encode())

    def _answer(self, question: Question, earlier: _Answer | None = None) -> _Answer:
        if question in self._answers:
            return self._answers[question]
        if earlier and self._states.grounds(*earlier.grounds) == earlier.grounds:
            return self._answers.setdefault(question, earlier)
        return self._answers.setdefault(question, self._work_out(question))

    def _work_out(self, question: Question) -> _Answer:
        subject, home, own_roots, topic = question
        roots = (*own_roots, *self._search_path)
        with _without_collecting():
            if topic:
                found = self._reader.about_a_name(topic, subject, home, roots)
            else:
                found = self._reader.about_a_decorator(subject, roots, {HOME: home})
        if found.fault:
            use = subject[max(subject.find("@"), 0) :].splitlines()[0]
            note(f"{use} was not restored: internal error ({found.fault}); please report this")
        return _Answer(cache.encode(found.answer), self._states.grounds(found.read, found.sought))

    @cached_property
    def _reader(self) -> "ExcerptReader":
        # A run in which no answer has changed never loads the analysis.
        from paramspec_lint.analysis.excerpts import ExcerptReader

        return ExcerptReader(self._overlay)


@contextlib.contextmanager
def _without_collecting() -> Iterator[None]:
    """Syntax trees are many objects that all stay, so the garbage collector is spared them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        # As mypy does with its own: this moves them to the oldest generation without a search.
        gc.freeze()
        gc.unfreeze()
        if was_enabled:
            gc.enable()


def _new_key() -> str:
    return os.urandom(8).hex()
