"""Read the log of a wrapper's keywords, as it stands when the function is called."""

from paramspec_lint.analysis.interpreter.machine import CallLog, Forward
from paramspec_lint.analysis.interpreter.values import Argument, Edit, Fact, Passed, Place, Value
from paramspec_lint.model.effects import Obstacle
from paramspec_lint.model.passing import Action, Key, KeywordUse

_POPS = "accepts a keyword that the function lacks"
_SETS = "supplies a keyword that callers can leave out"
_SETTING = (Action.MAY_SET, Action.ADDS)


def _takes_keywords(log: CallLog) -> bool:
    return log.entry is None or log.entry.arguments.kwarg is not None


def reach(log: CallLog, forward: Forward) -> bool:
    """Whether the caller's further keywords get to the function, if there are any."""
    are_none = _takes_keywords(log) and Fact.NO_KEYWORDS in forward.facts
    return forward.arguments.keywords.has_keywords or are_none


def _edits(forward: Forward) -> list[Edit]:
    """Keywords that a call spells out have no edits yet, unless they stand beside the caller's."""
    cell = forward.arguments.keywords
    if cell.has_keywords:
        return list(cell.edits)
    edits = []
    for name, value in cell.fields.items():
        action = Action.MAY_SET if value.may_be_missing else Action.ADDS
        if value.present.atoms:
            edits.append(Edit(KeywordUse(action, str(name)), forward.place))
    if cell.others.atoms:
        edits.append(Edit(KeywordUse(Action.MAY_SET, None), forward.place, is_certain=False))
    return edits


def _callers_keywords_in(value: Value) -> list[Key]:
    found = (atom for atom in value.each(Argument) if atom.passed is Passed.IN_KWARGS)
    return [atom.key if isinstance(atom.key, str) else None for atom in found]


def uses_at(log: CallLog, forward: Forward, is_skipped: bool) -> frozenset[KeywordUse] | None:
    """All that happens to the keywords. None if that cannot be said by their names."""
    cell, edits = forward.arguments.keywords, _edits(forward)
    if log.is_bound and (edits or not cell.has_keywords):
        return None
    uses = {edit.use for edit in edits}
    taken = {use.key for use in uses if use.action is Action.TAKES}
    for name in (use.key for use in list(uses) if use.action in _SETTING and use.key):
        value = cell.field(name)
        if (Action.MAY_SET, name, None) in uses and not value.may_be_missing:
            uses = uses - {KeywordUse(Action.MAY_SET, name)} | {KeywordUse(Action.SETS, name)}
        moved = (key for key in _callers_keywords_in(value) if key != name or name in taken)
        uses |= {
            KeywordUse(Action.RENAMES, key, name) if key else KeywordUse(Action.READS, None)
            for key in moved
        }
    uses |= {KeywordUse(Action.READS, key) for key in _callers_keywords_in(cell.others)}
    if _takes_keywords(log) and not reach(log, forward):
        uses.add(KeywordUse(Action.TAKES, None))
    if is_skipped:
        asked = (use.key for use in log.keywords if use.action is Action.ASKS_FOR)
        uses |= {
            KeywordUse(action, key) for key in asked for action in (Action.TAKES, Action.READS)
        }
        uses.add(KeywordUse(Action.MAY_SKIP, None))
    return frozenset(uses | log.keywords if uses else ())


def change_at(log: CallLog, forward: Forward) -> Obstacle | None:
    """Why the function does not get just the keywords that the caller passed."""
    cell, entry = forward.arguments.keywords, log.entry
    own = {p.arg: p for p in log.named if entry and p in entry.arguments.kwonlyargs}
    intact = {name for name in own if cell.field(name).atoms == (Argument(Passed.NAMED, name),)}
    edits = [edit for edit in _edits(forward) if edit.use.key not in intact]
    reasons = [_reason(edit, edits, log, forward) for edit in edits]
    for name, parameter in own.items():
        if entry and not cell.field(name).present.atoms:
            reasons.append(Place(parameter, entry).obstacle(_POPS, certain=True))
        elif entry and name not in intact and not edits:
            reasons.append(Place(parameter, entry).obstacle(_POPS))
    if _takes_keywords(log) and not reach(log, forward):
        reasons.append(forward.place.obstacle("does not pass on the arguments as they came"))
    return max(reasons, key=lambda reason: reason.certain, default=None)


def _reason(edit: Edit, edits: list[Edit], log: CallLog, forward: Forward) -> Obstacle:
    action, key, _ = edit.use
    place = edit.place or forward.place
    if key is None and any(other.use.action is Action.READS for other in edits):
        return place.obstacle("may change the keywords before they are passed on")
    actions = {other.use.action for other in edits if other.use.key == key}
    is_put_back = Action.TAKES in actions and len(actions) > 1
    is_certain = edit.is_certain and not is_put_back and not log.is_bound
    if action is Action.TAKES:
        return place.obstacle(_POPS, is_certain)
    if key in {parameter.arg for parameter in log.named}:
        return place.obstacle("passes an argument by keyword")
    if action is Action.ADDS or is_certain or is_put_back:
        return place.obstacle(_SETS, is_certain)
    return place.obstacle("replaces an argument, perhaps with another type")
