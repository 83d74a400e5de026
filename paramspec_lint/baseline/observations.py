"""A function and its decorators, as mypy sees them."""

from dataclasses import dataclass
from enum import Enum, Flag

from paramspec_lint.baseline.templates import SignatureText

ASSIGNED = "="
"""The variant of `name = decorator(function)`."""


class Loss(Flag):
    """The halves of a signature that callers can no longer see."""

    NONE = 0
    PARAMETERS = 1
    RESULT = 2
    BOTH = 3


class Origin(Enum):
    PROJECT = "project"
    INSTALLED = "installed"
    STANDARD_LIBRARY = "standard library"
    UNRESOLVED = "unresolved"
    """Imported from a module that mypy did not find, or that has no types."""


class Declaration(Enum):
    """What gives a decorator its type, and so where that type can be mended."""

    DEFINITION = "a `def` or a `class`"
    REWRAPPED = "a `def` that another decorator turns into something else"
    VARIABLE = "an assignment or a parameter"
    UNKNOWN = "an attribute of something whose type mypy does not know"


@dataclass(frozen=True)
class DecoratorSource:
    """Where a decorator is defined. For `@app.route(...)` that is the method `route`."""

    fullname: str
    origin: Origin
    path: str | None = None
    line: int | None = None
    """The line of its `def`, `class` or assignment. Known for the project's own decorators."""
    declaration: Declaration = Declaration.DEFINITION


@dataclass(frozen=True)
class DecoratorUse:
    """One `@` line, or one call that applies a decorator."""

    name: str
    """The dotted name with imports resolved, such as `shop.web.app.route`."""
    written: str
    imported_as: str
    """The dotted name by way of the module that it was imported from."""
    source: DecoratorSource
    changes_type: bool
    loses: Loss
    """What it would take from a fully annotated function, whatever the decorators below did."""
    takes: Loss
    """What this function still had below this decorator, and lacks from here to its callers."""
    signature: str
    """A digest of the decorator's own type. Empty where a change of it would say nothing."""

    @property
    def names(self) -> tuple[str, ...]:
        """All that a setting may call it."""
        return self.name, self.written, self.imported_as, self.source.fullname


@dataclass(frozen=True)
class Definition:
    """What tells one `def` from the others in its file, without types."""

    name: str
    """Qualified within the module: `Class.method`, `outer.inner`."""
    variant: str
    """`ASSIGNED`, or a digest of the signature as written if the name has more than one `def`."""
    decorators: tuple[str, ...]
    line: int
    column: int
    """Counts from 1."""


@dataclass(frozen=True)
class OwnClass:
    """A class of the project."""

    fullname: str
    neighbours: frozenset[str]
    """All the names in its module."""


@dataclass(frozen=True)
class Function:
    path: str
    definition: Definition
    decorators: tuple[DecoratorUse, ...]
    """From the top down."""
    ignored: tuple[str, ...]
    """The names of those that `ignore-decorators` leaves out."""
    signature: SignatureText
    after: str
    """The type that callers see."""
    classes: tuple[OwnClass, ...]
    """Those that the decorators brought into that type."""
    lost: Loss
    """What callers cannot see, be it only the names of unannotated parameters."""
    declared: Loss
    """The halves that are annotated with something other than `Any`."""
    annotated: bool
    checked: bool
    """False inside an unannotated function whose body mypy does not check."""
    behind_overloads: bool
    """The implementation of overloads. Callers never see its type, so nothing is lost."""
    silenced: frozenset[str]
    """The plugin's error codes that a comment or mypy's configuration turns off here."""
    has_unimported_type: bool
    """Its type or a decorator's rests on an import that mypy could not follow."""
    is_restorable: bool = False
    """Nothing would be lost with `restore-types`, which is off. Only `report` asks."""
    forwards: bool = False
    """It passes untyped `*args` or `**kwargs` on. Only `report` asks."""
    regains_parameters: bool = False
    """With `restore-types`, its callers see what is left of its callee's."""

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def line(self) -> int:
        return self.definition.line

    @property
    def before(self) -> str:
        """The type without decorators."""
        return self.signature.text

    @property
    def is_assignment(self) -> bool:
        return self.definition.variant == ASSIGNED


@dataclass(frozen=True)
class SurveyedModule:
    path: str
    name: str
    functions: tuple[Function, ...]
    """Decorated or not, in the order of the file."""
    skipped: tuple[Definition, ...]
    """Those that could not be judged, as in another platform's code, which mypy skips."""
    reported: bool
    """False if mypy is told to keep quiet about this module."""


def last_name(dotted: str) -> str:
    return dotted.rpartition(".")[2]
