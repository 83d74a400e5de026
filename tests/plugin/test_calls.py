"""Decorators that are applied by a call, and those in `ignore-decorators`."""

import json
import re

import pytest

from plugin.projects import BASELINE, ERASING, FIXTURES

ERASED = ["Lamp.toggle", "by_keyword", "delegated", "insistent", "shout", "stacked"]
RECORDED = sorted([*ERASED, "Lamp.light", "cached", "maybe", "test_patched_below"])


def blamed(run):
    return sorted((message.split('"')[3], code) for *_, code, message in run.errors)


@pytest.mark.parametrize("daemon", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_the_three_errors(project, daemon):
    def check():
        return blamed(project.dmypy("run") if daemon else project.mypy())

    project.load("calls")
    assert check() == [(name, "decorator-erases-type") for name in ERASED]
    project.baseline()
    assert [name for _, name in project.entries()] == RECORDED
    project.replace("app.py", "by_keyword =", "renamed =")
    project.replace("app.py", 'retired("use announce", announce)', "announce")
    project.replace("app.py", "    toggle = timed(switch)", "    @timed\n    def toggle(self): ...")
    project.replace("tools.py", "R | None", "list[R]")
    project.replace("tools.py", "return main()", "return lambda *args: main(*args)")
    assert check() == [
        ("maybe", "decorator-changed-type"),
        ("result", "decorator-erases-type"),
        ("shout", "decorator-removed"),
        ("test_patched_below", "decorator-changed-type"),
    ]


def test_an_old_baseline_raises_no_error_and_the_next_update_records_them(project):
    project.load("calls")
    project.write(BASELINE, (FIXTURES / "calls" / "format-2.baseline").read_bytes())
    assert project.mypy().errors == []
    assert project.lint("baseline", "--check").status == 0
    project.write("app.py", re.sub(r"@mock.*\n", "", project.read("app.py")))
    assert project.mypy().errors == []
    assert project.tighten().status == 1
    assert [name for _, name in project.entries()] == RECORDED
    project.write("app.py", project.read("app.py") + "late = timed(announce)\n")
    assert blamed(project.mypy()) == [("late", "decorator-erases-type")]


@pytest.mark.newest_only
def test_report_and_diff(project):
    project.load("calls")
    project.write("caller.py", "from app import shout\n\nshout(1)\n")
    project.commit()
    report = json.loads(project.lint("report", "--format=json").out)
    assert (report["decorated"], report["kept"]) == (10, 2)
    assert {row["name"]: row["erases"] for row in report["decorators"]} == {
        **{"tools.timed": 2, "tools.retired": 2, "tools.retry": 1, "tools.counted": 1},
        **{"functools.lru_cache": 1, "functools.partialmethod": 1},
    }
    project.replace("app.py", 'retired("use announce", announce)', "announce")
    run = project.lint("diff", "HEAD")
    assert run.status == 1
    assert re.search(r'removed from "shout".*\n +caller.py:3: ', run.out)


@pytest.mark.newest_only
def test_an_ignored_decorator_is_not_recorded_reported_counted_or_restored(project):
    source = ERASING.replace("...", "return function", 1) + "reveal_type(work)\n"
    project.write("a.py", source)
    project.write_config()
    project.baseline()
    project.write_config("[paramspec-lint]\nignore-decorators = erase\nrestore-types = true\n")
    run = project.mypy()
    assert (run.errors, 'Revealed type is "Any"' in run.out) == ([], True)
    assert project.lint("report").out == "No decorated functions.\n"
    project.replace("a.py", "@erase\n", "")
    assert project.mypy().errors == []
    project.write("a.py", source)
    project.baseline()
    assert project.entries() == []


@pytest.mark.parametrize("daemon", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_restored_calls(project, daemon):
    def rejected():
        run = project.dmypy("run") if daemon else project.mypy()
        assert blamed(run) == []
        lines = project.read("caller.py").splitlines()
        numbers = dict.fromkeys(re.findall(r"caller.py:(\d+): error", run.out))
        return [lines[int(number) - 1] for number in numbers]

    right = ["shout('a')", "by_keyword(text='a')", "stacked('a')", "insistent('a')", "cached('a')"]
    right += ["Lamp().toggle(True)", "Lamp().light()", "Lamp().light(fade=2)", "result(1)"]
    wrong = ["shout(1)", "by_keyword()", "stacked(1)", "insistent(1)", "cached(1)"]
    wrong += ["Lamp().toggle('a')", "Lamp().light('slow')", "Lamp().light(on=False)"]
    project.load("calls")
    project.write_config("[paramspec-lint]\nrestore-types = true\n")
    project.write("caller.py", "\n".join(["from app import *", *right, *wrong, ""]))
    assert rejected() == wrong
    project.replace("tools.py", "print(note)", "kwargs.setdefault('text', note)")
    assert rejected() == [each for each in [right[0], *wrong] if each != "by_keyword()"]
