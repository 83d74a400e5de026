"""`with`, whose manager may end an error and let the code after it run."""

import ast
from functools import partial

from paramspec_lint.analysis.code import annotations, names
from paramspec_lint.analysis.interpreter import conditions, errors, inlining
from paramspec_lint.analysis.interpreter.escapes import (
    escape_all,
    is_tracked,
    reachable,
    unknown_code_runs,
)
from paramspec_lint.analysis.interpreter.machine import DeadEndError, End, Machine
from paramspec_lint.analysis.interpreter.values import (
    NONE,
    NOTHING,
    Atom,
    Foreign,
    Instance,
    Object,
    Origin,
    Place,
    Suspended,
    Unknown,
    Value,
    given,
    of,
    union,
    unknown,
    value_of,
)
from paramspec_lint.index.locating import is_standard
from paramspec_lint.model import standard, types
from paramspec_lint.model.effects import ASYNC_ENTERED, AWAITED, ENTERED
from paramspec_lint.model.types import Standard

_With = ast.With | ast.AsyncWith
_MAY_END_AN_ERROR = (ast.ExceptHandler, ast.With, ast.AsyncWith, ast.Return)


def execute(machine: Machine, node: _With, items: list[ast.withitem]) -> None:
    if not items:
        machine.execute(node.body)
        return
    item, is_async = items[0], isinstance(node, ast.AsyncWith)
    place = machine.place(item.context_expr)
    manager = machine.force(machine.evaluate(item.context_expr))
    entered = enter(machine, manager, is_async, place, is_used=item.optional_vars is not None)
    if item.optional_vars:
        machine.assign(item.optional_vars, entered)
    fork, count = machine.fork(), len(machine.raised)
    machine.may_raise()
    end = errors.guarded(machine, lambda: execute(machine, node, items[1:]))
    has_called = len(machine.log.forwards) > fork.forwards
    failures = machine.raised[count:]
    swallowed = None
    if _may_swallow(machine, manager):
        failed = errors.caught(machine, failures, item.context_expr, has_called)
        swallowed = machine.attempt(failed, lambda: swallow(machine, manager, is_async, place))
    if swallowed and not swallowed.state.doubt:
        end = errors.without_failing(machine, failures, end, slice(fork.exits, None))
    close = partial(_close, machine, node, manager, entered, place)
    exits, machine.frame.exits[fork.exits :] = machine.frame.exits[fork.exits :], []
    for leaving in exits:
        if closed := machine.attempt(leaving.state, close):
            state = leaving.state._replace(heap=closed.state.heap)
            machine.frame.exits.append(leaving._replace(state=state))
    end = machine.attempt(end and end.state, close)
    fork.meet([end and End(end.state), swallowed and End(swallowed.state)])


def _holds_something_tracked(machine: Machine, atom: Atom) -> bool:
    held = (a for value, _ in reachable(machine, [of(atom)]) for a in value.atoms)
    return any(is_tracked(found) and not isinstance(found, Instance | Suspended) for found in held)


def _run(
    machine: Machine, manager: Atom, name: str, values: list[Value], is_async: bool, place: Place
) -> Value:
    method = machine.attribute(of(manager), f"__{'a' * is_async}{name}__", place)
    result = machine.call_now(method, given(*values), place)
    return machine.force(machine.resume(result, AWAITED, place) if is_async else result)


def enter(
    machine: Machine, manager: Value, is_async: bool, place: Place, is_used: bool = True
) -> Value:
    stand_in = ASYNC_ENTERED if is_async else ENTERED

    def entered(atom: Atom) -> Value:
        is_idle = not (is_used or _holds_something_tracked(machine, atom))
        match atom:
            case Instance() | Suspended() if is_idle:
                _pass_over(machine, atom, place)
                return unknown(place)
            case Instance():
                return _run(machine, atom, "enter", [], is_async, place)
            case Object(cls) if cls in standard.ENTERED_AS_ITSELF:
                return of(atom)
        return machine.resume(of(atom), stand_in, place)

    return machine.for_each(manager, entered)


def _pass_over(machine: Machine, manager: Atom, place: Place) -> None:
    """Its code is not worth running, but may have changed the objects that it holds."""
    held = manager.arguments.values if isinstance(manager, Suspended) else [of(manager)]
    escape_all(machine, held, place)


def _may_swallow(machine: Machine, manager: Value) -> bool:
    """False if that is plain without running anything."""
    if manager.has(Origin.UNREAD) or any(atom.is_option for atom in manager.each(Unknown)):
        return True
    return any(_has_a_say(machine, atom) for atom in manager.atoms)


def _has_a_say(machine: Machine, manager: Atom) -> bool:
    match manager:
        case Instance(cls):
            closers = (names.member(cls, name) for name in ("__exit__", "__aexit__"))
            scopes = [found.scope for found in closers if isinstance(found, names.Defined)]
            may_answer = any(s.return_values or s.module.path.endswith(".pyi") for s in scopes)
            return may_answer or not scopes or _holds_something_tracked(machine, manager)
        case Suspended(closure):
            may_end_it = any(
                isinstance(node, _MAY_END_AN_ERROR) for node in closure.scope.statements
            )
            return may_end_it or closure.scope.mentions("yield from")
    return isinstance(manager, Object | Foreign)


