"""Run the cases of several modules, each as a project of its own."""

import shutil
import sys

import pytest

from fix import cases, expected
from fix.helpers import mypy_errors, run

MYPY_FLAGS = ("--python-version=3.10", "--ignore-missing-imports")
each_project = pytest.mark.parametrize("case", cases.PROJECTS, ids=lambda path: path.name)


@pytest.fixture(scope="module")
def standard_cache(tmp_path_factory):
    """mypy's cache of the standard library, which takes most of a small run."""
    folder = tmp_path_factory.mktemp("standard")
    (folder / "start.py").write_text("import asyncio, contextlib, functools, inspect, logging\n")
    assert mypy_errors(folder, *MYPY_FLAGS) == {}
    return folder / ".mypy_cache"


@each_project
@pytest.mark.xdist_group("project cases")
def test_case(case, tmp_path, standard_cache):
    project, env = cases.copy_project(case, tmp_path)
    shutil.copytree(standard_cache, project / ".mypy_cache")
    verdict, flags = cases.header(case, "expect"), cases.header(case, "flags").split()

    def errors():
        return mypy_errors(project, *MYPY_FLAGS, env=env)

    def printed():
        result = run(project, sys.executable, "-B", "main.py", env=env)
        assert result.returncode == 0, result.stderr
        return result.stdout

    before, output = cases.sources(project), printed()
    assert verdict == "inert" or bool(errors()) == (verdict == "fixed")
    if cases.header(case, "findings"):
        assert cases.unreported(case, cases.findings(project, env)) == set()
    for extra in ([], ["--check"]):
        result = run(project, "paramspec-fix", *flags, *extra, ".", env=env)
        assert result.returncode == 0, result.stdout + result.stderr
    assert printed() == output
    expected.assert_as_kept(case, expected.changed_files(project, case))
    assert verdict == "inert" or errors() == {}, cases.sources(project)
    if verdict in ("fixed", "untouched"):
        assert (cases.sources(project) == before) == (verdict == "untouched")


@each_project
@pytest.mark.slow
@pytest.mark.newest_only
def test_a_file_alone_gets_the_rewrite_that_it_gets_with_the_tree(case, tmp_path):
    project, env = cases.copy_project(case, tmp_path)

    def diff(*words):
        return run(project, "paramspec-fix", "--diff", "--unsafe-fixes", *words, env=env).stdout

    alone = "".join(diff(name) for name in cases.sources(project))
    assert alone == diff("--no-cache", ".") == diff(".")
