"""The first fact in full: each of a wrapper's parameters and keywords, and where it goes."""

import ast
from dataclasses import replace

from paramspec_lint.analysis.code import annotations
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.forwarding.bypasses import bypass
from paramspec_lint.analysis.forwarding.helper_types import AWAITED, CALLED
from paramspec_lint.analysis.forwarding.keywords import KeywordReader
from paramspec_lint.analysis.forwarding.parameters import is_intact, is_own
from paramspec_lint.analysis.forwarding.results import Evaluation
from paramspec_lint.analysis.forwarding.routes import Forward, Roles, Route, find_forwards
from paramspec_lint.model import passing, types
from paramspec_lint.model.effects import Effect, Parameters
from paramspec_lint.model.passing import Action, Key, KeywordUse, Layers, Named, Passed, Passing
from paramspec_lint.model.types import ANY
from paramspec_lint.source import tree


def with_layers(found: Parameters, roles: Roles, forwards: list[Forward]) -> Parameters:
    layers = layers_of(roles, forwards)
    if layers is None and roles.named:
        # That it has the function's own parameters rests on uses, of which too few are seen here.
        reason = obstacle_at(roles.scope.definition, roles.scope, "has parameters of its own")
        return Parameters(obstacle=found.obstacle or reason)
    return found if found.unchanged and not layers else replace(found, layers=layers)


def of_partial(effect: Effect, call: ast.Call, function: ast.expr) -> Effect:
    """Callers of a `functools.partial` may give its keywords other values."""
    if call.args[0] is function and call.keywords:
        uses = (KeywordUse(Action.SETS if k.arg else Action.MAY_SET, k.arg) for k in call.keywords)
        layer = Passing(leading=len(call.args) - 1, keywords=frozenset(uses))
        effect = replace(effect, parameters=replace(effect.parameters, layers=(layer,)))
    return replace(effect, is_unbound=True)


def layers_of(roles: Roles, forwards: list[Forward]) -> Layers | None:
    """None if it is not known which calls the wrapper accepts."""
    if not forwards or any(forward.route is Route.OPAQUE for forward in forwards):
        return None
    if roles.args and len(roles.scope.all_bindings_of(roles.args)) > 1:
        return None
    return passing.either(_through(forward, roles, forwards) for forward in forwards)


def _through(forward: Forward, roles: Roles, forwards: list[Forward]) -> Layers | None:
    helper = forward.helper
    inner = (
        layers_of(_with_keyword_only(helper, forward.call), find_forwards(helper)) if helper else ()
    )
    if forward.route is Route.PACKED:
        forward = _unpacked(forward, roles)
    leading = _leading(forward, roles)
    reader = KeywordReader(roles.scope, roles.kwargs, forwards)
    reader.read_forward(forward)
    reader.read_parameter()
    uses = _skipping_keywords(roles, forwards, reader.asked)
    if inner is None or leading is None or uses is None:
        return None
    if not reader.is_known:
        uses |= {
            KeywordUse(action, None) for action in (Action.TAKES, Action.READS, Action.MAY_SET)
        }
    if roles.kwargs and not reader.reaches_function:
        uses.add(KeywordUse(Action.TAKES, None))
    uses |= reader.uses
    is_changed = any(use.action not in (Action.READS, Action.TESTS_FOR_NONE) for use in uses)
    uses |= {KeywordUse(Action.ASKS_FOR, key) for key in reader.asked}
    own = Passing(
        tuple(_named(parameter, leading, forward, roles) for parameter in roles.named),
        len(leading),
        has_args=bool(roles.args),
        has_kwargs=reader.reaches_function,
        keywords=frozenset(uses if is_changed else ()),
    )
    return inner if own == Passing() else (*inner, own)


def _with_keyword_only(helper: Roles, call: ast.Call) -> Roles:
    """Callers can reach a helper's own options through the wrapper's `**kwargs`."""
    arguments, given = helper.scope.arguments, {keyword.arg for keyword in call.keywords}
    options = arguments.kwonlyargs if None in given and arguments.kwarg else []
    return replace(helper, named=tuple(option for option in options if option.arg not in given))


def _unpacked(forward: Forward, roles: Roles) -> Forward:
    """`run(fn, args, kwargs)` as the call `fn(*args, **kwargs)`."""
    given = [*forward.call.args, *(keyword.value for keyword in forward.call.keywords)]
    return replace(
        forward,
        arguments=tuple(ast.Starred(n, ast.Load()) for n in given if tree.is_name(n, roles.args)),
        keywords=tuple(ast.keyword(None, n) for n in given if tree.is_name(n, roles.kwargs)),
    )


def _leading(forward: Forward, roles: Roles) -> list[ast.expr] | None:
    """The arguments before `*args`, which must go through whole and come last."""
    given = list(forward.arguments)
    if roles.args:
        last = given.pop() if given else None
        if not (
            isinstance(last, ast.Starred) and is_own(last.value, roles.args, forward.scope, roles)
        ):
            return None
    return None if any(isinstance(node, ast.Starred) for node in given) else given


def _named(parameter: ast.arg, leading: list[ast.expr], forward: Forward, roles: Roles) -> Named:
    arguments = roles.scope.arguments
    passed = Passed.BY_KEYWORD if parameter in arguments.kwonlyargs else Passed.EITHER_WAY
    places: list[tuple[int | str | None, ast.expr]] = [*enumerate(leading)]
    places += [(keyword.arg, keyword.value) for keyword in forward.keywords]
    declared = annotations.parameter_type(roles.scope, parameter)
    default = tree.default_of(arguments, parameter)
    return Named(
        parameter.arg,
        Passed.BY_POSITION if parameter in arguments.posonlyargs else passed,
        declared if declared and not types.is_loose(declared) else ANY,
        has_default=default is not None,
        defaults_to_none=tree.is_none(default),
        target=next(
            (at for at, node in places if is_intact(node, parameter, forward, roles)), None
        ),
    )


def _skipping_keywords(
    roles: Roles, forwards: list[Forward], asked: set[Key]
) -> set[KeywordUse] | None:
    """With a keyword like `dry_run=True` the function may never be called, and needs nothing."""
    if not bypass(roles, forwards, frozenset()):
        return set()
    positional = [p for p in roles.named if p not in roles.scope.arguments.kwonlyargs]
    names = frozenset(key if isinstance(key, str) else None for key in asked)
    if bypass(replace(roles, named=tuple(positional)), forwards, names):
        return None
    if Evaluation(roles, forwards).body in (CALLED, AWAITED):
        return set()  # It only skips a call whose result it remembers.
    looked_at = {
        KeywordUse(action, key) for key in asked for action in (Action.TAKES, Action.READS)
    }
    return looked_at | {KeywordUse(Action.MAY_SKIP, None)}
