"""One file, from text to sites to findings and checked edits. Every command goes through here."""

import ast
import contextlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from paramspec_lint.analysis.code.modules import Project, Trees
from paramspec_lint.analysis.code.scopes import Module
from paramspec_lint.errors import SourceError
from paramspec_lint.fix.kinds.kind import Kind
from paramspec_lint.fix.rewrite import safety
from paramspec_lint.fix.rewrite.old_pythons import suited_to_target
from paramspec_lint.fix.rewrite.style import Style
from paramspec_lint.fix.sites.aliases import find_aliases
from paramspec_lint.fix.sites.assuming import assumed_transparent
from paramspec_lint.fix.sites.describe import describe, describe_alias
from paramspec_lint.fix.sites.plans import suited_to_checkers
from paramspec_lint.fix.sites.search import find_sites
from paramspec_lint.index.index import Index
from paramspec_lint.model import rules
from paramspec_lint.model.findings import Finding, Fixability
from paramspec_lint.model.options import Options
from paramspec_lint.project.backport import with_script_metadata
from paramspec_lint.source import ignores
from paramspec_lint.source.parsing import room_to_recurse
from paramspec_lint.source.text import Edit, SourceText
from paramspec_lint.workflows.running.report import FileReport
from paramspec_lint.workflows.running.stubs import stub_warnings
from paramspec_lint.workflows.running.timing import Stopwatch


@dataclass(frozen=True)
class _Place:
    """A site, or a variable that is a decorator."""

    name: str
    statements: list[ast.stmt]
    finding: Finding | None
    site: Kind | None = None

    @property
    def keeps_signatures(self) -> bool:
        """Whether it does so now, or will after a safe fix."""
        if self.finding and self.finding.fixability is not Fixability.SAFE:
            return False
        return bool(self.site and self.site.form.keeps_parameters)


@dataclass(frozen=True)
class _Survey:
    reported: list[tuple[_Place, Finding]]
    unused_ignores: list[Finding]
    matched: set[str]
    warnings: list[str]

    @property
    def findings(self) -> tuple[Finding, ...]:
        found = [*(finding for _, finding in self.reported), *self.unused_ignores]
        return tuple(sorted(found, key=lambda finding: (finding.line, finding.column)))


def process(
    source: SourceText, name: str, path: str, options: Options, index: Index, trees: Trees
) -> FileReport:
    """`name` is shown in findings, and the index knows the file by `path`. Raises `SourceError`."""
    options = with_script_metadata(options, name, source.text)
    run = _Run(name, path, options, index, trees)
    with room_to_recurse():
        report = run.report(source)
    return replace(report, seconds=dict(run.clock.seconds))


