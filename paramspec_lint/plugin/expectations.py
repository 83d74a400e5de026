"""Everything outside the source files that the plugin's answer depends on."""

import hashlib
from dataclasses import dataclass, replace

from paramspec_lint.baseline.following import follow
from paramspec_lint.baseline.project_text import ProjectText
from paramspec_lint.baseline.storage import Baseline, by_file, read_baseline
from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.plugin.settings import PluginSettings, read_settings


@dataclass(frozen=True)
class Expectations:
    settings: PluginSettings
    baseline: Baseline
    """With each entry under the present file and name of its function."""
    problem: str | None = None
    """Why the settings or the baseline could not be read."""

    def key_for(self, path: str) -> str:
        """Changes when the answer for this one file may."""
        entries = self.baseline.entries_of(path)
        shared = repr((self.settings.allowed.patterns, self.problem))
        facts = sorted(
            ascii((e.function, e.variant, e.steps, e.template, e.classes)) for e in entries
        )
        recorded = hashlib.sha256("".join(facts).encode()).hexdigest() if entries else ""
        return f"{recorded}{shared!a}"


def load_expectations(config_file: str | None) -> Expectations:
    settings = read_settings(None)
    try:
        settings = read_settings(config_file)
        baseline = read_baseline(settings.baseline)
    except ParamspecLintError as error:
        return Expectations(settings, Baseline(settings.baseline, None, {}), str(error))
    entries = follow(baseline.document.sides[0], ProjectText(baseline, settings.root))
    return Expectations(settings, replace(baseline, entries=by_file(entries)))
