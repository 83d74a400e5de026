"""The functions whose type a decorator changed between two surveys, and what came of it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from paramspec_lint.baseline.entries import Entry, by_file, entry_for, pair
from paramspec_lint.baseline.fingerprints import Fingerprint
from paramspec_lint.baseline.following import follow
from paramspec_lint.baseline.observations import Function, SurveyedModule
from paramspec_lint.baseline.source_files import SourceFile, SourceFiles
from paramspec_lint.baseline.storage import Baseline
from paramspec_lint.checkers.diagnostics import Diagnostic
from paramspec_lint.checkers.error_matching import new_errors
from paramspec_lint.checkers.mypy.results import Checked
from paramspec_lint.checkers.tracing import Symbol, Tracer
from paramspec_lint.plugin import error_messages
from paramspec_lint.plugin.rules import GuardRule, Rules, compare_stacks, type_differs
from paramspec_lint.workflows.history.revision import Revision


@dataclass(frozen=True)
class TypeChange:
    function: Function
    rule: GuardRule
    description: str
    old: Function | None
    """None for a function that is new."""
    breaks_rule: bool
    """Whether the plugin would report it."""
    errors: tuple[Diagnostic, ...] = ()

    @property
    def is_regression(self) -> bool:
        return self.breaks_rule or bool(self.errors)

    @property
    def is_gain(self) -> bool:
        return bool(self.old and self.old.lost & ~self.function.lost)


def compare(old: Checked, new: Checked, revision: Revision) -> list[TypeChange]:
    # The revision takes the place of a baseline in the working directory.
    baseline = Baseline(os.path.abspath("revision"), None, {})
    former = _followed(old, new, revision, baseline)
    entries, rules = by_file(entry for entry, _ in former), Rules(new.settings.allowed)
    functions = {id(entry): function for entry, function in former}
    changes = []
    for module in new.modules:
        recorded = entries.get(baseline.file_key(module.path), [])
        pairs = pair(recorded, [*(each.definition for each in module.functions), *module.skipped])
        for function in module.functions:
            entry = pairs.get(function.definition)
            was = functions.get(id(entry))
            if function.checked and (function.decorators or (was and was.decorators)):
                changes.append(_change(function, was, entry, recorded, module, rules))
    errors = new_errors(old.errors, new.errors, revision.edits)
    return _with_errors(list(filter(None, changes)), errors, Tracer(new.files, {}))


def _followed(
    old: Checked, new: Checked, revision: Revision, baseline: Baseline
) -> list[tuple[Entry, Function]]:
    """Return an entry for each function of the revision, under its present file and name."""
    new_paths = {revision.old_path(module.path): module.path for module in new.modules}
    in_place, displaced = [], []
    for module in old.modules:
        file = baseline.file_key(new_paths.get(module.path, module.path))
        # Only a file that changed can have lost a function.
        content = revision.overlay.get(os.path.abspath(module.path))
        source = SourceFile(file, content or b"")
        for function in module.functions:
            entry = entry_for(function, file)
            if written := source.function_at(function.name, function.line):
                fingerprint = Fingerprint(written.words.sample())
                displaced.append((replace(entry, fingerprint=fingerprint), function))
            else:
                in_place.append((entry, function))
    changed = [each.path for each in new.modules if os.path.abspath(each.path) in revision.overlay]
    files = SourceFiles(baseline, os.getcwd(), changed)
    moved = follow([entry for entry, _ in displaced], files)
    return [*in_place, *zip(moved, (function for _, function in displaced), strict=True)]


def _change(
    function: Function,
    old: Function | None,
    entry: Entry | None,
    neighbours: Sequence[Entry],
    module: SurveyedModule,
    rules: Rules,
) -> TypeChange | None:
    violations = rules.judge(function, entry, neighbours, was=old.after if old else "")
    reported = [each for each in violations if each.rule.value not in function.silenced]
    # What became of a recorded decorator comes last, and says the most.
    if reported and module.reported:
        last = reported[-1]
        return TypeChange(function, last.rule, last.message.sentence, old, breaks_rule=True)
    if not (old and entry) or function.behind_overloads or not type_differs(function, entry):
        return None
    changes, rule = compare_stacks(entry, function), GuardRule.CHANGED_TYPE
    if violations:
        rule, message = violations[-1].rule, violations[-1].message
    elif changes.more_precise:
        message = error_messages.more_precise(function, changes.more_precise, old.after)
    elif added := [use for use in changes.added if use.changes_type]:
        message = error_messages.added(function, added, old.after)
    else:
        return None
    return TypeChange(function, rule, message.sentence, old, breaks_rule=False)


def _with_errors(
    changes: Sequence[TypeChange], errors: Sequence[Diagnostic], tracer: Tracer
) -> list[TypeChange]:
    by_symbol = {Symbol(each.function.path, each.function.name): each for each in changes}
    caused: dict[TypeChange, list[Diagnostic]] = {change: [] for change in changes}
    for error in errors:
        suspects = [by_symbol[each] for each in tracer.behind_statement(error) if each in by_symbol]
        named = [change for change in suspects if _names(error, change.function)]
        for change in named or suspects:
            caused[change].append(error)
    return [replace(change, errors=tuple(caused[change])) for change in changes]


def _names(error: Diagnostic, function: Function) -> bool:
    return f'"{function.name.rpartition(".")[2]}"' in error.message
