"""Bring a baseline up to date with a survey."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from paramspec_lint.baseline.allowed import AllowedDecorators
from paramspec_lint.baseline.entries import Entry, belongs_in_baseline, entry_for
from paramspec_lint.baseline.file_format import FORMAT, Comments, dump
from paramspec_lint.baseline.fingerprints import likeness
from paramspec_lint.baseline.following import follow
from paramspec_lint.baseline.lookalikes import Fingerprinter
from paramspec_lint.baseline.observations import Function, SurveyedModule
from paramspec_lint.baseline.pairing import pair
from paramspec_lint.baseline.project_text import ProjectText
from paramspec_lint.baseline.rules import Violation, judge
from paramspec_lint.baseline.storage import Baseline, by_file
from paramspec_lint.project.locations import is_within

Subject = tuple[str, str]
"""The file and the function of an entry."""


@dataclass(frozen=True)
class Update:
    entries: tuple[Entry, ...]
    added: tuple[Entry, ...]
    changed: tuple[tuple[Entry, Entry], ...]
    """Before and after. These include the renamed and the moved."""
    removed: tuple[Entry, ...]
    refused: tuple[tuple[Function, Violation], ...]
    """The errors that tightening leaves to be reported."""
    content: bytes | None
    """What to write. None if the file can stay as it is."""

    @property
    def differs(self) -> bool:
        return bool(self.added or self.changed or self.removed)


@dataclass(frozen=True)
class _Draft:
    entry: Entry
    line: int | None = None
    """Of its function. None for an entry that is kept as it was recorded."""


def update(
    baseline: Baseline,
    modules: Iterable[SurveyedModule],
    paths: Sequence[str],
    root: str,
    tighten: AllowedDecorators | None = None,
) -> Update:
    """Replace the entries of the files under `paths`, or of all files if there are none.

    With `tighten`, which gives the plugin's setting, accept nothing that the plugin reports.
    """

    def in_scope(file: str) -> bool:
        return not paths or any(is_within(baseline.source_path(file), path) for path in paths)

    project = ProjectText(baseline, root)
    recorded = baseline.document.sides
    followed = [_followed(side, project, in_scope) for side in recorded]
    sides = [by_file(side) for side in followed]
    drafts = {
        file: [_Draft(entry) for entry in entries]
        for file, entries in by_file(_union(followed)).items()
        if not in_scope(file) or os.path.exists(baseline.source_path(file))
    }
    refused: list[tuple[Function, Violation]] = []
    for module in modules:
        file = baseline.file_key(module.path)
        # mypy also reports on what the paths import, and a first baseline should silence it all.
        if module.reported and (baseline.content is None or in_scope(file)):
            old = [side.get(file, []) for side in sides]
            drafts[file] = _drafts_of(module, file, old, tighten, refused)
    old_entries = _union(recorded)
    entries = _with_fingerprints(
        [d for each in drafts.values() for d in each], old_entries, project
    )
    moves = {
        _subject(was): _subject(now)
        for before, after in zip(recorded, followed, strict=True)
        for was, now in zip(before, after, strict=True)
        if was != now
    }
    added, changed, removed = _compare(old_entries, entries, moves)
    content = _content(baseline, entries, moves)
    return Update(tuple(entries), added, changed, removed, tuple(refused), content)


def _followed(
    entries: Sequence[Entry], project: ProjectText, in_scope: Callable[[str], bool]
) -> list[Entry]:
    return [
        now if was == now or in_scope(was.file) or in_scope(now.file) else was
        for was, now in zip(entries, follow(entries, project), strict=True)
    ]


def _union(sides: Sequence[Sequence[Entry]]) -> list[Entry]:
    """Our entries, and theirs for the functions that we have none for."""
    ours = {(*_subject(entry), entry.variant) for entry in sides[0]}
    theirs = (entry for side in sides[1:] for entry in side)
    return [*sides[0], *(each for each in theirs if (*_subject(each), each.variant) not in ours)]


def _drafts_of(
    module: SurveyedModule,
    file: str,
    sides: Sequence[Sequence[Entry]],
    tighten: AllowedDecorators | None,
    refused: list[tuple[Function, Violation]],
) -> list[_Draft]:
    definitions = [*(function.definition for function in module.functions), *module.skipped]
    pairs = [pair(side, definitions) for side in sides]
    either = {key: entry for side in reversed(pairs) for key, entry in side.items()}
    # What another Python version or platform recorded is not for this one to drop.
    drafts = [_Draft(either[each]) for each in module.skipped if each in either]
    for function in module.functions:
        present = [_Draft(entry_for(function, file), function.line)] * belongs_in_baseline(function)
        if tighten is None:
            drafts += present
            continue
        recorded = [side.get(function.definition) for side in pairs]
        verdicts = [
            judge(function, entry, side, tighten)
            for entry, side in zip(recorded, sides, strict=True)
        ]
        # In a merge, what either branch accepted stays accepted.
        if any(
            not violations and not any(_erases_more(each.entry, entry) for each in present)
            for entry, violations in zip(recorded, verdicts, strict=True)
        ):
            drafts += present
            continue
        drafts += [_Draft(entry) for entry in recorded if entry][:1]
        if all(verdicts) and function.checked:
            reported = [each for each in verdicts[0] if each.rule.value not in function.silenced]
            refused += [(function, violation) for violation in reported]
    return drafts


def _erases_more(present: Entry, recorded: Entry | None) -> bool:
    """Also where that is no error yet, as for a function without annotations."""
    return bool(present.loses & ~recorded.loses if recorded else present.loses)


def _with_fingerprints(
    drafts: Sequence[_Draft], old: Sequence[Entry], project: ProjectText
) -> list[Entry]:
    """A fingerprint stays as long as it fits, so that editing a function leaves the file alone."""
    unchanged: dict[Entry, list[Entry]] = {}
    for entry in old:
        unchanged.setdefault(entry, []).append(entry)
    entries = []
    fingerprinter = None
    for draft in drafts:
        entry, file = draft.entry, project.file(draft.entry.file)
        function = file.function_at(entry.function, draft.line) if file and draft.line else None
        twins = unchanged.get(entry, [])
        fitting = [
            twin
            for twin in twins
            if function is None
            or (twin.fingerprint and likeness(twin.fingerprint.sample, function.words).is_plausible)
        ]
        if fitting:
            entry = fitting[0]
            twins[:] = [twin for twin in twins if twin is not entry]
        elif function:
            if fingerprinter is None:
                subjects = {_subject(each.entry) for each in drafts}
                fingerprinter = Fingerprinter(project.files(), subjects)
            entry = replace(entry, fingerprint=fingerprinter.fingerprint(entry.file, function))
        entries.append(entry)
    return entries


def _compare(
    old: Sequence[Entry], new: Sequence[Entry], moves: dict[Subject, Subject]
) -> tuple[tuple[Entry, ...], tuple[tuple[Entry, Entry], ...], tuple[Entry, ...]]:
    """The added, the changed and the removed."""
    leaving: dict[Subject, list[Entry]] = {}
    for entry in (Counter(old) - Counter(new)).elements():
        leaving.setdefault(moves.get(_subject(entry), _subject(entry)), []).append(entry)
    added, changed = [], []
    for entry in (Counter(new) - Counter(old)).elements():
        if namesakes := leaving.get(_subject(entry)):
            changed.append((namesakes.pop(0), entry))
        else:
            added.append(entry)
    return tuple(added), tuple(changed), tuple(e for each in leaving.values() for e in each)


def _content(
    baseline: Baseline, entries: Sequence[Entry], moves: dict[Subject, Subject]
) -> bytes | None:
    document = baseline.document
    is_sound = baseline.content is not None and document.conflict_line is None
    # However somebody has sorted the lines, they stay so until an entry changes.
    if is_sound and document.format == FORMAT and dump(document.sides[0]) == dump(entries):
        return None
    above: dict[Subject, list[str]] = {}
    for subject, lines in document.comments.above.items():
        above.setdefault(moves.get(subject, subject), []).extend(lines)
    content = dump(entries, Comments(document.comments.top, above, document.comments.bottom))
    return content.replace(b"\n", b"\r\n") if b"\r\n" in (baseline.content or b"") else content


def _subject(entry: Entry) -> Subject:
    return entry.file, entry.function
