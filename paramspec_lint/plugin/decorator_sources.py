"""Where a decorator is defined, and whose it is."""

from mypy.checker import TypeChecker
from mypy.nodes import (
    ARG_STAR,
    LDEF,
    Decorator,
    Expression,
    MemberExpr,
    MypyFile,
    RefExpr,
    SymbolNode,
    Var,
)
from mypy.types import (
    CallableType,
    FunctionLike,
    Instance,
    Type,
    TypeType,
    TypeVarType,
    get_proper_type,
)

from paramspec_lint.baseline.observations import Declaration, DecoratorSource, Origin
from paramspec_lint.plugin.decorator_names import (
    imported_name,
    is_unresolved,
    reference,
    resolved_name,
    without_line,
)
from paramspec_lint.project.locations import is_installed, is_standard_library


def find_source(
    decorator: Expression, result: Type, checker: TypeChecker, root: str
) -> DecoratorSource:
    """`result` is the type that the decorator gave to the function."""
    if is_unresolved(decorator):
        return DecoratorSource(imported_name(decorator, checker.tree), Origin.UNRESOLVED)
    expression = reference(decorator)
    node = referenced_node(expression, checker)
    if node is None:
        return DecoratorSource(
            resolved_name(decorator), Origin.PROJECT, declaration=Declaration.UNKNOWN
        )
    local = isinstance(expression, RefExpr) and expression.kind == LDEF
    tree = (None if local else _module_of(node.fullname, checker)) or checker.tree
    fullname = f"{tree.fullname}.{node.name}" if local else without_line(node.fullname)
    if is_standard_library(tree.path) or _is_standard_under_another_name(node, result, checker):
        return DecoratorSource(fullname, Origin.STANDARD_LIBRARY, tree.path)
    if is_installed(tree.path, root):
        return DecoratorSource(fullname, Origin.INSTALLED, tree.path)
    line = node.func.line if isinstance(node, Decorator) else node.line
    known_line = line if line > 0 else None
    return DecoratorSource(fullname, Origin.PROJECT, tree.path, known_line, _declaration(node))


def _declaration(node: SymbolNode) -> Declaration:
    """From what mypy's cache keeps of a definition: neither its body nor its decorators."""
    if isinstance(node, Var):
        return Declaration.VARIABLE
    if not isinstance(node, Decorator):
        return Declaration.DEFINITION
    function, seen = node.func, get_proper_type(node.var.type)
    keeps_parameters = isinstance(seen, CallableType) and seen.arg_kinds == function.arg_kinds
    # `(function, *args, **kwargs)` under a decorator stands for the call, not for the decorating.
    takes_the_call = function.arg_kinds[1:2] == [ARG_STAR] and not function.info
    if keeps_parameters and not takes_the_call:
        return Declaration.DEFINITION
    return Declaration.REWRAPPED


def referenced_node(expression: Expression, checker: TypeChecker) -> SymbolNode | None:
    if isinstance(expression, RefExpr) and expression.node:
        return expression.node
    if isinstance(expression, MemberExpr) and checker.has_type(expression.expr):
        return member_node(checker.lookup_type(expression.expr), expression.name)
    return None


def member_node(owner: Type, name: str) -> SymbolNode | None:
    """The definition of an attribute of an instance or a class."""
    owner = get_proper_type(owner)
    if isinstance(owner, TypeVarType):
        return member_node(owner.upper_bound, name)
    if isinstance(owner, TypeType):
        return member_node(owner.item, name)
    if isinstance(owner, FunctionLike) and owner.is_type_obj():
        symbol = owner.type_object().get(name)
    else:
        symbol = owner.type.get(name) if isinstance(owner, Instance) else None
    return symbol.node if symbol else None


def _is_standard_under_another_name(node: SymbolNode, result: Type, checker: TypeChecker) -> bool:
    """As after `memoize = functools.lru_cache(maxsize=None)`."""
    result = get_proper_type(result)
    if not isinstance(node, Var) or not isinstance(result, Instance):
        return False
    tree = checker.modules.get(result.type.module_name)
    return tree is not None and tree.fullname != "builtins" and is_standard_library(tree.path)


def _module_of(fullname: str, checker: TypeChecker) -> MypyFile | None:
    while "." in fullname:
        fullname = fullname.rpartition(".")[0]
        if fullname in checker.modules:
            return checker.modules[fullname]
    return None
