"""What a function's annotations promise of it as a decorator, whatever its body does."""

import ast
from typing import NamedTuple

from paramspec_lint.analysis.code import annotations
from paramspec_lint.analysis.code.names import Defined, definition_at, member
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.index.imports import Symbol
from paramspec_lint.model import forms, types
from paramspec_lint.model.forms import Declared, Form
from paramspec_lint.model.types import Type
from paramspec_lint.source import tree


def declared_by(function: Scope, subject: ast.arg) -> Declared:
    takes = annotations.parameter_type(function, subject)
    declared = Declared(takes, annotations.return_type(function))
    holder = function.outer.node
    if isinstance(holder, ast.ClassDef) and (holder.bases or tree.type_parameters(holder)):
        return declared  # The class may be generic in the variable.
    around = [
        annotations.parameter_type(scope, parameter) or types.ANY
        for scope in function.chain()
        if scope.is_function
        for parameter in tree.all_parameters(scope.arguments)
    ]
    return forms.without_unsolved(declared, set(types.variables(*around)))


def overloads_of(function: Scope) -> list[Scope]:
    outer = function.outer
    nodes = [binding.node for binding in outer.bindings.get(function.name, [])]
    found = (outer.child(node) for node in nodes if isinstance(node, tree.Function))
    return [other for other in found if other.has_decorator("overload")]


def _is_precise(form: Form) -> bool:
    are_functions = all(types.arguments_of(side, "Callable") for side in (form.takes, form.gives))
    return form.is_whole or bool(are_functions and types.variables(form.gives))


def form_when_given(function: Scope, parameter: str) -> Form | None:
    """For a function in this parameter, by the first overload that takes one there."""
    for stub in overloads_of(function) or [function]:
        named = (p for p in tree.named_parameters(stub.arguments) if p.arg == parameter)
        for form in (declared_by(stub, found).form for found in named):
            if _is_precise(form) and not annotations.is_constrained(form.takes, stub):
                return form
    return None


def form_made_by(factory: Scope) -> Form | None:
    """The one kind of decorator that a factory's annotations say it returns."""
    found = {*filter(None, map(made_by_overload, overloads_of(factory) or [factory]))}
    return found.pop() if len(found) == 1 else None


def made_by_overload(stub: Scope) -> Form | None:
    form = forms.made_by(annotations.return_type(stub)).form
    return form if _is_precise(form) and not annotations.is_constrained(form.takes, stub) else None


class Runner(NamedTuple):
    """A helper whose annotations say that it calls a function with its own `*args`."""

    parameter: str
    awaits: bool
    gives: Type
    """With `R` for what the function returns, or what awaiting that gives."""


def runner(helper: Scope) -> Runner | None:
    vararg = helper.arguments.vararg
    if not (vararg and types.variables(annotations.parameter_type(helper, vararg) or types.ANY)):
        return None
    for parameter in tree.positional(helper.arguments):
        declared = annotations.parameter_type(helper, parameter)
        if not types.arguments_of(declared, "Callable"):
            continue
        takes, returns = forms.halves(declared)
        if types.split_parameters(takes)[0] or not types.variables(takes):
            return None
        awaited = types.arguments_of(returns, *types.AWAITABLES)
        return Runner(
            parameter.arg, bool(awaited), _gives(helper, awaited[-1] if awaited else returns)
        )
    return None


def _gives(helper: Scope, result: Type) -> Type:
    gives = annotations.return_type(helper) or types.ANY
    names: dict[types.Variable, Type] = dict.fromkeys(types.variables(gives), types.ANY)
    if isinstance(result, types.Variable):
        names[result] = types.R
    gives = types.substitute(gives, names)
    is_coroutine = helper.is_suspended and not helper.is_generator
    return types.coroutine(gives) if is_coroutine else gives


def declared_call(function: Scope) -> Type | None:
    """What a function's own annotations say of calling it with `*args, **kwargs`."""
    result, param_spec = annotations.return_type(function), param_spec_of(function)
    if result is None and not param_spec:
        return None
    if function.is_suspended and not function.is_generator:
        result = types.coroutine(result or types.ANY)
    return types.function(param_spec or types.ELLIPSIS, result or types.ANY)


def call_of(term: Type | None, asking: Scope) -> Type | None:
    """Return the `Callable` that an instance of a class amounts to, and any other term as it is."""
    if not (isinstance(term, types.Written) and term.meaning):
        return term
    dotted, _, name = term.meaning.name.rpartition(".")
    module = asking.module.index.module(asking.module.path, dotted)
    cls = isinstance(module, Symbol) and definition_at(Symbol(module.path, name), asking)
    method = cls and cls.is_class and member(cls, "__call__")
    if not (cls and isinstance(method, Defined) and method.scope.is_function):
        return term
    call = method.scope
    if not (call.arguments.vararg and call.arguments.kwarg) or overloads_of(call):
        return term
    given = dict(zip(type_arguments(cls), term.meaning.args, strict=False))
    return types.substitute(declared_call(call) or types.ANY_FUNCTION, given)


def type_arguments(cls: Scope) -> list[types.Variable]:
    """The variables that a class is generic in already."""
    assert isinstance(cls.node, ast.ClassDef)
    own = [
        types.Variable(p.name, p.is_param_spec, declared=True)
        for p in tree.type_parameters(cls.node)
    ]
    generic = (base.slice for base in cls.node.bases if isinstance(base, ast.Subscript))
    items = (item for found in generic for item in getattr(found, "elts", [found]))
    return own or types.variables(*(annotations.read_annotation(item, cls.outer) for item in items))


def param_spec_of(function: Scope) -> types.Variable | None:
    vararg = function.arguments.vararg
    declared = annotations.parameter_type(function, vararg) if vararg else None
    return next((v for v in types.variables(declared or types.ANY) if v.is_param_spec), None)
