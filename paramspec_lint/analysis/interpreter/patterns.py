"""`match`. Any case may be the one that is taken, and the subject chooses which."""

import ast
from functools import partial

from paramspec_lint.analysis.interpreter import conditions, mappings, variables
from paramspec_lint.analysis.interpreter.escapes import dependencies, show, without_rule
from paramspec_lint.analysis.interpreter.machine import End, Machine
from paramspec_lint.analysis.interpreter.states import State
from paramspec_lint.analysis.interpreter.values import Reference, Value, of


def execute(machine: Machine, node: ast.Match) -> None:
    subject, place = machine.evaluate(node.subject), machine.place(node)
    sources = conditions.as_choices(dependencies(machine, subject), place)
    fork, ends = machine.fork(), []
    unmatched = machine.state.chosen_by(sources)
    for case in node.cases:
        machine.state = unmatched
        _capture(machine, case.pattern, subject)
        matched, failed = _under_guard(machine, case.guard)
        ends.append(machine.attempt(matched, partial(machine.execute, case.body)))
        unmatched = failed or unmatched
        if not failed and isinstance(case.pattern, ast.MatchAs) and not case.pattern.pattern:
            break
    else:
        ends.append(End(unmatched))
    fork.meet(ends)


def _under_guard(machine: Machine, guard: ast.expr | None) -> tuple[State | None, State | None]:
    if guard is None:
        return machine.state, None
    return conditions.split(machine, guard)


def _capture(machine: Machine, pattern: ast.pattern, subject: Value) -> None:
    place = machine.place(pattern)
    match pattern:
        case ast.MatchAs(inner, name):
            if name:
                variables.write(machine, name, subject, place)
            if inner:
                _capture(machine, inner, subject)
        case ast.MatchMapping() if _is_a_dict(machine, subject):
            _capture_entries(machine, pattern, subject)
        case _:
            show(machine, place, subject)  # It may read an object's properties.
            for part in ast.walk(pattern):
                if name := getattr(part, "name", None) or getattr(part, "rest", None):
                    variables.write(machine, name, without_rule(machine, place, subject), place)


def _is_a_dict(machine: Machine, subject: Value) -> bool:
    reference = subject.only(Reference)
    return reference is not None and machine.cell(reference.address).kind == "dict"


def _capture_entries(machine: Machine, pattern: ast.MatchMapping, subject: Value) -> None:
    """Each key is popped from a copy, and what is left of that goes to `**rest`."""
    place = machine.place(pattern)
    address = machine.allocate(pattern, mappings.as_mapping(machine, subject, place))
    for key_node, inner in zip(pattern.keys, pattern.patterns, strict=True):
        key = machine.evaluate(key_node)
        held = mappings.look_up(machine, address, key, place).present
        _capture(machine, inner, held)
        mappings.remove(machine, address, key, place)
    if pattern.rest:
        variables.write(machine, pattern.rest, of(Reference(address)), place)
