"""Decide which files make up the project that must gain no error."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from paramspec_lint.checkers.mypy.results import Request, shown_path
from paramspec_lint.project.locations import is_project, is_within


def scopes(request: Request, paths: Sequence[str]) -> Iterator[tuple[Request, str]]:
    """What to check, the widest first. With no paths, mypy takes its own list or else `.`."""
    packages = tuple(dict.fromkeys(map(_top_package, paths)))
    is_here = not paths or any(map(belongs_to_working_directory, paths))
    if is_here:
        yield replace(request, also=packages), "the project"
    if paths:
        names = ", ".join(packages)
        yield replace(request, paths=packages), f"{names} and what mypy is set to check"
    if paths and is_here:
        yield request, "what mypy is set to check"


def _top_package(path: str) -> str:
    """Callers are likeliest in the rest of the package that a path belongs to."""
    top = os.path.abspath(path)
    while (above := os.path.dirname(top)) != top and os.path.isfile(f"{above}/__init__.py"):
        top = above
    return shown_path(top)


def belongs_to_working_directory(path: str) -> bool:
    """False for a folder that merely lies above the project, and may hold the whole disk."""
    here, full = Path.cwd(), Path(path).resolve()
    if not is_within(path, os.curdir):
        return False
    if is_project(str(here)):
        return True
    between = (folder for folder in (full, *full.parents) if here in folder.parents)
    is_top = here == here.parent or str(here) == os.path.expanduser("~")
    return not is_top and not any(is_project(str(folder)) for folder in between)
