"""Run the body of a function that is called, with its parameters bound."""

import ast
from collections.abc import Callable, Hashable
from dataclasses import replace

from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.interpreter import mappings, sequences, variables
from paramspec_lint.analysis.interpreter.escapes import escape_captured, reachable, unknown_call
from paramspec_lint.analysis.interpreter.machine import (
    DeadEndError,
    End,
    Frame,
    GaveUpError,
    Machine,
)
from paramspec_lint.analysis.interpreter.states import joined
from paramspec_lint.analysis.interpreter.values import (
    MISSING,
    NONE,
    NOTHING,
    Argument,
    Arguments,
    Atom,
    Cell,
    Closure,
    Function,
    Origin,
    Passed,
    Place,
    Reference,
    Rest,
    Suspended,
    Value,
    doubted,
    of,
    source,
    union,
    value_of,
)
from paramspec_lint.source import tree

_MOST_NESTED = 5
_MOST_STATEMENTS = 30
_FUEL_FOR_A_HELPER = 400


def can_be_read(machine: Machine, function: Scope) -> bool:
    """False for a stub, for a method that subclasses fill in, and for a call that lies too deep."""
    frame = machine.frame
    is_recursing = (*frame.callers, frame.scope).count(function) > 1
    if len(frame.callers) >= _MOST_NESTED or is_recursing:
        return False
    return not (function.module.path.endswith(".pyi") or _is_a_placeholder(function))


def _is_a_placeholder(function: Scope) -> bool:
    match function.body[-1]:
        case ast.Raise(error) if function.receiver:
            return tree.last_name(error) == "NotImplementedError" and not function.return_values
        case ast.Expr(ast.Constant(value)) if value is ...:
            return True
    return function.has_decorator("abstractmethod")


def run(
    machine: Machine,
    closure: Closure,
    arguments: Arguments,
    place: Place,
    is_thrown_into: bool = False,
) -> tuple[Value, Value] | None:
    """What the function returns and yields. None, with nothing done, if it is not followed."""
    scope = closure.scope
    if not can_be_read(machine, scope):
        return None
    frame = machine.inner_frame(scope, (place.node, scope, is_thrown_into, machine.partials))
    frame.is_thrown_into = is_thrown_into
    frame.started_as, frame.first_heap = (closure, arguments), machine.state.heap
    is_first = not machine.frame.frames and (scope is machine.root or machine.is_applying)
    is_the_subject = is_first or (not machine.is_calling and _gives_it_back(scope, arguments))
    is_needed = is_the_subject or arguments.is_opaque or bool(closure.frames)
    if is_needed and (machine.root in scope.chain() or not machine.is_a_guess):
        if is_the_subject or arguments.is_opaque:
            machine.refuel(scope)
        return _run(machine, frame, closure, arguments, place), frame.yielded
    is_wanted = is_needed or _is_worth_a_try(machine, scope, arguments, place)
    if scope in machine.given_up or not is_wanted:
        return None
    found = _run_a_helper(machine, lambda: _run(machine, frame, closure, arguments, place))
    if found is None:
        machine.given_up.add(scope)
    return found and (found, frame.yielded)


def _gives_it_back(helper: Scope, arguments: Arguments) -> bool:
    """Whether it gets the function and looks like a decorator that leaves that as it is."""
    names = {parameter.arg for parameter in tree.named_parameters(helper.arguments)}
    is_given = any(value.only(Function) for value in arguments.values)
    return (
        is_given
        and bool(helper.returned)
        and all(isinstance(v, ast.Name) and v.id in names for v in helper.returned)
    )


