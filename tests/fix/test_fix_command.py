import os
import re
import sys

import pytest

from fix.helpers import PLAIN, PLAIN_FIXED, POPS, commit, git, run

LOOSE_PAIR = PLAIN + "\n\ndef mark(fn):\n    return fn\n"


def test_writes_and_says_what_it_fixed_and_left(project):
    project.write({"a.py": f"{PLAIN}\n\n{POPS}"})
    result = project.fix()
    line = project.read("a.py").splitlines().index("def timed(fn):") + 1
    assert result.returncode == 0
    assert result.stdout.splitlines() == [
        "a.py:1: fixed `logged`",
        f'a.py:{line}: left `timed`: `kwargs.pop("timeout")` on line {line + 2} accepts a keyword '
        "that the function lacks (--unsafe-fixes regains its result)",
        "Fixed 1 site in 1 file; left 1 (1 fixable with --unsafe-fixes). Read 1 file.",
    ]


def test_check_writes_nothing_and_exits_1_only_for_a_change(project):
    project.write({"a.py": PLAIN, "b.py": POPS})
    assert (project.fix("--check", "a.py").returncode, project.read("a.py")) == (1, PLAIN)
    assert project.fix("--check", "b.py").returncode == 0
    assert project.fix("--check", "--unsafe-fixes", "b.py").returncode == 1


def test_git_applies_the_diff(project):
    files = {
        "with space/a b.py": PLAIN.encode(),
        'qu"ote.py': PLAIN.rstrip("\n").encode(),
        "crlf.py": PLAIN.replace("\n", "\r\n").encode(),
        "latin.py": b"# coding: latin-1\n# \xe9\n" + PLAIN.encode(),
    }
    project.write(files)
    commit(project.folder)
    patch = project.fix("--diff", text=False)
    assert (patch.returncode, git(project.folder, "status", "--porcelain")) == (0, "")
    assert b"\x1b" not in patch.stdout
    assert run(project.folder, "git", "apply", text=False, input=patch.stdout).returncode == 0
    applied = {name: (project.folder / name).read_bytes() for name in files}
    project.write(files)
    project.fix()
    assert applied == {name: (project.folder / name).read_bytes() for name in files} != files


def test_colour_and_progress_on_a_terminal(project):
    project.write({"a.py": PLAIN})
    script = "import pty; pty.spawn(['paramspec-fix', '--diff'])"
    shown = run(project.folder, sys.executable, "-c", script, env={"NO_COLOR": ""}, input="").stdout
    assert "\x1b[32m+def logged" in shown
    assert "1/1 files" in shown


def test_standard_input(project):
    project.write({"old/pyproject.toml": '[project]\nrequires-python = ">=3.9"\n'})
    assert project.fix("-", input=PLAIN).stdout == PLAIN_FIXED
    assert project.fix("-", input="x = 1").stdout == "x = 1"
    assert (
        "typing_extensions" in project.fix("-", "--stdin-filename", "old/a.py", input=PLAIN).stdout
    )
    excluded = ("--stdin-filename", "a.py", "--exclude", "a.py", "--force-exclude")
    assert project.fix("-", *excluded, input=PLAIN).stdout == PLAIN
    broken = project.fix("-", input="def (")
    assert (broken.returncode, broken.stdout) == (2, "def (")


def test_skips_ignored_files_and_environments(project):
    skipped = ["build/a.py", "env/lib/a.py", "src/gen_a.py", "vendor/a.py", "node_modules/a.py"]
    project.write(dict.fromkeys([*skipped, "src/a.py", "src/gen_kept.py"], PLAIN))
    project.write(
        {
            ".gitignore": "build/\r\ngen_*\n",
            "src/.gitignore": "!gen_kept.py\n",
            "env/pyvenv.cfg": "",
        }
    )

    def seen(*words):
        return re.findall(r"^(\S+):1: would", project.fix("--check", *words).stdout, re.MULTILINE)

    assert seen("--exclude", "vendor") == seen("src") == ["src/a.py", "src/gen_kept.py"]
    assert seen("build") == ["build/a.py"]
    assert seen("--exclude", "vendor", "vendor/a.py") == ["vendor/a.py"]
    assert seen("--exclude", "vendor", "--force-exclude", "vendor/a.py") == []


