"""The forms that pyright, pyrefly and ty need: when they are written, and that they do."""

import json
import re
import shutil
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pytest

from fix.cases import FOLDER, MODULES, PYPROJECT, copy_modules, fix_modules, header
from fix.helpers import mypy_errors, run, write

PYRIGHT = '{"typeCheckingMode": "standard", "pythonVersion": "3.10"}'
CONFIGURATIONS = {
    "pyright": {"pyrightconfig.json": PYRIGHT},
    "pyrefly": {"pyrefly.toml": 'preset = "default"\npython-version = "3.10"\n'},
    "ty": {"ty.toml": '[environment]\npython-version = "3.10"\n'},
}
WRONG = "# wrong call"
ASSERT_TYPE = ("reportAssertTypeFailure", "assert-type", "type-assertion-failure")


class Error(NamedTuple):
    path: str
    line: int
    rule: str
    message: str


def errors_of(checker, folder):
    """With warnings."""
    if checker == "ty":
        output = run(folder, "ty", "check", "--output-format=gitlab", "--python", sys.executable)
        return [
            Error(
                Path(found["location"]["path"]).name,
                found["location"]["positions"]["begin"]["line"],
                found["check_name"],
                found["description"],
            )
            for found in json.loads(output.stdout)
        ]
    if checker == "pyrefly":
        flags = ("--output-format=json", "--python-interpreter-path", sys.executable)
        return [
            Error(Path(found["path"]).name, found["line"], found["name"], found["description"])
            for found in json.loads(run(folder, "pyrefly", "check", *flags).stdout)["errors"]
        ]
    output = run(folder, checker, "--outputjson", "--pythonpath", sys.executable)
    return [
        Error(
            Path(found["file"]).name,
            found["range"]["start"]["line"] + 1,
            found.get("rule", ""),
            found["message"],
        )
        for found in json.loads(output.stdout)["generalDiagnostics"]
    ]


def check(checker, folder):
    """The errors on right code, and the wrong calls that pass, with no comment to silence them."""
    wrong = {}
    for path in folder.glob("*.py"):
        text = re.sub(r"# type: ignore(?!\[var-annotated)", WRONG, path.read_text("utf-8"))
        path.write_text(text, "utf-8")
        wrong |= {(path.name, n): t for n, t in enumerate(text.split("\n"), 1) if WRONG in t}
    errors = errors_of(checker, folder)
    rejected = {error[:2] for error in errors}
    passed = {place: text for place, text in wrong.items() if place not in rejected}
    return [error for error in errors if error[:2] not in wrong], passed


@pytest.mark.slow
@pytest.mark.newest_only
@pytest.mark.parametrize("checker", CONFIGURATIONS)
def test_the_cases_gain_no_error_and_wrong_calls_are_rejected(tmp_path, checker):
    old, new = tmp_path / "old", tmp_path / "new"
    write(old, CONFIGURATIONS[checker])
    copy_modules(old)
    fix_modules(shutil.copytree(old, new))
    fix_modules(new, "--check")
    before, _ = check(checker, old)
    after, passed = check(checker, new)
    added = Counter((e.path, e.rule) for e in after) - Counter((e.path, e.rule) for e in before)
    assert [error for error in after if (error.path, error.rule) in added] == []
    fixed = {path.name for path in MODULES if header(path, "expect") == "fixed"}
    assert {place: text for place, text in passed.items() if place[0] in fixed} == {}
    failed = [error for error in after if error.path in fixed and error.rule in ASSERT_TYPE]
    # An `assert_type` is written for mypy. The others may infer a narrower type, but not none.
    assert [error for error in failed if re.search("Unknown|Any", error.message)] == []


@pytest.mark.slow
@pytest.mark.newest_only
def test_mypy_accepts_the_forms_for_the_others_and_they_run(tmp_path):
    copy_modules(tmp_path)
    fix_modules(tmp_path, "--checker=pyright,pyrefly,ty")
    judged = {path.name for path in MODULES if header(path, "expect") != "inert"}
    judged -= {path.name for path in MODULES if header(path, "needs") in ("no pyright", "no ty")}
    errors = mypy_errors(tmp_path, "--python-version", "3.10")
    assert {name: found for name, found in errors.items() if name in judged} == {}
    for path in MODULES:
        if re.search("FunctionType|CoroutineType", (tmp_path / path.name).read_text("utf-8")):
            before, after = (run(f, sys.executable, "-B", path.name) for f in (FOLDER, tmp_path))
            assert (after.returncode, after.stdout) == (0, before.stdout)


@pytest.mark.parametrize(
    ("files", "flags", "checker"),
    [
        ({}, [], None),
        ({}, ["--checker", "ty"], "ty"),
        ({"ty.toml": ""}, [], "ty"),
        ({"pyproject.toml": f"{PYPROJECT}[tool.ty]"}, [], "ty"),
        ({"pyrefly.toml": ""}, [], "pyrefly"),
        ({"pyproject.toml": f"{PYPROJECT}[tool.pyrefly]"}, [], "pyrefly"),
        ({"pyrightconfig.json": "{}"}, [], "pyright"),
        ({"pyproject.toml": f"{PYPROJECT}[tool.pyright]"}, [], "pyright"),
    ],
)
def test_a_form_is_written_only_for_the_checker_that_needs_it(tmp_path, files, flags, checker):
    forms = {
        "ty": ("plain_with_wraps.py", "cast(FunctionType, fn).__name__"),
        "pyrefly": ("wrapper_attribute_on_method.py", "self: Callable[Concatenate["),
        "pyright": ("optional_parentheses_int_first.py", "(times: Any, /)"),
    }
    write(tmp_path, {"pyproject.toml": PYPROJECT, **files})
    for name, _ in forms.values():
        shutil.copy(FOLDER / name, tmp_path)
    assert run(tmp_path, "paramspec-fix", "--no-cache", *flags, ".").returncode == 0
    written = [key for key, (name, form) in forms.items() if form in (tmp_path / name).read_text()]
    assert written == ([checker] if checker else [])


def test_a_site_that_a_checker_would_reject_is_left_with_the_reason(tmp_path):
    reasons = {
        "function_name_prints_itself.py": "needs a cast for ty",
        "optional_parentheses_only_star_args.py": "pyright would reject the overloads",
        "class_get_runs_off_its_end.py": "pyrefly would bind no method",
    }
    write(
        tmp_path, {"pyproject.toml": PYPROJECT, **{n: (FOLDER / n).read_bytes() for n in reasons}}
    )
    result = run(tmp_path, "paramspec-fix", "--checker=pyright,pyrefly,ty", ".")
    for name, reason in reasons.items():
        assert (tmp_path / name).read_bytes() == (FOLDER / name).read_bytes()
        assert reason in result.stdout + result.stderr
    run(tmp_path, "paramspec-fix", ".")
    assert all("ParamSpec" in (tmp_path / name).read_text() for name in reasons)
