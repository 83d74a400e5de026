"""Call a value: the decorated function, readable code, or the standard library."""

import ast

from paramspec_lint.analysis.code import annotations, names, signatures
from paramspec_lint.analysis.code.calls import may_decorate
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.interpreter import (
    delegates,
    inlining,
    mappings,
    objects,
    sequences,
    variables,
)
from paramspec_lint.analysis.interpreter.escapes import (
    address_in,
    escape,
    is_tracked,
    is_unwieldy,
    publish,
    reachable,
    share,
    sources_of_unknown_call,
    unknown_call,
    unknown_code_runs,
)
from paramspec_lint.analysis.interpreter.evident import Typing
from paramspec_lint.analysis.interpreter.machine import Forward, Machine
from paramspec_lint.analysis.interpreter.models import table
from paramspec_lint.analysis.interpreter.values import (
    NONE,
    Argument,
    Arguments,
    Atom,
    Cell,
    Class,
    Closure,
    Constant,
    Foreign,
    Function,
    Global,
    Instance,
    Item,
    Lazy,
    Method,
    Object,
    Origin,
    Outcome,
    Owner,
    Partial,
    Place,
    Promised,
    Reference,
    Rest,
    Suspended,
    Unknown,
    Value,
    Wrapped,
    holds,
    of,
    of_type,
    source,
    unknown,
)
from paramspec_lint.model import standard, types
from paramspec_lint.model.effects import (
    AWAITED,
    CALLED,
    FAMILIES,
    IDENTITY,
    MANAGERS,
    Effect,
    Result,
)
from paramspec_lint.model.types import R, Type
from paramspec_lint.source.text import last_line

_LONGEST_EAGER_FUNCTION = 15
_MOST_NESTED_EAGER = 2
_STANDARD_DECORATORS = {*standard.FAITHFUL, *standard.PROPERTIES, *MANAGERS}


def call(machine: Machine, callee: Value, arguments: Arguments, place: Place) -> Value:
    """A call that can change nothing tracked waits until its result is needed."""
    if is_unwieldy([callee, *arguments.values]):
        return unknown_call(machine, callee, arguments, place)
    if not _can_wait(machine, callee, arguments):
        return call_now(machine, callee, arguments, place)
    sources = callee.sources | sources_of_unknown_call(machine, arguments)
    for value in arguments.values:
        escape(machine, of(*value.each(Argument)), place)
        share(machine, value)
    unknown_code_runs(machine)
    machine.may_raise(sources)
    return Value((Lazy(place, callee, arguments),), sources)


def _can_wait(machine: Machine, callee: Value, arguments: Arguments) -> bool:
    if arguments.spreads_the_callers or not all(isinstance(a, Global | Lazy) for a in callee.atoms):
        return False
    name = callee.only(Global)
    if name and _is_shallow(machine) and _is_near_and_small(name):
        return False
    harmless: tuple[type[Atom], ...] = (Argument, Outcome)
    if name and not machine.is_calling and not may_decorate(*name.place):
        harmless += (Function,)
    return not _needs_following(machine, arguments.values, harmless)


def _is_shallow(machine: Machine) -> bool:
    return len(machine.frame.callers) < _MOST_NESTED_EAGER


def _needs_following(
    machine: Machine, values: list[Value], harmless: tuple[type[Atom], ...]
) -> bool:
    """Whether a callee could change something tracked. It can do no harm to `harmless` atoms."""
    for held, cell in reachable(machine, values):
        is_empty = cell and not (cell.items or cell.fields or cell.is_escaped)
        # An empty container is there to be filled.
        if cell and (cell.has_keywords or (is_empty and _is_shallow(machine))):
            return True
        if cell and any(value.each(Outcome) for value in cell.contents):
            return True
        for atom in held.atoms:
            if isinstance(atom, Lazy) and (holds(atom, Outcome) or holds(atom, Function)):
                return True
            if is_tracked(atom) and not address_in(atom) and not isinstance(atom, harmless):
                return True
    return False


