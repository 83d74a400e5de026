"""A decorator that works with and without parentheses: `def cached(fn=None, *, size=8)`."""

import ast
from dataclasses import dataclass, replace

from paramspec_lint.analysis.code import annotations, calls, usage
from paramspec_lint.analysis.code.exits import flow_of
from paramspec_lint.analysis.code.imports import without_cast
from paramspec_lint.analysis.code.names import (
    is_call_to,
)
from paramspec_lint.analysis.code.narrowing import Trait
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import (
    only_value,
    reaching,
)
from paramspec_lint.analysis.decorating.bare_use import (
    is_first,
    takes_classes_as_options,
    value_when_bare,
)
from paramspec_lint.analysis.decorating.decorators import (
    Decorator,
    Returned,
    analyse_decorator,
    missing_return,
    returned_values,
)
from paramspec_lint.analysis.decorating.direct import (
    direct_decorator,
    may_return_a_function,
    open_parameters,
)
from paramspec_lint.analysis.decorating.evidence import Evidence, evidence_for, is_handed_out
from paramspec_lint.analysis.decorating.outcomes import Outcome
from paramspec_lint.analysis.decorating.returned_decorators import (
    ReturnedDecorators,
    joined,
    most_declared,
)
from paramspec_lint.analysis.decorating.site import Sites
from paramspec_lint.analysis.forwarding.wrappers import Wrapper
from paramspec_lint.index import shapes
from paramspec_lint.kinds.kind import Kind, decorator_type
from paramspec_lint.model import forms, types
from paramspec_lint.model.effects import Obstacle
from paramspec_lint.model.forms import Declared, Form
from paramspec_lint.model.types import ANY, ANY_FUNCTION, NONE, OBJECT, Type, Variable
from paramspec_lint.planning import coroutines
from paramspec_lint.planning.decorators import plan_body, plan_decorator, plan_wrappers
from paramspec_lint.planning.overlaps import kept_apart
from paramspec_lint.planning.overloads import plan_passed_defaults, ways_to_call
from paramspec_lint.planning.plan import Plan
from paramspec_lint.planning.signature import RETURN, Signature, declared_on
from paramspec_lint.source import tree

_ABSENT = {Trait.NONE, Trait.FALSY, Trait.NOT_CALLABLE}


