"""`paramspec-fix`, `check` and `explain`: flags, exit codes, settings and output formats."""

import json
import re

import pytest

from released.shop import TOOLS

pytestmark = pytest.mark.newest_only

LOSES = "decorator-loses-types"
CHECK_RULES = {LOSES, "helper-loses-types", "false-paramspec", "unused-ignore"}
PLUGIN_CODES = {"decorator-erases-type", "decorator-removed", "decorator-changed-type"}
SOURCE_FLAGS = (
    "--stdin-filename --exclude --force-exclude --select --ignore --unsafe-fixes "
    "--no-unsafe-fixes --target-version --line-length --wrapper-annotations -j --jobs --no-cache "
    "--timing -q --quiet"
)
MYPY_FLAGS = "--mypy --python --mypy-config --config-file"
FLAGS = {
    "paramspec-fix": "--version --check --diff --only --verify --ignore-revealed "
    f"{SOURCE_FLAGS} {MYPY_FLAGS}",
    "paramspec-lint": "--version check explain report baseline diff",
    "paramspec-lint check": f"--output-format --add-ignores {SOURCE_FLAGS}",
    "paramspec-lint report": f"--output-format --format --top --fail-under {MYPY_FLAGS}",
    "paramspec-lint baseline": f"--check {MYPY_FLAGS}",
    "paramspec-lint diff": f"--output-format {MYPY_FLAGS}",
}
OTHER_RULES = """\
from typing import Callable, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

def run(fn, *args, **kwargs):
    return fn(*args, **kwargs)

def timed(fn: Callable[P, R]) -> Callable[P, R]:
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        kwargs.pop("timeout", None)
        return fn(*args, **kwargs)
    return wrapper

def plain() -> None:  # paramspec: ignore[decorator-loses-types]
    pass
"""


@pytest.mark.parametrize("command", FLAGS)
def test_every_flag_is_offered(shop, command):
    offered = re.findall(r"[\w-]+", shop.run(*command.split(), "--help"))
    assert set(FLAGS[command].split()) <= set(offered)


def test_versions(shop):
    for command in ("paramspec-fix", "paramspec-lint"):
        assert re.fullmatch(rf"{command} \d+\.\d+\S*\n", shop.run(command, "--version"))


def test_exit_codes(shop):
    original = shop.read(TOOLS)
    shop.fix("--check", exits=1)
    patch = shop.fix("--diff")
    assert shop.read(TOOLS) == original
    shop.git("apply", stdin=patch)
    shop.fix("--check")
    shop.lint("check", exits=1)
    shop.lint("check", "--add-ignores")
    assert f"# paramspec: ignore[{LOSES}]" in shop.read(TOOLS)
    shop.lint("check")
    shop.write("broken.py", "def (")
    for command in (["paramspec-fix"], ["paramspec-lint", "check"]):
        for word in ("broken.py", "missing.py", "--no-such-flag"):
            shop.run(*command, word, exits=2)


def test_flags_of_a_fix(shop):
    shop.write("list.txt", f"{TOOLS}\n")
    running = ["-j", "1", "--jobs=2", "--no-cache", "--timing", "-q", "--quiet"]
    spelling = ["--target-version=py38", "--line-length=40", "--wrapper-annotations=any"]
    assert shop.fix("@list.txt", "--only", "logged", "--unsafe-fixes", *running, *spelling) == ""
    fixed = shop.read(TOOLS)
    assert "def logged(\n" in fixed
    assert "*args: Any" in fixed
    assert "def timed(fn):" in fixed
    assert not (shop.folder / ".paramspec_cache").exists()


def test_standard_input(shop):
    source = shop.read(TOOLS)
    assert "def logged(fn: " in shop.fix("-", stdin=source)
    found = shop.findings("--stdin-filename", "shop/new.py", stdin=source)
    assert {finding["path"] for finding in found} == {"shop/new.py"}


