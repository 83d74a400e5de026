"""The second fact: how what callers get relates to what the function returns."""

import ast
from dataclasses import replace
from typing import NamedTuple

from paramspec_lint.analysis.code import annotations
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.interpreter.evident import FIRST_ARGUMENT, Typing
from paramspec_lint.analysis.interpreter.machine import CallLog, Forward
from paramspec_lint.analysis.interpreter.values import Place
from paramspec_lint.model import types
from paramspec_lint.model.effects import (
    AWAITED,
    CALLED,
    DEMANDS,
    Effect,
    Obstacle,
    Parameters,
    Result,
    unknown_result,
)
from paramspec_lint.model.types import ANY, NONE, OBJECT, R, Type, Variable


class Returned(NamedTuple):
    term: Type
    """In terms of the stand-ins."""
    typing: Typing


def result_of(
    log: CallLog, returned: Returned, parameters: Parameters, place: Place
) -> tuple[Effect, Type]:
    """The whole effect, and the type of the call by the body alone."""
    term = types.absorbed(returned.term) if parameters.obstacle else returned.term
    if FIRST_ARGUMENT in types.variables(term):
        parameters, term = _returning_first(parameters, term)
    entry = Place(log.entry.definition, log.entry) if log.entry else place
    result = _result(log, term, returned.typing, entry)
    gives = result.gives
    if declared := log.entry and _declared_result(log.entry):
        is_awaited = types.arguments_of(result.takes, *types.AWAITABLES)
        result = Result(result.takes if is_awaited else ANY, declared)
    if R not in types.variables(result.gives):
        is_relied_on = log.demands and result.takes == R
        is_ignored = not (result.obstacle or _stand_ins(term) or is_relied_on)
        result = replace(
            result, takes=types.substitute(result.takes, {R: OBJECT if is_ignored else ANY})
        )
    return Effect(parameters, result, whole=bool(log.named)), gives


def _stand_ins(term: Type) -> list[Variable]:
    return [variable for variable in types.variables(term) if variable in DEMANDS]


def _returning_first(parameters: Parameters, term: Type) -> tuple[Parameters, Type]:
    """`return self` has a type only if the parameters can name that of `self`."""
    is_just_that = term in (FIRST_ARGUMENT, types.coroutine(FIRST_ARGUMENT))
    if parameters.receiver and parameters.unchanged and is_just_that:
        # Tied to the method's own `self`, it would turn each subclass into the base class.
        return replace(parameters, takes=(ANY,), gives=(FIRST_ARGUMENT,), receiver=False), term
    return parameters, types.absorbed(types.substitute(term, {FIRST_ARGUMENT: ANY}))


def _result(log: CallLog, term: Type, typing: Typing, entry: Place) -> Result:
    used = _stand_ins(term)
    if used and log.marked_result:
        reason = log.marked_result.obstacle("gives the result an attribute that its class may lack")
        return Result(
            ANY, types.coroutine(ANY) if types.arguments_of(term, "Coroutine") else ANY, reason
        )
    if unfit := used and _unfit(log, used, typing):
        return Result(ANY, types.absorbed(types.substitute(term, dict.fromkeys(used, ANY))), unfit)
    gives = types.substitute(term, dict.fromkeys(used, R))
    if gives == ANY:
        return unknown_result(typing.obstacle or entry.obstacle("hides the result"))
    is_awaited = AWAITED in log.demands - log.tested_demands and all(map(_is_awaited, log.forwards))
    takes = DEMANDS[used[0] if used else AWAITED if is_awaited else CALLED]
    if used == [AWAITED] and log.needs_coroutine:
        takes = types.coroutine(R)
    if used and _never_gives_none(term, typing):
        takes = types.substitute(takes, {R: types.union([R, NONE])})
    return Result(takes, gives, typing.obstacle)


def _is_awaited(forward: Forward) -> bool:
    call, scope = forward.place
    return isinstance(call, ast.AST) and isinstance(scope.parents.get(call), ast.Await)


def _unfit(log: CallLog, used: list[Variable], typing: Typing) -> Obstacle | None:
    """Why no one type variable can stand for the function's result."""
    # Awaited on one path and handed to a stranger on another, it may be a plain `def`.
    is_tested = used != [CALLED] and (log.handed or used[0] in log.tested_demands)
    if len(used) > 1 or is_tested:
        return log.forwards[0].place.obstacle("gives a result that is used in several ways")
    tests = (outcome.part[0] for outcome in typing.outcomes if outcome.part and outcome.part[0])
    test = min(tests, key=lambda place: place.node.lineno, default=None)
    return test and test.obstacle("treats results differently by their type")


def _never_gives_none(term: Type, typing: Typing) -> bool:
    """A function that may return None no longer does, and its callers rely on that."""
    carried = types.carried(term)
    gives_none = NONE in types.members(carried.value if carried else term)
    return not gives_none and {outcome.part for outcome in typing.outcomes} == {(None, False)}


def _declared_result(wrapper: Scope) -> Type | None:
    """What a call gives, by a return annotation that says all there is to say."""
    declared = annotations.return_type(wrapper)
    if declared is None or types.is_loose(declared) or types.variables(declared):
        return None
    # `Awaitable[Any]` and the like leave room for the function's own result.
    is_open = isinstance(declared, types.Standard) and not declared.name.islower()
    if (is_open and ANY in types.parts(declared)) or not types.is_portable(declared):
        return None
    return (
        types.coroutine(declared) if wrapper.is_suspended and not wrapper.is_generator else declared
    )
