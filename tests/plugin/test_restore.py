"""`restore-types`: the cases in fixtures/restore, the caches, the baseline and the report.

In a case, every call outside `wrong` runs, and each `# type: ignore` marks one that mypy must
come to reject.
"""

import json
import shutil
import sys

import pytest

from plugin.projects import FIXTURES, needs_workers

CASES = FIXTURES.parent / "restore"
ON = "[paramspec-lint]\nrestore-types = true\n"
FLAGS = ("--warn-unused-ignores", "--check-untyped-defs", "--ignore-missing-imports")
TAKING = """\
def handled(function):
    def wrapper(*args, **kwargs):
        kwargs.pop("timeout", None)
        return function(*args, **kwargs)

    return wrapper
"""
VIEWS = """\
from tools import handled

@handled
def page(number: int) -> str:
    return ""
"""
MAIN = """\
from views import page

page(1, timeout=1)
page(1, retries=1)
"""
INNER = """\
from tools import handled

def outer() -> None:
    @handled
    def page(number: int) -> None: ...

    page(1, timeout=1)
    page(1, retries=1)
"""
AT_FIRST = ["inner.py:8", "main.py:4"]
AFTER_THE_EDIT = ["inner.py:7", "main.py:3"]


def places(run):
    """Of mypy's own errors."""
    assert run.status < 2 and "internal error" not in run.err, run.out + run.err
    lines = (
        line for line in run.out.splitlines() if ": error: " in line and "[decorator-" not in line
    )
    return sorted(line.partition(": error: ")[0] for line in lines)


@pytest.fixture
def shop(project):
    project.write_config(ON)
    for name, text in {"tools": TAKING, "views": VIEWS, "main": MAIN, "inner": INNER}.items():
        project.write(f"{name}.py", text)
    return project


@pytest.fixture(
    params=["cache", "daemon", pytest.param("workers", marks=[needs_workers, pytest.mark.slow])]
)
def check(request, shop):
    """Runs mypy in one of the ways in which it keeps what it found before."""
    if request.param == "daemon":
        assert shop.dmypy("start", "--", *FLAGS).status == 0
        return lambda: places(shop.dmypy("check", "."))
    workers = ["-n", "2", "--local-partial-types"] if request.param == "workers" else []
    return lambda: places(shop.mypy(*FLAGS, *workers))


def test_the_cases_run_and_hold(project):
    names = sorted(path.name for path in CASES.glob("*.py"))
    for name in names:
        project.write(name, (CASES / name).read_text())
    imports = "; ".join(f"import {name.removesuffix('.py')}" for name in names)
    ran = project.run(sys.executable, "-B", "-c", imports)
    assert ran.status == 0, ran.err
    project.write_config()
    rejected = {place.partition(":")[0] for place in places(project.mypy(*FLAGS))}
    assert rejected == {n for n in names if project.read(n).startswith("# expect: fixed")}
    project.write_config(ON)
    assert places(project.mypy(*FLAGS)) == []
    # The types come back from the cache as they went in.
    for name in names:
        _, _, calls = project.read(name).partition("def wrong() -> None:\n")
        user = f"from {name.removesuffix('.py')} import *\nasync def user() -> None:\n{calls}"
        project.write(f"user_{name}", f"{user}    pass\n")
    assert places(project.mypy(*FLAGS)) == []


@pytest.mark.parametrize("case", sorted(path.parent.name for path in CASES.glob("*/main.py")))
def test_a_case_with_installed_packages_holds(project, case, monkeypatch):
    shutil.copytree(CASES / case, project.folder, dirs_exist_ok=True)
    installed = shutil.move(project.folder / "installed", project.folder.parent / "site-packages")
    monkeypatch.setenv("PYTHONPATH", str(installed))
    project.write_config(ON)
    assert project.run(sys.executable, "-B", "main.py").status == 0
    assert places(project.mypy(*FLAGS)) == []


def test_an_edit_to_a_body_and_a_change_of_the_setting_are_seen(shop, check):
    assert check() == AT_FIRST
    shop.replace("tools.py", "timeout", "retries")
    assert check() == AFTER_THE_EDIT
    shop.write("other.py", TAKING)
    shop.replace("views.py", "from tools", "from other")
    shop.write("tools.py", TAKING.replace("function", "target"))
    assert check() == AT_FIRST
    shop.write_config()
    assert check() == []
    shop.write_config(ON)
    assert check() == AT_FIRST


