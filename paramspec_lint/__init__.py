"""Give decorated Python functions their types back, and keep them.

The names in `__all__` are the public API. Everything else may change in any release.
"""

import importlib

from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.version import __version__

TYPE_CHECKING = False  # Importing `typing` would put off the moment from which Ctrl-C is quiet.
if TYPE_CHECKING:
    from paramspec_lint.model.findings import Finding, Fixability
    from paramspec_lint.workflows.api import FixResult, fix_source

__all__ = ["Finding", "FixResult", "Fixability", "ParamspecLintError", "__version__", "fix_source"]

# Imported on first use, so that the hooks and the mypy plugin start quickly.
_HOMES = {
    "fix_source": "workflows.api",
    "FixResult": "workflows.api",
    "Finding": "model.findings",
    "Fixability": "model.findings",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
