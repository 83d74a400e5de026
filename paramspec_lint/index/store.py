"""The summary of each file, made again only when the file has changed."""

import contextlib
import marshal
from collections.abc import Mapping
from typing import Any, NamedTuple, cast

from paramspec_lint.errors import SourceError
from paramspec_lint.index.summary import Summary, summarise
from paramspec_lint.source.disk import Stamp, digest, read_source, stamp_of
from paramspec_lint.source.ignores import MARKER
from paramspec_lint.source.outline import bodies_in
from paramspec_lint.source.parsing import parse, room_to_recurse
from paramspec_lint.source.text import SourceText


class Record(NamedTuple):
    stamp: Stamp = ()
    digest: str = ""
    packed: bytes = b""
    """The summary. Empty for a file that cannot be read or parsed, of which nothing is known."""
    has_ignores: bool = False
    bodies: bytes = b""
    """For `parse_outline`."""


def record_of(source: SourceText, stamp: Stamp = ()) -> Record:
    packed = bodies = b""
    with contextlib.suppress(SourceError), room_to_recurse():
        module = parse(source.text)
        packed = marshal.dumps(cast(Any, summarise(module)))
        bodies = marshal.dumps(bodies_in(module))
    return Record(stamp, digest(source.raw), packed, MARKER in source.text, bodies)


def read_record(path: str) -> Record:
    stamp = stamp_of(path)
    try:
        return record_of(SourceText.decode(read_source(path)), stamp)
    except SourceError:
        return Record()


class Store:
    def __init__(self, earlier: Mapping[str, Record]) -> None:
        self._earlier = earlier
        self.records: dict[str, Record] = {}
        """Those that are known to be up to date."""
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
            self._summaries[path] = marshal.loads(packed) if packed else None
        return self._summaries[path]

    def with_record(self, path: str, record: Record) -> "Store":
        other = Store(self._earlier)
        other.records = {**self.records, path: record}
        return other
