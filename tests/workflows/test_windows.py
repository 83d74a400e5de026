"""What differs on Windows, with its platform name and its refusal of links put on."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

from paramspec_lint.checkers.mirror import Mirror
from paramspec_lint.checkers.mypy.command_line import parse_command


def test_the_mypy_command_keeps_its_backslashes(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    line = parse_command(r'.venv\Scripts\python.exe -m mypy --config-file ci\mypy.ini "my src\a"')
    assert line.launcher == [r".venv\Scripts\python.exe", "-m", "mypy"]
    assert line.arguments == ["--config-file", r"ci\mypy.ini", r"my src\a"]


def test_the_mirror_needs_no_right_to_make_links(tmp_path, monkeypatch):
    def refuse(*arguments):
        raise OSError("a required privilege is not held")

    for name in ("project/app.py", "project/py.typed", "outside/lib.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    monkeypatch.setitem(sys.modules, "_winapi", SimpleNamespace(CreateJunction=os.symlink))
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(os, "symlink", refuse)
    # Leave out the machine's own files, in the folders above.
    scandir = os.scandir
    monkeypatch.setattr(
        os, "scandir", lambda top: scandir(top) if top.startswith(str(tmp_path)) else []
    )
    mirror = Mirror(str(tmp_path / "scratch" / "mirror"), [str(tmp_path / "project")])
    monkeypatch.undo()
    mirror.show({str(tmp_path / "project" / "app.py"): b"fixed"})
    shown = Path(mirror.path(str(tmp_path / "project")))
    assert (shown / "app.py").read_text() == "fixed"
    assert (shown / "py.typed").read_text() == "project/py.typed"
    assert (shown / "../outside/lib.py").read_text() == "outside/lib.py"
    assert (tmp_path / "project" / "app.py").read_text() == "project/app.py"
