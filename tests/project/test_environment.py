"""Which environment is the project's, and where its packages are."""

import json
import os
import subprocess
import sys
import venv

import pytest

from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.project.config_files import ini, toml
from paramspec_lint.project.environment import (
    ChosenBy,
    find_environment,
    package_folders,
    python_minor,
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_DEFAULT_ENV", "PYTHONPATH"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)


def made(name, **options):
    venv.create(name, symlinks=True, **options)
    return os.path.abspath(name)


def found(root=".", python=None):
    toml.cache_clear()
    ini.cache_clear()
    environment = find_environment(root, python)
    return os.path.relpath(environment.python).removesuffix("/bin/python"), environment.chosen_by


def test_each_source_overrides_those_after_it(tmp_path, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "deleted"))
    assert find_environment(".").python == sys.executable
    monkeypatch.setenv("CONDA_PREFIX", made("conda"))
    assert found() == ("conda", ChosenBy.CONDA)
    made(".venv")
    assert found() == (".venv", ChosenBy.PROJECT)
    monkeypatch.setenv("VIRTUAL_ENV", made("active"))
    assert found() == ("active", ChosenBy.VIRTUAL_ENV)
    (tmp_path / "mypy.ini").write_text(f"[mypy]\npython_executable = {made('m')}/bin/python\n")
    assert found() == ("m", ChosenBy.MYPY_CONFIG)
    made("set")
    (tmp_path / "pyproject.toml").write_text('[tool.paramspec-lint]\npython = "set"\n')
    (tmp_path / "inner").mkdir()
    monkeypatch.chdir("inner")
    assert found() == ("../set", ChosenBy.SETTING)
    assert found(python="../active/bin/python") == ("../active", ChosenBy.FLAG)


def test_a_member_has_the_environment_of_its_workspace(tmp_path):
    (tmp_path / ".git").rmdir()
    (tmp_path / "pyproject.toml").write_text('[tool.uv.workspace]\nmembers = ["a"]\n')
    for name in ("a", "stranger"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "pyproject.toml").touch()
    made(".venv")
    assert found("a") == (".venv", ChosenBy.PROJECT)
    assert found("stranger")[1] is ChosenBy.DEFAULT


def test_the_environment_of_a_hook_is_not_the_projects(tmp_path, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", made("hook"))
    (tmp_path / "hook" / ".install_state_v2").touch()
    monkeypatch.setenv("PATH", f"{tmp_path}/hook/bin")
    assert found()[1] is ChosenBy.DEFAULT
    monkeypatch.setenv("PATH", f"{tmp_path}/hook/bin:{made('active')}/bin")
    assert found() == ("active", ChosenBy.PATH)
    made(".venv")
    assert found() == (".venv", ChosenBy.PROJECT)


def test_a_named_environment_must_exist(tmp_path):
    with pytest.raises(ParamspecLintError, match=r"\.git: .* no Python interpreter .*--python"):
        found(python=".git")
    (tmp_path / "pyproject.toml").write_text('[tool.paramspec-lint]\npython = "gone"\n')
    with pytest.raises(ParamspecLintError, match=r"gone: .* no such file .* `python` setting"):
        found()


@pytest.mark.parametrize("system", [False, True])
def test_package_folders_are_pythons_own_and_no_code_runs(tmp_path, monkeypatch, system):
    made(".venv", system_site_packages=system)
    [packages] = tmp_path.glob(".venv/lib/*/site-packages")
    for name in ("first", "my src", "other"):
        (tmp_path / name).mkdir()
    run = f"import os; os.makedirs({str(tmp_path / 'ran')!r}, exist_ok=True)\n"
    (packages / "a.pth").write_text(f"# other\r\n{tmp_path}/my src\r\n\r\ngone\r\n{run}")
    (packages / "b.pth").write_text("../../../../other")
    (tmp_path / "first" / "sitecustomize.py").write_text(run)
    monkeypatch.setenv("PYTHONPATH", "first")
    environment = find_environment(".")
    folders = package_folders(environment)
    assert not (tmp_path / "ran").exists()
    ask = "import json, sys; print(json.dumps(sys.path[1:]))"
    real = json.loads(subprocess.check_output([environment.python, "-c", ask]))
    assert list(folders) == [real[0], *real[real.index(str(packages)) :]]


def test_no_program_of_the_project_is_started(tmp_path):
    packages = tmp_path / ".venv/lib/python3.9/site-packages"
    packages.mkdir(parents=True)
    (tmp_path / ".venv/bin").mkdir()
    (tmp_path / ".venv/bin/python").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    (tmp_path / ".venv/bin/python").chmod(0o755)
    environment = find_environment(".")
    assert package_folders(environment)[-1] == str(packages)
    assert python_minor(environment.python) == 9
    assert not (tmp_path / "ran").exists()
