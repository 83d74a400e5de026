"""Everything outside the source files that the plugin's answer depends on."""

from dataclasses import dataclass

from paramspec_lint.baseline.storage import Baseline, read_baseline
from paramspec_lint.effects.digests import digest
from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.plugin.settings import PluginSettings, read_settings


@dataclass(frozen=True)
class Expectations:
    settings: PluginSettings
    baseline: Baseline
    problem: str | None = None
    """Why the settings or the baseline could not be read."""

    def key_for(self, path: str) -> str:
        """Changes when the answer for this one file may."""
        entries = sorted(map(repr, self.baseline.entries_of(path)))
        return digest(repr((entries, self.settings.allowed.patterns, self.problem)))


def load_expectations(config_file: str | None) -> Expectations:
    settings = read_settings(None)
    try:
        settings = read_settings(config_file)
        return Expectations(settings, read_baseline(settings.baseline))
    except ParamspecLintError as error:
        return Expectations(settings, Baseline(settings.baseline, None, {}), str(error))