@dataclass(frozen=True, kw_only=True)
class OptionalParentheses(Kind):
    rank = 20
    inner: tuple[Decorator, ...]
    direct: Decorator
    """What it does itself when it is given the function."""
    option: Type
    """What else it takes in the function's place."""
    returns_none: bool
    """Given the function, it only keeps it, as in `register(topic, fn=None)`."""

    @classmethod
    def detect(cls, scope: Scope, sites: Sites) -> Kind | None:
        if not (scope.is_function and scope.mentions("if") and may_return_a_function(scope)):
            return None
        tested = {name for test in scope.conditions for name in tree.names_in(test)}
        subjects = [p for p in open_parameters(scope) if p.arg in tested]
        subjects += filter(None, [scope.arguments.vararg])
        found = [site for subject in subjects if (site := _site(scope, subject, sites))]
        return max(found, key=lambda site: not site.effect.obstacle, default=None)

    @property
    def is_settled(self) -> bool:
        return self.is_certain

    @property
    def claims(self) -> set[Scope]:
        deferring = filter(is_handed_out, self.scope.definitions)
        return self.direct.claims.union(deferring, *(decorator.claims for decorator in self.inner))

    @property
    def wrappers(self) -> list[Wrapper]:
        return [wrapper for found in (*self.inner, self.direct) for wrapper in found.wrappers]

    @property
    def takes_function_in(self) -> tuple[ast.arg, ...]:
        return () if self.returns_none else (self.direct.subject,)

    @property
    def may_get_function_in(self) -> tuple[ast.arg, ...]:
        return (self.direct.subject,)

    @property
    def makes_decorator(self) -> bool:
        return True

    def plan(self, plan: Plan) -> None:
        scope, form, subject = self.scope, plan.form, self.direct.subject
        for decorator in self.inner:
            plan_decorator(plan, decorator)
        plan.overloads[scope] = self._overloads(plan)
        plan_passed_defaults(plan, scope, (subject,))
        # A wrapper that is made before the test for None could not call an optional function.
        is_narrowed = self.option == NONE and all(
            Trait.NOT_NONE in flow_of(scope).traits(wrapper.scope.node, subject.arg)
            for wrapper in self.direct.wrappers
        )
        is_narrowed &= not self.returns_none
        wanted: dict[str, Type] = {}
        # pyright warns of a variable that stands only once in a signature.
        alone = {
            v: v.bound or OBJECT
            for v in types.variables(form.takes)
            if v == form.takes and not v.declared
        }
        if is_narrowed:
            takes = types.substitute(form.takes, alone)
            wanted[subject.arg] = takes if takes == OBJECT else types.union([takes, NONE])
        elif not declared_on(scope, subject.arg):
            wanted[subject.arg] = ANY
        if not declared_on(scope, RETURN):
            # An item of `*args` or an unknown option is `Any`, and so is what is made of it.
            is_any = subject is scope.arguments.vararg or self.returns_none
            is_any |= self.effect.takes_anything or (self.option == ANY and form.is_whole)
            wanted[RETURN] = ANY if is_any else ANY_FUNCTION
        plan.annotate(scope, wanted)
        plan_wrappers(plan, self.direct, form if is_narrowed else None)
        plan_body(plan, self.direct, form if is_narrowed else None)
        plan.casts = [
            replace(cast, type=types.substitute(cast.type, alone)) if cast.scope is scope else cast
            for cast in plan.casts
        ]

    def _overloads(self, plan: Plan) -> list[Signature]:
        scope, subject, form = self.scope, self.direct.subject, plan.form
        offered = coroutines.forms_to_offer(plan, scope)
        given = []
        for taken in [Form(ANY_FUNCTION, NONE)] if self.returns_none else offered:
            *stubs, without = ways_to_call(scope, (subject,), self.option, taken, form)
            given += stubs
        without.annotations[RETURN] = coroutines.made_decorator(plan, scope)
        if self.effect.takes_anything:
            return [without, *given]
        return kept_apart(plan, scope, subject, given, without)

    def suggestion(self, form: Form, gives: str) -> str:
        name = self.direct.subject.arg
        shown = {name: f"{name}: {forms.shown(form.takes)}"}
        first = self.signature_with(shown, "None" if self.returns_none else gives)
        return f"@overload {first}, and another -> {decorator_type(form, gives)}"


def _deferred(function: Scope, subject: ast.arg) -> list[ast.expr]:
    """The values that it returns when it is not given the function."""
    values = returned_values(function)
    if subject is not function.arguments.vararg:
        return [v for v in values if flow_of(function).traits(v, subject.arg) & _ABSENT]
    bare = value_when_bare(function)
    if bare and is_first(bare, function):
        return [value for value in values if value is not bare]
    if not (isinstance(bare, ast.Call) and len(bare.args) == 1 and not bare.keywords):
        return []
    is_given = is_first(bare.args[0], function) or ast.unparse(bare.args[0]) == f"*{subject.arg}"
    return [value for value in values if value is not bare] if is_given else []


def _only_keeps_it(function: Scope, subject: ast.arg) -> bool:
    """Whether it ends without a value when, and only when, it is given the function."""
    flow = flow_of(function)
    ends = [flow.traits(node, subject.arg) for node in flow.returns if not node.value]
    ends += [found.traits for found in flow.end.variables.get(subject.arg, ())] if flow.end else []
    return bool(ends) and all(Trait.NOT_NONE in traits for traits in ends)


