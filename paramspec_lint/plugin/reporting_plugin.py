"""Report as mypy errors what `rules.py` finds, in the words of `error_messages.py`."""

import os
from collections.abc import Iterable
from functools import partial

from mypy.checker import TypeChecker
from mypy.errors import CompileError
from mypy.nodes import Expression, MypyFile
from mypy.options import Options

from paramspec_lint.baseline.entries import Entry, Step, pair
from paramspec_lint.baseline.observations import Declaration, Definition, Loss, Origin
from paramspec_lint.plugin import compat
from paramspec_lint.plugin.applying import type_of, unobserved
from paramspec_lint.plugin.codes import CODES
from paramspec_lint.plugin.daemon import before_each_check
from paramspec_lint.plugin.decorator_bodies import DecoratorBodies
from paramspec_lint.plugin.decorator_sources import find_source
from paramspec_lint.plugin.expectations import load_expectations
from paramspec_lint.plugin.functions import Found, FunctionNode, may_be_decorated
from paramspec_lint.plugin.marker_plugin import MarkerPlugin, start_restoring
from paramspec_lint.plugin.notes import note
from paramspec_lint.plugin.observing import comment_lines, observe
from paramspec_lint.plugin.outline import Outline
from paramspec_lint.plugin.rules import GuardRule, Rules, Violation
from paramspec_lint.plugin.signatures import decorator_digest
from paramspec_lint.project.locations import relative

_COLUMNS = 160


