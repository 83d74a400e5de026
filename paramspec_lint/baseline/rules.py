"""The three rules, shared by the plugin and `paramspec-lint diff`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from paramspec_lint.baseline import messages
from paramspec_lint.baseline.allowed import AllowedDecorators
from paramspec_lint.baseline.entries import Entry, entry_for
from paramspec_lint.baseline.observations import Function, Loss, Origin, last_name
from paramspec_lint.baseline.stack_changes import StackChanges, compare_stacks
from paramspec_lint.baseline.templates import from_template, to_template


class GuardRule(Enum):
    ERASES_TYPE = "decorator-erases-type"
    REMOVED = "decorator-removed"
    CHANGED_TYPE = "decorator-changed-type"


@dataclass(frozen=True)
class Violation:
    rule: GuardRule
    message: messages.Message


def judge(
    function: Function,
    recorded: Entry | None,
    neighbours: Sequence[Entry],
    allowed: AllowedDecorators,
) -> list[Violation]:
    """`recorded` is the function's own entry, and `neighbours` are all those of its file."""
    if function.behind_overloads or _is_recorded_as_it_is(function, neighbours):
        return []
    violations = list(erasures(function, allowed, recorded.loses if recorded else Loss.NONE))
    if recorded is None or not type_differs(function, recorded):
        return violations
    changes = compare_stacks(recorded, function)
    was = from_template(recorded.template, function.signature)
    erasure_explains_it = bool(violations) and GuardRule.ERASES_TYPE.value not in function.silenced
    if removed := _removed(changes, erasure_explains_it):
        message = messages.removed(function, removed, changes.added, was)
        violations.append(Violation(GuardRule.REMOVED, message))
    elif erasure_explains_it or changes.more_precise or _is_solved(recorded, function):
        pass
    elif changes.reordered:
        message = messages.reordered(function, changes.reordered, was)
        violations.append(Violation(GuardRule.CHANGED_TYPE, message))
    elif changes.redefined:
        message = messages.redefined(function, changes.redefined, was)
        violations.append(Violation(GuardRule.CHANGED_TYPE, message))
    return violations


def erasures(
    function: Function, allowed: AllowedDecorators, accepted: Loss = Loss.NONE
) -> Iterable[Violation]:
    for use in reversed(function.decorators):
        loss = use.takes & function.declared & ~accepted
        if loss and use.source.origin is not Origin.STANDARD_LIBRARY and not allowed.allows(use):
            message = messages.erased(function, use, loss)
            yield Violation(GuardRule.ERASES_TYPE, message)


def type_differs(function: Function, recorded: Entry) -> bool:
    """Whether the type changed by more than the function's own signature did."""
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
    if not function.definition.variant:
        return False
    current = entry_for(function, file="")
    return any(
        replace(entry, file="") == current
        for entry in neighbours
        if entry.function == function.name
    )


def _is_solved(recorded: Entry, function: Function) -> bool:
    """A ParamSpec that was never solved let any arguments pass, so its mending is a gain."""
    was_open = re.match(r"\(\*args: \w+\.args, ", recorded.template)
    return bool(was_open) and function.after == function.signature.text


def _removed(changes: StackChanges, erasure_explains_it: bool) -> list[str]:
    if names := [step.name for step in changes.gone if step.changes_type]:
        return names
    replaced = any(use.changes_type for use in changes.added) and not erasure_explains_it
    return [step.name for step in changes.gone] if replaced else []