def _site(function: Scope, subject: ast.arg, sites: Sites) -> OptionalParentheses | None:
    deferred = _deferred(function, subject)
    given = [value for value in returned_values(function) if value not in deferred]
    returns_none = not given and _only_keeps_it(function, subject)
    if not (deferred and (given or returns_none)):
        return None
    made = ReturnedDecorators(function, sites)
    for value in deferred:
        if not _calls_itself_later(value, function, subject):
            made.add(value)
    if (made.values or returns_none) and not any(outcome.related for outcome in made.outcomes):
        return None
    direct = analyse_decorator(function, subject, given, sites)
    if _chooses_a_decorator(direct, sites):
        return None
    own = _own_values(direct, made)
    is_for_functions = evidence_for(function, subject, sites) >= Evidence.FUNCTION
    is_for_functions |= bool(usage.applied_to_functions(function, calls=2))
    if own and not any(outcome.related for outcome in direct.outcomes):
        if not (made.is_certain and evidence_for(function, subject, sites)):
            return None
    if returns_none and not _is_passed_back(made, subject):
        return None
    effect = joined(function, made.outcomes + ([Outcome(direct.effect)] if own else []))
    takes, others = _declared_kinds(function, subject)
    merged, clash = most_declared(
        function, [*(d.declared for d in made.decorators), Declared(takes)]
    )
    closed = _closed_result(function)
    ends = None if returns_none else missing_return(function)
    option = _option(function, subject, deferred, others)
    is_for_functions |= _is_surely_for_functions(made, direct)
    # An unbound variable would take the options too, unless None is the only one.
    takes_anything = effect.takes_anything and option == NONE and not is_for_functions
    obstacle = effect.obstacle or ends or clash
    return OptionalParentheses(
        scope=function,
        effect=replace(effect, obstacle=obstacle, takes_anything=takes_anything),
        seen=Declared(takes, closed),
        declared=replace(merged, gives=closed) if closed else merged,
        edit_obstacle=_unfit_for_overloads(function, subject),
        is_certain=is_for_functions or takes_anything,
        inner=tuple(made.decorators),
        direct=replace(direct, returned=tuple(own)),
        option=option,
        returns_none=returns_none,
    )


def _chooses_a_decorator(direct: Decorator, sites: Sites) -> bool:
    """Whether it is a factory, and what looks like the function is one of its options."""
    if evidence_for(direct.scope, direct.subject, sites) is Evidence.DECORATOR:
        return False
    fixed = (wrapper.scope for wrapper in direct.wrappers if not wrapper.roles.args)
    return any(direct_decorator(scope, sites) for scope in fixed)


def _is_surely_for_functions(made: ReturnedDecorators, direct: Decorator) -> bool:
    inner = [d for d in made.decorators if d.is_certain and not d.effect.takes_anything]
    return bool(inner or direct.wrappers) or (made.is_certain and not made.decorators)


def _is_passed_back(made: ReturnedDecorators, subject: ast.arg) -> bool:
    """Whether each decorator calls the function around it, with what it is given as `subject`."""

    def passes(call: ast.Call, decorator: Decorator) -> bool:
        callee = calls.function_behind(call.func, decorator.scope)
        given = (a for a in calls.given_arguments(call) if tree.is_name(a, decorator.subject.arg))
        return bool(callee) and any(
            callee and calls.parameter_for(a, call, callee) is subject for a in given
        )

    return bool(made.decorators) and all(
        any(passes(call, decorator) for call in decorator.scope.nodes(ast.Call))
        for decorator in made.decorators
    )


def _own_values(direct: Decorator, made: ReturnedDecorators) -> list[Returned]:
    """`return inner(fn)` does what `inner` does, which is known better from the inside."""
    inner = {decorator.scope.name for decorator in made.decorators}
    for call in (found.node for found in made.values if isinstance(found.node, ast.Call)):
        inner |= {ast.unparse(call), f"{ast.unparse(call.func)}()"}
    inner |= {found.node.id for found in made.values if isinstance(found.node, ast.Name)}
    return [v for v in direct.returned if not _applies(v.node, inner, direct.subject, direct.scope)]


def _declared_kinds(function: Scope, subject: ast.arg) -> tuple[Type | None, list[Type]]:
    """The type that the author gives the function, and what else they allow in its place."""
    declared = annotations.parameter_type(function, subject)
    kinds = types.members(declared) if declared and not types.is_loose(declared) else ()
    callables = [k for k in kinds if isinstance(k, Variable) or types.arguments_of(k, "Callable")]
    takes = callables[0] if len(callables) == 1 else declared and ANY
    return takes, [kind for kind in kinds if kind not in callables]


def _closed_result(function: Scope) -> Type | None:
    """A return annotation that no overload of ours could fit."""
    returns = annotations.return_type(function)
    members = types.members(returns) if returns else ()
    is_open = all(
        types.is_loose(m) or m == NONE or types.variables(m) or types.arguments_of(m, "Callable")
        for m in members
    )
    is_precise = any(forms.keeps_parameters(forms.made_by(m).takes) for m in members)
    is_precise &= not types.variables(*members)
    return None if is_open and not is_precise else returns


