"""Treat `name = decorator(function)` as a function under that decorator.

`result = run(main)` and `admin_only = requires(is_admin)` look the same, so each call needs
evidence that it decorates its argument.
"""

import ast
from collections.abc import Callable, Collection, Iterator

from mypy import nodes
from mypy.checker import TypeChecker
from mypy.nodes import ARG_POS, CallExpr, Decorator, Expression, NameExpr, RefExpr, Var
from mypy.types import AnyType, CallableType, FunctionLike, Instance, get_proper_type

from paramspec_lint.baseline.observations import Origin, last_name
from paramspec_lint.plugin.applying import type_of
from paramspec_lint.plugin.decorator_sources import find_source
from paramspec_lint.plugin.functions import Application, Assigned, Assignment, FunctionNode
from paramspec_lint.source import tree

ReadModule = Callable[[str], ast.Module | None]
_COPIERS = ("wraps", "update_wrapper")


def as_function(assignment: Assignment) -> FunctionNode | None:
    """Build the nodes of the `def` that an assignment stands for, once names are resolved."""
    name, statement, anchor, reachable = assignment
    [target] = statement.lvalues
    assert isinstance(target, NameExpr)
    found = _unwrap(statement.rvalue, _names_a_function) or _unwrap(statement.rvalue, _is_variable)
    # Assigning to a name that has a type leaves that type as it is.
    if reachable and not (found and target.is_inferred_def and isinstance(target.node, Var)):
        return None
    found = found or Assigned(statement.rvalue, ())
    function = nodes.FuncDef(target.name, [], nodes.Block([]))
    function.set_line(statement)
    function._fullname = target.fullname
    if isinstance(target.node, Var):
        # In a class's body, only the variable's name has the class in it.
        function._fullname, function.info = target.node.fullname, target.node.info
    decorators = [each.call.callee for each in found.applications]
    decorator = Decorator(function, decorators, Var(target.name))
    return FunctionNode(name, function, decorator, None, anchor, reachable, True, False, found)


def _unwrap(value: Expression, is_function: Callable[[RefExpr], bool]) -> Assigned | None:
    """Follow the calls inwards, as long as exactly one argument leads to a function."""
    match value:
        case RefExpr() if is_function(value):
            return Assigned(value, ())
        case CallExpr(analyzed=None | CallExpr()):
            inside = [
                Assigned(found.function, (Application(value, position), *found.applications))
                for position, kind in enumerate(value.arg_kinds)
                if kind in (ARG_POS, nodes.ARG_NAMED)
                and (found := _unwrap(value.args[position], is_function))
            ]
            if len(inside) == 1:
                return inside[0]
    return None


def _names_a_function(reference: RefExpr) -> bool:
    return isinstance(reference.node, nodes.FuncBase | Decorator)


def _is_variable(reference: RefExpr) -> bool:
    """Return True for a name or an attribute of which only the type will tell."""
    is_constant = reference.fullname.startswith("builtins.")
    return isinstance(reference.node, Var | None) and not is_constant


def take_signature(node: FunctionNode, checker: TypeChecker) -> bool:
    """Give the built `def` the type of the wrapped function, and return False if that is none."""
    assert node.assigned
    own = get_proper_type(checker.expr_checker.accept(node.assigned.function))
    if not isinstance(own, CallableType) or own.is_type_obj():
        return False
    node.function.type = node.function.unanalyzed_type = own
    if own.implicit:
        node.function.unanalyzed_type = None
    return True


