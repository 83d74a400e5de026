"""Remember what each decorator does, and tell mypy's cache when that has changed.

mypy rechecks a module when its key changes. The key stays the same until a conclusion that the
module has used comes out differently, so most edits to a decorator's file recheck nothing more.
"""

import contextlib
import gc
import glob
import json
import os
import pickle
import sqlite3
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from paramspec_lint import version
from paramspec_lint.plugin.notes import note
from paramspec_lint.plugin.restoring.file_states import FileStates, Overlay
from paramspec_lint.source.disk import digest

if TYPE_CHECKING:
    from paramspec_lint.model.effects import Effect
    from paramspec_lint.sites.excerpts import ExcerptReader

# In a database, since the workers of a parallel run all write to it.
_TABLES = """
PRAGMA synchronous = OFF;
PRAGMA journal_mode = MEMORY;
CREATE TABLE IF NOT EXISTS answers (question TEXT PRIMARY KEY, effect BLOB, grounds TEXT);
CREATE TABLE IF NOT EXISTS uses (question TEXT, module BLOB, PRIMARY KEY (question, module));
CREATE TABLE IF NOT EXISTS keys (module BLOB PRIMARY KEY, key TEXT);
"""
HOME = "_home_"
_EVERY_MODULE = b""
_PATIENCE_SECONDS = 600


class Question(NamedTuple):
    excerpt: str
    home: str
    """The file of the module that the excerpt imports as `HOME`, if it does."""
    roots: tuple[str, ...]
    """Where to look for modules, before mypy's search path."""


class Memory:
    def __init__(self, folder: str | None, search_path: Sequence[str], overlay: Overlay) -> None:
        """Without a folder, it lasts as long as the process."""
        self._search_path, self._overlay = search_path, overlay
        name = digest(ascii((version.__version__, _size_of_tool(), search_path)).encode())[:12]
        self._path = folder and os.path.join(folder, f"paramspec-lint.{name}.db")
        self._noted: set[tuple[Question, str]] = set()
        self.refresh()

    def refresh(self) -> None:
        """Look at the files again. Until then they are taken to stay as they were first seen."""
        self._states = FileStates(self._overlay)
        self._effects: dict[Question, Effect | None] = {}
        self._keys: dict[bytes, str] = {}
        vars(self).pop("_reader", None)

    def key_for(self, path: str) -> str:
        self._bring_up_to_date()
        return self._keys[_EVERY_MODULE] + self._keys.get(_name_of(path), "")

    def effect(self, question: Question, user: str) -> "Effect | None":
        """`user` is the path of the module whose types will rest on the answer."""
        self._bring_up_to_date()
        with self._database as database:
            if (question, user) not in self._noted:
                self._noted.add((question, user))
                use = json.dumps(question), _name_of(user)
                database.execute("INSERT OR IGNORE INTO uses VALUES (?, ?)", use)
        if question not in self._effects:
            self._effects[question] = self._answer(question)
        return self._effects[question]

    def _answer(self, question: Question) -> "Effect | None":
        with self._database as database:
            query = "SELECT effect FROM answers WHERE question = ?"
            rows = database.execute(query, (json.dumps(question),)).fetchall()
            return _unpickled(rows[0][0]) if rows else self._work_out(question)

    def _bring_up_to_date(self) -> None:
        """Ask again each question whose answer rests on a file that has changed."""
        if self._keys:
            return
        with self._database as database:
            database.execute("BEGIN IMMEDIATE")
            first = _EVERY_MODULE, _new_key()
            database.execute("INSERT OR IGNORE INTO keys VALUES (?, ?)", first)
            for text, before, grounds in database.execute("SELECT * FROM answers").fetchall():
                if not self._states.still_hold(grounds):
                    excerpt, home, roots = json.loads(text)
                    if self._work_out(Question(excerpt, home, tuple(roots))) != _unpickled(before):
                        users = "REPLACE INTO keys SELECT module, ? FROM uses WHERE question = ?"
                        database.execute(users, (_new_key(), text))
            self._keys = dict(database.execute("SELECT * FROM keys"))

    def _work_out(self, question: Question) -> "Effect | None":
        roots = (*question.roots, *self._search_path)
        with _without_collecting():
            found = self._reader.conclusion(question.excerpt, roots, {HOME: question.home})
        if found.fault:
            use = question.excerpt.partition("@")[2].splitlines()[0]
            note(f"@{use} was not restored: internal error ({found.fault}); please report this")
        grounds = self._states.grounds(found.read, found.sought)
        row = json.dumps(question), pickle.dumps(found.effect), grounds
        self._database.execute("REPLACE INTO answers VALUES (?, ?, ?)", row)
        return found.effect

    @cached_property
    def _database(self) -> sqlite3.Connection:
        # Older mypy puts no `.gitignore` in a cache folder that is there when the plugin is loaded.
        return _connect(self._path)

    @cached_property
    def _reader(self) -> "ExcerptReader":
        # A run in which no decorator has changed never loads the analysis.
        from paramspec_lint.sites.excerpts import ExcerptReader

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


def _size_of_tool() -> int:
    """Two installs from git can differ under one version number, and their times always do."""
    top = os.path.dirname(version.__file__)
    paths = glob.glob(os.path.join(glob.escape(top), "**", "*.py"), recursive=True)
    return sum(map(os.path.getsize, paths))


def _connect(path: str | None) -> sqlite3.Connection:
    """One that starts empty has new keys, so that mypy checks again all that rested on the last."""
    if path:
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            return _opened(path)
        except (OSError, sqlite3.Error):
            with contextlib.suppress(OSError):
                os.remove(path)
    return _opened(":memory:")


def _opened(path: str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=_PATIENCE_SECONDS)
    database.executescript(_TABLES)
    # One that can be read and not written is of no use.
    with database:
        database.execute("DELETE FROM keys WHERE key IS NULL")
    return database


def _unpickled(data: bytes) -> "Effect | None":
    effect: Effect | None = pickle.loads(data)
    return effect


def _name_of(path: str) -> bytes:
    return os.fsencode(os.path.abspath(path))


def _new_key() -> str:
    return os.urandom(8).hex()
