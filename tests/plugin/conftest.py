import os
import shutil
import sys

import pytest

from plugin.projects import Project


@pytest.fixture(scope="session")
def warm_cache(tmp_path_factory):
    """mypy's cache of the standard library, which is most of the time of a small run."""
    folder = tmp_path_factory.mktemp("warm")
    project = Project(folder)
    project.write_config()
    project.write("warm.py", "import abc, contextlib, dataclasses, enum, functools, time\n")
    assert project.mypy().status == 0
    return folder / ".mypy_cache"


@pytest.fixture(scope="session")
def command_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("commands")


@pytest.fixture
def project(tmp_path, warm_cache, command_cache, monkeypatch):
    """An empty folder that is the working directory, with the standard library already cached."""
    folder = tmp_path / "project"
    folder.mkdir()
    shutil.copytree(warm_cache, tmp_path / "cache")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("MYPY_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("PARAMSPEC_LINT_MYPY_CACHE", str(command_cache))
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    made = Project(folder)
    yield made
    made.stop_daemon()