def swallow(machine: Machine, manager: Value, is_async: bool, place: Place) -> None:
    """Go on only along the paths on which the manager ends an error."""

    def leave(atom: Atom) -> Value:
        match atom:
            case Instance():
                _exit_with_an_error(machine, atom, is_async, place)
            case Suspended(closure) if closure.scope.mentions("yield from"):
                _doubt(machine, place)
            case Suspended() if _has_a_say(machine, atom):
                inlining.throw_into(machine, atom)
            case Object(cls) if cls in standard.SWALLOWS_ERRORS:
                pass
            case Object(standard.EXIT_STACK, _, address) if address:
                if machine.cell(address).is_escaped:
                    _doubt(machine, place)
                else:
                    swallow(machine, _stacked_on(machine, atom), is_async, place)
            case Unknown() if atom.is_option or manager.has(Origin.UNREAD):
                _doubt(machine, place)
            case Foreign(name) if not is_standard(name):
                _doubt(machine, place)
            case _:
                raise DeadEndError  # As for checkers, an unknown object lets errors through.
        return NOTHING

    machine.for_each(manager, leave)


def _stacked_on(machine: Machine, manager: Atom) -> Value:
    """The managers that an `ExitStack` has entered."""
    match manager:
        case Object(standard.EXIT_STACK, _, address) if address:
            return union(map(value_of, machine.cell(address).items))
    return NOTHING


def _doubt(machine: Machine, place: Place) -> None:
    machine.state = machine.state._replace(doubt=place)


def _exit_with_an_error(machine: Machine, manager: Instance, is_async: bool, place: Place) -> None:
    method = names.member(manager.cls, "__aexit__" if is_async else "__exit__")
    if not isinstance(method, names.Defined):
        _exit_of_a_base(machine, manager, place)
        return
    scope = method.scope
    declared = annotations.return_type(scope)
    is_stub = scope.module.path.endswith(".pyi")
    if is_stub and declared == Standard("bool"):
        return
    written = ast.unparse(scope.return_annotation) if scope.return_annotation else ""
    says_no = declared == types.NONE or "False" in written
    if is_stub or says_no or not scope.return_values:
        if _holds_something_tracked(machine, manager):
            _run(machine, manager, "exit", [unknown(place)] * 3, is_async, place)
            machine.may_raise()
        raise DeadEndError
    error = of(Object(errors.ERROR, place))
    result = _run(machine, manager, "exit", [error] * 3, is_async, place)
    possible = [atom for atom in result.atoms if conditions.truth(machine)(atom, True)]
    if not possible:
        machine.fail()
    if all(isinstance(atom, Unknown) for atom in possible):
        _doubt(machine, place)


def _exit_of_a_base(machine: Machine, manager: Instance, place: Place) -> None:
    """For an `__exit__` that is inherited from a class whose code is not read."""
    bases = [
        getattr(base, "name", "")
        for base in names.lineage(manager.cls)
        if not isinstance(base, names.Defined)
    ]
    if standard.SWALLOWS_ERRORS.intersection(bases):
        return
    if all(map(is_standard, bases)) and standard.EXIT_STACK not in map(standard.MAKERS.get, bases):
        raise DeadEndError
    _doubt(machine, place)


def _ends_a_handler(machine: Machine, node: _With) -> bool:
    holder = machine.frame.scope.parents.get(node)
    return isinstance(holder, ast.ExceptHandler) and holder.body[-1] is node


def _close(machine: Machine, node: _With, manager: Value, entered: Value, place: Place) -> None:
    """Leave without an error. At the end of a handler, a manager may well raise the old one."""
    is_async, may_reraise = isinstance(node, ast.AsyncWith), _ends_a_handler(machine, node)
    for atom in union([manager, *(_stacked_on(machine, a) for a in manager.atoms)]).atoms:
        has_a_stake = any(_holds_something_tracked(machine, a) for a in (atom, *entered.atoms))
        if isinstance(atom, Instance) and (has_a_stake or may_reraise):
            _run(machine, atom, "exit", [NONE] * 3, is_async, place)
        elif isinstance(atom, Instance):
            _pass_over(machine, atom, place)
        if isinstance(atom, Suspended) and has_a_stake:
            # Entering ran all of it, but what follows its `yield` meets what the block has done.
            machine.perhaps(partial(machine.resume, of(atom), ENTERED, place), place)
        if isinstance(atom, Unknown):
            unknown_code_runs(machine)
        raises = isinstance(atom, Instance) and atom.cls.mentions("raise")
        if may_reraise and (raises or isinstance(atom, Unknown)):
            _doubt(machine, place)
