"""A function that passes its `*args` or `**kwargs` on to a callee of its own choosing."""

from enum import Enum, auto
from typing import NamedTuple

from paramspec_lint.model.effects import Result
from paramspec_lint.model.passing import Named, Passed, Passing

# What the plugin asks about: a function, all its links, or an attribute that leads to a callee.
FORWARDING = "forwarding"
CHAIN = "chain"
STORES = "stores"
MOST_LINKS = 16
SELF_BY_HAND = Passing((Named("", Passed.BY_POSITION),))
"""Turns the signature of a bound method into that of `Class.method`."""


class Root(Enum):
    """Where a callee is looked up."""

    MODULE = auto()
    RECEIVER = auto()
    """`self` or `cls`."""
    SUPER = auto()
    PARAMETER = auto()


class Callee(NamedTuple):
    """A callee as it is written. What that means may depend on the class at the call."""

    root: Root
    names: tuple[str, ...]
    """What is looked up, in turn. After `super`, the class that it is given and the method."""
    is_given_the_receiver: bool = False
    """The call starts with `self`, as in `Base.__init__(self, **kwargs)`."""


class Forwarding(NamedTuple):
    """The first two are None if the arguments are passed on, but it is not proven how."""

    callee: Callee | None = None
    passing: Passing | None = None
    result: Result | None = None
    """None unless it is made from the callee's."""
