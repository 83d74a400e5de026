"""The rule for each kind of statement. One without a rule ends the experiment."""

import ast
from collections.abc import Sequence

from paramspec_lint.analysis.code import imports
from paramspec_lint.analysis.interpreter import (
    assignments,
    conditions,
    delegates,
    errors,
    expressions,
    loops,
    managers,
    patterns,
    variables,
)
from paramspec_lint.analysis.interpreter.escapes import escape_captured
from paramspec_lint.analysis.interpreter.machine import DeadEndError, Exit, GaveUpError, Machine
from paramspec_lint.analysis.interpreter.values import (
    NONE,
    Atom,
    Lazy,
    Origin,
    Outcome,
    Reference,
    Value,
    doubted,
    given,
    is_none,
    of,
    unknown,
)
from paramspec_lint.source import tree


def execute(machine: Machine, block: Sequence[ast.stmt]) -> None:
    for number, statement in enumerate(block):
        machine.spend(statement)
        last_round = machine.state.last_round
        if last_round:
            machine.state = machine.state._replace(last_round=last_round.after(statement))
        machine.may_raise()
        match statement:
            case ast.Assign([ast.Tuple() as target], value) if not machine.frame.is_split:
                found = machine.evaluate(value)
                if len(found.each(Reference)) > 1:
                    _unpack_each(machine, target, found, block[number + 1 :])
                    return
                machine.assign(target, found)
            case _:
                _execute(machine, statement)
    if block and isinstance(block[-1], ast.Expr):
        _after_a_last_call(machine, block[-1])


def _unpack_each(
    machine: Machine, target: ast.Tuple, tuples: Value, rest: Sequence[ast.stmt]
) -> None:
    """Run the rest of a block for each tuple apart, as a test of one item tells of the others."""

    def run(atom: Atom) -> Value:
        machine.assign(target, tuples.with_atoms([atom]))
        execute(machine, rest)
        return NONE

    machine.frame.is_split = True
    machine.for_each(tuples, run)


def _execute(machine: Machine, node: ast.stmt) -> None:
    match node:
        case ast.Expr(value):
            machine.evaluate(value)
        case ast.Assign(targets, value):
            found = machine.evaluate(value)
            for target in targets:
                machine.assign(target, found)
        case ast.AnnAssign(target, _, value):
            if value:
                machine.assign(target, machine.evaluate(value))
        case ast.AugAssign():
            assignments.augment(machine, node)
        case ast.Delete(targets):
            for target in targets:
                assignments.delete(machine, target)
        case ast.Return(value):
            _leave(machine, node, machine.evaluate(value) if value else NONE)
        case ast.Break() | ast.Continue():
            _leave(machine, node, NONE)
        case ast.Raise():
            errors.throw(machine, node)
        case ast.If():
            _if(machine, node)
        case ast.Assert(test):
            conditions.branch(machine, test, lambda: None, machine.fail)
        case ast.For() | ast.AsyncFor() | ast.While():
            loops.execute(machine, node)
        case ast.With() | ast.AsyncWith():
            managers.execute(machine, node, node.items)
        case ast.Match():
            patterns.execute(machine, node)
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            _define(machine, node)
        case ast.ClassDef(name):
            frame, place = machine.frame, machine.place(node)
            escape_captured(machine, node, frame.scope, frame.frames)
            variables.write(machine, name, unknown(place), place)
        case ast.Import(names) | ast.ImportFrom(_, names):
            for alias in names:
                _import(machine, alias)
        case ast.Pass() | ast.Global() | ast.Nonlocal():
            pass
        case _ if type(node).__name__ in ("Try", "TryStar"):
            errors.execute(machine, node)
        case _:
            raise GaveUpError(machine.place(node), "is a statement that is not understood")


def _leave(machine: Machine, node: ast.Return | ast.Break | ast.Continue, value: Value) -> None:
    if value.has(Origin.RECORD) and len(value.each(Outcome)) == len(value.atoms):
        # The function accepted this call before.
        machine.state = machine.state._replace(skips=None)
    machine.frame.exits.append(Exit(type(node), machine.state, value, machine.place(node)))
    raise DeadEndError


def _after_a_last_call(machine: Machine, node: ast.Expr) -> None:
    """A call that ends a block is often there to raise or to exit."""
    call = node.value.value if isinstance(node.value, ast.Await) else node.value
    if not isinstance(call, ast.Call) or not _may_end_the_function(machine, node):
        return
    value = machine.latest[node.value]
    if value.each(Lazy):
        symbol = imports.imported_definition(call.func, machine.frame.scope)
        index = machine.frame.scope.module.index
        if symbol and (index.is_class(*symbol) or index.has_a_return(*symbol)):
            return
        value = machine.force(value)
    if value.has(Origin.UNKNOWN_CALL):
        machine.state = machine.state._replace(doubt=machine.place(node))


def _may_end_the_function(machine: Machine, node: ast.stmt) -> bool:
    """False in a lone `if` or a loop, which the paths that skip it get past anyway."""
    scope = machine.frame.scope
    holder = scope.parents.get(node)
    if isinstance(holder, ast.If) and not holder.orelse:
        return any(
            isinstance(outer, ast.ExceptHandler | ast.For) for outer in scope.ancestors(holder)
        )
    return not isinstance(holder, ast.For | ast.While)


def _if(machine: Machine, node: ast.If) -> None:
    frames = machine.frame.frames
    mixed = _sometimes_none(machine) if frames else []
    conditions.branch(
        machine, node.test, lambda: machine.execute(node.body), lambda: machine.execute(node.orelse)
    )
    inside = tree.statements([node]) if mixed else []
    may_leave = any(isinstance(inner, ast.Raise | ast.Return) for inner in inside)
    for name in mixed:
        # The test may go hand in hand with the one that left it None.
        if may_leave or any(b.statement in inside for b in machine.frame.scope.bindings[name]):
            cell = machine.cell(frames[0][1])
            value = doubted(cell.field(name), machine.place(node))
            machine.write(frames[0][1], cell.with_field(name, value))


def _sometimes_none(machine: Machine) -> list[str]:
    fields = machine.cell(machine.frame.frames[0][1]).fields.items()
    return [
        str(name)
        for name, value in fields
        if len(value.present.atoms) > 1 and any(map(is_none, value.atoms))
    ]


def _define(machine: Machine, node: tree.Function) -> None:
    decorators = [(machine.evaluate(found), machine.place(found)) for found in node.decorator_list]
    value = of(expressions.closure(machine, node))
    machine.trace.facts[node] = machine.state.facts
    for decorator, place in reversed(decorators):
        value = machine.call_now(decorator, given(value), place)
    value = delegates.guarded(value, machine.state.facts)
    variables.write(machine, node.name, value, machine.place(node))


def _import(machine: Machine, alias: ast.alias) -> None:
    scope, name = machine.frame.scope, alias.asname or alias.name.partition(".")[0]
    node = ast.copy_location(ast.Name(name, ast.Load()), alias)
    variables.write(
        machine, name, variables.dotted_name(node, name, scope, scope), machine.place(alias)
    )
