"""`--verify --checker`, with the real pyright, basedpyright, pyrefly and ty."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from workflows.workspace import DECORATOR

pytestmark = pytest.mark.newest_only

SCRIPTS = Path(sys.executable).parent
PLAIN = {
    "mypy": ["mypy", "."],
    "pyright": ["pyright", "--outputjson"],
    "basedpyright": ["basedpyright"],
    "pyrefly": ["pyrefly", "check"],
    "ty": ["ty", "check"],
}
# Each checker is set to complain of an ignore comment that silences nothing.
CONFIGURATION = """
[tool.mypy]
warn_unused_ignores = true
[tool.pyright]
typeCheckingMode = "standard"
reportUnnecessaryTypeIgnoreComment = "error"
[tool.pyrefly.errors]
unused-ignore = "error"
[tool.ty]
"""
# pyright looks through a decorator that has no annotations, so these have loose ones.
LOOSE = """
def {name}(fn: Callable[..., Any]) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return fn(*args, **kwargs)
    return wrapper
"""
IMPORTS = "from collections.abc import Callable\nfrom typing import Any\n"
APP = """from lib import bad, good

@good
def f(x: int) -> int:
    return x

@bad
def g(x: int, y: int) -> int:
    return x + y

f(1)
g(
    1,
    "2",  # noqa
)
"""


def one_good_one_bad(workspace, configuration=CONFIGURATION):
    workspace.write("pyproject.toml", configuration)
    workspace.write("lib.py", IMPORTS + LOOSE.format(name="good") + LOOSE.format(name="bad"))
    workspace.write("app.py", APP)


def assert_green(workspace, *checkers):
    for program, *arguments in map(PLAIN.get, checkers):
        run = workspace.run(SCRIPTS / program, *arguments)
        assert run.returncode == 0, run.stdout + run.stderr


def make_venv(workspace, name=".venv"):
    """Returns its site-packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", workspace.folder / name])
    return next((workspace.folder / name).glob("lib/*/site-packages"))


def stand_in(workspace, name, script):
    """A program of that name in the project's environment, which comes before any other."""
    make_venv(workspace)
    workspace.write(f".venv/bin/{name}", f"#!/bin/sh\n{script}\n")
    (workspace.folder / ".venv" / "bin" / name).chmod(0o755)


@pytest.mark.parametrize(
    ("checker", "comment"),
    [
        pytest.param("pyright", "pyright: ignore[reportArgumentType]", marks=pytest.mark.slow),
        pytest.param("basedpyright", "pyright: ignore[reportArgumentType]", marks=pytest.mark.slow),
        ("pyrefly", "pyrefly: ignore[bad-argument-type]"),
        ("ty", "ty: ignore[invalid-argument-type]"),
    ],
)
def test_a_fix_is_kept_or_held_back_and_then_applied(workspace, checker, comment):
    one_good_one_bad(workspace)

    run = workspace.fix("--verify", "--checker", checker)
    assert (run.returncode, run.stderr.splitlines()[1:]) == (0, [])
    assert ": fixed `good`" in run.stdout
    assert f"held back `bad`: it adds 1 {checker} error\n" in run.stdout
    assert "  revealed in callers:\n    app.py:14: " in run.stdout
    assert f"Verified in 3 {checker} runs: held back 1 site." in run.stdout
    assert "def bad(fn: Callable[..., Any])" in workspace.read("lib.py")
    assert workspace.read("app.py") == APP
    assert_green(workspace, checker)

    run = workspace.fix("--verify", "--checker", checker, "--ignore-revealed")
    assert (run.returncode, run.stderr.splitlines()[1:]) == (0, [])
    assert ": fixed `bad`" in run.stdout
    assert workspace.read("app.py") == APP.replace("# noqa", f"# noqa  # {comment}")
    assert_green(workspace, checker)
    assert not list(workspace.temporary.iterdir())


@pytest.mark.parametrize(
    "checkers",
    [["pyrefly", "ty"], pytest.param(["mypy", "pyright", "pyrefly", "ty"], marks=pytest.mark.slow)],
)
def test_the_setting_names_several_and_all_are_green(workspace, checkers):
    one_good_one_bad(workspace, f"{CONFIGURATION}[tool.paramspec-lint]\nchecker = {checkers}")
    run = workspace.fix("--verify", "--ignore-revealed")
    assert "Fixed 2 sites" in run.stdout
    assert "Dropped" not in run.stdout
    assert all(f"app.py:14: {checker}: " in run.stdout for checker in checkers)
    assert_green(workspace, *checkers)


