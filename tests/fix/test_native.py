"""A rewrite looks as if the file's author had written it."""

import glob
import os
import shutil
import sys

import pytest

from fix.cases import MODULES, header
from fix.helpers import PLAIN, PLAIN_FIXED, fixed, mypy_errors, run, write

SWALLOWS = """\
def logged(fn):
    def wrapper(*args, **kwargs):
        try:
            return fn(*args, **kwargs)
        except OSError:
            return None

    return wrapper
"""
MARKS = "def mark(fn):\n    return fn\n"
NAMED = PLAIN.replace("(*args", "(self, *args")


def test_a_file_without_imports():
    assert fixed(PLAIN) == PLAIN_FIXED


@pytest.mark.parametrize(
    "top",
    [
        '"""Docstring."""\n\n',
        "#!/usr/bin/env python\n# Licence.\n\n",
        '"""Doc."""\n\nfrom __future__ import annotations\n\n',
    ],
)
def test_imports_go_below_what_opens_the_file(top):
    assert fixed(top + "\n" + PLAIN).replace("\n\n\nfrom", "\n\nfrom") == top + PLAIN_FIXED


def test_a_comment_stays_with_its_function():
    assert "\n\n\n# About it.\ndef logged(" in fixed("import os\n\n\n# About it.\n" + PLAIN)


@pytest.mark.parametrize(
    ("top", "expected"),
    [
        ("import typing as t\n", "def logged(fn: t.Callable[_P, _R])"),
        ("import typing\n", '_P = typing.ParamSpec("_P")'),
        ("from typing import Callable as Fn\n", "def logged(fn: Fn[_P, _R])"),
        (
            "from typing import Dict, cast\n",
            "from typing import Callable, Dict, ParamSpec, TypeVar, cast\n",
        ),
        (
            "from typing import cast, Dict\n",
            "from typing import Callable, cast, Dict, ParamSpec, TypeVar\n",
        ),
        (
            "from typing import (\n    Dict,  # old\n    Union,\n)\n",
            "    Dict,  # old\n    ParamSpec,\n    TypeVar,\n",
        ),
        (
            "from typing import Dict\nfrom typing import Union\n",
            "from typing import Dict\nfrom typing import ParamSpec\n",
        ),
        (
            "from typing_extensions import Concatenate\n",
            "from typing_extensions import Concatenate, ParamSpec\n",
        ),
        (
            "import os\nfrom sys import argv\n",
            "import os\nfrom collections.abc import Callable\nfrom sys import argv\n",
        ),
        ("import attr\n", "from typing import ParamSpec, TypeVar\n\nimport attr\n"),
        ("NAME = 'a'\n", "_P = ParamSpec('_P')"),
    ],
)
def test_follows_the_imports_and_quotes_of_the_file(top, expected):
    assert expected in fixed(f"{top}\n\n{PLAIN}")


@pytest.mark.parametrize(
    ("definition", "is_reused"),
    [
        ('T = TypeVar("T")', True),
        ('T = TypeVar("T", bound=int)', False),
        ('T = TypeVar("T", int, str)', False),
        ('T = TypeVar("T", covariant=True)', False),
        ('T = TypeVar("T", default=int)', False),
        ('if TYPE_CHECKING:\n    T = TypeVar("T")', False),
    ],
)
def test_reuses_only_a_variable_that_means_the_same(definition, is_reused):
    result = fixed(f"from typing import TYPE_CHECKING, TypeVar\n\n{definition}\n\n\n{PLAIN}")
    assert ("Callable[_P, T]" in result) == is_reused


def test_a_variable_defined_later_is_not_reused():
    assert "Callable[_P, _R]" in fixed(
        f'from typing import TypeVar\n\n\n{PLAIN}\n\nR = TypeVar("R")\n'
    )


