"""The cases in fixtures/plugin, in every mode of mypy."""

from collections import Counter

from paramspec_lint.baseline.file_format import parse
from plugin.projects import BASELINE, ERASING, FIXTURES, needs_workers


def test_erasures_need_no_baseline_and_are_the_same_from_the_cache(project):
    project.load("erasures")
    first, second = project.mypy(), project.mypy()
    project.assert_as_expected(first.errors)
    assert second.errors == first.errors
    assert max(len(line) for line in first.out.splitlines() if "[decorator-" in line) <= 160
    assert first.err.count('run "paramspec-lint baseline"') == 1
    assert second.err.count('run "paramspec-lint baseline"') == 1


def test_with_a_fresh_baseline_the_output_is_that_of_plain_mypy(project):
    project.load("erasures")
    for name in ("disabled_inline.py", "disabled_section.py"):
        (project.folder / name).unlink()
    project.replace("silent.py", "  # type: ignore[decorator-erases-type]", "")
    project.write_config()
    project.baseline()
    flags = ["--strict", "--warn-unreachable", "--disallow-any-expr", "--show-error-end"]
    flags += ["--enable-error-code=deprecated", "--enable-error-code=possibly-undefined"]
    with_plugin = project.mypy(*flags)
    project.replace("mypy.ini", "plugins = paramspec_lint.mypy_plugin", "")
    assert "Statement is unreachable" in with_plugin.out
    assert with_plugin == project.mypy(*flags)


def test_changes_with_a_warm_cache_and_with_none(project):
    project.load("changes", "before")
    project.baseline()
    # The same entries under every mypy and Python that the tests run with, and as in format 1.
    released = parse((FIXTURES / "changes" / "before.baseline").read_bytes(), "released")
    written = parse(project.read(BASELINE).encode(), BASELINE)
    assert (released.format, written.format) == (1, 3)
    assert Counter(written.sides[0]) == Counter(released.sides[0])
    assert project.mypy().errors == []
    project.load("changes", "after")
    warm = project.mypy()
    project.assert_as_expected(warm.errors)
    assert 'from "(x: int) -> list[str] | None" to "(x: int) -> list[str | None]"' in warm.out
    assert project.mypy("--cache-dir=/dev/null").errors == warm.errors
    project.baseline()
    assert project.mypy().errors == []


def test_changes_in_the_daemon(project):
    project.load("changes", "before")
    project.write(BASELINE, (FIXTURES / "changes" / "before.baseline").read_bytes())
    assert project.dmypy("run").errors == []
    project.load("changes", "after")
    project.assert_as_expected(project.dmypy("run").errors)
    project.baseline()
    # No source file has changed, and `check` does not restart the daemon.
    accepted = project.dmypy("check", ".")
    assert "Found" in accepted.out
    assert accepted.errors == []


@needs_workers
def test_changes_and_erasures_with_two_workers(project):
    project.load("changes", "after")
    project.write(BASELINE, (FIXTURES / "changes" / "before.baseline").read_bytes())
    project.assert_as_expected(project.mypy("-n", "2").errors)
    (project.folder / BASELINE).unlink()
    without = project.mypy("-n", "2")
    assert set(without.codes) == {"decorator-erases-type"}
    assert without.err.count('run "paramspec-lint baseline"') == 1


def test_a_name_that_stood_for_a_standard_decorator_may_come_to_erase(project):
    project.write_config()
    cached = "import functools\nerase = functools.lru_cache(maxsize=None)"
    project.write("a.py", ERASING.replace("def erase(function): ...", cached))
    project.baseline()
    assert project.mypy().errors == []
    project.write("a.py", ERASING)
    assert project.mypy().codes == ["decorator-erases-type"]
