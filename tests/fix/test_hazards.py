"""Annotations are code: where they would be evaluated at each call, or acted on."""

from pathlib import Path

import pytest

from fix.helpers import PLAIN, commit
from paramspec_lint import fix_source
from paramspec_lint.index.store import Store

EVALUATED = "def wrapper(*args: _P.args, **kwargs: _P.kwargs) -> _R:"
QUOTED = 'def wrapper(*args: "_P.args", **kwargs: "_P.kwargs") -> "_R":'
BARE = "def wrapper(*args, **kwargs):"
WRAPS = "import functools\n" + PLAIN.replace("    def w", "    @functools.wraps(fn)\n    def w")
OUTER = "def outer(fn):\n    return logged(fn)\n"
FUNCTION = "@logged\ndef f(x: int) -> int: ...\n"
METHOD = "class A:\n    @logged\n    def m(self) -> int: ...\n"


def fixed_beside(project, decorator, users, more=""):
    project.write({"a.py": f"from deco import logged\n{users}", "b.py": more, "deco.py": decorator})
    return fix_source(decorator, filename=project.folder / "deco.py").source


@pytest.mark.parametrize(
    ("users", "header"),
    [
        (FUNCTION + "g = logged(abs)\ndef step(): return f(1) + g(1)\n", EVALUATED),
        (OUTER + "@outer\ndef f(): ...\n", EVALUATED),
        ("def step(logged): return logged(abs)\n", EVALUATED),
        ("def step(x): return logged(abs)(x)\n", QUOTED),
        ("def step():\n    @logged\n    def inner(): ...\n", QUOTED),
        ("def step():\n    class A:\n        @logged\n        def m(self): ...\n", QUOTED),
        ("step = lambda x: logged(abs)(x)\n", QUOTED),
        ("same = logged\ndef step(): same(abs)\n", QUOTED),
        ("def step():\n    import deco\n    deco.logged(abs)\n", QUOTED),
        ("TABLE = {'log': logged}\n", QUOTED),
        (OUTER + "@outer\ndef f(): ...\ndef step(): outer(abs)\n", QUOTED),
    ],
)
def test_nothing_is_evaluated_at_each_call(project, users, header):
    result = fixed_beside(project, WRAPS, users)
    assert header in result
    assert "def logged(fn: Callable[_P, _R]) -> Callable[_P, _R]:" in result


def test_nor_is_the_decorator_inside_a_factory():
    inner = "".join(f"    {line}" for line in WRAPS.splitlines(keepends=True)[1:])
    source = f"import functools\ndef made(n):\n{inner}    return logged\ndef step(): made(1)(abs)\n"
    assert 'def logged(fn: "Callable[_P, _R]") -> "Callable[_P, _R]":' in fix_source(source).source


@pytest.mark.parametrize(
    ("users", "more"),
    [
        (FUNCTION, "import a\nprint(a.f(1), a.f.__name__)\n"),
        (FUNCTION, "from a import f as g\ndef run():\n    h = g\n    return h(1)\n"),
        (FUNCTION, "def f(): ...\nread(f)\n"),
        (METHOD, "from a import A\nthing = A()\nprint(thing.m())\n"),
    ],
)
def test_a_wrapper_that_is_only_called_is_annotated(project, users, more):
    assert EVALUATED in fixed_beside(project, PLAIN, users, more)


