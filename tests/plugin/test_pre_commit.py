"""The baseline's hook, and the hook for mypy that docs/plugin.md recommends."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from plugin.projects import ERASING, Project

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs" / "plugin.md"


def test_the_documented_local_hook_fails_on_an_erasure(project, tmp_path):
    pytest.importorskip("pre_commit")
    blocks = re.findall(r"```yaml\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.S)
    [config] = [block for block in blocks if "language: system" in block]
    project.write(".pre-commit-config.yaml", config)
    project.write_config()
    project.write("a.py", ERASING)
    project.commit()
    command = (sys.executable, "-m", "pre_commit", "run", "--all-files")
    run = project.run(*command, PRE_COMMIT_HOME=str(tmp_path / "pre-commit"))
    assert (run.status, run.codes) == (1, ["decorator-erases-type"])


@pytest.mark.slow
@pytest.mark.newest_only
def test_the_baseline_hook_follows_commits_and_accepts_no_erasure(project, tmp_path, monkeypatch):
    hooks = Project(tmp_path / "hooks")
    no_bytecode = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "paramspec_lint", hooks.folder / "paramspec_lint", ignore=no_bytecode)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, hooks.folder)
    hooks.commit()
    revision = hooks.git("rev-parse", "HEAD").strip()
    source = {"repo": str(hooks.folder), "rev": revision, "hooks": [{"id": "paramspec-baseline"}]}
    project.write(".pre-commit-config.yaml", json.dumps({"repos": [source]}))
    project.write_config()
    project.write("a.py", ERASING)
    project.write("b.py", "from a import erase\n@erase\ndef rest(hours: float) -> None: ...\n")
    project.baseline()
    project.commit()
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))

    def pre_commit():
        project.git("add", "-A")
        return project.run(sys.executable, "-m", "pre_commit", "run")

    project.git("rm", "-q", "b.py")
    assert pre_commit().status == 0
    project.commit()
    project.git("mv", "a.py", "c.py")
    project.write(
        "c.py", ERASING.replace("work", "toil") + "@erase\ndef new(y: bytes) -> int: ...\n"
    )
    run = pre_commit()
    assert (run.status, "c.py:7: not accepted" in run.out) == (1, True)
    assert project.entries() == [("c.py", "toil")]
    assert pre_commit().status == 0
    assert project.mypy().codes == ["decorator-erases-type"]
    project.write("scratch.py", "class A:\n    @property\n    def size(self) -> int: return 1\n")
    assert pre_commit().status == 0
    project.write("notes.md", "No Python changed.\n")
    project.git("add", "-A")
    verbose = project.run(sys.executable, "-m", "pre_commit", "run", "--verbose")
    assert (verbose.status, "not accepted" in verbose.out) == (0, True)
    assert "environment: " not in verbose.out  # No mypy was looked for.
