"""Take people's annotations off their decorators, run the fix, and count what comes back.

A function is lost if mypy knew its parameters before `stripping.py` ran, and not after.
"""

import hashlib
import json
import sys
from collections import Counter
from pathlib import Path

from mypy.version import __version__ as mypy_version

from packages import (
    ALL_PINS,
    DOWNLOADS,
    census,
    command_line,
    finding_on,
    findings_after_a_fix,
    print_shares,
    scratch_copy,
    sources,
)
from stripping import strip

# Chosen for their typed decorators, before any of them was measured.
PACKAGES = [
    *("sqlalchemy", "pymongo", "jinja2", "flask", "streamlit"),
    *("polars", "xarray", "huggingface_hub", "optuna", "discord"),
]
TARGET = 0.78


def lost_functions(package, stripped):
    """Cached, since it does not depend on paramspec-lint."""
    pin = ALL_PINS[package]
    scripts = (Path(__file__).with_name(name) for name in ("mypy_census.py", "stripping.py"))
    method = mypy_version + sys.version + "".join(script.read_text() for script in scripts)
    cache = DOWNLOADS / f"lost-{pin}-{hashlib.sha256(method.encode()).hexdigest()[:12]}.json"
    if not cache.exists():
        before, after = (census(each, package)["functions"] for each in (sources(pin), stripped))
        lost = [name for name, has in before.items() if has and after.get(name) is False]
        cache.write_text(json.dumps(lost))
    return json.loads(cache.read_text())


def measure(package):
    """The numbers of lost and regained functions, and of the misses by decorator and reason."""
    with scratch_copy(ALL_PINS[package]) as folder:
        strip(folder / package)
        lost = lost_functions(package, folder)
        findings = findings_after_a_fix(folder, package)
        after = census(folder, package, "--erasers")
    missed = [name for name in lost if not after["functions"].get(name)]
    misses = Counter()
    for name in missed:
        causes = {(each["name"], reason(each, findings)) for each in after["erasers"].get(name, ())}
        misses.update(causes or [(name, "mypy's types point to no decorator of this function")])
    return len(lost), len(lost) - len(missed), misses


def reason(eraser, findings):
    finding = finding_on(eraser, findings)
    if finding is None:
        return "no finding"
    return f"{finding['fixability']}: {finding['reason'] or finding['message']}"


def main():
    arguments = command_line(__doc__, PACKAGES, "list the misses by decorator and size")
    titles = "Functions lost", "Regained"
    share = print_shares(arguments, measure, titles, ("Decorator", "What `check` says"))
    return 0 if share >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
