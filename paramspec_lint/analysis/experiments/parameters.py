"""The first fact: how the arguments that callers pass relate to those that the function gets."""

import ast
from dataclasses import replace

from paramspec_lint.analysis.code import annotations, usage
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.experiments import keywords
from paramspec_lint.analysis.interpreter.machine import CallLog, Forward
from paramspec_lint.analysis.interpreter.values import (
    Argument,
    Fact,
    Instance,
    Item,
    Many,
    Origin,
    Passed,
    Place,
    Rest,
    Source,
    Sources,
    Value,
)
from paramspec_lint.model import effects, passing, types
from paramspec_lint.model.effects import Effect, Obstacle, Parameters
from paramspec_lint.model.passing import KeywordUse, Layers, Named, Passing
from paramspec_lint.model.types import ANY, Type
from paramspec_lint.source import tree

_HAS_DEFAULT = "has a default that the function may lack"


def parameters_of(log: CallLog, skips: Sources, never_returns: bool, place: Place) -> Parameters:
    """`skips` is what chose the ways to the end that never call the function."""
    if not log.forwards:
        return _of_a_stand_in(log, never_returns, place)
    deciding = [found for found in skips if _is_about_the_shape(found, log)]
    clash = log.forwards[-1].place.obstacle("passes other arguments than elsewhere")
    routes = [_route(log, forward, is_skipped=bool(deciding)) for forward in log.forwards]
    found = effects.join_parameters(routes, clash)
    if deciding:
        found = _skipped(found, deciding, log, place)
    if found.layers is None and log.named and not found.obstacle:
        return replace(found, obstacle=clash)
    return replace(found, layers=None) if found.unchanged and not found.layers else found


def receiver_of(log: CallLog) -> ast.arg | None:
    """The named parameter that holds a method's `self` or `cls`."""
    if not (log.entry and log.named and usage.wraps_only_methods(log.entry)):
        return None
    return (
        log.named[0] if log.named[:1] == tuple(tree.positional(log.entry.arguments)[:1]) else None
    )


def _of_a_stand_in(log: CallLog, never_returns: bool, place: Place) -> Parameters:
    """A wrapper that never calls the function accepts its calls if it ignores them."""
    entry = log.entry
    if log.handed:
        return Parameters(obstacle=log.handed.obstacle("runs it in a way that is not known"))
    if entry is None:
        return Parameters(obstacle=place.obstacle("is not seen to call the function"))
    variadics = (entry.arguments.vararg, entry.arguments.kwarg)
    uses = [use for found in filter(None, variadics) for use in entry.uses(found.arg)]
    is_spread = any(isinstance(scope.parents[use], ast.Starred) for use, scope in uses)
    if (all(variadics) and not uses) or (never_returns and not is_spread):
        return Parameters()
    return Parameters(
        obstacle=Place(entry.definition, entry).obstacle("is not seen to call the function")
    )


def _is_about_the_shape(found: Source, log: CallLog) -> bool:
    """False for a look at an argument that is known to be there, and of which type."""
    if found.origin not in (Origin.SHAPE, Origin.HANDED):
        return False
    if not (found.about and log.entry):
        return True
    if found.about.passed is Passed.IN_KWARGS:
        return not log.entry.outer.is_function or found.about.key not in usage.common_keywords(
            log.entry.outer
        )
    for parameter in log.named if found.about.passed is Passed.NAMED else ():
        if parameter.arg == found.about.key:
            declared = annotations.parameter_type(log.entry, parameter)
            is_open = types.is_loose(declared) or annotations.is_union(declared)
            return parameter is not receiver_of(log) and (
                is_open or isinstance(declared, types.Variable)
            )
    return True


def _skipped(found: Parameters, deciding: list[Source], log: CallLog, place: Place) -> Parameters:
    """With a keyword like `dry_run=True` the function may never be called, and needs nothing."""
    first = min(
        deciding, key=lambda s: (s.origin is Origin.HANDED, s.place.node.lineno if s.place else 1e9)
    )
    phrase = "accepts calls that the function never sees"
    obstacle = found.obstacle or (first.place or place).obstacle(phrase)
    own = {p.arg for p in log.entry.arguments.kwonlyargs} if log.entry else set()
    is_by_keyword = all(
        s.about and (s.about.passed is Passed.IN_KWARGS or s.about.key in own) for s in deciding
    )
    is_in_place = all(map(_is_in_place, found.layers or ()))
    # Callers may not pass what a wrapper supplies, unless the function is then never called.
    supplies = any(layer.keys(*passing.ALWAYS) for layer in found.layers or ())
    is_known = is_by_keyword and is_in_place and not supplies
    return Parameters(obstacle=obstacle, layers=found.layers if is_known else None)


