"""Prove that a global is bound, whichever way the module's statements go."""

import ast
from collections.abc import Sequence

from paramspec_lint.analysis.code.scopes import Module
from paramspec_lint.source import tree


def is_bound_above(name: str, line: int, module: Module, for_checkers: bool = False) -> bool:
    """`line` starts a statement of the module's own body. The name must also stay bound."""
    bindings = module.scope.bindings.get(name, [])
    if any(isinstance(binding.statement, ast.Delete) for binding in bindings):
        return False
    binders = {
        binding.statement
        for binding in bindings
        if binding.node.lineno < line
        and not (isinstance(binding.statement, ast.AnnAssign) and binding.value is None)
    }
    return any(_binds([module.top_statement(node)], binders, for_checkers) for node in binders)


def _binds(block: Sequence[ast.AST], binders: set[ast.AST], for_checkers: bool) -> bool:
    def binds(inner: Sequence[ast.AST]) -> bool:
        return _binds(inner, binders, for_checkers)

    for node in block:
        if isinstance(node, ast.If) and tree.is_type_checking(node.test):
            is_bound = binds(node.body if for_checkers else node.orelse)
        elif isinstance(node, ast.If):
            is_bound = binds(node.body) and binds(node.orelse)
        elif isinstance(node, ast.Try):
            is_bound = binds(node.body + node.orelse) and all(binds(h.body) for h in node.handlers)
        else:
            is_simple = not hasattr(node, "body") or isinstance(node, tree.Definition)
            is_bound = isinstance(node, ast.Raise) or (is_simple and node in binders)
        if is_bound:
            return True
    return False
