"""What an expression may be: a few atoms, and what the choice between them depends on."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum, auto
from typing import NamedTuple, TypeVar

from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.model import types
from paramspec_lint.model.effects import DEMANDS, Effect, Obstacle
from paramspec_lint.model.forms import Form
from paramspec_lint.model.passing import Action, KeywordUse
from paramspec_lint.model.types import Standard, Type, Variable
from paramspec_lint.source.text import Located

Address = Hashable
"""Where a cell was made, and through which calls."""
Frames = tuple[tuple[Scope, Address], ...]
"""The cells that hold the variables of the functions around some code."""


class Place(NamedTuple):
    node: Located
    scope: Scope

    def obstacle(self, phrase: str, certain: bool = False) -> Obstacle:
        return obstacle_at(self.node, self.scope, phrase, certain)

    def statement(self) -> Place:
        assert isinstance(self.node, ast.AST)
        return Place(self.scope.statement_of(self.node) or self.node, self.scope)


class Origin(IntEnum):
    SHAPE = auto()
    """Which arguments there are, their types, or whether they are None or empty."""
    OPTION = auto()
    """An argument of the decorator or its factory."""
    TESTED_OPTION = auto()
    FUNCTION = auto()
    RESULT = auto()
    RECORD = auto()
    """It was looked up in a cache that only valid calls fill."""
    HANDED = auto()
    """Code that cannot be read was given the caller's arguments as its own."""
    UNKNOWN_CALL = auto()
    """It is what such code returned, if it returns at all."""
    UNREAD = auto()
    """Code that exists, and was not read: it is not installed, or lies too deep."""


@dataclass(frozen=True, slots=True)
class Source:
    origin: Origin
    about: Argument | None = None
    place: Place | None = field(default=None, compare=False)


Sources = frozenset[Source]


class Fact(Enum):
    """What a test has shown on one path."""

    COROUTINE_FUNCTION = auto()
    GENERATOR_FUNCTION = auto()
    ASYNC_GENERATOR_FUNCTION = auto()
    PLAIN_FUNCTION = auto()
    OF_A_CLASS = auto()
    """The decorated object passed an `isinstance`."""
    NO_ARGS = auto()
    NO_KEYWORDS = auto()


@dataclass(frozen=True, slots=True)
class Atom:
    """One thing that a value may be."""


@dataclass(frozen=True, slots=True)
class Unknown(Atom):
    place: Place = field(compare=False)
    is_from_result: bool = False
    is_option: bool = False
    """Whoever applies the decorator chooses it."""
    phrase: str = field(default="", compare=False)
    """What to say of it, if more is known than that it is unknown."""


@dataclass(frozen=True, slots=True)
class Missing(Atom):
    """The variable, attribute or key may not be there."""


@dataclass(frozen=True, slots=True)
class Constant(Atom):
    value: Hashable
    kind: type
    """Tells `0` from `False`."""
    is_fixed: bool = True
    """False if other code can change it, so that it may name a keyword but decides no branch."""
    doubt: Place | None = field(default=None, compare=False)
    is_doubtful: bool = False
    """A None that may never get this far."""


@dataclass(frozen=True, slots=True)
class Typed(Atom):
    """Any value of a known type."""

    term: Type


@dataclass(frozen=True, slots=True)
class Setting(Atom):
    """An option in the function's place that is true, and neither callable nor a string."""


@dataclass(frozen=True, slots=True)
class Function(Atom):
    """The decorated function."""

    is_plain: bool = field(default=False, compare=False)
    """It is known to be a `def`, and no other callable."""


@dataclass(frozen=True, slots=True)
class Outcome(Atom):
    """What the function returned, or what awaiting, iterating or entering that gave."""

    stand_in: Variable
    part: tuple[Place | None, bool] | None = None
    """Only the results that passed, or failed, this `isinstance`. No place: a test for None."""


class Passed(Enum):
    NAMED = auto()
    """In a parameter of the wrapper's own."""
    IN_ARGS = auto()
    IN_KWARGS = auto()


@dataclass(frozen=True, slots=True)
class Argument(Atom):
    """One of the caller's arguments. Without a key, any one."""

    passed: Passed
    key: str | int | None = None


