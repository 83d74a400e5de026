"""How a wrapper passes a call on, in more detail than an annotation can say."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import zip_longest
from typing import NamedTuple

from paramspec_lint.model.types import ANY, Type

Key = str | None
"""None stands for any keyword."""


class Action(Enum):
    ASKS_FOR = auto()
    TAKES = auto()
    """May keep it from the function."""
    READS = auto()
    """Looks at its value, and so may convert it."""
    TESTS_FOR_NONE = auto()
    RENAMES = auto()
    """May give its value to the function as `target`."""
    MAY_SKIP = auto()
    """May answer without the function, and then needs none of its arguments."""
    MAY_SET = auto()
    SETS = auto()
    """The function always gets it by keyword, and so never by position."""
    ADDS = auto()
    """Always passes it beside the caller's keywords, which must not hold it too."""


class KeywordUse(NamedTuple):
    action: Action
    key: Key
    target: Key = None


class Passed(Enum):
    BY_POSITION = auto()
    EITHER_WAY = auto()
    BY_KEYWORD = auto()


@dataclass(frozen=True)
class Named:
    """One of the wrapper's own parameters."""

    name: str
    passed: Passed
    type: Type = ANY
    has_default: bool = False
    defaults_to_none: bool = False
    target: int | str | None = None
    """The position or keyword at which the function always gets it unchanged."""


@dataclass(frozen=True)
class Passing:
    named: tuple[Named, ...] = ()
    leading: int = 0
    """How many arguments the function gets before the caller's `*args`."""
    has_args: bool = True
    has_kwargs: bool = True
    """Whether further arguments of the caller reach the function."""
    keywords: frozenset[KeywordUse] = frozenset()

    def keys(self, *actions: Action) -> set[Key]:
        return {use.key for use in self.keywords if use.action in actions}


Layers = tuple[Passing, ...]
"""The wrappers around a function, from the inside out."""

ALWAYS = (Action.SETS, Action.ADDS)


def either(options: Iterable[Layers | None]) -> Layers | None:
    """What accepts every call that one of these does. None if that is not known."""
    joined, *others = options
    for other in others:
        if joined is None or other is None:
            return None
        joined = _either_stack(joined, other)
    return joined


def _either_stack(first: Layers, second: Layers) -> Layers | None:
    if first and second and first[-1] == second[-1]:
        # An outer wrapper that both share keeps the names of its parameters.
        inner = _either_stack(first[:-1], second[:-1])
        return None if inner is None else (*inner, first[-1])
    merged = [_either(*pair) for pair in zip_longest(first, second, fillvalue=Passing())]
    return tuple(filter(None, merged)) if all(merged) else None


def _either(first: Passing, second: Passing) -> Passing | None:
    if (first.has_args, first.has_kwargs) != (second.has_args, second.has_kwargs):
        return None
    if _shape(first) != _shape(second):
        first, second = _anonymous(first), _anonymous(second)
    if _shape(first) != _shape(second):
        return None
    named = tuple(
        one if one == other else replace(one, target=None, type=_common(one.type, other.type))
        for one, other in zip(first.named, second.named, strict=True)
    )
    sometimes = first.keywords ^ second.keywords
    return replace(
        first,
        named=named,
        keywords=frozenset({*(first.keywords & second.keywords), *map(_weakened, sometimes)}),
    )


def _shape(passing: Passing) -> tuple[object, ...]:
    leading = passing.leading if passing.has_args else None
    return leading, *((own.name, own.passed, own.has_default) for own in passing.named)


def _common(first: Type, second: Type) -> Type:
    return first if first == second else ANY


def _anonymous(passing: Passing) -> Passing:
    """The same without named parameters, if it only hands those on in their own places."""
    by_position = [own for own in passing.named if own.passed is not Passed.BY_KEYWORD]
    in_place = all(own.target == n and not own.has_default for n, own in enumerate(by_position))
    if not (passing.has_args and in_place and len(by_position) == passing.leading):
        return passing
    names = [own.name for own in passing.named[len(by_position) :]]
    taken = {KeywordUse(action, name) for name in names for action in (Action.TAKES, Action.READS)}
    return replace(passing, named=(), leading=0, keywords=passing.keywords | taken)


def _weakened(use: KeywordUse) -> KeywordUse:
    """As it is when it happens on some paths only."""
    return use._replace(action=Action.MAY_SET) if use.action in ALWAYS else use
