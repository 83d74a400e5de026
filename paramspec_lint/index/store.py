"""The summary of each file, made again only when the file has changed."""

import ast
import contextlib
import marshal
from collections.abc import Mapping
from typing import Any, NamedTuple, cast

from paramspec_lint.errors import SourceError
from paramspec_lint.index.summary import Summary, summarise
from paramspec_lint.source.disk import Stamp, digest, read_source, stamp_of
from paramspec_lint.source.ignores import MARKER
from paramspec_lint.source.parsing import parse, room_to_recurse
from paramspec_lint.source.text import SourceText

_EMPTY = summarise(ast.Module([], []))


class Record(NamedTuple):
    stamp: Stamp = ()
    digest: str = ""
    packed: bytes = b""
    """The summary. Empty for a file that cannot be read or parsed, of which nothing is known."""
    has_ignores: bool = False


def record_of(source: SourceText, stamp: Stamp = ()) -> Record:
    packed = b""
    with contextlib.suppress(SourceError), room_to_recurse():
        parts: Mapping[str, Any] = summarise(parse(source.text))
        packed = marshal.dumps({name: marshal.dumps(part) for name, part in parts.items()})
    return Record(stamp, digest(source.raw), packed, MARKER in source.text)


def read_record(path: str) -> Record:
    stamp = stamp_of(path)
    try:
        return record_of(SourceText.decode(read_source(path)), stamp)
    except SourceError:
        return Record()


class _Parts(dict[str, Any]):
    """A summary whose parts are unpacked when they are first read, as most never are."""

    def __init__(self, packed: bytes) -> None:
        self._packed = marshal.loads(packed)

    def __missing__(self, name: str) -> Any:
        return self.setdefault(name, marshal.loads(self._packed[name]))

    def __bool__(self) -> bool:
        return True


class Store:
    def __init__(self, earlier: Mapping[str, Record]) -> None:
        self._earlier = earlier
        self.records: dict[str, Record] = {}
        """Those that are known to be up to date."""
        self._unsaved: dict[str, SourceText] = {}
        self._summaries: dict[str, Summary | None] = {}

    def is_current(self, path: str) -> bool:
        """Whether there is a record that fits the file, without parsing it."""
        if path in self.records:
            return True
        earlier = self._earlier.get(path)
        if earlier is None:
            return False
        stamp = stamp_of(path)
        if not stamp or stamp != earlier.stamp:
            try:
                if digest(read_source(path)) != earlier.digest:
                    return False
            except SourceError:
                return False
            earlier = earlier._replace(stamp=stamp)
        self.records[path] = earlier
        return True

    def record(self, path: str) -> Record:
        if not self.is_current(path):
            self.records[path] = read_record(path)
        return self.records[path]

    def summary(self, path: str) -> Summary | None:
        if path not in self._summaries:
            packed = self.record(path).packed
            self._summaries[path] = cast(Summary, _Parts(packed)) if packed else None
        return self._summaries[path]

    def known(self, path: str) -> Summary:
        """Return the summary, which is empty for a broken file and for what has no file."""
        return (self.summary(path) if path else None) or _EMPTY

    def tree(self, path: str) -> ast.Module:
        """Parse a file again. A broken one, whose parser may have crashed, counts as empty."""
        with contextlib.suppress(SourceError):
            if self.record(path).packed:
                return parse((self._unsaved.get(path) or SourceText.decode(read_source(path))).text)
        return ast.Module([], [])

    def with_source(self, path: str, source: SourceText) -> "Store":
        other = Store(self._earlier)
        other.records = {**self.records, path: record_of(source)}
        other._unsaved[path] = source
        return other