def _is_near_and_small(name: Global) -> bool:
    """What such a call makes can be followed at little cost, as no other file is parsed."""
    match [binding.value or binding.node for binding in name.owner.bindings.get(name.name, ())]:
        case [ast.ClassDef()]:
            return True
        case [ast.Call(maker)]:
            return names.external_name(maker, name.owner) in table.MODELS
        case [ast.FunctionDef(decorator_list=[]) as function]:
            return last_line(function) - function.lineno < _LONGEST_EAGER_FUNCTION
    return False


def force(machine: Machine, value: Value) -> Value:
    if not any(isinstance(atom, Global | Lazy) for atom in value.atoms):
        return value
    return machine.for_each(value, lambda atom: _forced(machine, atom))


def _forced(machine: Machine, atom: Atom) -> Value:
    match atom:
        case Global(_, _, place):
            found = variables.resolved(machine, place)
        case Lazy(place, holder, str(name)):
            found = objects.attribute_now(machine, force(machine, holder), name, place)
        case Lazy(place, callee, Arguments() as arguments):
            # Each time gives another object, though the program has just one.
            found = publish(machine, call_now(machine, callee, arguments, place), place)
        case _:
            return of(atom)
    return unknown(place) if atom in found.atoms else force(machine, found)


def call_now(machine: Machine, callee: Value, arguments: Arguments, place: Place) -> Value:
    machine.spend(*place)
    callee = force(machine, callee)
    arguments = arguments._replace(
        positional=tuple(_decorated(machine, item) for item in arguments.positional)
    )
    return machine.for_each(
        callee, lambda atom: _call(machine, Value((atom,), callee.sources), arguments, place)
    )


def _decorated(machine: Machine, argument: Item) -> Item:
    """What a waiting call made of the function is needed once it is handed on."""
    if isinstance(argument, Value) and any(holds(call, Function) for call in argument.each(Lazy)):
        return force(machine, argument)
    return argument


def _call(machine: Machine, callee: Value, arguments: Arguments, place: Place) -> Value:
    subject = next(iter(arguments.plain), NONE)
    match callee.atoms[0]:
        case Function():
            return _forward(machine, IDENTITY, arguments, place)
        case Wrapped(Function(), effect) if not effect.obstacle:
            return _forward(machine, effect, arguments, place)
        case Wrapped(inner, effect) if effect.transparent:
            _pass_through_a_wrapper(machine, arguments, place)
            return call_now(machine, of(inner), arguments, place)
        case Wrapped(Closure() as closure, effect) if effect in MANAGERS.values():
            return of(Suspended(closure, arguments, place, is_manager=True))
        case Closure() as closure:
            return _call_function(machine, closure, arguments, place)
        case Partial() as partial:
            return _call_partial(machine, partial, arguments, place)
        case Class(cls):
            return objects.instantiate(machine, cls, arguments, place)
        case Instance():
            return call_now(
                machine, objects.attribute_now(machine, callee, "__call__", place), arguments, place
            )
        case Promised(form, maker) if delegates.can_be_decorated(subject):
            return delegates.by_form(subject, form, maker, place)
        case Suspended(is_manager=True) if delegates.can_be_decorated(subject):
            return table.call(
                machine, "contextlib.ContextDecorator.__call__", arguments.behind(callee), place
            )
        case Foreign(name):
            return table.call(machine, name, arguments, place)
        case Method(Reference(address), name):
            return sequences.call_method(machine, address, name, arguments, place)
        case Method(Owner(), name):
            return objects.call_slot_method(machine, name, arguments.plain, place)
        case Method(holder, name):
            return table.call_method(machine, holder, name, arguments, place)
        case Constant(is_fixed=True):
            machine.fail()
    return unknown_call(machine, callee, arguments, place)


