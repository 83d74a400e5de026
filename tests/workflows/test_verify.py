import re
import sys

import pytest

from workflows.workspace import DECORATOR

HEADINGS = {"inside the decorator:": "inside", "revealed in callers:": "revealed"}
# A mypy plugin that acts from the second time that mypy is started.
ON_SECOND_RUN = """
import os, signal, time
from mypy.plugin import Plugin

flag = os.path.join(os.environ["TMPDIR"], os.pardir, "started")
if os.path.exists(flag):
    {action}
open(flag, "w").close()

def plugin(version):
    return Plugin
"""


def listed_errors(output):
    """(fix, heading, path, line) for each error under a fix that is held back."""
    found = set()
    for line in output.splitlines():
        if held := re.search(r"held back `(.+?)`", line):
            fix = held[1]
        elif line.strip() in HEADINGS:
            heading = HEADINGS[line.strip()]
        elif place := re.match(r"    (\S+):(\d+): \S", line):
            found.add((fix, heading, place[1], int(place[2])))
    return found


def commented_errors(workspace):
    return {
        (fix, found[1], path.relative_to(workspace.folder).as_posix(), number)
        for path in workspace.folder.rglob("*.py")
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if (found := re.search(r"# (inside|revealed): (.+)", line))
        for fix in found[2].split()
    }


def without_lines(errors):
    return sorted(re.sub(r":\d+:", ":", error) for error in errors)


def one_good_one_bad(workspace):
    workspace.write("lib.py", DECORATOR.format(name="good") + DECORATOR.format(name="bad"))
    workspace.write(
        "app.py",
        "from lib import bad, good\n\n@good\ndef f(x: int): ...\n@bad\ndef g(): ...\ng(1)\n",
    )


def test_each_fix_is_judged_by_the_errors_that_it_causes(workspace):
    workspace.load("shop")
    before, files = workspace.mypy_errors(), workspace.snapshot()
    names = re.findall(r"^def (\w+)\((?:fn|times)", workspace.read("shop/decorators.py"), re.M)

    run = workspace.fix("--verify", "shop")

    assert (run.returncode, run.stderr.splitlines()[1:]) == (0, [])
    fixed = re.findall(r": fixed `(\w+)`", run.stdout)
    assert fixed == [name for name in names if not name.startswith("guilty")]
    assert "fixed `loose` with an `Any` wrapper" in run.stdout
    assert listed_errors(run.stdout) == commented_errors(workspace)
    lines = workspace.read("shop/decorators.py").splitlines()
    for line, name in re.findall(r":(\d+): held back `(\w+)`", run.stdout):
        assert lines[int(line) - 1].startswith(f"def {name}(")
        assert "Callable" not in lines[int(line) - 1]
    assert "left" not in run.stdout
    assert len(before) == 2
    assert without_lines(workspace.mypy_errors()) == without_lines(before)
    changed = [path.name for path, text in workspace.snapshot().items() if files.get(path) != text]
    assert changed == ["decorators.py"]
    assert not list(workspace.temporary.iterdir())


def test_many_decorators_take_three_runs_as_two_do(workspace):
    for n in range(20):
        call = f"@deco{n}\ndef f(x: int) -> None: ...\nf({'1' if n % 2 else 'None'})\n"
        workspace.write(f"module{n}.py", DECORATOR.format(name=f"deco{n}") + call)
    many = workspace.fix("--verify", "--check").stdout.splitlines()[-1]
    assert many.startswith("Verified in 3 mypy runs: held back 10 sites.")


def test_a_dry_run_on_one_file_sees_callers_elsewhere_and_writes_nothing(workspace):
    one_good_one_bad(workspace)
    files = workspace.snapshot()
    run = workspace.fix("--verify", "--diff", "--check", "--python", sys.executable, "lib.py")
    assert run.returncode == 1
    assert "+def good(fn: Callable" in run.stdout
    assert "+def bad" not in run.stdout
    assert listed_errors(run.stderr) == {("bad", "revealed", "app.py", 7)}
    assert "Verified in 3 mypy runs: held back 1 site." in run.stderr
    assert workspace.snapshot() == files


