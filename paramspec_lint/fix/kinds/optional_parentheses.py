"""A decorator that works with and without parentheses: `def cached(fn=None, *, size=8)`."""

import ast
from dataclasses import dataclass, replace

from paramspec_lint.analysis.code import annotations, usage
from paramspec_lint.analysis.code.names import external_name
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.tracking import only_value
from paramspec_lint.analysis.experiments import runs
from paramspec_lint.analysis.experiments.runs import Run
from paramspec_lint.analysis.interpreter import values
from paramspec_lint.analysis.interpreter.values import PLAIN_FUNCTION
from paramspec_lint.fix.decorating import delegates
from paramspec_lint.fix.decorating.decorators import Decorator, Returned, analyse_decorator
from paramspec_lint.fix.decorating.evidence import (
    Evidence,
    evidence_for,
    is_handed_out,
    open_parameters,
)
from paramspec_lint.fix.decorating.outcomes import Outcome
from paramspec_lint.fix.decorating.plain_decorators import direct_decorator, may_return_a_function
from paramspec_lint.fix.decorating.returned_decorators import (
    ReturnedDecorators,
    applied,
    joined,
    most_declared,
)
from paramspec_lint.fix.decorating.site import Sites
from paramspec_lint.fix.decorating.wrappers import Wrapper
from paramspec_lint.fix.kinds.kind import Kind, decorator_type
from paramspec_lint.fix.planning import coroutines
from paramspec_lint.fix.planning.decorators import plan_body, plan_inner_decorator, plan_wrappers
from paramspec_lint.fix.planning.overlaps import for_a_class, kept_apart
from paramspec_lint.fix.planning.overloads import plan_passed_defaults, ways_to_call
from paramspec_lint.fix.planning.plan import Plan
from paramspec_lint.fix.planning.signature import RETURN, Signature, declared_on
from paramspec_lint.index import shapes
from paramspec_lint.model import forms, types
from paramspec_lint.model.effects import Effect, Obstacle
from paramspec_lint.model.forms import Declared, Form
from paramspec_lint.model.types import ANY, ANY_FUNCTION, NONE, OBJECT, Type, Variable
from paramspec_lint.source import tree

_STR = types.Standard("str")
_ONLY_FUNCTIONS = ("inspect.isfunction", "inspect.isroutine", "types.FunctionType")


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
        tests = (
            only_value(name, scope)[0]
            for test in scope.conditions
            for name in ast.walk(test)
            if isinstance(name, ast.Name)
        )
        tested = {name for test in tests for name in tree.names_in(test)}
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
    def makes_decorator(self) -> bool:
        return True

    def plan(self, plan: Plan) -> None:
        scope, form, subject = self.scope, plan.form, self.direct.subject
        for decorator in self.inner:
            plan_inner_decorator(plan, decorator)
        plan.overloads[scope] = self._overloads(plan)
        plan_passed_defaults(plan, scope, (subject,))
        # A wrapper that is made before the test for None could not call an optional function.
        is_narrowed = self.option == NONE and not any(
            wrapper.scope.node in runs.run(scope, {subject: values.NONE}).reached
            for wrapper in self.direct.wrappers
        )
        is_narrowed &= not (self.returns_none or plan.is_loose)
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
            is_any = subject is scope.arguments.vararg or self.returns_none or plan.is_loose
            is_handed_on = any(isinstance(value.node, ast.Call) for value in self.direct.returned)
            is_any |= not is_narrowed and (form.is_whole or is_handed_on)
            is_any |= self.effect.takes_anything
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
        stubs = kept_apart(plan, scope, subject, given, without)
        if subject is scope.arguments.vararg and _takes_classes_as_options(scope, subject):
            return [for_a_class(plan, scope, subject, without), *stubs]
        return stubs

    def suggestion(self, form: Form, gives: str) -> str:
        name = self.direct.subject.arg
        shown = {name: f"{name}: {forms.shown(form.takes)}"}
        first = self.signature_with(shown, "None" if self.returns_none else gives)
        return f"@overload {first}, and another -> {decorator_type(form, gives)}"


