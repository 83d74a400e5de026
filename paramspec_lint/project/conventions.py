"""What a project has told its formatter and its linter about how code is written."""

import os
from dataclasses import replace

from paramspec_lint.model.options import DEFAULT_LINE_LENGTH, ImportOrder, LintRule, Options
from paramspec_lint.project import ruff
from paramspec_lint.project.config_files import (
    Table,
    as_list,
    as_table,
    folders_up,
    ini,
    lookup,
    pyproject,
    tool_setting,
)

_QUOTES = {"double": '"', "single": "'"}


def with_conventions(options: Options, root: str) -> Options:
    tables = next(filter(None, map(ruff.tables_in, folders_up(root))), [])
    return replace(
        options,
        import_order=_import_order(root),
        quote=_quote(tables),
        lint_rules=_lint_rules(root, tables),
        linter_postpones=ruff.setting(tables, "future-annotations") is True,
        whole_imports=_whole_imports(tables),
    )


def line_length(start: str) -> int:
    for folder in folders_up(start):
        black, tables = tool_setting(folder, "black"), ruff.tables_in(folder)
        found = [lookup(black, "line-length"), lookup(black, "line_length")]
        found.append(ruff.setting(tables, "line-length"))
        if ruff.setting(tables, "format") is not None:
            found.reverse()
        # flake8's limit is often looser than the formatter's, so it counts only without one.
        if not (black or tables):
            files = (os.path.join(folder, name) for name in (".flake8", "setup.cfg", "tox.ini"))
            found += [lookup(ini(file), "flake8", "max-line-length") for file in files]
        for value in found:
            if str(value).isdecimal():
                return int(str(value))
    return DEFAULT_LINE_LENGTH


def _lint_rules(start: str, tables: list[Table]) -> frozenset[LintRule]:
    enabled = frozenset(rule for rule in LintRule if ruff.is_enabled(rule.value, tables))
    if not ruff.setting(tables, "preview"):
        enabled -= {LintRule.NO_NOQA}
    requirements = (lookup(pyproject(f), "project", "requires-python") for f in folders_up(start))
    if ruff.setting(tables, "target-version") or any(requirements):
        return enabled
    # ruff then assumes an older Python, in which brackets are a syntax error.
    return enabled - {LintRule.BRACKETED_CLASSES, LintRule.BRACKETED_FUNCTIONS}


def _whole_imports(tables: list[Table]) -> tuple[tuple[str, str], ...]:
    if not ruff.is_enabled("ICN003", tables):
        return ()
    table = as_table(ruff.setting(tables, "flake8-import-conventions"))
    aliases = {**as_table(table.get("aliases")), **as_table(table.get("extend-aliases"))}
    modules = map(str, as_list(table.get("banned-from")))
    return tuple((module, str(aliases.get(module, module))) for module in modules)


def _quote(tables: list[Table]) -> str | None:
    """Return the quotation mark that ruff asks for, if it does."""
    if style := ruff.setting(tables, "format", "quote-style"):
        return _QUOTES.get(str(style))
    if ruff.is_enabled("Q000", tables):
        return _QUOTES.get(str(ruff.setting(tables, "flake8-quotes", "inline-quotes")), '"')
    return None


def _import_order(start: str) -> ImportOrder:
    table: Table = {}
    for folder in folders_up(start):
        isort = ruff.setting(ruff.tables_in(folder), "isort") or tool_setting(folder, "isort")
        if table := {key.replace("_", "-"): value for key, value in as_table(isort).items()}:
            break
    flags = {key: value for key, value in table.items() if isinstance(value, bool)}
    gap = table.get("lines-after-imports")
    return ImportOrder(
        flags.get("force-sort-within-sections"),
        flags.get("force-single-line"),
        flags.get("order-by-type"),
        gap if gap in (1, 2) else None,
        tuple(map(str, as_list(table.get("known-first-party")))),
        tuple(map(str, as_list(table.get("extra-standard-library")))),
    )
