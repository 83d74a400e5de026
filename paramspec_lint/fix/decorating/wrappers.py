"""One function that passes calls on, and what its body can be checked under."""

import ast
from dataclasses import dataclass, replace
from functools import cached_property

from paramspec_lint.analysis.code import annotations, signatures
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope, Use
from paramspec_lint.analysis.experiments.parameters import receiver_of
from paramspec_lint.analysis.experiments.probes import Probe
from paramspec_lint.analysis.interpreter.machine import Trace
from paramspec_lint.analysis.interpreter.values import Value
from paramspec_lint.fix.decorating import checked_uses
from paramspec_lint.model import effects, types
from paramspec_lint.model.effects import Effect, Parameters, Result
from paramspec_lint.model.types import ANY, NONE, OBJECT, R, Type


@dataclass(frozen=True, eq=False)
class Wrapper:
    scope: Scope
    probe: Probe
    trace: Trace

    @property
    def named(self) -> tuple[ast.arg, ...]:
        """The parameters that callers fill before, or besides, `*args` and `**kwargs`."""
        return self.probe.log.named

    @property
    def receiver(self) -> ast.arg | None:
        return receiver_of(self.probe.log)

    @cached_property
    def calls(self) -> frozenset[object]:
        """The calls through which it reaches the function."""
        return frozenset(call for forward in self.probe.log.forwards for call in forward.calls)

    @property
    def own_calls(self) -> tuple[Use, ...]:
        """Those of them that stand in its own body."""
        found = ((call, scope) for scope in self.scope.family for call in scope.nodes(ast.Call))
        return tuple(use for use in found if use[0] in self.calls)

    @property
    def passes_its_call_on(self) -> bool:
        """Whether the function is seen to get its `*args`, and not just from a later call."""
        given = (
            item for forward in self.probe.log.forwards for item in forward.arguments.positional
        )
        is_passed = any(not isinstance(item, Value) for item in given)
        return bool(self.scope.arguments.vararg and self.probe.calls_it_at_once and is_passed)

    @property
    def hands_its_call_over(self) -> bool:
        """Whether code that cannot be read gets both the function and the arguments."""
        return bool(self.scope.arguments.vararg and self.probe.log.handed)

    @cached_property
    def peeks(self) -> tuple[Use, ...]:
        """Uses of the arguments that `P.args` and `P.kwargs` do not allow."""
        return tuple(checked_uses.peeked_arguments(self.scope, self.calls, self.trace))

    @cached_property
    def _inspections(self) -> tuple[Use, ...]:
        return tuple(checked_uses.inspected_results(self.scope, self.calls, self.trace))

    @property
    def inspected(self) -> tuple[Use, ...]:
        """Results of the function that it uses in ways that a type variable does not allow."""
        return self._inspections if R in types.variables(self.effect.result.gives) else ()

    @cached_property
    def effect(self) -> Effect:
        """As far as annotations in its own module can say it, and its body can bear it."""
        found = self.probe.effect
        result = portable(found.result)
        if self._inspections and R not in types.variables(result.gives):
            result = replace(result, takes=_demanding_anything(result.takes))
        is_inspected = bool(self._inspections) and R in types.variables(result.gives)
        return replace(found, result=result, whole=found.whole or is_inspected)

    @property
    def returns(self) -> Type:
        """Its own return annotation."""
        gives = types.portable_part(self.probe.gives)
        if self.scope.is_suspended and not self.scope.is_generator:
            return next(reversed(types.arguments_of(gives, "Coroutine")), ANY)
        return gives

    @property
    def needs_bare_return(self) -> bool:
        """Some path ends in a way that a checker allows only under `Any` or `None`."""
        if self.scope.is_generator or self.returns in (NONE, ANY):
            return False
        is_bare = any(isinstance(n, ast.Return) and not n.value for n in self.scope.statements)
        runs_off = self.scope in self.trace.ends_without_return
        return is_bare or runs_off or checked_uses.may_run_off(self.scope.body, self.scope)

    @property
    def is_checkable(self) -> bool:
        """Whether a checker will come to `returns` for the body too."""
        if self.needs_bare_return or ANY in types.members(self.returns)[1:]:
            return False
        if self.inspected and not self.scope.is_generator:
            return False  # What is cast to `Any` may be returned.
        return checked_uses.are_plain(self.scope, self.calls, self.trace)


def _demanding_anything(takes: Type) -> Type:
    if carried := types.carried(takes):
        return types.carrying(takes, ANY) if carried.value == OBJECT else takes
    return ANY if takes == OBJECT else takes


def portable(result: Result) -> Result:
    """With `Any` for each class that the module being analysed cannot name."""
    return replace(
        result, takes=types.portable_part(result.takes), gives=types.portable_part(result.gives)
    )


def outer_effect(wrapper: Wrapper) -> Effect:
    """The effect of a helper or a `__call__`, whose own signature is the one that callers see."""
    scope, effect = wrapper.scope, replace(wrapper.effect, whole=False)
    arguments = scope.arguments
    reason = None
    if arguments.kwonlyargs:
        reason = obstacle_at(arguments.kwonlyargs[0], scope, "cannot stand beside a ParamSpec")
    for variadic in filter(None, (arguments.vararg, arguments.kwarg)):
        is_annotated = not types.is_loose(annotations.parameter_type(scope, variadic))
        if is_annotated and not signatures.param_spec_of(scope):
            reason = obstacle_at(variadic, scope, "is already annotated")
    if reason and not effect.parameters.obstacle:
        effect = replace(effect, parameters=Parameters(obstacle=reason))
    # Overloads can still say a result that depends on the function's.
    if wrapper.needs_bare_return and R not in types.variables(effect.result.gives):
        phrase = "can end without a `return` that checkers accept"
        return replace(
            effect, result=effects.unknown_result(obstacle_at(scope.definition, scope, phrase))
        )
    return effect
