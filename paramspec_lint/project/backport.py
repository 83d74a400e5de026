"""Whether code that runs below Python 3.10 can import `ParamSpec` from typing_extensions.

A problem is worded to follow "typing_extensions, ". The imports inside functions put off
`packaging`, which is slow to import.
"""

import glob
import re
from dataclasses import replace

from paramspec_lint.model.options import OLDEST_TARGET, PARAM_SPEC_TARGET, Options
from paramspec_lint.project.config_files import folders_up, tomllib
from paramspec_lint.project.python_versions import oldest_python

_MANIFESTS = (
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "requirements*",
    "Pipfile",
    "environment.*",
)
_SCRIPT_BLOCK = re.compile(r"(?m)^# /// script\n((?:#(?: .*)?\n)+?)# ///$")


def backport_problem(root: str, target: tuple[int, int]) -> str | None:
    if target >= PARAM_SPEC_TARGET or not _has_project_to_ask(root):
        return None
    from paramspec_lint.project import dependencies

    return dependencies.project_problem(root, target)


def _has_project_to_ask(root: str) -> bool:
    if any(glob.glob(name, root_dir=f) for f in folders_up(root) for name in _MANIFESTS):
        return True
    return oldest_python(root) < PARAM_SPEC_TARGET


def with_script_metadata(options: Options, path: str, text: str) -> Options:
    """Return the options for a script that names its own Python and dependencies (PEP 723)."""
    block = "# /// script" in text and _SCRIPT_BLOCK.search(re.sub(r"\r\n?", "\n", text))
    if not block:
        return options
    from paramspec_lint.project import dependencies, specifiers

    try:
        table = tomllib.loads(re.sub(r"(?m)^# ?", "", block[1]))
    except tomllib.TOMLDecodeError:
        table = {"requires-python": None}  # As any requirement that cannot be read, it allows all.
    target = options.target_version
    if "requires-python" in table:
        minors = specifiers.python_minors(specifiers.standard_range(table["requires-python"]))
        target = min(target, max(OLDEST_TARGET, (3, min(minors, default=0))))
    if target >= PARAM_SPEC_TARGET:
        return options
    problem = dependencies.script_problem(path, table.get("dependencies"), target)
    return replace(options, target_version=target, backport_problem=problem)