def _is_likely(function: Scope, subject: ast.arg, sites: Sites) -> bool:
    """Each parameter that is tried costs a run."""
    if usage.applications_of(function) or evidence_for(function, subject, sites):
        return True
    is_placed = subject in (*open_parameters(function)[:1], function.arguments.vararg)
    may_defer = function.has_closures or function.mentions("partial")
    return may_defer and (is_placed or shapes.sounds_like_a_function(subject.arg))


def _runs_without_it(function: Scope, subject: ast.arg) -> dict[Type, Run]:
    """A run for each thing that may stand in the function's place, by its type."""
    default = tree.default_of(function.arguments, subject)
    found: dict[Type, Run] = {}
    if subject is function.arguments.vararg or (default and not tree.is_none(default)):
        found[OBJECT] = runs.run(function, {subject: None})
    else:
        found[NONE] = runs.run(function, {subject: values.NONE})
    found[_STR] = runs.run(function, {subject: values.constant("name")})
    found[ANY] = runs.run(function, {subject: values.of(values.Setting())})
    return found


def _site(function: Scope, subject: ast.arg, sites: Sites) -> OptionalParentheses | None:
    if not any(delegates.may_give_a_decorator(node, function) for node in function.returned):
        return None
    if not _is_likely(function, subject, sites):
        return None
    bare = runs.run(function, {subject: PLAIN_FUNCTION})
    returns_none = not bare.returned and bare.missing_return is not None
    if not (bare.returned or returns_none) or len(bare.returned) == len(function.returned):
        return None
    if not (returns_none or bare.may_return_the_function() or usage.applications_of(function)):
        return None
    without = _runs_without_it(function, subject)
    deferred = {
        node: run
        for run in reversed(without.values())
        for node in run.returned
        if node not in bare.returned
    }
    made, again = ReturnedDecorators(function, sites), []
    for node in (node for node in function.returned if node in deferred):
        if outcomes := _by_calling_itself(deferred[node], node, sites):
            again += outcomes
        else:
            made.add(deferred[node], node)
    only_calls_itself = not (made.values or returns_none)
    if not (deferred and (only_calls_itself or any(o.related for o in made.outcomes))):
        return None
    direct = analyse_decorator(bare, subject, [*bare.returned], sites)
    if _chooses_a_decorator(direct, sites):
        return None
    own = _own_values(direct, made)
    is_for_functions = evidence_for(function, subject, sites) >= Evidence.FUNCTION
    is_for_functions |= bool(usage.applied_to_functions(function, calls=2))
    if own and not any(outcome.related for outcome in direct.outcomes):
        if not (made.is_certain and evidence_for(function, subject, sites)):
            return None
    calls_back = all(d.scope.mentions(f"{function.name}(") for d in made.decorators or [direct])
    if returns_none and not calls_back:
        return None
    outcomes = made.outcomes + ([Outcome(direct.effect)] if own else [])
    if not outcomes:
        return None
    effect = joined(function, outcomes)
    effect = joined(
        function, [Outcome(effect), *(o for o in again if not _agrees(o.effect, effect))]
    )
    takes, others = _declared_kinds(function, subject)
    merged, clash = most_declared(
        function, [*(d.declared for d in made.decorators), Declared(takes)]
    )
    closed = _closed_result(function)
    kinds = [kind for kind, run in without.items() if deferred.keys() & run.returned.keys()]
    ends = next(filter(None, (without[kind].missing_return for kind in kinds)), None)
    ends = ends if returns_none else ends or bare.missing_return
    option = _option(function, subject, kinds, others)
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
    fixed = (wrapper.scope for wrapper in direct.wrappers if not wrapper.scope.arguments.vararg)
    return any(direct_decorator(scope, sites) for scope in fixed)


def _is_surely_for_functions(made: ReturnedDecorators, direct: Decorator) -> bool:
    inner = [d for d in made.decorators if d.is_certain and not d.effect.takes_anything]
    return bool(inner or direct.wrappers) or (made.is_certain and not made.decorators)


