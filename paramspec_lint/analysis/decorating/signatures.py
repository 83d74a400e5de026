"""What a function's annotations promise of it as a decorator, whatever its body does."""

import ast

from paramspec_lint.analysis.code import annotations, calls
from paramspec_lint.analysis.code.names import Defined
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.model import forms, types
from paramspec_lint.model.forms import Declared, Form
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
    is_function = types.arguments_of(form.takes, "Callable") and types.arguments_of(
        form.gives, "Callable"
    )
    return form.is_whole or bool(is_function and types.variables(form.gives))


def form_when_given(
    argument: ast.expr | int, call: ast.Call | None, callee: Defined
) -> Form | None:
    """`argument` is the function in the call, or else its position."""
    for stub in overloads_of(callee.scope) or [callee.scope]:
        variant = Defined(stub, callee.bound)
        if isinstance(argument, int):
            parameter = next(iter(calls.open_parameters(variant)[argument:]), None)
        else:
            parameter = calls.parameter_for(argument, call, variant) if call else None
        takes, gives = _sides(declared_by(stub, parameter) if parameter else Declared())
        if _is_precise(form := Form(takes, gives)):
            return form
    return None


def form_made_by(factory: Scope) -> Form | None:
    """The one kind of decorator that a factory's annotations say it returns."""
    stubs = overloads_of(factory) or [factory]
    made = (Form(*_sides(forms.made_by(annotations.return_type(stub)))) for stub in stubs)
    found = {form for form in made if _is_precise(form)}
    return found.pop() if len(found) == 1 else None


def may_be_given_the_function(call: ast.Call, factory: Defined) -> bool:
    """Whether a call may match an overload that decorates at once, and so returns no decorator."""
    given = [node for node in calls.given_arguments(call) if not isinstance(node, ast.Constant)]
    for stub in overloads_of(factory.scope):
        if _is_precise(Form(*_sides(forms.made_by(annotations.return_type(stub))))):
            continue
        for node in given:
            parameter = calls.parameter_for(node, call, Defined(stub, factory.bound))
            takes = annotations.parameter_type(stub, parameter) if parameter else None
            is_function = isinstance(takes, types.Variable) or forms.names_a_callable(takes)
            if is_function or isinstance(node, ast.Starred):
                return True
    return False


def _sides(declared: Declared) -> tuple[types.Type, types.Type]:
    return declared.takes or types.ANY, declared.gives or types.ANY
