"""Everything that the rewrite of one file depends on, besides source code."""

from dataclasses import dataclass
from enum import Enum

OLDEST_TARGET = (3, 8)
DEFAULT_TARGET = (3, 10)
PARAM_SPEC_TARGET = (3, 10)
"""The first Python that has `typing.ParamSpec`."""
DEFAULT_LINE_LENGTH = 88
CHECKERS = ("mypy", "pyright", "basedpyright", "pyrefly", "ty")
PYRIGHTS = frozenset({"pyright", "basedpyright"})


class WrapperAnnotations(Enum):
    PARAMSPEC = "paramspec"
    QUOTED = "quoted"
    ANY = "any"


class LintRule(str, Enum):
    """The rules of ruff that decide a spelling."""

    NO_ANY = "ANN401"
    TRAILING_COMMAS = "COM812"
    NO_NOQA = "RUF105"
    GUARDED_IMPORTS = "TC003"
    QUOTED_CASTS = "TC006"
    BUILTIN_GENERICS = "UP006"
    BAR_UNIONS = "UP007"
    ABC_IMPORTS = "UP035"
    UNQUOTED_ANNOTATIONS = "UP037"
    BAR_OPTIONALS = "UP045"
    BRACKETED_CLASSES = "UP046"
    BRACKETED_FUNCTIONS = "UP047"
    PUBLIC_TYPE_PARAMETERS = "UP049"


@dataclass(frozen=True)
class ImportOrder:
    """The project's isort settings. What is left None is taken from the file."""

    force_sort_within_sections: bool | None = None
    force_single_line: bool | None = None
    order_by_type: bool | None = None
    lines_after_imports: int | None = None
    first_party: tuple[str, ...] = ()
    standard_library: tuple[str, ...] = ()


@dataclass(frozen=True)
class Options:
    target_version: tuple[int, int] = DEFAULT_TARGET
    backport_problem: str | None = None
    """Why typing_extensions cannot be relied on when the program runs, and what to do."""
    line_length: int = DEFAULT_LINE_LENGTH
    wrapper_annotations: WrapperAnnotations = WrapperAnnotations.PARAMSPEC
    unsafe_fixes: bool = False
    import_order: ImportOrder = ImportOrder()
    quote: str | None = None
    """None for the one that the file uses most."""
    lint_rules: frozenset[LintRule] = frozenset()
    linter_postpones: bool = False
    """ruff judges each file as if it had `from __future__ import annotations`."""
    whole_imports: tuple[tuple[str, str], ...] = ()
    """The modules from which ruff forbids to import names, each with the name that it goes by."""
    checkers: frozenset[str] = frozenset()
    """Those of `CHECKERS` that the project names or configures, and that the forms must suit."""
    completes_signatures: bool = False
    """A function that gets some annotations gets `Any` for the rest."""
    root: str | None = None
    """The project's folder, from which absolute imports are also looked up."""
    disabled_rules: frozenset[str] = frozenset()
    only: frozenset[str] = frozenset()
    """If any, look at just the sites whose dotted names end in one of these."""
    assume_transparent: bool = False
    """Take those sites to keep the signature wherever the analysis cannot tell."""
    held_back: frozenset[str] = frozenset()
    """Sites not to fix, by their qualified names within the module."""
    any_wrappers: frozenset[str] = frozenset()
    """Sites whose wrappers get `Any`, whatever `wrapper_annotations` says."""
    add_ignores: bool = False
    """Write ignore comments in place of fixes."""
    only_reports: bool = False
    """Say what would be fixed, without making the edits."""
