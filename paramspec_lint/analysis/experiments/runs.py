"""Run one function or class of the project, with chosen values in some of its parameters."""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from paramspec_lint.analysis.code import usage
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.experiments.interpreter import Interpreter
from paramspec_lint.analysis.experiments.probes import Probe, probe
from paramspec_lint.analysis.interpreter import inlining, objects, variables
from paramspec_lint.analysis.interpreter.escapes import dependencies
from paramspec_lint.analysis.interpreter.evident import Typing
from paramspec_lint.analysis.interpreter.machine import GaveUpError, Trace
from paramspec_lint.analysis.interpreter.states import State, joined
from paramspec_lint.analysis.interpreter.values import (
    NOTHING,
    Arguments,
    Cell,
    Closure,
    Function,
    Item,
    Many,
    Origin,
    Place,
    Source,
    Value,
    of,
    option,
    unknown,
)
from paramspec_lint.model.effects import Obstacle
from paramspec_lint.model.types import Type
from paramspec_lint.source import tree

FUNCTION = of(Function())
Given = Mapping[ast.arg, Value | None]
"""Any other parameter holds an option. None leaves a `*args` empty, or another at its default."""


@dataclass
class Run:
    function: Scope
    machine: Interpreter
    returned: dict[ast.expr, tuple[Value, State]] = field(default_factory=dict)
    """The expressions that it returns, and the state in which it does."""
    missing_return: Obstacle | None = None
    failure: Obstacle | None = None
    """Why it could not be followed."""
    reached: frozenset[ast.AST] = frozenset()
    """The variables that it read, and the functions that it defined."""

    @property
    def trace(self) -> Trace:
        return self.machine.trace

    def value_at(self, node: ast.expr) -> Value:
        """What it returns there. The machine goes on from that exit."""
        value, self.machine.state = self.returned[node]
        return self.guard(lambda: self.machine.force(value)) or unknown(Place(node, self.function))

    def may_return_the_function(self) -> bool:
        """Whether something that it returns is made from the function."""
        for value, state in self.returned.values():
            self.machine.state = state
            if Source(Origin.FUNCTION) in dependencies(self.machine, value):
                return True
        return False

    def guard(self, step: Callable[[], Value | None]) -> Value | None:
        """Take a further step. None if it fails."""
        before = self.machine.state
        try:
            end = self.machine.attempt(before, step)
        except GaveUpError as error:
            end, self.failure = None, self.failure or error.place.obstacle(error.phrase)
        if end is None:
            self.machine.state = before
        return end.value if end and end.value.atoms else None


def arguments_for(function: Scope, given: Given, skip: int = 0) -> Arguments:
    signature, place = function.arguments, Place(function.definition, function)
    first = given.get(signature.vararg, NOTHING) if signature.vararg else NOTHING
    # With the function as the first of `*args`, it stands after an `@` without parentheses.
    is_bare = first is not None and first.only(Function) is not None
    positional: list[Item] = []
    fields: dict[object, Value] = {}
    is_by_keyword = False
    for parameter in tree.named_parameters(signature)[skip:]:
        value = given.get(parameter, variables.parameter(function, parameter))
        is_by_keyword |= value is None or parameter in signature.kwonlyargs
        if value is None or (is_bare and is_by_keyword and tree.default_of(signature, parameter)):
            continue
        if is_by_keyword:
            fields[parameter.arg] = value
        else:
            positional.append(value)
    if signature.vararg and first and not fields.keys() & {p.arg for p in signature.args}:
        positional.append(first if first.atoms else Many(option(place)))
    others = option(place) if signature.kwarg and not is_bare else NOTHING
    return Arguments(tuple(positional), Cell(fields=fields, keys=others, others=others))


def opaque_after(function: Scope, given: Given) -> Arguments:
    """Its named parameters are filled as by `arguments_for`, and the caller's arguments follow."""
    named = arguments_for(function, given)
    own = tuple(item for item in named.positional if isinstance(item, Value))
    return Arguments(own, Cell(fields=named.keywords.fields, has_keywords=True), is_opaque=True)


def run(function: Scope, given: Given) -> Run:
    key = (run, *given, repr([*given.values()]))
    if key not in function.memo:
        function.memo[key] = _run(function, given)
    found: Run = function.memo[key]
    return found


def _run(function: Scope, given: Given) -> Run:
    machine = Interpreter(function, is_a_guess=not usage.applications_of(function))
    place = Place(function.definition, function)
    found = Run(function, machine)
    arguments = arguments_for(function, given)
    found.guard(lambda: (inlining.run(machine, Closure(function), arguments, place) or [None])[0])
    found.reached = frozenset(machine.trace.facts)
    has_ended = machine.last_frame.scope is function and not found.failure
    exits = machine.last_frame.exits if has_ended else []
    for statement in dict.fromkeys(leaving.place.node for leaving in exits):
        assert isinstance(statement, ast.Return)
        state = joined(leaving.state for leaving in exits if leaving.place.node is statement)
        if statement.value is None:
            found.missing_return = Place(statement, function).obstacle("may return None")
        for node in tree.branches(statement.value) if statement.value else ():
            if node in machine.trace.values:
                found.returned[node] = machine.trace.values[node], State(state.heap)
    if function in machine.trace.ends_without_return:
        found.missing_return = found.missing_return or place.obstacle("may return None")
    return found


def instance_of(constructor: Scope, given: Given) -> tuple[Run, Value | None]:
    """Call the class of which this is the `__init__` or `__new__`."""
    cls = constructor.outer
    found, place = Run(constructor, Interpreter(constructor)), Place(cls.definition, cls)
    arguments = arguments_for(constructor, given, skip=1)
    return found, found.guard(lambda: objects.instantiate(found.machine, cls, arguments, place))


def call_of_helper(function: Scope, subject: ast.arg) -> tuple[Probe, Trace]:
    """`helper(F, *A, **K)`."""
    machine = Interpreter(function, is_a_guess=True)
    arguments = opaque_after(function, {subject: FUNCTION})
    found = probe(machine, of(Closure(function)), Place(function.definition, function), arguments)
    return found, machine.trace


def value_of(node: ast.expr, scope: Scope, stand_ins: Mapping[ast.expr, Value]) -> Value:
    """Evaluate one expression alone, with chosen values for some of its parts."""
    found = Run(scope, Interpreter(scope, is_a_guess=True))
    found.machine.stand_ins.update(stand_ins.items())
    return found.guard(lambda: found.machine.evaluate(node)) or NOTHING


def type_of(node: ast.expr, scope: Scope) -> Type | None:
    """The type of an expression, where that is plain whenever it runs."""
    found, place = Run(scope, Interpreter(scope)), Place(node, scope)
    terms: list[Type] = []
    found.guard(
        lambda: terms.append(
            Typing(found.machine, place).of(variables.made_earlier(found.machine, node, scope))
        )
    )
    return next(iter(terms), None)