def test_rules(shop):
    shop.write("other.py", OTHER_RULES)
    assert {finding["rule"] for finding in shop.findings()} >= CHECK_RULES
    found = shop.findings("--select=ALL", "--ignore", LOSES, "--exclude=shop")
    assert {finding["rule"] for finding in found} >= CHECK_RULES - {LOSES}
    assert shop.findings("--exclude=shop", "--force-exclude", TOOLS, exits=0) == []
    assert set(shop.lint("explain").split()) >= CHECK_RULES | PLUGIN_CODES
    assert LOSES in shop.lint("explain", LOSES)
    shop.lint("explain", "no-such-rule", exits=2)


def test_settings(shop):
    settings = """\
[tool.paramspec-lint]
exclude = ["excluded.py"]
force-exclude = true
select = ["decorator-loses-types", "helper-loses-types", "unused-ignore"]
ignore = ["unused-ignore"]
per-file-ignores = {"other.py" = ["helper-loses-types"]}
unsafe-fixes = true
target-version = "3.9"
line-length = 40
wrapper-annotations = "quoted"
allow-decorators = ["click.*"]
baseline = "paramspec-baseline.txt"
"""
    shop.write("pyproject.toml", settings)
    shop.write("other.py", OTHER_RULES)
    shop.write("excluded.py", shop.read(TOOLS))
    shop.write("bare.py", shop.read(TOOLS).split("\n\n\n", 1)[1].split("def vague")[0])
    assert shop.findings("other.py", "excluded.py", exits=0) == []
    shop.fix("bare.py")
    fixed = shop.read("bare.py")
    assert "from typing_extensions import" in fixed
    assert "def timed(\n" in fixed
    assert re.search(r'\*args: "\w+\.args"', fixed)
    shop.write("pyproject.toml", settings + "no-such-setting = 1\n")
    shop.fix(exits=2)


def test_text_and_github_formats(shop):
    assert f"\n{TOOLS}:8:1: {LOSES}: " in "\n" + shop.lint("check", "--output-format=text", exits=1)
    commands = shop.lint("check", "--output-format=github", exits=1).splitlines()
    fields = [set(re.fullmatch(r"::error (.*?)::.+", line)[1].split(",")) for line in commands]
    wanted = {f"file={TOOLS}", "line=8", "col=1", f"title=paramspec-lint ({LOSES})"}
    assert any(wanted <= found for found in fields)
    assert re.search(rf"^{TOOLS}:8: fixed `logged`", shop.fix(), re.MULTILINE)


def test_json_format(shop):
    found = {finding["name"]: finding for finding in shop.findings()}
    logged, timed = found["logged"], found["timed"]
    wanted = {"path": TOOLS, "line": 8, "column": 1, "rule": LOSES, "fixability": "safe"}
    assert logged.items() >= {**wanted, "reason": None}.items()
    assert timed["fixability"] == "unsafe"
    assert all(isinstance(timed[key], str) for key in ("message", "reason", "suggestion"))
    assert isinstance(timed["notes"], list)


def test_sarif_format(shop):
    log = json.loads(shop.lint("check", "--output-format=sarif", exits=1))
    assert log["version"] == "2.1.0"
    (run,) = log["runs"]
    driver, result = run["tool"]["driver"], run["results"][0]
    assert driver["name"] == "paramspec-lint"
    rule = driver["rules"][result["ruleIndex"]]
    assert (rule["id"], result["ruleId"], result["level"]) == (LOSES, LOSES, "error")
    assert all((driver["version"], rule["shortDescription"]["text"], result["message"]["text"]))
    place = result["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == TOOLS
    assert place["region"].items() >= {"startLine": 8, "startColumn": 1}.items()


def test_lintrunner_format(shop):
    shop.write("broken.py", "def (")
    lines = shop.lint("check", "--output-format=lintrunner").splitlines()
    messages = {(each["path"], each["line"]): each for each in map(json.loads, lines)}
    logged = messages[TOOLS, 8]
    wanted = {"char": 1, "code": "PARAMSPEC", "severity": "error", "name": LOSES}
    assert logged.items() >= {**wanted, "original": shop.read(TOOLS)}.items()
    assert "def logged(fn: " in logged["replacement"]
    assert logged["description"]
    assert messages["broken.py", 1]["name"] == "file-error"
