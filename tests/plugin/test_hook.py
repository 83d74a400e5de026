"""The baseline's hook is quiet and quick, and loses nothing."""

import json
import shutil

import pytest

from plugin.projects import BASELINE, ERASING

CART = """\
from a import erase
class Cart:
    @erase
    def clear(self) -> None:
        self.items = []
    @property
    def size(self) -> int:
        return 1
"""
BOOKKEEPING = """\
    @property
    def size(self) -> float:
        return len(self.other) / 2
    @classmethod
    def empty(cls) -> "Cart": return cls()
    @staticmethod
    def limit() -> int: return 9
@erase
def unannotated(x): ...
"""
COUNTING_PLUGIN = """\
from mypy.plugin import Plugin
class Counting(Plugin):
    def get_function_hook(self, fullname):
        if fullname == "a.checked":
            print("checked", file=open("../log", "a"))
        return lambda ctx: ctx.default_return_type
def plugin(version):
    print("started", file=open("../log", "a"))
    return Counting
"""
NEEDS_A_PACKAGE = """\
from typing import Any, Callable, ParamSpec
import frames
P = ParamSpec("P")
def result(fn: Callable[P, Any]) -> Callable[P, Any]: return fn
def whole(fn): ...
@result
def dropped(x: int) -> frames.Frame: ...
@frames.listed
def weakened(x: int) -> int: ...
@whole
def mended(x: frames.Frame) -> int: ...
"""
FRAMES = """\
from typing import Callable, ParamSpec, TypeVar
P, R = ParamSpec("P"), TypeVar("R")
class Frame: ...
def listed(fn: Callable[..., int]) -> Callable[..., list[int]]: ...
"""


@pytest.fixture
def shop(project):
    project.write_config()
    project.write("a.py", ERASING)
    project.write("web/cart.py", CART)
    project.baseline()
    return project


def test_bookkeeping_waits_until_the_file_is_written_anyway(shop):
    shop.write("web/cart.py", CART.partition("    @property")[0] + BOOKKEEPING)
    shop.write("a.py", ERASING.partition("@")[0])
    before = shop.snapshot()
    assert (shop.tighten().status, shop.snapshot()) == (0, before)
    assert shop.lint("baseline", "--check").status == 0
    assert shop.mypy().errors == []
    shop.write("a.py", "from typing import TypeVar\nT = TypeVar('T')\ndef erase(f: T) -> T: ...\n")
    assert shop.lint("baseline", "--check").status == 1
    run = shop.tighten()
    assert (run.status, "That was to lock in a gain." in run.out) == (1, True)
    assert [name for _, name in shop.entries()] == ["Cart.empty", "Cart.limit", "Cart.size"]


@pytest.mark.newest_only
def test_an_entry_keeps_its_guard_through_a_rewrite_and_a_rename(shop):
    shop.replace("web/cart.py", "self.items = []", "self.session.flush(force=True)")
    assert shop.tighten().status == 1
    shop.replace("web/cart.py", "def clear", "def reset")
    assert shop.mypy().errors == []


@pytest.mark.newest_only
def test_a_method_is_renamed_and_edited_along_with_its_class(shop):
    shop.replace("web/cart.py", "Cart", "Basket")
    shop.replace("web/cart.py", "clear(self) -> None:", "reset(self) -> None:\n        log(level)")
    assert shop.mypy().errors == []


@pytest.mark.newest_only
def test_a_stranger_is_no_rename(shop):
    shop.commit()
    shop.replace("web/cart.py", "    @erase\n    def clear(self) -> None:\n", "    def f(self):\n")
    mailer = (
        "class Mailer:\n    @erase\n    def send_all(self) -> None:\n        self.items.pop()\n"
    )
    shop.write("web/cart.py", shop.read("web/cart.py").replace("items = []", "n = 0") + mailer)
    assert shop.mypy().codes == ["decorator-erases-type"]
    assert shop.lint("diff", "HEAD").status == 1
    assert 'not accepted: Decorator "a.erase"' in shop.tighten().out
    assert "send_all" not in shop.read(BASELINE)


