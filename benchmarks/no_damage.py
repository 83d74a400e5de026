"""Fix the standard library and ten packages, and run two of their test suites before and after.

    python benchmarks/no_damage.py

The suites run in a scratch environment, into which their test dependencies are installed.
"""

import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
from pathlib import Path

from packages import PINS, scratch_copy, tool

PACKAGES = [
    *PINS.values(),
    *("sqlalchemy==2.0.36", "pandas==2.2.3", "sympy==1.13.3", "flask==3.1.0", "twisted==24.11.0"),
]
# Source distributions that ship their tests: the folder to fix, and what pytest is given.
SUITES = {
    "tornado==6.4.2": (
        "tornado",
        [f"tornado/test/{name}_test.py" for name in ("gen", "web", "testing", "concurrent")],
    ),
    "sympy==1.13.3": (
        "sympy",
        ["sympy/core", "sympy/sets", "sympy/logic", "sympy/utilities/tests/test_decorator.py"],
    ),
}
# These are broken on purpose, to test the interpreter's own errors.
NOT_PYTHON = ("site-packages", "__pycache__", "bad*.py", "lib2to3")


def fix(name, folder, *paths):
    """Prints a row, and returns the number of sites fixed, or None after any error."""
    command = [tool("paramspec-fix"), "--no-cache", "--unsafe-fixes", *paths]
    first = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    second = subprocess.run([*command, "--check", "-q"], cwd=folder, capture_output=True, text=True)
    errors = [line for line in first.stderr.splitlines() if not line.startswith("warning: ")]
    sites = len(re.findall(r":\d+: fixed `", first.stdout))
    files = re.search(r"Read ([\d,]+) file", first.stdout).group(1)
    is_stable = second.returncode == 0
    print(
        f"| {name} | {files} | {sites} | {len(errors)} | {'yes' if is_stable else 'NO'} |",
        flush=True,
    )
    print(*errors, sep="\n", end="\n" * bool(errors), file=sys.stderr)
    return sites if is_stable and not errors else None


def outcomes(python, folder, tests):
    command = [python, "-m", "pytest", "-q", "-rA", "-p", "no:cacheprovider", *tests]
    output = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    return sorted(
        re.findall(r"^(PASSED|FAILED|ERROR|XFAIL|XPASS) (\S+::\S+)", output, re.MULTILINE)
    )


def suite_agrees(pin, scratch, python):
    package, tests = SUITES[pin]
    download = ["download", "-q", "--no-deps", "--no-binary", package, "-d", scratch, pin]
    subprocess.run([python, "-m", "pip", *download], check=True)
    with tarfile.open(next(scratch.glob(f"{package}-*.tar.gz"))) as archive:
        archive.extractall(scratch, filter="data")
    folder = scratch / pin.replace("==", "-")
    before = outcomes(python, folder, tests)
    sites = fix(f"{pin}, with its tests", folder, package)
    after = outcomes(python, folder, tests)
    passed = sum(outcome == "PASSED" for outcome, _ in after)
    verdict = "the same" if before == after else "DIFFERENT"
    print(f"{pin}: {len(after):,} tests, {passed:,} pass; results are {verdict}", file=sys.stderr)
    return bool(sites and passed) and before == after


def main():
    print("| Code | Files | Sites fixed | Errors | Second run is idle |\n|---|---|---|---|---|")
    results = []
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        skipped = shutil.ignore_patterns(*NOT_PYTHON)
        library = shutil.copytree(sysconfig.get_path("stdlib"), scratch / "library", ignore=skipped)
        results.append(
            fix(f"Python {sysconfig.get_python_version()}'s library", library) is not None
        )
        for pin in PACKAGES:
            with scratch_copy(pin) as folder:
                results.append(fix(pin, folder) is not None)
        python = scratch / "environment/bin/python"
        subprocess.run([sys.executable, "-m", "venv", scratch / "environment"], check=True)
        needs = ["pytest<8", "hypothesis", "mpmath<1.4", "typing_extensions"]
        subprocess.run([python, "-m", "pip", "install", "-q", *needs], check=True)
        results += [suite_agrees(pin, scratch, python) for pin in SUITES]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
