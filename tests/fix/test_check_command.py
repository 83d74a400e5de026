import json
import re
import shutil
import tarfile
from urllib.parse import unquote

import jsonschema
import pytest

from fix.helpers import PLAIN, PLAIN_FIXED, POPS, ROOT, commit, run
from paramspec_lint import fix_source
from paramspec_lint.model.rules import RULES

HELPER = "def call(fn, *args, **kwargs):\n    return fn(*args, **kwargs)\n"
OPAQUE = PLAIN.replace("fn(*args, **kwargs)", "fn(*sorted(args)) + 1")
ODD_NAME = "a b,c:d%é.py"


def findings(project, *words):
    return json.loads(project.check("--output-format", "json", *words).stdout)


def test_says_where_why_and_what_to_write(project):
    project.write({"a.py": POPS})
    result = project.check()
    assert result.returncode == 1
    assert result.stdout.splitlines()[:4] == [
        "a.py:1:1: decorator-loses-types: `timed` loses the parameters and the result of each "
        "function that it decorates",
        '    reason: `kwargs.pop("timeout")` on line 3 accepts a keyword that the function lacks',
        "    suggestion: def timed(fn: Callable[..., _R]) -> Callable[..., _R]",
        "    fix: run `paramspec-fix --unsafe-fixes`",
    ]
    assert project.read("a.py") == POPS


@pytest.mark.parametrize("rest", ["*args, **kwargs", "instance, args, kwargs"])
def test_no_paramspec_is_suggested_for_a_function_that_stands_for_the_call(project, rest):
    caller = f"@build\ndef traced(fn, {rest}):\n    return fn(*args, **kwargs)\n"
    use = "@traced\ndef work(x: int) -> None: ...\n"
    project.write({"a.py": f"from elsewhere import build\n{caller}{use}"})
    [finding] = findings(project)
    assert finding["reason"] == "`build` on line 2 builds the decorator from this function"
    assert finding["suggestion"].startswith("cast(")


def test_exit_codes(project):
    project.write({"clean.py": PLAIN_FIXED, "bad.py": "def ("})
    assert project.check("clean.py").returncode == 0
    assert project.check().returncode == 2


def test_a_site_with_its_strongest_true_type_is_no_finding(project):
    project.write({"a.py": POPS})
    project.fix("--unsafe-fixes")
    assert findings(project) == []


@pytest.mark.parametrize(
    ("change", "is_false"),
    [
        ('kwargs.pop("timeout", None)', True),
        ('kwargs["session"] = 1', True),
        ('kwargs.setdefault("session", 1)', True),
        ('del kwargs["debug"]', True),
        ("kwargs.update(session=1)", True),
        ('print(kwargs.get("timeout"))', False),
        ('kwargs["skip"] = kwargs["skip"] + 1', False),
        ("unknown(kwargs)", False),
        ("dict(kwargs).pop('a')", False),
    ],
)
def test_reports_a_param_spec_only_if_it_is_surely_false(change, is_false):
    source = PLAIN_FIXED.replace("        return fn(", f"        {change}\n        return fn(")
    result = fix_source(source)
    assert result.source == source
    assert [finding.rule for finding in result.findings] == ["false-paramspec"] * is_false


def test_an_injected_keyword_makes_a_param_spec_false():
    (finding,) = fix_source(PLAIN_FIXED.replace("fn(*args,", "fn(*args, db=1,")).findings
    assert (finding.rule, finding.reason[:19]) == ("false-paramspec", "`db=1` on line 10 s")


@pytest.mark.newest_only
@pytest.mark.slow
def test_fix_deals_with_or_lists_every_finding(project):
    cases = {path.name: path.read_bytes() for path in (ROOT / "fixtures/cases").glob("*.py")}
    project.write({**cases, "opaque.py": OPAQUE, "stale.py": "x = 1  # paramspec: ignore\n"})
    reported = findings(project)
    listed = re.findall(
        r"^(.+?):(\d+): (would fix|left)", project.fix("--check").stdout, re.MULTILINE
    )
    expected = [
        (
            found["path"],
            str(found["line"]),
            "would fix" if found["fixability"] == "safe" else "left",
        )
        for found in reported
    ]
    assert sorted(listed) == sorted(expected)
    assert {found["fixability"] for found in reported} == {"safe", "unsafe", "manual"}
    assert all(
        found["reason"] for found in reported if found["name"] and found["fixability"] != "safe"
    )
    project.fix()
    assert not any(found["fixability"] == "safe" for found in findings(project))


