"""The choice of candidates, the cache and the workers change speed, never results."""

import sys
import sysconfig
from pathlib import Path

import pytest

from fix.cases import MODULES
from fix.helpers import PLAIN, PLAIN_FIXED, POPS, commit, git, run
from paramspec_lint import fix_source
from paramspec_lint.fix.sites import search
from paramspec_lint.source.text import SourceText

MANY = {f"pkg/m{number}.py": PLAIN if number % 2 else POPS for number in range(12)}


@pytest.mark.slow
@pytest.mark.newest_only
def test_the_choice_of_candidates_hides_no_finding(monkeypatch):
    library = Path(sysconfig.get_path("stdlib"))
    real = [library / name for name in ("functools.py", "contextlib.py", "reprlib.py")]
    texts = [path.read_bytes() for path in (*MODULES, *real, library / "unittest/case.py")]

    def findings(text):
        result = fix_source(text)
        return result.fixed + result.findings

    chosen = [findings(text) for text in texts]
    assert sum(map(len, chosen)) > 200
    monkeypatch.setattr(search, "candidates_in", lambda module: module.scope.definitions)
    for text, expected in zip(texts, chosen, strict=True):
        assert findings(text) == expected


def test_any_number_of_jobs_and_the_cache_give_the_same_output(project):
    project.write(MANY)
    runs = [("--no-cache", "-j1"), ("--no-cache", "-j5"), (), ()]
    outputs = {(r.stdout, r.stderr) for r in (project.fix("--diff", *words) for words in runs)}
    assert len(outputs) == 1


def test_a_warm_cache_needs_no_worker_and_hides_from_git(project):
    project.write(MANY)
    commit(project.folder)
    assert "workers" in project.fix("--check", "--timing").stderr
    assert "workers" not in project.fix("--check", "--timing").stderr
    assert git(project.folder, "status", "--porcelain") == ""


def test_a_check_makes_no_edits_and_does_not_hide_them_from_the_next_fix(project):
    project.write({"a.py": PLAIN})
    checked = project.fix("--check", "--timing")
    assert (checked.returncode, "rewrite" in checked.stderr) == (1, False)
    assert "rewrite" in project.fix("--timing").stderr
    assert project.read("a.py") == PLAIN_FIXED


def test_only_whole_words_are_found():
    text = "größe = f(a, aa, _a)  # a\n" + "".join(f"w{n} = a.b\n" for n in range(200))
    source = SourceText(text)
    found = [source.lines_with(word) for word in ("a", "größe", "gr", "w1")]
    assert found == [[1, 1, *range(2, 202)], [1], [], [3]]
    assert [source.lines_with(f"w{n}") for n in range(200)] == [[n + 2] for n in range(200)]


def test_the_cache_is_keyed_by_content_and_settings(project):
    project.write({"a.py": POPS})
    assert project.fix("--check").returncode == 0
    assert project.fix("--check", "--unsafe-fixes").returncode == 1
    project.write({"a.py": PLAIN})
    assert "typing_extensions" not in project.fix("--diff").stdout
    project.write({"pyproject.toml": '[project]\nrequires-python = ">=3.9"\n'})
    assert "typing_extensions" in project.fix("--diff").stdout


def test_a_corrupt_or_unwritable_cache_is_empty(project):
    project.write({"a.py": PLAIN})
    expected = project.fix("--diff")
    cache = project.folder / ".paramspec_cache"
    (shard,) = cache.glob("*.reports")
    for content in (b"", b"\xff", shard.read_bytes().replace(b"_P.args", b"_X.args")):
        shard.write_bytes(content)
        assert project.fix("--diff").stdout == expected.stdout
    cache.rename(project.folder.parent / "moved")
    cache.write_text("a file in its place")
    result = project.fix("--diff")
    assert (result.stdout, result.stderr) == (expected.stdout, expected.stderr)


def test_a_warm_run_imports_nothing_heavy(project):
    project.write({"a.py": "def area(side):\n    return side * side\n"})
    project.fix("a.py")
    script = (
        "import sys; from paramspec_lint.cli.fix import main; main(['-q', 'a.py']);"
        "print({'libcst', 'mypy', 'multiprocessing', 'paramspec_lint.analysis'} & set(sys.modules))"
    )
    assert run(project.folder, sys.executable, "-c", script).stdout == "set()\n"
