"""Running the project's mypy, and the facts that come back."""

import os
import signal
import subprocess
import sys
import sysconfig
import time
import venv
from dataclasses import replace
from pathlib import Path

import pytest

from paramspec_lint.baseline.observations import Loss, Origin
from paramspec_lint.checkers.diagnostics import Diagnostic
from paramspec_lint.checkers.error_matching import FileChange, new_errors
from paramspec_lint.checkers.mypy.environment import MypyChoice
from paramspec_lint.checkers.mypy.runner import mypy_runner
from paramspec_lint.errors import ParamspecLintError
from plugin.projects import ERASING, LINT

FROM_SELF = """
class Case:
    def test(self):
        @self.app.route("/")
        def first(): ...
        @super().route("/")
        def second(): ...
"""
CRASHING_PLUGIN = """
from mypy.plugin import Plugin
class Crash(Plugin):
    def get_function_hook(self, name):
        assert name != "a.f"
def plugin(version): return Crash
"""
STALLING_PLUGIN = """
import os, pathlib, time
pathlib.Path("../pid.new").write_text(str(os.getpid()))
os.rename("../pid.new", "../pid")
time.sleep(60)
"""


def check(mypy, paths=(), **fields):
    return mypy.run(replace(mypy.request, paths=paths, **fields))


def decorated(survey):
    return [each for module in survey.modules for each in module.functions if each.decorators]


def test_the_survey_judges_each_decorator_of_a_stack_by_itself(project):
    project.load("erasures")
    with mypy_runner() as mypy:
        functions = {each.name: each for each in decorated(mypy.survey(mypy.request))}

    def stack(name):
        return [(use.written, use.loses, use.takes) for use in functions[name].decorators]

    assert stack("only_the_first") == [
        ("also_untyped", Loss.BOTH, Loss.NONE),
        ("untyped", Loss.BOTH, Loss.BOTH),
    ]
    assert stack("middle_of_a_stack")[0] == ("precise", Loss.NONE, Loss.NONE)
    assert stack("a_half_each")[0] == ("no_result", Loss.RESULT, Loss.RESULT)
    unannotated = functions["unannotated"]
    assert not unannotated.annotated
    assert (unannotated.lost, unannotated.declared) == (Loss.PARAMETERS, Loss.NONE)
    assert not functions["unannotated.not_checked"].checked
    assert functions["implementation"].behind_overloads
    assert functions["kept"].before == functions["kept"].after == "(x: T) -> list[T]"
    route = functions["o"].decorators[0].source
    assert (route.fullname, route.path) == ("library.Registry.route", "library.py")
    assert "def route" in project.read("library.py").splitlines()[route.line - 1]
    assert functions["standard"].decorators[0].source.origin is Origin.STANDARD_LIBRARY
    assert functions["p"].decorators[0].source.fullname == "not_installed.unknown"


def test_a_decorator_from_self_or_super_in_a_body_that_mypy_does_not_check(project):
    project.write("a.py", FROM_SELF)
    with mypy_runner() as mypy:
        found = [(each.name, each.checked) for each in decorated(mypy.survey(mypy.request))]
    assert found == [("Case.test.first", False), ("Case.test.second", False)]


def test_a_crash_names_the_file(project):
    project.write("mypy.ini", "[mypy]\nplugins = crash\n")
    project.write("crash.py", CRASHING_PLUGIN)
    project.write("a.py", "def f() -> None: ...\nf()\n")
    with pytest.raises(ParamspecLintError, match=r"finish: a\.py:2: "), mypy_runner() as mypy:
        check(mypy, ["a.py"])


