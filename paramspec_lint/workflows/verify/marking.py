"""Apply every fix, and mark the errors that this reveals with ignore comments."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from paramspec_lint.checkers.mypy.error_matching import Edit
from paramspec_lint.checkers.mypy.results import MypyError
from paramspec_lint.errors import ParamspecLintError, SourceError
from paramspec_lint.source.disk import read_source
from paramspec_lint.workflows.verify.checker import Checker
from paramspec_lint.workflows.verify.facts import UNUSED_IGNORE, Fix, NewError, Reach, Selection
from paramspec_lint.workflows.verify.ignore_comments import IgnoreComments
from paramspec_lint.workflows.verify.lines import before_edits
from paramspec_lint.workflows.verify.outcome import Objection, Outcome, objection
from paramspec_lint.workflows.verify.variants import State, Variants

# An ignore can uncover another error on its line, or make a broader one unused.
_ROUNDS = 3
# How many suspects of an error that stays are held back, after each attempt.
_SUSPECTS_HELD = (1, None, 0)


def mark_revealed(variants: Variants, checker: Checker) -> Outcome:
    """A fix is held back only for an error that no comment can silence."""
    selection = Selection(loosened=_worth_loosening(variants, checker))
    stubborn: dict[Fix, list[tuple[MypyError, Fix | None]]] = defaultdict(list)
    for most in _SUSPECTS_HELD:
        marks = _Marks(variants.state(selection), checker)
        left = marks.silence()
        if not left:
            held = {fix: objection(fix, errors) for fix, errors in sorted(stubborn.items())}
            return marks.outcome(held=held, loosened=selection.loosened - selection.held)
        # A comment that missed its error is reported too, and has no suspects of its own.
        left = [each for each in left if each.error.code != UNUSED_IGNORE] or left
        for each in left:
            for fix in next(filter(None, map(each.suspects.get, Reach)), ())[:most]:
                stubborn[fix].append((before_edits(each.error, marks.edits), each.inside))
        selection = replace(selection, held=frozenset(stubborn))
    error = before_edits(left[0].error, marks.edits)
    raise ParamspecLintError(
        f"{error.path}:{error.line}: no ignore comment silences this error, so nothing was "
        f"changed; use --verify alone: {error.message}"
    )


def _worth_loosening(variants: Variants, checker: Checker) -> frozenset[Fix]:
    def errors_inside(selection: Selection) -> Counter[Fix]:
        state = variants.state(selection)
        errors = checker.new_errors(state.edits, state.spans)
        return Counter(e.inside for e in errors if e.inside and e.error.code != UNUSED_IGNORE)

    precise = errors_inside(Selection())
    loose = errors_inside(Selection(loosened=frozenset(precise)))
    return frozenset(fix for fix in precise if loose[fix] < precise[fix])


class _Marks:
    def __init__(self, state: State, checker: Checker) -> None:
        self._state, self._checker = state, checker
        self.edits = state.edits
        self._marked: list[MypyError] = []
        self._dropped: list[MypyError] = []
        self._unused_before = {
            (error.path, error.line): error
            for error in checker.old_errors
            if error.code == UNUSED_IGNORE
        }

    def silence(self) -> list[NewError]:
        """Returns the errors that are left."""
        errors = self._errors()
        for _ in range(_ROUNDS):
            by_path = defaultdict(list)
            for each in errors:
                by_path[each.error.path].append(each.error)
            for path, found in by_path.items():
                self._mark(path, found)
            errors = self._errors()
        return errors

    def outcome(self, held: Mapping[Fix, Objection], loosened: frozenset[Fix]) -> Outcome:
        edits = {path: edit for path, edit in self.edits.items() if edit.before != edit.after}
        marked, dropped = (_in_order(each) for each in (self._marked, self._dropped))
        return Outcome(self._state, edits, held, loosened, marked, dropped)

    def _errors(self) -> list[NewError]:
        return [
            each
            for each in self._checker.new_errors(self.edits, self._state.spans)
            if each.error.code != UNUSED_IGNORE or not self._was_unused(each.error)
        ]

    def _was_unused(self, error: MypyError) -> bool:
        """The message changes when a code is added to a comment that was unused already."""
        if not (spared := self._spared(error)):
            return False
        return _unused_codes(error, IgnoreComments(self._edit(error.path).after)) <= spared

    def _spared(self, error: MypyError) -> set[str]:
        """Codes that were unused before may serve another platform or version of mypy."""
        old = self._unused_before.get((error.path, before_edits(error, self.edits).line))
        return _unused_codes(old, IgnoreComments(self._edit(error.path).before)) if old else set()

    def _edit(self, path: str) -> Edit:
        if path in self.edits:
            return self.edits[path]
        content = read_source(path)
        return Edit(content, content)

    def _mark(self, path: str, errors: Sequence[MypyError]) -> None:
        added: dict[int, set[str]] = defaultdict(set)
        dropped: dict[int, set[str]] = defaultdict(set)
        try:
            edit = self._edit(path)
            comments = IgnoreComments(edit.after)
            for error in errors:
                if error.code == UNUSED_IGNORE:
                    dropped[error.line] |= _unused_codes(error, comments) - self._spared(error)
                    self._dropped.append(before_edits(error, self.edits))
                elif error.code and (line := comments.place_for(error.line)):
                    added[line].add(error.code)
                    self._marked.append(before_edits(error, self.edits))
            self.edits[path] = replace(edit, after=comments.edited(added, dropped))
        except SourceError as error:
            raise ParamspecLintError(f"{path}: {error}") from error


def _unused_codes(error: MypyError, comments: IgnoreComments) -> set[str]:
    """mypy names them only if the comment has more than one."""
    if named := re.search(r'"type: ignore\[(.*?)\]"', error.message):
        return set(named[1].split(", "))
    if too_broad := re.findall(r"instead of \[(.*?)\]", error.message):
        return set(too_broad)
    return set(comments.codes_at(error.line))


def _in_order(errors: Sequence[MypyError]) -> tuple[MypyError, ...]:
    return tuple(sorted(set(errors), key=lambda each: (each.path, each.line, each.message)))
