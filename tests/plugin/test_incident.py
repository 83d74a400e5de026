"""A nested function loses its decorator, and mypy fails on a line that nobody touched."""

import json

import pytest

from plugin.projects import BASELINE, needs_workers

DECORATOR = '    @timed(phase="compile")\n'
RECORDED = (
    "# paramspec-lint baseline, format 1. Update it with `paramspec-lint baseline`.\n"
    '{"file": "convert.py", "function": "compile_frame.compile_inner", '
    '"decorators": [["timing.timed", "erases"]], "type": "Any"}\n'
)
REMOVED = (
    "convert.py",
    5,
    "decorator-removed",
    'Decorator "timing.timed" was removed from "compile_frame.compile_inner"; undo that or run '
    '"paramspec-lint baseline"\n'
    'Its type changes from "Any" to "(code: str, one_graph: bool) -> int"',
)


@pytest.fixture
def incident(project):
    project.load("incident")
    project.write(BASELINE, RECORDED)
    return project


def test_from_the_cache_and_as_the_baseline_changes(incident):
    assert incident.mypy().status == 0
    incident.replace("convert.py", DECORATOR, "")
    assert incident.mypy().errors == [REMOVED]
    assert incident.mypy().errors == [REMOVED]
    incident.write(BASELINE, RECORDED.splitlines()[0])
    assert incident.mypy().errors == []
    incident.write(BASELINE, b"\xef\xbb\xbf" + RECORDED.replace("\n", "\r\n").encode())
    assert incident.mypy().errors == [REMOVED]


@needs_workers
def test_with_two_workers(incident):
    incident.replace("convert.py", DECORATOR, "")
    assert incident.mypy("-n", "2").errors == [REMOVED]


def test_beside_pydantic_with_settings_in_pyproject(incident):
    pytest.importorskip("pydantic.mypy")
    (incident.folder / "mypy.ini").unlink()
    (incident.folder / BASELINE).rename(incident.folder / "types.txt")
    incident.write(
        "pyproject.toml",
        '[tool.mypy]\nplugins = ["pydantic.mypy", "paramspec_lint.mypy_plugin"]\n'
        '[tool.paramspec-lint]\nbaseline = "types.txt"\nline-length = 80\n'
        "[tool.pydantic-mypy]\ninit_forbid_extra = true\n",
    )
    incident.replace("convert.py", DECORATOR, "")
    incident.write(
        "model.py",
        "from pydantic import BaseModel\nfrom timing import timed\n\n"
        "class User(BaseModel):\n    name: str\n    @timed\n    def greet(self) -> str:\n"
        "        return ''\n\nUser.model_construct(nmae='')\n",
    )
    run = incident.mypy(".")
    assert [error[:3] for error in run.errors] == [
        REMOVED[:3],
        ("model.py", 7, "decorator-erases-type"),
    ]
    assert 'Unexpected keyword argument "nmae"' in run.out


def test_in_the_daemon_across_edits_of_sources_baseline_and_settings(incident):
    original = incident.read("convert.py")
    assert incident.dmypy("run").status == 0
    incident.replace("convert.py", DECORATOR, "")
    assert incident.dmypy("run").errors == [REMOVED]
    incident.write("convert.py", original)
    assert incident.dmypy("recheck").status == 0
    incident.write(BASELINE, f"<<<<<<< HEAD\n{RECORDED}=======\n>>>>>>> other\n")
    assert incident.dmypy("recheck").out.count("merge conflict markers") == 1
    (incident.folder / BASELINE).unlink()
    erased = incident.dmypy("run")
    assert erased.codes == ["decorator-erases-type"]
    assert "merge" not in erased.out
    incident.write_config("[paramspec-lint]\nallow-decorators = timed\n")
    assert incident.dmypy("check", ".").status == 0


def test_diff_ties_the_untouched_line_to_the_removed_decorator(incident):
    (incident.folder / BASELINE).unlink()
    incident.commit()
    incident.replace("convert.py", DECORATOR, "")
    before = incident.snapshot()
    run = incident.lint("diff", "HEAD", "--output-format", "json")
    assert run.status == 1
    assert incident.snapshot() == before
    assert run.out.count("decorator-removed") == 1
    assert "convert.py:8: " in json.dumps(json.loads(run.out))
    assert "1 regression, 1 new mypy error" in run.err