@dataclass(frozen=True, slots=True)
class Closure(Atom):
    scope: Scope
    frames: Frames = ()
    defaults: tuple[tuple[str, Value], ...] = ()
    guard: Fact | None = None
    """The kind of function for which it was chosen."""
    maker: Scope | None = None
    """The factory whose result it is."""


@dataclass(frozen=True, slots=True)
class Wrapped(Atom):
    """What other decorators made of a function. Only their effect is kept, so cost stays linear."""

    inner: Atom
    effect: Effect
    through: frozenset[Scope | str]
    """Those decorators or their factories. A standard one is given by its name."""


@dataclass(frozen=True, slots=True)
class Promised(Atom):
    """A decorator that is known by the annotations of its factory."""

    form: Form
    maker: Scope


@dataclass(frozen=True, slots=True)
class Partial(Atom):
    callee: Value
    arguments: Arguments
    place: Place = field(compare=False)
    is_method: bool = False


@dataclass(frozen=True, slots=True)
class Suspended(Atom):
    """A coroutine or a generator that has not started."""

    closure: Closure
    arguments: Arguments
    place: Place
    is_manager: bool = False
    """Its function is under `contextmanager`."""


@dataclass(frozen=True, slots=True)
class Class(Atom):
    scope: Scope
    may_be_a_subclass: bool = False


@dataclass(frozen=True, slots=True)
class Instance(Atom):
    cls: Scope
    address: Address | None = None
    """None if it was not seen being made, and may be of a subclass."""
    term: Type | None = field(default=None, compare=False)
    """Its type, unless the class is generic."""
    spelling: str | None = field(default=None, compare=False)
    """How the module being analysed names the class, if the call that made it is there."""


@dataclass(frozen=True, slots=True)
class Super(Atom):
    cls: Scope
    receiver: Value


@dataclass(frozen=True, slots=True)
class Foreign(Atom):
    """Something of the standard library, or of a package that is not installed."""

    name: str


@dataclass(frozen=True, slots=True)
class Object(Atom):
    """An instance of a standard class."""

    cls: str
    place: Place | None = None
    address: Address | None = None


@dataclass(frozen=True, slots=True)
class Reference(Atom):
    """A dict, list, tuple or set."""

    address: Address


@dataclass(frozen=True, slots=True)
class Owner(Atom):
    """The object on which a descriptor is looked up, or an attribute of that object."""

    is_itself: bool = True


@dataclass(frozen=True, slots=True)
class Method(Atom):
    """An attribute of a container, or of another standard object."""

    holder: Atom
    name: str


@dataclass(frozen=True, slots=True)
class View(Atom):
    """The `keys`, `values` or `items` of a dict."""

    address: Address
    name: str
    is_copy: bool = False
    """It is a list of them, which can be changed."""


@dataclass(frozen=True, slots=True)
class Entry(Atom):
    """Each name, or each value, in a loop over the caller's keywords."""

    address: Address
    is_key: bool


@dataclass(frozen=True, slots=True)
class Test(Atom):
    """A bool that tells whether a fact holds."""

    fact: Fact
    holds_if: bool = True


@dataclass(frozen=True, slots=True)
class Global(Atom):
    """A dotted name from outside the running functions. Resolving it may mean parsing a file."""

    name: str
    owner: Scope
    place: Place = field(compare=False)


@dataclass(frozen=True, slots=True)
class Lazy(Atom):
    """A call or an attribute that involves nothing tracked, and is worked out only if needed."""

    place: Place
    operand: Value
    step: Arguments | str


_A = TypeVar("_A", bound=Atom)


