"""A signal at any moment leaves no traceback, no temporary folder and no child process."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from fix.helpers import PLAIN, commit, environment, run, wait_for, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

# Python runs this before a command's script. It sends a signal when a module is imported.
SITE = """\
import os, sys

def send():
    os.kill(os.getpid(), int(os.environ["SIGNAL"]))

class Finalizer:
    def __del__(self):
        send()

class Trap:
    def find_spec(self, name, path, target=None):
        if name == os.environ["MODULE"]:
            sys.meta_path.remove(self)
            exec(os.environ["ACTION"])

sys.meta_path.insert(0, Trap())
"""
CONVERTED = "try: send()\nexcept BaseException: raise ImportError"
STALLING_PLUGIN = "import os, time\nopen(os.environ['STALLED'], 'w').close()\ntime.sleep(200)\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    ("command", "module", "action"),
    [
        ("paramspec-fix", "argparse", "send()"),
        ("paramspec-lint explain", "typing", "send()"),
        ("paramspec-lint diff HEAD", "paramspec_lint.cli.diff", "send()"),
        ("paramspec-lint check", "pathspec", CONVERTED),
        ("paramspec-fix", "pathspec", "Finalizer(); import time; time.sleep(200)"),
        ("paramspec-lint check", "pathspec", "import atexit; atexit.register(send)"),
    ],
)
def test_a_signal_while_starting_or_ending(project, tmp_path, number, command, module, action):
    project.write({"a.py": "", ".gitignore": "build\n"})
    write(tmp_path, {"site/sitecustomize.py": SITE})
    trap = {"SIGNAL": str(int(number)), "MODULE": module, "ACTION": action}
    result = run(
        project.folder, *command.split(), env={"PYTHONPATH": str(tmp_path / "site"), **trap}
    )
    assert (result.returncode, result.stderr.removesuffix("interrupted\n")) == (130, "")


def processes_with(variable):
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        try:
            found += [path.parent.name] * (variable.encode() in path.read_bytes())
        except OSError:
            continue
    return found


@pytest.mark.newest_only
@pytest.mark.parametrize(
    ("command", "number"),
    [
        ("paramspec-fix", signal.SIGTERM),
        ("paramspec-lint check", signal.SIGINT),
        ("paramspec-fix --verify a.py", signal.SIGINT),
        ("paramspec-lint report", signal.SIGINT),
        ("paramspec-lint baseline", signal.SIGHUP),
        ("paramspec-lint diff HEAD", signal.SIGTERM),
    ],
)
def test_repeated_signals_while_child_processes_work(project, tmp_path, command, number):
    files = {"mypy.ini": "[mypy]\nplugins = stall.py\n", "stall.py": STALLING_PLUGIN, "a.py": PLAIN}
    files |= {f"m{index}.py": PLAIN * 20 for index in range(100)}
    project.write(files)
    commit(project.folder)
    temporary, stalled = tmp_path / "temporary", tmp_path / "stalled"
    temporary.mkdir()
    process = subprocess.Popen(
        command.split(),
        cwd=project.folder,
        env=environment(TMPDIR=str(temporary), STALLED=str(stalled)),
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
        start_new_session=True,
    )
    if command in ("paramspec-fix", "paramspec-lint check"):
        wait_for(lambda: len(processes_with(str(stalled))) > 1)
    else:
        wait_for(stalled.exists)
    for _ in range(3):
        os.killpg(process.pid, number)
    _, errors = process.communicate()
    said = [line for line in errors.splitlines() if not line.startswith("environment: ")]
    assert (process.returncode, said) in ((130, []), (130, ["interrupted"]))
    assert processes_with(str(stalled)) == os.listdir(temporary) == []
    assert {name: project.read(name) for name in project.files() if "pyc" not in name} == files