@pytest.mark.parametrize(
    ("users", "more"),
    [
        (FUNCTION, "import a\nread(a.f)\n"),
        (FUNCTION, "from a import f as g\nTABLE = {'g': g}\n"),
        (FUNCTION, "def run():\n    from a import f\n    read(f)\n"),
        (FUNCTION, "def f(): ...\nclass B:\n    from a import f as g\n    read(g)\n"),
        (FUNCTION, "from a import *\nread(f)\n"),
        (FUNCTION, "from a import *\nprint(f.__annotations__)\n"),
        (FUNCTION, "from a import f\ndef find(): return f\nread(find())\n"),
        (FUNCTION, "import a as module\nread(module)\n"),
        (FUNCTION + "read(globals())\n", ""),
        (FUNCTION + "import builtins\nread(builtins.globals())\n", ""),
        ("@read\n" + FUNCTION, ""),
        ("g = logged(abs)\n", "from a import g\nread(g)\n"),
        ("read(logged(abs))\n", ""),
        (OUTER + "@outer\ndef f(): ...\n", "from a import f\nread(f)\n"),
        (METHOD, "def run(thing): read(thing.m)\n"),
        (METHOD, "from a import A\nclass B(A): ...\nread(B())\n"),
        (METHOD + "    def run(self, name): read(getattr(self, name))\n", ""),
        ("@read\n" + METHOD, ""),
    ],
)
def test_a_wrapper_that_may_be_read_is_not(project, users, more):
    result = fixed_beside(project, PLAIN, users, more)
    assert BARE in result
    assert "-> Callable[_P, _R]:" in result
    assert BARE not in fixed_beside(project, WRAPS, users, more)


def test_a_file_that_only_has_a_namesake_is_not_parsed_again(project, monkeypatch):
    parsed, tree = [], Store.tree
    monkeypatch.setattr(Store, "tree", lambda store, path: parsed.append(path) or tree(store, path))
    assert EVALUATED in fixed_beside(project, PLAIN, FUNCTION, "from other import f, logged\n")
    assert {Path(path).name for path in parsed} == {"a.py", "deco.py"}


@pytest.mark.parametrize(
    ("use", "vetoes"),
    [
        ("a.f.retries", True),
        ("a.f.assert_called_with(1)", False),
        ("a.f = fake()\na.f.retries", False),
        ("with patch('a.f'): a.f.retries", False),
    ],
)
def test_only_a_sure_use_vetoes(project, use, vetoes):
    assert (fixed_beside(project, WRAPS, FUNCTION, f"import a\n{use}\n") == WRAPS) == vetoes


@pytest.mark.parametrize("is_installed", [False, True])
def test_a_sibling_project_counts(project, is_installed):
    counted = """\
        class counted:
            def __init__(self, fn):
                self.fn = fn
            def __call__(self, *args, **kwargs):
                return self.fn(*args, **kwargs)
        @counted
        def f(x: int) -> int: ...
        """
    heir = "from typing import Generic\nfrom core import counted\nclass B(Generic[T], counted): ..."
    project.write({"one/pyproject.toml": "", "one/src/core/__init__.py": counted})
    commit(project.folder)
    env = {"PYTHONPATH": "two"} if is_installed else {}
    assert "would fix `counted`" in project.fix("--check", "one", env=env).stdout
    project.write({"two/pyproject.toml": "", "two/web/__init__.py": heir})
    assert "a subclass that the change could break" in project.fix("one", env=env).stdout


def test_a_stub_that_hides_the_fix_is_named(project):
    project.write({"a.py": PLAIN, "a.pyi": "def logged(fn: Any) -> Callable[..., Any]: ...\n"})
    for result in (project.fix("-q"), project.check(), project.check()):
        assert result.stderr.startswith("warning: a.py: checkers read the stub a.pyi")
    project.write({"a.pyi": "def logged(fn: Callable[P, R]) -> Callable[P, R]: ...\n"})
    assert project.check().stderr == ""


def test_a_notebook_is_not_passed_as_clean(project):
    project.write({"n.ipynb": '{"cells": []}'})
    result = project.check("n.ipynb")
    assert (result.returncode, result.stdout) == (2, "")
    assert "n.ipynb: not checked: notebooks" in result.stderr


def test_keywords_that_hold_their_own_entries_end_the_analysis():
    source = """\
def split(fn):
    def wrapper(*args, **kwargs):
        for name, value in kwargs.items():
            if isinstance(value, str):
                kwargs[name] = {part.strip() for part in value.split(",")}
        return fn(*args, **kwargs)
    return wrapper
"""
    assert "replaces an argument" in fix_source(source).findings[0].reason
