"""The folders from which a project's imports resolve."""

import os

import pytest

from paramspec_lint.project.roots import source_roots, workspace_root


def roots(folder, base):
    return [os.path.relpath(root, base) for root in source_roots(str(folder))]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", 'tool.setuptools.package-dir = {"" = "lib"}'),
        ("pyproject.toml", 'tool.setuptools.package-dir = {"a.b" = "lib/a/b/", c = "other"}'),
        ("pyproject.toml", 'tool.setuptools.packages.find.where = ["lib", "gone"]'),
        ("pyproject.toml", 'tool.hatch.build.targets.wheel.packages = ["/lib/a/"]'),
        ("pyproject.toml", 'tool.hatch.build.sources = {lib = "", other = "a"}'),
        ("pyproject.toml", 'tool.poetry.packages = [{include = "a", from = "lib"}, {}, 1]'),
        ("pyproject.toml", 'tool.pdm.build.package-dir = "lib"'),
        ("pyproject.toml", 'tool.uv.build-backend.module-root = "lib"'),
        ("pyproject.toml", 'tool.maturin.python-source = "./lib"'),
        ("pyproject.toml", 'tool.scikit-build.wheel.packages = ["lib/a"]'),
        ("setup.cfg", "[options]\npackage_dir =\n    = lib\n"),
        ("setup.py", "setup(package_dir={\n    '': 'lib'})"),
    ],
)
def test_a_build_backend_names_a_root(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    for folder in ("lib/a/b", "other"):
        (tmp_path / folder).mkdir(parents=True)
    assert roots(tmp_path, tmp_path) == ["lib", "."]


def test_src_is_a_root_unless_it_is_a_package(tmp_path):
    (tmp_path / "src").mkdir()
    assert roots(tmp_path, tmp_path) == ["src", "."]
    (tmp_path / "src" / "__init__.py").touch()
    assert roots(tmp_path, tmp_path) == ["."]


def test_the_members_of_a_workspace_see_each_other(tmp_path):
    top = tmp_path / "[top]"
    for name in ("a", "b", "left"):
        (top / "libs" / name / "src").mkdir(parents=True)
        (top / "libs" / name / "pyproject.toml").touch()
    (top / "libs" / "notes").mkdir()
    (top / "pyproject.toml").write_text(
        '[tool.uv.workspace]\nmembers = ["libs/*"]\nexclude = ["libs/left"]\n'
    )
    assert workspace_root(str(top / "libs/b")) == str(top)
    assert roots(top / "libs/b", top) == ["libs/b/src", "libs/b", ".", "libs/a/src", "libs/a"]
    assert roots(top / "libs/left", top) == ["libs/left/src", "libs/left"]