class ReportingPlugin(MarkerPlugin):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
        compat.restore_error_code_settings(options)
        compat.escape_what_cannot_be_printed()
        self._expected = load_expectations(options.config_file)
        self.wants_every_module = options.fine_grained_incremental
        self.bodies = DecoratorBodies(options.cache_dir)
        self._paired: tuple[Outline, dict[Definition, Entry]] | None = None
        self._follow_the_setting()

    def _follow_the_setting(self) -> None:
        self.settings = self._expected.settings
        if not self.settings.restore_types:
            self.restoration = None
        elif self.restoration:
            self.restoration.restorer.settings = self.settings
            self.restoration.memory.refresh()
        else:
            self.restoration = start_restoring(self.options, self.settings, {})

    def set_modules(self, modules: dict[str, MypyFile]) -> None:
        # mypy calls this once for a build, warm or cold, and prints what is raised from here.
        first_call = self._modules is None
        super().set_modules(modules)
        if not first_call or compat.is_parallel_worker():
            return
        if self._expected.problem:
            raise CompileError([f"paramspec-lint: error: {self._expected.problem}"])
        if self._expected.baseline.content is None:
            note(
                f"there is no {relative(self._expected.baseline.path)}; to have removed "
                'decorators reported too, run "paramspec-lint baseline" and commit that file'
            )
        if self.options.fine_grained_incremental and not before_each_check(self._reload):
            note("this mypy daemon must be restarted after the baseline or the settings change")

    def wants_module(self, tree: MypyFile, silenced: bool) -> bool:
        return not silenced

    def wanted_functions(self, tree: MypyFile, nodes: Found) -> Found:
        names = {entry.function for entry in self._expected.baseline.entries_of(tree.path)}
        names.update(node.name for node in nodes if may_be_decorated(node))
        return [node for node in nodes if node.name in names]

    def cache_key(self, path: str) -> str:
        return self._expected.key_for(path)

    def visit_module(self, checker: TypeChecker) -> None:
        # Only in a running daemon, which must live on to see the file mended.
        if self._expected.problem:
            message = f"paramspec-lint: {self._expected.problem}"
            checker.errors.report(1, 0, message, only_once=True)

    def visit_function(
        self, node: FunctionNode, definition: Definition, checker: TypeChecker
    ) -> None:
        outline, entries = self.outline(checker), self._expected.baseline.entries_of(checker.path)
        if not self._paired or self._paired[0] is not outline:
            self._paired = outline, pair(entries, outline.definitions)
        entry = self._paired[1].get(definition)
        is_new_kind = node.assigned and not entry and self._expected.baseline.predates_assignments
        if self._expected.problem or is_new_kind:
            return
        ignores_erasure = _names_code(node, GuardRule.ERASES_TYPE, checker)
        if not ignores_erasure and self._cannot_break_a_rule(node, definition, entry, checker):
            return
        function = observe(node, definition, checker, self.settings, self.restoration)
        is_fixable = partial(self.bodies.is_fixable, checker.tree.path, self.settings.root)
        rules = Rules(self.settings.allowed, is_fixable)
        for violation in rules.judge(function, entry, entries):
            _report(violation, node, checker)
        # Writing a baseline must not turn the ignore comments of erasures into unused ones.
        if ignores_erasure:
            for violation in rules.erasures(function):
                _report(violation, node, checker)

    def _cannot_break_a_rule(
        self, node: FunctionNode, definition: Definition, entry: Entry | None, checker: TypeChecker
    ) -> bool:
        """Tell cheaply that the rules would find nothing, as is the case for most functions."""
        if entry is None:
            # mypy takes `@property` and its like off the list of the decorators that it calls.
            return not (node.is_annotated and node.decorator and node.decorator.decorators)
        if definition.decorators != tuple(step.name for step in entry.steps):
            return False
        steps = zip(node.decorators, entry.steps, strict=True)
        return all(self._is_as_recorded(each, step, node, checker) for each, step in steps)

    def _is_as_recorded(
        self, decorator: Expression, step: Step, node: FunctionNode, checker: TypeChecker
    ) -> bool:
        if step.signature:
            if node.is_annotated:
                return False
            with unobserved(checker):
                typ = type_of(decorator, checker, not node.assigned)
                return decorator_digest(typ) == step.signature
        if step.loses == Loss.BOTH:
            return True  # It can only improve.
        # Any other without a digest was the standard library's, perhaps held in a variable.
        source = find_source(decorator, checker, self.settings.root)
        return (
            source.origin is Origin.STANDARD_LIBRARY or source.declaration is Declaration.VARIABLE
        )

    def _reload(self, paths: Iterable[str]) -> list[str]:
        """Read the settings, the baseline and the decorators again, and pick the affected files."""
        paths = [path for path in paths if self.is_project_file(path)]
        restored = {path: self.restored_key(path) for path in paths}
        old, self._expected = self._expected, load_expectations(self.options.config_file)
        self._follow_the_setting()
        self.bodies.refresh()
        is_same = old == self._expected
        self._paired = None
        return [
            path
            for path in paths
            if restored[path] != self.restored_key(path)
            or self.bodies.have_changed_for(path)
            or (not is_same and old.key_for(path) != self._expected.key_for(path))
            # The daemon would miss the deletion of a file that it is told to take for new.
            if os.path.exists(path)
        ]


def _report(violation: Violation, node: FunctionNode, checker: TypeChecker) -> None:
    errors, code, function = checker.errors, CODES[violation.rule], node.function
    place = f"{errors.simplify_path(errors.file)}:{function.line}"
    if checker.options.show_column_numbers:
        place += f":{function.column + 1}"
    if checker.options.show_error_end:
        place += f":{function.line}:{function.column + 1}"
    headline, *notes = violation.message.lines(
        headline_width=_COLUMNS - len(f"{place}: error:   [{code.code}]"),
        note_width=_COLUMNS - len(f"{place}: note: "),
    )
    for severity, text in [("error", headline), *(("note", each) for each in notes)]:
        errors.report(
            function.line,
            function.column,
            text,
            code=code,
            severity=severity,
            origin_span=comment_lines(node),
        )


def _names_code(node: FunctionNode, rule: GuardRule, checker: TypeChecker) -> bool:
    ignored = checker.tree.ignored_lines
    return any(rule.value in ignored.get(line, ()) for line in comment_lines(node))
