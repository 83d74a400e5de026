"""Apply another decorator on the way. Only its effect is kept, so that the cost stays linear."""

import ast
from dataclasses import replace

from paramspec_lint.analysis.code import annotations, signatures
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.interpreter import inlining
from paramspec_lint.analysis.interpreter.escapes import escape_all, is_tracked
from paramspec_lint.analysis.interpreter.machine import Machine
from paramspec_lint.analysis.interpreter.values import (
    PLAIN_FUNCTION,
    Arguments,
    Atom,
    Closure,
    Constant,
    Fact,
    Function,
    Partial,
    Place,
    Promised,
    Value,
    Wrapped,
    of,
    unwrapped,
)
from paramspec_lint.model import effects, forms, types
from paramspec_lint.model.effects import IDENTITY, Effect, Result
from paramspec_lint.model.forms import Form
from paramspec_lint.model.types import R
from paramspec_lint.source import tree

_LOSES = "is a decorator that does not keep the whole signature"
_MOST_VARIANTS = 3
# Under such a test, a wrapper that hands on values this way has the function's own type.
_PRESERVED = {
    Fact.COROUTINE_FUNCTION: ("Awaitable", "Coroutine"),
    Fact.GENERATOR_FUNCTION: ("Iterable", "Generator"),
    Fact.ASYNC_GENERATOR_FUNCTION: ("AsyncIterable", "AsyncGenerator"),
}


def can_be_decorated(value: Value) -> bool:
    """Whether a value is the function, or one that the experiment has made."""
    inner = [unwrapped(atom) for atom in value.atoms]
    return bool(inner) and all(
        isinstance(a, Function | Closure | Partial) and is_tracked(a) for a in inner
    )


def wrapped(subject: Value, effect: Effect, through: Scope | str, place: Place) -> Value:
    """What a decorator with this effect makes of a function."""
    clash = place.obstacle("does something to the function that is not known")
    variants: dict[Atom, list[Wrapped]] = {}
    for atom in subject.atoms:
        made = Wrapped(atom, effect, frozenset({through}))
        if isinstance(atom, Wrapped):
            both = (
                atom.effect if effect.is_identity else effects.compose(atom.effect, effect, clash)
            )
            made = Wrapped(atom.inner, both, atom.through | {through})
        variants.setdefault(made.inner, []).append(made)
    for inner, found in variants.items():
        if len(found) > _MOST_VARIANTS:
            effect = effects.join([made.effect for made in found], clash)
            variants[inner] = [
                Wrapped(inner, effect, frozenset().union(*(m.through for m in found)))
            ]
    return subject.with_atoms(made for found in variants.values() for made in found)


def guarded(value: Value, facts: frozenset[object]) -> Value:
    """A value on a path that only one kind of function takes."""
    for fact in _PRESERVED.keys() & facts:
        value = value.with_atoms(_guarded(atom, fact) for atom in value.atoms)
    return value


def _guarded(atom: Atom, fact: Fact) -> Atom:
    match atom:
        case Closure() if atom.frames:
            return replace(atom, guard=fact)
        case Wrapped(Function(), effect):
            return replace(atom, effect=preserving(effect, fact))
        case Wrapped(inner):
            return replace(atom, inner=_guarded(inner, fact))
    return atom


def preserving(effect: Effect, guard: Fact | None) -> Effect:
    """An async wrapper that only coroutine functions get changes nothing."""
    if guard is None:
        return effect
    taken, given = _PRESERVED[guard]
    takes_it = types.arguments_of(effect.result.takes, taken) == (R,)
    if takes_it and R in types.arguments_of(effect.result.gives, given):
        return replace(effect, result=Result(), whole=True)
    return effect


def _by_parameter(function: Scope, arguments: Arguments) -> list[tuple[ast.arg | None, Value]]:
    named = {parameter.arg: parameter for parameter in tree.named_parameters(function.arguments)}
    positional = dict(enumerate(tree.positional(function.arguments)))
    pairs = [(positional.get(number), value) for number, value in enumerate(arguments.plain)]
    pairs += [(named.get(str(name)), value) for name, value in arguments.keywords.fields.items()]
    return pairs


def _subjects(function: Scope, arguments: Arguments) -> list[tuple[ast.arg | None, Value]]:
    return [pair for pair in _by_parameter(function, arguments) if can_be_decorated(pair[1])]


