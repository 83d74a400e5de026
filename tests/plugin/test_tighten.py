"""`paramspec-lint baseline --tighten`, and the baseline in git."""

import itertools
import subprocess

import pytest

from paramspec_lint.baseline.entries import Entry, Step
from paramspec_lint.baseline.file_format import dump, parse
from paramspec_lint.baseline.observations import Loss
from plugin.projects import BASELINE

TOOLS = """\
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar
P = ParamSpec("P")
R = TypeVar("R")
def whole(function): ...
def half(function): ...
def never(function): ...
"""
FIXED = TOOLS.replace("whole(function)", "whole(function: R) -> R").replace(
    "half(function)", "half(function: Callable[..., R]) -> Callable[..., R]"
)
APP = """\
from tools import half, never, whole
@whole
def price(item: str) -> int: return len(item)
@half
def tax(rate: float) -> float: return round(rate)
@never
def gone(order: bytes) -> bool: return order.isalpha()
@never
def stripped(count: int) -> str: return hex(count)
"""
NEW = """\
@never
def erased(names: list[str]) -> None: names.sort()
@never
def unannotated(x): ...
class Cart:
    @property
    def size(self) -> int: return 1
"""
LICENCE = "# Copyright the authors\n#\n# SPDX-License-Identifier: MIT\n\n"


@pytest.fixture
def app(project):
    project.write_config()
    project.write("tools.py", TOOLS)
    project.write("app.py", APP)
    project.baseline()
    return project


def names(run):
    return [(code, message.split('"')[3]) for *_, code, message in run.errors]


@pytest.mark.parametrize("daemon", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_it_locks_gains_in_and_accepts_no_error(app, daemon):
    def check():
        return app.dmypy("run") if daemon else app.mypy()

    app.write("tools.py", FIXED)
    app.replace("app.py", "@never\ndef gone(order: bytes) -> bool: return order.isalpha()\n", "")
    app.replace("app.py", "@never\ndef stripped", "def stripped")
    app.write("app.py", app.read("app.py") + NEW)
    still_wrong = [("decorator-removed", "stripped"), ("decorator-erases-type", "erased")]
    assert names(check()) == still_wrong
    run = app.tighten()
    assert (run.status, run.out.count("not accepted")) == (1, 2)
    assert [name for _, name in app.entries()] == ["Cart.size", "stripped", "tax"]
    assert names(check()) == still_wrong
    app.write("tools.py", TOOLS)
    lost = [("decorator-erases-type", "price"), ("decorator-erases-type", "tax")]
    assert names(check()) == lost + still_wrong
    before = app.snapshot()
    assert (app.tighten().status, app.snapshot()) == (0, before)


@pytest.mark.slow
@pytest.mark.newest_only
def test_edits_and_sorting_leave_the_file_alone_and_a_rewrite_keeps_comments(app):
    app.write(BASELINE, "\n".join(sorted(app.read(BASELINE).splitlines(), reverse=True)))
    app.replace("app.py", "return len(item)", "return len(item.strip()) + 1")
    app.replace("app.py", "rate: float", "rate: float, digits: int = 2")
    before = app.snapshot()
    assert (app.tighten().status, app.snapshot()) == (0, before)
    entry = '{"file": "app.py", "function": "%s"'
    app.replace(BASELINE, entry % "price", "# Ask billing first.\n" + entry % "price")
    app.write(BASELINE, LICENCE + app.read(BASELINE))
    app.replace("app.py", "def price", "def cost")
    assert app.tighten("--check").status == 1
    assert app.tighten().status == 1
    assert app.read(BASELINE).startswith(LICENCE.strip())
    assert "# Ask billing first.\n" + entry % "cost" in app.read(BASELINE)
    (app.folder / BASELINE).unlink()
    missing = app.tighten()
    assert (missing.status, "run `paramspec-lint baseline`" in missing.err) == (2, True)


@pytest.mark.newest_only
@pytest.mark.parametrize("style", [pytest.param("merge", marks=pytest.mark.slow), "diff3"])
def test_it_resolves_a_real_conflict(app, style):
    app.commit()
    app.git("checkout", "-qb", "theirs")
    app.replace("app.py", "@half\ndef tax", "def tax")
    app.write("app.py", app.read("app.py") + NEW.partition("class")[0])
    app.baseline()
    app.commit()
    app.git("checkout", "-q", "-")
    app.replace("app.py", "def price", "def total")
    app.baseline()
    app.commit()
    merge = ("git", "-c", f"merge.conflictStyle={style}", "-c", "user.name=T", "-c", "user.email=t")
    assert f"conflict in {BASELINE}" in app.run(*merge, "merge", "theirs").out
    source = APP.replace("@half\n", "").replace("def price", "def total")
    smuggled = "@never\ndef smuggled(z: complex) -> float: return z.imag\n"
    app.write("app.py", source + NEW.partition("class")[0] + smuggled)
    assert ("|||||||" in app.read(BASELINE)) == (style == "diff3")
    assert "baseline --tighten" in app.mypy().err
    assert app.tighten().status == 1
    expected = ["erased", "gone", "stripped", "total", "unannotated"]
    assert [name for _, name in app.entries()] == expected
    assert names(app.mypy()) == [("decorator-erases-type", "smuggled")]


def entries(file, *functions):
    return {Entry(file, name, "", (Step("d", True, Loss.BOTH),), "Any") for name in functions}


def changes_of(file):
    """What a branch can do to one module, as the entries that it drops and adds."""
    first, last = entries(file, "b"), entries(file, "y")
    return [
        (first, entries(file, "a")),
        (last, entries(file, "z")),
        (first | last, set()),
        (first | last, entries(f"new_{file}", "b", "y")),
        (set(), entries(f"{file}i", "f")),
    ]


@pytest.mark.newest_only
def test_git_merges_changes_of_different_modules(tmp_path):
    files = ["a.py", "b.py", "c.py"]
    base = {entry for file in files for entry in entries(file, "b", "y")}
    for one, other in itertools.pairwise(files):
        for ours, theirs in itertools.product(changes_of(one), changes_of(other)):
            versions = {"ours": ours, "base": (set(), set()), "theirs": theirs}
            for name, (dropped, added) in versions.items():
                (tmp_path / name).write_bytes(dump(base - dropped | added))
            merged = subprocess.run(
                ["git", "merge-file", "-p", *versions], cwd=tmp_path, capture_output=True
            )
            assert merged.returncode == 0, (ours, theirs)
            wanted = base - ours[0] - theirs[0] | ours[1] | theirs[1]
            assert set(parse(merged.stdout, "merged").sides[0]) == wanted
