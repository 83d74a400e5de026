"""The functions whose type a decorator changed between two surveys, and what came of it."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from paramspec_lint.baseline import messages
from paramspec_lint.baseline.allowed import AllowedDecorators
from paramspec_lint.baseline.entries import Entry, entry_for
from paramspec_lint.baseline.fingerprints import Fingerprint
from paramspec_lint.baseline.following import follow_in
from paramspec_lint.baseline.observations import Function, SurveyedModule
from paramspec_lint.baseline.pairing import pair
from paramspec_lint.baseline.project_text import scan_bytes, scan_file
from paramspec_lint.baseline.rules import GuardRule, Violation, judge, type_differs
from paramspec_lint.baseline.stack_changes import compare_stacks
from paramspec_lint.baseline.storage import by_file
from paramspec_lint.baseline.templates import from_template
from paramspec_lint.checkers.diagnostics import Diagnostic
from paramspec_lint.checkers.error_matching import new_errors
from paramspec_lint.checkers.mypy.results import Checked
from paramspec_lint.checkers.tracing import Symbol, Tracer
from paramspec_lint.workflows.history.revision import Revision


@dataclass(frozen=True)
class TypeChange:
    function: Function
    rule: GuardRule
    description: str
    was: str | None
    """None for a function that is new."""
    breaks_rule: bool
    """Whether the plugin would report it."""
    errors: tuple[Diagnostic, ...] = ()

    @property
    def is_regression(self) -> bool:
        return self.breaks_rule or bool(self.errors)


def compare(old: Checked, new: Checked, revision: Revision) -> list[TypeChange]:
    entries = by_file(_followed(old, new, revision))
    changes: list[TypeChange] = []
    for module in new.modules:
        changes += _in_module(module, entries.get(module.path, []), new.settings.allowed)
    errors = new_errors(old.errors, new.errors, revision.edits)
    return _with_errors(changes, errors, Tracer(new.files, {}))


def _followed(old: Checked, new: Checked, revision: Revision) -> list[Entry]:
    """An entry for each function of the revision, under its present file and name."""
    new_paths = {revision.old_path(module.path): module.path for module in new.modules}
    entries = []
    for module in old.modules:
        # Only a file that changed can have lost a function.
        content = revision.overlay.get(os.path.abspath(module.path))
        text = scan_bytes(content) if content else None
        for function in module.functions:
            found = text.function_at(function.name, function.line) if text else None
            fingerprint = Fingerprint(found.words.sample()) if found else None
            entry = entry_for(function, new_paths.get(module.path, module.path))
            entries.append(replace(entry, fingerprint=fingerprint))
    files = {each.path: file for each in new.modules if (file := scan_file(each.path))}
    return follow_in(entries, files.get, lambda: files)


def _in_module(
    module: SurveyedModule, entries: Sequence[Entry], allowed: AllowedDecorators
) -> Iterator[TypeChange]:
    pairs = pair(entries, [*(each.definition for each in module.functions), *module.skipped])
    decorated = [entry for entry in entries if entry.steps]
    for function in module.functions:
        entry = pairs.get(function.definition)
        if not function.checked or function.behind_overloads:
            continue
        was = from_template(entry.template, function.signature) if entry else None
        violations = judge(function, entry, decorated, allowed)
        broken = [
            each
            for each in violations
            if module.reported and each.rule.value not in function.silenced
        ]
        if broken:
            # What became of a recorded decorator comes last, and says the most.
            yield _violated(function, broken[-1], was)
        elif entry and was and (description := _describe(function, entry, was, violations)):
            rule = violations[-1].rule if violations else GuardRule.CHANGED_TYPE
            yield TypeChange(function, rule, description, was, breaks_rule=False)


def _violated(function: Function, violation: Violation, was: str | None) -> TypeChange:
    return TypeChange(function, violation.rule, violation.message.sentence, was, breaks_rule=True)


def _describe(
    function: Function, entry: Entry, was: str, silenced: Sequence[Violation]
) -> str | None:
    if not type_differs(function, entry):
        return None
    if silenced:
        return silenced[-1].message.sentence
    changes = compare_stacks(entry, function)
    if changes.more_precise:
        return messages.more_precise(function, changes.more_precise, was).sentence
    if added := [use for use in changes.added if use.changes_type]:
        return messages.added(function, added, was).sentence
    return None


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
