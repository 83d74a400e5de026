"""A rewrite is spelled as the project's own ruff wants it."""

import pytest

from fix import cases
from fix.helpers import PLAIN, fixed, run
from paramspec_lint.project import ruff

RULES = ["ANN", "F", "I", "TC", "COM", "Q", "RUF100", "UP006", "UP007", "UP035", "UP037", "UP04"]
SETTINGS = f"""\
[tool.ruff]
extend = "base.toml"
[tool.ruff.format]
quote-style = "single"
[tool.ruff.lint]
extend-select = {RULES}
ignore = ["UP040", "Q001", "Q002", "Q003"]
flake8-quotes.inline-quotes = "single"
"""


@pytest.mark.parametrize(
    ("tables", "is_enabled"),
    [
        ([], False),
        ([{"select": ["TCH"]}], True),
        ([{"lint": {"select": ["ALL"], "ignore": ["T", "TC001"]}}], True),
        ([{"lint": {"select": ["ALL"], "ignore": ["TC"]}}], False),
        ([{"lint": {"extend-select": ["TC006"], "ignore": ["TC"]}}], True),
        ([{"line-length": 100}, {"lint": {"select": ["TC"]}}], True),
        ([{"lint": {"select": ["E"]}}, {"lint": {"select": ["TC"]}}], False),
    ],
)
def test_which_rules_are_on(tables, is_enabled):
    assert ruff.is_enabled("TC006", tables) == is_enabled


@pytest.mark.parametrize(("target", "future"), [("3.10", True), ("3.12", False)])
@pytest.mark.slow
@pytest.mark.newest_only
def test_the_cases_gain_no_error(tmp_path, target, future):
    cases.copy_modules(tmp_path)
    (tmp_path / "pyproject.toml").write_text(
        f'[project]\nrequires-python = ">={target}"\n{SETTINGS}'
    )
    required = ["from __future__ import annotations"] * future
    (tmp_path / "base.toml").write_text(
        f"[lint]\nselect = []\nisort.required-imports = {required}\n"
    )
    lint = ("ruff", "check", "--no-cache", "--output-format", "concise", ".")
    for _ in range(2):
        run(tmp_path, *lint, "--fix", "--unsafe-fixes")
        run(tmp_path, "ruff", "format", "--no-cache", ".")
    run(tmp_path, "ruff", "check", "--no-cache", "--add-noqa", ".")
    cases.fix_modules(tmp_path)
    assert run(tmp_path, *lint).stdout.strip() == "All checks passed!"


@pytest.mark.parametrize(
    "settings",
    [
        'select = ["ANN", "RUF100"]',
        'select = ["TC", "UP037"]\nfuture-annotations = true',
        'select = ["ICN"]\nflake8-import-conventions.banned-from = ["typing"]\n'
        'flake8-import-conventions.extend-aliases.typing = "t"',
    ],
)
@pytest.mark.newest_only
def test_a_rewrite_passes_under(project, settings):
    source = PLAIN + "\n\ndef use(task, size):\n    return logged(task)(size)\n"
    project.write({"ruff.toml": f"[lint]\n{settings}\n", "a.py": source})
    run(project.folder, "ruff", "check", "--no-cache", "--add-noqa")
    run(project.folder, "paramspec-fix", "a.py")
    assert "ParamSpec" in (project.folder / "a.py").read_text()
    assert run(project.folder, "ruff", "check", "--no-cache").stdout == "All checks passed!\n"


def test_a_name_in_a_string_or_a_comment_is_not_taken():
    source = 'KEY = "_P"  # _R\n' + PLAIN.replace("return fn", 'print("_P")\n        return fn')
    assert "Callable[_P, _R]" in fixed(source)
    assert "Callable[_P2, _R]" in fixed("print(_P)\n" + PLAIN)
