"""What every class needs that becomes generic in the function that it stores."""

import ast
from collections.abc import Iterator

from paramspec_lint.analysis.code import annotations, calls
from paramspec_lint.analysis.code.names import attribute_stores, callee_name
from paramspec_lint.analysis.code.scopes import Scope, Use
from paramspec_lint.fix.decorating.classes import instance_parameter, is_self
from paramspec_lint.fix.decorating.stored_functions import StoredFunction
from paramspec_lint.fix.planning.casts import Cast, for_attributes
from paramspec_lint.fix.planning.function_attributes import plan_stored_function
from paramspec_lint.fix.planning.plan import Plan
from paramspec_lint.fix.planning.signature import RETURN, Signature, declared_on
from paramspec_lint.model import forms, standard, types
from paramspec_lint.model.types import ANY, NONE, Type
from paramspec_lint.source import tree

_BY_NAME = {f"builtins.{name}attr" for name in ("get", "set", "has", "del")}


def plan_class(plan: Plan, stored: StoredFunction, metadata: tuple[str, ...]) -> None:
    """`metadata` are the attributes from `update_wrapper` to declare."""
    form, constructor = plan.form, stored.constructor
    plan.class_variables = types.variables(form.takes, form.gives)
    plan.attribute_annotations = tuple(_annotations_of(stored))
    for name in metadata:
        plan.declarations[name] = form.takes if name == "__wrapped__" else types.Standard("str")
    if constructor.name == "__init__":
        plan.annotate(constructor, {stored.subject.arg: form.takes, RETURN: NONE})
        plan.new_annotations += _placeholders(constructor)
    if "__call__" not in stored.cls.bindings:
        plan.casts += _copied_to(constructor)
    plan_stored_function(plan, stored)


def loosen_stored_function(plan: Plan, stored: StoredFunction) -> list[Use]:
    """Declare the attribute to take any arguments, and return the uses that still need casts."""
    uses = stored.uses
    stores = [
        node.targets[0]
        for node in stored.constructor.nodes(ast.Assign)
        if len(node.targets) == 1 and tree.is_name(node.value, stored.subject.arg)
        if tree.last_name(node.targets[0]) in stored.attributes
    ]
    if len(stores) != 1 or len(stored.attributes) != 1 or plan.attribute_annotations:
        return uses
    loose = types.function(types.ELLIPSIS, forms.halves(plan.form.takes)[1])
    plan.new_annotations.append(Cast(stores[0], stored.constructor, loose))
    plan.casts += for_attributes(uses)
    return [use for use in uses if not isinstance(use[0], ast.Attribute)]


def plan_getter(plan: Plan, getter: Scope, on_class: Type | None, on_instance: Type) -> None:
    """Without `on_class`, the class gives what an instance does."""
    instance = instance_parameter(getter).arg
    names = [parameter.arg for parameter in tree.all_parameters(getter.arguments)[1:]]
    rest: dict[str, Type] = {name: ANY for name in names if not declared_on(getter, name)}
    plan.annotate(getter, rest | {RETURN: ANY if on_class else on_instance})
    if on_class:
        plan.overloads[getter] = [
            Signature(rest | {instance: NONE, RETURN: on_class}),
            Signature(rest | {instance: types.OBJECT, RETURN: on_instance}),
        ]
    if not annotations.return_type(getter):
        plan.casts += _names_that_start_as_none(getter)


def _annotations_of(stored: StoredFunction) -> Iterator[Use]:
    """Those that the author gave the attributes that hold the function."""
    for scope in (stored.cls, stored.constructor):
        for node in scope.statements:
            if isinstance(node, ast.AnnAssign) and tree.last_name(node.target) in stored.attributes:
                declared = annotations.read_annotation(node.annotation, scope)
                is_open = declared in (stored.declared, types.ANY_FUNCTION)
                if (is_open or types.is_loose(declared)) and not tree.is_none(node.value):
                    yield node.annotation, scope


def _placeholders(initialiser: Scope) -> Iterator[Cast]:
    """A checker now reads `__init__`, and learns no type from an empty container or from None."""
    parameters = tree.all_parameters(initialiser.arguments)
    if annotations.return_type(initialiser) or any(p.annotation for p in parameters):
        return
    known = set(initialiser.outer.bindings)
    for node in initialiser.statements:
        if not isinstance(node, ast.Assign | ast.AnnAssign):
            continue
        target, *others = tree.targets_of(node)
        if isinstance(target, ast.Attribute) and is_self(target.value, initialiser):
            if isinstance(node, ast.Assign) and not others and target.attr not in known:
                if term := _placeholder_type(node.value, target.attr, initialiser):
                    yield Cast(target, initialiser, term)
            known.add(target.attr)


def _placeholder_type(value: ast.expr, attribute: str, initialiser: Scope) -> Type | None:
    if tree.is_none(value):
        return ANY if len(attribute_stores(initialiser.outer, attribute)) > 1 else None
    if isinstance(value, ast.Dict) and not value.keys:
        return types.generic("dict", ANY, ANY)
    if isinstance(value, ast.List) and not value.elts:
        return types.generic("list", ANY)
    made = standard.MAKERS.get(callee_name(value, initialiser))
    return ANY if made in ("builtins.list", "builtins.dict") else None


def _copied_to(constructor: Scope) -> Iterator[Cast]:
    """Typeshed lets `update_wrapper` and `wraps` change only what can be called."""
    for use, scope in constructor.uses(tree.positional(constructor.arguments)[0].arg):
        call = calls.receiving_call(use, scope)
        names = {callee_name(call, scope), callee_name(call and call.func, scope)}
        if names & standard.COPIES_METADATA:
            yield Cast(use, scope, ANY)


def _names_that_start_as_none(getter: Scope) -> Iterator[Cast]:
    """`getattr(instance, self.name)`, where the class says `name = None` until `__set_name__`."""
    bindings = getter.outer.bindings
    for call in getter.nodes(ast.Call):
        key = call.args[1] if callee_name(call, getter) in _BY_NAME and call.args[1:] else None
        if isinstance(key, ast.Attribute) and is_self(key.value, getter):
            if any(tree.is_none(binding.value) for binding in bindings.get(key.attr, ())):
                yield Cast(key, getter, types.Standard("str"))
