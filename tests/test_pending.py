"""Run the pending cases, which are expected to fail. `-rX` lists those that now pass."""

import shutil

import pytest

from codemod import cases
from codemod.helpers import ROOT, mypy_errors, run
from pending import PENDING

FIXTURES = ROOT / "fixtures"
RESTORING = """\
[tool.mypy]
plugins = ["paramspec_lint.mypy_plugin"]
disable_error_code = ["decorator-erases-type"]
[tool.paramspec-lint]
restore-types = true
"""


def fix(folder, env=None):
    result = run(folder, "paramspec-fix", ".", env=env)
    assert result.returncode == 0, result.stderr


@pytest.fixture(scope="module")
def errors(tmp_path_factory):
    """mypy's errors in the single modules, after the fix or under `restore-types`."""
    found = {}
    for kind, settings in ("cases", ""), ("restore", RESTORING):
        folder = tmp_path_factory.mktemp(kind)
        (folder / "pyproject.toml").write_text(cases.PYPROJECT + settings)
        (folder / "empty.py").touch()
        for name in PENDING:
            if name.startswith(kind) and name.endswith(".py"):
                shutil.copy(FIXTURES / name, folder)
        if kind == "cases":
            fix(folder)
        found |= {f"{kind}/{name}": lines for name, lines in mypy_errors(folder).items()}
    return found


@pytest.mark.xfail(reason="pending")
@pytest.mark.xdist_group("pending")
@pytest.mark.parametrize("name", PENDING)
def test_case(name, errors, tmp_path):
    assert errors.get(name) is None
    if (FIXTURES / name).is_dir():
        project, env = cases.copy_project(FIXTURES / name, tmp_path)
        fix(project, env)
        assert mypy_errors(project, env=env) == {}
