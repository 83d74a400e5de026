"""Both facts for one function that forwards calls, and what its body can be checked under."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace

from paramspec_lint.analysis import annotations, calls, helper_types, types
from paramspec_lint.analysis.evident import evident_type
from paramspec_lint.analysis.exits import flow_of
from paramspec_lint.analysis.facts import (
    Effect,
    Parameters,
    Result,
    obstacle,
    obstacle_around,
    unknown_result,
)
from paramspec_lint.analysis.forwarding import Forward, Roles, Route, find_forwards
from paramspec_lint.analysis.helper_types import AWAITED, CALLED
from paramspec_lint.analysis.names import is_call_to
from paramspec_lint.analysis.parameters import parameters_of
from paramspec_lint.analysis.results import Evaluation
from paramspec_lint.analysis.scopes import Scope, Use, position
from paramspec_lint.analysis.tracking import suits_any_object
from paramspec_lint.analysis.types import ANY, OBJECT, R, Type, Variable
from paramspec_lint.syntax import tree

# What the function must return for each stand-in to be its `R`.
_DEMANDS: dict[Variable, Type] = {
    CALLED: R,
    AWAITED: types.generic("Awaitable", R),
    helper_types.ITEM: types.generic("Iterable", R),
    helper_types.ASYNC_ITEM: types.generic("AsyncIterable", R),
    helper_types.ENTERED: types.generic("ContextManager", R),
    helper_types.ASYNC_ENTERED: types.generic("AsyncContextManager", R),
}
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
    result, values = _result(roles, forwards, evaluation)
    returns = types.substitute(evaluation.body, values)
    inspected = tuple(dict.fromkeys(_inspected(forwards, evaluation)))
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
        tuple(_peeks(roles, forwards)),
        inspected,
    )


def relied_on(inspected: tuple[Use, ...]) -> Result:
    return unknown_result(obstacle_around(inspected[0], "relies on the type of the result"))


def _is_returned(evaluation: Evaluation) -> bool:
    return bool(types.variables(evaluation.body))


def _declared_result(wrapper: Scope) -> Type | None:
    """A return annotation that says all there is to say."""
    declared = annotations.return_type(wrapper)
    if declared is None or types.is_loose(declared) or types.variables(declared):
        return None
    # `Awaitable[Any]` and the like leave room for the function's own result.
    is_open = isinstance(declared, types.Standard) and declared.name[0].isupper()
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
        obstacle=obstacle(scope.definition, scope, "is not seen to call the function")
    )


def _result(
    roles: Roles, forwards: list[Forward], evaluation: Evaluation
) -> tuple[Result, dict[Variable, Type]]:
    used = [variable for variable in types.variables(evaluation.call) if variable in _DEMANDS]
    direct = [f for f in forwards if f.route is Route.DIRECT]
    reason = evaluation.obstacle
    if len(used) > 1 or (used and used != [CALLED] and _is_tested(direct, evaluation)):
        shown = forwards[0]
        reason = obstacle(shown.call, shown.scope, "gives a result that is used in several ways")
        values: dict[Variable, Type] = dict.fromkeys(used, ANY)
        return Result(ANY, types.substitute(evaluation.call, values), reason), values
    if used and (test := _sorting_test(evaluation)):
        return unknown_result(
            obstacle(*test, "treats results differently by their type")
        ), dict.fromkeys(used, ANY)
    values = dict.fromkeys(used, R)
    gives = types.substitute(evaluation.call, values)
    if gives == ANY:
        return unknown_result(
            reason or obstacle(roles.scope.definition, roles.scope, "hides it")
        ), {}
    always_awaited = direct and all(_is_awaited(forward) for forward in direct)
    takes = _DEMANDS[used[0] if used else AWAITED if always_awaited else CALLED]
    if used == [AWAITED] and any(
        is_call_to(call, scope, "asyncio.run") or is_call_to(call, scope, "asyncio.create_task")
        for scope in roles.scope.family
        for call in scope.nodes(ast.Call)
    ):
        takes = types.coroutine(R)
    if used and _never_gives_none(evaluation, direct):
        takes = types.substitute(takes, {R: types.union([R, types.NONE])})
    return Result(takes, gives, reason), values


def _never_gives_none(evaluation: Evaluation, direct: list[Forward]) -> bool:
    """A function that may return None no longer does, and its callers rely on that."""
    holders = (_holder(_value_of(forward), forward.scope)[1] for forward in direct)
    is_passed_at_once = any(isinstance(holder, ast.Return) for holder in holders)
    carried = types.carried(evaluation.body)
    gives_none = types.NONE in types.members(carried.value if carried else evaluation.body)
    return evaluation.drops_none and not (
        evaluation.may_pass_none or is_passed_at_once or gives_none
    )


def _sorting_test(evaluation: Evaluation) -> Use | None:
    """An `isinstance` by which some of the function's results never reach its callers."""
    has_others = len(types.members(evaluation.body)) > 1
    for name, owner in sorted(evaluation.holders, key=lambda holder: holder[0]):
        for use, scope in owner.uses(name):
            call = calls.receiving_call(use, scope)
            branch = scope.statement_of(use)
            if (
                call
                and tree.is_name(call.func, "isinstance")
                and not isinstance(branch, ast.Assert)
            ):
                raises = (
                    isinstance(branch, ast.If)
                    and branch.test is call
                    and isinstance(branch.body[-1], ast.Raise)
                )
                if has_others or raises:
                    return call, scope
    return None