def test_a_dry_run_writes_nothing_and_sees_callers_from_a_subfolder(workspace):
    one_good_one_bad(workspace)
    workspace.write("docs/index.md", "")
    files, project = workspace.snapshot(), workspace.folder
    workspace.folder = project / "docs"
    run = workspace.fix("--verify", "--checker", "ty", "--check", "--diff", "../lib.py")
    workspace.folder = project
    assert run.returncode == 1
    assert "+def good(" in run.stdout
    assert "held back `bad`" in run.stderr
    assert workspace.snapshot() == files


@pytest.mark.parametrize(
    ("checker", "configuration"),
    [
        ("ty", "[tool.ty]"),
        pytest.param("ty", '[tool.ty.environment]\npython = ".venv"', marks=pytest.mark.slow),
        ("pyrefly", "[tool.pyrefly]"),
        pytest.param("pyright", "[tool.pyright]", marks=pytest.mark.slow),
        pytest.param(
            "pyright", '[tool.pyright]\nvenvPath = "."\nvenv = ".venv"', marks=pytest.mark.slow
        ),
    ],
)
def test_callers_that_import_through_an_editable_install_are_seen(
    workspace, checker, configuration
):
    workspace.write("pyproject.toml", configuration)
    workspace.write("members/core/src/lib/__init__.py", IMPORTS + LOOSE.format(name="bad"))
    call = "from lib import bad\nimport installed\n@bad\ndef f(x: int): ...\nf(installed.NAME)\n"
    workspace.write("members/app/src/app/__init__.py", call)
    packages = make_venv(workspace)
    (packages / "installed.py").write_text("NAME: str = ''\n")
    (packages / "_lib.pth").write_text(str(workspace.folder / "members/core/src"))
    run = workspace.fix("--verify", "--checker", checker)
    assert run.stderr.startswith("environment: .venv/bin/python (the project's .venv), with ")
    assert "cannot" not in run.stderr
    assert "held back `bad`" in run.stdout


def callers_behind_an_outside_venv(workspace):
    """Returns the venv."""
    workspace.write("members/core/src/lib/__init__.py", IMPORTS + LOOSE.format(name="bad"))
    call = "from lib import bad\n@bad\ndef f(x: int): ...\nf('')\n"
    workspace.write("members/app/src/app/__init__.py", call)
    packages = make_venv(workspace, "../outside/env")
    (packages / "_lib.pth").write_text(str(workspace.folder / "members/core/src"))
    return workspace.folder.parent / "outside" / "env"


