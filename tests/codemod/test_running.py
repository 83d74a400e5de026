"""The cheap first pass, the cache and the workers change speed, never results."""

import os
import sys
import sysconfig
from pathlib import Path

from codemod.helpers import PLAIN, PLAIN_FIXED, POPS, ROOT, commit, git, run
from paramspec_lint.analysis.code.modules import Project
from paramspec_lint.analysis.sites.search import find_sites
from paramspec_lint.source import triage
from paramspec_lint.source.disk import Disk
from paramspec_lint.source.text import SourceText
from paramspec_lint.workflows.describe import describe
from paramspec_lint.workflows.running.schedule import Schedule

MANY = {f"pkg/m{number}.py": PLAIN if number % 2 else POPS for number in range(12)}


def test_triage_hides_no_site_that_the_full_analysis_finds():
    library = Path(sysconfig.get_path("stdlib"))
    real = [library / name for name in ("functools.py", "contextlib.py", "reprlib.py", "typing.py")]
    paths = [*(ROOT / "fixtures/cases").glob("*.py"), *real, *(library / "unittest").glob("*.py")]
    found = 0
    for path in paths:
        source = SourceText.decode(path.read_bytes())
        module = Project(Disk(), None).start(source, None)
        for site in find_sites(module, use_triage=False):
            if describe(site, path.name):
                found += 1
                passes = triage.is_candidate(site.scope.node, site.scope.statements)
                assert passes, f"{path}: {site.scope.qualified_name}"
                assert triage.has_candidate(module.node)
    assert found > 100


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


def test_a_worker_takes_what_it_imported_and_every_file_is_taken_once():
    paths = [f"m{number}.py" for number in range(6)]
    schedule = Schedule(paths)
    first, second = schedule.route(0), schedule.route(0.5)
    taken = [schedule.take(first), schedule.take(second)]
    taken.append(schedule.take(first, [os.path.abspath(name) for name in ("m5.py", "m3.py", "x")]))
    while schedule:
        taken.append(schedule.take(second))
    assert taken == [0, 3, 5, 4, 1, 2]


def test_words_are_found_alike_before_and_after_all_are_listed():
    text = "größe = f(a, aa, _a)  # a\n" + "".join(f"w{n} = a.b\n" for n in range(200))
    source = SourceText(text)
    early = [source.lines_with(word) for word in ("a", "größe", "gr", "w1")]
    assert early == [[1, 1, *range(2, 202)], [1], [], [3]]
    assert [source.lines_with(f"w{n}") for n in range(200)] == [[n + 2] for n in range(200)]
    assert [source.lines_with(word) for word in ("a", "größe", "gr", "w1")] == early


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
    (shard,) = (path for path in cache.iterdir() if len(path.name) == 40)
    for content in (b"", b"\xff", shard.read_bytes().replace(b"_P.args", b"_X.args")):
        shard.write_bytes(content)
        assert project.fix("--diff").stdout == expected.stdout
    cache.rename(project.folder.parent / "moved")
    cache.write_text("a file in its place")
    result = project.fix("--diff")
    assert (result.stdout, result.stderr) == (expected.stdout, expected.stderr)


def test_a_file_without_candidates_imports_nothing_heavy(project):
    project.write({"a.py": "def area(side):\n    return side * side\n"})
    script = (
        "import sys; from paramspec_lint.cli.fix import main; main(['-q', 'a.py']);"
        "print({'libcst', 'mypy', 'multiprocessing', 'paramspec_lint.analysis'} & set(sys.modules))"
    )
    assert run(project.folder, sys.executable, "-c", script).stdout == "set()\n"
