"""Both facts for one function that forwards calls, and what its body can be checked under."""

import ast
from dataclasses import dataclass, replace

from paramspec_lint.analysis.code import annotations
from paramspec_lint.analysis.code.exits import flow_of
from paramspec_lint.analysis.code.names import callee_name
from paramspec_lint.analysis.code.obstacles import obstacle_around, obstacle_at
from paramspec_lint.analysis.code.scopes import Scope, Use
from paramspec_lint.analysis.forwarding import helper_types
from paramspec_lint.analysis.forwarding.helper_types import AWAITED, CALLED, FIRST_ARGUMENT
from paramspec_lint.analysis.forwarding.parameters import parameters_of
from paramspec_lint.analysis.forwarding.passing import with_layers
from paramspec_lint.analysis.forwarding.results import Evaluation
from paramspec_lint.analysis.forwarding.routes import Forward, Roles, Route, find_forwards
from paramspec_lint.analysis.forwarding.value_uses import (
    inspected_results,
    is_awaited,
    is_tested,
    may_replace_the_result,
    never_gives_none,
    peeked_arguments,
    sorting_test,
)
from paramspec_lint.model import standard, types
from paramspec_lint.model.effects import Effect, Parameters, Result, unknown_result
from paramspec_lint.model.types import ANY, OBJECT, R, Type, Variable
from paramspec_lint.source import tree

# What the function must return for each stand-in to be its `R`.
_DEMANDS: dict[Variable, Type] = {
    CALLED: R,
    AWAITED: types.generic("Awaitable", R),
    helper_types.ITEM: types.generic("Iterable", R),
    helper_types.ASYNC_ITEM: types.generic("AsyncIterable", R),
    helper_types.ENTERED: types.generic("ContextManager", R),
    helper_types.ASYNC_ENTERED: types.generic("AsyncContextManager", R),
}
_ELSEWHERE = (Route.OPAQUE, Route.THREAD, Route.FUTURE, Route.DETACHED, Route.PARTIAL)
# Each look at an argument or the result needs one, and more would bury the code.
MOST_CASTS = 2


@dataclass(frozen=True)
class Wrapper:
    roles: Roles
    effect: Effect
    forwards: tuple[Forward, ...]
    returns: Type
    """Its own return annotation."""
    checkable: bool
    """The body type-checks under `returns`."""
    needs_bare_return: bool
    peeks: tuple[Use, ...]
    """Uses of the arguments that `P.args` and `P.kwargs` do not allow."""
    inspected: tuple[Use, ...]
    """Results of the function that it uses in ways that a type variable does not allow."""

    @property
    def scope(self) -> Scope:
        return self.roles.scope


def analyse_wrapper(roles: Roles, known_keywords: frozenset[str] = frozenset()) -> Wrapper:
    forwards = find_forwards(roles)
    evaluation = Evaluation(roles, forwards)
    if forwards:
        parameters = parameters_of(roles, forwards, known_keywords)
    else:
        parameters = _stand_in_parameters(roles)
    if parameters.obstacle or may_replace_the_result(roles, evaluation):
        evaluation.body = types.absorbed(evaluation.body)
    if FIRST_ARGUMENT in types.variables(evaluation.body):
        parameters = _returning_first(parameters, evaluation)
    if not roles.scope.module.project.is_for_annotations:
        parameters = with_layers(parameters, roles, forwards)
    result, values = _result(roles, forwards, evaluation)
    returns = types.substitute(evaluation.body, values)
    inspected = tuple(dict.fromkeys(inspected_results(roles, forwards, evaluation)))
    checkable = evaluation.checkable
    if declared := _declared_result(roles.scope):
        is_coroutine = evaluation.call != evaluation.body
        result = Result(
            result.takes if types.arguments_of(result.takes, *types.AWAITABLES) else ANY,
            types.coroutine(declared) if is_coroutine else declared,
        )
        checkable = False
    if R not in types.variables(result.gives):
        ignored = not inspected and not result.obstacle and not _is_returned(evaluation)
        takes = types.substitute(result.takes, {R: OBJECT if ignored else ANY})
        result, inspected = replace(result, takes=takes), ()
    elif len(inspected) > MOST_CASTS and not Effect(parameters, result).transparent:
        result, returns, inspected = relied_on(inspected), ANY, ()
    return Wrapper(
        roles,
        Effect(parameters, result, whole=bool(roles.named or inspected)),
        tuple(forwards),
        returns,
        checkable,
        evaluation.needs_bare_return,
        tuple(peeked_arguments(roles, forwards)),
        inspected,
    )