def test_mypy_starts_only_after_a_change_and_checks_only_that(project, monkeypatch):
    def log_of_a_run():
        project.write("../log", "")
        run = project.tighten()
        return run.status, project.read("../log").split()

    monkeypatch.delenv("PARAMSPEC_LINT_MYPY_CACHE")
    project.write("mypy.ini", "[mypy]\nplugins = counting.py\nfiles = a.py, b.py\n")
    project.write("counting.py", COUNTING_PLUGIN)
    project.write("a.py", ERASING + "def checked() -> None: ...\nchecked()\n")
    project.write("b.py", "import a\n@a.erase\ndef rest(hours: int) -> None: ...\n")
    project.commit()
    project.baseline()
    assert "paramspec_cache" not in project.git("status", "--short")
    assert log_of_a_run() == (0, ["started"])
    project.write("CHANGELOG.md", "News\n")
    assert log_of_a_run() == (0, [])
    project.replace("b.py", "rest", "idle")
    assert log_of_a_run() == (1, ["started"])
    assert log_of_a_run() == (0, [])
    project.write("mypy.ini", project.read("mypy.ini") + "# A setting\n")
    assert log_of_a_run() == (0, ["started"])
    for path in (project.folder / ".paramspec_cache").rglob("*"):
        if path.is_file() and path.name != ".gitignore":
            path.write_bytes(path.read_bytes()[:100] + b"damage" * 999)
    assert log_of_a_run()[0] == 0
    assert project.entries() == [("a.py", "work"), ("b.py", "idle")]


def test_a_cached_report_is_that_of_a_cold_one(shop, tmp_path):
    def report(**variables):
        return json.loads(shop.lint("report", "--format=json", **variables).out)

    assert report()["decorators"][0]["line"] == 1
    shop.write("a.py", f"\n\n{ERASING}")
    shop.write("b.py", "from a import erase\n@erase\ndef more(x: int) -> int: ...\n")
    report()
    shop.replace("a.py", "(function): ...", "(function): return function")
    shop.replace("b.py", "more", "less")
    cached = report()
    assert cached == report(PARAMSPEC_LINT_MYPY_CACHE=str(tmp_path / "cold"))
    assert (cached["restorable"], cached["decorators"][0]["line"]) == (3, 3)


@pytest.mark.newest_only
def test_files_that_are_not_checked_out_keep_their_entries(shop, tmp_path):
    shop.write("vendor/lib.py", ERASING)
    shop.baseline()
    shop.git("init", "-q", cwd="vendor")
    shop.git("add", "-A", cwd="vendor")
    shop.git("commit", "-qm", "A state", cwd="vendor")
    shop.commit()
    entries = shop.entries()
    shutil.rmtree(shop.folder / "vendor")
    (shop.folder / "vendor").mkdir()
    shop.git("sparse-checkout", "set", "--no-cone", "/*", "!/web/")
    assert not (shop.folder / "web").exists()
    shop.replace("a.py", "def work", "def toil")
    assert shop.tighten().status == 1
    assert shop.entries() == [("a.py", "toil"), *entries[1:]]
    shop.baseline()
    assert len(shop.entries()) == len(entries) == 4


def test_entries_that_rest_on_a_missing_package_stay_as_they_are(project):
    def lines():
        return [line for line in project.read(BASELINE).splitlines() if line.startswith("{")]

    project.write_config()
    project.write("../site/frames/__init__.py", FRAMES)
    project.write("../site/frames/py.typed", "")
    project.write("a.py", NEEDS_A_PACKAGE)
    project.baseline(PYTHONPATH="../site")
    dropped, _, weakened = lines()
    project.replace("a.py", "whole(fn)", "whole(fn: T) -> T")
    project.replace("a.py", "P = ", "from typing import TypeVar\nT = TypeVar('T')\nP = ")
    assert project.tighten().status == 1
    assert lines() == [dropped, weakened]
    assert project.mypy(PYTHONPATH="../site").errors == []


@pytest.mark.parametrize("order", [1, pytest.param(-1, marks=pytest.mark.slow)])
def test_beside_a_plugin_that_answers_for_every_name(project, order):
    plugins = ["counting.py", "paramspec_lint.mypy_plugin"][::order]
    project.write("mypy.ini", f"[mypy]\nfiles = a.py\nplugins = {', '.join(plugins)}\n")
    project.write("counting.py", COUNTING_PLUGIN)
    project.write("a.py", ERASING)
    assert project.mypy().codes == ["decorator-erases-type"]
    project.baseline()
    assert project.entries() == [("a.py", "work")]


@pytest.mark.newest_only
def test_markers_that_go_unanswered_stop_the_command(project):
    stubborn = COUNTING_PLUGIN.replace("(Plugin):", "(Plugin):\n    def __setattr__(s, n, v): pass")
    project.write("mypy.ini", "[mypy]\nfiles = a.py\nplugins = stubborn.py\n")
    project.write("stubborn.py", stubborn)
    project.write("a.py", ERASING)
    run = project.lint("baseline")
    assert (run.status, "decorators were not checked" in run.err) == (2, True)
    assert not (project.folder / BASELINE).exists()