def test_only_fixes_one_decorator(project):
    project.write({"pkg/__init__.py": "", "pkg/a.py": LOOSE_PAIR, "pkg/b.py": LOOSE_PAIR})
    assert project.fix("--only", "pkg.a.mark").returncode == 0
    assert "def mark(fn: _T)" in project.read("pkg/a.py")
    assert "def logged(fn):" in project.read("pkg/a.py")
    assert project.read("pkg/b.py") == LOOSE_PAIR
    unknown = project.fix("--only", "nothing")
    assert (unknown.returncode, "`nothing`" in unknown.stderr) == (2, True)


def test_a_bad_file_does_not_stop_the_others(project):
    project.write({"bad.py": "def (", "good.py": PLAIN})
    result = project.fix("-q", "bad.py", "good.py", "missing.py")
    assert (result.returncode, result.stdout, project.read("good.py")) == (2, "", PLAIN_FIXED)
    assert result.stderr.splitlines() == [
        "error: bad.py: cannot parse line 1: invalid syntax",
        "error: missing.py: cannot read: no such file or directory",
    ]


@pytest.mark.parametrize(
    ("files", "flags", "is_old"),
    [
        ({}, (), False),
        ({}, ("--target-version", "py39"), True),
        ({"pyproject.toml": '[project]\nrequires-python = ">3.9.1, <4"\n'}, (), True),
        (
            {"pyproject.toml": '[project]\nrequires-python = "~=3.8"\n'},
            ("--target-version", "3.11"),
            False,
        ),
        (
            {"pyproject.toml": b'\xef\xbb\xbf[tool.paramspec-lint]\r\ntarget-version = "3.8"\r\n'},
            (),
            True,
        ),
        ({"setup.cfg": "[options]\npython_requires = >=3.7\n"}, (), True),
        ({"setup.py": 'setup(python_requires=">=3.9")'}, (), True),
    ],
)
def test_target_version(project, files, flags, is_old):
    project.write({**files, "src/a.py": PLAIN, "src/b.py": PLAIN})
    project.fix(*flags, "src")
    assert ("from typing_extensions import ParamSpec" in project.read("src/a.py")) == is_old


@pytest.mark.parametrize(
    "files",
    [{"pyproject.toml": "[tool.black]\nline-length = 50\n"}, {"ruff.toml": "line-length = 50\n"}],
)
def test_line_length_comes_from_the_formatter(project, files):
    project.write({**files, "a.py": PLAIN})
    project.fix()
    assert "def logged(\n" in project.read("a.py")


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("exlude = []", "unknown setting `exlude`; did you mean `exclude`?"),
        ('exclude = "x"', "`exclude` must be a list of strings"),
        ('target-version = "3.7"', "`3.7` is no target version"),
        ('select = ["nope"]', "`nope` is no rule"),
        ("= broken", "not valid TOML"),
    ],
)
def test_a_bad_setting_is_an_error(project, setting, message):
    project.write({"pyproject.toml": f"[tool.paramspec-lint]\n{setting}\n", "a.py": "x = 1\n"})
    result = project.fix("a.py")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert result.stderr.startswith("error: pyproject.toml: ")
    assert message in result.stderr


def test_keeps_mode_owner_and_links(project):
    project.write({"real/a.py": PLAIN})
    target, link = project.folder / "real/a.py", project.folder / "link.py"
    link.symlink_to(target)
    target.chmod(0o750)
    if os.geteuid() == 0:
        os.chown(target, 1234, 1234)
    before = target.stat()
    assert project.fix("link.py").returncode == 0
    after = target.stat()
    assert (link.is_symlink(), project.read("real/a.py")) == (True, PLAIN_FIXED)
    assert (after.st_mode, after.st_uid, after.st_gid) == (
        before.st_mode,
        before.st_uid,
        before.st_gid,
    )


def test_version_and_timing(project):
    project.write({"a.py": PLAIN})
    assert re.fullmatch(r"paramspec-fix \d+\.\d+\.\d+\n", project.fix("--version").stdout)
    assert re.search(r"\d s  workers\n", project.fix("--timing").stderr)


def test_a_function_is_not_left_half_annotated_where_mypy_rejects_that(project):
    source = (
        "def retried(fn=None, *, times=3):\n"
        "    def decorate(fn):\n"
        "        def wrapper(*args, **kwargs):\n"
        "            return fn(*args, **kwargs)\n"
        "        return wrapper\n"
        "    return decorate if fn is None else decorate(fn)\n"
    )
    project.write({"a.py": source, "mypy.ini": "[mypy]\ndisallow_incomplete_defs = True\n"})
    project.fix(".")
    assert "@overload" in project.read("a.py")
    checked = run(project.folder, "mypy", "a.py")
    assert checked.returncode == 0, checked.stdout
