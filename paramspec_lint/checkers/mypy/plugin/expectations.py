"""Everything outside the source files that the plugin's answer depends on."""

import hashlib
from dataclasses import dataclass

from paramspec_lint.baseline.file_format import dump
from paramspec_lint.baseline.storage import Baseline, read_baseline
from paramspec_lint.checkers.mypy.plugin.settings import PluginSettings, read_settings
from paramspec_lint.errors import ParamspecLintError


@dataclass(frozen=True)
class Expectations:
    settings: PluginSettings
    baseline: Baseline
    problem: str | None = None
    """Why the settings or the baseline could not be read."""

    def key_for(self, path: str) -> str:
        """Changes when the answer for this one file may."""
        entries = self.baseline.entries_of(path)
        shared = repr((self.settings.allowed.patterns, self.problem))
        recorded = hashlib.sha256(dump(entries)).hexdigest() if entries else ""
        return f"{recorded}{shared!a}"


def load_expectations(config_file: str | None) -> Expectations:
    settings = read_settings(None)
    try:
        settings = read_settings(config_file)
        return Expectations(settings, read_baseline(settings.baseline))
    except ParamspecLintError as error:
        return Expectations(settings, Baseline(settings.baseline, None, {}), str(error))
