"""Errors are short, and their advice works."""

import re
import sys

import pytest

from paramspec_lint.plugin.shortening import shortened
from plugin.projects import BASELINE

FIX = "import sys; from paramspec_lint.cli.fix import main; sys.exit(main())"
LONG = "src/warehouse/billing/recurring_invoices.py"
PARAMETERS = ", ".join(f"option_{number}: dict[str, list[int]]" for number in range(40))
SERVICE = f"""\
from tools import optional as retry_on_transient_failure
from tools import plain as with_database_transaction

class SubscriptionService:
    @with_database_transaction
    def generate_monthly_statement(self, {PARAMETERS}) -> bytes: ...
    @retry_on_transient_failure
    def reconcile_open_payments(self, {PARAMETERS}) -> bytes: ...
"""


@pytest.mark.parametrize("daemon", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_following_the_advice_ends_each_error(project, daemon):
    def errors():
        return (project.dmypy("run") if daemon else project.mypy()).errors

    project.load("advice", "before")
    project.assert_as_expected(errors())
    # The decorators' module comes from the cache this time.
    project.write("app.py", project.read("app.py") + "\n")
    found = errors()
    project.assert_as_expected(found)
    assert sum("paramspec-fix" in message for *_, message in found) == 2
    assert not any("ParamSpec" in message for *_, message in found)
    project.load("advice", "after")
    project.run(sys.executable, "-c", FIX, "--only", "plain", "tools.py")
    project.write("unfound.pyi", "from tools import identity\nelsewhere = identity\n")
    allow = "[paramspec-lint]\nallow-decorators = commands.Untyped\n"
    project.write("mypy.ini", project.read("mypy.ini") + allow)
    project.stop_daemon()
    assert errors() == []


@pytest.mark.newest_only
def test_no_line_is_longer_than_160_columns(project):
    project.load("advice", "before")
    project.write(LONG, SERVICE)
    project.baseline(LONG)
    project.write(BASELINE, re.sub(r".*generate_monthly.*\n", "", project.read(BASELINE)))
    project.replace(LONG, "    @retry_on_transient_failure\n", "")
    run = project.mypy(LONG, "--disable-error-code=empty-body", "--disable-error-code=type-var")
    assert run.codes == ["decorator-erases-type", "decorator-removed"]
    assert max(len(line) for line in run.out.splitlines() if line.startswith(LONG)) <= 160
    (*_, erased), (*_, removed) = run.errors
    assert re.match(r".*transaction.*generate_monthly_statement.*; try paramspec-fix\n", erased)
    assert re.match(r".*optional.* removed .*reconcile_open_payments.*; undo", removed)
    assert "Before: (<...> -> bytes | None\nAfter:  (<...> -> bytes" in removed


def test_a_difference_in_the_middle_of_long_types_is_what_stays():
    was, now = f"({PARAMETERS}) -> int", f"({PARAMETERS.replace('_20: dict', '_20: set')}) -> int"
    short_was, short_now = shortened(was, now, 80)
    assert "option_20: dict[" in short_was
    assert "option_20: set[" in short_now
    assert max(len(short_was), len(short_now)) <= 80


def test_a_short_type_stays_whole_beside_a_long_one():
    was = "(...) -> ContextManager[list[Any]]"
    assert shortened(was, was.replace("...", PARAMETERS), 80)[0] == was


@pytest.mark.newest_only
def test_no_message_shows_a_type_that_never_existed(project):
    project.write_config()
    project.write("a.py", "class A:\n    @staticmethod\n    def f(n: int) -> int: return n\n")
    project.baseline()
    project.commit()
    project.write("a.py", "class A:\n    @classmethod\n    def f(cls, n: int) -> int: return n\n")
    now = 'to "classmethod (cls, n: int) -> int"'
    assert f'from "staticmethod (<parameters>) -> <result>" {now}' in project.mypy().out
    assert f'from "staticmethod (n: int) -> int" {now}' in project.lint("diff", "HEAD").out


def test_the_fix_is_advised_only_while_it_would_help(project):
    project.write_config()
    project.write("tools.py", "def logged(function):\n    return eval('function')\n")
    project.write("a.py", "import tools\n@tools.logged\ndef work(x: int) -> int: return x\n")
    [(*_, message)] = project.mypy().errors
    assert ("paramspec-fix" in message, "by hand" in message) == (False, True)
    project.replace("tools.py", "eval('function')", "function")
    [(*_, message)] = project.mypy().errors
    assert 'try "paramspec-fix"' in message
