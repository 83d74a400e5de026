"""Recognise a function under another name, by a sample of the words in it.

A sample is the few words whose hashes come first, so an edit changes it only in proportion.
Layout, quotes and comments are no part of it.
"""

import functools
import keyword
import re
from dataclasses import dataclass
from typing import NamedTuple

from paramspec_lint.baseline.digests import digest

HASH_LENGTH = 3
_SAMPLE_SIZE = 10
_FEW_WORDS = 4
_WORD = re.compile(r"\w+|[-+*/%<>]")
_COMMENT = re.compile(r"(?<!\S)#.*")
_TOO_COMMON = frozenset({*keyword.kwlist, "self", "cls"}) - {"None", "True", "False"}

IndexKey = tuple[frozenset[str], str]


class Words(NamedTuple):
    """Hashes of words. Those of the signature do not count again in the body."""

    signature: frozenset[str]
    body: frozenset[str]

    def sample(self) -> "Words":
        return Words(*(frozenset(sorted(part)[:_SAMPLE_SIZE]) for part in self))

    def index_keys(self) -> list[IndexKey]:
        """Functions with one signature and much the same body are likely to share one of these."""
        signature = self.sample().signature
        return [(signature, word) for word in sorted(self.body)[:3] or [""]]


@dataclass(frozen=True)
class Fingerprint:
    sample: Words
    lookalikes: tuple[str, ...] = ()
    """Marks of the functions that could be taken for this one, and were there beside it."""


@dataclass(frozen=True)
class Likeness:
    """The shares of words that a recorded function and a present one have in common, 0 to 1."""

    signature: float
    body: float
    body_within: float
    """The share of the shorter body that is found in the longer."""
    was_short: bool
    is_short: bool

    @property
    def is_exact(self) -> bool:
        return self.signature == self.body == 1

    @property
    def is_close(self) -> bool:
        """Enough by itself to say that it is the same function."""
        if self.signature == 1:
            return self.body >= 0.5
        return self.body >= 0.7 and (self.signature >= 0.7 or not self.was_short)

    @property
    def is_plausible(self) -> bool:
        """Enough for one that took the other's place, under the same decorators."""
        if self.body >= 0.5 and (self.signature >= 0.5 or not self.was_short):
            return True
        related = self.body_within >= 1 / 3 or (self.was_short and self.is_short)
        return self.signature >= 0.7 and related


def words_of(name: str, signature: str, body: str) -> Words:
    # A rename also changes where a function names itself or its class.
    *owners, own = name.split(".")
    in_signature = _words(signature.replace("->", "")) - set(owners)
    in_body = _words(body) - in_signature - {*owners, own}
    return Words(frozenset(map(_hash, in_signature)), frozenset(map(_hash, in_body)))


def likeness(sample: Words, present: Words) -> Likeness:
    signature = _comparable(present.signature, sample.signature)
    body = _comparable(present.body, sample.body)
    return Likeness(
        signature=_share(sample.signature, signature),
        body=_share(sample.body, body),
        body_within=len(sample.body & body) / (min(len(sample.body), len(body)) or 1),
        was_short=len(sample.body) < _FEW_WORDS,
        is_short=len(present.body) < 2 * _FEW_WORDS,
    )


def _words(text: str) -> set[str]:
    return set(_WORD.findall(_COMMENT.sub("", text))) - _TOO_COMMON


@functools.lru_cache(maxsize=1 << 16)
def _hash(word: str) -> str:
    return digest(word)[:HASH_LENGTH]


def _comparable(words: frozenset[str], sample: frozenset[str]) -> frozenset[str]:
    """A full sample says nothing of the hashes after its last."""
    if len(sample) < _SAMPLE_SIZE:
        return words
    last = max(sample)
    return frozenset(word for word in words if word <= last)


def _share(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other)) if one or other else 1.0
