"""Everything outside the source files that the plugin's answer depends on."""

from dataclasses import dataclass, replace

from paramspec_lint.baseline.entries import by_file, without_ignored
from paramspec_lint.baseline.following import follow
from paramspec_lint.baseline.source_files import SourceFiles
from paramspec_lint.baseline.storage import Baseline, read_baseline
from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.plugin.settings import PluginSettings, read_settings
from paramspec_lint.source.disk import digest


@dataclass(frozen=True)
class Expectations:
    settings: PluginSettings
    baseline: Baseline
    """With each entry under the present file and name of its function."""
    problem: str | None = None
    """Why the settings or the baseline could not be read."""

    def key_for(self, path: str) -> str:
        """Return a text that changes when the answer for this one file may."""
        entries = sorted(
            ascii((e.function, e.variant, e.steps, e.template, e.classes, e.signature))
            for e in self.baseline.entries_of(path)
        )
        shared = self.settings.allowed, self.settings.ignored, self.baseline.predates_assignments
        return digest(ascii((entries, shared, self.problem)).encode())


def load_expectations(config_file: str | None) -> Expectations:
    settings = read_settings(None)
    try:
        settings = read_settings(config_file)
        baseline = read_baseline(settings.baseline)
    except ParamspecLintError as error:
        return Expectations(settings, Baseline(settings.baseline, None, {}), str(error))
    entries = without_ignored(baseline.document.sides[0], settings.ignored)
    followed = follow(entries, SourceFiles(baseline, settings.root))
    return Expectations(settings, replace(baseline, entries=by_file(followed)))
