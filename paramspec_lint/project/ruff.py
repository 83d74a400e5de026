"""Read ruff's configuration, with the files that it extends."""

import os
from collections.abc import Iterable
from typing import Any

from paramspec_lint.project.config_files import Table, as_list, as_table, lookup, toml

# Prefixes that select the rules which decide a spelling, as ruff's newest default does.
_DEFAULT_SELECTION = ["UP"]


def tables_in(folder: str) -> list[Table]:
    """Return the folder's own table, and then each that it extends. Empty if it has none."""
    paths = (os.path.join(folder, name) for name in (".ruff.toml", "ruff.toml", "pyproject.toml"))
    return next(filter(None, map(extended_tables, paths)), [])


def extended_tables(path: str) -> list[Table]:
    found: dict[str, Table] = {}
    while path not in found and (table := _table(path)):
        found[path] = table
        if isinstance(base := table.get("extend"), str):
            path = os.path.realpath(os.path.join(os.path.dirname(path), os.path.expanduser(base)))
    return list(found.values())


def _table(path: str) -> Table:
    if path.endswith("pyproject.toml"):
        return as_table(lookup(toml(path), "tool", "ruff"))
    return toml(path)


def setting(tables: Iterable[Table], *keys: str) -> Any:
    """A setting of the linter may stand under `lint`, or at the top as it used to."""
    found = (lookup(holder, *keys) for table in tables for holder in (table.get("lint"), table))
    return next((value for value in found if value is not None), None)


def is_enabled(rule: str, tables: list[Table]) -> bool:
    """The nearest table that speaks of a rule decides, and in it the longest prefix."""
    for table in tables:
        own = setting([table], "select")
        selected = _longest_match(rule, own, setting([table], "extend-select"))
        ignored = _longest_match(rule, *(setting([table], k) for k in ("ignore", "extend-ignore")))
        if own is not None or max(selected, ignored) >= 0:
            return selected > ignored
    return bool(tables) and _longest_match(rule, _DEFAULT_SELECTION) >= 0


def _longest_match(rule: str, *lists: object) -> int:
    """Return the length of the longest prefix that covers a rule: 0 for `ALL`, and -1 for none."""
    given = (str(item) for items in lists for item in as_list(items))
    prefixes = (item.replace("ALL", "").replace("TCH", "TC") for item in given)
    family = rule.rstrip("0123456789")
    covering = (p for p in prefixes if rule.startswith(p) and (not p or p.startswith(family)))
    return max(map(len, covering), default=-1)