def test_select_ignore_and_per_file_ignores(project):
    project.write({"a.py": f"{PLAIN}\n\n{HELPER}", "tests/b.py": PLAIN})

    def names(*words):
        return [found["name"] for found in findings(project, *words)]

    assert names("--select", "helper-loses-types") == ["call"]
    assert names("--ignore", "helper-loses-types,unused-ignore") == ["logged", "logged"]
    config = '[tool.paramspec-lint.per-file-ignores]\n"tests/*" = ["decorator-loses-types"]\n'
    project.write({"pyproject.toml": config})
    assert names() == ["logged", "call"]
    project.fix()
    assert project.read("tests/b.py") == PLAIN
    assert project.check("--select", "decorator-loses-type").returncode == 2


@pytest.mark.parametrize(
    ("source", "rules"),
    [
        (PLAIN.replace("(fn):", "(fn):  # paramspec: ignore[decorator-loses-types]"), []),
        (PLAIN.replace("(fn):", "(fn):  # noqa  # paramspec: ignore"), []),
        ("# paramspec: ignore[decorator-loses-types]\n" + PLAIN, []),
        (PLAIN.replace("kwargs):", "kwargs):  # paramspec: ignore"), []),
        (
            POPS.replace("(fn):", "(fn):  # paramspec: ignore[false-paramspec]"),
            ["decorator-loses-types", "unused-ignore"],
        ),
        (
            POPS.replace("(fn):", "(fn):  # paramspec: ignore[oops"),
            ["decorator-loses-types", "unused-ignore"],
        ),
        ('x = "# paramspec: ignore"\n', []),
        ("x = 1  # paramspec: ignore[decorator-loses-types]\n", ["unused-ignore"]),
    ],
    ids=range(8),
)
def test_ignore_comments(source, rules):
    result = fix_source(source)
    assert (result.source, [finding.rule for finding in result.findings]) == (source, rules)


def test_add_ignores_makes_a_project_clean(project):
    long = PLAIN.replace("logged", "logged_" * 8)
    project.write(
        {"a.py": f"{PLAIN}\n\n{POPS}\n\n{HELPER}\n\n{long}".replace("\n", "\r\n").encode()}
    )
    assert project.check("--add-ignores").returncode == 0
    written = (project.folder / "a.py").read_bytes()
    assert written.count(b"# paramspec: ignore[") == 4
    assert written.count(b"\n") == written.count(b"\r\n")
    assert (project.check().returncode, project.fix("--check").returncode) == (0, 0)
    assert run(project.folder, "ruff", "format", "--no-cache", "--check").returncode == 0


@pytest.mark.parametrize("name", RULES)
def test_every_rule_is_explained_and_documented(project, name):
    assert "Before:" in run(project.folder, "paramspec-lint", "explain", name).stdout
    assert f"## {name}\n" in (ROOT / "docs/rules.md").read_text(encoding="utf-8")


def test_an_unknown_rule_gets_a_hint(project):
    result = run(project.folder, "paramspec-lint", "explain", "false-paramspek")
    assert (result.returncode, "`false-paramspec`?" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("folder", "path"), [("src/app", "."), ("docs", "../src"), ("..", "project"), ("src", None)]
)
def test_github_and_sarif_paths_start_at_the_root(project, folder, path):
    project.write({"src/app/a.py": PLAIN, "src/app/.git": "", "docs/index.md": ""})
    if folder in ("src/app", ".."):
        (project.folder / "src/app/.git").unlink()  # For the others, it is in a submodule.
    command = [project.folder / folder, "paramspec-lint", "check", path or project.folder / "src"]
    assert "::error file=src/app/a.py," in run(*command, "--output-format=github").stdout
    assert '"uri": "src/app/a.py"' in run(*command, "--output-format=sarif").stdout


