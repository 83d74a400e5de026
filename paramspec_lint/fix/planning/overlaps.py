"""Keep checkers from stumbling where the overload for a function overlaps the one for options.

An option of unknown type might be a function, and no type says "not callable". The order of the
overloads settles that. Each spelling here takes the same calls, in a shape that a checker needs.
"""

import ast
from dataclasses import replace

from paramspec_lint.analysis.code import annotations, usage
from paramspec_lint.analysis.code.names import definition_at
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.fix.planning.plan import Plan
from paramspec_lint.fix.planning.signature import RETURN, Signature, declared_on
from paramspec_lint.model import forms, types
from paramspec_lint.model.forms import Form
from paramspec_lint.model.options import PYRIGHTS
from paramspec_lint.model.types import ANY, ANY_FUNCTION, OBJECT, Type, Variable
from paramspec_lint.source import tree

_BARE_GENERICS = {"callable", "dict", "list", "set", "tuple", "type"}


def kept_apart(
    plan: Plan, function: Scope, subject: ast.arg, given: list[Signature], without: Signature
) -> list[Signature]:
    """`given` are the overloads that take the function in `subject`, and come first."""
    arguments, keywords = function.arguments, function.arguments.kwarg
    is_variadic = subject is arguments.vararg
    if without.annotations[subject.arg] != ANY:
        return [*given, without]
    if (option := unknown_option(plan, function)) != ANY:
        return [*_as_whole(plan, function, subject, given), _with(without, {subject.arg: option})]
    if plan.form.is_whole and not is_variadic:
        return [*given, without]
    has_open_keywords = bool(keywords) and types.is_loose(_keyword_type(function))
    shares_keywords = given[0].takes_keywords
    # This one is no longer than the plain spelling, so every project gets it.
    if keywords and shares_keywords and (has_open_keywords or plan.checkers & PYRIGHTS):
        options = _with(without, {keywords.arg: OBJECT}) if has_open_keywords else without
        return [*(_with(stub, {keywords.arg: ANY}) for stub in given), options]
    if not plan.checkers & PYRIGHTS:
        return [*given, without]
    if keywords and is_variadic and has_open_keywords and not arguments.kwonlyargs:
        return [*given, replace(_with(without, {keywords.arg: ANY}), positional_to=subject.arg)]
    is_by_keyword = any(stub.keyword_from for stub in given)
    if subject in arguments.args and not (is_by_keyword or arguments.vararg):
        by_position = replace(without, required=(subject.arg,), positional_to=subject.arg)
        return [*given, by_position, replace(without, keyword_from=subject.arg)]
    return [*_as_whole(plan, function, subject, given), without]


def for_a_class(plan: Plan, function: Scope, subject: ast.arg, without: Signature) -> Signature:
    """Return the overload for a class among the options, which would pass for the function."""
    if not plan.form.is_whole:
        phrase = "may hold a class, which no type tells from a function"
        plan.obstacle = obstacle_at(subject, function, phrase)
    return replace(_with(without, {subject.arg: types.Written("type")}), required=(subject.arg,))


def unknown_option(plan: Plan, function: Scope) -> Type:
    """The type of such an option, in the overload that returns a decorator."""
    # mypy gives up on a function with an `Any` in it that fits two overloads, unless both take it
    # as the same type. pyright would warn of a variable that stands only once.
    if not plan.checkers & PYRIGHTS and _keeps_signature(plan.form) and _meets_any(function):
        return Variable("T")
    return ANY


def _keeps_signature(form: Form) -> bool:
    is_generic = all(isinstance(half, Variable) for half in forms.halves(form.takes))
    return form.is_whole or (form.takes == form.gives and is_generic)


def _meets_any(decorator: Scope) -> bool:
    """Whether it stands without parentheses on a function whose type plainly holds an `Any`."""
    applications = usage.applied_to_functions(decorator, calls=1)
    targets = (definition_at(application.target, decorator) for application in applications)
    return any(_holds_any(target) for target in targets if target and target.is_function)


def _holds_any(function: Scope) -> bool:
    parameters = (p for p in tree.all_parameters(function.arguments) if p is not function.receiver)
    declared = [annotations.parameter_type(function, parameter) for parameter in parameters]
    return any(
        found is None or ANY in types.parts(found) or forms.shown(found).lower() in _BARE_GENERICS
        for found in (*declared, annotations.return_type(function))
    )


def _keyword_type(function: Scope) -> Type | None:
    keywords = function.arguments.kwarg
    return declared_on(function, keywords.arg) if keywords else None


def _with(stub: Signature, annotations: dict[str, Type]) -> Signature:
    return replace(stub, annotations=stub.annotations | annotations)


def _as_whole(
    plan: Plan, function: Scope, subject: ast.arg, given: list[Signature]
) -> list[Signature]:
    """Checkers let `F -> F` overlap, which will do if the function keeps its signature."""
    form = plan.form
    if form.is_whole:
        return given
    if not _keeps_signature(form):
        phrase = "holds a function or an option, and pyright would reject the overloads for that"
        plan.obstacle = obstacle_at(subject, function, phrase)
        return given
    whole = Variable("F", bound=ANY_FUNCTION)
    return [_with(stub, {subject.arg: whole, RETURN: whole}) for stub in given]