def _by_calling_itself(run: Run, node: ast.expr, sites: Sites) -> list[Outcome]:
    """For `partial(itself, ...)`, or a lambda or `def` that only calls it with the function."""
    function, found = run.function, []
    for atom in run.value_at(node).atoms:
        if isinstance(atom, values.Partial):
            callee = run.guard(lambda: run.machine.force(atom.callee))  # noqa: B023
            is_itself = callee is not None and function in _functions_in(callee)
        else:
            is_itself = isinstance(atom, values.Closure) and _only_calls(atom.scope, function)
        outcomes = applied(run, atom, node, sites) if is_itself else []
        if not (outcomes and all(outcome.related for outcome in outcomes)):
            return []
        found += outcomes
    return found


def _functions_in(callee: values.Value) -> list[Scope]:
    methods = (
        found for bound in callee.each(values.Partial) for found in _functions_in(bound.callee)
    )
    return [*(closure.scope for closure in callee.each(values.Closure)), *methods]


def _only_calls(inner: Scope, function: Scope) -> bool:
    match inner.body:
        case [ast.Return(ast.Call(called))]:
            return inner.outer is function and tree.last_name(called) == function.name
    return False


def _agrees(again: Effect, effect: Effect) -> bool:
    """Only the site's own analysis knows what its uses and its casts ask for."""
    is_as_open = bool(effect.parameters.obstacle) >= bool(again.parameters.obstacle)
    return bool(effect.obstacle) or (
        is_as_open and again.result.gives in (effect.result.gives, types.R) and not again.obstacle
    )


def _own_values(direct: Decorator, made: ReturnedDecorators) -> list[Returned]:
    """`return inner(fn)` does what `inner` does, which is known better from the inside."""
    inner: set[Scope | str] = {direct.scope, *(decorator.scope for decorator in made.decorators)}
    inner |= {through for outcome in made.outcomes for through in outcome.through}
    return [
        value
        for value in direct.returned
        if not all(o.through and o.through <= inner and not o.wrapper for o in value.outcomes)
    ]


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


def _option(function: Scope, subject: ast.arg, kinds: list[Type], others: list[Type]) -> Type:
    """`kinds` are those for which it returns a decorator, and `others` those that are declared."""
    if subject is function.arguments.vararg:
        return ANY
    default = tree.default_of(function.arguments, subject)
    absent = [NONE] if tree.is_none(default) else []
    if set(others) - {NONE}:
        return types.union([*others, *absent])
    if kinds == [NONE]:
        return NONE
    return types.union([_STR, *absent]) if set(kinds) <= {NONE, _STR} else ANY


def _takes_classes_as_options(function: Scope, subject: ast.arg) -> bool:
    """Whether it asks for a plain function, and keeps other callables among its options."""
    asked = [part for test in function.conditions for part in ast.walk(test)]
    names = {external_name(part, function) for part in asked if isinstance(part, ast.expr)}
    bare = (
        part
        for node in runs.run(function, {subject: PLAIN_FUNCTION}).returned
        for part in ast.walk(node)
    )
    known = {*asked, *bare}
    return not names.isdisjoint(_ONLY_FUNCTIONS) and any(
        use not in known for use, _ in function.uses(subject.arg)
    )


def _unfit_for_overloads(function: Scope, subject: ast.arg) -> Obstacle | None:
    arguments = function.arguments
    positional = tree.positional(arguments)
    needs_its_place = arguments.vararg or subject in arguments.posonlyargs
    for earlier in positional[: positional.index(subject)] if subject in positional else ():
        if needs_its_place and tree.default_of(arguments, earlier):
            return obstacle_at(earlier, function, "has a default and comes before the function")
    if subject is arguments.vararg and positional != [*filter(None, [function.receiver])]:
        return obstacle_at(positional[-1], function, "comes before the function")
    takes, others = _declared_kinds(function, subject)
    declared = types.members(declared_on(function, subject.arg) or ANY)
    if takes == ANY and len(others) == len(declared):
        return obstacle_at(subject, function, "is declared to be no function")
    applied = usage.applications_of(function)
    if all(a.is_class for a in applied) and (applied or shapes.sounds_like_a_class(subject.arg)):
        return obstacle_at(subject, function, "is a class")
    return None
