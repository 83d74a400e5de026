"""The cases in fixtures/cases: runnable modules, and folders with a `main.py`.

The first line says what is expected. `fixed`: mypy rejects it before and accepts it after.
`truthful`: mypy accepts it before and after. `untouched`: no byte changes. `inert`: only its
behaviour is judged. A `# flags:` line is for paramspec-fix, and `# findings:` lists what `check`
must report. A `# type: ignore[code]` marks a wrong call that mypy must come to reject. A folder's
`installed/` stands for third-party code. `# needs: mypy 2`, `no pyright` or `no ty` marks a case
that meets a limit in docs/forms.md otherwise.

fixtures/expected has each case's output in full. Run `scripts/update-expected` after adding one.
"""

import json
import re
import shutil

from fix.helpers import ROOT, run

FOLDER = ROOT / "fixtures" / "cases"
MODULES = sorted(FOLDER.glob("*.py"))
PROJECTS = sorted(path.parent for path in FOLDER.glob("*/main.py"))
PYPROJECT = '[project]\nname = "cases"\nrequires-python = ">=3.10"\n'


def header(path, key):
    text = (path / "main.py" if path.is_dir() else path).read_text(encoding="utf-8")
    found = re.search(rf"^# {key}: (.*)$", text, re.MULTILINE)
    return found.group(1) if found else ""


def copy_modules(folder):
    (folder / "pyproject.toml").write_text(PYPROJECT)
    for path in MODULES:
        shutil.copy(path, folder)


def fix_modules(folder, *extra):
    for flags in {header(path, "flags") for path in MODULES}:
        names = [path.name for path in MODULES if header(path, "flags") == flags]
        result = run(folder, "paramspec-fix", "--no-cache", *flags.split(), *extra, *names)
        assert result.returncode == 0, result.stderr or result.stdout


def copy_project(case, folder):
    """Returns the project's folder, and the variables under which its installed code is found."""
    project = shutil.copytree(case, folder / "project")
    if (project / "installed").exists():
        (project / "installed").rename(folder / "installed")
    if not (project / "pyproject.toml").exists():
        (project / "pyproject.toml").write_text(PYPROJECT)
    return project, {"PYTHONPATH": str(folder / "installed")}


def sources(folder):
    found = sorted(folder.rglob("*.py"))
    return {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in found}


def findings(folder, env=None):
    result = run(folder, "paramspec-lint", "check", "--output-format=json", ".", env=env)
    assert result.returncode < 2, result.stderr
    return json.loads(result.stdout)


def unreported(case, found):
    wanted = set(filter(None, header(case, "findings").split(", ")))
    return wanted - {f"{finding['rule']} {finding['name']}" for finding in found}
