import subprocess
import sys
from pathlib import Path

import libcst
import pytest
from libcst.codemod import CodemodContext

from paramspec_lint import fix_source
from paramspec_lint.codemod import ParamSpecCommand
from workflows.workspace import DECORATOR

pytestmark = pytest.mark.newest_only

TOOL = (sys.executable, "-m", "libcst.tool")
EXTERNAL = ("codemod", "-x", "paramspec_lint.codemod.ParamSpecCommand")
SOURCE = DECORATOR.format(name="timed")
# libcst prints this back without the space.
ODD = "try:\n    pass\nexcept OSError :\n    pass\n"


def sources(workspace):
    return {path: text for path, text in workspace.snapshot().items() if path.suffix == ".py"}


@pytest.mark.parametrize(
    ("command", "paths"),
    [
        (EXTERNAL, ["."]),
        pytest.param(
            ("codemod", "codemod.ParamSpecCommand", "-j2"),
            ["app", "vendor/named.py"],
            marks=pytest.mark.slow,
        ),
    ],
)
def test_it_gives_the_bytes_that_paramspec_fix_does(workspace, command, paths):
    settings = '[tool.paramspec-lint]\ntarget-version = "3.8"\nexclude = ["vendor"]'
    files = {
        "pyproject.toml": settings,
        ".libcst.codemod.yaml": "modules: [paramspec_lint]\nformatter: [tr, a-z, A-Z]",
        "app/.gitignore": "built.py",
        ".venv/lib/installed.py": SOURCE,
        ".venv/lib/old.py": "print 'Python 2'",
        "app/._shop.py": b"\0\5\x16\7",
        "app/built.py": SOURCE,
        "app/shop.py": (Path(__file__).parents[2] / "fixtures/demo/shop.py").read_bytes(),
        "app/windows.py": "\ufeff" + SOURCE.replace("\n", "\r\n"),
        "app/latin.py": f"# coding: latin-1\n# é{SOURCE}".encode("latin-1"),
        "app/odd.py": SOURCE + ODD,
        "app/old_mac.py": SOURCE.replace("\n", "\r"),
        "app/untouched.py": ODD,
        "app/untouched_mac.py": "x = 1\r",
        "vendor/named.py": SOURCE,
    }
    for name, content in files.items():
        workspace.write(name, content)
    before = sources(workspace)
    assert workspace.fix(*paths).returncode == 0
    expected = sources(workspace)
    assert sum(before[path] != expected[path] for path in before) == 4 + len(paths)
    for name, content in files.items():
        workspace.write(name, content)

    run = workspace.run(*TOOL, *command, *paths, "--hide-progress")

    assert run.returncode == 0, run.stderr
    assert "accepts a keyword that the function lacks" in run.stderr
    assert sources(workspace) == expected


@pytest.mark.slow
def test_it_is_listed_and_formats_on_request(workspace):
    workspace.write(".libcst.codemod.yaml", "modules: [paramspec_lint]\nformatter: [tr, a-z, A-Z]")
    assert workspace.run(*TOOL, "list").stdout.startswith("codemod.ParamSpecCommand - Rewrite")
    workspace.write("lib.py", SOURCE)
    assert workspace.run(*TOOL, *EXTERNAL, "--format", "lib.py").returncode == 0
    assert workspace.read("lib.py") == fix_source(SOURCE).source.upper()


@pytest.mark.parametrize(
    ("path", "status", "said"),
    [(".", 0, "no Python file found"), ("typo", 2, "typo: no such file")],
)
def test_it_says_when_there_is_nothing_to_read(workspace, path, status, said):
    run = workspace.run(*TOOL, *EXTERNAL, path)
    assert run.returncode == status
    assert said in run.stderr


def test_it_takes_standard_input_and_a_tree(tmp_path):
    run = subprocess.run(
        [*TOOL, *EXTERNAL, "-"], input=SOURCE, cwd=tmp_path, capture_output=True, text=True
    )
    assert run.stdout == fix_source(SOURCE).source + "\n"
    command = ParamSpecCommand(CodemodContext(filename=str(tmp_path / "unsaved.py")))
    assert command.transform_module(libcst.parse_module(SOURCE)).code == fix_source(SOURCE).source
