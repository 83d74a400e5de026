"""How a function's decorators differ from the recorded ones."""

from dataclasses import dataclass

from paramspec_lint.baseline.entries import Entry, Step, notable_decorators
from paramspec_lint.baseline.observations import DecoratorUse, Function


@dataclass(frozen=True)
class StackChanges:
    gone: tuple[Step, ...]
    added: tuple[DecoratorUse, ...]
    reordered: tuple[DecoratorUse, ...]
    redefined: tuple[DecoratorUse, ...]
    """Their own signatures changed."""
    more_precise: tuple[DecoratorUse, ...]
    """They erase less than they did."""


def compare_stacks(recorded: Entry, function: Function) -> StackChanges:
    uses = notable_decorators(function)
    places: dict[int, int] = {}  # From the index of a step to the index of its use.
    for same in (_unchanged, _same_name, _renamed):
        for old, step in enumerate(recorded.steps):
            free = (new for new in range(len(uses)) if new not in places.values())
            new = next((new for new in free if same(step, uses[new])), None)
            if old not in places and new is not None:
                places[old] = new
    kept = [(recorded.steps[old], uses[places[old]]) for old in sorted(places)]
    order = [places[old] for old in sorted(places)]
    reordered = tuple(
        uses[now] for was, now in zip(order, sorted(order), strict=True) if was != now
    )
    return StackChanges(
        gone=tuple(step for old, step in enumerate(recorded.steps) if old not in places),
        added=tuple(use for new, use in enumerate(uses) if new not in order),
        reordered=reordered,
        redefined=tuple(use for step, use in kept if step.signature != use.signature),
        more_precise=tuple(use for step, use in kept if _more_precise(step, use)),
    )


def _unchanged(step: Step, use: DecoratorUse) -> bool:
    return (step.name, step.signature) == (use.name, use.signature)


def _same_name(step: Step, use: DecoratorUse) -> bool:
    return step.name == use.name


def _renamed(step: Step, use: DecoratorUse) -> bool:
    return bool(step.signature) and step.signature == use.signature


def _more_precise(step: Step, use: DecoratorUse) -> bool:
    regained, newly_lost = step.loses & ~use.loses, use.loses & ~step.loses
    return bool(regained) and not newly_lost and step.signature != use.signature
