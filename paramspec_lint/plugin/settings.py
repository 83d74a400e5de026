"""The plugin's settings, from whichever configuration file mypy uses."""

import configparser
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass

from paramspec_lint.baseline.decorator_patterns import DecoratorPatterns
from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.project.config_files import read_text, tomllib
from paramspec_lint.project.mypy_config import personal_config_files
from paramspec_lint.project.setting_values import reject_unknown_keys

_SECTION = "paramspec-lint"
_DEFAULTS = {
    "allow-decorators": "",
    "baseline": "paramspec-baseline.txt",
    "ignore-decorators": "unittest.mock.patch, mock.patch",
    "restore-types": False,
}


@dataclass(frozen=True)
class PluginSettings:
    root: str
    """The folder of mypy's configuration file, or else the working directory."""
    baseline: str
    allowed: DecoratorPatterns
    ignored: DecoratorPatterns
    restore_types: bool = False


def read_settings(config_file: str | None) -> PluginSettings:
    root = _root(config_file)
    name, table = config_file or "", dict(_DEFAULTS)
    if config_file:
        table.update(_read_table(config_file))
    reject_unknown_keys(table, name)
    baseline = table["baseline"]
    if not isinstance(baseline, str) or not baseline.strip() or "\0" in baseline:
        raise ParamspecLintError(f"{name}: `baseline` must be the path of a file")
    # The setting is text, and the locale may not be able to spell it.
    baseline = os.fsdecode(baseline.strip().strip("\"'").encode("utf-8", "surrogateescape"))
    baseline = os.path.expanduser(os.path.expandvars(baseline))
    return PluginSettings(
        root=root,
        baseline=os.path.normpath(os.path.join(root, baseline)),
        allowed=_patterns(table, "allow-decorators", name),
        ignored=_patterns(table, "ignore-decorators", name),
        restore_types=_is_on(table["restore-types"], name),
    )


def _is_on(value: object, file: str) -> bool:
    found = configparser.RawConfigParser.BOOLEAN_STATES.get(str(value).strip().lower())
    if found is None:
        raise ParamspecLintError(f"{file}: `restore-types` must be true or false")
    return found


def _root(config_file: str | None) -> str:
    if not config_file or os.path.abspath(config_file) in personal_config_files():
        return os.getcwd()
    return os.path.realpath(os.path.dirname(os.path.abspath(config_file)))


def _patterns(table: Mapping[str, object], key: str, file: str) -> DecoratorPatterns:
    match table[key]:
        case str(text):
            text = text.strip()
        case [*items] if all(isinstance(item, str) for item in items):
            text = "\n".join(map(str, items))
        case _:
            raise ParamspecLintError(f"{file}: `{key}` must be a list of names")
    if text.startswith("[") and text.endswith("]"):  # A TOML list pasted into an INI file.
        text = text[1:-1]
    return DecoratorPatterns(tuple(re.findall(r"[^\s,\"']+", text)))


def _read_table(file: str) -> Mapping[str, object]:
    """Read the file anew, since a daemon must see an edit."""
    text = read_text(file, "surrogateescape") or ""
    if _SECTION not in text:
        return {}
    try:
        if not file.lower().endswith(".toml"):
            return _ini_table(text)
        table = tomllib.loads(text).get("tool", {}).get(_SECTION, {})
    except (ValueError, configparser.Error) as error:
        raise ParamspecLintError(f"{file}: {' '.join(str(error).split())}") from error
    if not isinstance(table, dict):
        raise ParamspecLintError(f"{file}: `tool.{_SECTION}` must be a table")
    return table


def _ini_table(text: str) -> Mapping[str, object]:
    # Keys under [DEFAULT] are for other tools, and must not count as unknown settings.
    parser = configparser.RawConfigParser(default_section="", inline_comment_prefixes=("#", ";"))
    parser.read_string(text)
    if not parser.has_section(_SECTION):
        return {}
    return {key.replace("_", "-"): value for key, value in parser.items(_SECTION)}