def _value_of(forward: Forward) -> ast.expr:
    _, holder = _holder(forward.call, forward.scope)
    return holder if isinstance(holder, ast.Await) else forward.call


def _is_awaited(forward: Forward) -> bool:
    return isinstance(_holder(forward.call, forward.scope)[1], ast.Await)


def _holder(node: ast.expr, scope: Scope) -> tuple[ast.expr, ast.AST]:
    """An expression with any `cast` around it, and the node that holds that."""
    while is_call_to(holder := scope.parents[node], scope, "typing.cast"):
        assert isinstance(holder, ast.Call)
        node = holder
    return node, holder


def _uses_of_value(node: ast.expr, scope: Scope) -> list[Use]:
    """Where the value of an expression is used: there, or wherever its variable is read."""
    outer, holder = _holder(node, scope)
    if isinstance(holder, ast.Assign | ast.AnnAssign | ast.NamedExpr):
        targets = holder.targets if isinstance(holder, ast.Assign) else [holder.target]
        names = [target.id for target in targets if isinstance(target, ast.Name)]
        if len(names) == len(targets):
            return [use for name in names for use in (scope.owner(name) or scope).uses(name)]
    return [(node if outer is node else outer, scope)]


def _is_tested(direct: list[Forward], evaluation: Evaluation) -> bool:
    """Whether the wrapper asks what kind of result it got before it awaits or iterates."""
    return any(
        use not in evaluation.consumed
        and (call := calls.receiving_call(use, scope))
        and not calls.is_logging(call)
        and tree.last_name(call) not in ("print", "cast")
        for forward in direct
        for use, scope in _uses_of_value(forward.call, forward.scope)
    )


def _inspected(forwards: list[Forward], evaluation: Evaluation) -> Iterator[Use]:
    uses: list[Use] = [use for name, owner in evaluation.holders for use in owner.uses(name)]
    for forward in forwards:
        if forward.route in (Route.DIRECT, Route.HELPER):
            value = _value_of(forward)
            if _shares_a_place(value, forward.scope):
                yield value, forward.scope
                return
            uses += _uses_of_value(value, forward.scope)
    for use, scope in sorted(uses, key=lambda use: position(use[0])):
        if use not in evaluation.consumed and not suits_any_object(use, scope):
            yield use, scope


def _shares_a_place(value: ast.expr, scope: Scope) -> bool:
    """Whether a result is assigned where values of another type go too."""
    holder = scope.parents[value]
    if not isinstance(holder, ast.Assign):
        return False
    if not all(isinstance(target, ast.Name) for target in holder.targets):
        return True
    others = (b.value for b in scope.bindings.get(tree.last_name(holder.targets[0]), ()))
    return any(other and not tree.is_none(other) and evident_type(other, scope) for other in others)


def _peeks(roles: Roles, forwards: list[Forward]) -> Iterator[Use]:
    passing = {f.call for f in forwards if f.route is not Route.PACKED}
    for name in filter(None, (roles.args, roles.kwargs)):
        for use, scope in roles.scope.uses(name):
            holder = scope.parents[use]
            if isinstance(holder, ast.Starred | ast.keyword) and scope.parents[holder] in passing:
                continue
            call = calls.receiving_call(use, scope)
            counts = tree.last_name(call) in ("len", *(["sorted"] if name == roles.kwargs else []))
            asks = isinstance(holder, ast.Compare) and isinstance(holder.ops[0], ast.In | ast.NotIn)
            is_cast = is_call_to(call, scope, "typing.cast")
            if not (counts or asks or is_cast or suits_any_object(use, scope)):
                yield use, scope
