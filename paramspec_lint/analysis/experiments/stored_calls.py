"""`keep(F, *A, **K)`, and then all the code that can get at the call which it has stored."""

import ast
from collections.abc import Callable, Iterator
from functools import partial

from paramspec_lint.analysis.code import names, usage
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.experiments import runs
from paramspec_lint.analysis.experiments.interpreter import Interpreter
from paramspec_lint.analysis.experiments.parameters import parameters_of
from paramspec_lint.analysis.interpreter import inlining, objects
from paramspec_lint.analysis.interpreter.escapes import (
    dependencies,
    escape_all,
    reachable,
    run_with_anything,
)
from paramspec_lint.analysis.interpreter.machine import DeadEndError, GaveUpError, Machine
from paramspec_lint.analysis.interpreter.values import (
    Cell,
    Closure,
    Instance,
    Origin,
    Place,
    Source,
    Value,
    any_arguments,
    of,
)
from paramspec_lint.source import tree


def keeps_its_call(function: Scope, subject: ast.arg) -> bool:
    """Return True if it stores the function, which later gets just the caller's arguments.

    `subject` is a parameter of its own, or of the decorator around it.
    """
    try:
        return _Experiment(function, subject).succeeds()
    except (DeadEndError, GaveUpError):
        return False


class _Experiment:
    def __init__(self, function: Scope, subject: ast.arg) -> None:
        self._function, self._subject = function, subject
        self._machine = Interpreter(function)
        self._place = Place(function.definition, function)
        self._stores: list[Value] = []
        """The global containers and the object in which it may keep the call."""
        self._users: dict[object, Callable[[], None]] = {}

    def succeeds(self) -> bool:
        machine, place = self._machine, self._place
        self._store_the_call()
        if machine.log.forwards or not _holds_the_call(machine, *self._stores):
            return False
        held = (value for value, _ in reachable(machine, self._stores))
        for instance in dict.fromkeys(atom for value in held for atom in value.each(Instance)):
            if _holds_the_call(machine, of(instance)):
                for method in _methods(machine, instance, place):
                    self._users[method] = partial(run_with_anything, machine, method, place)
        # Twice over, so that each one meets what any other has done.
        for user in [*self._users.values()] * 2:
            machine.perhaps(user, place)
        if machine.log.forwards:
            return parameters_of(machine.log, frozenset(), False, place).unchanged
        # A wrapper stands for the function, so its call need not be seen to run.
        is_a_wrapper = self._subject not in tree.all_parameters(self._function.arguments)
        return is_a_wrapper and not machine.log.handed

    def _store_the_call(self) -> None:
        machine, function, place = self._machine, self._function, self._place
        given = {self._subject: runs.FUNCTION}
        if (owner := function.owner(self._subject.arg)) and owner is not function:
            machine.stand_ins |= {use: runs.FUNCTION for use, _ in owner.uses(self._subject.arg)}
        for name in dict.fromkeys(node.id for node in function.nodes(ast.Name)):
            self._follow_if_a_queue(name)
        if function.receiver:
            receiver = objects.allocate(machine, function.outer, place)
            if function.name != "__init__":
                receiver = objects.instantiate(machine, function.outer, any_arguments(place), place)
            given[function.receiver] = receiver
            self._stores.append(receiver)
        machine.is_calling = True
        machine.call_now(of(Closure(function)), runs.opaque_after(function, given), place)

    def _follow_if_a_queue(self, name: str) -> None:
        """A global that starts empty, and that only its own module uses, is one cell."""
        module = self._function.module
        bindings = module.scope.bindings.get(name, [])
        made = bindings[0].value if len(bindings) == 1 else None
        is_global = self._function.owner(name) is module.scope
        if not (is_global and isinstance(made, ast.List | ast.Call)):
            return
        uses = module.scope.uses(name)
        is_private = not any(scope.is_class for _, scope in uses) and name not in module.reassigned
        if not is_private or module.index.is_needed_elsewhere(module.path, name):
            return
        queue = self._machine.evaluate(made)
        self._machine.stand_ins |= {use: queue for use, _ in uses}
        self._stores.append(queue)
        for use, scope in uses:
            if scope is module.scope:
                self._users[use] = partial(self._execute, module.top_statement(use))
            elif scope is not self._function:
                self._users[scope] = partial(self._run, scope)

    def _execute(self, statement: ast.stmt) -> None:
        machine, module = self._machine, self._function.module.scope
        frame = machine.inner_frame(module, statement)
        frame.frames = ((module, machine.allocate(statement, Cell("variables"))),)
        machine.within(frame, partial(machine.execute, [statement]))
        # What it leaves in globals, any code may get at.
        escape_all(machine, machine.cell(frame.frames[0][1]).contents, self._place)

    def _run(self, user: Scope) -> None:
        """A plain call could be passed over, as it is given nothing that is tracked."""
        found = inlining.run(self._machine, Closure(user), any_arguments(self._place), self._place)
        if found is None:
            raise GaveUpError(self._place, "has a user that cannot be followed")
        escape_all(self._machine, found, self._place)


def _holds_the_call(machine: Machine, *values: Value) -> bool:
    has_keywords = any(cell and cell.has_keywords for _, cell in reachable(machine, values))
    return has_keywords and Source(Origin.FUNCTION) in dependencies(machine, *values)


def _methods(machine: Machine, instance: Instance, place: Place) -> Iterator[Value]:
    """Give up if other code than these is seen to get at the call in the object."""
    cls = instance.cls
    if cls.module.index.subclasses(cls.module.path, cls.qualified_name):
        raise GaveUpError(place, "has subclasses")
    for name, value in machine.cell(instance.address).fields.items():
        held = list(reachable(machine, [value]))
        is_bare = not any(inner.each(Instance) for inner, _ in held)
        is_the_callers = Source(Origin.SHAPE) in dependencies(machine, value)
        if is_bare and is_the_callers and _is_used_from_outside(cls, str(name)):
            raise GaveUpError(place, "is used from outside")
    bases = [base.scope for base in names.lineage(cls) if isinstance(base, names.Defined)]
    for method in (method for base in bases for method in base.definitions):
        if method.receiver and method.outer in bases and method is not machine.root:
            if method.name not in ("__init__", "__new__"):
                yield machine.attribute(of(instance), method.name, place)


def _is_used_from_outside(cls: Scope, attribute: str) -> bool:
    for node in usage.nodes_near(attribute, cls.module.scope):
        if isinstance(node, ast.Attribute) and node.attr == attribute:
            if not tree.is_name(node.value, "self"):
                return True
    return False
