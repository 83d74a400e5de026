"""Where a class keeps the function that it is made with."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from paramspec_lint.analysis.code import annotations, calls, usage
from paramspec_lint.analysis.code.names import External, attribute_stores, is_call_to, lineage
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope, Use
from paramspec_lint.analysis.code.tracking import only_value
from paramspec_lint.analysis.decorating import evidence
from paramspec_lint.analysis.decorating.classes import is_self, method_of
from paramspec_lint.analysis.decorating.wrappers import Wrapper
from paramspec_lint.analysis.experiments import instances, runs
from paramspec_lint.analysis.experiments.probes import probe
from paramspec_lint.analysis.interpreter import variables
from paramspec_lint.analysis.interpreter.machine import Machine
from paramspec_lint.analysis.interpreter.values import PLAIN_FUNCTION, Closure, Instance, Place, of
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
        return _copies_metadata(self.constructor, self.subject)

    def instance(self) -> Made | None:
        """Make one, in an experiment of its own."""
        run, value = runs.instance_of(self.constructor, {self.subject: PLAIN_FUNCTION})
        found = value.each(Instance) if value else []
        if len(found) != 1 or not found[0].address:
            return None
        made = Made(run.machine, found[0], Place(self.cls.definition, self.cls))
        run.guard(lambda: instances.put_to_use(*made))
        return None if run.failure else made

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
    if not (method and method.receiver):
        return
    for subject in tree.positional(method.arguments)[1:]:
        if direct := _attributes_given(subject, method):
            yield StoredFunction(method, subject, (*direct, *_copies(direct, cls)))


def is_new_instance(node: ast.expr | None, constructor: Scope) -> bool:
    """`object.__new__(cls)` or `super().__new__(cls)`, or a variable that is given only that."""
    node = only_value(node, constructor)[0] if node else None
    if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args):
        return False
    is_own = node.func.attr == "__new__" and is_self(node.args[0], constructor)
    return is_own and tree.last_name(node.func.value) in ("object", "super")


def is_instance(node: ast.expr, method: Scope) -> bool:
    """Whether this is the object that a method works on, or that `__new__` builds."""
    return is_new_instance(node, method) if method.name == "__new__" else is_self(node, method)


def _in_new(scope: Scope) -> bool:
    return any(outer.name == "__new__" for outer in scope.chain())


def _is_attribute(node: ast.expr, scope: Scope, names: tuple[str, ...]) -> bool:
    return isinstance(node, ast.Attribute) and node.attr in names and is_self(node.value, scope)


def _attributes_given(subject: ast.arg, constructor: Scope) -> tuple[str, ...]:
    found = [
        target.attr
        for node in constructor.statements
        if isinstance(node, ast.Assign | ast.AnnAssign) and tree.is_name(node.value, subject.arg)
        for target in tree.targets_of(node)
        if isinstance(target, ast.Attribute) and is_instance(target.value, constructor)
    ]
    if _copies_metadata(constructor, subject):
        found.append("__wrapped__")
    if _is_getter_of_property(subject, constructor):
        found.append("fget")
    return tuple(dict.fromkeys(found))


def _copies_metadata(constructor: Scope, subject: ast.arg) -> bool:
    for statement in constructor.body:
        call = statement.value if isinstance(statement, ast.Expr) else None
        if isinstance(call, ast.Call) and (pair := _copied_by(call, constructor)):
            return is_instance(pair[0], constructor) and tree.is_name(pair[1], subject.arg)
    return False


def _copied_by(call: ast.Call, scope: Scope) -> tuple[ast.expr, ast.expr] | None:
    """The wrapper and the function in `update_wrapper(w, f)` or `wraps(f)(w)`."""
    if is_call_to(call, scope, "functools.update_wrapper") and len(call.args) == 2:
        is_whole = all(keyword.arg == "updated" for keyword in call.keywords)
        return (call.args[0], call.args[1]) if is_whole else None
    maker = call.func
    if isinstance(maker, ast.Call) and is_call_to(maker, scope, "functools.wraps"):
        given = calls.given_arguments(maker)
        return (call.args[0], given[0]) if len(call.args) == len(given) == 1 else None
    return None


def _is_getter_of_property(subject: ast.arg, constructor: Scope) -> bool:
    if lineage(constructor.outer)[1:2] != [External("builtins.property")]:
        return False
    return any(
        ast.unparse(call.func) == "super().__init__"
        and any(tree.is_name(given, subject.arg) for given in calls.given_arguments(call)[:1])
        and (call.args or call.keywords[0].arg == "fget")
        for call in constructor.nodes(ast.Call)
    )


def _copies(attributes: tuple[str, ...], cls: Scope) -> Iterator[str]:
    """Those that get it later, as in `__set_name__`, and cannot be called before then."""
    for method in cls.definitions:
        for node in method.statements:
            if isinstance(node, ast.Assign) and _is_attribute(node.value, method, attributes):
                target = node.targets[0]
                if isinstance(target, ast.Attribute) and is_self(target.value, method):
                    yield from [target.attr] if _has_no_default(cls, target.attr) else []


def _has_no_default(cls: Scope, name: str) -> bool:
    if method := method_of(cls, name):
        return isinstance(method.body[-1], ast.Raise) and not method.return_values
    return all(tree.is_none(b.value) or not b.value for b in cls.bindings.get(name, ()))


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
