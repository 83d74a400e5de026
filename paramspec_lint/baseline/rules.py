"""The three rules, shared by the plugin and `paramspec-lint diff`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from paramspec_lint.baseline import messages
from paramspec_lint.baseline.allowed import AllowedDecorators
from paramspec_lint.baseline.entries import Entry, entry_for
from paramspec_lint.baseline.observations import Function, Loss, Origin
from paramspec_lint.baseline.stack_changes import StackChanges, compare_stacks
from paramspec_lint.baseline.templates import from_template, to_template


class GuardRule(Enum):
    ERASES_TYPE = "decorator-erases-type"
    REMOVED = "decorator-removed"
    CHANGED_TYPE = "decorator-changed-type"


@dataclass(frozen=True)
class Violation:
    rule: GuardRule
    problem: str
    """The function, the decorator and the type before and after."""
    remedy: str


def judge(
    function: Function,
    recorded: Entry | None,
    neighbours: Sequence[Entry],
    allowed: AllowedDecorators,
) -> list[Violation]:
    """`recorded` is the function's own entry, and `neighbours` are all those of its file."""
    if function.behind_overloads or _is_recorded_as_it_is(function, neighbours):
        return []
    violations = list(erasures(function, allowed, _accepted_loss(recorded)))
    if recorded is None or not type_differs(function, recorded):
        return violations
    changes = compare_stacks(recorded, function)
    was = from_template(recorded.template, function.signature)
    erasure_explains_it = bool(violations) and GuardRule.ERASES_TYPE.value not in function.silenced
    if removed := _removed(changes, erasure_explains_it):
        problem = messages.removed(function, removed, changes.added, was)
        violations.append(Violation(GuardRule.REMOVED, problem, messages.RESTORE))
    elif erasure_explains_it or changes.more_precise:
        pass
    elif changes.reordered:
        problem = messages.reordered(function, changes.reordered, was)
        violations.append(Violation(GuardRule.CHANGED_TYPE, problem, messages.RESTORE_ORDER))
    elif changes.redefined:
        problem = messages.redefined(function, changes.redefined, was)
        violations.append(Violation(GuardRule.CHANGED_TYPE, problem, messages.RESTORE_SIGNATURE))
    return violations


def erasures(
    function: Function, allowed: AllowedDecorators, accepted: Loss = Loss.NONE
) -> Iterable[Violation]:
    for use in reversed(function.decorators):
        loss = use.takes & function.declared & ~accepted
        if loss and use.source.origin is not Origin.STANDARD_LIBRARY and not allowed.allows(use):
            problem = messages.erased(function, use, loss)
            yield Violation(GuardRule.ERASES_TYPE, problem, messages.how_to_restore(use))


def type_differs(function: Function, recorded: Entry) -> bool:
    """Whether the type changed by more than the function's own signature did."""
    return (
        to_template(function.after, function.signature) != recorded.template
        and from_template(recorded.template, function.signature) != function.after
    )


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


def _accepted_loss(recorded: Entry | None) -> Loss:
    accepted = Loss.NONE
    for step in recorded.steps if recorded else ():
        accepted |= step.loses
    return accepted


def _removed(changes: StackChanges, erasure_explains_it: bool) -> list[str]:
    if names := [step.name for step in changes.gone if step.changes_type]:
        return names
    replaced = any(use.changes_type for use in changes.added) and not erasure_explains_it
    return [step.name for step in changes.gone] if replaced else []