def decorates(
    application: Application,
    checker: TypeChecker,
    root: str,
    seen_bare: Collection[str],
    read: ReadModule,
) -> bool:
    """`seen_bare` has the full names of what the module writes after an `@` with no arguments."""
    call, position = application
    match get_proper_type(type_of(call, checker, checked=True)):
        case Instance(type=info) if info.fullname == "functools.partial":
            return False  # mypy checks its calls.
        case Instance(type=info) if info.get("__call__") or info.get("__get__"):
            is_typed = bool(info.get("__call__")) or info.module_name in ("builtins", "functools")
        case FunctionLike():
            is_typed = True
        case AnyType():
            is_typed = False
        case _:
            return False
    is_used_bare = isinstance(call.callee, RefExpr) and call.callee.fullname in seen_bare
    if len(call.args) == 1 and (is_used_bare or isinstance(call.callee, CallExpr)):
        return True
    source = find_source(call.callee, checker, root)
    callee = get_proper_type(checker.expr_checker.accept(call.callee))
    if not isinstance(callee, FunctionLike) or not source.path:
        return False
    if callee.is_type_obj() and position > 0:
        return False  # An object that is given a callback.
    is_declared = source.path.endswith(".pyi") or callee.items[0].is_generic()
    if is_typed and is_declared and call.arg_kinds[position] is ARG_POS:
        return True
    names = [*callee.items[-1].arg_names[position:], None]
    if source.origin is Origin.STANDARD_LIBRARY or not (module := read(source.path)):
        return False
    parameter = call.arg_names[position] or names[0]
    return _wraps(module, last_name(source.fullname), parameter, is_typed)


def _wraps(module: ast.Module, name: str, parameter: str | None, is_typed: bool) -> bool:
    """With `is_typed`, the definition is known to return a callable."""
    definitions = [each for each in ast.walk(module) if isinstance(each, tree.Definition)]
    for definition in (each for each in definitions if each.name == name):
        if _stands_in_for(definition, parameter):
            return True
        for call in _returned_calls(definition, parameter):
            if is_typed or isinstance(call.func, ast.Call):
                return True
            others = (each for each in definitions if tree.is_name(call.func, each.name))
            if any(_stands_in_for(other, _first_parameter(other)) for other in others):
                return True
    return False


def _returned_calls(definition: tree.Definition, parameter: str | None) -> Iterator[ast.Call]:
    """Yield each `other(parameter)` that it returns, as a decorator does that uses another."""
    for statement in tree.statements(definition.body):
        match statement:
            case ast.Return(ast.Call(args=[ast.Name(name), *_]) as call) if name == parameter:
                yield call


def _first_parameter(definition: tree.Definition) -> str | None:
    if isinstance(definition, ast.ClassDef):
        return None
    return next((each.arg for each in tree.positional(definition.args)), None)


def _stands_in_for(definition: tree.Definition, parameter: str | None) -> bool:
    """Return True if what the function returns, or the class makes, replaces the parameter."""
    statements = tree.statements(definition.body)
    inner = {each.name: each for each in statements if isinstance(each, tree.Function)}
    if isinstance(definition, ast.ClassDef):
        return "__get__" in inner or ("__call__" in inner and bool(inner["__call__"].args.vararg))
    for statement in statements:
        match statement:
            case ast.Return(ast.Name(name)) if name == parameter:
                return True
            case ast.Return(ast.Name(name)) if name in inner and _calls(inner[name], parameter):
                return True
            case ast.Return(ast.Lambda() as wrapper) if _calls(wrapper, parameter):
                return True
    calls = (each for each in ast.walk(definition) if isinstance(each, ast.Call))
    return any(tree.last_name(each) in _COPIERS and _is_given(each, parameter) for each in calls)


def _calls(wrapper: tree.Function | ast.Lambda, parameter: str | None) -> bool:
    """Return True if the wrapper itself calls the parameter, or hands it on with its arguments."""
    waiting = tree.children(wrapper)
    for node in waiting:
        match node:
            case ast.Call(ast.Name(name)) if name == parameter:
                return True
            case ast.Call(args=[*_, ast.Starred()]) if _is_given(node, parameter):
                return True
        if not isinstance(node, tree.Function | ast.Lambda):
            waiting += tree.children(node)
    return False


def _is_given(call: ast.Call, parameter: str | None) -> bool:
    return any(tree.is_name(argument, parameter) for argument in call.args)
