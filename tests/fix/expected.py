"""What the fix makes of each case, kept in full in fixtures/expected.

That folder holds just the files that the fix changes, so a case with none there must not change.
`scripts/update-expected` writes it anew, and `git diff` then shows what a change to the code did.
"""

import shutil
import tempfile
from pathlib import Path

from fix import cases
from fix.helpers import ROOT, run, write

FOLDER = ROOT / "fixtures" / "expected"


def kept(case):
    """Returns the expected text of each of the case's files that changes, by its path."""
    paths = [FOLDER / case.name, *(FOLDER / case.name).rglob("*.py")]
    return {p.relative_to(FOLDER).as_posix(): p.read_bytes() for p in paths if p.is_file()}


def assert_as_kept(case, changed):
    advice = "If the change is right, run scripts/update-expected"
    assert sorted(changed) == sorted(kept(case)), advice
    for name, content in changed.items():
        assert content.decode() == kept(case)[name].decode(), advice


def changed_files(folder, originals):
    found = {}
    for path in sorted(folder.rglob("*.py")):
        name = path.relative_to(folder)
        if path.read_bytes() != (originals / name).read_bytes():
            found[(originals / name).relative_to(cases.FOLDER).as_posix()] = path.read_bytes()
    return found


def fixed_modules(folder):
    cases.copy_modules(folder)
    cases.fix_modules(folder)
    return changed_files(folder, cases.FOLDER)


def fixed_project(case, folder):
    project, env = cases.copy_project(case, folder)
    flags = cases.header(case, "flags").split()
    result = run(project, "paramspec-fix", "--no-cache", *flags, ".", env=env)
    assert result.returncode == 0, result.stdout + result.stderr
    return changed_files(project, case)


def update():
    with tempfile.TemporaryDirectory() as scratch:
        files = fixed_modules(Path(scratch))
        for case in cases.PROJECTS:
            files |= fixed_project(case, Path(scratch, case.name))
    shutil.rmtree(FOLDER, ignore_errors=True)
    write(FOLDER, files)


if __name__ == "__main__":
    update()
