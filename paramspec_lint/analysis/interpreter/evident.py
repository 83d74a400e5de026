"""The type of a value, in terms of the stand-ins for the function's result."""

import ast

from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.interpreter import inlining
from paramspec_lint.analysis.interpreter.machine import Machine
from paramspec_lint.analysis.interpreter.values import (
    Argument,
    Atom,
    Cell,
    Constant,
    Foreign,
    Instance,
    Origin,
    Outcome,
    Passed,
    Place,
    Reference,
    Suspended,
    Test,
    Typed,
    Unknown,
    Value,
    constant,
    is_none,
    union,
    value_of,
)
from paramspec_lint.model import standard, types
from paramspec_lint.model.effects import Obstacle
from paramspec_lint.model.types import ANY, NEVER, NONE, Standard, Type, Variable

FIRST_ARGUMENT = Variable("S")
"""The wrapper's own first argument, as in `return self`."""
_MOST_NESTED = 3


class Typing:
    """Finds types, and remembers why a part of one is `Any`."""

    def __init__(self, machine: Machine, place: Place) -> None:
        self._machine, self._place = machine, place
        self._depth = 0
        self.obstacle: Obstacle | None = None
        self.outcomes: set[Outcome] = set()
        """The function's results that are handed on, with the tests that they passed."""

    def of(self, value: Value) -> Type:
        value = self._machine.force(value)
        if value.atoms and all(map(is_none, value.atoms)):
            return NONE
        found = types.union(self._of(atom) for atom in value.atoms)
        if len(types.members(found)) > 1 and _is_chosen_by_the_user(value):
            return self._as_the_user_chose(found, value)
        if any(atom.is_from_result for atom in value.each(Unknown)):
            return ANY
        return found

    def _as_the_user_chose(self, found: Type, value: Value) -> Type:
        """For some functions or calls one member is all that callers get, and they rely on it."""
        places = (s.place for s in value.sources if s.origin is Origin.TESTED_OPTION and s.place)
        test = min(places, key=lambda place: place.node.lineno, default=self._place)
        others = [member for member in types.members(found) if member != NONE]
        self._unknown(test, "chooses between results of different types")
        return types.union([*others, ANY]) if len(others) == 1 else ANY

    def _unknown(self, place: Place, phrase: str = "") -> Type:
        if not self._depth:  # For a part of a value, `Any` does little harm.
            self.obstacle = self.obstacle or place.obstacle(phrase or "has no evident type")
        return ANY

    def _of(self, atom: Atom) -> Type:
        match atom:
            case Outcome(stand_in, part):
                self.outcomes.add(atom)
                return NONE if part == (None, True) else stand_in
            case Constant(None, doubt=Place() as doubt):
                return self._unknown(doubt, "may or may not let it return None")
            case Constant(None):
                return NONE
            case Constant(_, kind) if f"builtins.{kind.__name__}" in standard.CALL_RESULTS:
                return Standard(kind.__name__)
            case Typed(term) if not types.arguments_of(term, types.SCHEDULED):
                return term
            # A class that can stand in a function's place may be about to become generic.
            case Instance(cls, _, term) if (
                term and not {"__call__", "__get__"} & cls.bindings.keys()
            ):
                return term
            case Test():
                return Standard("bool")
            case Foreign("builtins.NotImplemented"):
                return NEVER  # As in typeshed: the interpreter takes it, and callers never see it.
            case Argument(Passed.NAMED, name) if self._machine.log.is_first(name):
                return FIRST_ARGUMENT
            case Reference(address) if self._depth < _MOST_NESTED:
                return self._container(self._machine.cell(address))
            case Suspended():
                return self._started(atom)
            case Unknown(place, phrase=phrase):
                return self._unknown(place, phrase)
        return self._unknown(self._place)

    def _part(self, value: Value) -> Type:
        self._depth += 1
        try:
            found = self.of(value.present) if value.present.atoms else ANY
        finally:
            self._depth -= 1
        return types.absorbed(found)

    def _common(self, value: Value) -> Type:
        found = self._part(value)
        return found if len(types.members(found)) == 1 else ANY

    def _container(self, cell: Cell) -> Type:
        if cell.is_of_a_subclass:
            return self._unknown(self._place)
        if cell.kind == "dict":
            if cell.has_keywords:
                return types.generic("dict", Standard("str"), ANY)
            keys = union([*map(constant, cell.fields), cell.keys])
            values = union([*cell.fields.values(), cell.others])
            return types.generic("dict", self._common(keys), self._common(values))
        if cell.kind == "tuple" and cell.items and all(isinstance(i, Value) for i in cell.items):
            return types.generic("tuple", *(self._part(value_of(item)) for item in cell.items))
        items = self._common(union(map(value_of, cell.items)))
        if cell.kind == "tuple":
            return types.generic("tuple", items, types.ELLIPSIS)
        if cell.kind in ("list", "set", "frozenset"):
            return types.generic(cell.kind, items)
        return self._unknown(self._place)

    def _started(self, suspended: Suspended) -> Type:
        machine, function = self._machine, suspended.closure.scope
        found = inlining.resume(machine, suspended, may_never_end=True)
        if found is None:
            inlining.not_followed(machine, suspended.closure, suspended.arguments, suspended.place)
            return self._unknown(suspended.place)
        returned, yielded = found
        if not function.is_generator:
            return types.coroutine(self.of(returned))
        item = self.of(yielded) if yielded.atoms else ANY
        is_async = isinstance(function.node, ast.AsyncFunctionDef)
        if suspended.is_manager:
            return types.generic("AsyncContextManager" if is_async else "ContextManager", item)
        if is_async:
            return types.generic("AsyncGenerator", item, _sent_to(function))
        return types.generic(
            "Generator", item, _sent_to(function), ANY if function.return_values else NONE
        )


def _is_chosen_by_the_user(value: Value) -> bool:
    return any(
        found.origin is Origin.TESTED_OPTION
        or (found.about and found.about.passed is Passed.IN_KWARGS)
        for found in value.sources
    )


def _sent_to(generator: Scope) -> Type:
    """`yield from` hands on whatever is sent, and may be given something back."""
    listens = any(
        not isinstance(generator.parents[p], ast.Expr) for p in generator.nodes(ast.Yield)
    )
    return ANY if listens or generator.nodes(ast.YieldFrom) else NONE
