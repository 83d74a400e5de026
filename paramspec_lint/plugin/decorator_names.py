"""The names that a decorator expression goes by."""

import re

from mypy import nodes
from mypy.nodes import Expression, MemberExpr, RefExpr
from mypy.semanal import refers_to_fullname
from mypy.util import correct_relative_import

_PARTIAL = "functools.partial"
_SUFFIXES = re.compile(r"@\d+|'")


def reference(decorator: Expression) -> Expression:
    """`retry` for `retry(times=3)` and for `partial(retry, times=3)`."""
    match decorator:
        case nodes.CallExpr(args=[inner, *_]) if refers_to_fullname(decorator.callee, _PARTIAL):
            return reference(inner)
        case nodes.CallExpr(callee=inner) | nodes.IndexExpr(base=inner):
            return reference(inner)
    return decorator


def written_name(decorator: Expression) -> str:
    match reference(decorator):
        case MemberExpr(expr=owner, name=name):
            return f"{written_name(owner)}.{name}"
        case nodes.NameExpr(name=name):
            return name.rstrip("'")  # mypy adds primes to a variable that it treats as redefined.
    return "<expression>"


def resolved_name(decorator: Expression) -> str:
    """Return the name where it is defined, or as written if that is local or unknown."""
    match node := reference(decorator):
        case RefExpr() if node.fullname and node.kind != nodes.LDEF:
            if not is_unresolved(node):
                return without_line(node.fullname)
        case MemberExpr():
            return f"{resolved_name(node.expr)}.{node.name}"
    return written_name(node)


def is_unresolved(decorator: Expression) -> bool:
    """Return True if it comes from an import that mypy could not follow."""
    match reference(decorator):
        case RefExpr(node=nodes.Var(is_suppressed_import=True)):
            return True
        case MemberExpr(expr=owner):
            return is_unresolved(owner)
    return False


def imported_name(decorator: Expression, tree: nodes.MypyFile) -> str:
    """Return the written name, with its first part spelt out as the import statement has it."""
    first, dot, rest = written_name(decorator).partition(".")
    for statement in tree.imports:
        if isinstance(statement, nodes.Import):
            for module, alias in statement.ids:
                if alias == first:
                    return module + dot + rest
        elif isinstance(statement, nodes.ImportFrom):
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
