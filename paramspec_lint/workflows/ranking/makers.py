"""A decorator that is a variable, as after `timed = timer("ms")`, is fixed where it was made."""

import ast
from collections.abc import Sequence

from paramspec_lint.baseline.observations import (
    Declaration,
    DecoratorSource,
    Origin,
    SurveyedModule,
)
from paramspec_lint.errors import SourceError
from paramspec_lint.source import tree
from paramspec_lint.source.disk import read_source
from paramspec_lint.source.parsing import parse
from paramspec_lint.source.text import SourceText


def maker_of(source: DecoratorSource, modules: Sequence[SurveyedModule]) -> DecoratorSource | None:
    """None unless one function, method or class of the project is plainly meant."""
    if source.declaration is not Declaration.VARIABLE or not (source.path and source.line):
        return None
    name = _assigned_from(source.path, source.line)
    found = {
        DecoratorSource(f"{module.name}.{qualified}", Origin.PROJECT, module.path)
        for module in modules
        for qualified in (each.name.removesuffix(".__call__") for each in module.functions)
        if qualified.rpartition(".")[2] == name
    }
    found = {each for each in found if each.path == source.path} or found
    return found.pop() if len(found) == 1 else None


def _assigned_from(path: str, line: int) -> str | None:
    try:
        module = parse(SourceText.decode(read_source(path)).text)
    except SourceError:
        return None  # The codemod reports why.
    for node in ast.walk(module):
        if isinstance(node, ast.Assign) and node.lineno == line:
            return tree.last_name(node.value) or None
    return None
