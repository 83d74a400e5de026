"""What a decorator does to a function: one fact for the parameters, one for the result."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from paramspec_lint.model import passing, types
from paramspec_lint.model.passing import Layers, Named, Passed, Passing
from paramspec_lint.model.types import ANY, R, Type, Variable

# Stand-ins for what the function gives back, before a wrapper's use of it is known.
CALLED = Variable("called")
AWAITED = Variable("awaited")
ITEM = Variable("item")
ASYNC_ITEM = Variable("async item")
ENTERED = Variable("entered")
ASYNC_ENTERED = Variable("async entered")
DEMANDS: dict[Variable, Type] = {
    CALLED: R,
    AWAITED: types.generic("Awaitable", R),
    ITEM: types.generic("Iterable", R),
    ASYNC_ITEM: types.generic("AsyncIterable", R),
    ENTERED: types.generic("ContextManager", R),
    ASYNC_ENTERED: types.generic("AsyncContextManager", R),
}
"""What the function must return for each stand-in to be its `R`."""
FAMILIES = {
    "await": AWAITED,
    "iterate": ITEM,
    "async iterate": ASYNC_ITEM,
    "enter": ENTERED,
    "async enter": ASYNC_ENTERED,
}


@dataclass(frozen=True)
class Obstacle:
    """Why something has no true type, or none that could be proven."""

    line: int
    text: str
    certain: bool = False
    """The signature surely changes, so a ParamSpec over it is false."""


@dataclass(frozen=True)
class Parameters:
    """The function gets `takes` and then the rest; its callers pass `gives` and then the rest."""

    takes: tuple[Type, ...] = ()
    gives: tuple[Type, ...] = ()
    receiver: bool = False
    """The first of the rest is `self` or `cls`, and the wrapper names it."""
    obstacle: Obstacle | None = None
    change: Obstacle | None = field(default=None, compare=False)
    """The call that passes other leading arguments than the wrapper takes."""
    layers: Layers | None = None
    """All that happens to a call, even past an obstacle."""

    @property
    def in_full(self) -> Layers | None:
        """`layers`, or else what the other fields say. None if nothing is known."""
        if self.layers is not None or self.obstacle:
            return self.layers
        named = tuple(
            Named("", Passed.BY_POSITION, term, target=self._place_of(term)) for term in self.gives
        )
        return () if self.unchanged else (Passing(named, len(self.takes)),)

    def _place_of(self, term: Type) -> int | None:
        return self.takes.index(term) if types.variables(term) and term in self.takes else None

    @property
    def unchanged(self) -> bool:
        return not (self.takes or self.gives or self.obstacle)


@dataclass(frozen=True)
class Result:
    """The function must return `takes`, and its callers get `gives`."""

    takes: Type = R
    gives: Type = R
    obstacle: Obstacle | None = None

    @property
    def unchanged(self) -> bool:
        return self.takes == self.gives and not self.obstacle


AWAITED_RESULT = Result(types.generic("Awaitable", R), types.coroutine(R))


@dataclass(frozen=True)
class Attribute:
    name: str
    type: Type
    """For a second way to call the function, in terms of `P` and `R`."""
    obstacle: Obstacle | None = field(default=None, compare=False)
    """Why such a second way has no signature."""


@dataclass(frozen=True)
class Instantiation:
    """What comes back is an instance of a generic decorator class."""

    takes: Type
    gives: Type
    members: frozenset[str]
    is_value: bool = False
    """It is a descriptor whose users get the function's result."""


@dataclass(frozen=True)
class Effect:
    parameters: Parameters = Parameters()
    result: Result = Result()
    whole: bool = False
    """If nothing changes, `F -> F` suits it better than a ParamSpec."""
    attributes: tuple[Attribute, ...] = ()
    """Set on what the decorator returns, for callers to use."""
    obstacle: Obstacle | None = None
    """Rules out any annotation: what comes back may not be a plain function."""
    instance: Instantiation | None = None
    takes_anything: bool = False
    """It gives back what it was given, which is not known to be a function."""
    is_unbound: bool = False
    """What comes back is an object that does not bind as a method."""

    @property
    def transparent(self) -> bool:
        is_plain = not (self.obstacle or self.instance)
        return self.parameters.unchanged and self.result.unchanged and is_plain

    @property
    def is_identity(self) -> bool:
        return replace(self, takes_anything=False) == IDENTITY


IDENTITY = Effect(whole=True)


def _carrying(taken: str, given: str) -> Effect:
    return Effect(result=Result(types.generic(taken, R), types.generic(given, R)))


MANAGERS = {
    "contextlib.contextmanager": _carrying("Iterator", "ContextManager"),
    "contextlib.asynccontextmanager": _carrying("AsyncIterator", "AsyncContextManager"),
}
CACHED = Effect(
    attributes=tuple(Attribute(name, types.ANY_FUNCTION) for name in ("cache_clear", "cache_info"))
)


def unknown_result(reason: Obstacle) -> Result:
    return Result(ANY, ANY, reason)


