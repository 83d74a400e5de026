"""Recognise a function under another name, by a sample of the words in it.

A sample is the few words whose hashes come first, so an edit changes it only in proportion.
Layout, quotes and comments are no part of it.
"""

import functools
import hashlib
import keyword
import re
import string
from dataclasses import dataclass
from typing import NamedTuple

HASH_LENGTH = 3
_SAMPLE_SIZE = 10
_FEW_WORDS = 5
_WORD = re.compile(r"\w+|[-+*/%<>]")
_COMMENT = re.compile(r"(?<!\S)#.*")
_TOO_COMMON = frozenset({*keyword.kwlist, "self", "cls"}) - {"None", "True", "False"}


class Words(NamedTuple):
    """Hashes of words. Those of the signature do not count again in the body."""

    signature: frozenset[str]
    body: frozenset[str]

    def sample(self) -> "Words":
        return Words(*(frozenset(sorted(part)[:_SAMPLE_SIZE]) for part in self))


@dataclass(frozen=True)
class Fingerprint:
    sample: Words
    lookalikes: tuple[str, ...] = ()
    """Marks of the functions that could be taken for this one, and were there beside it."""


class Likeness(NamedTuple):
    """The shares of words that a recorded function and a present one have in common, 0 to 1."""

    signature: float
    body: float
    keeps_most: bool
    """Whether the body still has more than half of its recorded words."""
    was_short: bool

    @property
    def is_exact(self) -> bool:
        return self.signature == self.body == 1

    @property
    def is_close(self) -> bool:
        """Whether the words alone say that it is the same function."""
        if self.signature == 1:
            return self.is_plausible and self.body >= 0.5
        return self.body >= 0.7 and (self.signature >= 0.7 or not self.was_short)

    @property
    def is_plausible(self) -> bool:
        """Whether it is the same function, given that it took the other's place and decorators."""
        if self.body >= 0.5 and not self.was_short:
            return True
        # Many short bodies have one signature and a word in common.
        return self.signature >= 0.5 and self.keeps_most and self.body >= 0.3


def digest(text: str) -> str:
    """Return eight letters that are the same on every machine. Digits would read as lines."""
    hashed = hashlib.sha256(text.encode("utf-8", "backslashreplace")).digest()
    return "".join(string.ascii_lowercase[byte % 26] for byte in hashed[:8])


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
        keeps_most=sample.body == body or 2 * len(sample.body & body) > len(sample.body),
        was_short=len(sample.body) < _FEW_WORDS,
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
    if one == other:
        return 1
    return 2 * len(one & other) / (len(one) + len(other))
