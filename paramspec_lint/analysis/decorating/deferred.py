"""A function that keeps another one with its `*args` and `**kwargs`, to be called later."""

import ast

from paramspec_lint.analysis.code import calls
from paramspec_lint.analysis.code.names import Defined, attribute_stores, resolve
from paramspec_lint.analysis.code.scopes import Scope, Use
from paramspec_lint.analysis.code.tracking import suits_any_object
from paramspec_lint.analysis.decorating.classes import is_self, method_of
from paramspec_lint.analysis.decorating.containers import container_of
from paramspec_lint.source import tree

_MOST_HANDOVERS = 3


def keeps_its_call(function: Scope, subject: str, depth: int = 0) -> bool:
    """Return True if the three are only stored together, and nothing is seen to add to them."""
    signature = function.arguments
    if not (signature.vararg and signature.kwarg) or signature.kwonlyargs:
        return False
    names = (subject, signature.vararg.arg, signature.kwarg.arg)
    if any(len(function.all_bindings_of(name)) > 1 for name in names):
        return False
    match _real_uses(function, names[1]), _real_uses(function, names[2]):
        case [(args, scope)], [_] if scope is function:
            holder = function.parents[args]
        case _:
            return False
    if isinstance(holder, ast.Starred):
        call = function.parents[holder]
        return depth < _MOST_HANDOVERS and _is_handed_over(call, names, function, depth)
    if isinstance(holder, ast.Tuple) and container_of(args, function):
        is_whole = set(names) <= {item.id for item in holder.elts if isinstance(item, ast.Name)}
        runs = _queued_calls(function)
        # A wrapper stands for the function, so its call need not be seen to run.
        is_wrapper = function.owner(subject) is not function
        return is_whole and bool(runs or is_wrapper) and all(_is_as_stored(*run) for run in runs)
    return function.name == "__init__" and _is_run_from_attributes(function, names)


def _real_uses(function: Scope, name: str) -> list[Use]:
    return [use for use in function.uses(name) if not suits_any_object(*use)]


def _is_handed_over(call: ast.AST, names: tuple[str, ...], function: Scope, depth: int) -> bool:
    """As in `Job(fn, *args, **kwargs)`, where that keeps them in turn."""
    match call:
        case ast.Call(called, [*_, ast.Name() as given, ast.Starred()], [ast.keyword(None, rest)]):
            callee = _function_or_constructor(called, function)
        case _:
            return False
    if not (callee and given.id == names[0] and tree.is_name(rest, names[2])):
        return False
    parameter = calls.parameter_for(given, call, callee)
    if parameter is None or parameter is not calls.open_parameters(callee)[-1]:
        return False
    return keeps_its_call(callee.scope, parameter.arg, depth + 1)


def _function_or_constructor(called: ast.expr, scope: Scope) -> Defined | None:
    found = resolve(called, scope)
    if isinstance(found, Defined) and found.scope.is_class:
        constructor = method_of(found.scope, "__init__")
        if constructor:
            return Defined(constructor, bound=True)
    return calls.function_behind(called, scope)


def _queued_calls(function: Scope) -> list[tuple[ast.Call, Scope]]:
    """Return the module's calls of what it unpacks, as in `for fn, args, kwargs in queue`."""
    found = []
    for scope in function.module.scope.family:
        targets = (node for node in scope.nodes(ast.Tuple) if isinstance(node.ctx, ast.Store))
        unpacked = {name for target in targets for name in tree.names_in(target)}
        for call in scope.nodes(ast.Call):
            starred = (given.value for given in call.args if isinstance(given, ast.Starred))
            if {ast.unparse(node) for node in starred} & unpacked:
                found.append((call, scope))
    return found


def _is_as_stored(call: ast.Call, scope: Scope) -> bool:
    match call:
        case ast.Call(
            ast.Name(), [ast.Starred(ast.Name(args))], [ast.keyword(None, ast.Name(rest))]
        ):
            return len(_real_uses(scope, args)) == len(_real_uses(scope, rest)) == 1
    return False


def _is_run_from_attributes(constructor: Scope, names: tuple[str, ...]) -> bool:
    """Return True if all that the module does with them is `self.fn(*self.args, **self.kwargs)`."""
    stored = dict(_stores(constructor))
    if not all(name in stored for name in names):
        return False
    cls, attributes = constructor.outer, [stored[name] for name in names]
    if any(len(attribute_stores(cls, attribute)) > 1 for attribute in attributes):
        return False
    if cls.module.index.subclasses(cls.module.path, cls.qualified_name):
        return False
    runs = []
    for scope in cls.module.scope.family:
        for node in scope.nodes(ast.Attribute):
            is_foreign = is_self(node.value, scope) and cls not in scope.chain()
            if node.attr in attributes[1:] and isinstance(node.ctx, ast.Load) and not is_foreign:
                if not suits_any_object(node, scope):
                    runs.append(_is_in_a_plain_call(node, scope, attributes))
    return bool(runs) and all(runs)


def _stores(constructor: Scope) -> list[tuple[str, str]]:
    """Return each variable that goes into an attribute of `self`, with that attribute."""
    pairs: list[tuple[ast.expr, ast.expr | None]] = []
    for statement in constructor.body:
        match statement:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                pairs += zip(targets, values, strict=False)
            case ast.Assign([target], value) | ast.AnnAssign(target, _, value):
                pairs.append((target, value))
    return [
        (value.id, target.attr)
        for target, value in pairs
        if isinstance(value, ast.Name) and isinstance(target, ast.Attribute)
        if is_self(target.value, constructor)
    ]


def _is_in_a_plain_call(read: ast.Attribute, scope: Scope, attributes: list[str]) -> bool:
    match scope.parents.get(scope.parents[read]):
        case ast.Call(called, [ast.Starred(args)], [ast.keyword(None, kwargs)]):
            owner = ast.unparse(read.value)
            parts = [ast.unparse(part) for part in (called, args, kwargs)]
            return parts == [f"{owner}.{attribute}" for attribute in attributes]
    return False
