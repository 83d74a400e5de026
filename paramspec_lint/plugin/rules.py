"""Decide when each of the three errors is due, for the plugin, the baseline's hook and `diff`."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from paramspec_lint.baseline.decorator_patterns import DecoratorPatterns
from paramspec_lint.baseline.entries import Entry, Step, entry_for, notable_decorators
from paramspec_lint.baseline.observations import (
    DecoratorSource,
    DecoratorUse,
    Function,
    Loss,
    Origin,
    last_name,
)
from paramspec_lint.baseline.templates import from_template, to_template
from paramspec_lint.plugin import error_messages


class GuardRule(Enum):
    ERASES_TYPE = "decorator-erases-type"
    REMOVED = "decorator-removed"
    CHANGED_TYPE = "decorator-changed-type"


@dataclass(frozen=True)
class Violation:
    rule: GuardRule
    message: error_messages.Message


@dataclass(frozen=True)
class Rules:
    allowed: DecoratorPatterns
    is_fixable: Callable[[DecoratorSource], bool] = lambda source: False
    """Whether `paramspec-fix` would rewrite a decorator."""

    def judge(
        self, function: Function, recorded: Entry | None, neighbours: Sequence[Entry], was: str = ""
    ) -> list[Violation]:
        """`neighbours` are all entries of the file, and `was` is the former type if it is known."""
        if function.behind_overloads or _is_recorded_as_it_is(function, neighbours):
            return []
        if recorded is None:
            return list(self.erasures(function))
        erasures = list(self.erasures(function, accepted=recorded.loses))
        if not type_differs(function, recorded):
            return erasures
        is_explained = bool(erasures) and GuardRule.ERASES_TYPE.value not in function.silenced
        change = _change(function, recorded, was or recorded.former_type(function), is_explained)
        return [*erasures, *filter(None, [change])]

    def erasures(self, function: Function, accepted: Loss = Loss.NONE) -> Iterator[Violation]:
        is_silenced = GuardRule.ERASES_TYPE.value in function.silenced
        for use in reversed(function.decorators):
            loss = use.takes & function.declared & ~accepted
            is_standard = use.source.origin is Origin.STANDARD_LIBRARY
            if loss and not is_standard and not self.allowed.match(*use.names):
                is_fixable = not is_silenced and self.is_fixable(use.source)
                message = error_messages.erased(function, use, loss, is_fixable)
                yield Violation(GuardRule.ERASES_TYPE, message)


def _change(function: Function, recorded: Entry, was: str, is_explained: bool) -> Violation | None:
    """With `is_explained`, an erasure is reported that accounts for the new type."""
    changes = compare_stacks(recorded, function)
    removed = [step.name for step in changes.gone if step.changes_type]
    if not (removed or is_explained) and any(use.changes_type for use in changes.added):
        removed = [step.name for step in changes.gone]
    if removed:
        message = error_messages.removed(function, removed, changes.added, was)
        return Violation(GuardRule.REMOVED, message)
    if is_explained or changes.more_precise or _is_solved(recorded, function):
        return None
    if changes.reordered:
        message = error_messages.reordered(function, changes.reordered, was)
        return Violation(GuardRule.CHANGED_TYPE, message)
    if changes.redefined:
        message = error_messages.redefined(function, changes.redefined, was)
        return Violation(GuardRule.CHANGED_TYPE, message)
    return None


def type_differs(function: Function, recorded: Entry) -> bool:
    """Return True if the type changed by more than the function's own signature did."""
    template = _with_classes_renamed(recorded, function)
    return (
        to_template(function.after, function.signature) != template
        and from_template(template, function.signature) != function.after
    )


def _with_classes_renamed(recorded: Entry, function: Function) -> str:
    """A class that is gone from its module, where another took its place, was renamed."""
    template = recorded.template
    # Format 1 lists no classes, but a decorator may be one itself.
    for old in (*recorded.classes, *(step.name for step in recorded.steps)):
        module, _, name = old.rpartition(".")
        for new in function.classes:
            is_new = last_name(new.fullname) not in re.findall(r"\w+", template)
            if is_new and new.fullname.rpartition(".")[0] == module and name not in new.neighbours:
                template = re.sub(rf"\b{re.escape(name)}\b", last_name(new.fullname), template)
    return template


def _is_recorded_as_it_is(function: Function, neighbours: Sequence[Entry]) -> bool:
    """Twins cannot always be paired one to one, and a fresh baseline must silence them all."""
    if not function.definition.variant or function.is_assignment:
        return False
    current = entry_for(function, file="")
    namesakes = (entry for entry in neighbours if entry.function == function.name)
    return any(replace(entry, file="") == current for entry in namesakes)


def _is_solved(recorded: Entry, function: Function) -> bool:
    """A ParamSpec that was never solved let any arguments pass, so its mending is a gain."""
    was_open = re.match(r"\(\*args: \w+\.args, ", recorded.template)
    return bool(was_open) and function.after == function.before


@dataclass(frozen=True)
class StackChanges:
    """How a function's decorators differ from the recorded ones."""

    gone: list[Step]
    added: list[DecoratorUse]
    reordered: list[DecoratorUse]
    redefined: list[DecoratorUse]
    """Their own signatures changed."""
    more_precise: list[DecoratorUse]
    """They erase less than they did."""


def compare_stacks(recorded: Entry, function: Function) -> StackChanges:
    uses = notable_decorators(function)
    # `@cache` is still there when `restore-types` makes it keep the type.
    passed_over = {*function.ignored, *(use.name for use in function.decorators if use not in uses)}
    steps = [step for step in recorded.steps if step.name not in passed_over]
    places: dict[int, int] = {}  # From the index of a step to the index of its use.
    for is_same in (_is_unchanged, _has_same_name, _is_renamed):
        for old, step in enumerate(steps):
            for new, use in enumerate(uses):
                if old not in places and new not in places.values() and is_same(step, use):
                    places[old] = new
    order = [places[old] for old in sorted(places)]
    kept = [(steps[old], uses[places[old]]) for old in sorted(places)]
    return StackChanges(
        gone=[step for old, step in enumerate(steps) if old not in places],
        added=[use for new, use in enumerate(uses) if new not in order],
        reordered=[uses[now] for was, now in zip(order, sorted(order), strict=True) if was != now],
        redefined=[use for step, use in kept if step.signature != use.signature],
        more_precise=[use for step, use in kept if _is_more_precise(step, use)],
    )


def _is_unchanged(step: Step, use: DecoratorUse) -> bool:
    return (step.name, step.signature) == (use.name, use.signature)


def _has_same_name(step: Step, use: DecoratorUse) -> bool:
    return step.name == use.name


def _is_renamed(step: Step, use: DecoratorUse) -> bool:
    return bool(step.signature) and step.signature == use.signature


def _is_more_precise(step: Step, use: DecoratorUse) -> bool:
    regained, newly_lost = step.loses & ~use.loses, use.loses & ~step.loses
    return bool(regained) and not newly_lost and step.signature != use.signature
