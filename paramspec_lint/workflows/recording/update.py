"""Bring a baseline up to date with a survey, and tell whether that matters or can wait."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property

from paramspec_lint.baseline.entries import (
    Entry,
    belongs_in_baseline,
    by_file,
    entry_for,
    pair,
    without_ignored,
)
from paramspec_lint.baseline.file_format import FORMAT, Comments, dump
from paramspec_lint.baseline.fingerprints import likeness
from paramspec_lint.baseline.following import follow
from paramspec_lint.baseline.lookalikes import UnrecordedFunctions
from paramspec_lint.baseline.observations import ASSIGNED, Function, SurveyedModule
from paramspec_lint.baseline.source_files import SourceFiles, WrittenFunction
from paramspec_lint.baseline.storage import Baseline
from paramspec_lint.checkers.mypy.results import Checked
from paramspec_lint.plugin.rules import Rules, Violation, compare_stacks, type_differs
from paramspec_lint.project.locations import is_within

Change = tuple[Entry | None, Entry | None]
"""An entry before and after, with None where it is missing."""


class Stake(Enum):
    """A reason for the hook to write the file, and so to stop a commit."""

    GAIN = "lock in a gain"
    MERGE = "resolve a merge conflict"
    RENAME = "follow a rename or a move"
    DECORATORS = "keep guarding a function whose decorators changed"
    REWRITE = "keep recognising a function that was rewritten"
    UPGRADE = "record the decorators that are applied by a call"


@dataclass(frozen=True)
class _Draft:
    entry: Entry
    line: int | None = None
    """Of its function. None if mypy did not see that."""


class Update:
    """Replaces the entries of the files under `paths`, or of all files if there are none."""

    def __init__(
        self, baseline: Baseline, survey: Checked, paths: Sequence[str], tighten: bool
    ) -> None:
        self._baseline, self._survey, self._paths, self._tighten = baseline, survey, paths, tighten
        self._rules = Rules(survey.settings.allowed)
        self._files = SourceFiles(baseline, survey.settings.root)
        self._recorded = _union(baseline.document.sides)
        self._moves: dict[tuple[str, str], tuple[str, str]] = {}
        self._sides = [self._followed(side) for side in baseline.document.sides]
        self.errors: list[tuple[Function, Violation]] = []
        """What the plugin reports against the old file. Tightening accepts none of it."""
        self.stakes: set[Stake] = set()
        """What the old file would lose or miss. `--check` fails for any of these."""
        if baseline.document.conflict_line:
            self.stakes.add(Stake.MERGE)
        if self._moves:
            self.stakes.add(Stake.RENAME)
        self._drafts = self._draft_all(survey.modules)

    def _followed(self, side: Sequence[Entry]) -> list[Entry]:
        entries = without_ignored(side, self._survey.settings.ignored)
        for number, now in enumerate(follow(entries, self._files)):
            was = entries[number]
            if now != was and (self._is_in_scope(was.file) or self._is_in_scope(now.file)):
                entries[number], self._moves[was.subject] = now, now.subject
        return entries

    def _is_in_scope(self, file: str) -> bool:
        paths, source_path = self._paths, self._baseline.source_path
        return not paths or any(is_within(source_path(file), path) for path in paths)

    def _draft_all(self, modules: Iterable[SurveyedModule]) -> list[_Draft]:
        drafts = {
            file: list(map(_Draft, entries))
            for file, entries in by_file(_union(self._sides)).items()
            if not (self._is_in_scope(file) and self._files.is_deleted(file))
        }
        sides = list(map(by_file, self._sides))
        for module in modules:
            file = self._baseline.file_key(module.path)
            # mypy also reports on what the paths import, and a first baseline must silence it all.
            if module.reported and (self._baseline.content is None or self._is_in_scope(file)):
                recorded = [side.get(file, []) for side in sides]
                drafts[file] = list(self._draft_module(module, file, recorded))
        return [draft for each in drafts.values() for draft in each]

    def _draft_module(
        self, module: SurveyedModule, file: str, sides: Sequence[Sequence[Entry]]
    ) -> Iterator[_Draft]:
        definitions = [*(function.definition for function in module.functions), *module.skipped]
        pairs = [pair(side, definitions) for side in sides]
        either = {key: entry for side in reversed(pairs) for key, entry in side.items()}
        # What another Python version or platform recorded is not for this one to drop.
        yield from (_Draft(either[each]) for each in module.skipped if each in either)
        for function in module.functions:
            old = either.get(function.definition)
            if not (old or function.decorators):
                continue
            new = entry_for(function, file)
            recorded = [side.get(function.definition) for side in pairs]
            if self._is_replaced(function, new, recorded, sides):
                if belongs_in_baseline(function):
                    yield _Draft(new, function.line)
            elif old:
                yield _Draft(old, function.line)

    def _is_replaced(
        self,
        function: Function,
        new: Entry,
        recorded: Sequence[Entry | None],
        sides: Sequence[Sequence[Entry]],
    ) -> bool:
        """Decide whether a function's present state takes the place of what either side has."""
        old = next(filter(None, recorded), None)
        if function.is_assignment and self._baseline.predates_assignments and not old:
            return True
        verdicts = list(map(self._rules.judge, [function] * len(sides), recorded, sides))
        if all(verdicts) and function.checked:
            reported = (each for each in verdicts[0] if each.rule.value not in function.silenced)
            self.errors += [(function, violation) for violation in reported]
        # In a merge, what either branch accepted stays accepted.
        is_accepted = any(
            not violations and not _erases_more(function, new, entry)
            for entry, violations in zip(recorded, verdicts, strict=True)
        )
        if not (old and is_accepted):
            return is_accepted or not self._tighten
        if _may_only_seem_changed(function, old):
            return not (self._tighten or self._survey.lacks_packages)
        # Twins may be paired crosswise, so any entry of the file may be the right one.
        if (stake := _stake_in(function, old, new)) and new not in sides[0]:
            self.stakes.add(stake)
        return True

    def reasons_to_write(self, unchanged: Container[str]) -> list[Stake]:
        """Return the stakes, with the two that only the hook can see to in time.

        The paths in `unchanged` are known to fit their fingerprints.
        """
        stakes = set(self.stakes)
        erased = [draft for draft in self._drafts if draft.entry.loses and draft.line]
        is_upgrade = self._format != self._baseline.document.format
        if is_upgrade and any(draft.entry.variant == ASSIGNED for draft in erased):
            stakes.add(Stake.UPGRADE)
        path_of = self._baseline.source_path
        edited = [draft for draft in erased if path_of(draft.entry.file) not in unchanged]
        if any(map(self._has_outgrown_fingerprint, edited)):
            stakes.add(Stake.REWRITE)
        return [stake for stake in Stake if stake in stakes]

    def _has_outgrown_fingerprint(self, draft: _Draft) -> bool:
        """After a rename, the plugin would take such a function for a new erasure."""
        old = [each for each in self._namesakes[draft.entry.subject] if each.fingerprint]
        function = self._written(draft)
        return bool(old and function and not any(_fits(each, function) for each in old))

    @cached_property
    def _namesakes(self) -> dict[tuple[str, str], list[Entry]]:
        namesakes = defaultdict(list)
        for entry in self._recorded:
            namesakes[entry.subject].append(entry)
        return namesakes

    def _written(self, draft: _Draft) -> WrittenFunction | None:
        file = self._files.get(draft.entry.file)
        if not (file and draft.line):
            return None
        return file.function_at(draft.entry.function, draft.line)

    @cached_property
    def entries(self) -> list[Entry]:
        return list(map(self._with_fingerprint, self._drafts))

    def _with_fingerprint(self, draft: _Draft) -> Entry:
        """A fingerprint stays while it fits, so that editing a function leaves its line alone."""
        function, entry = self._written(draft), draft.entry
        if function is None:
            return entry
        for old in self._namesakes[entry.subject]:
            if old == entry and _fits(old, function):
                return replace(entry, fingerprint=old.fingerprint)
        return replace(entry, fingerprint=self._unrecorded.fingerprint(function))

    @cached_property
    def _unrecorded(self) -> UnrecordedFunctions:
        return UnrecordedFunctions(self._files.all, {each.entry.subject for each in self._drafts})

    @cached_property
    def _format(self) -> int:
        """Format 3 says that assignments are recorded, which takes a look at every file."""
        if not self._baseline.predates_assignments:
            return FORMAT
        is_partial = self._paths or any(map(self._files.is_left_out, self._baseline.entries))
        return FORMAT - 1 if is_partial else FORMAT

    def changes(self) -> list[Change]:
        old, new = Counter(self._recorded), Counter(draft.entry for draft in self._drafts)
        leaving = defaultdict(list)
        for entry in (old - new).elements():
            leaving[self._moves.get(entry.subject, entry.subject)].append(entry)
        changes: list[Change] = []
        for entry in (new - old).elements():
            namesakes = leaving[entry.subject]
            changes.append((namesakes.pop(0) if namesakes else None, entry))
        return changes + [(entry, None) for entries in leaving.values() for entry in entries]

    def content(self) -> bytes | None:
        """Return what to write, or None if the file can stay as it is."""
        document, old = self._baseline.document, self._baseline.content
        is_sound = old is not None and not document.conflict_line
        # However somebody has sorted the lines, they stay so until an entry changes.
        if is_sound and document.format == self._format:
            if dump(self._recorded) == dump(self.entries):
                return None
        above: dict[tuple[str, str], list[str]] = defaultdict(list)
        for subject, lines in document.comments.above.items():
            above[self._moves.get(subject, subject)] += lines
        comments = Comments(document.comments.top, above, document.comments.bottom)
        content = dump(self.entries, comments, self._format)
        if old and b"\r\n" in old:
            return content.replace(b"\n", b"\r\n")
        return content