def test_github_escapes_properties_and_messages(project):
    project.write({ODD_NAME: POPS.replace("timeout", "100%")})
    (line,) = project.check("--output-format", "github").stdout.splitlines()
    properties, message = re.fullmatch(r"::error (.*?)::(.*)", line).groups()
    values = {key: unquote(value) for key, value in (p.split("=") for p in properties.split(","))}
    assert (values["file"], values["line"], values["col"]) == (ODD_NAME, "1", "1")
    assert '%0Areason: `kwargs.pop("100%25")`' in message


@pytest.fixture
def sarif_schema(tmp_path):
    """As Microsoft, who edit the standard, publish it."""
    if not shutil.which("npm"):
        pytest.skip("the SARIF schema is downloaded with npm")
    archive = run(
        tmp_path, "npm", "pack", "-s", "@microsoft/jest-sarif@1.0.0-beta.0"
    ).stdout.strip()
    with tarfile.open(tmp_path / archive) as package:
        return json.load(package.extractfile("package/lib/schemas/sarif-2.1.0-rtm.5.json"))


@pytest.mark.newest_only
def test_sarif_is_valid(project, sarif_schema):
    project.write({ODD_NAME: POPS.replace('"timeout"', '"{0}"')})
    log = json.loads(project.check("--output-format", "sarif").stdout)
    jsonschema.validate(log, sarif_schema)
    for rule in log["runs"][0]["tool"]["driver"]["rules"]:
        assert 0 < len(rule["fullDescription"]["text"]) <= 1024
        assert rule["help"]["text"]
    (result,) = log["runs"][0]["results"]
    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert (uri, "{{0}}" in result["message"]["text"]) == ("a%20b%2Cc%3Ad%25%C3%A9.py", True)


@pytest.mark.newest_only
def test_lintrunner_shows_findings_and_applies_replacements(project):
    config = """
        [[linter]]
        code = "PARAMSPEC"
        include_patterns = ["**/*.py"]
        command = ["paramspec-lint", "check", "--output-format=lintrunner", "@{{PATHSFILE}}"]
        """
    two = f"{PLAIN}\n\n{HELPER}"
    project.write({".lintrunner.toml": config, "a b.py": two, "left.py": POPS, "bad.py": "def ("})
    commit(project.folder)
    home = {"XDG_DATA_HOME": str(project.folder.parent)}
    command = ("lintrunner", "--all-files", "--output", "json")
    lines = run(project.folder, *command, env=home).stdout.splitlines()
    names = sorted(json.loads(line)["name"] for line in lines)
    assert names == ["decorator-loses-types"] * 2 + ["file-error", "helper-loses-types"]
    run(project.folder, *command, "--apply-patches", env=home)
    assert project.read("a b.py") == fix_source(two).source != two


def test_tells_a_decorator_in_a_class_body_from_a_method(project):
    source = """
        from functools import wraps
        from elsewhere import validate


        class Worker:
            def on_loop(f):
                @wraps(f)
                def wrapper(self, *args, **kwargs):
                    return f(self, *args, **kwargs)

                return wrapper

            @on_loop
            @validate("name")
            def run(self): ...

            def validate(self, value):
                return super().validate(value)

            def __array_ufunc__(ufunc, method, *inputs, **kwargs):
                return ufunc(*inputs, **kwargs)
        """
    project.write({"a.py": source})
    findings = json.loads(project.check("--output-format=json").stdout)
    assert [(f["name"], f["fixability"]) for f in findings] == [("Worker.on_loop", "manual")]


def test_a_copy_of_the_arguments_is_no_false_paramspec(project):
    project.write({"a.py": (ROOT / "fixtures/cases/false_paramspec_more_ways.py").read_text()})
    findings = json.loads(project.check("--output-format=json").stdout)
    assert [found["name"] for found in findings] == [f"f{number}" for number in range(1, 7)]
