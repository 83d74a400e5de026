"""Check and convert the values that a flag, a setting and the API have in common."""

import os
import re
from collections.abc import Callable, Iterable
from typing import Any

from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.model.options import CHECKERS, OLDEST_TARGET, WrapperAnnotations
from paramspec_lint.model.rules import CHECK_RULES
from paramspec_lint.project.config_files import Table, folders_up, shown, tool_setting


def hint(wrong: str, known: Iterable[str]) -> str:
    """What to write in place of a name that is not known."""
    from difflib import get_close_matches

    names = sorted(known)
    close = get_close_matches(wrong, names, n=1)
    return f"did you mean `{close[0]}`?" if close else f"choose from {', '.join(names)}"


def parse_target_version(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(?:3\.|py3)(\d{1,2})", text)
    if not found or (3, int(found[1])) < OLDEST_TARGET:
        raise ParamspecLintError(
            f"`{text}` is no target version; give 3.8 or later, as 3.9 or py39"
        )
    return 3, int(found[1])


def parse_wrapper_annotations(text: str) -> WrapperAnnotations:
    known = [mode.value for mode in WrapperAnnotations]
    if text not in known:
        raise ParamspecLintError(f"`{text}` is no kind of wrapper annotations; {hint(text, known)}")
    return WrapperAnnotations(text)


def _parse_rules(names: Iterable[str]) -> frozenset[str]:
    found = {name.strip() for item in names for name in item.split(",")} - {""}
    for name in sorted(found - {*CHECK_RULES, "ALL"}):
        raise ParamspecLintError(f"`{name}` is no rule of `check`; {hint(name, CHECK_RULES)}")
    if "ALL" in found:
        return frozenset(CHECK_RULES)
    return frozenset(found)


def parse_checkers(given: str | list[str]) -> tuple[str, ...]:
    if isinstance(given, str):
        given = [given]
    names = [name.strip().lower() for item in given for name in item.split(",")]
    for name in names:
        if name not in CHECKERS:
            raise ParamspecLintError(f"`{name}` is no supported checker; {hint(name, CHECKERS)}")
    return tuple(dict.fromkeys(names))


def _is_strings(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


_Reader = tuple[str, Callable[[Any], bool], Callable[[Any], object]]
"""What a value must be in words, the test of that, and its conversion."""
_FLAG: _Reader = ("true or false", lambda value: isinstance(value, bool), bool)
_RULES: _Reader = ("a list of strings", _is_strings, _parse_rules)
_READERS: dict[str, _Reader] = {
    "checker": (
        "a name or a list of names",
        lambda value: isinstance(value, str) or _is_strings(value),
        parse_checkers,
    ),
    "exclude": ("a list of strings", _is_strings, tuple),
    "force-exclude": _FLAG,
    "ignore": _RULES,
    "line-length": ("a positive whole number", lambda value: type(value) is int and value > 0, int),
    "per-file-ignores": (
        "a table of lists of rules",
        lambda value: isinstance(value, dict) and all(map(_is_strings, value.values())),
        lambda table: {pattern: _parse_rules(names) for pattern, names in table.items()},
    ),
    "python": ("a path", lambda value: isinstance(value, str) and "\0" not in value, str),
    "select": _RULES,
    "target-version": ('a string, like "3.10"', lambda v: isinstance(v, str), parse_target_version),
    "unsafe-fixes": _FLAG,
    "wrapper-annotations": ("a string", lambda v: isinstance(v, str), parse_wrapper_annotations),
}
COMMAND_KEYS = tuple(_READERS)
_PLUGIN_KEYS = ("allow-decorators", "baseline", "ignore-decorators", "restore-types")


def reject_unknown_keys(keys: Iterable[str], file: str) -> None:
    known = COMMAND_KEYS + _PLUGIN_KEYS
    for key in keys:
        if key not in known:
            raise ParamspecLintError(f"{file}: unknown setting `{key}`; {hint(key, known)}")


def parse_table(table: Table, place: str) -> dict[str, Any]:
    """Convert each value. `place` names one in an error, with `{key}` for its key."""
    found = {}
    for key in table.keys() & _READERS.keys():
        expected, is_valid, convert = _READERS[key]
        named = place.replace("{key}", key)
        if not is_valid(table[key]):
            raise ParamspecLintError(f"{named} must be {expected}")
        try:
            found[key] = convert(table[key])
        except ParamspecLintError as error:
            raise ParamspecLintError(f"{named}: {error}") from error
    return found


def nearest_settings(start: str) -> tuple[str, dict[str, Any]]:
    """Return the folder and the values of the nearest `[tool.paramspec-lint]`."""
    for folder in folders_up(start):
        table = tool_setting(folder, "paramspec-lint")
        if table is None:
            continue
        file = shown(os.path.join(folder, "pyproject.toml"))
        if not isinstance(table, dict):
            raise ParamspecLintError(f"{file}: `tool.paramspec-lint` must be a table")
        reject_unknown_keys(table, file)
        return folder, parse_table(table, file + ": `{key}`")
    return start, {}