def test_errors_are_parsed_whatever_the_settings_and_overlays_stay_off_the_disk(project):
    project.write(
        "mypy.ini",
        "[mypy]\nfiles = a.py\npretty = True\nhide_error_codes = True\nshow_absolute_path = True\n"
        "show_error_context = True\njunit_xml = out.xml\nlinecount_report = out\n",
    )
    project.write("a.py", "from b import f\n\ndef g() -> None:\n    f(1)\n")
    project.write("b.py", "def f(x: int) -> None: ...\n")
    before = project.snapshot()
    with mypy_runner() as mypy:
        assert check(mypy).errors == ()
        [error] = check(mypy, overlay={"b.py": b"def f(x: str) -> None: ...\n"}).errors
        assert check(mypy).errors == ()
    assert (error.path, error.line, error.column, error.code) == ("a.py", 4, 7, "arg-type")
    assert project.snapshot() == before


def test_an_environment_without_paramspec_lint(project, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    [packages] = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "vendor").mkdir()
    (packages / "vendor" / "py.typed").touch()
    (packages / "vendor" / "__init__.py").write_text("def erase(function): ...\n")
    project.write_config()
    project.write("a.py", "import vendor\n\n@vendor.erase\ndef f(x: int) -> None: ...\n")
    choice = MypyChoice(python=str(tmp_path / "env"))
    with mypy_runner(choice) as mypy:
        without_mypy = check(mypy).errors
    for installed in Path(sysconfig.get_path("purelib")).iterdir():
        is_ours = installed.name.startswith(("paramspec", "libcst", "packaging"))
        if not is_ours and installed.suffix != ".pth":
            (packages / installed.name).symlink_to(installed)
    with mypy_runner(choice) as mypy:
        assert check(mypy).errors == without_mypy
    assert [error.code for error in without_mypy] == ["decorator-erases-type"]


@pytest.mark.parametrize(
    "choice, paths, cause",
    [
        (MypyChoice(mypy="no-such-mypy"), [], "no-such-mypy: cannot run: no such file"),
        (MypyChoice(mypy="false"), [], "false: did not run as mypy"),
        (MypyChoice(python="true"), [], "true: did not run as a Python interpreter"),
        (MypyChoice(config_file="gone.ini"), [], "Cannot find config file 'gone.ini'"),
        (MypyChoice(), ["gone.py"], "gone.py: no such file"),
    ],
)
def test_a_run_that_cannot_start_says_why(project, choice, paths, cause):
    with pytest.raises(ParamspecLintError, match=cause), mypy_runner(choice) as mypy:
        check(mypy, paths)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_mypy_does_not_outlive_the_command(project, tmp_path, number):
    project.write("mypy.ini", "[mypy]\nplugins = stall\n")
    project.write("stall.py", STALLING_PLUGIN)
    project.write("a.py", ERASING)
    (tmp_path / "temp").mkdir()
    environment = {**os.environ, "TMPDIR": str(tmp_path / "temp")}
    with subprocess.Popen([sys.executable, "-c", LINT, "baseline"], env=environment) as command:
        _wait_until((tmp_path / "pid").exists)
        command.send_signal(number)
    state = Path("/proc", (tmp_path / "pid").read_text(), "cmdline")
    _wait_until(lambda: not state.exists() or not state.read_bytes())
    assert not list(project.folder.glob("*baseline*"))
    if number != signal.SIGKILL:
        assert (command.returncode, os.listdir(tmp_path / "temp")) == (130, [])


def _wait_until(condition):
    for _ in range(1000):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def test_old_errors_are_recognised_while_lines_and_files_move():
    def error(path, line, message="bad"):
        return Diagnostic(path, line, 1, "misc", message)

    before = b"one\ntwo\nthree\nfour\n"
    after = b"new\none\ntwo\nthree, edited\nfour\n"
    old = [error("old.py", 2), error("old.py", 3, "on line 1"), error("same.py", 5)]
    fresh = [error("new.py", 2), error("same.py", 9)]
    new = [*fresh, error("new.py", 3), error("new.py", 4, "on line 2")]
    new.append(error("same.py", 5, "reworded"))
    assert new_errors(old, new, {"new.py": FileChange(before, after, "old.py")}) == fresh
