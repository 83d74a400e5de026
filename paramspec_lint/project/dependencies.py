"""What a project or a script asks of typing_extensions, and whether that is enough."""

import ast
import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from packaging.markers import InvalidMarker, Marker
from packaging.requirements import InvalidRequirement, Requirement

from paramspec_lint.project import specifiers
from paramspec_lint.project.config_files import (
    as_list,
    as_table,
    folders_up,
    ini,
    lookup,
    pyproject,
    read_text,
    shown,
    toml,
)
from paramspec_lint.project.python_versions import newest_python
from paramspec_lint.project.setup_script import setup_script

# ParamSpec and Concatenate came in 3.10.0.0, and a Protocol or Generic over them in 3.10.0.2.
_NEEDED = "3.10.0.2"
_NAME = r"(?i:typing[-_.]extensions)(?![\w.-])"
_LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock")


@dataclass(frozen=True)
class _Declaration:
    file: str
    versions: specifiers.Alternatives
    marker: Marker | None = None
    pythons: specifiers.Alternatives = field(default_factory=list)
    """Poetry's own way to write a marker."""

    def applies_to(self, minor: int) -> bool:
        if self.pythons and minor not in specifiers.python_minors(self.pythons):
            return False
        python = {"python_version": f"3.{minor}", "python_full_version": f"3.{minor}.0"}
        try:
            return self.marker is None or self.marker.evaluate(python)
        except (ValueError, KeyError):
            return True

    def is_too_old(self) -> bool:
        candidates = [_NEEDED, "4", "999", *specifiers.versions_near_bounds(self.versions)]
        new_enough = specifiers.standard_range(f">={_NEEDED}")[0].filter(candidates)
        return bool(self.versions) and not specifiers.allows_any(self.versions, new_enough)


def project_problem(root: str, target: tuple[int, int]) -> str | None:
    by_folder = ([*_declared(folder)] for folder in folders_up(root))
    declared = next(filter(None, by_folder), [])
    if not declared:
        return "which the project does not declare; add it to its dependencies"
    minors = range(target[1], max(target, newest_python(root))[1] + 1)
    return _problem(declared, list(_locked(root)), minors)


def script_problem(path: str, dependencies: object, target: tuple[int, int]) -> str | None:
    declared = list(_parsed(path, dependencies))
    if not declared:
        return "which the script does not declare; add it to its dependencies"
    return _problem(declared, [], range(target[1], 40))


def _problem(declared: list[_Declaration], locked: list[_Declaration], minors: range) -> str | None:
    """The import is unconditional, so the newer versions of Python need it too."""
    for each in (*declared, *locked):
        if each.is_too_old() and any(map(each.applies_to, minors)):
            return f"which {shown(each.file)} pins to a version that is too old; ask for >=4"
    for minor in minors:
        if not any(each.applies_to(minor) for each in declared):
            file = shown(declared[0].file)
            return f"which {file} does not ask for on Python 3.{minor}; remove its marker"
    return None


def _declared(folder: str) -> Iterator[_Declaration]:
    """As a dependency that users get, so not in an extra or a group for development."""
    project, file = pyproject(folder), os.path.join(folder, "pyproject.toml")
    yield from _parsed(file, lookup(project, "project", "dependencies"))
    yield from _parsed(file, lookup(project, "tool", "flit", "metadata", "requires"))
    yield from _from_poetry(file, lookup(project, "tool", "poetry", "dependencies"))
    pipfile = os.path.join(folder, "Pipfile")
    yield from _from_poetry(pipfile, lookup(toml(pipfile), "packages"))
    config = os.path.join(folder, "setup.cfg")
    yield from _parsed(config, lookup(ini(config), "options", "install_requires"))
    yield from _from_setup_script(folder)
    yield from _from_conda(folder)
    listed = lookup(project, "tool", "setuptools", "dynamic", "dependencies", "file")
    names = [*sorted(glob.glob("requirements.*", root_dir=folder)), *as_list(listed)]
    yield from _from_files([os.path.join(folder, str(name)) for name in names])


def _parsed(file: str, texts: object) -> Iterator[_Declaration]:
    """From requirements that stand one on a line, in a string or a list of them."""
    lines = "\n".join(map(str, as_list(texts)))
    for line in re.findall(rf"(?m)^[ \t]*({_NAME}.*)", lines):
        try:
            requirement = Requirement(re.split(r"\s+(?:#|--)|\\$", line)[0].strip())
        except InvalidRequirement:
            yield _Declaration(file, [])
        else:
            yield _Declaration(file, [requirement.specifier], requirement.marker)


def _from_files(paths: list[str]) -> Iterator[_Declaration]:
    waiting, seen = paths[::-1], set()
    while waiting:
        path = waiting.pop()
        if os.path.realpath(path) not in seen:
            seen.add(os.path.realpath(path))
            text = read_text(path) or ""
            yield from _parsed(path, text)
            included = re.findall(r"(?m)^(?:-r|--requirement)[ =]*([^\s\0]+)", text)
            waiting += [os.path.join(os.path.dirname(path), name) for name in included]


def _from_poetry(file: str, dependencies: object) -> Iterator[_Declaration]:
    named = (value for name, value in as_table(dependencies).items() if re.match(_NAME, name))
    for entry in (entry for value in named for entry in as_list(value)):
        table = as_table(entry) or {"version": entry}
        if not table.get("optional"):
            versions = specifiers.poetry_range(table.get("version"))
            pythons = specifiers.poetry_range(table.get("python"))
            yield _Declaration(file, versions, _marker(table.get("markers")), pythons)


def _from_conda(folder: str) -> Iterator[_Declaration]:
    for name in sorted(glob.glob("environment.y*ml", root_dir=folder)):
        file = os.path.join(folder, name)
        items = re.findall(r"(?m)^\s*-\s*(?:[\w-]+::)?(.+)", read_text(file) or "")
        # In conda, `name=4.1` means `name==4.1.*`.
        yield from _parsed(file, [re.sub(r"(?<=\w)=([\d.]+).*", r"==\1.*", item) for item in items])


def _marker(text: object) -> Marker | None:
    try:
        return Marker(str(text))
    except InvalidMarker:
        return None


def _from_setup_script(folder: str) -> Iterator[_Declaration]:
    """Any string counts, since `install_requires` is often put together from parts."""
    script, file = setup_script(folder), os.path.join(folder, "setup.py")
    others = ("extras_require", "tests_require", "setup_requires")
    skipped = {node for name in others for v in script.values(name) for node in ast.walk(v)}
    for node in script.nodes:
        if isinstance(node, ast.Constant) and node not in skipped:
            yield from _parsed(file, node.value)


def _locked(root: str) -> Iterator[_Declaration]:
    for file in (os.path.join(folder, name) for folder in folders_up(root) for name in _LOCK_FILES):
        entry = rf'(?m)^name = "{_NAME}"\nversion = "(.+)"'
        versions = re.findall(entry, read_text(file) or "")
        yield _Declaration(file, specifiers.poetry_range("||".join(versions) or None))
