"""Say when a stub beside a module hides the types that the module has, or is to get."""

import ast
import os
import re
from collections.abc import Iterator

from paramspec_lint.analysis.code.scopes import Module
from paramspec_lint.source import tree

_LOOSE_RESULT = re.compile(r"^[\w.]*\b(Any|Incomplete|object)$|\bCallable(\[\.\.\.|\]*$)")


def stub_warnings(module: Module, names: list[str]) -> Iterator[str]:
    """`names` are the module's decorators that keep a signature, or will after the fix."""
    path = names and module.index.stub_beside(module.path)
    if not path or not (stub := module.project.load(path)):
        return
    for name in names:
        if any(_erases(found.node) for found in stub.find_all(name)[:1]):
            yield (
                f"checkers read the stub {os.path.basename(stub.path)} in its place, "
                f"where `{name}` still erases types; change that by hand"
            )


def _erases(declaration: ast.AST) -> bool:
    if isinstance(declaration, ast.ClassDef):
        return "[" not in "".join(map(ast.unparse, declaration.bases)) and not tree.type_parameters(
            declaration
        )
    returns = getattr(declaration, "returns", None)
    if returns is None:
        return True
    return bool(_LOOSE_RESULT.search(ast.unparse(returns)))
