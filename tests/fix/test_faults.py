"""Whatever happens, each file is wholly old or wholly new, and nothing stray remains."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from fix.helpers import PLAIN, PLAIN_FIXED, environment, run, wait_for
from paramspec_lint import ParamspecLintError, fix_source
from paramspec_lint.errors import SourceError
from paramspec_lint.fix.rewrite import rewriter
from paramspec_lint.source.text import Edit
from paramspec_lint.source.writing import replace_file

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
FILES = {f"m{number:03}.py": PLAIN for number in range(150)}


def start(project, *words):
    return subprocess.Popen(
        ["paramspec-fix", *words],
        cwd=project.folder,
        env=environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def living(session):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, _, owner, *_ = stat.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        if int(owner) == session and state != "Z":
            found.append(int(stat.parent.name))
    return found


def workers(process):
    return [pid for pid in living(process.pid) if pid != process.pid]


def assert_whole(project, process):
    wait_for(lambda: not living(process.pid))
    assert {project.read(name) for name in FILES} <= {PLAIN, PLAIN_FIXED}


def test_a_worker_that_dies_costs_one_file(project):
    project.write(FILES)
    project.check()  # Fills the index, so that the next workers are those that rewrite.
    process = start(project, "-q", "-j2")
    os.kill(wait_for(lambda: workers(process))[0], signal.SIGSEGV)
    _, errors = process.communicate()
    assert (process.returncode, errors.count("\n"), "died" in errors) == (2, 1, True)
    assert [project.read(name) for name in FILES].count(PLAIN) == 1


@pytest.mark.parametrize("moment", ["analysing", "writing"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_in_mid_run(project, number, moment):
    project.write(FILES)
    process = start(project, "-q")
    wait_for(
        lambda: workers(process) if moment == "analysing" else project.read("m000.py") != PLAIN
    )
    (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
    _, errors = process.communicate()
    assert_whole(project, process)
    assert "Traceback" not in errors
    if number != signal.SIGKILL:
        assert project.files() == sorted(FILES)


@pytest.mark.newest_only
def test_two_runs_at_once(project):
    project.write(FILES)
    processes = [start(project, "-q"), start(project, "-q")]
    assert [(*process.communicate(), process.returncode) for process in processes] == [
        ("", "", 0)
    ] * 2
    assert {project.read(name) for name in FILES} == {PLAIN_FIXED}
    assert project.files() == sorted(FILES)


def test_a_disk_that_takes_no_more(project):
    project.write({"a.py": PLAIN})
    limit = (len(PLAIN), len(PLAIN))
    result = project.fix("-q", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
    assert (result.returncode, result.stderr) == (2, "error: a.py: cannot write: file too large\n")
    assert (project.read("a.py"), project.files()) == (PLAIN, ["a.py"])
    assert not list(project.folder.rglob("*.tmp"))


def test_a_read_only_file_or_folder(project):
    project.write({"a.py": PLAIN, "locked/b.py": PLAIN, "c.py": PLAIN})
    (project.folder / "a.py").chmod(0o444)
    (project.folder / "locked").chmod(0o555)
    # Root may write anywhere until it gives up that privilege.
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    result = run(project.folder, *as_user, "paramspec-fix", "-q")
    assert result.stderr.splitlines() == [
        "error: a.py: cannot write: the file is read-only",
        "error: locked/b.py: cannot write: its folder is read-only",
    ]
    assert [project.read(name) for name in project.files()] == [PLAIN, PLAIN_FIXED, PLAIN]


def test_symlink_loops_and_pipes(project):
    project.write({"a.py": PLAIN})
    (project.folder / "again").symlink_to(project.folder)
    (project.folder / "loop.py").symlink_to("loop.py")
    os.mkfifo(project.folder / "pipe.py")
    result = project.fix()
    assert [line.split(": ")[1] for line in result.stderr.splitlines()] == ["loop.py", "pipe.py"]
    assert (result.stdout.count("fixed `logged`"), project.read("a.py")) == (1, PLAIN_FIXED)


@pytest.mark.parametrize("words", [(), ("--diff",)])
def test_a_closed_pipe(project, words):
    project.write({"a.py": PLAIN})
    process = start(project, *words)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 2)
    assert project.read("a.py") == (PLAIN if words else PLAIN_FIXED)


def test_never_writes_over_a_file_that_changed(project):
    project.write({"a.py": "edited = True\n"})
    with pytest.raises(SourceError, match="changed after it was read"):
        replace_file(str(project.folder / "a.py"), b"new", expected=b"old")
    assert (project.read("a.py"), project.files()) == ("edited = True\n", ["a.py"])


@pytest.mark.parametrize(
    ("edit", "refusal"),
    [
        (Edit(0, 0, "("), "would not parse"),
        (Edit(0, 0, "print()\n"), "would change the program"),
        (Edit(PLAIN.index("fn)"), PLAIN.index("):"), "fn, /"), "would change the program"),
        (Edit(0, 0, "import typing\n"), "would be changed again"),
    ],
)
def test_a_faulty_rewrite_is_refused(monkeypatch, edit, refusal):
    monkeypatch.setattr(rewriter, "rewrite", lambda *_: rewriter.Rewrite([edit], frozenset()))
    with pytest.raises(ParamspecLintError, match=refusal):
        fix_source(PLAIN)
