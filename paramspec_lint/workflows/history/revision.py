"""How the sources of a revision differ from those on disk."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from paramspec_lint.checkers.error_matching import FileChange
from paramspec_lint.checkers.mypy.results import Overlay, shown_path
from paramspec_lint.errors import ParamspecLintError, os_cause
from paramspec_lint.project.locations import is_installed
from paramspec_lint.workflows.history.git import Repository
from paramspec_lint.workflows.history.renames import find_renames


@dataclass(frozen=True)
class Revision:
    overlay: Overlay
    """Makes the working tree look like the revision."""
    edits: Mapping[str, FileChange]
    """By today's path."""

    def old_path(self, path: str) -> str:
        edit = self.edits.get(path)
        return edit.old_path if edit and edit.old_path else path


def read_revision(name: str) -> Revision:
    repository = Repository()
    old = repository.sources_at(repository.resolve(name))
    _require_work_tree(repository.root, old)
    present = {
        path: _read(path)
        for path in repository.present_sources().union(filter(os.path.isfile, old))
        if path in old or not is_installed(path, repository.root)
    }
    deleted = {path: content for path, content in old.items() if path not in present}
    added = {path: content for path, content in present.items() if path not in old}
    # A checkout may have other line endings than the revision.
    edited = [
        path
        for path, content in old.items()
        if path in present and content.splitlines() != present[path].splitlines()
    ]
    edits = {shown_path(path): FileChange(old[path], present[path]) for path in edited}
    for new, was in find_renames(deleted, added).items():
        edits[shown_path(new)] = FileChange(old[was], present[new], shown_path(was))
    overlay = {**dict.fromkeys(added), **deleted, **{path: old[path] for path in edited}}
    return Revision(overlay, edits)


def _require_work_tree(root: str, paths: Collection[str]) -> None:
    """With no `.git` to mark the top, git believes its variables, and any folder passes for it."""
    if os.path.exists(os.path.join(root, ".git")):
        return
    if 2 * sum(map(os.path.exists, paths)) < len(paths):
        raise ParamspecLintError(
            f"{root}: git takes this for the top of the work tree, but the revision's files are "
            "not here; set GIT_WORK_TREE to the absolute path of the top"
        )


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise ParamspecLintError(f"{shown_path(path)}: cannot read: {os_cause(error)}") from error
