"""`[tool.paramspec-lint]`, the command line's overrides, and the options they come to."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from paramspec_lint.model.options import Options
from paramspec_lint.model.rules import CHECK_RULES
from paramspec_lint.project import conventions, setting_values
from paramspec_lint.project.backport import backport_problem
from paramspec_lint.project.checkers import configured_checkers
from paramspec_lint.project.config_files import Table, folders_up, is_repository, shown
from paramspec_lint.project.locations import has_any, relative
from paramspec_lint.project.mypy_config import rejects_only_half_annotated
from paramspec_lint.project.patterns import Patterns
from paramspec_lint.project.python_versions import oldest_python

_ROOT_MARKS = ("setup.py", "setup.cfg", "ruff.toml", ".ruff.toml")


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
        own = self._patterns(*self.own.get("exclude", ()))
        given = tuple(map(_from_working_directory, self.flags.get("exclude", ())))
        return [each for each in (own, Patterns(os.getcwd(), given, "--exclude")) if each.lines]

    @cached_property
    def _options(self) -> Options:
        selected = self._get("select", frozenset(CHECK_RULES))
        ignored = self.flags.get("ignore", frozenset())
        if "select" not in self.flags:  # As in ruff, it also overrides what the file ignores.
            ignored |= self.own.get("ignore", frozenset())
        target = self._get("target-version") or oldest_python(self.root, self.flags.get("python"))
        return replace(
            conventions.with_conventions(self.base, self.root),
            target_version=target,
            backport_problem=backport_problem(self.root, target),
            line_length=self._get("line-length") or conventions.line_length(self.root),
            wrapper_annotations=self._get("wrapper-annotations", self.base.wrapper_annotations),
            unsafe_fixes=bool(self._get("unsafe-fixes")),
            checkers=configured_checkers(self.root).union(self.named_checkers),
            completes_signatures=rejects_only_half_annotated(self.root),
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
        self.flags = setting_values.parse_table(self.flags, "--{key}")

    def for_folder(self, folder: str) -> Settings:
        if folder not in self._by_folder:
            root = root_of(folder)
            if root not in self._by_folder:
                own = setting_values.nearest_settings(root)
                self._by_folder[root] = Settings(root, *own, self.flags, self.base)
            self._by_folder[folder] = self._by_folder[root]
        return self._by_folder[folder]

    def for_file(self, path: str) -> Settings:
        return self.for_folder(os.path.dirname(os.path.abspath(path)))


def _from_working_directory(pattern: str) -> str:
    if os.path.isabs(pattern):
        return relative(pattern)
    return pattern


def is_root(folder: str) -> bool:
    if has_any(folder, "pyproject.toml") or is_repository(folder):
        return True
    # A package may well have a module that is called `setup`.
    return not has_any(folder, "__init__.py") and has_any(folder, *_ROOT_MARKS)


def root_of(folder: str) -> str:
    return next(filter(is_root, folders_up(folder)), None) or _above_packages(folder)


def _above_packages(folder: str) -> str:
    """A folder inside a package need not have an `__init__.py` of its own."""
    parent = os.path.dirname(folder)
    if parent != folder and (has_any(folder, "__init__.py") or has_any(parent, "__init__.py")):
        return _above_packages(parent)
    return folder
