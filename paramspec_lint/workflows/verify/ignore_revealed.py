"""Apply every fix, and mark the errors that this reveals with ignore comments."""

import functools
import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from paramspec_lint.checkers.diagnostics import Diagnostic, in_order
from paramspec_lint.checkers.error_matching import FileChange
from paramspec_lint.errors import ParamspecLintError, SourceError
from paramspec_lint.project.locations import belongs_to
from paramspec_lint.source.disk import read_source
from paramspec_lint.workflows.verify.ignore_comments import TYPE, IgnoreComments
from paramspec_lint.workflows.verify.lines import before_edits, carried
from paramspec_lint.workflows.verify.outcome import Verification
from paramspec_lint.workflows.verify.trials import Fix, NewError, Panel, Selection
from paramspec_lint.workflows.verify.variants import FixedFiles, Variants

# An ignore can uncover another error on its line, or make a broader one unused.
_ROUNDS = 3
# How many suspects of an error that stays are held back, after each attempt.
_SUSPECTS_HELD = (1, None, 0)
_CodesByLine = dict[int, set[str]]
_comments = functools.lru_cache(maxsize=16)(IgnoreComments)


def mark_revealed(variants: Variants, panel: Panel, project: Collection[str]) -> Verification:
    """A fix is held back only for an error that no comment within `project` can silence."""
    selection = Selection(loosened=_worth_loosening(variants, panel))
    stubborn: dict[Fix, list[NewError]] = defaultdict(list)
    for most in _SUSPECTS_HELD:
        marks = _Marks(variants.state(selection), panel, project)
        left = marks.silence()
        if not left:
            return marks.outcome(
                dict(sorted(stubborn.items())), selection.loosened - selection.held
            )
        # A comment that missed its error is reported too, and has no suspects of its own.
        left = [each for each in left if not each.error.is_unused_ignore] or left
        for each in left:
            for fix in each.suspects[:most]:
                stubborn[fix].append(replace(each, error=before_edits(each.error, marks.edits)))
        selection = replace(selection, held=frozenset(stubborn))
    error = before_edits(left[0].error, marks.edits)
    raise ParamspecLintError(
        f"{error.path}:{error.line}: no ignore comment silences this error, so nothing was "
        f"changed; use --verify alone: {error.message}"
    )


def _worth_loosening(variants: Variants, panel: Panel) -> frozenset[Fix]:
    def errors_inside(selection: Selection) -> Counter[Fix]:
        state = variants.state(selection)
        errors = panel.new_errors(state.edits, state.fixes)
        return Counter(e.inside for e in errors if e.inside and not e.error.is_unused_ignore)

    precise = errors_inside(Selection())
    loose = errors_inside(Selection(loosened=frozenset(precise)))
    return frozenset(fix for fix in precise if loose[fix] < precise[fix])


class _Marks:
    def __init__(self, state: FixedFiles, panel: Panel, project: Collection[str]) -> None:
        self._state, self._panel, self._project = state, panel, project
        self.edits = dict(state.edits)
        self._marked: list[Diagnostic] = []
        self._dropped: list[Diagnostic] = []
        self._unused_before = {
            (error.checker, error.path, error.line): error
            for error in panel.old_errors
            if error.is_unused_ignore
        }

    def silence(self) -> list[NewError]:
        """Returns the errors that are left."""
        errors = self._errors()
        for _ in range(_ROUNDS):
            by_path = defaultdict(list)
            for each in errors:
                by_path[each.error.path].append(each.error)
            for path in filter(self._may_mark, by_path):
                self._mark(path, by_path[path])
            errors = self._errors()
        return errors

    def outcome(self, held: Mapping[Fix, list[NewError]], loosened: frozenset[Fix]) -> Verification:
        edits = {path: edit for path, edit in self.edits.items() if edit.before != edit.after}
        marked, dropped = in_order(self._marked), in_order(self._dropped)
        return Verification(self._state, edits, held, loosened, marked, dropped)

    def _may_mark(self, path: str) -> bool:
        if path.endswith(".ipynb"):  # A comment would break its JSON.
            return False
        return any(belongs_to(os.path.realpath(path), each) for each in self._project)

    def _errors(self) -> list[NewError]:
        return [
            each
            for each in self._panel.new_errors(self.edits, self._state.fixes)
            if not each.error.is_unused_ignore or not self._was_unused(each.error)
        ]

    def _was_unused(self, error: Diagnostic) -> bool:
        """The message changes when a code is added to a comment that was unused already."""
        spared = self._spared(error)
        return bool(spared) and self._unused(error, self._edit(error.path).after)[1] <= spared

    def _spared(self, error: Diagnostic) -> set[str]:
        """Codes that were unused before may serve another platform or version of the checker."""
        line = before_edits(error, self.edits).line
        old = self._unused_before.get((error.checker, error.path, line))
        if old is None:
            return set()
        return self._unused(old, self._edit(error.path).before)[1]

    def _unused(self, error: Diagnostic, content: bytes) -> tuple[str, set[str]]:
        """The tag of the comment that an error complains of, and its unused codes."""
        tag = error.ignore_tag
        if not (codes := _comments(content, tag).codes_at(error.line)):
            tag = TYPE  # Every checker also judges these.
            codes = _comments(content, tag).codes_at(error.line)
        # A message names codes only if some of the others are used.
        words = re.findall(r"[\w-]+", re.sub(r"narrower \[.*?\]", "", error.message))
        return tag, set(codes).intersection(words) or set(codes)

    def _edit(self, path: str) -> FileChange:
        if path in self.edits:
            return self.edits[path]
        content = read_source(path)
        return FileChange(content, content)

    def _mark(self, path: str, errors: Sequence[Diagnostic]) -> None:
        added: dict[str, _CodesByLine] = defaultdict(lambda: defaultdict(set))
        dropped: dict[str, _CodesByLine] = defaultdict(lambda: defaultdict(set))
        try:
            edit = self._edit(path)
            for error in errors:
                tag = error.ignore_tag
                if error.is_unused_ignore:
                    tag, codes = self._unused(error, edit.after)
                    dropped[tag][error.line] |= codes - self._spared(error)
                    self._note_dropped(before_edits(error, self.edits), codes)
                elif error.code and (line := _comments(edit.after, tag).place_for(error.line)):
                    added[tag][line].add(error.code)
                    self._marked.append(before_edits(error, self.edits))
            content = edit.after
            for tag in sorted({*added, *dropped}):
                # Dropping a comment that stands alone moves the lines below it.
                new, old = (_moved(each[tag], edit.after, content) for each in (added, dropped))
                content = _comments(content, tag).edited(new, old)
            self.edits[path] = replace(edit, after=content)
        except SourceError as error:
            raise ParamspecLintError(f"{path}: {error}") from error

    def _note_dropped(self, error: Diagnostic, codes: set[str]) -> None:
        """A `# type: ignore` for mypy may have made our own comment for another checker idle."""
        place = error.path, error.line
        if not any((e.path, e.line) == place and e.code in codes for e in self._marked):
            self._dropped.append(error)


def _moved(codes: _CodesByLine, source: bytes, target: bytes) -> _CodesByLine:
    return {carried(line, source, target): each for line, each in codes.items()}
