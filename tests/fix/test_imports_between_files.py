"""A file's rewrite follows imports on disk, and never depends on which paths were named."""

import itertools

import pytest

from fix.helpers import mypy_errors
from paramspec_lint import fix_source

FILES = {
    "shop/__init__.py": "from .base import forgiving as forgiving\n",
    "shop/errors.py": """
        def refuse(reason):
            raise PermissionError(reason)


        def attempt(fn, *args, **kwargs):
            try:
                return fn(*args, **kwargs)
            except ValueError:
                return None
        """,
    "shop/base.py": """
        from . import errors


        def forgiving(label):
            def decorate(fn):
                def wrapper(*args, **kwargs):
                    return errors.attempt(fn, *args, **kwargs)

                return wrapper

            return decorate
        """,
    "shop/views.py": """
        from typing_extensions import assert_type

        from shop import forgiving
        from shop.errors import refuse


        def quietly():
            return forgiving("quiet")


        def guarded(fn):
            def wrapper(*args, **kwargs):
                try:
                    return fn(*args, **kwargs)
                except KeyError:
                    refuse("unknown")

            return wrapper


        @quietly()
        def price(item: str) -> int:
            return int(item)


        assert_type(price("1"), int | None)
        assert_type(guarded(len)("a"), int)
        """,
}


@pytest.mark.newest_only
def test_any_order_of_runs_gives_the_result_of_one(project):
    project.write(FILES)
    project.fix()
    together = {name: project.read(name) for name in FILES}
    assert mypy_errors(project.folder) == {}
    assert project.fix("--check").returncode == 0
    for order in itertools.islice(itertools.permutations(list(FILES)[1:]), 0, None, 5):
        project.write(FILES)
        for name in order:
            project.fix(name)
        assert {name: project.read(name) for name in FILES} == together


def test_the_cache_notices_a_change_in_an_imported_file(project):
    project.write(FILES)
    assert "_R | None" in project.fix("--diff", "shop/views.py").stdout
    project.write({"shop/errors.py": FILES["shop/errors.py"].replace("return None", "raise")})
    assert "_R | None" not in project.fix("--diff", "shop/views.py").stdout


def test_the_api_notices_a_change_in_an_imported_file(project):
    project.write(FILES)
    path = project.folder / "shop/views.py"
    assert "_R | None" in fix_source(path.read_text(), filename=path).source
    project.write({"shop/errors.py": FILES["shop/errors.py"].replace("return None", "raise")})
    assert "_R | None" not in fix_source(path.read_text(), filename=path).source


@pytest.mark.parametrize(("start", "newline"), [("\ufeff", "\n"), ("", "\r\n"), ("", "\r")])
def test_imported_files_as_people_save_them(project, start, newline):
    project.write(FILES)
    expected = project.fix("--diff", "shop/views.py").stdout
    for name in ("shop/__init__.py", "shop/base.py", "shop/errors.py"):
        text = start + project.read(name).lstrip().replace("\n", newline)
        (project.folder / name).write_bytes(text.encode())
    assert project.fix("--diff", "shop/views.py").stdout == expected


def test_the_cache_notices_a_file_that_appears(project):
    project.write({name: text for name, text in FILES.items() if name != "shop/base.py"})
    assert "quietly() ->" not in project.fix("--diff", "shop/views.py").stdout
    project.write(FILES)
    assert "quietly() ->" in project.fix("--diff", "shop/views.py").stdout


def test_cycles_and_broken_imports_leave_the_site_alone(project):
    delegate = "from {0} import wrap_{0}\n\n\ndef wrap_{1}(fn):\n    return wrap_{0}(fn)\n"
    project.write({"a.py": delegate.format("b", "a"), "b.py": delegate.format("a", "b")})
    project.write({"c.py": delegate.format("broken", "c"), "broken.py": "def ("})
    result = project.fix("--check", "a.py", "b.py", "c.py")
    assert (result.returncode, result.stderr) == (0, "")


def test_never_runs_the_code(project):
    project.write({**FILES, "shop/__init__.py": "open('ran', 'w')\n" + FILES["shop/__init__.py"]})
    project.fix()
    assert "ran" not in project.files()
