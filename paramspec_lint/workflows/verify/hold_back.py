"""Find, in a bounded number of trials, the fixes that add no error."""

from paramspec_lint.workflows.verify.conflicts import Conflicts
from paramspec_lint.workflows.verify.outcome import Verification
from paramspec_lint.workflows.verify.trials import Distance, Panel, Selection
from paramspec_lint.workflows.verify.variants import Variants

MOST_TRIALS = 12
# From these trials on, all of an error's suspects are held back. Runs are dear on a large project.
_SETTLE_ALL_AT = 10
_SETTLE_TRACED_AT = 8
_SETTLE_TRACED_IF_LARGE_AT = 3
_LARGE_PROJECT_FILES = 300


def hold_back(variants: Variants, panel: Panel) -> Verification:
    conflicts = Conflicts()
    selection = Selection()
    passed = [Selection(held=variants.state(selection).fixes)]  # That is the project as it stands.
    is_large = len(panel.checked_files) > _LARGE_PROJECT_FILES
    for trial in range(1, MOST_TRIALS + 1):
        state = variants.state(selection)
        errors = panel.new_errors(state.edits, state.fixes)
        if not errors:
            passed.append(selection)
        conflicts.learn(selection, errors, state.edits, _settled_distance(trial, is_large))
        tried, selection = selection, conflicts.plan()
        if selection == tried:
            break
    best = min(reversed(passed), key=lambda each: (len(each.held), len(each.loosened)))
    state = variants.state(best)
    return Verification(state, state.edits, conflicts.objections(best), best.loosened)


def _settled_distance(trial: int, is_large: bool) -> int:
    if trial >= _SETTLE_ALL_AT:
        return Distance.ANYWHERE
    if trial >= _SETTLE_TRACED_AT or (is_large and trial >= _SETTLE_TRACED_IF_LARGE_AT):
        return Distance.SURROUNDINGS
    return 0
