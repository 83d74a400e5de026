"""The entry point for `plugins = paramspec_lint.mypy_plugin`."""

from mypy.plugin import Plugin

from paramspec_lint.plugin.reporting_plugin import ReportingPlugin

# mypy drops its cache when a plugin's `__version__` changes.
from paramspec_lint.version import __version__ as __version__


def plugin(mypy_version: str) -> type[Plugin]:
    return ReportingPlugin
