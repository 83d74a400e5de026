"""What a wrapper does with the arguments and the result, besides handing them on."""

import ast
from collections.abc import Iterator

from paramspec_lint.analysis.code import calls
from paramspec_lint.analysis.code.evident import evident_type
from paramspec_lint.analysis.code.exits import flow_of
from paramspec_lint.analysis.code.imports import is_cast
from paramspec_lint.analysis.code.names import callee_name
from paramspec_lint.analysis.code.narrowing import Trait
from paramspec_lint.analysis.code.scopes import Scope, Use, once_per_scope, position
from paramspec_lint.analysis.code.tracking import (
    conditions_over,
    reaching,
    suits_any_object,
)
from paramspec_lint.analysis.forwarding.caches import stored_values
from paramspec_lint.analysis.forwarding.results import Evaluation
from paramspec_lint.analysis.forwarding.routes import Forward, Roles, Route
from paramspec_lint.analysis.forwarding.unchecked import (
    is_unchecked_argument,
    is_untyped,
    is_untyped_parameter,
)
from paramspec_lint.model import standard, types
from paramspec_lint.source import tree


def never_gives_none(evaluation: Evaluation, direct: list[Forward]) -> bool:
    """A function that may return None no longer does, and its callers rely on that."""
    holders = (_holder(_value_of(forward), forward.scope)[1] for forward in direct)
    is_passed_at_once = any(isinstance(holder, ast.Return) for holder in holders)
    carried = types.carried(evaluation.body)
    gives_none = types.NONE in types.members(carried.value if carried else evaluation.body)
    return evaluation.drops_none and not (
        evaluation.may_pass_none or is_passed_at_once or gives_none
    )


def sorting_test(evaluation: Evaluation) -> Use | None:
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


def may_replace_the_result(roles: Roles, evaluation: Evaluation) -> bool:
    """Whether, for some functions or some calls, an unknown value is all that callers ever get.

    Their use of it is valid, and must not be held to `R` as `R | Any` would.
    """
    if not evaluation.unknowns:
        return False
    scope = roles.scope
    values = (branch for value in scope.return_values for branch in tree.branches(value))
    places = [*values, *(node for node, where in evaluation.unknowns if where is scope)]
    tests = {test for place in places for test in conditions_over(place, scope)}
    return any(_is_chosen_by_user(test, roles) for test in tests) or any(
        _comes_from_function(node, where, roles, set()) for node, where in evaluation.unknowns
    )


def _is_chosen_by_user(test: ast.expr, roles: Roles) -> bool:
    """Whether a condition is on an option of the decorator, or looks up a keyword of the call."""
    scope = roles.scope
    bindings = (b for name in tree.names_in(test) for b in scope.bindings.get(name, ()))
    sources = [test, *(binding.value for binding in bindings if binding.value)]
    for node in (part for source in sources for part in ast.walk(source)):
        owner = scope.owner(node.id) if isinstance(node, ast.Name) else None
        if not (isinstance(node, ast.Name) and owner and owner.is_function):
            continue
        is_parameter = isinstance(owner.bindings[node.id][0].node, ast.arg)
        is_option = owner is not scope and is_parameter and not roles.is_subject(node, scope)
        if is_option or node.id == roles.kwargs:
            return True
    return False


def _comes_from_function(node: ast.AST, scope: Scope, roles: Roles, seen: set[ast.AST]) -> bool:
    if node in seen:
        return False
    seen.add(node)
    if isinstance(node, ast.Attribute) and roles.is_subject(node.value, scope):
        return False
    if isinstance(node, ast.expr) and roles.is_subject(node, scope):
        return True
    sources = [(child, scope) for child in tree.children(node)]
    for binding, _ in reaching(node, scope) if isinstance(node, ast.Name) else ():
        if not isinstance(binding.node, ast.arg):
            sources.append((binding.value or binding.statement, binding.scope))
    return any(_comes_from_function(source, where, roles, seen) for source, where in sources)


def _value_of(forward: Forward) -> ast.expr:
    _, holder = _holder(forward.call, forward.scope)
    return holder if isinstance(holder, ast.Await) else forward.call


def is_awaited(forward: Forward) -> bool:
    return isinstance(_holder(forward.call, forward.scope)[1], ast.Await)


def _holder(node: ast.expr, scope: Scope) -> tuple[ast.expr, ast.AST]:
    """An expression with any `cast` around it, and the node that holds that."""
    while is_cast(holder := scope.parents[node], scope):
        assert isinstance(holder, ast.Call)
        node = holder
    return node, holder