def _returning_first(parameters: Parameters, evaluation: Evaluation) -> Parameters:
    """`return self` has a type only if the parameters can name that of `self`."""
    if parameters.receiver and parameters.unchanged and evaluation.body == FIRST_ARGUMENT:
        # Tied to the method's own `self`, it would turn each subclass into the base class.
        return Parameters((ANY,), (FIRST_ARGUMENT,))
    evaluation.body = types.absorbed(types.substitute(evaluation.body, {FIRST_ARGUMENT: ANY}))
    return parameters


def relied_on(inspected: tuple[Use, ...]) -> Result:
    return unknown_result(obstacle_around(inspected[0], "relies on the type of the result"))


def _is_returned(evaluation: Evaluation) -> bool:
    return bool(set(types.variables(evaluation.body)) - {FIRST_ARGUMENT})


def _declared_result(wrapper: Scope) -> Type | None:
    """A return annotation that says all there is to say."""
    declared = annotations.return_type(wrapper)
    if declared is None or types.is_loose(declared) or types.variables(declared):
        return None
    # `Awaitable[Any]` and the like leave room for the function's own result.
    is_open = isinstance(declared, types.Standard) and not declared.name.islower()
    if (is_open and ANY in types.parts(declared)) or not types.is_portable(declared):
        return None
    return declared


def _stand_in_parameters(roles: Roles) -> Parameters:
    """A wrapper that never calls the function accepts its calls if it ignores them."""
    scope, flow = roles.scope, flow_of(roles.scope)
    names = [parameter.arg for parameter in tree.all_parameters(scope.arguments)]
    reads = any(scope.uses(name) for name in names if name in (roles.args, roles.kwargs))
    if not (flow.end or flow.returns) or (roles.args and roles.kwargs and not reads):
        return Parameters()
    return Parameters(
        obstacle=obstacle_at(scope.definition, scope, "is not seen to call the function")
    )


def _result(
    roles: Roles, forwards: list[Forward], evaluation: Evaluation
) -> tuple[Result, dict[Variable, Type]]:
    used = [variable for variable in types.variables(evaluation.call) if variable in _DEMANDS]
    direct = [f for f in forwards if f.route is Route.DIRECT]
    reason = evaluation.obstacle
    # Awaited on one path and handed to a thread or a stranger on another, it may be a plain `def`.
    is_mixed = any(map(is_awaited, direct)) and any(f.route in _ELSEWHERE for f in forwards)
    if is_mixed or len(used) > 1 or (used and used != [CALLED] and is_tested(direct, evaluation)):
        shown = forwards[0]
        reason = obstacle_at(shown.call, shown.scope, "gives a result that is used in several ways")
        values: dict[Variable, Type] = dict.fromkeys(used, ANY)
        return Result(ANY, types.substitute(evaluation.call, values), reason), values
    if used and (test := sorting_test(evaluation)):
        return unknown_result(
            obstacle_at(*test, "treats results differently by their type")
        ), dict.fromkeys(used, ANY)
    values = dict.fromkeys(used, R)
    gives = types.substitute(evaluation.call, values)
    if gives == ANY:
        return unknown_result(
            reason or obstacle_at(roles.scope.definition, roles.scope, "hides it")
        ), {}
    always_awaited = direct and all(is_awaited(forward) for forward in direct)
    takes = _DEMANDS[used[0] if used else AWAITED if always_awaited else CALLED]
    if used == [AWAITED] and any(
        callee_name(call, scope) in standard.NEEDS_A_COROUTINE
        for scope in roles.scope.family
        for call in scope.nodes(ast.Call)
    ):
        takes = types.coroutine(R)
    if used and never_gives_none(evaluation, direct):
        takes = types.substitute(takes, {R: types.union([R, types.NONE])})
    return Result(takes, gives, reason), values
