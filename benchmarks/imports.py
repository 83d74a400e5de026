"""Fix installed packages, with and without `--unsafe-fixes`, and import every changed module.

None may stop importing, and no run may report an error. A module is imported from the unchanged
package only if it fails after the fix, to tell whether the fix is to blame.
"""

import importlib.metadata
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from packages import (
    ALL_PINS,
    DOWNLOADS,
    command_line,
    environment,
    module_name,
    print_heading,
    print_row,
    tool,
)

PACKAGES = [
    *("scipy", "numpy", "pandas", "sympy", "mpmath", "networkx", "matplotlib", "sklearn"),
    *("skimage", "astropy", "xarray", "dask", "pint", "nltk", "joblib", "django", "celery"),
    *("sentry_sdk", "sqlalchemy", "twisted", "tornado", "scrapy", "cherrypy", "fabric"),
    *("paramiko", "pymongo", "redis", "botocore", "IPython", "funcy", "boltons"),
]
# For test modules, for the fixes, and for Scrapy, which does not import with a newer w3lib.
NEEDED = ["pytest==8.3.4", "typing_extensions", "w3lib==2.2.1"]
COLUMNS = {
    "changed": "Modules changed",
    "unimportable": "Did not import before",
    "broken": "Stopped importing",
    "errors": "Errors",
}


def copy_as_project(package, site, folder):
    """With the package's own `requires-python`, so that it gets the spelling that it would get."""

    def copy(source, target):
        (shutil.copy2 if source.endswith(".py") else os.link)(source, target)

    shutil.copytree(site / package, folder / package, copy_function=copy)
    for libraries in site.glob("*.libs"):  # Compiled modules find these by a relative path.
        (folder / libraries.name).symlink_to(libraries)
    name = ALL_PINS[package].partition("==")[0]
    (installed,) = importlib.metadata.distributions(name=name, path=[str(site)])
    requirement = installed.metadata.get("Requires-Python") or ">=3.8"
    (folder / "pyproject.toml").write_text(f'[project]\nrequires-python = "{requirement}"\n')


def import_failures(python, folder, package, modules):
    if not modules:
        return {}
    variables = {**os.environ, "MPLBACKEND": "agg", "OPENBLAS_NUM_THREADS": "1"}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.NamedTemporaryFile() as output:
        script = Path(__file__).with_name("import_each.py")
        command = [python, script, output.name, package, *modules]
        finished = subprocess.run(
            command, cwd=folder, env=variables, input=b"", capture_output=True
        )
        if finished.returncode:
            return dict.fromkeys(modules, finished.stderr.decode(errors="replace")[-300:])
        return json.load(output)


def measure(python, site, folder, package, flags):
    """Fixes the copy in `folder`, and then undoes that."""
    originals = {path: path.read_bytes() for path in (folder / package).rglob("*.py")}
    fix = subprocess.run(
        [tool("paramspec-fix"), "--quiet", *flags, package],
        cwd=folder,
        env={**os.environ, "VIRTUAL_ENV": str(python.parents[1])},
        capture_output=True,
        text=True,
    )
    errors = [line for line in fix.stderr.splitlines() if not line.startswith("warning: ")]
    if fix.returncode and not errors:
        errors = [f"paramspec-fix exited with {fix.returncode}"]
    changed = [path for path, content in originals.items() if path.read_bytes() != content]
    # Importing a `__main__` would run a program.
    modules = [module_name(p.relative_to(folder)) for p in changed if p.name != "__main__.py"]
    after = import_failures(python, folder, package, modules)
    before = import_failures(python, site, package, list(after))
    if before and import_failures(python, site, package, [package]):
        errors.append(f"{package} itself does not import in this environment")
    broken = [f"{name}: {cause}" for name, cause in after.items() if name not in before]
    for line in (*errors, *broken):
        print(f"  {line}", file=sys.stderr)
    for path in changed:
        path.write_bytes(originals[path])
    return Counter(
        changed=len(modules), unimportable=len(before), broken=len(broken), errors=len(errors)
    )


def main():
    packages = command_line(__doc__, PACKAGES).packages
    python = environment("imports", {*(ALL_PINS[name] for name in PACKAGES + packages), *NEEDED})
    (site,) = python.parents[1].resolve().glob("lib/*/site-packages")
    print("Each cell gives the default fix, then `--unsafe-fixes`.\n")
    print_heading("Package", *COLUMNS.values())
    safe, unsafe = Counter(), Counter()
    for package in packages:
        # Beside the environment, so that compiled files can be linked and not copied.
        with tempfile.TemporaryDirectory(dir=DOWNLOADS) as scratch:
            folder = Path(scratch)
            copy_as_project(package, site, folder)
            first = measure(python, site, folder, package, [])
            second = measure(python, site, folder, package, ["--unsafe-fixes"])
        print_row(ALL_PINS[package], *(f"{first[key]} / {second[key]}" for key in COLUMNS))
        safe.update(first)
        unsafe.update(second)
    print_row("All", *(f"{safe[key]:,} / {unsafe[key]:,}" for key in COLUMNS))
    total = safe + unsafe
    return 1 if total["broken"] or total["errors"] or not total["changed"] else 0


if __name__ == "__main__":
    sys.exit(main())