class Value(NamedTuple):
    atoms: tuple[Atom, ...] = ()
    sources: Sources = frozenset()

    def __or__(self, other: Value) -> Value:
        if self is other or other is NOTHING:
            return self
        if self is NOTHING:
            return other
        added = [atom for atom in other.atoms if atom not in self.atoms]
        if not added and other.sources <= self.sources:
            return self
        return Value(_whole_outcomes((*self.atoms, *added)), self.sources | other.sources)

    def depending_on(self, sources: Sources) -> Value:
        if sources <= self.sources:
            return self
        return Value(self.atoms, self.sources | sources)

    def with_atoms(self, atoms: Iterable[Atom]) -> Value:
        return Value(tuple(dict.fromkeys(atoms)), self.sources)

    def only(self, kind: type[_A]) -> _A | None:
        """The atom, if there is just one and it is of this kind."""
        if len(self.atoms) == 1 and isinstance(self.atoms[0], kind):
            return self.atoms[0]
        return None

    def each(self, kind: type[_A]) -> list[_A]:
        return [atom for atom in self.atoms if isinstance(atom, kind)]

    def without(self, kind: type[Atom]) -> Value:
        return self.with_atoms(atom for atom in self.atoms if not isinstance(atom, kind))

    def has(self, *origins: Origin) -> bool:
        return any(source.origin in origins for source in self.sources)

    @property
    def may_be_missing(self) -> bool:
        return Missing in map(type, self.atoms)

    @property
    def present(self) -> Value:
        if not self.may_be_missing:
            return self
        return self.without(Missing)


def _whole_outcomes(atoms: tuple[Atom, ...]) -> tuple[Atom, ...]:
    """The results that passed a test and those that failed it are all the results again."""
    for atom in atoms:
        if isinstance(atom, Outcome) and atom.part:
            whole, other = (
                Outcome(atom.stand_in),
                replace(atom, part=(atom.part[0], not atom.part[1])),
            )
            if whole in atoms or other in atoms:
                merged = (whole if each in (atom, other) else each for each in atoms)
                return _whole_outcomes(tuple(dict.fromkeys(merged)))
    return atoms


def of(*atoms: Atom) -> Value:
    return Value(atoms)


def union(values: Iterable[Value]) -> Value:
    found = NOTHING
    for value in values:
        found |= value
    return found


def constant(value: Hashable) -> Value:
    return of(Constant(value, type(value)))


def typed(name: str) -> Value:
    return of(Typed(Standard(name)))


def of_type(term: Type) -> Value:
    """Any value of a type, in which a stand-in is the function's result."""
    atoms: list[Atom] = []
    for member in types.members(term):
        if isinstance(member, Variable) and member in DEMANDS:
            atoms.append(Outcome(member))
        elif member == types.NONE:
            atoms += NONE.atoms
        elif member != types.NEVER:
            atoms.append(Typed(member))
    return of(*atoms)


def unknown(place: Place, sources: Sources = frozenset()) -> Value:
    return Value((Unknown(place, Source(Origin.RESULT) in sources),), sources)


def option(place: Place) -> Value:
    return Value((Unknown(place, is_option=True),), source(Origin.OPTION))


def source(origin: Origin, place: Place | None = None, about: Argument | None = None) -> Sources:
    return frozenset({Source(origin, about, place)})


def is_none(atom: Atom) -> bool:
    return isinstance(atom, Constant) and atom.value is None


def is_text(atom: Atom) -> bool:
    return atom == Typed(Standard("str")) or (isinstance(atom, Constant) and atom.kind is str)


def doubted(value: Value, place: Place) -> Value:
    """The value, with its None marked as one that may never get this far."""
    if NONE.atoms[0] not in value.atoms:
        return value
    doubtful = Constant(None, type(None), doubt=place, is_doubtful=True)
    return value.with_atoms(doubtful if is_none(atom) else atom for atom in value.atoms)


def holds(lazy: Lazy, kind: type[Atom]) -> bool:
    """Whether a lazy call is given an atom of this kind."""
    return isinstance(lazy.step, Arguments) and any(value.each(kind) for value in lazy.step.values)


def unwrapped(atom: Atom) -> Atom:
    return atom.inner if isinstance(atom, Wrapped) else atom


def is_the_function(value: Value) -> bool:
    """Whether a value is the decorated function, under other decorators or not."""
    return bool(value.atoms) and all(isinstance(unwrapped(a), Function) for a in value.atoms)


NOTHING = Value()
MISSING = of(Missing())
NONE = constant(None)
BOOL = typed("bool")
PLAIN_FUNCTION = of(Function(is_plain=True))