def _is_in_place(layer: Passing) -> bool:
    """Whether the caller's `*args` keep their positions on the way to the function."""
    by_position = sum(own.passed is not passing.Passed.BY_KEYWORD for own in layer.named)
    return layer.leading == by_position


def _route(log: CallLog, forward: Forward, is_skipped: bool) -> Parameters:
    """For one call of the function."""
    leading = _leading(log, forward)
    uses = keywords.uses_at(log, forward, is_skipped)
    reasons = [_unfit_signature(log), keywords.change_at(log, forward)]
    if leading is None:
        reasons.append(_rebuilt(log, forward))
    found = _by_position(log, forward, leading) if leading is not None else Parameters()
    known = [reason for reason in (found.obstacle, *reasons) if reason]
    if found.change and known:
        known.append(replace(found.change, certain=len(found.takes) != len(found.gives)))
    if known:
        found = Parameters(obstacle=max(known, key=lambda reason: reason.certain))
    if leading is not None and uses is not None:
        layers = _layers(log, forward, leading, uses)
        found = replace(found, layers=None if any(map(_is_too_open, layers)) else layers)
    if forward.effect.parameters == Parameters():
        return found
    clash = forward.place.obstacle("adds arguments on the way")
    return effects.compose(Effect(forward.effect.parameters), Effect(found), clash).parameters


def _is_too_open(layer: Passing) -> bool:
    """Unknown code with the keywords may answer a call, which then needs no position filled."""
    return not _is_in_place(layer) and None in layer.keys(passing.Action.MAY_SET)


def _has_args(log: CallLog) -> bool:
    return log.entry is None or log.entry.arguments.vararg is not None


def _leading(log: CallLog, forward: Forward) -> list[Value] | None:
    """The arguments before `*args`, which must go through whole and come last."""
    items = list(forward.arguments.positional)
    while whole := _rejoined(items[-2:]):
        items[-2:] = [whole]
    if items[-1:] == [Rest()]:
        items.pop()
    elif _has_args(log) and Fact.NO_ARGS not in forward.facts:
        return None
    values = [item for item in items if isinstance(item, Value)]
    return values if len(values) == len(items) else None


def _rejoined(pair: list[Item]) -> Rest | None:
    """What two parts of the caller's `*args` amount to, if one goes on where the other ends."""
    match pair:
        case [Value([Argument(Passed.IN_ARGS, position)]), Rest(start)] if position == start - 1:
            return Rest(start - 1)
        case [Many(_, up_to), Rest(start)] if up_to == start:
            return Rest()
    return None


def _rebuilt(log: CallLog, forward: Forward) -> Obstacle:
    items = forward.arguments.positional
    rests = [item for item in items if isinstance(item, Rest)]
    own = [p for p in log.named if log.entry and p not in log.entry.arguments.kwonlyargs]
    is_counted = len(rests) == 1 and all(isinstance(item, Value | Rest) for item in items)
    extra = len(items) - 1 - rests[0].start - len(own) if is_counted else 0
    if extra > 0 and not _defaulted(log):
        return forward.place.obstacle("supplies an argument that callers leave out", certain=True)
    return forward.place.obstacle("does not pass on the arguments as they came")


def _defaulted(log: CallLog) -> list[ast.arg]:
    return [p for p in log.named if log.entry and tree.default_of(log.entry.arguments, p)]


def _unfit_signature(log: CallLog) -> Obstacle | None:
    """A ParamSpec needs both `*args` and `**kwargs`, or else neither."""
    entry = log.entry
    if entry is None:
        return None
    if bool(entry.arguments.vararg) != bool(entry.arguments.kwarg):
        kind = "keyword" if entry.arguments.vararg else "further positional"
        return Place(entry.definition, entry).obstacle(f"accepts no {kind} arguments")
    return next((Place(p, entry).obstacle(_HAS_DEFAULT) for p in _defaulted(log)), None)


