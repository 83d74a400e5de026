"""`diff` from a subfolder, under the variables that git sets for its hooks."""

import os

import pytest

from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.workflows.history.revision import read_revision
from plugin.projects import ERASING


@pytest.fixture
def linked(project, tmp_path):
    """A linked worktree in which a decorator has been removed."""
    project.write("app/a.py", ERASING)
    project.commit()
    project.git("worktree", "add", "-q", "../linked")
    project.write("../linked/app/a.py", ERASING.replace("@erase\n", ""))
    return tmp_path / "linked"


@pytest.mark.newest_only
def test_a_real_hook_in_a_linked_worktree_stops_the_commit(project, linked):
    project.write(".git/hooks/pre-commit", "#!/bin/sh\ncd app && exec paramspec-lint diff HEAD\n")
    (project.folder / ".git/hooks/pre-commit").chmod(0o755)
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    run = project.run("git", *identity, "commit", "-am", "Remove it", cwd=linked)
    assert (run.status, "a.py:3:1: decorator-removed: " in run.err) == (1, True), run.err


@pytest.mark.parametrize(
    "variables",
    [
        {"GIT_DIR": "{git}/worktrees/linked"},
        {"GIT_DIR": ".git"},
        {"GIT_DIR": "{git}/worktrees/linked", "GIT_WORK_TREE": "."},
        {"GIT_DIR": ".", "GIT_IMPLICIT_WORK_TREE": "0"},
        {"GIT_WORK_TREE": "."},
        {"GIT_INDEX_FILE": ".git/index"},
        {"GIT_INDEX_FILE": "{git}/worktrees/linked/index.lock"},
        {"GIT_PREFIX": "app/"},
        {"GIT_COMMON_DIR": ".git"},
        {"GIT_OBJECT_DIRECTORY": "./objects/incoming", "GIT_QUARANTINE_PATH": "./objects/incoming"},
        {"GIT_ALTERNATE_OBJECT_DIRECTORIES": "./objects"},
        {"GIT_CONFIG_PARAMETERS": "'core.quotePath'='true'", "GIT_EDITOR": ":"},
    ],
    ids=lambda variables: "+".join(variables),
)
def test_each_variable_leaves_the_revision_as_it_is(project, linked, monkeypatch, variables):
    monkeypatch.chdir(linked / "app")
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(git=project.folder / ".git"))
    assert read_revision("HEAD").overlay == {str(linked / "app/a.py"): ERASING.encode()}


def test_a_work_tree_with_its_repository_elsewhere(project, tmp_path, monkeypatch):
    project.write("app/a.py", ERASING)
    project.commit()
    project.write("app/a.py", "")
    os.rename(".git", tmp_path / "apart.git")
    monkeypatch.chdir("app")
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "apart.git"))
    monkeypatch.setenv("GIT_WORK_TREE", str(project.folder))
    assert read_revision("HEAD").overlay == {os.path.abspath("a.py"): ERASING.encode()}
    monkeypatch.setenv("GIT_WORK_TREE", ".")
    with pytest.raises(ParamspecLintError, match="set GIT_WORK_TREE"):
        read_revision("HEAD")
