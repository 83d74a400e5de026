"""Derive a decorator's type from its effect, keeping all that its author declared."""

from dataclasses import dataclass, replace

from paramspec_lint.model import types
from paramspec_lint.model.effects import IDENTITY, Effect, Obstacle, Parameters, Result
from paramspec_lint.model.types import ANY, ANY_FUNCTION, ELLIPSIS, P, R, Standard, Type, Variable


@dataclass(frozen=True)
class Declared:
    """The annotations on a decorator's parameter and result. None where there is none."""

    takes: Type | None = None
    gives: Type | None = None

    @property
    def form(self) -> "Form":
        return Form(self.takes or ANY, self.gives or ANY)


@dataclass(frozen=True)
class Form:
    """A decorator takes a `takes` and gives a `gives`."""

    takes: Type
    gives: Type
    value: Type = ANY
    """What the effect's `R` stands for."""
    follows_effect: bool = False
    """The result in `gives` is the one that the analysis found, not another of the author's."""

    @property
    def is_whole(self) -> bool:
        return isinstance(self.takes, Variable) and self.takes == self.gives

    @property
    def param_spec(self) -> Variable | None:
        """The variable that carries the parameters through."""
        rests = {types.split_parameters(halves(term)[0])[1] for term in (self.takes, self.gives)}
        rest = rests.pop()
        return rest if not rests and isinstance(rest, Variable) else None

    @property
    def keeps_parameters(self) -> bool:
        return keeps_parameters(self.gives)

    @property
    def keeps_result(self) -> bool:
        return keeps_result(self.gives)


def halves(term: Type | None) -> tuple[Type, Type]:
    parameters, result = types.arguments_of(term, "Callable") or (ELLIPSIS, ANY)
    return parameters, result


def _is_function(term: Type | None) -> bool:
    return types.is_loose(term) or bool(types.arguments_of(term, "Callable"))


def names_a_callable(term: Type | None) -> bool:
    return any(types.arguments_of(member, "Callable") for member in types.members(term or ANY))


def keeps_parameters(gives: Type | None) -> bool:
    return not _is_function(gives) or halves(gives)[0] != ELLIPSIS


def keeps_result(gives: Type | None) -> bool:
    return not _is_function(gives) or not _is_open(halves(gives)[1])


def keeps_all_of_the_result(gives: Type | None) -> bool:
    """Return False also for `R | Any`."""
    result = halves(gives)[1]
    carried = types.carried(result)
    is_partial = _is_function(gives) and ANY in types.members(carried.value if carried else result)
    return keeps_result(gives) and not is_partial


def _is_open(result: Type) -> bool:
    carried = types.carried(result)
    return types.is_loose(carried.value if carried else result)


def without_unsolved(declared: Declared, bound: set[Variable]) -> Declared:
    """A ParamSpec that stands only in the result is never solved, and says no more than `...`."""
    parameters, result = halves(declared.gives)
    known = bound | set(types.variables(declared.takes or ANY))
    is_open = _is_function(declared.takes) and halves(declared.takes)[0] == ELLIPSIS
    if isinstance(parameters, Variable) and parameters not in known and is_open:
        return replace(declared, gives=types.function(ELLIPSIS, result))
    return declared


def derive(effect: Effect, declared: Declared) -> Form:
    takes, gives = declared.takes, declared.gives
    as_declared = declared.form
    parameters = halves(gives)[0]
    is_fixed = isinstance(parameters, Standard) and parameters.name == "[]"
    if effect.obstacle or is_fixed or (keeps_parameters(gives) and keeps_result(gives)):
        return as_declared
    if effect.instance:
        is_open = not (keeps_parameters(gives) or keeps_result(gives) or keeps_parameters(takes))
        return Form(effect.instance.takes, effect.instance.gives) if is_open else as_declared
    if whole := _whole_variable(effect, declared):
        return Form(whole, whole)
    if not _is_function(takes) or not all(map(types.is_portable, (*halves(takes), *halves(gives)))):
        return as_declared
    before, after = _parameters(effect, halves(takes)[0], halves(gives)[0])
    demanded, given, value = _results(effect.result, declared)
    if after == halves(gives)[0] and (given == halves(gives)[1] or _is_open(given)):
        return as_declared
    follows = given == types.substitute(effect.result.gives, {R: value})
    return Form(types.function(before, demanded), types.function(after, given), value, follows)


def _whole_variable(effect: Effect, declared: Declared) -> Variable | None:
    takes, gives = declared.takes, declared.gives
    if not effect.transparent or effect.attributes or effect.result.takes != R:
        return None
    if not (types.is_loose(gives) or gives in (ANY_FUNCTION, takes)):
        return None
    if isinstance(takes, Variable):
        return takes
    if effect.takes_anything and types.is_loose(takes):
        return Variable("T")
    bound = ANY_FUNCTION if takes is None or types.is_loose(takes) else takes
    if types.variables(bound) or types.NONE in types.members(bound) or not types.is_portable(bound):
        return None
    # A parameter list or an alias from elsewhere leaves no place to put a ParamSpec.
    is_closed = keeps_parameters(bound) or not all(map(types.is_portable, halves(bound)))
    return Variable("F", bound=bound) if effect.whole or is_closed else None