def _own(parameter: ast.arg) -> tuple[Argument]:
    return (Argument(Passed.NAMED, parameter.arg),)


def _by_position(log: CallLog, forward: Forward, leading: list[Value]) -> Parameters:
    """Compare the arguments before `*args` with the wrapper's own named parameters."""
    entry, receiver = log.entry, receiver_of(log)
    own = [p for p in log.named if entry and p not in entry.arguments.kwonlyargs]
    sources = [next((p for p in own if value.atoms == _own(p)), None) for value in leading]
    only_by_position = [
        p for p in own if entry and p in entry.arguments.posonlyargs and p is not receiver
    ]
    if sources == own and not (only_by_position and _has_args(log)):
        return Parameters(receiver=_has_args(log) and own == [receiver])
    if not _has_args(log):
        return Parameters(
            obstacle=forward.place.obstacle("passes other arguments than the wrapper takes")
        )
    for parameter in own:
        if parameter not in only_by_position and parameter is not receiver:
            phrase = f"changes the arguments, and `{parameter.arg}` may be passed by keyword"
            is_sure = len(leading) > len(own) or (
                len(leading) < len(own) and not forward.arguments.keywords.fields
            )
            return Parameters(
                obstacle=forward.place.obstacle(phrase, certain=is_sure and not _defaulted(log))
            )
    gives = {p: _own_type(log, p, number, p in sources) for number, p in enumerate(own)}
    takes = tuple(
        gives[found] if found else _injected_type(value, entry)
        for found, value in zip(sources, leading, strict=True)
    )
    change = forward.place.obstacle("passes other arguments than callers do")
    return Parameters(takes, tuple(gives.values()), change=change)


def _own_type(log: CallLog, parameter: ast.arg, number: int, is_passed_on: bool) -> Type:
    assert log.entry
    declared = annotations.parameter_type(log.entry, parameter)
    if declared and not types.is_loose(declared):
        return declared if types.is_portable(declared) and not types.variables(declared) else ANY
    if is_passed_on and parameter is not receiver_of(log) and number < len("TUVW"):
        return replace(types.R, name="TUVW"[number])
    return ANY


def _injected_type(value: Value, wrapper: Scope | None) -> Type:
    """Its class, unless a function under the decorator is seen to ask for another."""
    instance = value.only(Instance)
    if not (wrapper and instance and instance.address and instance.term):
        return ANY
    for target in usage.targets_of(wrapper.outer):
        declared = [
            ast.unparse(p.annotation) for p in tree.positional(target.arguments) if p.annotation
        ]
        if declared and not any(instance.cls.name in text for text in declared):
            return ANY
    return instance.term if types.is_portable(instance.term) else ANY


def _layers(
    log: CallLog, forward: Forward, leading: list[Value], uses: frozenset[KeywordUse]
) -> Layers:
    own = Passing(
        tuple(_named(log, parameter, forward, leading) for parameter in log.named),
        len(leading),
        _has_args(log),
        keywords.reach(log, forward),
        uses,
    )
    return () if own == Passing() else (own,)


def _named(log: CallLog, parameter: ast.arg, forward: Forward, leading: list[Value]) -> Named:
    assert log.entry
    places: list[tuple[int | str, Value]] = [*enumerate(leading)]
    places += [(str(name), value) for name, value in forward.arguments.keywords.fields.items()]
    target = next((at for at, value in places if value.atoms == _own(parameter)), None)
    return replace(as_declared(log.entry, parameter), target=target)


def as_declared(function: Scope, parameter: ast.arg) -> Named:
    signature, passed = function.arguments, passing.Passed.EITHER_WAY
    if parameter in signature.kwonlyargs:
        passed = passing.Passed.BY_KEYWORD
    elif parameter in signature.posonlyargs:
        passed = passing.Passed.BY_POSITION
    declared = annotations.parameter_type(function, parameter)
    default = tree.default_of(signature, parameter)
    return Named(
        parameter.arg,
        passed,
        declared if declared and not types.is_loose(declared) else ANY,
        has_default=default is not None,
        defaults_to_none=tree.is_none(default),
    )
