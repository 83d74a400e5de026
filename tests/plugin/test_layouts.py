"""With no flags, the commands find the project's environment and its source roots."""

import json
import os
import sys
import venv
from pathlib import Path

import pytest

from plugin.projects import ERASING

PLUGIN = '[tool.mypy]\nplugins = ["paramspec_lint.mypy_plugin"]\n'
DECORATORS = """\
from typing import TypeVar
F = TypeVar("F")
def keep(function: F) -> F: return function
def erase(function):
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)
    return wrapper
"""


def using(module, *decorators):
    functions = (f"@{name}\ndef by_{name}(x: int) -> None: ...\n" for name in decorators)
    return f"from {module} import {', '.join(decorators)}\n{''.join(functions)}"


def report(project, *arguments, **options):
    run = project.lint("report", "--format", "json", *arguments, **options)
    assert run.status == 0, run.err
    found = json.loads(run.out)
    rows = {(row["name"], row["origin"]): row["erases"] for row in found["decorators"]}
    return (found["kept"], rows), run.err


def environment(folder, python=sys.executable):
    """One with no mypy, and with the typed package `vendor`."""
    if python == sys.executable:
        venv.create(folder, symlinks=True)
    else:
        assert os.spawnl(os.P_WAIT, python, python, "-m", "venv", "--without-pip", folder) == 0
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "vendor").mkdir()
    (packages / "vendor" / "py.typed").touch()
    (packages / "vendor" / "__init__.py").write_text(DECORATORS)
    return packages


def test_a_src_layout_with_namesakes_scripts_and_leftovers(project):
    environment(project.folder / ".venv")
    project.write("pyproject.toml", PLUGIN)
    project.write(".gitignore", "/.venv\n/scratch\n")
    project.write("src/shop/__init__.py", DECORATORS)
    project.write("src/shop/cart.py", using("vendor", "keep") + using("shop", "erase"))
    for name in ("setup", "tools/setup", "docs/conf", "tests/conf", "tools/types"):
        project.write(f"{name}.py", using("shop", "keep", "erase"))
    for name in ("build/lib/shop/__init__.py", "scratch/broken.py", "env/bin/tool.py"):
        project.write(name, "def (:\n")
    project.write("env/pyvenv.cfg", "")
    project.write("tests/helpers.py", DECORATORS)
    project.write("tests/test_a.py", using("helpers", "keep") + using("tests.helpers", "erase"))
    project.write("samples/vendor.py", "import absent.inner\n")
    project.write("examples/demo/setup.py", "import demo\n")
    project.write("examples/run.py", "")
    project.write("src/plugins/extra.py", "import src.plugins.extra, plugins.extra\n")
    project.git("init", "-q")

    found, said = report(project)
    assert found == (7, {("shop.erase", "project"): 6, ("tests.helpers.erase", "project"): 1})
    used, warning = said.splitlines()
    assert ".venv/bin/python (Python 3." in used
    assert "unresolved imports: `absent` (samples/vendor.py:1). " in warning

    project.baseline()
    python = "--python-executable=.venv/bin/python"
    assert project.mypy(python, "src/shop", "docs").status == 0
    project.replace("docs/conf.py", "@erase\n", "")
    assert project.mypy(python, "src/shop", "docs").codes == ["decorator-removed"]


@pytest.fixture
def workspace(project):
    """Two members share the namespace `acme`, and each has a package `tests`."""
    packages = environment(project.folder / ".venv")
    project.write("pyproject.toml", f'{PLUGIN}[tool.uv.workspace]\nmembers = ["libs/*"]\n')
    project.write(".gitignore", ".venv\n")
    for member in ("core", "web"):
        project.write(f"libs/{member}/pyproject.toml", "")
        project.write(f"libs/{member}/src/acme/{member}/py.typed", "")
        project.write(f"libs/{member}/tests/__init__.py", "")
        project.write(f"libs/{member}/tests/test_it.py", using("tests.helpers", "erase"))
        (packages / f"{member}.pth").write_text(f"{project.folder}/libs/{member}/src\n")
    project.write("libs/core/tests/helpers.py", "from acme.core import keep\nerase = keep\n")
    project.write("libs/web/tests/helpers.py", DECORATORS)
    project.write("libs/core/src/acme/core/__init__.py", DECORATORS + using("vendor", "keep"))
    project.write("libs/web/src/acme/web/__init__.py", using("acme.core", "erase"))
    project.commit()
    return project


