"""What the baseline remembers of one function."""

from dataclasses import dataclass, field

from paramspec_lint.baseline.fingerprints import Fingerprint
from paramspec_lint.baseline.observations import DecoratorUse, Function, Loss, Origin
from paramspec_lint.baseline.templates import to_template


@dataclass(frozen=True)
class Step:
    """One decorator of the stack."""

    name: str
    changes_type: bool
    loses: Loss
    signature: str = ""


@dataclass(frozen=True)
class Entry:
    file: str
    """Relative to the baseline's folder, with forward slashes."""
    function: str
    variant: str
    steps: tuple[Step, ...]
    """From the top down."""
    template: str
    # These two only help to follow renames, so an entry is not out of date when they are.
    classes: tuple[str, ...] = field(default=(), compare=False)
    """The project's classes that the template names."""
    fingerprint: Fingerprint | None = field(default=None, compare=False)

    @property
    def loses(self) -> Loss:
        """The erasure that this entry accepts."""
        accepted = Loss.NONE
        for step in self.steps:
            accepted |= step.loses
        return accepted


def entry_for(function: Function, file: str) -> Entry:
    return Entry(
        file=file,
        function=function.name,
        variant=function.definition.variant,
        steps=tuple(step_for(use) for use in notable_decorators(function)),
        template=to_template(function.after, function.signature),
        classes=tuple(each.fullname for each in function.classes),
    )


def step_for(use: DecoratorUse) -> Step:
    # What the standard library erases is never reported, and varies with mypy's stubs.
    loses = Loss.NONE if use.source.origin is Origin.STANDARD_LIBRARY else use.loses
    return Step(use.name, use.changes_type, loses, use.signature)


def notable_decorators(function: Function) -> list[DecoratorUse]:
    """All but the likes of `@override`, whose names differ from one Python to the next."""
    return [
        use
        for use in function.decorators
        if use.changes_type or use.source.origin is not Origin.STANDARD_LIBRARY
    ]


def belongs_in_baseline(function: Function) -> bool:
    if function.behind_overloads or not any(use.changes_type for use in function.decorators):
        return False
    # `(*args, **kwargs)` reads the same once erased, and must stay accepted when it is annotated.
    erased_unseen = not function.annotated and any(use.loses for use in function.decorators)
    return function.after != function.before or erased_unseen
