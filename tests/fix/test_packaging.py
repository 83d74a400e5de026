"""Installs from outside the checkout: as hooks of real pre-commit, from a wheel and from git."""

import json
import shutil
import sys

import pytest

from fix.helpers import PLAIN, PLAIN_FIXED, POPS, ROOT, commit, git, run

SHIPPED = ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml")


pytestmark = pytest.mark.newest_only


@pytest.fixture
def clone(tmp_path):
    clone = tmp_path / "clone"
    shutil.copytree(
        ROOT / "paramspec_lint",
        clone / "paramspec_lint",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    for name in SHIPPED:
        shutil.copy(ROOT / name, clone)
    commit(clone)
    return clone


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_brings_the_commands_and_the_plugin(project, clone, tmp_path, source):
    def succeed(*command):
        result = run(project.folder, *command)
        assert result.returncode == 0, result.stdout + result.stderr

    pip, tools = [sys.executable, "-m", "pip"], tmp_path / "environment" / "bin"
    requirement = f"git+{clone.as_uri()}"
    if source == "wheel":
        succeed(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, clone)
        (requirement,) = tmp_path.glob("*.whl")
    succeed(sys.executable, "-m", "venv", "--without-pip", tools.parent)
    succeed(*pip, "--python", tools / "python", "install", "--no-compile", requirement)
    config = "[mypy]\nplugins = paramspec_lint.mypy_plugin\nfiles = a.py\n"
    project.write({"mypy.ini": config, "a.py": f"{PLAIN}@logged\ndef f(x: int) -> None: ...\n"})
    assert "[decorator-erases-type]" in run(project.folder, tools / "mypy").stdout
    succeed(tools / "paramspec-fix")
    succeed(tools / "paramspec-lint", "report", "--fail-under=100")


def test_both_hooks(project, clone, tmp_path):
    revision = git(clone, "rev-parse", "HEAD").strip()
    hooks = [{"id": "paramspec-fix"}, {"id": "paramspec-lint"}]
    config = json.dumps({"repos": [{"repo": str(clone), "rev": revision, "hooks": hooks}]})
    settings = '[tool.paramspec-lint]\nexclude = ["vendor"]\n'
    project.write({".pre-commit-config.yaml": config, "pyproject.toml": settings})
    project.write({"a.py": PLAIN, "b.py": POPS, "vendor/c.py": PLAIN})
    commit(project.folder)

    def pre_commit():
        home = {"PRE_COMMIT_HOME": str(tmp_path / "home")}
        return run(
            project.folder, sys.executable, "-m", "pre_commit", "run", "--all-files", env=home
        )

    first = pre_commit()
    assert "files were modified by this hook" in first.stdout, first.stdout
    assert "b.py:1:1: decorator-loses-types" in first.stdout
    assert (project.read("a.py"), project.read("vendor/c.py")) == (PLAIN_FIXED, PLAIN)
    assert len(list((tmp_path / "home").rglob("site-packages/paramspec_lint/py.typed"))) == 1
    project.write({"b.py": ""})
    assert pre_commit().returncode == 0