def _run_a_helper(machine: Machine, run: Callable[[], Value]) -> Value | None:
    """None if it takes more than its share of the fuel, which leaves the rest for its caller."""
    is_rationed = machine.is_a_guess or not machine.is_calling
    share = min(machine.fuel // 2, _FUEL_FOR_A_HELPER)
    if is_rationed:
        share = min(share, machine.fuel_for_helpers)
    if share <= 0:
        return None
    undo, spare, ration = machine.snapshot(), machine.fuel - share, machine.fuel_for_helpers
    machine.fuel = share
    try:
        return run()
    except GaveUpError:
        undo()
        return None
    finally:
        left = max(machine.fuel, 0)
        machine.fuel = left + spare
        if is_rationed:
            machine.fuel_for_helpers = ration - max(share - left, 0)


def _is_worth_a_try(machine: Machine, helper: Scope, arguments: Arguments, place: Place) -> bool:
    """Only what may be a decorator, or may pass a call on, is worth following at any length."""
    if machine.is_calling and helper in (machine.frame.scope, *machine.frame.callers):
        # Other recursion ends in a call that is not followed, which does no harm to plain values.
        held = (cell for _, cell in reachable(machine, arguments.values) if cell)
        return place.node in helper.returned or any(cell.has_keywords for cell in held)
    may_decorate = helper.mentions("*") and helper.has_closures
    is_short = len(helper.statements) <= _MOST_STATEMENTS
    return is_short or may_decorate or arguments.spreads_the_callers


def _run(
    machine: Machine, frame: Frame, closure: Closure, arguments: Arguments, place: Place
) -> Value:
    scope, before, fork = closure.scope, machine.state, machine.fork()

    def body() -> None:
        variables_ = Cell("variables", fields=bind(machine, closure, arguments, place))
        frame.frames = ((scope, machine.allocate(scope, variables_)), *closure.frames)
        machine.execute(scope.body)

    end = machine.attempt(
        before._replace(last_round=None, doubt=None), lambda: machine.within(frame, body)
    )
    machine.last_frame = frame
    ends = [End(found.state, found.value) for found in frame.exits]
    if end:
        ends.append(End(end.state, NONE))
        machine.trace.ends_without_return.add(scope)
    ends = [
        End(state, doubted(value, state.doubt) if state.doubt else value) for state, value in ends
    ]
    result = fork.meet(ends)
    state = machine.state
    if not scope.has_closures:
        state = state._replace(
            heap={a: c for a, c in state.heap.items() if a != frame.frames[0][1]}
        )
    machine.state = state._replace(last_round=before.last_round, doubt=before.doubt)
    if state.doubt:
        result = result.depending_on(source(Origin.UNKNOWN_CALL))
    return result.with_atoms(_made_by(scope, atom) for atom in result.atoms)


def _made_by(function: Scope, atom: Atom) -> Atom:
    is_new = isinstance(atom, Closure) and (
        atom.maker or not atom.frames or function in atom.scope.chain()
    )
    return replace(atom, maker=function) if isinstance(atom, Closure) and is_new else atom


def resume(
    machine: Machine, suspended: Suspended, may_never_end: bool = False
) -> tuple[Value, Value] | None:
    """As `run`. A generator that never ends has yielded all the same."""
    before = machine.state
    try:
        return run(machine, suspended.closure, suspended.arguments, suspended.place)
    except DeadEndError:
        if not (may_never_end or machine.last_frame.yielded.atoms):
            raise
    stops = machine.last_frame.yielding or [before._replace(skips=None)]
    machine.state = joined(stops)._replace(choices=before.choices, doubt=before.doubt)
    return NOTHING, machine.last_frame.yielded


def not_followed(machine: Machine, closure: Closure, arguments: Arguments, place: Place) -> Value:
    """The call of a function whose body is not run."""
    scope = closure.scope
    escape_captured(machine, scope.node, scope, closure.frames)
    found = unknown_call(machine, NOTHING, arguments, place)
    if scope.module.path.endswith(".pyi") or _is_a_placeholder(scope):
        return found
    return found.depending_on(source(Origin.UNREAD))


def throw_into(machine: Machine, generator: Suspended) -> None:
    """Go on only if a generator, as a context manager, can end an error."""
    found = run(
        machine, generator.closure, generator.arguments, generator.place, is_thrown_into=True
    )
    if found is None or found[0].has(Origin.UNKNOWN_CALL):
        machine.state = machine.state._replace(doubt=generator.place)


def bind(
    machine: Machine, closure: Closure, arguments: Arguments, place: Place
) -> dict[Hashable, Value]:
    signature = closure.scope.arguments
    if arguments.is_opaque:
        arguments = _as_the_caller_gives(machine, closure.scope, arguments)
    items, keywords = arguments.positional, arguments.keywords
    bound: dict[Hashable, Value] = {}
    for parameter in tree.named_parameters(signature):
        name, is_positional = parameter.arg, parameter not in signature.kwonlyargs
        if is_positional and items and isinstance(items[0], Value):
            bound[name], items = items[0], items[1:]
            continue
        value = keywords.others | keywords.field(name)
        if is_positional and value.may_be_missing and items:
            first, items = _first_of_a_spread(items)
            value = first | MISSING
        elif parameter not in signature.posonlyargs:
            own = Place(parameter, closure.scope)
            keywords = mappings.without(keywords, name, own)
        bound[name] = _or_its_default(machine, value, closure, parameter)
    if signature.vararg:
        vararg = Place(signature.vararg, closure.scope)
        bound[signature.vararg.arg] = sequences.new_sequence(machine, "tuple", items, vararg)
    if signature.kwarg:
        address = machine.allocate(signature.kwarg, keywords._replace(is_record=False))
        bound[signature.kwarg.arg] = of(Reference(address))
    return bound


def _first_of_a_spread(items: sequences.Items) -> tuple[Value, sequences.Items]:
    if found := sequences.split_off(items, 1):
        return found[0][0], found[1]
    return union(map(value_of, items)), sequences.in_any_order(items)


def _or_its_default(machine: Machine, value: Value, closure: Closure, parameter: ast.arg) -> Value:
    if not value.may_be_missing:
        return value
    default = tree.default_of(closure.scope.arguments, parameter)
    value = value.present
    if default is None:
        if not value.atoms:
            # Real code seldom makes such a call, so a rule has more likely missed something.
            raise GaveUpError(Place(parameter, closure.scope), "is not seen to be given a value")
        return value
    if value.each(Argument):
        value = value.depending_on(source(Origin.SHAPE))
    return value | default_of(machine, closure, parameter.arg, default)


def default_of(machine: Machine, closure: Closure, name: str, node: ast.expr) -> Value:
    if name in dict(closure.defaults):
        return dict(closure.defaults)[name]
    if isinstance(node, ast.Constant):
        return machine.evaluate(node)
    return variables.made_earlier(machine, node, closure.scope.outer)


def _as_the_caller_gives(machine: Machine, function: Scope, arguments: Arguments) -> Arguments:
    """Callers meet this function's signature, and fill in whatever is left of it."""
    signature, keywords = function.arguments, arguments.keywords
    positional = tree.positional(signature)[len(arguments.positional) :]
    named = [p for p in (*positional, *signature.kwonlyargs) if p.arg not in keywords.fields]
    machine.log.entry, machine.log.named = function, tuple(named)
    own = {p: of(Argument(Passed.NAMED, p.arg)) for p in named}
    items = (*arguments.positional, *(own[p] for p in positional if p in own))
    keywords = keywords._replace(has_keywords=signature.kwarg is not None)
    for parameter in signature.kwonlyargs:
        if parameter in own:
            keywords = keywords.with_field(parameter.arg, own[parameter])
    return Arguments((*items, Rest()) if signature.vararg else items, keywords)
