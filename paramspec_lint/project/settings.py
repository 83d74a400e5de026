"""`[tool.paramspec-lint]`, the command line's overrides, and the options they come to."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.model.options import DEFAULT_LINE_LENGTH, Options
from paramspec_lint.model.rules import CHECK_RULES
from paramspec_lint.project import values
from paramspec_lint.project.checkers import configured_checkers
from paramspec_lint.project.config_files import (
    Table,
    folders_up,
    is_repository,
    lookup,
    shown,
    toml,
)
from paramspec_lint.project.patterns import Patterns
from paramspec_lint.project.setting_names import reject_unknown_keys

_ROOT_MARKS = ("setup.py", "setup.cfg", "ruff.toml", ".ruff.toml")


def _is_strings(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _is_rules_by_pattern(value: object) -> bool:
    return isinstance(value, dict) and all(map(_is_strings, value.values()))


def _rules_by_pattern(table: Table) -> dict[str, frozenset[str]]:
    return {pattern: values.parse_rules(names) for pattern, names in table.items()}


_Reader = tuple[str, Callable[[Any], bool], Callable[[Any], object]]
_STRINGS = "a list of strings"
_FLAG: _Reader = ("true or false", lambda value: isinstance(value, bool), bool)
_READERS: dict[str, _Reader] = {
    "checker": (
        "a name or a list of names",
        lambda v: isinstance(v, str) or _is_strings(v),
        values.parse_checkers,
    ),
    "exclude": (_STRINGS, _is_strings, tuple),
    "force-exclude": _FLAG,
    "ignore": (_STRINGS, _is_strings, values.parse_rules),
    "line-length": ("a positive whole number", lambda value: type(value) is int and value > 0, int),
    "per-file-ignores": ("a table of lists of rules", _is_rules_by_pattern, _rules_by_pattern),
    "python": ("a path", lambda value: isinstance(value, str) and "\0" not in value, str),
    "select": (_STRINGS, _is_strings, values.parse_rules),
    "target-version": (
        'a string, like "3.10"',
        lambda v: isinstance(v, str),
        values.parse_target_version,
    ),
    "unsafe-fixes": _FLAG,
    "wrapper-annotations": (
        "a string",
        lambda v: isinstance(v, str),
        values.parse_wrapper_annotations,
    ),
}


def _read(table: Table, origin: str | None) -> dict[str, Any]:
    """`origin` is the file, or None for the command line."""
    found = {}
    for key in table.keys() & _READERS.keys():
        expected, is_valid, convert = _READERS[key]
        place = f"{origin}: `{key}`" if origin else f"--{key}"
        if not is_valid(table[key]):
            raise ParamspecLintError(f"{place} must be {expected}")
        try:
            found[key] = convert(table[key])
        except ParamspecLintError as error:
            raise ParamspecLintError(f"{place}: {error}") from error
    return found


@dataclass(frozen=True)
class Settings:
    """What holds for the files of one project."""

    root: str
    folder: str
    """Where the settings' own file is, to which their patterns are relative."""
    own: Mapping[str, Any]
    flags: Mapping[str, Any]
    base: Options

    def _get(self, key: str, default: Any = None) -> Any:
        return self.flags.get(key, self.own.get(key, default))

    @property
    def force_exclude(self) -> bool:
        return bool(self._get("force-exclude"))

    @property
    def named_checkers(self) -> tuple[str, ...]:
        """Those of `--checker`, or else of the setting."""
        return tuple(self._get("checker", ()))

    def _patterns(self, *lines: str) -> Patterns:
        return Patterns(self.folder, lines, shown(os.path.join(self.folder, "pyproject.toml")))

    @cached_property
    def exclusions(self) -> list[Patterns]:
        given = [
            os.path.relpath(p) if os.path.isabs(p) else p for p in self.flags.get("exclude", ())
        ]
        both = (
            self._patterns(*self.own.get("exclude", ())),
            Patterns(os.getcwd(), tuple(given), "--exclude"),
        )
        return [patterns for patterns in both if patterns.lines]

    @cached_property
    def _options(self) -> Options:
        from paramspec_lint.project import conventions, python_versions

        selected = self._get("select", frozenset(CHECK_RULES))
        # As in ruff, `--select` also overrides what the file ignores.
        ignored = self.flags.get("ignore", frozenset())
        ignored |= frozenset() if "select" in self.flags else self.own.get("ignore", frozenset())
        return replace(
            self.base,
            target_version=self._get("target-version") or python_versions.oldest_python(self.root),
            line_length=self._get("line-length")
            or conventions.line_length(self.root)
            or DEFAULT_LINE_LENGTH,
            wrapper_annotations=self._get("wrapper-annotations", self.base.wrapper_annotations),
            unsafe_fixes=bool(self._get("unsafe-fixes")),
            import_order=conventions.import_order(self.root),
            checkers=configured_checkers(self.root).union(self.named_checkers),
            root=self.root,
            disabled_rules=frozenset(CHECK_RULES) - (selected - ignored),
        )

    def options_for(self, path: str) -> Options:
        options = self._options
        for pattern, names in self.own.get("per-file-ignores", {}).items():
            if self._patterns(pattern).covers(path):
                options = replace(options, disabled_rules=options.disabled_rules | names)
        return options


@dataclass
class SettingsFinder:
    """Finds each file's settings by where the file is, and not by where the command runs."""

    flags: Table = field(default_factory=dict)
    """The command line's values, under the names of the settings."""
    base: Options = field(default_factory=Options)
    _by_folder: dict[str, Settings] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.flags = _read(self.flags, None)

    def for_folder(self, folder: str) -> Settings:
        if folder not in self._by_folder:
            root = root_of(folder)
            self._by_folder[folder] = self._load(root) if root == folder else self.for_folder(root)
        return self._by_folder[folder]

    def for_file(self, path: str) -> Settings:
        return self.for_folder(os.path.dirname(os.path.abspath(path)))

    def _load(self, root: str) -> Settings:
        for folder in folders_up(root):
            file = os.path.join(folder, "pyproject.toml")
            table = lookup(toml(file), "tool", "paramspec-lint")
            if table is not None:
                if not isinstance(table, dict):
                    raise ParamspecLintError(
                        f"{shown(file)}: `tool.paramspec-lint` must be a table"
                    )
                reject_unknown_keys(table, shown(file))
                return Settings(root, folder, _read(table, shown(file)), self.flags, self.base)
        return Settings(root, root, {}, self.flags, self.base)


def _has(folder: str, name: str) -> bool:
    return os.path.isfile(os.path.join(folder, name))


def is_root(folder: str) -> bool:
    if _has(folder, "pyproject.toml") or is_repository(folder):
        return True
    # A package may well have a module that is called `setup`.
    return not _has(folder, "__init__.py") and any(_has(folder, name) for name in _ROOT_MARKS)


def root_of(folder: str) -> str:
    marked = (found for found in folders_up(folder) if is_root(found))
    return next(marked, None) or _above_packages(folder)


def _above_packages(folder: str) -> str:
    """A folder inside a package need not have an `__init__.py` of its own."""
    parent = os.path.dirname(folder)
    is_inside = _has(folder, "__init__.py") or _has(parent, "__init__.py")
    return _above_packages(parent) if is_inside and parent != folder else folder