def test_what_mypy_cannot_check_is_named(workspace):
    workspace.write("pkg/__init__.py", DECORATOR.format(name="good"))
    workspace.write("pkg/quiet.py", DECORATOR.format(name="quiet"))
    workspace.write("mypy.ini", "[mypy]\n[mypy-pkg.quiet]\nignore_errors = True\n")
    workspace.write("a/setup.py", "")
    workspace.write("b/setup.py", "")
    run = workspace.fix("--verify", "pkg")
    assert run.returncode == 0
    assert "warning: only" not in run.stderr
    assert "warning: mypy reports nothing on pkg/quiet.py" in run.stderr


def test_the_plugin_and_its_baseline_still_pass(workspace):
    one_good_one_bad(workspace)
    workspace.write("mypy.ini", "[mypy]\nplugins = paramspec_lint.mypy_plugin\nfiles = .\n")
    assert workspace.lint("baseline").returncode == 0
    run = workspace.fix("--verify")
    assert ": fixed `good`" in run.stdout
    assert listed_errors(run.stdout) == {("bad", "revealed", "app.py", 7)}
    assert workspace.mypy_errors() == []


def test_nothing_changes_if_mypy_cannot_finish(workspace):
    one_good_one_bad(workspace)
    workspace.write("broken.py", "def (:\n")
    files = workspace.snapshot()
    run = workspace.fix("--verify", "lib.py")
    assert run.returncode == 2
    assert "\nerror: mypy could not finish: broken.py:1: " in run.stderr
    assert workspace.snapshot() == files


def test_a_run_that_is_cut_short_leaves_nothing_behind(workspace):
    one_good_one_bad(workspace)
    workspace.write("mypy.ini", "[mypy]\nplugins = ../trouble.py\n")
    files = workspace.snapshot()
    for action, status, said in [
        ("os.kill(os.getppid(), signal.SIGINT); time.sleep(60)", 130, "interrupted"),
        ("os.kill(os.getpid(), signal.SIGKILL)", 2, "killed by signal 9"),
    ]:
        workspace.write("../trouble.py", ON_SECOND_RUN.format(action=action))
        run = workspace.fix("--verify")
        assert run.returncode == status
        assert said in run.stderr
        assert workspace.snapshot() == files
        assert not list(workspace.temporary.iterdir())


def test_a_read_only_file_is_left_out_of_what_is_verified(workspace):
    workspace.write("locked.py", DECORATOR.format(name="locked"))
    (workspace.folder / "locked.py").chmod(0o444)
    run = workspace.fix("--verify")
    assert run.returncode == 2
    assert run.stderr == "error: locked.py: cannot write: the file is read-only\n"
    assert "Verified" not in run.stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--ignore-revealed"], "--ignore-revealed needs --verify"),
        (["--add-ignores"], "--add-ignores needs --verify"),
        (["--python", "python"], "--python needs --verify"),
        (["--verify", "-"], "--verify needs files on disk"),
    ],
)
def test_flags_that_do_not_go_together(workspace, arguments, said):
    run = workspace.fix(*arguments)
    assert run.returncode == 2
    assert said in run.stderr


def test_a_plain_fix_imports_nothing_for_verifying(workspace):
    workspace.write("empty.py", "")
    script = "import sys, paramspec_lint.cli.fix as f; f.main(['-q']); print(*sys.modules)"
    modules = workspace.run(sys.executable, "-c", script).stdout.split()
    assert "paramspec_lint.cli.fix" in modules
    assert not [name for name in modules if re.search(r"^mypy|checkers\.|verify", name)]


@pytest.mark.slow
def test_a_package_with_its_own_section_is_checked_for_the_environments_python(workspace):
    minor = 12 + (sys.version_info.minor == 12)
    pretend = f"import sys; sys.version_info = (3, {minor}); exec(sys.argv[2])"
    script = f'[ "$1" = -c ] && set -- -c "{pretend}" "$@"\nexec {sys.executable} "$@"'
    workspace.write("../python", f"#!/bin/sh\n{script}\n")
    (workspace.folder / "../python").chmod(0o755)
    workspace.write("mypy.ini", "[mypy]\npackages = shop\n[mypy-shop.*]\nwarn_return_any = True\n")
    call = f"import sys\n@bad\ndef f(): ...\nif sys.version_info[:2] == (3, {minor}):\n    f(1)\n"
    workspace.write("shop/__init__.py", DECORATOR.format(name="bad") + call)
    assert "held back `bad`" in workspace.fix("--verify", "--python", "../python").stdout
