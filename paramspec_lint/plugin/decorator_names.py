"""The names that a decorator expression goes by."""

import re

from mypy.nodes import (
    LDEF,
    CallExpr,
    Expression,
    Import,
    ImportFrom,
    IndexExpr,
    MemberExpr,
    MypyFile,
    NameExpr,
    RefExpr,
    Var,
)
from mypy.semanal import refers_to_fullname
from mypy.util import correct_relative_import

_UNNAMED = "<expression>"
_SUFFIXES = re.compile(r"@\d+|'")


def reference(decorator: Expression) -> Expression:
    """`retry` for `retry(times=3)` and for `partial(retry, times=3)`."""
    if isinstance(decorator, IndexExpr):
        return reference(decorator.base)
    if not isinstance(decorator, CallExpr):
        return decorator
    is_partial = decorator.args and refers_to_fullname(decorator.callee, "functools.partial")
    return reference(decorator.args[0] if is_partial else decorator.callee)


def written_name(decorator: Expression) -> str:
    node = reference(decorator)
    if isinstance(node, MemberExpr):
        return f"{written_name(node.expr)}.{node.name}"
    # mypy adds primes to a variable that it treats as redefined.
    return node.name.rstrip("'") if isinstance(node, NameExpr) else _UNNAMED


def resolved_name(decorator: Expression) -> str:
    """The name where it is defined, or as written if that is local or unknown."""
    node = reference(decorator)
    if isinstance(node, RefExpr) and node.fullname and node.kind != LDEF:
        return written_name(node) if is_unresolved(node) else without_line(node.fullname)
    if isinstance(node, MemberExpr):
        return f"{resolved_name(node.expr)}.{node.name}"
    return written_name(node)


def is_unresolved(decorator: Expression) -> bool:
    """Whether it comes from an import that mypy could not follow."""
    node = reference(decorator)
    if isinstance(node, RefExpr) and isinstance(node.node, Var) and node.node.is_suppressed_import:
        return True
    return isinstance(node, MemberExpr) and is_unresolved(node.expr)


def imported_name(decorator: Expression, tree: MypyFile) -> str:
    """The written name, with its first part spelt out as the import statement has it."""
    first, dot, rest = written_name(decorator).partition(".")
    for statement in tree.imports:
        if isinstance(statement, Import):
            for module, alias in statement.ids:
                if alias == first:
                    return module + dot + rest
        elif isinstance(statement, ImportFrom):
            for name, alias in statement.names:
                if (alias or name) == first:
                    module, _ = correct_relative_import(
                        tree.fullname, statement.relative, statement.id, tree.is_package_init_file()
                    )
                    return f"{module}.{name}{dot}{rest}"
    return first + dot + rest


def without_line(name: str) -> str:
    """mypy names a class inside a function `Name@12`."""
    return _SUFFIXES.sub("", name)
