"""The hook that docs/plugin.md recommends."""

import re
import sys
from pathlib import Path

import pytest

from plugin.projects import ERASING

DOCS = Path(__file__).parents[2] / "docs" / "plugin.md"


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
