"""Where a body needs `cast` to type-check under its new signature."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from paramspec_lint.analysis.code import annotations
from paramspec_lint.analysis.code.imports import is_cast
from paramspec_lint.analysis.code.names import is_call_to
from paramspec_lint.analysis.code.scopes import Scope, Use
from paramspec_lint.analysis.code.tracking import conditions_over, suits_any_object
from paramspec_lint.fix.decorating import checked_uses
from paramspec_lint.fix.decorating.decorators import Decorator, Returned
from paramspec_lint.fix.decorating.identity_decorators import is_narrowed_to_a_class
from paramspec_lint.fix.decorating.outcomes import Outcome, Seen
from paramspec_lint.fix.decorating.wrappers import Wrapper
from paramspec_lint.model import forms, standard, types
from paramspec_lint.model.forms import Form
from paramspec_lint.model.types import ANY, Local, Type, Variable
from paramspec_lint.source import tree
from paramspec_lint.source.text import last_line

_PRINTS_ITSELF = re.compile(r"[\s)]*=")
_IGNORE = re.compile(r"#\s*type:\s*ignore")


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


def outermost_statement(node: ast.expr, scope: Scope) -> ast.stmt:
    """Return the statement that holds an expression, which for a lambda's body lies outside it."""
    inner: ast.AST = node
    while isinstance(scope.node, ast.Lambda):
        inner, scope = scope.node, scope.outer
    statement = scope.statement_of(inner)
    assert statement is not None
    return statement


def _is_silenced(node: ast.expr, scope: Scope) -> bool:
    """Return True if an ignore comment covers the error, and a cast would leave it unused."""
    statement, lines = outermost_statement(node, scope), [node.lineno]
    if not hasattr(statement, "body"):
        lines += [statement.lineno, last_line(statement)]
    return any(_IGNORE.search(scope.module.source.line(line)) for line in lines)


def to_write(planned: Iterable[Cast]) -> list[Cast]:
    """Return the first cast for each expression that can take one and needs it."""
    found: dict[ast.expr, Cast] = {}
    for cast in planned:
        is_silenced = cast.is_for_mypy and _is_silenced(cast.node, cast.scope)
        if can_be_cast(cast.node, cast.scope) and not is_silenced:
            found.setdefault(cast.node, cast)
    return list(found.values())


def count_new(planned: Iterable[Cast]) -> int:
    """A cast of the author's only gets another type."""
    new = (cast for cast in planned if not is_cast(cast.node, cast.scope))
    return sum(1 + bool(cast.by_way_of) for cast in new)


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
    factory: Scope,
    returned: Iterable[Returned],
    form: Form,
    checkers: frozenset[str],
    is_unfit: bool,
) -> Iterator[Cast]:
    """With `is_unfit`, the decorators inside it keep annotations that do not fit the form."""
    unfit = {Seen.OTHER, Seen.CALLABLE} if form.is_whole else {Seen.OTHER}
    if is_unfit:
        unfit = set(Seen)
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
            return form.takes == form.gives or all(o.effect.transparent for o in value.outcomes)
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
    for wrapper in decorator.wrappers:
        if above := _loosening_decorator(wrapper.scope):
            yield Cast(above, wrapper.scope.outer, types.ANY_FUNCTION)
        else:
            yield from _to_any(_attributes_of_wrapper(wrapper.scope))
    if form is None:
        return
    uses = decorator.uses
    if decorator.effect.takes_anything:
        uses = [use for use in uses if not is_narrowed_to_a_class(use, decorator)]
    declared = decorator.declared.takes
    for cast in for_function(uses, decorator.wrappers, form):
        # The author's spelling keeps an alias in use.
        yield replace(cast, type=declared) if declared and declared == cast.type else cast
    for wrapper in decorator.wrappers:
        yield from for_results(wrapper, form)
    if isinstance(form.takes, Variable) and not form.takes.bound:
        yield from _to_any(
            use for use in decorator.unsuited if not is_cast(use[1].parents[use[0]], use[1])
        )
    for value in decorator.assigned:
        allowed = {Seen.FUNCTION} if form.is_whole else {Seen.FUNCTION, Seen.CALLABLE}
        if not all(o.seen in allowed and o.effect.transparent for o in value.outcomes):
            yield Cast(value.node, scope, form.takes)


def _attributes_of_wrapper(wrapper: Scope) -> list[Use]:
    uses = wrapper.outer.uses(wrapper.name)
    found = _attribute_holders(uses, standard.WRAPPED_ATTRIBUTES)
    return [use for use in found if can_be_cast(*use)]


