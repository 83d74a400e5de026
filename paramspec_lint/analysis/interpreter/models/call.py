"""One call of the standard library, as its model sees it."""

from collections.abc import Callable
from typing import NamedTuple

from paramspec_lint.analysis.interpreter.machine import Machine
from paramspec_lint.analysis.interpreter.values import Arguments, Place, Value


class Call(NamedTuple):
    machine: Machine
    name: str
    arguments: Arguments
    """A method's start with its object."""
    place: Place

    @property
    def values(self) -> list[Value]:
        return self.arguments.plain

    def named(self, keyword: str, position: int) -> Value | None:
        fields = self.arguments.keywords.fields
        return fields.get(keyword) or next(iter(self.values[position:]), None)


Model = Callable[[Call], Value | None]
"""None if the call is not one that the model knows."""