def compose(inner: Effect, outer: Effect, clash: Obstacle) -> Effect:
    """The effect of applying `inner` and then `outer`."""
    if inner.parameters.unchanged or outer.parameters.unchanged:
        changed = outer.parameters if inner.parameters.unchanged else inner.parameters
        receiver = inner.parameters.receiver or outer.parameters.receiver
        parameters = replace(changed, receiver=receiver and changed.unchanged)
    else:
        parameters = Parameters(obstacle=_first(inner.parameters, outer.parameters) or clash)
    parameters = replace(parameters, layers=_stacked(inner.parameters, outer.parameters))
    is_mixed = inner.instance or (outer.instance and (inner.attributes or not inner.transparent))
    return Effect(
        parameters,
        _compose_results(inner.result, outer.result, clash),
        inner.whole and outer.whole,
        tuple(dict.fromkeys((*inner.attributes, *outer.attributes))),
        inner.obstacle or outer.obstacle or (clash if is_mixed else None),
        outer.instance,
        is_unbound=inner.is_unbound or outer.is_unbound,
    )


def _stacked(inner: Parameters, outer: Parameters) -> Layers | None:
    if inner.layers is outer.layers is None or inner.in_full is None or outer.in_full is None:
        return None
    return inner.in_full + outer.in_full


def _compose_results(inner: Result, outer: Result, clash: Obstacle) -> Result:
    if inner == Result():
        return outer
    value: Type | None = inner.gives
    if outer.takes != R and R in types.variables(outer.gives):
        wanted, found = types.carried(outer.takes), types.carried(inner.gives)
        fits = wanted and found and wanted.family == found.family and wanted.value == R
        value = found.value if found and fits else None
    if value is None:
        return unknown_result(_first(inner, outer) or clash)
    gives = types.substitute(outer.gives, {R: value})
    lost = inner.obstacle if R in types.variables(outer.gives) else None
    return Result(inner.takes, gives, outer.obstacle or lost)


def join(effects: list[Effect], clash: Obstacle) -> Effect:
    """The effect of a decorator that has any one of these."""
    if len(set(effects)) == 1:
        return effects[0]
    obstacle = next((effect.obstacle for effect in effects if effect.obstacle), None)
    attributes = {frozenset(a.name for a in effect.attributes) for effect in effects}
    if len(attributes) > 1:
        obstacle = obstacle or replace(clash, text=f"{clash.text}, and only some set attributes")
    if any(effect.instance for effect in effects):
        obstacle = obstacle or clash
    return Effect(
        join_parameters([effect.parameters for effect in effects], clash),
        _join_results([effect.result for effect in effects], clash),
        all(effect.whole for effect in effects) or _needs_whole(effects),
        _join_attributes(effects),
        obstacle,
        is_unbound=any(effect.is_unbound for effect in effects),
    )


def _needs_whole(effects: list[Effect]) -> bool:
    return any(effect.whole and not effect.is_identity for effect in effects)


def _join_attributes(effects: list[Effect]) -> tuple[Attribute, ...]:
    found: dict[str, Type] = {}
    for attribute in (attribute for effect in effects for attribute in effect.attributes):
        same = found.get(attribute.name, attribute.type) == attribute.type
        found[attribute.name] = attribute.type if same else ANY
    return tuple(Attribute(name, term) for name, term in found.items())


def join_parameters(options: list[Parameters], clash: Obstacle) -> Parameters:
    shapes = {(len(option.takes), len(option.gives)) for option in options}
    has_layers = any(option.layers is not None for option in options)
    layers = passing.either(option.in_full for option in options) if has_layers else None
    if _first(*options) or len(shapes) > 1:
        return Parameters(obstacle=_first(*options) or clash, layers=layers)

    def common(columns: list[tuple[Type, ...]]) -> tuple[Type, ...]:
        return tuple(row[0] if len(set(row)) == 1 else ANY for row in zip(*columns, strict=True))

    return Parameters(
        common([option.takes for option in options]),
        common([option.gives for option in options]),
        any(option.receiver for option in options),
        change=options[0].change,
        layers=layers,
    )


def _join_results(options: list[Result], clash: Obstacle) -> Result:
    if set(options) == {Result(), AWAITED_RESULT}:
        # Whichever way it goes, a coroutine function stays one.
        return Result(types.coroutine(R), types.coroutine(R))
    demands = {option.takes for option in options}
    # What asks for any result at all is met by what asks for a particular one.
    for demand in [demand for demand in demands if R in types.variables(demand)]:
        demands -= {types.substitute(demand, {R: anything}) for anything in (ANY, types.OBJECT)}
    for anything in (types.OBJECT, ANY):
        demands = demands - {anything} or demands
    if len(demands) > 1:
        return unknown_result(_first(*options) or clash)
    gives = [option.gives for option in options]
    awaited = [types.arguments_of(term, "Coroutine") for term in gives]
    takes = demands.pop()
    if all(awaited):
        return Result(takes, types.coroutine(types.union(a[-1] for a in awaited)), _first(*options))
    is_lost = any(option.obstacle and R not in types.members(option.gives) for option in options)
    if any(awaited) or is_lost:
        return unknown_result(_first(*options) or clash)
    return Result(takes, types.union(gives), _first(*options))


def _first(*facts: Parameters | Result) -> Obstacle | None:
    found = [fact.obstacle for fact in facts if fact.obstacle]
    return max(found, key=lambda reason: reason.certain) if found else None
