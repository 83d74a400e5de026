"""Find the imports of types whose last use a rewrite takes away."""

import ast
import os
import re
from collections.abc import Iterable

from paramspec_lint.analysis.code.scopes import Module
from paramspec_lint.fix.rewrite.vocabulary import TYPING_MODULES
from paramspec_lint.source import tree


def newly_unused(module: Module, replaced: set[ast.expr], new_texts: Iterable[str]) -> set[str]:
    """`replaced` are the annotations that go, and `new_texts` all that is written."""
    if os.path.basename(module.path) == "__init__.py":
        return set()  # Others may import the name from here.
    gone = {word for node in replaced for word in _words(module.source.segment(node))}
    gone -= {word for text in new_texts for word in _words(text)}
    return {
        name
        for name in gone
        if _can_be_dropped(name, gone, module)
        and not _is_used(name, module, replaced)
        and not module.index.is_needed_elsewhere(module.path, name)
    }


def _words(text: str) -> list[str]:
    return re.findall(r"(?<![.\w])\w+|(?<=\.\.\.)\w+", text)


def _can_be_dropped(name: str, gone: set[str], module: Module) -> bool:
    """Any module but `typing` must still be imported afterwards, as that may have effects."""
    bindings = module.scope.bindings.get(name, [])
    if len(bindings) != 1:
        return False
    statement, alias = bindings[0].statement, bindings[0].node
    if not (isinstance(statement, ast.ImportFrom) and isinstance(alias, ast.alias)):
        return False
    is_exported = alias.asname == alias.name or "noqa" in module.source.line(alias.lineno)
    is_typing = statement.module in TYPING_MODULES and not statement.level
    keeps_a_name = any((other.asname or other.name) not in gone for other in statement.names)
    return (is_typing or keeps_a_name) and not is_exported


def _is_used(name: str, module: Module, replaced: set[ast.expr]) -> bool:
    if re.search(rf"#\s*type:.*\b{name}\b", module.source.text):
        return True
    stack: list[ast.AST] = [module.node]
    while stack:
        node = stack.pop()
        if node in replaced or (isinstance(node, ast.Expr) and tree.string_value(node.value)):
            continue
        # A string may be an annotation, or an entry of `__all__`.
        if tree.is_name(node, name) or _names_in_string(node, name):
            return True
        stack.extend(ast.iter_child_nodes(node))
    return False


def _names_in_string(node: ast.AST, name: str) -> bool:
    text = tree.string_value(node)
    if not text or name not in text:
        return False
    try:
        return name in tree.names_in(ast.parse(f"({text})", mode="eval"))
    except (SyntaxError, ValueError):
        return False