def _parameters(effect: Effect, before: Type, after: Type) -> tuple[Type, Type]:
    found = effect.parameters
    if found.obstacle or after != ELLIPSIS:
        return before, after
    if before == ELLIPSIS:
        if found.receiver and found.unchanged and not effect.attributes:
            found = Parameters((ANY,), (ANY,))
        return types.concatenate(found.takes, P), types.concatenate(found.gives, P)
    leading, rest = types.split_parameters(before)
    if not isinstance(rest, Variable) or len(leading) < len(found.takes):
        return before, after
    authors = dict(zip(found.takes, leading, strict=False))
    own = tuple(authors.get(term, term) if term != ANY else term for term in found.gives)
    return before, types.concatenate(own + leading[len(found.takes) :], rest)


def _results(result: Result, declared: Declared) -> tuple[Type, Type, Type]:
    """What the function must return, what callers get, and what `R` stands for."""
    demanded, given = halves(declared.takes)[1], halves(declared.gives)[1]
    value: Type = R
    if isinstance(given, Variable) and result.gives == R and types.is_loose(demanded):
        value = given
    wanted, value = _demand(result.takes, demanded, value)
    found = types.substitute(result.gives, {R: value})
    # A placeholder that only raises still has callers, which something other than Python runs.
    if found in (types.NEVER, types.coroutine(types.NEVER)):
        found = ANY if found == types.NEVER else types.coroutine(ANY)
    ours, theirs = types.carried(found), types.carried(given)
    if types.is_loose(given) and found != ANY:
        given = found
    elif _is_open(given) and ours and theirs and ours.family == theirs.family:
        given = types.carrying(given, ours.value)
    if R in types.variables(wanted) and R not in types.variables(given):
        wanted, value = types.substitute(wanted, {R: ANY}), ANY
    if wanted == types.OBJECT and declared.takes and types.arguments_of(declared.takes, "Callable"):
        wanted = demanded
    return wanted, given, value


def _demand(needed: Type, declared: Type, value: Type) -> tuple[Type, Type]:
    """Fit what the analysis needs of the function's result to what the author asks of it."""
    if types.is_loose(declared):
        return types.substitute(needed, {R: value}), value
    if R not in types.variables(needed):
        return declared, ANY
    needed = _without_none(needed)
    ours, theirs = types.carried(needed), types.carried(declared)
    filled = types.carrying(declared, R) if _is_open(declared) else declared
    if needed == R:
        return filled, filled
    if ours and theirs and ours.family == theirs.family:
        return filled, R if _is_open(declared) else theirs.value
    return declared, ANY


def _without_none(needed: Type) -> Type:
    if types.carried(needed):
        return types.carrying(needed, R)
    return R if R in types.members(needed) else needed


def effect_of(form: Form, lost: Obstacle) -> Effect:
    """What a decorator does, as its users see it: from its type, not from its body."""
    if form.is_whole:
        return IDENTITY
    if not (_is_function(form.takes) and types.arguments_of(form.gives, "Callable")):
        return Effect(obstacle=lost)
    (before, demanded), (after, given) = halves(form.takes), halves(form.gives)
    parameters = Parameters(obstacle=lost)
    if form.param_spec:
        takes, gives = (_plain(types.split_parameters(side)[0]) for side in (before, after))
        parameters = (
            Parameters(receiver=True) if takes == gives == (ANY,) else Parameters(takes, gives)
        )
    own = types.variables(demanded)
    renamed: dict[Variable, Type] = dict.fromkeys(types.variables(demanded, given), ANY)
    renamed.update(dict.fromkeys(own[-1:], R))
    demanded, given = (types.portable_part(types.substitute(t, renamed)) for t in (demanded, given))
    result = Result(demanded, given)
    return Effect(parameters, replace(result, obstacle=lost) if _is_open(given) else result)


def _plain(leading: tuple[Type, ...]) -> tuple[Type, ...]:
    return tuple(ANY if types.variables(term) else types.portable_part(term) for term in leading)


def made_by(returns: Type | None) -> Declared:
    """The decorator in a factory's return annotation."""
    if returns is None:
        return Declared()
    if types.is_loose(returns):
        return Declared(ANY, ANY)
    if not types.arguments_of(returns, "Callable"):
        return Declared(ANY, returns)
    parameters, gives = halves(returns)
    takes = types.arguments_of(parameters, "[]")
    return Declared(takes[0] if len(takes) == 1 else ANY, gives)


def shown(term: Type) -> str:
    """For a message."""
    if isinstance(term, Variable):
        return term.name if term.declared else f"_{term.name}"
    if isinstance(term, types.Written):
        return term.text
    args = [shown(argument) for argument in term.args]
    if term.name == "|":
        return " | ".join(args)
    if term.name == "[]":
        return f"[{', '.join(args)}]"
    return f"{term.name}[{', '.join(args)}]" if args else term.name
