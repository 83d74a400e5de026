"""Where a body needs `cast` to type-check under its new signature."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from paramspec_lint.analysis.code import annotations
from paramspec_lint.analysis.code.imports import is_cast
from paramspec_lint.analysis.code.names import is_call_to
from paramspec_lint.analysis.code.scopes import Scope, Use
from paramspec_lint.analysis.code.tracking import conditions_over
from paramspec_lint.analysis.decorating.decorators import Decorator, Returned
from paramspec_lint.analysis.decorating.demands import is_narrowed_to_a_class
from paramspec_lint.analysis.decorating.outcomes import Outcome, Seen
from paramspec_lint.analysis.decorating.wrappers import Wrapper
from paramspec_lint.model import forms, standard, types
from paramspec_lint.model.forms import Form
from paramspec_lint.model.types import ANY, Local, Type, Variable

_PRINTS_ITSELF = re.compile(r"[\s)]*=")


@dataclass(frozen=True)
class Cast:
    node: ast.expr
    scope: Scope
    type: Type
    is_for_mypy: bool = True
    """False if the error is not one that a `type: ignore[code]` on its line could be there for."""
    by_way_of: Type | None = None
    """The type of an inner cast."""


def can_be_cast(node: ast.expr, scope: Scope) -> bool:
    """In an f-string, `{x=}` prints its source, and positions can be off before 3.12."""
    source = scope.module.source
    fields = [holder for holder in scope.ancestors(node) if isinstance(holder, ast.FormattedValue)]
    if fields and source.segment(node) != ast.unparse(node):
        return False
    return not any(_PRINTS_ITSELF.match(source.text, source.end(field.value)) for field in fields)


def _to_any(uses: Iterable[Use]) -> list[Cast]:
    return [Cast(node, scope, ANY) for node, scope in uses]


def passes_as_declared(wrapper: Wrapper, form: Form) -> bool:
    """Whether the wrapper's named parameters are those that the form sets before the ParamSpec."""
    found = wrapper.effect.parameters
    leading, _ = types.split_parameters(forms.halves(form.takes)[0])
    if found.obstacle:
        return False
    if found.unchanged:
        return len(leading) == len(wrapper.named) == found.receiver
    return len(leading) == len(found.takes)


def asks_more(wrapper: Wrapper, form: Form) -> bool:
    """One of several wrappers may await or rely on what the form only calls `R`."""
    result, needs = forms.halves(form.takes)[1], wrapper.effect.result.takes
    if not isinstance(result, Variable):
        return False
    # An annotated body is checked under its author's variable already.
    was_checked = result.declared and wrapper.scope.return_annotation is not None
    return (needs == ANY and not was_checked) or types.carried(needs) is not None


def _has_param_spec(form: Form) -> bool:
    return isinstance(types.split_parameters(forms.halves(form.takes)[0])[1], Variable)


def gathered(values: list[Returned], scope: Scope, target: Type) -> Iterator[Cast]:
    """One cast for a conditional expression whose branches all need it."""
    nodes = [value.node for value in values]
    for node in list(nodes):
        holder = scope.parents[node]
        if isinstance(holder, ast.IfExp) and {holder.body, holder.orelse} <= set(nodes):
            nodes = [
                holder,
                *(other for other in nodes if other not in (holder.body, holder.orelse)),
            ]
    return (Cast(node, scope, target) for node in nodes)


def for_factory(
    factory: Scope, returned: Iterable[Returned], form: Form, checkers: frozenset[str]
) -> Iterator[Cast]:
    unfit = {Seen.OTHER, Seen.CALLABLE} if form.is_whole else {Seen.OTHER}
    needy = [made for made in returned if any(o.seen in unfit for o in made.outcomes)]
    # To ty, variables that stand only in the factory's result do not exist in its body.
    target = types.ANY_FUNCTION if "ty" in checkers else types.decorator(form.takes, form.gives)
    return gathered(needy, factory, target)


def for_returns(decorator: Decorator, form: Form, typed: set[Scope]) -> Iterator[Cast]:
    def fits(value: Returned) -> bool:
        if isinstance(form.gives, Local):
            if decorator.effect.instance:
                return True
            wanted = decorator.effect.attributes
            return all(
                o.seen is Seen.CALLABLE and o.effect.attributes == wanted for o in value.outcomes
            )
        if isinstance(value.node, ast.Name) and value.node.id in decorator.holders:
            if form.is_whole:
                return not is_narrowed_to_a_class((value.node, decorator.scope), decorator)
            return all(outcome.effect.transparent for outcome in value.outcomes)
        return all(_fits(outcome, form, typed) for outcome in value.outcomes)

    needy = [h for h in decorator.returned if not fits(h)]
    return gathered(needy, decorator.scope, form.gives)


def _fits(outcome: Outcome, form: Form, typed: set[Scope]) -> bool:
    if form.is_whole:
        return outcome.seen is Seen.FUNCTION
    wrapper = outcome.wrapper
    if wrapper is None or not _has_param_spec(form):
        return outcome.seen is not Seen.OTHER
    if wrapper.named and wrapper.scope in typed:
        return not wrapper.scope.arguments.args and outcome.effect == wrapper.effect
    return takes_anything(wrapper) and outcome.seen is not Seen.OTHER


