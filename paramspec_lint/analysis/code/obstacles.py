"""Quote the code that stands in the way of a type."""

import ast
import os

from paramspec_lint.analysis.code.scopes import Scope, Use
from paramspec_lint.model.effects import Obstacle
from paramspec_lint.source.text import Located

_LONGEST_QUOTE = 60


def obstacle_at(node: Located, scope: Scope, phrase: str, certain: bool = False) -> Obstacle:
    """Quote the code, give its line, and go on with `phrase`."""
    source = scope.module.source
    code = source.segment(node)
    if isinstance(node, ast.stmt) and hasattr(node, "body"):
        code = code.splitlines()[0].rstrip(":(")
    code = " ".join(code.split()).replace("( ", "(").replace(" )", ")")
    if len(code) > _LONGEST_QUOTE:
        code = code[: _LONGEST_QUOTE - 3] + "..."
    place = f"line {node.lineno}"
    if not scope.module.is_home:
        place += f" of {os.path.basename(scope.module.path)}"
    return Obstacle(node.lineno, f"`{code}` on {place} {phrase}", certain)


def obstacle_around(use: Use, phrase: str) -> Obstacle:
    """Quote the statement that holds an expression."""
    node, scope = use
    return obstacle_at(scope.statement_of(node) or node, scope, phrase)
