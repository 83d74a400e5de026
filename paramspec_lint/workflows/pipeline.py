"""One file, from text to sites to findings and checked edits. Every command goes through here."""

import contextlib
from collections import defaultdict
from dataclasses import dataclass, replace

from paramspec_lint.analysis.code.modules import Module, Project
from paramspec_lint.analysis.sites.search import find_sites
from paramspec_lint.analysis.sites.site import Site
from paramspec_lint.errors import SourceError
from paramspec_lint.model import rules
from paramspec_lint.model.findings import Finding, Fixability
from paramspec_lint.model.options import Options
from paramspec_lint.rewrite import safety
from paramspec_lint.source import ignores, tree
from paramspec_lint.source.disk import Disk
from paramspec_lint.source.parsing import room_to_recurse
from paramspec_lint.source.text import Edit, SourceText
from paramspec_lint.workflows.describe import describe
from paramspec_lint.workflows.running.report import FileReport
from paramspec_lint.workflows.running.timing import Stopwatch


@dataclass(frozen=True)
class _Survey:
    reported: list[tuple[Site, Finding]]
    unused_ignores: list[Finding]
    matched: set[str]

    @property
    def findings(self) -> tuple[Finding, ...]:
        found = [*(finding for _, finding in self.reported), *self.unused_ignores]
        return tuple(sorted(found, key=lambda finding: (finding.line, finding.column)))


def process(
    source: SourceText, name: str, path: str | None, options: Options, disk: Disk
) -> FileReport:
    """`name` is shown in findings, and imports are followed from `path`. Raises `SourceError`."""
    run = _Run(name, path, options, disk)
    with room_to_recurse():
        report = run.report(source)
    return replace(report, seen=disk.seen, seconds=dict(run.clock.seconds))


class _Run:
    def __init__(self, name: str, path: str | None, options: Options, disk: Disk) -> None:
        self._name = name
        self._path = path
        self._options = options
        self._disk = disk
        self.clock = Stopwatch()

    def report(self, source: SourceText) -> FileReport:
        with self._project() as project:
            with self.clock.phase("parse"):
                module = project.start(source, self._path)
            with self.clock.phase("analyse"):
                before = self._survey(module)
            chosen = self._chosen(before)
            matched = tuple(sorted(before.matched))
            fixed = tuple(finding for _, finding in chosen)
            report = FileReport(
                self._name, "", before.findings, fixed, before.findings, matched=matched
            )
            if not chosen or self._options.only_reports:
                return report
            with self.clock.phase("rewrite"):
                edits, needs_backport, cast_names = self._edits(module, chosen)
            old = safety.Version(source, module.node)
        with self.clock.phase("check"):
            remaining = self._check(old, edits, cast_names)
        return replace(
            report, remaining=remaining, edits=tuple(edits), needs_typing_extensions=needs_backport
        )

    def _project(self) -> contextlib.closing[Project]:
        return contextlib.closing(Project(self._disk, self._options.root))

    def _survey(self, module: Module) -> _Survey:
        options = self._options
        comments = ignores.read_ignores(module.source, module.node)
        used: dict[ignores.Ignore, set[str]] = defaultdict(set)
        reported, matched = [], set()
        for site in find_sites(module):
            names = _names_matching(site, options.only)
            matched |= names
            finding = describe(site, self._name)
            if finding is None or (options.only and not names):
                continue
            silencers = [c for c in _comments_on(site, comments) if c.covers(finding.rule)]
            for comment in silencers:
                used[comment].add(finding.rule)
            if not silencers and finding.rule not in options.disabled_rules:
                reported.append((site, finding))
        is_wanted = rules.UNUSED_IGNORE not in options.disabled_rules and not options.only
        unused = [self._unused(comment, used[comment]) for comment in comments if is_wanted]
        return _Survey(reported, [finding for finding in unused if finding], matched)

    def _unused(self, comment: ignores.Ignore, used: set[str]) -> Finding | None:
        idle = [rule for rule in comment.rules or () if rule not in used]
        if (used and not idle) or (comment.rules and rules.UNUSED_IGNORE in comment.rules):
            return None
        unknown = [rule for rule in idle if rule not in rules.CHECK_RULES]
        message = (
            f"this ignore comment silences {f'no `{idle[0]}`' if idle else 'nothing'}; remove it"
        )
        if unknown:
            message = f"this ignore comment names `{unknown[0]}`, which is no rule of `check`"
        return Finding(self._name, comment.line, comment.column, rules.UNUSED_IGNORE, "", message)

    def _chosen(self, survey: _Survey) -> list[tuple[Site, Finding]]:
        options = self._options
        allowed = {Fixability.SAFE, *([Fixability.UNSAFE] if options.unsafe_fixes else [])}
        return [
            (site, finding)
            for site, finding in survey.reported
            if options.add_ignores
            or (finding.fixability in allowed and finding.name not in options.held_back)
        ]

    def _edits(
        self, module: Module, chosen: list[tuple[Site, Finding]]
    ) -> tuple[list[Edit], bool, frozenset[str]]:
        if self._options.add_ignores:
            width = self._options.line_length
            edits = [
                ignores.new_ignore(module.source, site.scope.node, [finding.rule], width)
                for site, finding in chosen
                if isinstance(site.scope.node, tree.Definition)
            ]
            return edits, False, frozenset()
        # Only this needs libcst, which takes longer to import than most runs take in all.
        from paramspec_lint.rewrite.rewriter import rewrite

        done = rewrite(module, [site for site, _ in chosen], self._options)
        return done.edits, done.needs_typing_extensions, done.cast_names

    def _check(
        self, old: safety.Version, edits: list[Edit], cast_names: frozenset[str]
    ) -> tuple[Finding, ...]:
        """Refuse a result that is broken, different or unstable, and say what remains in it."""
        source = old.source.edited(edits)
        with self._project() as project:
            try:
                module = project.start(source, self._path)
            except SourceError as error:
                raise _refusal(f"would not parse ({error})") from error
            line = safety.first_difference(old, safety.Version(source, module.node), cast_names)
            if line is not None:
                raise _refusal(f"would change the program near line {line}")
            after = self._survey(module)
            for _, finding in self._chosen(after):
                raise _refusal(f"would be changed again by a second run, at `{finding.name}`")
            return after.findings


def _refusal(what: str) -> SourceError:
    return SourceError(f"left unchanged: the rewrite {what}; please report this")


def _names_matching(site: Site, names: frozenset[str]) -> set[str]:
    if not names:
        return set()
    full = f".{site.scope.module.dotted_name}.{site.scope.qualified_name}"
    spellings = (full, full.removesuffix(".__call__"))
    return {name for name in names if any(found.endswith(f".{name}") for found in spellings)}


def _comments_on(site: Site, comments: list[ignores.Ignore]) -> list[ignores.Ignore]:
    lines = {
        line
        for scope in (site.claims if comments else ())
        if isinstance(scope.node, tree.Definition)
        for line in ignores.lines_of_signature(scope.module.source, scope.node)
    }
    return [comment for comment in comments if comment.line in lines]
