"""A decorator that is a variable, as after `timed = timer("ms")`, is fixed where it was made."""

import ast
from collections.abc import Sequence

from paramspec_lint.effects.facts import DecoratorSource, Module, Origin
from paramspec_lint.errors import SourceError
from paramspec_lint.project.disk import read_source
from paramspec_lint.syntax import tree
from paramspec_lint.syntax.parsing import parse
from paramspec_lint.syntax.text import SourceText


def maker_of(source: DecoratorSource, modules: Sequence[Module]) -> DecoratorSource | None:
    """None unless one function or class of the project is plainly meant."""
    is_own = source.origin is Origin.PROJECT
    name = _assigned_from(source.path, source.line) if is_own and source.path else None
    if name is None:
        return None
    homes = [
        module
        for module in modules
        if any(each.name in (name, f"{name}.__call__") for each in module.functions)
    ]
    homes = [module for module in homes if module.path == source.path] or homes
    if len(homes) != 1:
        return None
    return DecoratorSource(f"{homes[0].name}.{name}", Origin.PROJECT, homes[0].path)


def _assigned_from(path: str, line: int | None) -> str | None:
    try:
        module = parse(SourceText.decode(read_source(path)).text)
    except SourceError:
        return None  # The codemod reports why.
    for node in ast.walk(module):
        if isinstance(node, ast.Assign) and node.lineno == line:
            return tree.last_name(node.value) or None
    return None