def by_annotations(
    machine: Machine, closure: Closure, arguments: Arguments, place: Place
) -> Value | None:
    """The call of a decorator or a factory whose annotations say all there is to say."""
    if arguments.is_opaque:
        return None
    function = closure.scope
    subjects = _subjects(function, arguments)
    made = signatures.form_made_by(function)
    if made and _is_enough(made, function) and not _may_decorate_at_once(function, arguments):
        escape_all(machine, arguments.values, place)
        return of(Promised(made, function))
    for parameter, subject in subjects:
        form = parameter and signatures.form_when_given(function, parameter.arg)
        if form and _is_enough(form, function) and not _lacks_an_argument(function, arguments):
            escape_all(
                machine, (value for value in arguments.values if value is not subject), place
            )
            return by_form(subject, form, closure.maker or function, place)
    return None


def _may_decorate_at_once(factory: Scope, arguments: Arguments) -> bool:
    """Whether a call may match an overload that takes the function, and returns no decorator."""
    for stub in signatures.overloads_of(factory):
        for parameter, value in _by_parameter(stub, arguments):
            takes = annotations.parameter_type(stub, parameter) if parameter else None
            is_function = isinstance(takes, types.Variable) or forms.names_a_callable(takes)
            if is_function and not signatures.made_by_overload(stub) and not value.only(Constant):
                return True
    is_spread = len(arguments.plain) < len(arguments.positional)
    return is_spread and bool(signatures.overloads_of(factory))


def _lacks_an_argument(function: Scope, arguments: Arguments) -> bool:
    if len(arguments.plain) < len(arguments.positional) or arguments.keywords.others.atoms:
        return False
    signature, filled = function.arguments, {p for p, _ in _by_parameter(function, arguments)}
    return not all(
        p in filled or tree.default_of(signature, p) for p in tree.named_parameters(signature)
    )


def _is_enough(form: Form, function: Scope) -> bool:
    return (form.keeps_parameters and form.keeps_result) or function.module.path.endswith(".pyi")


def by_form(subject: Value, form: Form, through: Scope, place: Place) -> Value:
    return wrapped(subject, forms.effect_of(form, place.obstacle(_LOSES)), through, place)


def by_its_body(
    machine: Machine, closure: Closure, arguments: Arguments, place: Place
) -> Value | None:
    """Try a function as a decorator of one of its arguments. None if it turns out to be none."""
    function = closure.scope
    subjects = _subjects(function, arguments)
    if len(subjects) != 1 or not function.return_values or function.is_suspended:
        return None
    [(parameter, subject)] = subjects
    undo = machine.snapshot()
    found = inlining.run(machine, closure, _with_a_stand_in(arguments, subject), place)
    atoms = found[0].atoms if found else ()
    made = [machine.effect_of(atom, place) for atom in atoms if can_be_decorated(of(atom))]
    known = [effect for effect in made if effect]
    is_decorator = bool(atoms) and len(known) == len(atoms)
    gives_it_back = is_decorator and all(effect.is_identity for effect in known)
    if found and subject == PLAIN_FUNCTION and (gives_it_back or not is_decorator):
        if not is_decorator:
            return found[0]
    else:
        undo()
        if not is_decorator:
            return None
        escape_all(
            machine, (v for v in arguments.values if gives_it_back or v is not subject), place
        )
    effect = effects.join(known, place.obstacle("returns functions of different types"))
    if parameter and not gives_it_back:
        effect = _as_declared(effect, function, parameter, place)
    return wrapped(subject, IDENTITY if gives_it_back else effect, closure.maker or function, place)


def _with_a_stand_in(arguments: Arguments, subject: Value) -> Arguments:
    keywords = arguments.keywords
    fields = {name: PLAIN_FUNCTION if v is subject else v for name, v in keywords.fields.items()}
    positional = tuple(PLAIN_FUNCTION if item is subject else item for item in arguments.positional)
    return Arguments(positional, keywords._replace(fields=fields))


def _as_declared(effect: Effect, function: Scope, parameter: ast.arg, place: Place) -> Effect:
    """What the author says of the function and of the result holds, whatever the body shows."""
    declared = signatures.declared_by(function, parameter)
    parameters, demanded = forms.halves(declared.takes)
    takes_any_function = parameters == types.ELLIPSIS and types.is_loose(demanded)
    if takes_any_function and not forms.keeps_result(declared.gives):
        return effect
    seen = forms.effect_of(forms.derive(effect, declared), place.obstacle(_LOSES))
    if seen.is_identity:
        return effect
    found = effect.parameters
    if seen.obstacle or seen.parameters.obstacle:
        found = replace(
            found, obstacle=found.obstacle or place.obstacle(_LOSES), layers=found.in_full
        )
    return replace(effect, parameters=found, result=effect.result if seen.obstacle else seen.result)