@dataclass(frozen=True, slots=True)
class Rest:
    """The caller's `*args`, from one position on."""

    start: int = 0


@dataclass(frozen=True, slots=True)
class Many:
    """Any number of items."""

    value: Value
    up_to: int | None = None
    """They are just the caller's `args[:up_to]`."""
    is_each_keyword: bool = False
    """There is one for each of the caller's keywords, and none is left out."""


Item = Value | Rest | Many


@dataclass(frozen=True, slots=True)
class Edit:
    use: KeywordUse
    place: Place | None = field(compare=False)
    is_certain: bool = True
    """False if it may only give another value to a keyword that the function has."""


class Cell(NamedTuple):
    """The contents of a container, an instance or a function's variables."""

    kind: str = "dict"
    items: tuple[Item, ...] = ()
    fields: Mapping[Hashable, Value] = {}
    """By constant key, attribute or variable."""
    keys: Value = NOTHING
    others: Value = NOTHING
    """The keys that are no constants, and what they hold."""
    sources: Sources = frozenset()
    has_keywords: bool = False
    """It holds the caller's keywords, but for `edits`."""
    edits: tuple[Edit, ...] = ()
    is_escaped: bool = False
    """Code that cannot be read may change it at any time."""
    is_many: bool = False
    """It stands for several objects, so a store replaces nothing."""
    is_of_a_subclass: bool = False
    """It only acts like its kind, as a `deque` or an `OrderedDict` does."""
    is_record: bool = True
    """It is filled only after the function has accepted a call, so a hit shows a valid one."""
    watched: frozenset[str] = frozenset()
    """The variables that an escaped closure uses."""
    is_given_away: bool = False
    """Unknown code has it, and the cell allows for whatever that may do."""
    exposed_at: Place | None = None
    """Where it was stored for others to find. It escapes once unknown code runs."""

    def __hash__(self) -> int:
        return hash((self.kind, self.items))

    def field(self, key: Hashable) -> Value:
        if key in self.fields:
            return self.fields[key]
        if self.has_keywords and isinstance(key, str):
            return of(Argument(Passed.IN_KWARGS, key), Missing())
        return MISSING

    def with_field(self, key: Hashable, value: Value) -> Cell:
        return self._replace(fields={**self.fields, key: value})

    def edited(self, *edits: Edit) -> Cell:
        return self._replace(edits=tuple(dict.fromkeys((*self.edits, *edits))))

    def edited_at_will(self, place: Place | None) -> Cell:
        actions = (Action.TAKES, Action.READS, Action.MAY_SET)
        return self.edited(*(Edit(KeywordUse(action, None), place, False) for action in actions))

    @property
    def contents(self) -> list[Value]:
        found = [*map(value_of, self.items), *self.fields.values()]
        if self.keys is not NOTHING or self.others is not NOTHING:
            found += self.keys, self.others
        return found


def value_of(item: Item) -> Value:
    match item:
        case Rest():
            return of(Argument(Passed.IN_ARGS))
        case Many(value):
            return value
    return item


class Arguments(NamedTuple):
    positional: tuple[Item, ...] = ()
    keywords: Cell = Cell()
    is_opaque: bool = False
    """The caller's own arguments follow, and have not met a signature yet."""

    @property
    def values(self) -> list[Value]:
        return [*map(value_of, self.positional), *self.keywords.contents]

    @property
    def plain(self) -> list[Value]:
        """The positional arguments up to the first whose position is not known."""
        found = []
        for item in self.positional:
            if not isinstance(item, Value):
                break
            found.append(item)
        return found

    @property
    def spreads_the_callers(self) -> bool:
        is_spread = any(isinstance(item, Rest) for item in self.positional)
        return self.is_opaque or is_spread or self.keywords.has_keywords

    def after(self, count: int) -> Arguments:
        return self._replace(positional=self.positional[count:])

    def behind(self, *first: Item) -> Arguments:
        return self._replace(positional=(*first, *self.positional))


def given(*values: Value) -> Arguments:
    return Arguments(values)


def any_arguments(place: Place) -> Arguments:
    anything = unknown(place)
    return Arguments((Many(anything),), Cell(keys=anything, others=anything))
