"""A mypy command as it is written in CI."""

import pytest

from paramspec_lint.checkers.mypy.command_line import parse_command
from paramspec_lint.errors import ParamspecLintError


@pytest.mark.parametrize(
    ("command", "launcher", "arguments"),
    [
        ("mypy tests/mypy", "mypy", "tests/mypy"),
        ("uv run --frozen mypy -p a tests/mypy", "uv run --frozen mypy", "-p a tests/mypy"),
        ("uv run --with mypy mypy a", "uv run --with mypy mypy", "a"),
        ("A=b python -m mypy \\\n  --exclude '.*' *.py", "python -m mypy", "--exclude .* a.py"),
        ("bin/dmypy run --timeout 5 -- --strict a", "bin/mypy", "--strict a"),
        ("scripts/check --fast", "scripts/check --fast", ""),
    ],
)
def test_the_launcher_ends_at_mypy(tmp_path, monkeypatch, command, launcher, arguments):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tests/mypy").mkdir(parents=True)
    for name in ("a.py", ".hidden"):
        (tmp_path / name).touch()
    line = parse_command(command)
    assert line.launcher == launcher.split()
    assert line.arguments == arguments.split()


@pytest.mark.parametrize("command", ["cd a && mypy", "mypy | tee log", "mypy $(git ls-files)"])
def test_what_needs_a_shell_is_refused(command):
    with pytest.raises(ParamspecLintError, match="needs a shell"):
        parse_command(command)