def _pass_through_a_wrapper(machine: Machine, arguments: Arguments, place: Place) -> None:
    """One that keeps a function's type may still edit the containers that it hands on."""
    for value in arguments.values:
        escape(machine, of(*value.each(Reference), *value.each(Instance)), place)


def _forward(machine: Machine, effect: Effect, arguments: Arguments, place: Place) -> Value:
    """A call of the decorated function."""
    if arguments.is_opaque:
        arguments = Arguments((*arguments.positional, Rest()), arguments.keywords)
    frame = machine.frame
    calls = (
        *(step[0] for step in frame.context if isinstance(step, tuple)),
        *machine.partials,
        place.node,
    )
    scopes = (*frame.callers, frame.scope)
    machine.log.forwards.append(
        Forward(place, arguments, effect, machine.state.facts, calls, scopes)
    )
    for value in arguments.values:
        escape(machine, value.without(Argument), place)
    machine.state = machine.state._replace(skips=None)
    machine.may_raise()
    return _result_under(machine, effect.result, place)


def _result_under(machine: Machine, result: Result, place: Place) -> Value:
    """What the function gives through other decorators."""
    inside = types.carried(result.takes)
    stand_in = FAMILIES.get(inside.family) if inside and inside.value == R else None
    if stand_in:
        machine.log.demands.add(stand_in)
        machine.log.needs_coroutine |= bool(types.arguments_of(result.takes, "Coroutine"))
    value: Type = stand_in or (CALLED if result.takes == R else types.ANY)
    found = of_type(types.substitute(result.gives, {R: value}))
    lost = Unknown(place, phrase="goes through a decorator that hides the result")
    return found.with_atoms(
        lost if atom in of_type(types.ANY).atoms else atom for atom in found.atoms
    )


def _call_partial(machine: Machine, partial: Partial, arguments: Arguments, place: Place) -> Value:
    own = partial.arguments
    keywords = mappings.merged(own.keywords, arguments.keywords, partial.place)
    both = Arguments((*own.positional, *arguments.positional), keywords, arguments.is_opaque)
    outer, machine.partials = machine.partials, (*machine.partials, partial.place.node)
    try:
        found = call_now(machine, partial.callee, both, place)
    finally:
        machine.partials = outer
    if partial.is_method or not found.each(Wrapped):
        return found
    return delegates.wrapped(found, IDENTITY, "functools.partial", place)


def _call_function(machine: Machine, closure: Closure, arguments: Arguments, place: Place) -> Value:
    function = closure.scope
    if _starts_over(machine, closure, arguments, place):
        machine.fail()  # It then ends in one of the ways that are being followed.
    if function.decorators and not _STANDARD_DECORATORS.issuperset(names.decorator_names(function)):
        _pass_through_a_wrapper(machine, arguments, place)
    declared = annotations.return_type(function)
    if declared == types.NEVER and not function.is_suspended and not arguments.is_opaque:
        machine.fail()
    found = delegates.by_annotations(machine, closure, arguments, place)
    if not (found or machine.is_calling):
        found = delegates.by_its_body(machine, closure, arguments, place)
    if found:
        return found
    if function.is_suspended and inlining.can_be_read(machine, function):
        return of(Suspended(closure, arguments, place))
    atoms = [atom for value in (of(closure), *arguments.values) for atom in value.atoms]
    promised = None if arguments.is_opaque else _declared_value(function, declared)
    if promised and not promised.each(Instance) and not any(map(is_tracked, atoms)):
        unknown_code_runs(machine)
        return promised.depending_on(frozenset().union(*(v.sources for v in arguments.values)))
    if arguments.is_opaque or _is_worth_running(machine, closure, arguments):
        found = _run(machine, closure, arguments, place)
    else:
        found = inlining.not_followed(machine, closure, arguments, place)
    is_an_argument = any(found.atoms == value.atoms for value in arguments.values)
    if is_an_argument and not machine.is_calling and delegates.can_be_decorated(found):
        return delegates.wrapped(found, IDENTITY, function, place)
    if promised is None:
        return found
    vague = [atom for atom in found.atoms if isinstance(atom, Unknown | Lazy | Global)]
    if not vague:
        return found
    sources = found.sources - source(Origin.UNKNOWN_CALL)
    return Value(tuple(a for a in found.atoms if a not in vague), sources) | promised


