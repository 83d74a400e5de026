"""Where a class keeps the function that it is made with."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from paramspec_lint.analysis.code import annotations, usage
from paramspec_lint.analysis.code.names import attribute_stores
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope, Use, once_per_scope
from paramspec_lint.analysis.code.tracking import only_value
from paramspec_lint.analysis.experiments import instances, runs
from paramspec_lint.analysis.experiments.probes import probe
from paramspec_lint.analysis.interpreter import variables
from paramspec_lint.analysis.interpreter.machine import Machine
from paramspec_lint.analysis.interpreter.values import (
    PLAIN_FUNCTION,
    Closure,
    Function,
    Instance,
    Place,
    of,
)
from paramspec_lint.fix.decorating import evidence
from paramspec_lint.fix.decorating.classes import is_self, method_of
from paramspec_lint.fix.decorating.wrappers import Wrapper
from paramspec_lint.model import standard
from paramspec_lint.model.effects import Obstacle
from paramspec_lint.model.types import Type
from paramspec_lint.source import tree


class Made(NamedTuple):
    """An instance that holds the function."""

    machine: Machine
    instance: Instance
    place: Place

    def method(self, method: Scope) -> Wrapper:
        callee = variables.bound(of(Closure(method)), of(self.instance), self.place)
        found = probe(self.machine, callee, Place(method.definition, method))
        return Wrapper(
            method,
            replace(found, effect=replace(found.effect, is_unbound=False)),
            self.machine.trace,
        )


@dataclass(frozen=True)
class StoredFunction:
    constructor: Scope
    """`__init__` or `__new__`."""
    subject: ast.arg
    attributes: tuple[str, ...]
    """Those of the instance that hold the function."""
    made: Made

    @property
    def cls(self) -> Scope:
        return self.constructor.outer

    @property
    def declared(self) -> Type | None:
        return annotations.parameter_type(self.constructor, self.subject)

    @property
    def is_first(self) -> bool:
        return tree.positional(self.constructor.arguments)[1] is self.subject

    @property
    def suits_an_at(self) -> bool:
        """Whether the class can be called with the function alone."""
        arguments = self.constructor.arguments
        others = tree.positional(arguments)[2:]
        return self.is_first and all(tree.default_of(arguments, other) for other in others)

    @property
    def copies_metadata(self) -> bool:
        """Whether `update_wrapper` gives each instance the function's name and `__wrapped__`."""
        return "__wrapped__" in self.attributes and self.constructor.mentions("wrap")

    def is_read(self, node: ast.expr, scope: Scope) -> bool:
        return _is_attribute(*only_value(node, scope), self.attributes)

    @property
    def uses(self) -> list[Use]:
        """Every read of the function, and every call of `self`, which needs the same care."""
        found: list[Use] = [*self.constructor.uses(self.subject.arg)]
        for scope in self.cls.family:
            read = (n for n in scope.nodes(ast.Attribute) if isinstance(n.ctx, ast.Load))
            found += [(n, scope) for n in read if _is_attribute(n, scope, self.attributes)]
            called = (node.func for node in scope.nodes(ast.Call))
            found += [(n, scope) for n in called if is_self(n, scope) and not _in_new(scope)]
        return found

    @property
    def replacement(self) -> Obstacle | None:
        """What may put something else in the function's place."""
        constructor, name = self.constructor, self.subject.arg
        for binding in constructor.all_bindings_of(name)[1:]:
            shown = constructor.statement_of(binding.node) or self.subject
            return obstacle_at(shown, constructor, "replaces the function")
        for attribute in self.attributes:
            for value, method in attribute_stores(self.cls, attribute):
                is_given = method is constructor and tree.is_name(value, name)
                if not (is_given or (value and self.is_read(value, method))):
                    store = method.statement_of(value) if value else None
                    phrase = "replaces the stored function"
                    return obstacle_at(store or method.definition, method, phrase)
        return None

    @property
    def obstacle(self) -> Obstacle | None:
        """Why an instance may not hold the function that the class is called with."""
        other = evidence.other_values(self.constructor, self.subject)
        return other or self.replacement or _other_object(self.cls)


def stored_functions(cls: Scope, constructor: str = "__init__") -> Iterator[StoredFunction]:
    method = method_of(cls, constructor)
    if method and method.receiver:
        yield from _stored_by(method) or ()


@once_per_scope
def _stored_by(constructor: Scope) -> list[StoredFunction]:
    subjects = tree.positional(constructor.arguments)[1:]
    return [found for subject in subjects if (found := _stored_in(subject, constructor))]


def _stored_in(subject: ast.arg, constructor: Scope) -> StoredFunction | None:
    """Make an instance with the function in this parameter, and see where that ends up."""
    cls = constructor.outer
    run, value = runs.instance_of(constructor, {subject: PLAIN_FUNCTION})
    found = value.each(Instance) if value else []
    if len(found) != 1 or not _holders(run.machine, found[0]):
        return None
    made = Made(run.machine, found[0], Place(cls.definition, cls))
    at_first = _holders(run.machine, made.instance)
    run.guard(lambda: instances.put_to_use(*made))
    # Others get it later, as in `__set_name__`.
    attributes = dict.fromkeys((*at_first, *_holders(run.machine, made.instance)))
    return None if run.failure else StoredFunction(constructor, subject, tuple(attributes), made)


def _holders(machine: Machine, instance: Instance) -> list[str]:
    fields = machine.cell(instance.address).fields
    held = (str(name) for name, value in fields.items() if value.each(Function))
    mangled = f"_{instance.cls.name.lstrip('_')}__"
    names = [name.replace(mangled, "__") for name in held]
    return sorted(names, key=lambda name: name == "__wrapped__")


def is_new_instance(node: ast.expr | None, constructor: Scope) -> bool:
    """`object.__new__(cls)` or `super().__new__(cls)`, or a variable that is given only that."""
    node = only_value(node, constructor)[0] if node else None
    if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args):
        return False
    is_own = node.func.attr == "__new__" and is_self(node.args[0], constructor)
    return is_own and tree.last_name(node.func.value) in ("object", "super")


def _in_new(scope: Scope) -> bool:
    return any(outer.name == "__new__" for outer in scope.chain())


def _is_attribute(node: ast.expr, scope: Scope, names: tuple[str, ...]) -> bool:
    return isinstance(node, ast.Attribute) and node.attr in names and is_self(node.value, scope)


def _other_object(cls: Scope) -> Obstacle | None:
    """Checkers go by `__init__`, whatever a `__new__` beside it returns."""
    maker = method_of(cls, "__new__")
    for value in maker.return_values if maker else ():
        if maker and not is_new_instance(value, maker):
            phrase = "is returned by `__new__`, which mypy ignores beside an `__init__`"
            return obstacle_at(value, maker, phrase)
    return None


def unfit_target(cls: Scope) -> Obstacle | None:
    """Checkers and Python disagree on what a descriptor around these is given."""
    for application in usage.applications_of(cls):
        if standard.UNBINDING.intersection(application.stack):
            return usage.obstacle_in(application, cls, "is applied to a class or static method")
    return None
