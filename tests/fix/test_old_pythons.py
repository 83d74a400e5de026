"""Below 3.10, a rewrite imports only what is sure to be there."""

import sys

import pytest

from fix import cases
from fix.helpers import PLAIN, mypy_errors, run
from paramspec_lint import fix_source

OLD = '[project]\nname = "x"\nrequires-python = ">=3.9"\n'
FOR_CHECKERS = """\
from typing import TYPE_CHECKING, Any, Callable, TypeVar

if TYPE_CHECKING:
    from typing_extensions import ParamSpec

    _P = ParamSpec("_P")

_R = TypeVar("_R")


def logged(fn: "Callable[_P, _R]") -> "Callable[_P, _R]":
"""
AT_RUN_TIME = "\nfrom typing_extensions import ParamSpec\n"
CLASS = """\
class counted:
    def __init__(self, fn):
        self.fn = fn
    def __call__(self, *args, **kwargs):
        return self.fn(*args, **kwargs)
def in_front(fn):
    return counted(fn)
@in_front
def f(x: int) -> int: ...
"""


def fixed_in(project, source, settings=OLD, target="3.9"):
    project.write({"pyproject.toml": settings})
    return fix_source(source, filename=project.folder / "a.py", target_version=target)


def test_without_the_backport_only_checkers_import_it(project):
    first = fixed_in(project, PLAIN).source
    assert first.startswith(FOR_CHECKERS)
    second = fixed_in(project, first + "\n\n" + PLAIN.replace("logged", "timed")).source
    assert second.startswith(FOR_CHECKERS)
    assert 'def timed(fn: "Callable[_P, _R]")' in second


def test_with_the_backport_or_no_project_it_is_imported(project):
    settings = OLD + 'dependencies = ["typing_extensions"]'
    assert AT_RUN_TIME in fixed_in(project, PLAIN, settings).source
    assert AT_RUN_TIME in fix_source(PLAIN, target_version="3.9").source


def test_a_conditional_import_of_the_backport_is_not_followed():
    choice = "if OLD:\n    from typing_extensions import Concatenate\n"
    assert AT_RUN_TIME not in fix_source(choice + PLAIN).source


@pytest.mark.parametrize("source", [CLASS, PLAIN + "get_type_hints(logged)\n"])
def test_a_site_that_needs_it_to_run_is_left(project, source):
    result = fixed_in(project, source)
    assert result.source == source
    assert all("add it to its dependencies" in finding.reason for finding in result.findings)
    assert result.findings


def test_no_generic_base_on_38():
    assert "Generic[" in fix_source(CLASS, target_version="3.9").source
    result = fix_source(CLASS, target_version="3.8")
    assert result.source == CLASS
    assert "`__new__`" in result.findings[0].reason


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        ('requires-python = ">=3.11"', "\nfrom typing import ParamSpec"),
        ('requires-python = ">=3.9"', "\n    from typing_extensions import ParamSpec"),
        ('requires-python = ">=3.9"\n# dependencies = ["typing-extensions"]', AT_RUN_TIME[:-1]),
    ],
)
def test_a_script_speaks_for_itself(metadata, expected, newline):
    script = f"# /// script\n# {metadata}\n# ///\n{PLAIN}".replace("\n", newline)
    assert expected in fix_source(script).source


@pytest.mark.slow
@pytest.mark.newest_only
def test_the_cases_need_no_backport_and_gain_no_error(tmp_path):
    cases.copy_modules(tmp_path)
    (tmp_path / "pyproject.toml").write_text(OLD)
    clean = {path.name for path in cases.MODULES if cases.header(path, "expect") == "truthful"}
    cases.fix_modules(tmp_path)
    for path in cases.MODULES:
        before, after = path.read_text(), (tmp_path / path.name).read_text()
        if "\nfrom typing_extensions import ParamSpec" not in before:
            assert "\nfrom typing_extensions import ParamSpec" not in after
    assert clean.isdisjoint(mypy_errors(tmp_path))
    each = "import runpy, sys; [runpy.run_path(name) for name in sys.argv[1:]]"
    names = [p.name for p in cases.MODULES if "sys.exit" not in p.read_text()]
    assert run(tmp_path, sys.executable, "-c", each, *names).stderr.count("NameError") == 0