def _loosening_decorator(wrapper: Scope) -> ast.expr | None:
    """Return the `@` line whose one cast makes a wrapper `Any`, if that saves several."""
    uses = _attributes_of_wrapper(wrapper)
    if len(uses) < 2 or any(_is_silenced(*use) for use in uses) or not wrapper.decorators:
        return None
    is_alone = len(wrapper.outer.bindings[wrapper.name]) == 1
    return wrapper.decorators[0] if is_alone else None


def for_loosened_wrappers(decorator: Decorator, returns: Type | None) -> Iterator[Cast]:
    """Strict checks let only a function that `returns` anything return such a wrapper."""
    if types.is_loose(returns) or returns is None:
        return
    for value in decorator.returned:
        if any(o.wrapper and _loosening_decorator(o.wrapper.scope) for o in value.outcomes):
            yield Cast(value.node, decorator.scope, returns)


def for_results(wrapper: Wrapper, form: Form) -> list[Cast]:
    """Where a wrapper relies on the result, cast each such use or else each call, if fewer."""
    result = forms.halves(form.takes)[1]
    if all(variable.declared for variable in types.variables(result)):
        return []
    if not _is_checked(wrapper, form):
        return []
    if 0 < len(wrapper.own_calls) < len(wrapper.inspected):
        return _to_any(wrapper.own_calls)
    return _to_any(wrapper.inspected)


def for_forwarder(forwarder: Wrapper, form: Form, result: Type) -> Iterator[Cast]:
    """`result` is its new return annotation, under which strict checks let it return no `Any`."""
    if form.param_spec:
        yield from _to_any(forwarder.peeks)
        yield from _to_any(_new_arguments(forwarder.scope))
    loosened = for_results(forwarder, form)
    yield from loosened
    if ANY in types.members(result) or not types.variables(result):
        return
    scope, untyped = forwarder.scope, {cast.node for cast in loosened}
    for node in scope.returned:
        if checked_uses.is_any(node, scope, forwarder.trace, untyped):
            yield Cast(node, scope, result)


def _new_arguments(function: Scope) -> Iterator[Use]:
    """Yield each value that is assigned to `args` or `kwargs`."""
    for variadic in filter(None, (function.arguments.vararg, function.arguments.kwarg)):
        yield from ((b.value, function) for b in function.bindings[variadic.arg] if b.value)


def for_attributes(uses: Iterable[Use]) -> list[Cast]:
    """Uses of a function's attributes that `Callable` lacks."""
    return _to_any(_attribute_holders(uses, standard.FUNCTION_ATTRIBUTES - {"__call__"}))


def for_function(uses: Iterable[Use], wrappers: list[Wrapper], form: Form) -> Iterator[Cast]:
    """Uses of the function that its new type would reject."""
    uses = list(uses)
    yield from for_attributes(uses)
    if form.is_whole:
        return
    is_open = not _has_param_spec(form)
    fine = {call for wrapper in wrappers if _is_checked(wrapper, form) for call in wrapper.calls}
    unclean = {call for wrapper in wrappers for call in wrapper.calls} - fine
    for use, scope in uses:
        call = scope.parents[use]
        if isinstance(call, ast.Call) and call.func is use:
            if call in unclean or not (is_open or call in fine or _passes_untyped(call, scope)):
                yield Cast(use, scope, _loosened(form, scope))
        elif not is_open and _is_bound_in_part(use, call, scope):
            assert isinstance(call, ast.Call)
            if call not in fine or not _is_given_everything(call.args[1:], call.keywords):
                yield Cast(use, scope, ANY)


def _is_checked(wrapper: Wrapper, form: Form) -> bool:
    """Return True if a checker accepts the wrapper's calls of the function without a cast."""
    is_accepted = not _has_param_spec(form) or _calls_cleanly(wrapper, form)
    return is_accepted and not asks_more(wrapper, form)


def _is_given_everything(args: list[ast.expr], keywords: list[ast.keyword]) -> bool:
    match args, keywords:
        case [ast.Starred(ast.Name())], [ast.keyword(None, ast.Name())]:
            return True
    return False


def _passes_untyped(call: ast.Call, scope: Scope) -> bool:
    """Return True for `return fn(*args, **kwargs)` in a function without annotations."""
    if not (scope.is_function and scope.arguments.vararg and scope.arguments.kwarg):
        return False
    variadics = scope.arguments.vararg, scope.arguments.kwarg
    is_untyped = not any(annotations.parameter_type(scope, variadic) for variadic in variadics)
    is_whole = _is_given_everything(call.args, call.keywords)
    is_own = is_whole and tree.names_in(call) >= {variadic.arg for variadic in variadics}
    return is_untyped and is_own and suits_any_object(call, scope)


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
