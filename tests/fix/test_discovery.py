"""Which files a run reads. Real git is the judge."""

import json
import os
import random
import shutil

import pytest

from fix.helpers import BIN, PLAIN, PLAIN_FIXED, commit, git, run, write
from paramspec_lint.project.discovery import find_files, project_files
from paramspec_lint.project.settings import SettingsFinder

pytestmark = pytest.mark.xdist_group("discovery")


@pytest.fixture
def here(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    return project.folder


def add(folder, *names):
    write(folder, dict.fromkeys(names, PLAIN))


def found(*paths, **flags):
    return [each.path for each in find_files(paths or ["."], SettingsFinder(flags))]


@pytest.mark.parametrize("has_git", [True, False])
@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ("*\n!*/\n!*.py\n", ["a.py", "gen/keep.py", "gen/made.py"]),
        ("gen/**\n!gen/keep.py\n", ["a.py", "gen/keep.py"]),
        ("gen/\n!gen/keep.py\n", ["a.py"]),
        ("/*\n!/gen\nmade.py  \r\n", ["gen/keep.py"]),
    ],
)
def test_lines_that_take_a_file_back(here, has_git, patterns, expected):
    add(here, "a.py", "gen/keep.py", "gen/made.py")
    write(here, {".gitignore": patterns})
    if has_git:
        git(here, "init", "-q")
    assert found() == expected


def test_exclusions_take_files_back_as_git_does(here):
    add(here, "gen/keep.py", "gen/made.py")
    flags = {"exclude": ["gen/**", "!gen/keep.py"], "force-exclude": True}
    assert found(**flags) == found("gen/keep.py", "gen/made.py", **flags) == ["gen/keep.py"]


def test_without_git_the_patterns_mean_what_they_do_to_git(here):
    folders = ["", "a/", "b/", "a/a/", "a/b/", "a/b/c/"]
    add(here, *(folder + name for folder in folders for name in ("x.py", "y.py")))
    git(here, "init", "-q", "--separate-git-dir", here.parent / "git")
    (here / ".git").unlink()
    listing = ["--git-dir", here.parent / "git", "ls-files", "-o", "--exclude-standard", "*.py"]
    parts = ["a", "b", "c", "*", "**", "x.py", "*.py", "[xa]*", "?"]
    choose = random.Random(0).choice

    def line():
        body = "/".join(choose(parts) for _ in range(choose([1, 1, 2, 3])))
        return choose(["", "!"]) + choose(["", "", "/"]) + body + choose(["", "", "/"]) + "\n"

    for _ in range(150):
        files = {name: line() + line() + line() for name in (".gitignore", "a/.gitignore")}
        write(here, files)
        assert found() == sorted(git(here, *listing).split()), files


def test_tracked_new_deleted_and_oddly_named_files(here):
    odd = [
        "größe.py",
        "with space.py",
        'quo"te.py',
        "two\nlines.py",
        "-x.py",
        os.fsdecode(b"\xff.py"),
    ]
    add(here, "lib/tracked.py", "deleted.py", "gone/a.py", "env/a.py", *odd)
    commit(here)
    write(here, {".gitignore": "lib/\n", ".git/info/exclude": "mine.py\n", "env/pyvenv.cfg": ""})
    add(here, "lib/ignored.py", "new/deep/a.py", "mine.py", "node_modules/a.py")
    (here / "deleted.py").unlink()
    shutil.rmtree(here / "gone")
    expected = sorted(["lib/tracked.py", "new/deep/a.py", *odd])
    assert found() == expected
    assert project_files(".") == [str(here / name) for name in expected]
    assert found("new", str(here / "new/deep"), "new/../new") == [str(here / "new/deep/a.py")]


def test_a_named_folder_that_is_ignored(here):
    add(here, "build/lib/a.py", "build/lib/own.py", "gen/keep.py", "gen/made.py")
    write(here, {".gitignore": "build/\ngen/**\n!gen/keep.py\n", "build/.gitignore": "own.py\n"})
    commit(here)
    assert found("build") == found("build/lib") == ["build/lib/a.py"]
    assert project_files("build") == [str(here / "build/lib/a.py")]
    assert found("gen") == ["gen/keep.py"]


def test_submodules_and_nested_repositories_answer_for_themselves(here):
    for name in ("vendor/module", "nested", "ignored"):
        add(here / name, "tracked.py")
        commit(here / name)
        write(here / name, {".gitignore": "*.py\n", "made.py": PLAIN})
    write(here, {".gitignore": "ignored\n"})
    git(here, "init", "-q")
    git(here, "submodule", "add", "./vendor/module", "vendor/module")
    git(here, "submodule", "absorbgitdirs")
    assert found() == ["nested/tracked.py", "vendor/module/tracked.py"]


def test_the_variables_of_a_hook_do_not_mislead(here, monkeypatch):
    add(here, "src/a.py", "src/made.py")
    write(here, {".gitignore": "/src/made.py\n"})
    commit(here)
    monkeypatch.setenv("GIT_DIR", str(here / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    assert found("src") == ["src/a.py"]


def test_a_missing_or_refusing_git_is_named(project):
    project.write({"a.py": PLAIN, "made.py": PLAIN, ".gitignore": "made.py\n"})
    commit(project.folder)
    missing = project.check("--output-format=json", env={"PATH": str(BIN)})
    project.write({".git/config": "[core]\nrepositoryformatversion = 99\n"})
    refusing = project.check("--output-format=json")
    for result in (missing, refusing):
        assert [each["path"] for each in json.loads(result.stdout)] == ["a.py"]
        assert result.stderr.startswith("warning: .: going by .gitignore alone, because of git")


def test_a_new_folder_that_cannot_be_listed_is_an_error(project):
    project.write({"src/a.py": ""})
    commit(project.folder)
    project.write({"src/new/locked/b.py": PLAIN})
    (project.folder / "src/new/locked").chmod(0)
    # Root may read anything until it gives up that privilege.
    drop = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    result = run(project.folder, *drop, "paramspec-lint", "check", "src")
    (project.folder / "src/new/locked").chmod(0o755)
    assert result.stderr == "error: src/new/locked: cannot list: permission denied\n"


def test_a_run_that_finds_no_file_says_so(project):
    project.write({"a.py": PLAIN, ".gitignore": "*.py\n"})
    for result in (project.fix("-q"), project.check("--output-format=json")):
        assert result.returncode == 0
        assert result.stderr.startswith("warning: no Python file found in .")


def test_a_link_out_of_the_project_is_fixed_only_by_name(project, here):
    targets = ["../outside.py", "env/lib/site-packages/a.py", "vendor/a.py"]
    add(here, *targets)
    for number, target in enumerate(targets):
        (here / f"link{number}.py").symlink_to(target)
    result = project.fix("--exclude=vendor")
    assert [project.read(target) for target in targets] == [PLAIN] * 3
    assert (result.returncode, result.stderr.count("outside the project")) == (0, 2)
    assert project_files(".") == [str(here / "link2.py"), str(here / "vendor/a.py")]
    assert project.fix("link0.py").returncode == 0
    assert project.read("../outside.py") == PLAIN_FIXED


def test_what_macos_and_emacs_leave_is_no_source(here):
    write(here, {"m.py": PLAIN, "._m.py": b"\0\5\x16\7"})
    (here / ".#m.py").symlink_to("user@host.123:456")
    assert found() == found("m.py", "._m.py", ".#m.py") == ["m.py"]
