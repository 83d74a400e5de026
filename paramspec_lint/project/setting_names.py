"""The keys of `[tool.paramspec-lint]`, which the commands and the mypy plugin share."""

from collections.abc import Iterable

from paramspec_lint.errors import ParamspecLintError

COMMAND_KEYS = (
    "checker",
    "exclude",
    "force-exclude",
    "ignore",
    "line-length",
    "per-file-ignores",
    "python",
    "select",
    "target-version",
    "unsafe-fixes",
    "wrapper-annotations",
)
PLUGIN_KEYS = ("allow-decorators", "baseline", "ignore-decorators", "restore-types")


def reject_unknown_keys(keys: Iterable[str], file: str) -> None:
    known = COMMAND_KEYS + PLUGIN_KEYS
    for key in keys:
        if key not in known:
            raise ParamspecLintError(f"{file}: unknown setting `{key}`; {hint(key, known)}")


def hint(wrong: str, known: Iterable[str]) -> str:
    """What to write in place of a name that is not known."""
    from difflib import get_close_matches

    names = sorted(known)
    close = get_close_matches(wrong, names, n=1)
    return f"did you mean `{close[0]}`?" if close else f"choose from {', '.join(names)}"