@pytest.mark.slow
def test_an_upgrade_of_an_installed_package_is_seen(shop, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(shop.folder.parent / "site-packages"))
    (shop.folder / "tools.py").unlink()
    (shop.folder.parent / "site-packages").mkdir()
    assert shop.dmypy("start", "--", *FLAGS).status == 0

    def both():
        cached, daemon = places(shop.mypy(*FLAGS)), places(shop.dmypy("check", "."))
        assert cached == daemon
        return cached

    assert both() == []
    shop.write("../site-packages/tools/__init__.py", "from tools.old import handled\n")
    shop.write("../site-packages/tools/old.py", TAKING)
    assert both() == AT_FIRST
    shop.replace("../site-packages/tools/old.py", "timeout", "retries")
    assert both() == AFTER_THE_EDIT


def test_what_is_lost_below_a_restored_decorator_is_still_an_erasure(shop):
    parsing = TAKING.replace("handled", "parsed").replace("(*args, **kwargs)\n", "(int(args[0]))\n")
    shop.write("tools.py", TAKING + parsing)
    shop.replace("views.py", "import handled", "import handled, parsed")
    shop.replace("views.py", "@handled", "@handled\n@parsed")
    shop.write("main.py", "from views import page\nreveal_type(page)\n")
    run = shop.mypy()
    assert '"def (*Any, **Any) -> str"' in run.out.replace("builtins.", "")
    ((path, _, code, message),) = run.errors
    assert (path, code) == ("views.py", "decorator-erases-type") and "parsed" in message


@pytest.mark.newest_only
def test_a_script_needs_no_name_that_could_be_imported(project):
    project.write_config(ON)
    project.write("my-script.py", TAKING + VIEWS.partition("\n")[2] + MAIN.partition("\n")[2])
    assert places(project.mypy("my-script.py")) == ["my-script.py:13"]


def test_a_rejected_call_says_which_decorators_the_signature_was_restored_from(shop):
    method = "class Book:\n    @tools.handled\n    @handled\n    def read(self) -> None: ...\n"
    shop.write("views.py", f"import tools\n{VIEWS}{method}")
    shop.mypy(*FLAGS)  # The next run takes `views` from the cache.
    shop.write("main.py", "from views import Book, page\npage('1')\nBook().read(1)\n")
    said = shop.mypy(*FLAGS, "--warn-unreachable").out
    assert 'main.py:2: error: Argument 1 to "page (restored from @handled)" has' in said
    assert '"read" of "Book (restored from @handled, @tools.handled)"' in said
    assert 'inner.py:8: error: Unexpected keyword argument "retries" for "page (restored' in said
    assert "unreachable" not in said


def test_an_edit_that_changes_no_fact_rechecks_no_user(shop):
    shop.replace("inner.py", "retries", "timeout")  # Older mypy caches no module with an error.
    shop.mypy(*FLAGS)
    shop.replace("tools.py", "    return wrapper", "    print()\n    return wrapper")
    log = shop.mypy(*FLAGS, "-v").err
    assert "Metadata fresh for views" in log and "Metadata fresh for inner" in log


@pytest.mark.newest_only
def test_a_damaged_cache_counts_as_empty(shop, tmp_path):
    assert places(shop.mypy(*FLAGS)) == AT_FIRST
    records = list((tmp_path / "cache" / "paramspec-lint").glob("[0-9a-f]*"))
    assert len(records) == 4
    for record in records:
        record.write_bytes(record.read_bytes()[:-40] + bytes(40))
    shop.replace("tools.py", "timeout", "retries")
    assert places(shop.mypy(*FLAGS)) == AFTER_THE_EDIT


def test_a_shadow_file_is_read_in_place_of_the_saved_one(shop):
    shop.write("../buffer.py", TAKING.replace("timeout", "retries"))
    assert places(shop.mypy(*FLAGS, "--shadow-file", "tools.py", "../buffer.py")) == AFTER_THE_EDIT
    assert places(shop.mypy(*FLAGS)) == AT_FIRST