class _Run:
    def __init__(self, name: str, path: str, options: Options, index: Index, trees: Trees) -> None:
        self._name = name
        self._path = path
        self._options = options
        self._index = index
        self._trees = trees
        self.clock = Stopwatch()

    def report(self, source: SourceText) -> FileReport:
        with self._project(source) as project:
            module = project.home
            with self.clock.phase("analyse"):
                before = self._survey(module)
            chosen = self._chosen(before)
            matched = tuple(sorted(before.matched))
            fixed = tuple(finding for _, finding in chosen)
            report = FileReport(self._name, "", before.findings, fixed, before.findings)
            report = replace(report, matched=matched, warnings=tuple(before.warnings))
            if not chosen or self._options.only_reports:
                return report
            with self.clock.phase("rewrite"):
                edits, cast_names = self._edits(module, chosen)
            old = safety.Version(source, module.node)
        with self.clock.phase("check"):
            remaining = self._check(old, edits, cast_names, fixed)
        return replace(report, remaining=remaining, edits=tuple(edits))

    def _project(self, source: SourceText) -> contextlib.closing[Project]:
        with self.clock.phase("parse"):
            return contextlib.closing(Project(self._index, self._trees, self._path, source))

    def _places(self, module: Module) -> Iterator[_Place]:
        style = Style(module, self._options)
        for found in find_sites(module):
            site = assumed_transparent(found) if self._options.assume_transparent else found
            site = suited_to_target(suited_to_checkers(site, self._options), style)
            yield _Place(site.name, site.statements, describe(site, self._name), site)
        for alias in find_aliases(module):
            yield _Place(alias.name, [alias.statement], describe_alias(alias, module, self._name))

    def _survey(self, module: Module) -> _Survey:
        options = self._options
        comments = ignores.read_ignores(module.source, module.node)
        used: dict[ignores.Ignore, set[str]] = defaultdict(set)
        reported, matched, typed = [], set(), []
        for place in self._places(module):
            names = _names_matching(place, module, options.only)
            matched |= names
            if options.only and not names:
                continue
            finding = place.finding
            if place.keeps_signatures:
                typed.append(place.name)
            if finding is None:
                continue
            silencers = [c for c in _comments_on(place, module, comments) if c.covers(finding.rule)]
            for comment in silencers:
                used[comment].add(finding.rule)
            if not silencers and finding.rule not in options.disabled_rules:
                reported.append((place, finding))
        is_wanted = rules.UNUSED_IGNORE not in options.disabled_rules and not options.only
        unused = [self._unused(comment, used[comment]) for comment in comments if is_wanted]
        warnings = list(stub_warnings(module, typed))
        return _Survey(reported, [finding for finding in unused if finding], matched, warnings)

    def _unused(self, comment: ignores.Ignore, used: set[str]) -> Finding | None:
        idle = [rule for rule in comment.rules or () if rule not in used]
        if (used and not idle) or (comment.rules and rules.UNUSED_IGNORE in comment.rules):
            return None
        message = "this ignore comment silences nothing; remove it"
        if unknown := [rule for rule in idle if rule not in rules.CHECK_RULES]:
            message = f"this ignore comment names `{unknown[0]}`, which is no rule of `check`"
        elif idle:
            message = f"this ignore comment silences no `{idle[0]}`; remove it"
        return Finding(self._name, comment.line, comment.column, rules.UNUSED_IGNORE, "", message)

    def _chosen(self, survey: _Survey) -> list[tuple[_Place, Finding]]:
        options = self._options
        if options.add_ignores:
            return survey.reported
        allowed = {Fixability.SAFE}
        if options.unsafe_fixes:
            allowed.add(Fixability.UNSAFE)
        return [
            (place, finding)
            for place, finding in survey.reported
            if finding.fixability in allowed and finding.name not in options.held_back
        ]

    def _edits(
        self, module: Module, chosen: list[tuple[_Place, Finding]]
    ) -> tuple[list[Edit], frozenset[str]]:
        if self._options.add_ignores:
            width = self._options.line_length
            edits = [
                ignores.new_ignore(
                    module.source, place.statements[0], finding.rule, width, finding.reason
                )
                for place, finding in chosen
            ]
            return edits, frozenset()
        # Only this needs libcst, which takes longer to import than most runs take in all.
        from paramspec_lint.fix.rewrite.rewriter import rewrite

        done = rewrite(module, [place.site for place, _ in chosen if place.site], self._options)
        return done.edits, done.cast_names

    def _check(
        self,
        old: safety.Version,
        edits: list[Edit],
        cast_names: frozenset[str],
        fixed: tuple[Finding, ...],
    ) -> tuple[Finding, ...]:
        """Refuse a result that is broken, different or unstable, and say what remains in it."""
        source = old.source.edited(edits)
        try:
            opened = self._project(source)
        except SourceError as error:
            raise _refusal(f"would not parse ({error})") from error
        with opened as project:
            module = project.home
            line = safety.first_difference(old, safety.Version(source, module.node), cast_names)
            if line is not None:
                raise _refusal(f"would change the program near line {line}")
            after = self._survey(module)
            # The new types may prove more of a site than was known, which is left for the next run.
            done = {(finding.name, finding.suggestion) for finding in fixed}
            for _, finding in self._chosen(after):
                if (finding.name, finding.suggestion) in done:
                    raise _refusal(f"would be changed again by a second run, at `{finding.name}`")
            return after.findings


def _refusal(what: str) -> SourceError:
    return SourceError(f"left unchanged: the rewrite {what}; please report this")


def _names_matching(place: _Place, module: Module, names: frozenset[str]) -> set[str]:
    if not names:
        return set()
    full = f".{module.index.dotted_name(module.path)}.{place.name}"
    spellings = (full, full.removesuffix(".__call__"))
    return {name for name in names if any(found.endswith(f".{name}") for found in spellings)}


def _comments_on(
    place: _Place, module: Module, comments: list[ignores.Ignore]
) -> list[ignores.Ignore]:
    spans = [ignores.lines_of_signature(module.source, node) for node in place.statements]
    return [comment for comment in comments if any(comment.line in span for span in spans)]
