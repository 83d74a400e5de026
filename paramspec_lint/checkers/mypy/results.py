"""What goes to the mypy subprocess and what comes back.

Paths that come back are relative to the working directory, or absolute if outside it.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from paramspec_lint.baseline.observations import SurveyedModule
from paramspec_lint.checkers.diagnostics import Diagnostic
from paramspec_lint.plugin.settings import PluginSettings

Overlay = Mapping[str, bytes | None]
"""Contents that mypy is to see in place of the disk's, by path. None hides a file."""


@dataclass(frozen=True)
class ProjectFolders:
    """The project around the working directory. These paths are absolute."""

    root: str
    is_marked: bool
    """False if nothing says that the root is a project's. It may then hold the whole disk."""
    source_roots: tuple[str, ...]
    ignored: frozenset[str]
    """The folders that git ignores."""


@dataclass(frozen=True)
class Request:
    arguments: tuple[str, ...]
    python_version: tuple[int, int] | None
    """To check for, where the arguments and the configuration name none."""
    project: ProjectFolders
    cache: str
    paths: Sequence[str] = ()
    """With none, mypy checks what its configuration names, or else the working directory."""
    whole_project: bool = False
    """Check what the configuration names as well as the paths."""
    also: Sequence[str] = ()
    """Files to check besides."""
    overlay: Overlay = field(default_factory=dict)
    survey: bool = False
    count_restorable: bool = False
    """Fill in `Function.is_restorable`."""


class Absence(Enum):
    """Why mypy has no types for an imported module."""

    MISSING = auto()
    UNTYPED = auto()
    SKIPPED = auto()
    """It is there, and `follow_imports` keeps mypy from reading it."""


class Unresolved(NamedTuple):
    why: Absence
    place: str


@dataclass(frozen=True)
class Checked:
    errors: tuple[Diagnostic, ...]
    settings: PluginSettings
    warnings: tuple[str, ...]
    """What mypy said about its configuration, and the imports that it could not find."""
    files: Mapping[str, bool]
    """Each file that mypy read, except installed ones, and whether it reports errors in it."""
    disabled_codes: frozenset[str]
    modules: tuple[SurveyedModule, ...]
    """For a survey: every module that mypy read, except installed ones."""
    unresolved: Mapping[str, Unresolved]
    inputs: frozenset[str]
    """The absolute paths of the files that the run read, and of the folders of packages."""

    @property
    def lacks_packages(self) -> bool:
        return any(each.why is Absence.MISSING for each in self.unresolved.values())


def shown_path(path: str) -> str:
    full = os.path.abspath(path)
    return full.removeprefix(os.path.join(os.getcwd(), ""))
