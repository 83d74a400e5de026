"""Configuring the plugin, and what it does when it cannot work."""

import subprocess
import sys

import pytest

from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.plugin.settings import read_settings
from plugin.projects import BASELINE, ERASING

DEAF_PLUGIN = """
from paramspec_lint.plugin.reporting_plugin import ReportingPlugin

class Deaf(ReportingPlugin):
    def {hook}(self, fullname):
        return None

def plugin(version):
    return Deaf
"""
SETTINGS = {
    "mypy.ini": "[mypy]\n[paramspec-lint]\nallow-decorators = a.b,\n  café\nbaseline = ci/é.txt\n",
    "setup.cfg": "[DEFAULT]\nx = 1\n[paramspec-lint]\nallow_decorators = ['a.b', 'café']\n"
    "baseline = ci/é.txt\n",
    "pyproject.toml": '[tool.paramspec-lint]\nallow-decorators = ["a.b", "café"]\n'
    'baseline = "ci/é.txt"\nexclude = []\n',
}


@pytest.mark.parametrize("name", SETTINGS)
@pytest.mark.parametrize("mark, newline", [("", "\n"), ("\ufeff", "\r\n")])
def test_settings_as_people_save_them(tmp_path, name, mark, newline):
    (tmp_path / name).write_bytes((mark + SETTINGS[name].replace("\n", newline)).encode())
    settings = read_settings(str(tmp_path / name))
    assert settings.allowed.patterns == ("a.b", "café")
    assert settings.baseline == str(tmp_path.resolve() / "ci" / "é.txt")


@pytest.mark.parametrize(
    "name, text, cause",
    [
        ("mypy.ini", "[paramspec-lint]\nallow-decorator = x", "did you mean `allow-decorators`"),
        ("mypy.ini", "[paramspec-lint]\nbaseline =", "`baseline` must be the path"),
        ("mypy.ini", "[paramspec-lint]\nnonsense", "parsing errors"),
        ("pyproject.toml", "[tool.paramspec-lint]\nallow-decorators = [1]", "list of names"),
        ("pyproject.toml", "[tool.paramspec-lint]\nbaseline = true", "must be the path"),
        ("pyproject.toml", "[tool]\nparamspec-lint = 1", "must be a table"),
    ],
)
def test_bad_settings_name_the_file_and_the_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(ParamspecLintError, match=f"{name}: .*{cause}"):
        read_settings(str(tmp_path / name))


def test_a_damaged_baseline_is_one_error(project):
    project.write_config()
    project.write("a.py", ERASING)
    project.write(BASELINE, "# paramspec-lint baseline, format 4\n")
    run = project.mypy()
    assert run.status == 2
    assert len(run.err.splitlines()) == 1
    assert f"{BASELINE}: the baseline has format 4" in run.err
    assert run.errors == []


def test_a_code_can_be_disabled_for_the_project_and_enabled_for_a_module(project):
    project.write_config(
        "disable_error_code = decorator-erases-type\n"
        "[mypy-b]\nenable_error_code = decorator-erases-type\n"
    )
    project.write("a.py", ERASING)
    project.write("b.py", ERASING)
    assert [path for path, *_ in project.mypy().errors] == ["b.py"]


def test_installed_code_is_not_judged_but_its_decorators_are(project):
    project.write_config("mypy_path = env/site-packages\n")
    project.write("env/site-packages/vendor.py", ERASING)
    project.write("a.py", "import vendor\n\n@vendor.erase\ndef mine(x: int) -> None: ...\n")
    [(path, _, _, message)] = project.mypy("--no-silence-site-packages").errors
    assert path == "a.py"
    assert "cast it to a typed decorator" in message


@pytest.mark.parametrize(
    "hook, flags",
    [
        ("get_function_hook", []),
        ("get_type_analyze_hook", []),
        ("get_type_analyze_hook", ["--cache-dir=/dev/null"]),
    ],
)
def test_a_hook_that_is_never_called_is_loud(project, hook, flags):
    project.write("deaf.py", DEAF_PLUGIN.format(hook=hook))
    project.write("mypy.ini", "[mypy]\nplugins = deaf.py\n")
    project.write("a.py", ERASING)
    run = project.mypy("a.py", *flags)
    assert run.status != 0
    assert "did not call" in run.out + run.err


def test_the_plugin_does_not_import_libcst():
    script = "import sys, paramspec_lint.mypy_plugin; sys.exit('libcst' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
