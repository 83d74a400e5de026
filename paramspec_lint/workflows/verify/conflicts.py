"""Learn from each trial which fixes cannot all stay, and plan the next trial from that.

Each new error is a conflict: a list of steps, of which at least one must be taken. A plan takes
as few steps as meet every conflict, so all errors are narrowed down in the same trials.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from paramspec_lint.checkers.diagnostics import Diagnostic
from paramspec_lint.checkers.error_matching import FileChange
from paramspec_lint.workflows.verify.lines import before_edits
from paramspec_lint.workflows.verify.trials import Distance, Fix, NewError, Selection


class _Step(NamedTuple):
    fix: Fix
    only_loosens: bool

    def is_taken(self, selection: Selection) -> bool:
        return self.fix in selection.held or (self.only_loosens and self.fix in selection.loosened)


@dataclass(frozen=True)
class _Conflict:
    cause: NewError
    steps: tuple[_Step, ...]
    """The likeliest first."""
    width: int = 1
    """How many of them to take at once: more than one, to halve a long list."""
    is_doubted: bool = False
    """Its error outlasted all of the steps, so they may have had nothing to do with it."""

    @property
    def error(self) -> Diagnostic:
        return self.cause.error

    def taken(self, selection: Selection) -> tuple[_Step, ...]:
        return tuple(step for step in self.steps if step.is_taken(selection))

    def halved(self, steps: tuple[_Step, ...]) -> "_Conflict":
        return replace(self, steps=steps, width=(len(steps) + 1) // 2)

    def settled(self, steps: tuple[_Step, ...]) -> list["_Conflict"]:
        """Give up finding out which step is needed, and take them all."""
        return [replace(self, steps=(step,), width=1) for step in steps]


class Conflicts:
    def __init__(self) -> None:
        self._conflicts: list[_Conflict] = []
        self._put_off: list[_Conflict] = []
        self._tried_loosened: set[Fix] = set()

    def learn(
        self,
        selection: Selection,
        errors: Sequence[NewError],
        edits: Mapping[str, FileChange],
        settle: int,
    ) -> None:
        """Errors whose suspects lie within the distance `settle` are narrowed down no further."""
        self._tried_loosened |= selection.loosened
        found = [_conflict(each, edits, selection) for each in errors if each.suspects]
        fresh = {each.error: each for each in found}
        self._put_off = [each for each in self._put_off if each.error not in fresh]
        guesses = [each for each in fresh.values() if each.cause.distance > Distance.STATEMENT]
        # At first, these mostly go with the fixes that others convict, and then cost no innocent.
        if not self._conflicts and len(guesses) < len(fresh):
            self._put_off += [fresh.pop(each.error) for each in guesses]
        earlier = defaultdict(list)
        for old in self._conflicts:
            earlier[old.error, old.cause.distance].append(old)
        kept: list[_Conflict] = []
        for error, each in fresh.items():
            each = fresh[error] = _narrowed(each, earlier[error, each.cause.distance])
            if each.cause.distance <= settle:
                kept += each.settled(each.steps)
            else:
                kept.append(each)
        for old in self._conflicts:
            kept += _revised(old, fresh.get(old.error), selection, settle)
        # Once an error's real cause is known, its first suspects get another chance.
        unsolved = {*fresh, *(each.error for each in kept if len(each.taken(selection)) > 1)}
        self._conflicts = [each for each in kept if not each.is_doubted or each.error in unsolved]

    def plan(self) -> Selection:
        chosen: list[_Step] = []
        halves: set[_Step] = set()
        selection = Selection()
        # Conflicts that leave no choice come first, and may meet the others as well.
        for conflict in sorted(self._conflicts, key=lambda conflict: len(conflict.steps)):
            if not conflict.taken(selection):
                chosen += conflict.steps[: conflict.width]
                selection = _selection(chosen)
                if conflict.width > 1:
                    halves.update(conflict.steps[: conflict.width])
        for step in [step for step in reversed(chosen) if step not in halves]:
            rest = _selection([other for other in chosen if other != step])
            if all(each.taken(rest) for each in self._conflicts if step.fix in each.cause.suspects):
                chosen.remove(step)
        return _selection(chosen)

    def objections(self, selection: Selection) -> dict[Fix, list[NewError]]:
        """List each error under the likeliest of its suspects that are held back."""
        likeliest, possible = defaultdict(list), defaultdict(list)
        for conflict in (*self._conflicts, *self._put_off):
            held = [
                step.fix
                for step in conflict.steps
                if step.fix in selection.held
                and not (step.only_loosens and step.fix in self._tried_loosened)
            ]
            for fix in held[:1]:
                likeliest[fix].append(conflict.cause)
            for fix in held[1:]:
                possible[fix].append(conflict.cause)
        return {fix: likeliest[fix] or possible[fix] for fix in sorted(selection.held)}


def _conflict(new: NewError, edits: Mapping[str, FileChange], selection: Selection) -> _Conflict:
    error = replace(before_edits(new.error, edits), column=0, notes=())
    can_loosen = {new.inside} - selection.loosened
    steps = tuple(_Step(fix, only_loosens=fix in can_loosen) for fix in new.suspects)
    return _Conflict(replace(new, error=error), steps)


def _narrowed(new: _Conflict, earlier: list[_Conflict]) -> _Conflict:
    """Decide what to try next, given the conflicts that the same error made in earlier trials."""
    suspected = {step.fix for each in earlier for step in each.steps}
    untried = tuple(step for step in new.steps if step.fix in suspected)
    if new.cause.distance is Distance.ANYWHERE:
        return new.halved(untried or new.steps)
    if not earlier:
        return new
    was_a_guess = all(len(each.steps) > 1 and each.width == 1 for each in earlier)
    if untried and not (new.cause.distance is Distance.SURROUNDINGS and was_a_guess):
        return new.halved(untried)
    # Taking all at once shows in one trial whether the cause is among them at all.
    steps = untried or new.steps
    return replace(new, steps=steps, width=len(steps))


def _revised(
    old: _Conflict, again: _Conflict | None, selection: Selection, settle: int
) -> list[_Conflict]:
    """Return what is left of an earlier conflict, whose error may have come `again`."""
    if again and again.cause.distance > old.cause.distance:
        return [replace(old, is_doubted=True)]
    if again and set(again.steps) <= set(old.steps):
        return []
    if again or not (taken := old.taken(selection)):
        return [old]
    if old.cause.distance <= settle:
        return old.settled(taken)
    if old.width > 1:
        return [old.halved(taken)]
    return [old]


def _selection(steps: Sequence[_Step]) -> Selection:
    held = frozenset(step.fix for step in steps if not step.only_loosens)
    return Selection(held, frozenset(step.fix for step in steps) - held)