def takes_anything(wrapper: Wrapper) -> bool:
    arguments = wrapper.scope.arguments
    variadics = (arguments.vararg, arguments.kwarg)
    declared = [v and (annotations.parameter_type(wrapper.scope, v) or ANY) for v in variadics]
    return all(term and (types.is_loose(term) or types.variables(term)) for term in declared)


def for_body(decorator: Decorator, form: Form | None) -> Iterator[Cast]:
    """Without a form, the function itself stays untyped and only the wrappers need casts."""
    scope = decorator.scope
    for name in dict.fromkeys(wrapper.scope.name for wrapper in decorator.wrappers):
        yield from _to_any(_attribute_holders(scope.uses(name), standard.WRAPPED_ATTRIBUTES))
    if form is None:
        return
    uses = [use for name in sorted(decorator.holders) for use in scope.uses(name)]
    if decorator.effect.takes_anything:
        uses = [use for use in uses if not is_narrowed_to_a_class(use, decorator)]
    yield from _for_function(uses, decorator.wrappers, form)
    if isinstance(form.takes, Variable) and not form.takes.bound:
        yield from _to_any(
            use for use in decorator.unsuited if not is_cast(use[1].parents[use[0]], use[1])
        )
    for value in decorator.assigned:
        allowed = {Seen.FUNCTION} if form.is_whole else {Seen.FUNCTION, Seen.CALLABLE}
        if not all(o.seen in allowed and o.effect.transparent for o in value.outcomes):
            yield Cast(value.node, scope, form.takes)


def for_forwarder(uses: Iterable[Use], forwarder: Wrapper, form: Form) -> Iterator[Cast]:
    """`uses` are those of the function that it calls."""
    yield from _for_function(uses, [forwarder], form)
    if form.param_spec:
        yield from _to_any(forwarder.peeks)


def for_attributes(uses: Iterable[Use]) -> list[Cast]:
    """Uses of a function's attributes that `Callable` lacks."""
    return _to_any(_attribute_holders(uses, standard.FUNCTION_ATTRIBUTES))


def _for_function(uses: Iterable[Use], wrappers: list[Wrapper], form: Form) -> Iterator[Cast]:
    """Uses of the function, and of its result, that their new types would reject."""
    uses = list(uses)
    yield from for_attributes(uses)
    if form.is_whole:
        return
    is_open = not _has_param_spec(form)
    clean = [w for w in wrappers if (is_open or _calls_cleanly(w, form)) and not asks_more(w, form)]
    fine = {call for wrapper in clean for call in wrapper.calls}
    unclean = {call for wrapper in wrappers for call in wrapper.calls} - fine
    for use, scope in uses:
        call = scope.parents[use]
        if isinstance(call, ast.Call) and call.func is use:
            if call in unclean or not (is_open or call in fine):
                yield Cast(use, scope, _loosened(form, scope))
        elif not (is_open or call in fine) and _is_bound_in_part(use, call, scope):
            yield Cast(use, scope, ANY)
    if any(not variable.declared for variable in types.variables(forms.halves(form.takes)[1])):
        yield from _to_any(use for wrapper in clean for use in wrapper.inspected)


def _is_bound_in_part(use: ast.expr, call: ast.AST, scope: Scope) -> bool:
    """mypy checks `partial(fn, 1)` as it would a call."""
    if not (isinstance(call, ast.Call) and is_call_to(call, scope, "functools.partial")):
        return False
    return call.args[:1] == [use] and len(call.args) + len(call.keywords) > 1


def _loosened(form: Form, caller: Scope) -> Type:
    """`Any` is shortest, but strict checks do not let a function with a real result return it."""
    result, declared = forms.halves(form.takes)[1], annotations.return_type(caller)
    carried = types.carried(result)
    is_kept = not types.is_loose(declared) and declared in (result, carried and carried.value)
    return types.function(types.ELLIPSIS, result) if is_kept else ANY


def _calls_cleanly(wrapper: Wrapper, form: Form) -> bool:
    is_plain = wrapper.effect.parameters.unchanged and not wrapper.named
    return takes_anything(wrapper) and (is_plain or passes_as_declared(wrapper, form))


def _attribute_holders(uses: Iterable[Use], granted: Iterable[str]) -> Iterator[Use]:
    for use, scope in uses:
        holder = scope.parents[use]
        if not isinstance(holder, ast.Attribute):
            continue
        guards = _guards(use, scope)
        is_checked = any(holder.attr in ast.unparse(guard) for guard in guards)
        if holder.attr == "__doc__":
            # It may be None, unless a condition has looked.
            as_text = ast.Attribute | ast.BinOp | ast.AugAssign | ast.Subscript
            if isinstance(scope.parents[holder], as_text) and not is_checked:
                yield use, scope
        elif holder.attr not in granted and not follows_hasattr(holder, scope):
            yield use, scope


def _guards(node: ast.expr, scope: Scope) -> list[ast.expr]:
    chains = (holder for holder in scope.ancestors(node) if isinstance(holder, ast.BoolOp))
    return [*conditions_over(node, scope), *chains]


def follows_hasattr(attribute: ast.Attribute, scope: Scope) -> bool:
    asked = f"hasattr({ast.unparse(attribute.value)}, {attribute.attr!r})"
    texts = map(ast.unparse, _guards(attribute, scope))
    return isinstance(attribute.ctx, ast.Load) and any(
        asked in t and f"not {asked}" not in t for t in texts
    )
