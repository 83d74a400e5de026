"""The names that files go by, and which of them can be checked together."""

import os

import pytest

from paramspec_lint.project.module_names import ImportLayout, module_sets


def sets(files, roots=("src", ""), installed=()):
    """Each set as a line: its names, then its aliases."""
    paths = {f"/p/{name}": text.encode() for name, text in files.items()}
    folders = [os.path.normpath(f"/p/{root}") for root in roots]
    layout = ImportLayout("/p", folders, lambda folder: f"{folder}/__init__.py" in paths, installed)
    return [
        " ".join([*sorted(each.names.values()), *map("=".join, sorted(each.aliases.items()))])
        for each in module_sets(paths, layout)
    ]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"src/acme/a/__init__.py": "", "src/acme/b.py": ""}, ["acme.a acme.b"]),
        ({"src/a.py": "", "run.py": "from src import a"}, ["run src.a"]),
        ({"src/a.py": "", "run.py": "import os, src.a as b\nimport a"}, ["a run src.a=a"]),
        ({"pkg/__init__.py": "", "pkg/data/a.py": ""}, ["pkg pkg.data.a"]),
        ({"bin/run.py": "import util", "bin/util.py": ""}, ["run util"]),
        ({"bin/run.py": "from . import util", "bin/util.py": ""}, ["bin.run bin.util"]),
        (
            {"acme/a/__init__.py": "", "b.py": "\ufefffrom acme import (  # why\r\n  a,\r\n)"},
            ["acme.a b"],
        ),
        ({"tests/unit/a.py": "", "tests/b.py": "import unit.a"}, ["b unit.a"]),
        ({"ext/redis.py": "import redis", "a.py": "import ext.redis"}, ["a ext.redis"]),
        ({"bin/types.py": "", "bin/a.py": "import types"}, ["bin.a bin.types"]),
        ({"setup.py": "", "my-tools/setup.py": ""}, ["my-tools.setup setup"]),
        ({"my-app/__init__.py": "", "my-app/a.py": ""}, ["my-app my-app.a"]),
        ({"util.py": "", "bin/util.py": "", "bin/a.py": "import util"}, ["util", "a util"]),
        ({"src/shop/__init__.py": "", "tests/shop/__init__.py": ""}, ["shop", "shop"]),
    ],
)
def test_names_follow_packages_and_imports(files, expected):
    assert sets(files) == expected


def test_a_script_does_not_hide_a_library_from_the_rest():
    files = {"src/a.py": "import redis", "examples/redis.py": ""}
    assert sets(files, installed={"redis"}) == ["a", "redis"]


def test_a_project_in_a_later_set_still_finds_the_others():
    names = ("a/tests/__init__.py", "b/tests/__init__.py", "a/common/__init__.py")
    files = {f"/p/{name}": b"" for name in names}
    layout = ImportLayout("/p", ["/p"], lambda folder: f"{folder}/__init__.py" in files, ())
    paths = [each.search_path for each in module_sets(files, layout)]
    assert paths == [["/p/a", "/p", "/p/b"], ["/p/b", "/p", "/p/a"]]