def _uses_of_value(node: ast.expr, scope: Scope) -> list[Use]:
    """Where the value of an expression is used: there, or wherever its variable is read."""
    outer, holder = _holder(node, scope)
    if isinstance(holder, ast.Assign | ast.AnnAssign | ast.NamedExpr):
        targets = tree.targets_of(holder)
        names = [target.id for target in targets if isinstance(target, ast.Name)]
        stored: list[Use] = [] if len(names) == len(targets) else [(outer, scope)]
        return [*stored, *(u for name in names for u in (scope.owner(name) or scope).uses(name))]
    return [(node if outer is node else outer, scope)]


def is_tested(direct: list[Forward], evaluation: Evaluation) -> bool:
    """Whether the wrapper asks what kind of result it got before it awaits or iterates."""
    return any(
        use not in evaluation.consumed
        and (call := calls.receiving_call(use, scope))
        and callee_name(call, scope) not in {*standard.LOGS, "builtins.print", "typing.cast"}
        for forward in direct
        for use, scope in _uses_of_value(forward.call, forward.scope)
    )


def inspected_results(
    roles: Roles, forwards: list[Forward], evaluation: Evaluation
) -> Iterator[Use]:
    uses: list[Use] = [use for name, owner in evaluation.holders for use in owner.uses(name)]
    for forward in forwards:
        if forward.route in (Route.DIRECT, Route.HELPER):
            value = _value_of(forward)
            if _shares_a_place(value, forward.scope, roles):
                yield value, forward.scope
                return
            uses += _uses_of_value(value, forward.scope)
    for use, scope in sorted(uses, key=lambda use: position(use[0])):
        if use not in evaluation.consumed and not _suits_any_result(use, scope, roles):
            yield use, scope


def _suits_any_result(use: ast.expr, scope: Scope, roles: Roles) -> bool:
    holder = scope.parents[use]
    if isinstance(holder, ast.Assign) and holder.value is use:
        # A variable that takes it too is safe only if its own uses have been looked at.
        places = [t for t in holder.targets if isinstance(use, ast.Name) or not _is_variable(t)]
        return all(not _is_variable(t) and is_untyped(t, scope, roles) for t in places)
    if isinstance(use, ast.Name) and Trait.OF_A_CLASS in flow_of(scope).traits(use, use.id):
        return True
    if isinstance(use, ast.Name) and is_untyped_parameter(use, scope):
        return True
    is_whole = calls.receiving_call(use, scope) is not None
    return suits_any_object(use, scope) or (is_whole and is_unchecked_argument(use, scope, roles))


def _is_variable(target: ast.expr) -> bool:
    return isinstance(target, ast.Name)


def _shares_a_place(value: ast.expr, scope: Scope, roles: Roles) -> bool:
    """Whether a result is assigned where values of another type go too."""
    holder = scope.parents[value]
    if not isinstance(holder, ast.Assign):
        return False
    places = [target for target in holder.targets if not _is_variable(target)]
    if not all(_is_own_cache(t, scope) or is_untyped(t, scope, roles) for t in places):
        return True
    return tree.last_name(holder.targets[0]) in (_typed_variables(scope) or ())


@once_per_scope
def _typed_variables(function: Scope) -> set[str]:
    """Those that are given a value of an evident type."""
    values = ((b.name, b.value) for found in function.bindings.values() for b in found if b.value)
    return {name for name, v in values if not tree.is_none(v) and evident_type(v, function)}


def _is_own_cache(target: ast.expr, scope: Scope) -> bool:
    """`self.cache[key]`, in a dict that holds nothing but results."""
    holder = target.value if isinstance(target, ast.Subscript) else None
    return isinstance(holder, ast.Attribute) and len(stored_values(holder, scope, scope)) == 1


def peeked_arguments(roles: Roles, forwards: list[Forward]) -> Iterator[Use]:
    passing = {f.call for f in forwards if f.route is not Route.PACKED}
    for name in filter(None, (roles.args, roles.kwargs)):
        for use, scope in roles.scope.uses(name):
            holder = scope.parents[use]
            if isinstance(holder, ast.Starred | ast.keyword) and scope.parents[holder] in passing:
                continue
            call = calls.receiving_call(use, scope)
            counts = tree.last_name(call) in ("len", *(["sorted"] if name == roles.kwargs else []))
            asks = isinstance(holder, ast.Compare) and isinstance(holder.ops[0], ast.In | ast.NotIn)
            is_free = suits_any_object(use, scope) or is_unchecked_argument(use, scope, roles)
            if not (counts or asks or is_cast(call, scope) or is_free):
                yield use, scope
