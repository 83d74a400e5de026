import pytest

from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.project.settings import SettingsFinder


@pytest.mark.parametrize(
    ("files", "flags", "named", "written_for"),
    [
        ({}, {}, (), set()),
        ({"ty.toml": "", "pyrightconfig.json": "{}"}, {}, (), {"ty", "pyright"}),
        ({"pyproject.toml": "[tool.ty.rules]\n[tool.pyrefly]"}, {}, (), {"ty", "pyrefly"}),
        ({"member/pyproject.toml": "[tool.basedpyright]"}, {}, (), {"basedpyright"}),
        ({"member/pyproject.toml": "", "pyrefly.toml": ""}, {}, (), {"pyrefly"}),
        ({"pyproject.toml": '[tool.paramspec-lint]\nchecker = "ty"'}, {}, ("ty",), {"ty"}),
        (
            {"pyproject.toml": '[tool.pyright]\n[tool.paramspec-lint]\nchecker = ["ty"]'},
            {"checker": ["pyrefly,mypy", "mypy"]},
            ("pyrefly", "mypy"),
            {"pyrefly", "mypy", "pyright"},
        ),
    ],
)
def test_checkers_are_named_or_configured(tmp_path, files, flags, named, written_for):
    for folder in (".git", "member"):
        (tmp_path / folder).mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    path = str(tmp_path / "member" / "lib.py")
    settings = SettingsFinder(flags).for_file(path)
    assert settings.named_checkers == named
    assert settings.options_for(path).checkers == written_for


def test_an_unknown_checker_is_an_error():
    with pytest.raises(ParamspecLintError, match=r"--checker: `pyrite` .* did you mean `pyright`"):
        SettingsFinder({"checker": ["pyrite"]})
