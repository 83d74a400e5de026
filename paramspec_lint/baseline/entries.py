"""What the baseline remembers of one function, and which function an entry is about."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from paramspec_lint.baseline.decorator_patterns import DecoratorPatterns
from paramspec_lint.baseline.fingerprints import Fingerprint, digest
from paramspec_lint.baseline.observations import (
    ASSIGNED,
    DecoratorUse,
    Definition,
    Function,
    Loss,
    Origin,
    last_name,
)
from paramspec_lint.baseline.templates import from_template, to_template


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
    # These only help to follow renames and to word errors, so they may be out of date.
    classes: tuple[str, ...] = field(default=(), compare=False)
    """The project's classes that the template names."""
    fingerprint: Fingerprint | None = field(default=None, compare=False)
    signature: str = field(default="", compare=False)
    """A digest of the function's own signature, if the template refers to that."""

    @property
    def subject(self) -> tuple[str, str]:
        return self.file, self.function

    @property
    def loses(self) -> Loss:
        """The erasure that this entry accepts."""
        accepted = Loss.NONE
        for step in self.steps:
            accepted |= step.loses
        return accepted

    def former_type(self, function: Function) -> str:
        """Return the recorded type, with its placeholders unless they still mean the same."""
        if self.signature == digest(function.before):
            return from_template(self.template, function.signature)
        return self.template


def entry_for(function: Function, file: str) -> Entry:
    template = to_template(function.after, function.signature)
    return Entry(
        file=file,
        function=function.name,
        variant=function.definition.variant,
        steps=tuple(map(_step_for, notable_decorators(function))),
        template=template,
        classes=tuple(each.fullname for each in function.classes),
        signature="" if template == function.after else digest(function.before),
    )


def _step_for(use: DecoratorUse) -> Step:
    if use.source.origin is Origin.STANDARD_LIBRARY:
        # What it erases is never reported, and varies with mypy's stubs.
        return Step(use.name, use.changes_type, Loss.NONE)
    return Step(use.name, use.changes_type, use.loses, use.signature)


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


def without_ignored(entries: Iterable[Entry], ignored: DecoratorPatterns) -> list[Entry]:
    """Return the entries as they would be if the ignored decorators had never been recorded."""
    kept = []
    for entry in entries:
        steps = tuple(step for step in entry.steps if not ignored.match(step.name))
        if steps == entry.steps:
            kept.append(entry)
        elif any(step.changes_type for step in steps):
            kept.append(replace(entry, steps=steps))
    return kept


def by_file(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    files = defaultdict(list)
    for entry in entries:
        files[entry.file].append(entry)
    return dict(files)


def pair(entries: Iterable[Entry], definitions: Iterable[Definition]) -> dict[Definition, Entry]:
    """Find which of a file's functions each entry is about.

    Overloads, branches of an `if` and runs of `def _` share a name. They are told apart by
    signature and decorators, never by position, so that any of them can come, go or move.
    """
    # The longest stack chooses first, since a shorter one would also fit its function.
    waiting = sorted(entries, key=lambda entry: -len(entry.steps))
    free: dict[str, list[Definition]] = defaultdict(list)
    for definition in definitions:
        free[definition.name].append(definition)
    pairs = {}
    for fits in (_is_untouched, _has_same_signature, _is_still_decorated):
        unpaired = []
        for entry in waiting:
            candidates = free[entry.function]
            if found := next((each for each in candidates if fits(entry, each)), None):
                candidates.remove(found)
                pairs[found] = entry
            else:
                unpaired.append(entry)
        waiting = unpaired
    return pairs


def _is_untouched(entry: Entry, definition: Definition) -> bool:
    return _has_same_signature(entry, definition) and _is_still_decorated(entry, definition)


def _has_same_signature(entry: Entry, definition: Definition) -> bool:
    return entry.variant.strip(ASSIGNED) == definition.variant.strip(ASSIGNED)


def _is_still_decorated(entry: Entry, definition: Definition) -> bool:
    # In code that mypy skips, names are known only as they are written.
    present = {last_name(name) for name in definition.decorators}
    return all(last_name(step.name) in present for step in entry.steps)
