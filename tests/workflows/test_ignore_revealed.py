import pytest

from paramspec_lint.workflows.verify.ignore_comments import BARE, IgnoreComments
from workflows.workspace import DECORATOR


def test_every_fix_is_applied_and_each_new_error_is_marked(workspace):
    workspace.load("marks")
    assert workspace.mypy_errors() == []
    run = workspace.fix("--verify", "--ignore-revealed", "decorators.py")
    assert (run.returncode, run.stderr.splitlines()[1:]) == (0, [])
    assert workspace.read("callers.py") == workspace.read("callers.expected")
    decorators = workspace.read("decorators.py")
    assert "Fixed 3 sites" in run.stdout
    assert "fixed `warmed` with an `Any` wrapper" in run.stdout
    assert "fixed `broken`\n" in run.stdout
    assert decorators.count("type: ignore") == 1
    assert 'now"  # type: ignore[assignment]' in decorators
    assert '  callers.py:10: Argument 1 to "double" has incompatible type' in run.stdout
    assert workspace.mypy_errors() == []


def test_a_fix_whose_error_cannot_take_a_comment_is_held_back(workspace):
    calls = "@good\ndef f(): ...\nf(1)\n@bad\ndef g() -> int: return 0\n"
    unreachable = "n = g()\nif isinstance(n, str):\n    del \\\n        n\n"
    workspace.write("mypy.ini", "[mypy]\n[mypy-lib]\nwarn_unreachable = True\n")
    decorators = DECORATOR.format(name="good") + DECORATOR.format(name="bad")
    workspace.write("lib.py", decorators + calls + unreachable)
    run = workspace.fix("--verify", "--ignore-revealed")
    assert "held back `bad`" in run.stdout
    assert "f(1)  # type: ignore[call-arg]\n" in workspace.read("lib.py")
    assert workspace.read("lib.py").endswith(unreachable)


@pytest.mark.newest_only
def test_no_comment_goes_outside_the_project_unless_the_file_is_named(workspace):
    calls = "from lib import timed\n@timed\ndef f(): return 0\nf(1)\n"
    workspace.write("mypy.ini", "[mypy]\nmypy_path = ../outside\n")
    workspace.write("../outside/other.py", calls)
    workspace.write("app.py", "import other\n")
    workspace.write("lib.py", DECORATOR.format(name="timed"))
    assert "held back `timed`" in workspace.fix("--verify", "--ignore-revealed").stdout
    assert workspace.read("../outside/other.py") == calls
    workspace.fix("--verify", "--ignore-revealed", ".", "../outside/other.py")
    assert "f(1)  # type: ignore[call-arg]" in workspace.read("../outside/other.py")


@pytest.mark.newest_only
def test_comments_go_to_the_whole_repository_from_one_of_its_members(workspace):
    workspace.run("git", "init", "-q")
    workspace.write("ty.toml", '[environment]\nextra-paths = ["core"]')
    workspace.write("core/pyproject.toml", "")
    workspace.write("core/lib.py", DECORATOR.format(name="timed"))
    workspace.write("app/main.py", "from lib import timed\n@timed\ndef f(): ...\nf(1)\n")
    workspace.folder /= "core"
    workspace.fix("--verify", "--checker=ty", "--ignore-revealed")
    assert "f(1)  # ty: ignore[" in workspace.read("../app/main.py")


@pytest.mark.parametrize(
    ("before", "added", "dropped", "after"),
    [
        (b"f()\r\ng()\r\n", {"a"}, set(), b"f()  # type: ignore[a]\r\ng()\r\n"),
        (b"f()\rg()", {"a"}, set(), b"f()  # type: ignore[a]\rg()"),
        (
            b"\xef\xbb\xbff('\xc3\xa9') ",
            {"a"},
            set(),
            b"\xef\xbb\xbff('\xc3\xa9')  # type: ignore[a]",
        ),
        (b"f() #type:ignore[b,c]\n", {"a"}, set(), b"f() #type:ignore[b,c,a]\n"),
        (b"f()  # type: ignore[a, b]\n", {"c"}, {"a"}, b"f()  # type: ignore[b, c]\n"),
        (b"f()  # type: ignore\n", set(), {BARE}, b"f()\n"),
        (b"f()  # type: ignore[a]  # noqa\n", set(), {"a"}, b"f()  # noqa\n"),
        (b"x = 1  # type: int  # type: ignore[a]\n", set(), {"a"}, b"x = 1  # type: int\n"),
        (
            b"f()  # why  # type: ignore\n",
            {"a"},
            set(),
            b"f()  # type: ignore[a]  # why  # type: ignore\n",
        ),
        (b"# type: ignore[a]\nf()\n", set(), {"a"}, b"f()\n"),
    ],
)
def test_comments_are_merged(before, added, dropped, after):
    assert IgnoreComments(before).edited({1: added}, {1: dropped}) == after


def test_other_encodings_are_kept():
    before = "# coding: latin-1\nf('é')  # déjà\n".encode("latin-1")
    after = "# coding: latin-1\nf('é')  # type: ignore[a]  # déjà\n".encode("latin-1")
    assert IgnoreComments(before).edited({2: {"a"}}, {}) == after


@pytest.mark.parametrize("source", [b"x = \\\n 1\n", b"x = '''\n'''\n", b"x = f'''{(1,\n2)}'''\n"])
def test_no_comment_goes_on_a_continued_line(source):
    assert IgnoreComments(source).place_for(1) == 2


def test_a_module_with_its_own_section_keeps_the_global_error_codes(workspace):
    codes = "enable_error_code = unused-awaitable\ndisable_error_code = attr-defined, arg-type"
    workspace.write("mypy.ini", f"[mypy]\n{codes}\n[mypy-use]\nwarn_return_any = True\n")
    start = "from asyncio import Future\n@timed\ndef start() -> Future[int]: raise ValueError\n"
    workspace.write("lib.py", DECORATOR.format(name="timed") + start)
    workspace.write("use.py", "from lib import start\nstart()\nstart().extra\n")
    run = workspace.fix("--verify", "--ignore-revealed")
    marked = "start()  # type: ignore[unused-awaitable]\nstart().extra\n"
    assert workspace.read("use.py").endswith(marked)
    assert "`arg-type` is disabled" in run.stderr