def test_a_workspace_from_its_root_and_from_a_member(workspace):
    erasers = {("acme.core.erase", "project"): 1, ("tests.helpers.erase", "project"): 1}
    found, said = report(workspace)
    assert (found, len(said.splitlines())) == ((2, erasers), 1)
    assert report(workspace, cwd="libs/web")[0] == (0, erasers)
    workspace.baseline()
    python = "--python-executable=../../.venv/bin/python"
    for member in ("core", "web"):
        run = workspace.mypy(python, "-p", f"acme.{member}", "-p", "tests", cwd=f"libs/{member}")
        assert (run.errors, "checked" in run.out or "Success" in run.out) == ([], True)


@pytest.mark.slow
def test_verify_and_diff_see_every_member_of_a_workspace(workspace):
    caller = "libs/web/tests/test_call.py"
    workspace.write(caller, "from acme.web import by_erase\nby_erase('text')\n")
    workspace.commit()
    run = workspace.run("paramspec-fix", "--verify")
    assert "held back `erase`" in run.out
    assert f"{caller}:2: " in run.out
    assert "libs/web/tests/helpers.py:4: fixed `erase`" in run.out
    assert "warning" not in run.err
    workspace.replace("libs/web/src/acme/web/__init__.py", "@erase\n", "")
    run = workspace.lint("diff", "HEAD")
    assert (run.status, f"    {caller}:2: " in run.out) == (1, True)


def other_python(minor):
    found = sorted(Path.home().glob(f".pyenv/versions/3.{minor}.*/bin/python"))
    return str(found[0]) if found else pytest.skip(f"there is no Python 3.{minor}")


@pytest.mark.slow
def test_the_python_version_is_the_environments_unless_mypy_is_told(project):
    environment(project.folder / ".venv", other_python(12))
    project.write("a.py", using("vendor", "keep") + using("typing", "override"))
    assert report(project)[0] == (1, {})
    project.write("mypy.ini", "[mypy]\npython_version = 3.10\n")
    assert list(report(project)[0][1]) == [("typing.override", "unresolved")]
    environment(project.folder / ".old", other_python(8))
    project.write("mypy.ini", "[mypy]\npython_executable = .old/bin/python\n")
    found, said = report(project)
    assert found == (1, {("typing.override", "unresolved"): 1})
    assert ".old/bin/python (Python 3.8, mypy's `python_executable`)" in said


def test_a_broken_environment_is_named_and_not_passed_over(project):
    (project.folder / ".venv/bin").mkdir(parents=True)
    (project.folder / ".venv/bin/python").symlink_to("/removed/python")
    run = project.lint("report")
    assert (run.status, "(from the project's .venv); repair" in run.err) == (2, True)


def test_plugins_come_from_the_project_and_its_environment(project):
    packages = environment(project.folder / ".venv")
    plugin = "import {}\nfrom mypy.plugin import Plugin\ndef plugin(version): return Plugin\n"
    (packages / "their_plugin.py").write_text(plugin.format("vendor"))
    project.write("tracing.py", plugin.format("overlay; overlay.OURS"))
    project.write("overlay.py", "OURS = True\n")
    project.write("mypy.ini", "[mypy]\nplugins = tracing, their_plugin\nfiles = a.py\n")
    project.write("a.py", ERASING)
    assert report(project)[0] == (0, {("a.erase", "project"): 1})


@pytest.mark.parametrize(
    "command",
    [
        "mypy lib/shop",
        "MYPYPATH=lib python -m mypy --no-error-summary -p shop",
        pytest.param("dmypy run -- lib/shop/*.py", marks=pytest.mark.slow),
        pytest.param("sh check.sh", marks=pytest.mark.slow),
    ],
)
def test_a_command_that_is_copied_from_ci(project, command):
    project.write("lib/shop/__init__.py", DECORATORS)
    project.write("lib/shop/cart.py", using("shop", "erase") + "by_erase('text')\n")
    project.write("unchecked.py", "def (:\n")
    project.write("check.sh", 'exec mypy lib/shop "$@"\n')
    run = project.run("paramspec-fix", "--verify", "--mypy", command, "lib/shop")
    assert (run.status, "warning" in run.err) == (0, False), run.err
    assert "held back `erase`" in run.out
