"""The plugin, the baselines that releases wrote, and the commands that run mypy."""

import json
import re
import sys

import pytest

from released.shop import CART, TOOLS

pytestmark = pytest.mark.xdist_group("released-mypy")
BASELINE = "paramspec-baseline.txt"


@pytest.mark.parametrize("written", [BASELINE, "format-2.txt"], ids=["format 1", "format 2"])
def test_a_released_baseline_opens_whole(shop, written):
    shop.write(BASELINE, shop.read(written))
    entries = [json.loads(line) for line in shop.read(BASELINE).splitlines() if line[:1] == "{"]
    assert len(entries) > 5
    shop.run("mypy")
    shop.lint("baseline", "--check")
    # Only an entry that was read can tell that its decorator is gone.
    shop.write(CART, re.sub(r"(?m)^ *@(?!overload).*\n", "", shop.read(CART)))
    removed = re.findall(r"(?m)^.*\[decorator-removed\]$", shop.run("mypy", exits=1))
    for entry in entries:
        assert any(entry["function"] in error for error in removed), entry


@pytest.mark.newest_only
def test_error_codes_and_settings_of_the_plugin(shop):
    (shop.folder / BASELINE).rename(shop.folder / "moved.txt")
    settings = "[paramspec-lint]\nbaseline = moved.txt\nallow-decorators = shop.tools.vague\n"
    shop.write("mypy.ini", shop.read("mypy.ini") + settings)
    shop.replace(TOOLS, "R | None", "list[R]")
    shop.write(
        "shop/new.py",
        "from shop.tools import timed, vague\n"
        "@timed\ndef erased(x: int) -> int: return x\n"
        "@vague\ndef allowed(x: int) -> int: return x\n",
    )
    errors = re.findall(r"(?m)^(\S+:\d+): error: .*\[(\S+)\]$", shop.run("mypy", exits=1))
    assert sorted(errors) == [
        (f"{CART}:30", "decorator-changed-type"),
        ("shop/new.py:3", "decorator-erases-type"),
    ]


@pytest.mark.newest_only
def test_report(shop):
    flags = ["--format=json", "--top=9", "--fail-under=99%", "--config-file=mypy.ini"]
    report = json.loads(shop.lint("report", "shop", *flags, exits=1))
    assert report["decorated"] == report["kept"] + report["erased"]
    assert 0 < report["percent_kept"] < 99
    logged = next(each for each in report["decorators"] if each["name"] == "shop.tools.logged")
    place = {"origin": "project", "path": TOOLS, "line": 8}
    verdict = {"erases": 2, "regained_alone": 2, "fixable": "yes", "reason": None}
    assert logged.items() >= (place | verdict).items()
    assert logged["command"].startswith("paramspec-fix ")
    assert "\n|" in shop.lint("report", "--output-format=markdown", "--python", sys.executable)


@pytest.mark.slow
@pytest.mark.newest_only
def test_diff_and_baseline(shop):
    shop.git("add", "-A")
    shop.git("commit", "-qm", "state")
    shop.lint("diff", "HEAD")
    shop.lint("diff", "no-such-revision", exits=2)
    shop.replace(CART, "@vague\n", "")
    (change,) = json.loads(shop.lint("diff", "HEAD", "shop", "--output-format=json", exits=1))
    wanted = {"path": CART, "line": 18, "column": 1, "rule": "decorator-removed", "name": "weigh"}
    assert change.items() >= wanted.items()
    assert change.keys() >= {"message", "fixability", "reason", "suggestion", "notes"}
    for name, status in {"text": 1, "github": 1, "sarif": 1, "lintrunner": 0}.items():
        assert CART in shop.lint("diff", "HEAD", "--output-format", name, exits=status)
    shop.lint("baseline", "--check", exits=1)
    shop.lint("baseline", "shop", "--mypy=mypy", "--mypy-config=mypy.ini")
    shop.lint("baseline", "--check")
    shop.write(BASELINE, "damaged\n")
    shop.lint("baseline", exits=2)


@pytest.mark.slow
@pytest.mark.newest_only
def test_verify(shop):
    shop.write("shop/caller.py", "from shop.cart import price\n\nprice(1)\n")
    shop.fix("--verify")
    assert "def logged(fn):" in shop.read(TOOLS)
    shop.fix("--verify", "--ignore-revealed")
    assert "def logged(fn: " in shop.read(TOOLS)
    assert "# type: ignore[arg-type]" in shop.read("shop/caller.py")