@pytest.mark.parametrize(
    ("checker", "setting"),
    [
        ("ty", '[tool.ty.environment]\npython = "{venv}"'),
        ("ty", '[tool.ty.environment]\npython = "../outside/env"'),
        ("pyrefly", '[tool.pyrefly]\npython-interpreter-path = "{venv}/bin/python"'),
        pytest.param(
            "pyright",
            '[tool.pyright]\nvenvPath = "{venv.parent}"\nvenv = "env"',
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_venv_in_the_checkers_own_settings_leads_to_the_fixed_files(workspace, checker, setting):
    workspace.write(
        "pyproject.toml", setting.format(venv=callers_behind_an_outside_venv(workspace))
    )
    assert "held back `bad`" in workspace.fix("--verify", "--checker", checker).stdout


@pytest.mark.parametrize(
    ("checker", "setting"),
    [
        ("ty", "[tool.ty.environment]\nextra-paths = {paths}"),
        ("pyrefly", "[tool.pyrefly]\nsearch-path = {paths}"),
        pytest.param("pyright", "[tool.pyright]\nextraPaths = {paths}", marks=pytest.mark.slow),
    ],
)
def test_a_checker_that_imports_another_copy_is_no_pass(workspace, checker, setting):
    callers_behind_an_outside_venv(workspace)
    workspace.write("../copy/lib.py", workspace.read("members/core/src/lib/__init__.py"))
    workspace.write("pyproject.toml", setting.format(paths=["../copy"]))
    assert_refused(workspace, checker, "would not see the fixes in `lib` from members/app/")


def test_a_script_with_the_name_of_another_module_is_no_copy_of_it(workspace):
    workspace.write("ty.toml", "")
    workspace.write("scripts/json.py", DECORATOR.format(name="good"))
    workspace.write("app.py", "import json\n")
    assert ": fixed `good`" in workspace.fix("--verify", "--checker", "ty").stdout


def test_links_and_paths_in_the_configuration_lead_to_the_fixed_files(workspace):
    paths = [str(workspace.folder / "libraries"), "../outside"]
    workspace.write("ty.toml", f"[environment]\nextra-paths = {paths}")
    workspace.write("../outside/texts.py", "NAME: str = ''\n")
    workspace.write("real/lib.py", DECORATOR.format(name="bad"))
    (workspace.folder / "libraries").symlink_to(workspace.folder / "real")
    call = "import lib, texts\n@lib.bad\ndef f(x: int): ...\nf(texts.NAME)\n"
    workspace.write("app.py", call)
    run = workspace.fix("--verify", "--checker", "ty")
    assert "warning" not in run.stderr
    assert "held back `bad`" in run.stdout


@pytest.mark.slow
def test_each_error_is_traced_to_its_fix_in_one_run(workspace):
    workspace.write("ty.toml", "")
    for n in range(20):
        workspace.write(f"lib{n}.py", DECORATOR.format(name="timed"))
        method = f"class C{n}:\n    @clocked\n    def get(self) -> int: return 1\n"
        workspace.write(f"model{n}.py", f"from lib{n} import timed as clocked\n{method}")
        use = "value.upper()" if n % 2 else "value.bit_length()"
        body = f"def main():\n    value = C{n}().get()\n    {use}\n"
        workspace.write(f"app{n}.py", f"from model{n} import C{n}\n{body}")
    run = workspace.fix("--verify", "--checker", "ty", "--check")
    held = re.findall(r"lib(\d+)\.py:\d+: held back", run.stdout)
    assert sorted(map(int, held)) == list(range(1, 20, 2))
    assert "Verified in 3 ty runs" in run.stdout


@pytest.mark.slow
def test_errors_are_traced_through_operators_overrides_and_protocols(workspace):
    workspace.load("shop").write("ty.toml", "")
    run = workspace.fix("--verify", "--checker", "ty", "--check")
    marked = re.findall(r"# revealed: (.+)", workspace.read("till.py"))
    # ty does not report unreachable code.
    guilty = set(" ".join(marked).split()) - {"guilty_unreachable"}
    held = set(re.findall(r"held back `(.+?)`", run.stdout))
    assert held - {"guilty_inside", "guilty_ignored"} == guilty


@pytest.mark.slow
def test_a_notebook_gets_no_comment(workspace):
    one_good_one_bad(workspace)
    workspace.write("app.py", APP.replace('"2"', "2"))
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [{**cell, "source": "from app import g\ng(1)"}]
    notebook = json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    workspace.write("plots.ipynb", notebook)
    run = workspace.fix("--verify", "--checker", "ty", "--ignore-revealed")
    assert "held back `bad`" in run.stdout
    assert workspace.read("plots.ipynb") == notebook
    assert_green(workspace, "ty")


def test_old_errors_stay_and_only_comments_that_the_fixes_leave_unused_go(workspace):
    workspace.write("ty.toml", "")
    old = "old: int = ''\nidle = 1  # ty: ignore[invalid-assignment]\n"
    check = "from typing_extensions import assert_type\n@good\ndef f() -> int: return 1\n"
    comment = "  # ty: ignore[type-assertion-failure] for the decorator"
    code = f"{check}assert_type(f(), int){comment}\n{old}"
    workspace.write("lib.py", DECORATOR.format(name="good") + code)
    run = workspace.fix("--verify", "--checker", "ty", "--ignore-revealed")
    assert "dropped 1 ignore." in run.stdout
    assert workspace.read("lib.py").endswith(code.replace(comment, ""))


@pytest.mark.parametrize(("on_warning", "verdict"), [("true", "held back"), ("false", "fixed")])
def test_a_warning_counts_if_it_fails_the_checker(workspace, on_warning, verdict):
    rules = '[tool.ty.rules]\ninvalid-argument-type = "warn"'
    one_good_one_bad(workspace, f"{rules}\n[tool.ty.terminal]\nerror-on-warning = {on_warning}")
    assert f"{verdict} `bad`" in workspace.fix("--verify", "--checker", "ty").stdout
    assert_green(workspace, "ty")


@pytest.mark.parametrize(
    ("checker", "configuration", "said"),
    [
        ("pyrefly", "", "`basic` preset"),
        ("ty", '[tool.ty.rules]\ninvalid-argument-type = "ignore"', "cannot see the errors"),
        ("ty", '[tool.ty.src]\nexclude = ["more.py"]', "ty reports nothing on more.py,"),
        ("ty", "", "cannot resolve imports from absent,"),
    ],
)
def test_a_set_up_that_cannot_see_the_errors_gets_a_warning(
    workspace, checker, configuration, said
):
    one_good_one_bad(workspace, configuration)
    workspace.write("more.py", "import absent\n" + DECORATOR.format(name="more"))
    run = workspace.fix("--verify", "--check", "--checker", checker)
    assert run.stderr.splitlines()[1].startswith("warning: ")
    assert said in run.stderr


def assert_refused(workspace, checker, said):
    files = workspace.snapshot()
    run = workspace.fix("--verify", "--checker", checker)
    assert (run.returncode, run.stdout) == (2, "")
    assert run.stderr.splitlines()[1].startswith(f"error: {checker} ")
    assert said in run.stderr
    assert str(workspace.temporary) not in run.stderr
    assert workspace.snapshot() == files
    assert not list(workspace.temporary.iterdir())


@pytest.mark.parametrize(
    ("checker", "configuration", "said"),
    [
        ("ty", '[tool.ty.src]\ninclude = ["none"]', "checked no file"),
        ("pyrefly", '[tool.pyrefly]\nproject-includes = ["none*"]', "checked no file"),
        pytest.param(
            "pyright",
            '[tool.pyright]\nexclude = ["*.py"]',
            "checked no file",
            marks=pytest.mark.slow,
        ),
        ("ty", "[tool.ty]\nunknown = 1", "unknown field"),
        ("pyrefly", "[tool.pyrefly]\npreset = 1", "pyproject.toml"),
    ],
)
def test_a_checker_that_checks_nothing_is_no_pass(workspace, checker, configuration, said):
    one_good_one_bad(workspace, configuration)
    assert_refused(workspace, checker, said)


@pytest.mark.parametrize(
    ("checker", "script", "said"),
    [
        ("ty", "echo Panic >&2; exit 101", "exit status 101"),
        ("ty", "kill -9 $$", "killed by signal 9"),
        ("ty", "echo '[]'; exit 1", "reported no error"),
        ("ty", "echo '{}'", "no report that can be read"),
        ("pyrefly", "echo All good", "All good"),
        ("pyright", "true", "no report that can be read"),
        ("pyright", "echo '[]'", "no report that can be read"),
        # It passes the project as it is, and breaks down on the fixes.
        ("ty", "grep -q ParamSpec lib.py && exit 3; echo '[]'", "exit status 3"),
    ],
)
def test_a_checker_that_breaks_down_is_no_pass(workspace, checker, script, said):
    one_good_one_bad(workspace)
    stand_in(workspace, checker, script)
    assert_refused(workspace, checker, said)


def test_a_file_that_the_checker_cannot_read_is_named(workspace):
    one_good_one_bad(workspace)
    workspace.write("old.py", "# coding: latin-1\nname = 'é'\n".encode("latin-1"))
    assert_refused(workspace, "ty", "old.py: Failed to read file")


def test_a_missing_checker_is_an_error(workspace, monkeypatch):
    one_good_one_bad(workspace)
    make_venv(workspace)
    monkeypatch.setenv("PATH", os.devnull)
    script = (
        "import sys; from paramspec_lint.cli.fix import main;"
        "sys.executable = sys.base_prefix + '/nowhere/python'; sys.exit(main())"
    )
    run = workspace.run(sys.executable, "-c", script, "--verify", "--checker", "ty")
    assert run.returncode == 2
    assert run.stderr.startswith("error: ty was not found")
    assert "ParamSpec" not in workspace.read("lib.py")


def test_the_environment_that_is_named_serves_the_fixes_too(workspace):
    one_good_one_bad(workspace)
    workspace.write(".venv/bin/python", "no interpreter")
    run = workspace.fix("--verify", "--checker", "ty", "--python", sys.executable)
    assert "held back `bad`" in run.stdout


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_run_that_is_cut_short_leaves_nothing_behind(workspace, tmp_path, number):
    one_good_one_bad(workspace)
    # On the fixes, it starts a child and signals the command, which started its own parent.
    stand_in(
        workspace,
        "ty",
        "grep -q ParamSpec lib.py || { echo '[]'; exit; }\n"
        f"sleep 60 & echo $$ $! > {tmp_path}/pids\n"
        f"kill -{number.value} $(ps -o ppid= -p $PPID); wait",
    )
    files = workspace.snapshot()
    run = workspace.fix("--verify", "--checker", "ty")
    assert run.returncode in (130, -number)
    pids = (tmp_path / "pids").read_text().split()
    for _ in range(500):  # After a signal that cannot be caught, another process cleans up.
        if not (left := [*filter(is_running, pids), *workspace.temporary.iterdir()]):
            break
        time.sleep(0.05)
    assert left == []
    assert workspace.snapshot() == files


@pytest.mark.slow
def test_the_baseline_of_basedpyright_is_respected_and_left_alone(workspace):
    one_good_one_bad(workspace, "[tool.basedpyright]")
    workspace.write("app.py", APP.replace("f(1)", "print(f(1))"))
    workspace.run(SCRIPTS / "basedpyright", "--writebaseline")
    files = workspace.snapshot()
    assert any(path.name == "baseline.json" for path in files)
    run = workspace.fix("--verify", "--checker", "basedpyright", "--check")
    assert "would fix `good`" in run.stdout
    assert "held back `bad`" in run.stdout
    assert workspace.snapshot() == files