@pytest.mark.parametrize(
    ("top", "target", "expected"),
    [
        ("", "3.10", "_R | None"),
        ("", "3.9", "Optional[_R]"),
        ("from typing import Optional\n\nx: Optional[int]\n", "3.12", "Optional[_R]"),
        ("from __future__ import annotations\n\nx: int | None\n", "3.8", "_R | None"),
    ],
)
def test_spells_unions_as_the_file_and_target_do(top, target, expected):
    assert f"Callable[_P, {expected}]" in fixed(top + SWALLOWS, target_version=target)


def test_an_import_that_the_rewrite_left_unused_goes():
    loose = PLAIN.replace("(fn)", "(fn: Any) -> Any")
    assert "Any" not in fixed(f"from typing import Any\n\n\n{loose}")
    assert "import Any, " in fixed(f'from typing import Any\n\n__all__ = ["Any"]\n\n\n{loose}')
    assert "import Any, " in fixed(f'from typing import Any\n\nx: "list[Any]"\n\n\n{loose}')


def test_keeps_tabs_when_it_wraps():
    result = fixed(PLAIN.replace("    ", "\t"), line_length=40)
    assert (
        "def logged(\n\tfn: Callable[_P, _R],\n) -> Callable[_P, _R]:\n\tdef wrapper(\n\t\t*args"
        in result
    )


def test_a_pragma_stays_on_the_def_line():
    result = fixed(PLAIN.replace("(fn):", "(fn):  # noqa: D103"), line_length=40)
    assert (
        "def logged(  # noqa: D103\n    fn: Callable[_P, _R],\n) -> Callable[_P, _R]:\n" in result
    )


def test_comments_inside_a_signature_stay():
    result = fixed(PLAIN.replace("(fn):", "(\n    fn,  # the target\n):"))
    assert "(\n    fn: Callable[_P, _R],  # the target\n) -> Callable[_P, _R]:" in result


def test_a_one_line_function():
    assert "def mark(fn: _T) -> _T: return fn\n" in fixed("def mark(fn): return fn\n")


def test_uses_pep_695_where_the_file_does():
    result = fixed(f"def first[T](items: list[T]) -> T: ...\n\n\n{PLAIN}\n\n{MARKS}")
    assert "def logged[**P, R](fn: Callable[P, R]) -> Callable[P, R]:" in result
    assert "def mark[T](fn: T) -> T:" in result
    assert "TypeVar" not in result


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs PEP 695 at run time")
def test_pep_695_output_of_every_case_passes_mypy(tmp_path):
    for path in (path for path in MODULES if header(path, "expect") != "inert"):
        source = path.read_text(encoding="utf-8") + "\n\ndef same[X](x: X) -> X:\n    return x\n"
        write(tmp_path, {path.name: fixed(source, unsafe_fixes=bool(header(path, "flags")))})
    assert mypy_errors(tmp_path) == {}


def old_python(version):
    pyenv = glob.glob(os.path.expanduser(f"~/.pyenv/versions/{version}.*/bin/python"))
    found = pyenv[0] if pyenv else shutil.which(f"python{version}")
    return found or pytest.skip(f"no Python {version}")


@pytest.mark.parametrize("version", ["3.8", "3.9"])
@pytest.mark.newest_only
def test_output_for_old_targets_runs_on_them(tmp_path, version):
    attribute = PLAIN.replace("    return wrapper", "    wrapper.calls = 0\n    return wrapper")
    samples = [SWALLOWS, NAMED, attribute, SWALLOWS.replace("(*args", "(self, *args")]
    python = old_python(version)
    backport = ("install", "-q", "--target", tmp_path, "typing_extensions==4.12.2")
    assert run(tmp_path, sys.executable, "-m", "pip", *backport).returncode == 0
    for top in ("", "from collections.abc import Callable\n"):
        for sample in samples:
            source = fixed(f"{top}{sample}\nprint(logged(abs)(-2))\n", target_version=version)
            result = run(tmp_path, python, "-c", source)
            assert (result.stdout, "_F" in source or "_P" in source) == ("2\n", True), result.stderr
