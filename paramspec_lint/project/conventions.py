"""What a project has told its other tools: its line length and import order."""

import os

from paramspec_lint.model.options import ImportOrder
from paramspec_lint.project.config_files import (
    Table,
    folders_up,
    ini,
    lookup,
    pyproject,
    toml,
)


def _ruff(folder: str) -> Table:
    own = (toml(os.path.join(folder, name)) for name in (".ruff.toml", "ruff.toml"))
    return next(filter(None, own), None) or lookup(pyproject(folder), "tool", "ruff") or {}


def line_length(start: str) -> int | None:
    for folder in folders_up(start):
        black, ruff = lookup(pyproject(folder), "tool", "black") or {}, _ruff(folder)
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
            or lookup(pyproject(folder), "tool", "isort")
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