def _starts_over(machine: Machine, closure: Closure, arguments: Arguments, place: Place) -> bool:
    """Whether a function ends by calling itself, with all as it was when this call started."""
    frame = machine.frame
    if frame.started_as != (closure, arguments) or place.node not in closure.scope.returned:
        return False
    return all(machine.cell(address) == cell for address, cell in frame.first_heap.items())


def _is_worth_running(machine: Machine, closure: Closure, arguments: Arguments) -> bool:
    """With nothing tracked, only a factory or a short function near the start tells anything."""
    function, depth = closure.scope, len(machine.frame.callers)
    given = [of(closure), *arguments.values]
    if arguments.spreads_the_callers or _needs_following(machine, given, ()):
        return True
    if function.name in ("__init__", "__new__") or function.has_closures:
        return depth <= _MOST_NESTED_EAGER
    return depth <= _MOST_NESTED_EAGER and len(function.statements) <= _LONGEST_EAGER_FUNCTION


def _run(machine: Machine, closure: Closure, arguments: Arguments, place: Place) -> Value:
    """By its body or else, for a helper that runs a function, by its annotations."""
    undo, count = machine.snapshot(), len(machine.log.forwards)
    found = None if closure.scope.is_suspended else inlining.run(machine, closure, arguments, place)
    has_run_it = found and len(machine.log.forwards) > count and not machine.log.handed
    if not has_run_it and not arguments.is_opaque and (runner := signatures.runner(closure.scope)):
        if any(map(delegates.can_be_decorated, arguments.values)):
            undo()
            return _as_a_runner(machine, closure, runner, arguments, place)
    return found[0] if found else inlining.not_followed(machine, closure, arguments, place)


def _as_a_runner(
    machine: Machine,
    closure: Closure,
    runner: signatures.Runner,
    arguments: Arguments,
    place: Place,
) -> Value:
    frame = machine.inner_frame(closure.scope, (place.node, closure.scope))
    bound = machine.within(frame, lambda: inlining.bind(machine, closure, arguments, place))
    signature = closure.scope.arguments
    assert signature.vararg
    rest, keywords = sequences.items_of(machine, bound[signature.vararg.arg], place), Cell()
    if signature.kwarg:
        keywords = mappings.as_mapping(machine, bound[signature.kwarg.arg], place)
    result = call_now(machine, bound[runner.parameter], Arguments(rest, keywords), place)
    if runner.awaits:
        result = machine.resume(result, AWAITED, place)
    gives = types.substitute(runner.gives, {R: Typing(machine, place).of(result)})
    escape(machine, result, place)
    return unknown(place) if gives == types.ANY else of_type(gives)


def _declared_value(function: Scope, declared: Type | None) -> Value | None:
    """What a return annotation promises, unless this tool may be about to write or change it."""
    if declared is None or types.is_loose(declared) or types.variables(declared):
        return None
    may_hold_the_result = types.arguments_of(declared, "Callable") or types.carried(declared)
    if may_hold_the_result or function.arguments.vararg or signatures.overloads_of(function):
        return None
    if function.is_suspended:
        return None if function.is_generator else of_type(types.coroutine(declared))
    match names.instance_of(function.return_annotation, function.outer):
        case names.Instance(cls) if not annotations.is_union(declared):
            return of(Instance(cls, term=declared))
        case names.Instance(cls) if len(kinds := {*types.members(declared)} - {types.NONE}) == 1:
            return of(Instance(cls, term=kinds.pop())) | NONE
        case names.ExternalInstance(cls) if not isinstance(declared, types.Standard):
            return of(Object(cls))
    return of_type(declared)
