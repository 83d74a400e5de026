"""Types as terms, apart from how a file spells them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(frozen=True)
class Standard:
    """A builtin, a name from `typing`, or a full name. `[]` is a parameter list, `|` a union."""

    name: str
    args: tuple[Type, ...] = ()
    written: Written | None = field(default=None, compare=False)
    """How the author spelled it, if it is theirs."""


@dataclass(frozen=True)
class Local(Standard):
    """A generic class that the rewrite makes."""

    is_defined: bool = True
    """False within its own body."""


@dataclass(frozen=True)
class Written:
    """Any other type, known only by its text."""

    text: str
    names: frozenset[str] = field(default=frozenset(), compare=False)
    """The names that the text looks up."""
    variables: tuple[Variable, ...] = field(default=(), compare=False)
    lazy: bool = field(default=False, compare=False)
    """It has never been evaluated, and may fail if it is."""
    portable: bool = field(default=True, compare=False)
    """It means the same anywhere in the module being analysed."""
    meaning: Standard | None = None
    """The class by its full name."""


@dataclass(frozen=True)
class Variable:
    """A type variable: the author's own, or one that the rewrite has yet to name."""

    name: str
    is_param_spec: bool = False
    bound: Type | None = None
    covariant: bool = False
    declared: bool = False


Type = Standard | Written | Variable

ANY = Standard("Any")
OBJECT = Standard("object")
NONE = Standard("None")
NEVER = Standard("NoReturn")
ELLIPSIS = Standard("...")
FUNCTION_TYPE = Standard("types.FunctionType")
COROUTINE_TYPE = "types.CoroutineType"
P = Variable("P", is_param_spec=True)
R = Variable("R")
SCHEDULED = "scheduled"
"""What `ensure_future` gives: a Task for a coroutine, but a Future for a Future."""
AWAITABLES = ("Awaitable", "Coroutine", "asyncio.Future", "asyncio.Task")
# Generics that carry one value of interest: where it stands, and the family they belong to.
_CARRIERS = {
    "Awaitable": (0, "await"),
    "Coroutine": (2, "await"),
    "asyncio.Future": (0, "await"),
    "asyncio.Task": (0, "await"),
    SCHEDULED: (0, "await"),
    "concurrent.futures.Future": (0, "wait"),
    "Iterable": (0, "iterate"),
    "Iterator": (0, "iterate"),
    "Generator": (0, "iterate"),
    "AsyncIterable": (0, "async iterate"),
    "AsyncIterator": (0, "async iterate"),
    "AsyncGenerator": (0, "async iterate"),
    "ContextManager": (0, "enter"),
    "AsyncContextManager": (0, "async enter"),
}


class Carried(NamedTuple):
    value: Type
    family: str


def carried(term: Type) -> Carried | None:
    """What awaiting, iterating or entering a value of this type gives."""
    if isinstance(term, Standard) and term.name in _CARRIERS:
        index, family = _CARRIERS[term.name]
        return Carried(term.args[index], family)
    return None


def carrying(term: Type, value: Type) -> Type:
    assert isinstance(term, Standard)
    index, _ = _CARRIERS[term.name]
    return Standard(term.name, (*term.args[:index], value, *term.args[index + 1 :]))


def generic(name: str, *args: Type) -> Standard:
    return Standard(name, args)


def function(parameters: Type, result: Type) -> Standard:
    return generic("Callable", parameters, result)


ANY_FUNCTION = function(ELLIPSIS, ANY)


def decorator(takes: Type, gives: Type) -> Standard:
    return function(generic("[]", takes), gives)


def coroutine(result: Type) -> Standard:
    return generic("Coroutine", ANY, ANY, result)


def concatenate(leading: tuple[Type, ...], rest: Type) -> Type:
    return generic("Concatenate", *leading, rest) if leading else rest


def split_parameters(parameters: Type) -> tuple[tuple[Type, ...], Type]:
    """The reverse of `concatenate`."""
    if isinstance(parameters, Standard) and parameters.name == "Concatenate":
        return parameters.args[:-1], parameters.args[-1]
    return (), parameters


def arguments_of(term: Type | None, *names: str) -> tuple[Type, ...]:
    """The arguments of a term that has one of these names; otherwise none."""
    return term.args if isinstance(term, Standard) and term.name in names else ()


def members(term: Type) -> tuple[Type, ...]:
    return arguments_of(term, "|") or (term,)


def union(terms: Iterable[Type]) -> Type:
    flat = dict.fromkeys(member for term in terms for member in members(term) if member != NEVER)
    # Checkers still hold each use of `R | Any` to `R`.
    if ANY in flat and not any(isinstance(member, Variable) for member in flat):
        return ANY
    ordered = sorted(flat, key=lambda m: (m == NONE, m == ANY, not isinstance(m, Variable)))
    return generic("|", *ordered) if len(ordered) > 1 else ordered[0] if ordered else NEVER


def absorbed(term: Type) -> Type:
    """The term with plain `Any` for each union that holds it."""
    if not isinstance(term, Standard) or ANY not in parts(term):
        return term
    if term.name == "|" and ANY in term.args:
        return ANY
    return Standard(term.name, tuple(map(absorbed, term.args)))


def parts(term: Type) -> Iterator[Type]:
    yield term
    if isinstance(term, Written):
        yield from term.variables
    elif isinstance(term, Standard):
        for argument in term.args:
            yield from parts(argument)


def variables(*terms: Type) -> list[Variable]:
    found = (part for term in terms for part in parts(term) if isinstance(part, Variable))
    return list(dict.fromkeys(found))


def substitute(term: Type, values: Mapping[Variable, Type]) -> Type:
    if isinstance(term, Variable):
        return values.get(term, term)
    if not any(variable in values for variable in variables(term)):
        return term
    if isinstance(term, Written):
        return ANY
    args = tuple(substitute(argument, values) for argument in term.args)
    return union(args) if term.name == "|" else Standard(term.name, args)


def is_portable(term: Type) -> bool:
    if isinstance(term, Standard):
        return bool(term.written and term.written.portable) or all(map(is_portable, term.args))
    return not isinstance(term, Written) or term.portable


def portable_part(term: Type) -> Type:
    """The term with `Any` for whatever cannot be named in the module being analysed."""
    if is_portable(term):
        return term
    if not isinstance(term, Standard):
        return ANY
    args = tuple(map(portable_part, term.args))
    return union(args) if term.name == "|" else Standard(term.name, args)


def is_loose(term: Type | None) -> bool:
    """Whether an annotation says nothing of a value."""
    return term in (None, ANY, OBJECT)