def _union(sides: Sequence[Sequence[Entry]]) -> list[Entry]:
    """Return our entries, and theirs for the functions that we have none for."""
    ours = {(entry.subject, entry.variant) for entry in sides[0]}
    theirs = (entry for side in sides[1:] for entry in side)
    return [*sides[0], *(each for each in theirs if (each.subject, each.variant) not in ours)]


def _erases_more(function: Function, new: Entry, old: Entry | None) -> bool:
    """Return True also where that is no error yet, as for a function without annotations."""
    if not belongs_in_baseline(function):
        return False
    return bool(new.loses & ~old.loses if old else new.loses)


def _may_only_seem_changed(function: Function, old: Entry) -> bool:
    """Return True if a package that is missing here could account for the difference."""
    if not function.has_unimported_type:
        return False
    keeps_all = not any(use.changes_type for use in function.decorators)
    return not (keeps_all and compare_stacks(old, function).more_precise)


def _stake_in(function: Function, old: Entry, new: Entry) -> Stake | None:
    if old == new:
        return None
    changes = compare_stacks(old, function)
    if old.loses & ~new.loses or changes.more_precise:
        return Stake.GAIN
    if old.variant != new.variant or any(step.changes_type for step in changes.gone):
        return Stake.DECORATORS
    if (changes.added or changes.redefined) and type_differs(function, old):
        return Stake.DECORATORS
    return None


def _fits(entry: Entry, function: WrittenFunction) -> bool:
    fingerprint = entry.fingerprint
    return fingerprint is not None and likeness(fingerprint.sample, function.words).is_plausible
