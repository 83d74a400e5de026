"""The hooks, installed by real pre-commit from a clone, and so also from outside the checkout."""

import json
import shutil
import sys

import pytest

from codemod.helpers import PLAIN, PLAIN_FIXED, POPS, ROOT, commit, git, run

SHIPPED = ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml")


@pytest.mark.newest_only
def test_both_hooks(project, tmp_path):
    clone = tmp_path / "clone"
    shutil.copytree(
        ROOT / "paramspec_lint",
        clone / "paramspec_lint",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    for name in SHIPPED:
        shutil.copy(ROOT / name, clone)
    commit(clone)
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
