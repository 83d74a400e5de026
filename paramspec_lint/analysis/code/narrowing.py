"""What a condition proves about a variable."""

import ast
from enum import Enum, auto

from paramspec_lint.analysis.code.calls import function_behind
from paramspec_lint.analysis.code.imports import is_imported_class
from paramspec_lint.analysis.code.names import Defined, External, callee_name, resolve
from paramspec_lint.analysis.code.scopes import Scope, once_per_scope
from paramspec_lint.index.locating import is_standard
from paramspec_lint.model import standard
from paramspec_lint.source import tree


class Trait(Enum):
    NONE = auto()
    FALSY = auto()
    NOT_NONE = auto()
    NOT_CALLABLE = auto()
    STRING = auto()
    OF_A_CLASS = auto()
    """A checker has narrowed it to a class."""
    PLAIN_FUNCTION = auto()
    COROUTINE_FUNCTION = auto()
    GENERATOR_FUNCTION = auto()
    ASYNC_GENERATOR_FUNCTION = auto()


_PREDICATES = {
    **dict.fromkeys(standard.IS_COROUTINE_FUNCTION, Trait.COROUTINE_FUNCTION),
    **dict.fromkeys(standard.IS_GENERATOR_FUNCTION, Trait.GENERATOR_FUNCTION),
    **dict.fromkeys(standard.IS_ASYNC_GENERATOR_FUNCTION, Trait.ASYNC_GENERATOR_FUNCTION),
}


def proven(test: ast.expr, outcome: bool, scope: Scope) -> list[tuple[str, Trait]]:
    """The traits that variables have when `test` comes out as `outcome`."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return proven(test.operand, not outcome, scope)
    if isinstance(test, ast.BoolOp):
        parts = [proven(value, outcome, scope) for value in test.values]
        if isinstance(test.op, ast.And) == outcome:
            return [trait for part in parts for trait in part]
        return _common(parts)
    if name := _variable(test):
        truth = [(name, Trait.NOT_NONE if outcome else Trait.FALSY)]
        stored = _stored_test(name, scope)
        return truth + proven(stored, outcome, scope) if stored else truth
    if isinstance(test, ast.Compare) and len(test.ops) == 1 and tree.is_none(test.comparators[0]):
        is_none = isinstance(test.ops[0], ast.Is | ast.Eq) == outcome
        name = _variable(test.left)
        return [(name, Trait.NONE if is_none else Trait.NOT_NONE)] if name else []
    if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Is | ast.IsNot):
        is_same = isinstance(test.ops[0], ast.Is) == outcome
        return [(name, Trait.NOT_CALLABLE) for name in _sentinel_of(test, scope) if is_same]
    if isinstance(test, ast.Call) and test.args and (name := _variable(test.args[0])):
        return [(name, trait) for trait in _called(test, outcome, scope)]
    return []


def _sentinel_of(test: ast.Compare, scope: Scope) -> list[str]:
    """The parameter in `fn is MISSING`, where `MISSING` is its default."""
    return [
        parameter.arg
        for parameter in tree.named_parameters(scope.arguments)
        if tree.is_name(test.left, parameter.arg)
        and (default := tree.default_of(scope.arguments, parameter))
        and ast.dump(default) == ast.dump(test.comparators[0])
    ]


def _common(parts: list[list[tuple[str, Trait]]]) -> list[tuple[str, Trait]]:
    """What holds whichever of several conditions did."""
    weaker = {Trait.NONE, Trait.FALSY}
    widened = [
        {*part, *((name, Trait.NOT_CALLABLE) for name, trait in part if trait in weaker)}
        for part in parts
    ]
    return list(set.intersection(*widened))


def _variable(node: ast.expr) -> str | None:
    if isinstance(node, ast.NamedExpr):
        node = node.target
    return node.id if isinstance(node, ast.Name) else None


def _stored_test(name: str, scope: Scope) -> ast.expr | None:
    """The test in `is_async = iscoroutinefunction(fn)`."""
    bindings = scope.bindings.get(name, [])
    value = bindings[0].value if len(bindings) == 1 else None
    return value if isinstance(value, ast.Call | ast.Compare) else None


def _called(test: ast.Call, outcome: bool, scope: Scope) -> list[Trait]:
    name = callee_name(test, scope)
    if name == "builtins.callable":
        return [Trait.NOT_NONE if outcome else Trait.NOT_CALLABLE]
    if not outcome:
        return []
    if name == "builtins.isinstance" and tree.is_name(test.args[-1], "str"):
        return [Trait.NOT_NONE, Trait.NOT_CALLABLE, Trait.STRING]
    if name == "builtins.isinstance" and not _rules_out_none(test.args[-1], scope):
        return [Trait.OF_A_CLASS]
    if name in ("builtins.isinstance", "inspect.isclass"):
        return [Trait.NOT_NONE, Trait.OF_A_CLASS]
    if name == "inspect.isfunction":
        return [Trait.PLAIN_FUNCTION]
    # Only what is said of a decorator's parameter is ever asked for.
    is_asked = tree.last_name(test.args[0]) in _wrapped_names(scope)
    trait = _kind_of_function(test, scope) if is_asked else None
    return [trait] if trait else []


def _rules_out_none(classes: ast.expr, scope: Scope) -> bool:
    """For the last argument of `isinstance`. A variable may hold `object` or `NoneType`."""
    if isinstance(classes, ast.Tuple):
        return all(_rules_out_none(each, scope) for each in classes.elts)
    if isinstance(classes, ast.BinOp):
        return _rules_out_none(classes.left, scope) and _rules_out_none(classes.right, scope)
    if not isinstance(classes, ast.Name | ast.Attribute):
        return False
    if is_imported_class(classes, scope):
        return True
    found = resolve(classes, scope)
    if isinstance(found, External):
        return is_standard(found.name) and found.name not in standard.INCLUDES_NONE
    return isinstance(found, Defined)


def _wrapped_names(scope: Scope) -> set[str]:
    has_wrapper = any(isinstance(node, tree.Function) for node in scope.statements)
    return {p.arg for p in tree.named_parameters(scope.arguments)} if has_wrapper else set()


def _kind_of_function(test: ast.expr, scope: Scope) -> Trait | None:
    if isinstance(test, ast.BoolOp):
        parts = {_kind_of_function(value, scope) for value in test.values}
        parts -= {None} if isinstance(test.op, ast.And) else set()
        return parts.pop() if len(parts) == 1 else None
    if not isinstance(test, ast.Call):
        return None
    if predicate := function_behind(test.func, scope):
        return _asked_by(predicate.scope)
    name = callee_name(test, scope)
    # This trait counts only where the function's result is then awaited. That a function gives
    # something to await is not written on it, so a test for that is one for coroutine functions.
    return Trait.COROUTINE_FUNCTION if name and not is_standard(name) else _PREDICATES.get(name)


@once_per_scope
def _asked_by(predicate: Scope) -> Trait | None:
    """Projects wrap the tests of `inspect`, to see through partials and the like."""
    answers = [
        value for value in predicate.return_values if getattr(value, "value", 1) is not False
    ]
    kinds = {_kind_of_function(answer, predicate) for answer in answers}
    return kinds.pop() if len(kinds) == 1 else None
