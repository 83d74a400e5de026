"""Learn from each trial which fixes cannot all stay, and plan the next trial from that.

Each new error is a conflict: a list of steps, of which at least one must be taken. A plan takes
as few steps as meet every conflict, so all errors are narrowed down in the same trials.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from paramspec_lint.checkers.diagnostics import Diagnostic
from paramspec_lint.checkers.error_matching import FileChange
from paramspec_lint.workflows.verify.lines import before_edits
from paramspec_lint.workflows.verify.outcome import Objection, objection
from paramspec_lint.workflows.verify.trials import Distance, Fix, NewError, Selection


@dataclass(frozen=True)
class _Step:
    fix: Fix
    only_loosens: bool = False

    def is_taken(self, selection: Selection) -> bool:
        return self.fix in selection.held or (self.only_loosens and self.fix in selection.loosened)


@dataclass(frozen=True)
class _Conflict:
    error: Diagnostic
    inside: Fix | None
    distance: Distance
    steps: tuple[_Step, ...]
    """The likeliest first."""
    width: int = 1
    """How many of them to take at once: more than one, to halve a long list."""
    is_doubted: bool = False
    """Its error outlasted all of the steps, so they may have had nothing to do with it."""

    def taken(self, selection: Selection) -> tuple[_Step, ...]:
        return tuple(step for step in self.steps if step.is_taken(selection))

    def after(self, earlier: "list[_Conflict]") -> "_Conflict":
        """What to try next, given the conflicts that the same error made in earlier trials."""
        if not earlier:
            return self.halved(self.steps) if self.distance is Distance.ANYWHERE else self
        fixes = {fix for each in earlier for fix in _fixes(each)}
        untried = tuple(step for step in self.steps if step.fix in fixes)
        is_first_guess = all(len(each.steps) > 1 == each.width for each in earlier)
        if self.distance is Distance.ANYWHERE:
            return self.halved(untried or self.steps)
        if untried and not (self.distance is Distance.SURROUNDINGS and is_first_guess):
            return self.halved(untried)
        # Taking all at once shows in one trial whether the cause is among them at all.
        steps = untried or self.steps
        return replace(self, steps=steps, width=len(steps))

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
        settle: Distance | None,
    ) -> None:
        """The errors whose suspects lie within `settle` are not narrowed down any further."""
        self._tried_loosened |= selection.loosened
        found = (_conflict(each, edits, selection) for each in errors if each.suspects)
        fresh = {conflict.error: conflict for conflict in found}
        self._put_off = [each for each in self._put_off if each.error not in fresh]
        if not self._conflicts:
            self._put_off_guesses(fresh)
        earlier = defaultdict(list)
        for old in self._conflicts:
            earlier[old.error, old.distance].append(old)
        fresh = {error: each.after(earlier[error, each.distance]) for error, each in fresh.items()}
        kept: list[_Conflict] = []
        for each in fresh.values():
            kept += each.settled(each.steps) if settle and each.distance <= settle else [each]
        for old in self._conflicts:
            kept += _revised(old, fresh.get(old.error), selection, settle)
        # Once an error's real cause is known, its first suspects get another chance.
        unsolved = {*fresh, *(each.error for each in kept if len(each.taken(selection)) > 1)}
        self._conflicts = [each for each in kept if not each.is_doubted or each.error in unsolved]

    def _put_off_guesses(self, fresh: dict[Diagnostic, _Conflict]) -> None:
        """These errors mostly go with the fixes that others convict, and then cost no innocent."""
        if any(conflict.distance is Distance.STATEMENT for conflict in fresh.values()):
            for error in [
                error for error, each in fresh.items() if each.distance > Distance.STATEMENT
            ]:
                self._put_off.append(fresh.pop(error))

    def plan(self) -> Selection:
        chosen: list[_Step] = []
        probes: set[_Step] = set()
        selection = Selection()
        # Conflicts that leave no choice come first, and may meet the others as well.
        for conflict in sorted(self._conflicts, key=lambda conflict: len(conflict.steps)):
            if not conflict.taken(selection):
                chosen += conflict.steps[: conflict.width]
                probes.update(conflict.steps[: conflict.width] if conflict.width > 1 else ())
                selection = _selection(chosen)
        for step in [step for step in reversed(chosen) if step not in probes]:
            rest = _selection([other for other in chosen if other != step])
            if all(each.taken(rest) for each in self._conflicts if step.fix in _fixes(each)):
                chosen.remove(step)
        return _selection(chosen)

    def objections(self, selection: Selection) -> dict[Fix, Objection]:
        """Each error is listed under the likeliest of its suspects that are held back."""
        likeliest: dict[Fix, list[tuple[Diagnostic, Fix | None]]] = defaultdict(list)
        possible: dict[Fix, list[tuple[Diagnostic, Fix | None]]] = defaultdict(list)
        for conflict in (*self._conflicts, *self._put_off):
            held = [
                step.fix
                for step in conflict.steps
                if step.fix in selection.held
                and not (step.only_loosens and step.fix in self._tried_loosened)
            ]
            for fix in held:
                (likeliest if fix == held[0] else possible)[fix] += [
                    (conflict.error, conflict.inside)
                ]
        return {
            fix: objection(fix, likeliest[fix] or possible[fix]) for fix in sorted(selection.held)
        }


def _conflict(new: NewError, edits: Mapping[str, FileChange], selection: Selection) -> _Conflict:
    error = replace(before_edits(new.error, edits), column=0, notes=())
    can_loosen = {new.inside} - selection.loosened
    steps = tuple(_Step(fix, only_loosens=fix in can_loosen) for fix in new.suspects)
    return _Conflict(error, new.inside, new.distance, steps)


def _revised(
    old: _Conflict, again: _Conflict | None, selection: Selection, settle: Distance | None
) -> list[_Conflict]:
    if again:
        if again.distance > old.distance:
            return [replace(old, is_doubted=True)]
        return [] if set(again.steps) <= set(old.steps) else [old]
    if not (taken := old.taken(selection)):
        return [old]
    if settle and old.distance <= settle:
        return old.settled(taken)
    return [old.halved(taken) if old.width > 1 else old]


def _fixes(conflict: _Conflict) -> Iterator[Fix]:
    return (step.fix for step in conflict.steps)


def _selection(steps: Sequence[_Step]) -> Selection:
    held = frozenset(step.fix for step in steps if not step.only_loosens)
    return Selection(held, frozenset(step.fix for step in steps) - held)
