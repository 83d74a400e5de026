"""Run the cases of one module, and judge them by behaviour, with real checkers."""

import functools
import json
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from mypy.version import __version__ as mypy_version

from fix import cases, expected
from fix.cases import MODULES, copy_modules, findings, fix_modules, header, unreported
from fix.helpers import mypy_errors, run

NAMES = [path.name for path in MODULES]
# The fixture `states` is slow, so the tests that use it stay on one worker.
shares_states = pytest.mark.xdist_group("cases")
RUN_ALL = """
import contextlib, io, json, runpy, sys
printed = {}
for name in sys.argv[1:]:
    with contextlib.redirect_stdout(io.StringIO()) as output:
        try:
            runpy.run_path(name, run_name="__main__")
        except SystemExit as stop:
            print("exited with", stop.code)
        except Exception as error:
            print("raised", repr(error))
    printed[name] = output.getvalue()
print(json.dumps(printed))
"""


@dataclass
class State:
    folder: Path
    sources: dict
    errors: dict
    printed: dict

    @functools.cached_property
    def findings(self):
        return findings(self.folder)

    @functools.cached_property
    def changed(self):
        return expected.changed_files(self.folder, cases.FOLDER)


def snapshot(folder):
    printed = json.loads(run(folder, sys.executable, "-B", "-c", RUN_ALL, *NAMES).stdout)
    sources = {name: (folder / name).read_text(encoding="utf-8") for name in NAMES}
    errors = mypy_errors(folder, "--python-version", "3.10")
    return State(folder, sources, errors, printed)


@pytest.fixture(scope="module")
def states(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    copy_modules(folder)
    before = snapshot(folder)
    assert before.findings  # Taken now, while the files are as they were.
    fix_modules(folder)
    return before, snapshot(folder)


@pytest.mark.parametrize("path", MODULES, ids=lambda path: path.stem)
@shares_states
def test_case(path, states):
    if header(path, "needs") == "mypy 2" and mypy_version.startswith("1."):
        pytest.skip("this mypy rejects the true type")
    before, after = states
    name, verdict = path.name, header(path, "expect")
    assert "raised " not in before.printed[name]
    if verdict != "inert":
        assert (name in before.errors) == (verdict == "fixed"), before.errors.get(name)
        assert after.errors.get(name) is None, after.sources[name]
    assert unreported(path, [found for found in before.findings if found["path"] == name]) == set()
    assert after.printed[name] == before.printed[name]
    assert after.sources[name].count("type: ignore") == before.sources[name].count("type: ignore")
    if verdict in ("fixed", "untouched"):
        assert (after.sources[name] == before.sources[name]) == (verdict == "untouched")


@pytest.mark.parametrize("path", MODULES, ids=lambda path: path.stem)
@shares_states
def test_the_output_is_as_kept(path, states):
    changed = {name: new for name, new in states[1].changed.items() if name == path.name}
    expected.assert_as_kept(path, changed)


def test_what_is_kept_agrees_with_the_first_line_of_each_case():
    verdicts = {case.name: header(case, "expect") for case in MODULES + cases.PROJECTS}
    changing = {path.name for path in expected.FOLDER.iterdir()}
    assert changing <= {name for name, verdict in verdicts.items() if verdict != "untouched"}
    assert changing >= {name for name, verdict in verdicts.items() if verdict == "fixed"}


@shares_states
def test_a_second_run_changes_nothing(states):
    fix_modules(states[1].folder, "--check")


@pytest.mark.parametrize("mode", ["quoted", "any"])
@shares_states
@pytest.mark.slow
@pytest.mark.newest_only
def test_other_wrapper_annotations_give_callers_the_same_types(tmp_path, states, mode):
    copy_modules(tmp_path)
    shutil.copytree(states[1].folder / ".mypy_cache", tmp_path / ".mypy_cache")
    fix_modules(tmp_path, "--wrapper-annotations", mode)
    after = snapshot(tmp_path)
    assert (after.errors, after.printed) == (states[1].errors, states[0].printed)
    evaluated = (text for text in after.sources.values() if "__future__" not in text)
    assert not any(re.search(r"\n {4}(async )?def wrapper.*: _P\.args", text) for text in evaluated)


@pytest.mark.parametrize(("width", "target"), [(88, "3.10"), (72, "3.8"), (110, "3.12")])
@pytest.mark.slow
@pytest.mark.newest_only
def test_files_stay_clean_under_ruff(tmp_path, width, target):
    copy_modules(tmp_path)
    if target == "3.8":
        (tmp_path / "match_on_the_arguments.py").write_text("")
    project = f'[project]\nname = "x"\nrequires-python = ">={target}"\n'
    (tmp_path / "pyproject.toml").write_text(f"{project}[tool.ruff]\nline-length = {width}\n")
    lint = ("ruff", "check", "--no-cache", "--select", "F,I", "--output-format", "concise", ".")
    run(tmp_path, *lint, "--fix")
    run(tmp_path, "ruff", "format", "--no-cache", ".")
    assert run(tmp_path, *lint).returncode == 0
    fix_modules(tmp_path)
    assert run(tmp_path, *lint).stdout.strip() == "All checks passed!"
    assert run(tmp_path, "ruff", "format", "--no-cache", "--diff", ".").stdout == ""


@pytest.mark.slow
@pytest.mark.newest_only
def test_fixes_never_trip_the_mypy_plugin(tmp_path):
    copy_modules(tmp_path)
    with (tmp_path / "pyproject.toml").open("a") as config:
        config.write('[tool.mypy]\nplugins = ["paramspec_lint.mypy_plugin"]\n')
    assert run(tmp_path, "paramspec-lint", "baseline").returncode == 0
    assert (tmp_path / "paramspec-baseline.txt").read_text().count('"erases') > 100
    fix_modules(tmp_path)
    assert "[decorator-" not in run(tmp_path, sys.executable, "-m", "mypy", ".").stdout
