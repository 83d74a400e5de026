"""What a project has told its other tools: its Python versions, line length and import order."""

import glob
import os
import re
from collections.abc import Iterator

from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.model.options import OLDEST_TARGET, ImportOrder
from paramspec_lint.project.config_files import (
    Table,
    folders_up,
    ini,
    lookup,
    read_text,
    shown,
    toml,
)


def _pyproject(folder: str) -> Table:
    return toml(os.path.join(folder, "pyproject.toml"))


def _ruff(folder: str) -> Table:
    own = (toml(os.path.join(folder, name)) for name in (".ruff.toml", "ruff.toml"))
    return next(filter(None, own), None) or lookup(_pyproject(folder), "tool", "ruff") or {}


def _python_requirements(start: str) -> Iterator[tuple[object, str]]:
    for folder in folders_up(start):
        pyproject, config, script = (
            os.path.join(folder, n) for n in ("pyproject.toml", "setup.cfg", "setup.py")
        )
        yield lookup(toml(pyproject), "project", "requires-python"), pyproject
        poetry = lookup(toml(pyproject), "tool", "poetry", "dependencies", "python")
        found = re.match(r"[\^~>= ]*(\d+\.\d+)", poetry) if isinstance(poetry, str) else None
        yield found and f">={found.group(1)}", pyproject
        yield lookup(ini(config), "options", "python_requires"), config
        found = re.search(r"""python_requires\s*=\s*["']([^"']+)["']""", read_text(script) or "")
        yield found and found.group(1), script


def oldest_python(folder: str) -> tuple[int, int] | None:
    for requirement, file in _python_requirements(folder):
        if requirement:
            from packaging.specifiers import InvalidSpecifier, SpecifierSet

            try:
                allowed = SpecifierSet(str(requirement))
            except InvalidSpecifier as error:
                cause = f"`{requirement}` is no valid `requires-python`"
                raise ParamspecLintError(f"{shown(file)}: {cause}") from error
            patches = {0, 99, *map(int, re.findall(r"\d+\.\d+\.(\d+)", str(requirement)))}
            minors = (m for m in range(40) if any(f"3.{m}.{patch}" in allowed for patch in patches))
            return max(OLDEST_TARGET, (3, next(minors, 0)))
    return None


def line_length(start: str) -> int | None:
    for folder in folders_up(start):
        black, ruff = lookup(_pyproject(folder), "tool", "black") or {}, _ruff(folder)
        formatters = [
            lookup(black, "line-length"),
            lookup(black, "line_length"),
            ruff.get("line-length"),
        ]
        found = formatters[::-1] if "format" in ruff else formatters
        # flake8's limit is often looser than the formatter's, so it counts only without one.
        for name in () if black or ruff else (".flake8", "setup.cfg", "tox.ini"):
            found.append(lookup(ini(os.path.join(folder, name)), "flake8", "max-line-length"))
        for value in found:
            if str(value).isdecimal():
                return int(str(value))
    return None


def import_order(start: str) -> ImportOrder:
    for folder in folders_up(start):
        ruff = _ruff(folder)
        table = (
            lookup(ruff, "lint", "isort")
            or ruff.get("isort")
            or lookup(_pyproject(folder), "tool", "isort")
        )
        if isinstance(table, dict):
            return _import_order({key.replace("_", "-"): value for key, value in table.items()})
    return ImportOrder()


def _import_order(table: Table) -> ImportOrder:
    def flag(key: str) -> bool | None:
        return table[key] if isinstance(table.get(key), bool) else None

    def names(key: str) -> tuple[str, ...]:
        return tuple(map(str, table[key])) if isinstance(table.get(key), list) else ()

    gap = table.get("lines-after-imports")
    return ImportOrder(
        flag("force-sort-within-sections"),
        flag("force-single-line"),
        flag("order-by-type"),
        gap if gap in (1, 2) else None,
        names("known-first-party"),
        names("extra-standard-library"),
    )


def declares_typing_extensions(start: str) -> bool:
    """As a dependency that users get, so not in an extra or a group for development."""
    for folder in folders_up(start):
        pyproject = _pyproject(folder)
        requirements = glob.glob(os.path.join(glob.escape(folder), "requirements.*"))
        declared = [
            lookup(pyproject, "project", "dependencies"),
            lookup(pyproject, "tool", "poetry", "dependencies"),
            lookup(ini(os.path.join(folder, "setup.cfg")), "options", "install_requires"),
            *(read_text(path) for path in (os.path.join(folder, "setup.py"), *requirements)),
        ]
        if re.search(r"typing[-_.]extensions", str(declared), re.IGNORECASE):
            return True
    return False
