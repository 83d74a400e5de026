import ast
import json
import re
import sys

import pytest

from paramspec_lint.source.ignores import read_ignores
from paramspec_lint.source.text import SourceText
from workflows.workspace import DECORATOR


@pytest.mark.parametrize(
    ("rest", "reason"),
    [
        ("[a]", None),
        ("[a]  # noqa: E501", None),
        ("[a] callers pass a str, see #12", "callers pass a str, see #12"),
        ("[a] -- too slow  # type: ignore[misc]", "too slow"),
        ("[a]  # too slow", "too slow"),
        (": too slow", "too slow"),
    ],
)
def test_the_reason_of_an_ignore_comment_is_read(rest, reason):
    text = f"def f(): ...  # paramspec: ignore{rest}\r\n"
    (comment,) = read_ignores(SourceText(text), ast.parse(text))
    assert comment.reason == reason


UNFIXABLE = """
def popping(fn):
    def wrapper(*args, **kwargs):
        kwargs.pop("timeout", None)
        return fn(*args, **kwargs)
    return wrapper
"""


def assert_the_hooks_agree(workspace):
    files = workspace.snapshot()
    assert workspace.fix().stdout.startswith("Nothing to fix. ")
    check = workspace.lint("check", "--no-cache")
    assert (check.returncode, check.stdout[:11]) == (0, "No findings")
    assert workspace.snapshot() == files


@pytest.mark.slow
@pytest.mark.newest_only
def test_the_hooks_leave_what_was_held_back_loosened_or_left(workspace):
    workspace.load("shop")
    workspace.write("shop/manual.py", UNFIXABLE)
    errors = len(workspace.mypy_errors())

    run = workspace.fix("--verify", "--add-ignores")

    assert run.returncode == 0
    assert "fixed `loose` with an `Any` wrapper" in run.stdout
    left = workspace.read("shop/manual.py").splitlines().index("def popping(fn):") + 1
    assert f"shop/manual.py:{left}: left `popping`" in run.stdout
    held = re.findall(r"decorators.py:(\d+): held back `(.+?)`", run.stdout)
    assert f"Added {len(held) + 1} `# paramspec: ignore` comments." in run.stdout
    text = workspace.read("shop/decorators.py")
    reasons = {each.line: each.reason for each in read_ignores(SourceText(text), ast.parse(text))}
    assert len(reasons) == len(held) > 0
    for line, name in held:
        assert text.splitlines()[int(line) - 1].split()[1].startswith(name.split(".")[-1])
        above = max(each for each in reasons if each < int(line))
        assert re.search(r"held back: mypy reports [a-z-]+ in \S+\.py: .", reasons[above])
    assert (
        max(len(line) for line in text.splitlines() if "paramspec:" in line or "# ..." in line)
        <= 88
    )
    assert_the_hooks_agree(workspace)
    assert len(workspace.mypy_errors()) == errors


@pytest.mark.newest_only
def test_a_dry_run_shows_the_comments_and_a_message_cannot_become_a_coding_line(workspace):
    workspace.write("pyproject.toml", "[tool.ty]\n[tool.paramspec-lint]\nline-length = 300")
    calls = "@bad\ndef g(x: int): ...\ng('# coding: nil')\n"
    workspace.write("lib.py", (DECORATOR.format(name="bad")[1:] + calls).replace("\n", "\r\n"))
    files, flags = workspace.snapshot(), ("--verify", "--checker=ty", "--add-ignores")

    run = workspace.fix(*flags, "--check", "--diff")
    assert run.returncode == 1
    assert "held back: ty reports invalid-argument-type in lib.py: Argument" in run.stdout
    assert workspace.snapshot() == files

    workspace.fix(*flags)
    content = (workspace.folder / "lib.py").read_bytes()
    assert content.count(b"\n") == content.count(b"\r\n")
    compile(content, "lib.py", "exec")
    assert_the_hooks_agree(workspace)
    assert workspace.fix(*flags, "--check").returncode == 0


@pytest.mark.newest_only
def test_a_comment_for_the_next_line_keeps_its_effect(workspace):
    workspace.write("pyrefly.toml", "")
    decorator = DECORATOR.format(name="bad").replace("(fn)", "(fn, n: int = '')")
    calls = "@bad\ndef g(): ...\ng(1)\n"
    workspace.write("lib.py", f"# pyrefly: ignore[bad-function-definition]{decorator}{calls}")
    assert "Added 1 " in workspace.fix("--verify", "--checker=pyrefly", "--add-ignores").stdout
    assert workspace.run(sys.executable, "-m", "pyrefly", "check").returncode == 0


def test_the_reason_goes_into_the_comment_and_the_report_still_shows_it(workspace):
    use = "@popping\ndef f(x: int) -> int: return x\n"
    workspace.write("manual.py", UNFIXABLE + use)
    (finding,) = json.loads(workspace.lint("check", "--output-format=json").stdout)
    assert workspace.lint("check", "--add-ignores").returncode == 0
    text = workspace.read("manual.py")
    assert max(map(len, text.splitlines())) <= 88
    reason = re.sub(r" on line \d+", "", finding["reason"])
    assert f"keeps it: {reason}" in workspace.lint("report").stdout
    assert_the_hooks_agree(workspace)


def test_findings_are_marked_when_there_is_nothing_to_verify(workspace):
    workspace.write("manual.py", UNFIXABLE)
    assert "Added 1 " in workspace.fix("--verify", "--add-ignores").stdout
    assert '] `kwargs.pop("timeout", None)`' in workspace.read("manual.py")
    assert_the_hooks_agree(workspace)