def _applies(node: ast.expr, names: set[str], subject: ast.arg, function: Scope) -> bool:
    """Whether the function is given to one of these decorators, or to `itself(...)`."""
    if not (isinstance(node, ast.Call) and len(node.args) == 1 and not node.keywords):
        return False
    argument = node.args[0]
    found = (
        [r.binding for r in reaching(argument, function)] if isinstance(argument, ast.Name) else []
    )
    is_subject = subject is function.arguments.vararg or (
        bool(found) and all(b.node is subject or tree.is_name(b.value, subject.arg) for b in found)
    )
    if isinstance(node.func, ast.Call):
        is_itself = not node.func.args and _is_itself(node.func.func, function)
        return is_subject and (is_itself or ast.unparse(node.func) in names)
    return is_subject and isinstance(node.func, ast.Name) and node.func.id in names


def _calls_itself_later(node: ast.expr, function: Scope, subject: ast.arg) -> bool:
    """`partial(itself, ...)`, or a lambda or `def` that only calls it with the function."""
    node = without_cast(only_value(node, function)[0], function)
    own = [p for p in tree.positional(function.arguments) if p is not function.receiver]
    own += filter(None, [function.arguments.vararg])
    if isinstance(node, ast.Call) and is_call_to(node, function, "functools.partial") and node.args:
        is_next = own[len(node.args) - 1 : len(node.args)] == [subject]
        return is_next and _is_itself(node.args[0], function)
    later: ast.AST = node
    if isinstance(node, ast.Name) and len(found := reaching(node, function)) == 1:
        later = found[0].binding.node
    if not isinstance(later, ast.Lambda | ast.FunctionDef) or subject not in own:
        return False
    inner = function.child(later)
    call = inner.body[-1].value if isinstance(inner.body[-1], ast.Return) else None
    parameters = tree.all_parameters(inner.arguments)
    if not (isinstance(call, ast.Call) and len(parameters) == len(inner.body) == 1):
        return False
    passed = [
        *call.args[own.index(subject) :][:1],
        *(k.value for k in call.keywords if k.arg == subject.arg),
    ]
    return _is_itself(call.func, function) and any(
        tree.is_name(a, parameters[0].arg) for a in passed
    )


def _is_itself(node: ast.expr, function: Scope) -> bool:
    if function.outer.is_class and isinstance(node, ast.Attribute):
        holders = (function.outer.name, function.receiver and function.receiver.arg)
        return node.attr == function.name and tree.last_name(node.value) in holders
    return tree.is_name(node, function.name)


def _option(
    function: Scope, subject: ast.arg, deferred: list[ast.expr], others: list[Type]
) -> Type:
    if subject is function.arguments.vararg:
        return ANY
    default = tree.default_of(function.arguments, subject)
    traits = [flow_of(function).traits(value, subject.arg) for value in deferred]
    is_rebound = len(function.all_bindings_of(subject.arg)) > 1
    if set(others) - {NONE}:
        return types.union([*others, *([NONE] if tree.is_none(default) else [])])
    if not is_rebound and (default is None or tree.is_none(default)):
        if all(found & {Trait.NONE, Trait.FALSY} for found in traits):
            return NONE
        if all(found & {Trait.NONE, Trait.STRING} for found in traits):
            return types.union([types.Standard("str"), *([NONE] if default else [])])
    return ANY


def _unfit_for_overloads(function: Scope, subject: ast.arg) -> Obstacle | None:
    arguments = function.arguments
    positional = tree.positional(arguments)
    for earlier in positional[: positional.index(subject)] if subject in positional else ():
        if tree.default_of(arguments, earlier) and (
            arguments.vararg or subject in arguments.posonlyargs
        ):
            return obstacle_at(earlier, function, "has a default and comes before the function")
    if subject is arguments.vararg and positional != [*filter(None, [function.receiver])]:
        return obstacle_at(positional[-1], function, "comes before the function")
    if subject is arguments.vararg and takes_classes_as_options(function):
        return obstacle_at(
            subject, function, "may hold a class, which no type tells from a function"
        )
    takes, others = _declared_kinds(function, subject)
    if (
        others
        and takes == ANY
        and len(others) == len(types.members(declared_on(function, subject.arg) or ANY))
    ):
        return obstacle_at(subject, function, "is declared to be no function")
    applied = usage.applications_of(function)
    if all(a.is_class for a in applied) and (applied or shapes.sounds_like_a_class(subject.arg)):
        return obstacle_at(subject, function, "is a class")
    return None