def test_the_setting_is_read_from_pyproject_and_needs_no_libcst(shop):
    (shop.folder / "mypy.ini").unlink()
    config = '[tool.mypy]\nplugins = ["paramspec_lint.mypy_plugin"]\n[tool.paramspec-lint]\n'
    shop.write("pyproject.toml", config + "restore-types = true\n")
    flags = "--disallow-untyped-decorators", "--cache-dir=new"
    run = shop.mypy(".", *flags, PYTHONPROFILEIMPORTTIME="1")
    assert (shop.folder / "new" / ".gitignore").exists()
    assert places(run) == AT_FIRST
    assert "restoring.memory" in run.err and "libcst" not in run.err
    shop.write("pyproject.toml", config + 'restore-types = "sometimes"\n')
    run = shop.mypy(".")
    assert "pyproject.toml: `restore-types` must be true or false" in run.out + run.err


@pytest.mark.slow
@pytest.mark.newest_only
def test_turning_it_on_is_no_regression_and_the_report_foretells_it(project):
    for name in ("kinds_of_decorator.py", "kinds_of_function.py", "keywords_filtered.py"):
        project.write(name, (CASES / name).read_text())
    project.write_config()
    project.baseline()
    before = json.loads(project.lint("report", "--format=json").out)
    assert f"would bring back {before['restorable']} more" in project.lint("report").out
    project.write_config(ON)
    assert project.mypy().errors == []
    after = json.loads(project.lint("report", "--format=json").out)
    assert after["kept"] == before["kept"] + before["restorable"] > before["kept"]
    assert after["restorable"] == 0
    accepted = project.entries()
    project.tighten()
    assert set(project.entries()) < set(accepted)
    assert project.mypy().errors == []


@pytest.mark.slow
@pytest.mark.newest_only
def test_a_body_that_stops_proving_the_type_is_a_regression(shop):
    shop.baseline()
    assert shop.mypy().errors == []
    shop.commit()
    shop.replace("tools.py", "function(*args,", "function(*map(int, args),")
    assert shop.mypy().codes == ["decorator-erases-type"] * 2
    compared = shop.lint("diff", "HEAD")
    assert compared.status == 1 and "page" in compared.out


LINKS = {
    "ends.py": "class Kiln:\n    def __init__(self, heat: int = 0) -> None: ...\n",
    "others.py": "class Oven:\n    def __init__(self, steam: int = 0) -> None: ...\n",
    "middle.py": """\
import ends, others

class Logged(ends.Kiln):
    def __init__(self, **kwargs) -> None:
        super().__init__(**kwargs)
""",
    "front.py": """\
from middle import Logged

def fire(**kwargs) -> None:
    Logged(**kwargs)
""",
    "main.py": """\
from front import fire

def heated() -> None:
    fire(heat=1)
    fire(steam=1)
    fire(glaze=1)
""",
}


def test_an_edit_to_any_link_of_a_chain_is_seen(shop, check):
    (shop.folder / "inner.py").unlink()
    for name, text in LINKS.items():
        shop.write(name, text)
    assert check() == ["main.py:5", "main.py:6"]
    shop.replace("ends.py", "heat", "glaze")
    assert check() == ["main.py:4", "main.py:5"]
    shop.replace("middle.py", "ends.Kiln", "others.Oven")
    assert check() == ["main.py:4", "main.py:6"]
    shop.replace("others.py", "steam", "heat")
    assert check() == ["main.py:5", "main.py:6"]
    shop.replace("middle.py", "super()", "kwargs.pop('steam', 0); super()")
    assert check() == ["main.py:6"]


@pytest.mark.newest_only
def test_the_report_counts_the_functions_that_pass_their_arguments_on(project):
    project.write_config()
    for name, text in LINKS.items():
        project.write(name, text)
    project.write("loose.py", "def run(name, *args):\n    globals()[name](*args)\n")
    said = "3 functions pass untyped arguments on, and `restore-types` brings back the parameters"
    assert f"{said} of 2." in project.lint("report").out


@pytest.mark.newest_only
def test_a_standard_cache_that_is_restored_does_not_count_as_removed(project):
    project.write_config()
    project.write("tools.py", TAKING)
    cached = VIEWS.replace("@handled", "@handled\n@functools.cache")
    project.write("views.py", f"import functools\n{cached}")
    project.write("plain.py", "import functools\n@functools.cache\ndef size(n: int) -> None: ...\n")
    project.baseline()
    project.write_config(ON)
    assert "not accepted" not in project.tighten().out
    assert project.lint("baseline", "--check").status == 0
    assert project.mypy().errors == []
