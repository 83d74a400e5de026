"""Small questions about a syntax tree that need no knowledge of names."""

import ast
from collections.abc import Sequence
from typing import NamedTuple

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
LOWERED_TYPE_PARAMETERS = "lowered_type_parameters"
_LEAF_FIELDS = frozenset({"ctx", "op", "ops"})
_LAST_BLOCK_FIRST = ("finalbody", "orelse", "cases", "handlers", "body")
_BLOCKS: dict[type, list[str]] = {
    kind: fields
    for kind in (*ast.stmt.__subclasses__(), ast.ExceptHandler, ast.match_case)
    if not issubclass(kind, Definition)
    and (fields := [field for field in _LAST_BLOCK_FIRST if field in vars(kind)["_fields"]])
}


class TypeParameter(NamedTuple):
    """One name in the brackets of `def f[T: Bound, **P]`."""

    name: str
    is_param_spec: bool
    bound: str | None


def type_parameters(node: ast.AST) -> tuple[TypeParameter, ...]:
    lowered: tuple[TypeParameter, ...] = getattr(node, LOWERED_TYPE_PARAMETERS, ())
    return lowered or tuple(
        TypeParameter(
            parameter.name,
            is_param_spec=type(parameter).__name__ == "ParamSpec",
            bound=ast.unparse(parameter.bound) if getattr(parameter, "bound", None) else None,
        )
        for parameter in getattr(node, "type_params", ())
    )


def statements(block: Sequence[ast.AST]) -> list[ast.AST]:
    """Statements, handlers and cases in source order, less those inside definitions."""
    found = []
    stack = list(reversed(block))
    while stack:
        node = stack.pop()
        found.append(node)
        if type(node) in _BLOCKS:
            for field in _BLOCKS[type(node)]:
                stack += getattr(node, field)[::-1]
    return found


def positional(arguments: ast.arguments) -> list[ast.arg]:
    return [*arguments.posonlyargs, *arguments.args]


def named_parameters(arguments: ast.arguments) -> list[ast.arg]:
    return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]


def all_parameters(arguments: ast.arguments) -> list[ast.arg]:
    """In the order in which they are written."""
    found = [*positional(arguments), arguments.vararg, *arguments.kwonlyargs, arguments.kwarg]
    return [parameter for parameter in found if parameter]


def default_of(arguments: ast.arguments, parameter: ast.arg) -> ast.expr | None:
    defaults = [
        *zip(reversed(positional(arguments)), reversed(arguments.defaults), strict=False),
        *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
    ]
    return next((default for owner, default in defaults if owner is parameter), None)


def targets_of(node: ast.Assign | ast.AnnAssign | ast.AugAssign | ast.NamedExpr) -> list[ast.expr]:
    return node.targets if isinstance(node, ast.Assign) else [node.target]


def last_name(node: ast.AST | None) -> str:
    """Return `c` for `c`, `a.b.c` and `a.c(...)`, and nothing for anything else."""
    while isinstance(node, ast.Call):
        node = node.func
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def unsubscripted(node: ast.expr) -> ast.expr:
    return node.value if isinstance(node, ast.Subscript) else node


def is_none(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def is_name(node: ast.AST | None, name: str | None) -> bool:
    return isinstance(node, ast.Name) and node.id == name


def string_value(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def children(node: ast.AST) -> list[ast.AST]:
    """Like `ast.iter_child_nodes`, but quicker, and without contexts and operators."""
    found: list[ast.AST] = []
    for field in node._fields:
        if field in _LEAF_FIELDS:
            continue
        value = getattr(node, field, None)
        if type(value) is list:
            found += [item for item in value if isinstance(item, ast.AST)]
        elif isinstance(value, ast.AST):
            found.append(value)
    return found


def names_in(node: ast.AST) -> set[str]:
    found, stack = set(), [node]
    while stack:
        node = stack.pop()
        if isinstance(node, ast.Name):
            found.add(node.id)
        else:
            stack += children(node)
    return found


def branches(node: ast.expr) -> list[ast.expr]:
    """The values that a conditional expression can take."""
    if isinstance(node, ast.IfExp):
        return [*branches(node.body), *branches(node.orelse)]
    return [node]


def is_type_checking(test: ast.expr) -> bool:
    return not isinstance(test, ast.Call) and last_name(test) in ("TYPE_CHECKING", "MYPY")
