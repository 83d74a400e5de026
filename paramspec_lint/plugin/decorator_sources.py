"""Where a decorator is defined, and whose it is."""

from dataclasses import replace

from mypy import nodes, types
from mypy.checker import TypeChecker
from mypy.nodes import Decorator, Expression, MemberExpr, MypyFile, RefExpr, SymbolNode, Var

from paramspec_lint.baseline.observations import Declaration, DecoratorSource, Origin
from paramspec_lint.plugin import decorator_names as names
from paramspec_lint.plugin.settings import PluginSettings
from paramspec_lint.project.locations import is_installed, is_standard_library


def find_source(decorator: Expression, checker: TypeChecker, root: str) -> DecoratorSource:
    if names.is_unresolved(decorator):
        return DecoratorSource(names.imported_name(decorator, checker.tree), Origin.UNRESOLVED)
    expression = names.reference(decorator)
    node = _referenced_node(expression, checker)
    if node is None:
        return _unknown_source(expression, checker)
    if isinstance(expression, RefExpr) and expression.kind == nodes.LDEF:
        tree, fullname = checker.tree, f"{checker.tree.fullname}.{node.name}"
    else:
        tree, fullname = _module_of(node.fullname, checker), names.without_line(node.fullname)
    source = DecoratorSource(fullname, origin_of(tree, root), tree.path, None, _declaration(node))
    if source.origin is Origin.PROJECT and (maker := _foreign_maker(node, checker, root)):
        return replace(source, origin=maker[0], path=maker[1])
    if tree is checker.tree:  # The cache keeps no lines, and another module's may come from there.
        return replace(source, line=line_of(node))
    return source


def _foreign_maker(
    node: SymbolNode, checker: TypeChecker, root: str
) -> tuple[Origin, str | None] | None:
    """A variable that holds another package's decorator is that package's to mend."""
    if not (isinstance(node, Var) and node.is_inferred):
        return None
    match types.get_proper_type(node.type):
        case types.AnyType(missing_import_name=str()):
            return Origin.UNRESOLVED, None
        case types.Instance(type=info) if info.get("__call__"):
            tree = _module_of(info.fullname, checker)
            if origin_of(tree, root) is Origin.INSTALLED:
                return Origin.INSTALLED, tree.path
    return None


def is_ignored(decorator: Expression, checker: TypeChecker, settings: PluginSettings) -> bool:
    """Return True if `ignore-decorators` has any of the names that the decorator goes by."""
    return settings.ignored.match(
        names.resolved_name(decorator),
        names.written_name(decorator),
        names.imported_name(decorator, checker.tree),
        find_source(decorator, checker, settings.root).fullname,
    )


def origin_of(tree: MypyFile | None, root: str) -> Origin:
    if tree is None:
        return Origin.UNRESOLVED
    if is_standard_library(tree.path):
        return Origin.STANDARD_LIBRARY
    if is_installed(tree.path, root):
        return Origin.INSTALLED
    return Origin.PROJECT


def line_of(node: SymbolNode) -> int | None:
    if isinstance(node, Decorator):
        node = node.func
    return max(node.line, 0) or None


def _unknown_source(expression: Expression, checker: TypeChecker) -> DecoratorSource:
    """Name `router.get` after the router's class, where an import that mypy skips hides that."""
    if isinstance(expression, MemberExpr) and checker.has_type(expression.expr):
        match types.get_proper_type(checker.lookup_type(expression.expr)):
            case types.AnyType(missing_import_name=str(owner)):
                return DecoratorSource(f"{owner}.{expression.name}", Origin.UNRESOLVED)
            case types.Instance(type=info) if info.fallback_to_any:
                name = names.without_line(f"{info.fullname}.{expression.name}")
                return DecoratorSource(name, Origin.UNRESOLVED)
    name = names.resolved_name(expression)
    return DecoratorSource(name, Origin.PROJECT, declaration=Declaration.UNKNOWN)


def _declaration(node: SymbolNode) -> Declaration:
    """From what mypy's cache keeps of a definition: neither its body nor its decorators."""
    if isinstance(node, Var):
        return Declaration.VARIABLE
    if not isinstance(node, Decorator):
        return Declaration.DEFINITION
    function, seen = node.func, types.get_proper_type(node.var.type)
    keeps_parameters = isinstance(seen, types.CallableType) and seen.arg_kinds == function.arg_kinds
    # `(function, *args, **kwargs)` under a decorator stands for the call, not for the decorating.
    takes_the_call = function.arg_kinds[1:2] == [nodes.ARG_STAR] and not function.info
    if keeps_parameters and not takes_the_call:
        return Declaration.DEFINITION
    return Declaration.REWRAPPED


def _referenced_node(expression: Expression, checker: TypeChecker) -> SymbolNode | None:
    if isinstance(expression, RefExpr) and expression.node:
        return expression.node
    if isinstance(expression, MemberExpr) and checker.has_type(expression.expr):
        return _member_node(checker.lookup_type(expression.expr), expression.name)
    return None


def _member_node(owner: types.Type, name: str) -> SymbolNode | None:
    """Return the definition of an attribute of an instance or a class."""
    symbol = None
    match types.get_proper_type(owner):
        case types.TypeVarType(upper_bound=inner) | types.TypeType(item=inner):
            return _member_node(inner, name)
        case types.FunctionLike() as constructor if constructor.is_type_obj():
            symbol = constructor.type_object().get(name)
        case types.Instance(type=info):
            symbol = info.get(name)
    return symbol.node if symbol else None


def _module_of(fullname: str, checker: TypeChecker) -> MypyFile:
    while "." in fullname:
        fullname = fullname.rpartition(".")[0]
        if fullname in checker.modules:
            return checker.modules[fullname]
    return checker.tree
