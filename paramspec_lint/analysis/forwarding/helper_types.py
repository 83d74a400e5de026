"""What the annotations of a `run(fn, *args, **kwargs)` helper promise."""

import ast

from paramspec_lint.analysis.code import annotations
from paramspec_lint.analysis.forwarding.routes import Roles
from paramspec_lint.model import types
from paramspec_lint.model.types import Type, Variable
from paramspec_lint.source import tree

# Stand-ins for what the wrapped function gives back, before the wrapper's use of it is known.
CALLED = Variable("called")
AWAITED = Variable("awaited")
ITEM = Variable("item")
ASYNC_ITEM = Variable("async item")
ENTERED = Variable("entered")
ASYNC_ENTERED = Variable("async entered")
FIRST_ARGUMENT = Variable("S")
"""The wrapper's own first argument, as in `return self`."""
STAND_INS = (CALLED, AWAITED, ITEM, ASYNC_ITEM, ENTERED, ASYNC_ENTERED)


def _subject_type(helper: Roles) -> tuple[Type, ...]:
    for parameter in tree.named_parameters(helper.scope.arguments):
        if helper.is_subject(ast.Name(parameter.arg, ast.Load()), helper.scope):
            declared = annotations.parameter_type(helper.scope, parameter)
            return types.arguments_of(declared, "Callable")
    return ()


def declares_param_spec(helper: Roles) -> bool:
    declared = _subject_type(helper)
    return bool(declared) and isinstance(declared[0], Variable)


def declared_result(helper: Roles) -> Type | None:
    """What the helper's body is declared to return, in terms of the stand-ins."""
    result = annotations.return_type(helper.scope)
    if result is None or types.is_loose(result) or not types.is_portable(result):
        return None
    values: dict[Variable, Type] = {}
    for returned in _subject_type(helper)[1:]:
        awaited = types.arguments_of(returned, *types.AWAITABLES)
        variable = awaited[-1] if awaited else returned
        if isinstance(variable, Variable):
            values[variable] = AWAITED if awaited else CALLED
    if not set(types.variables(result)) <= values.keys():
        return None
    known = types.substitute(result, values)
    return None if known == types.ANY else known
