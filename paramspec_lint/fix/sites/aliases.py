"""Globals that are applied as decorators, and lose types although no `def` is to blame."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from paramspec_lint.analysis.code import annotations
from paramspec_lint.analysis.code.imports import without_cast
from paramspec_lint.analysis.code.names import Defined, Instance, external_name, resolve
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Binding, Module, Scope
from paramspec_lint.analysis.experiments.interpreter import Interpreter
from paramspec_lint.analysis.experiments.runs import Run
from paramspec_lint.fix.decorating import delegates, returned_decorators
from paramspec_lint.fix.decorating.outcomes import Seen
from paramspec_lint.fix.sites.search import SITES
from paramspec_lint.index.applications import Application
from paramspec_lint.index.locating import is_standard
from paramspec_lint.model import forms, types
from paramspec_lint.model.effects import Obstacle
from paramspec_lint.source import tree


class Alias(NamedTuple):
    name: str
    statement: ast.stmt
    applications: list[Application]
    obstacle: Obstacle


def find_aliases(module: Module) -> Iterator[Alias]:
    for name in module.index.candidates(module.path):
        bindings = [b for b in module.scope.bindings.get(name, ()) if b.value]
        applied = module.index.applications_of_variable(module.path, name) if bindings else []
        applied = [application for application in applied if not application.is_class]
        reasons = ((b.statement, _loss(b, applied[0].calls)) for b in bindings if applied)
        for statement, reason in reasons:
            if reason and isinstance(statement, ast.stmt):
                yield Alias(name, statement, applied, reason)
                break


def _loss(binding: Binding, calls: int) -> Obstacle | None:
    value, scope = binding.value, binding.scope
    assert value is not None
    if binding.annotation:
        declared = annotations.read_annotation(binding.annotation, scope)
        for _ in range(calls):
            declared = forms.made_by(declared).gives or types.ANY
        if forms.keeps_parameters(declared):
            return None
        return obstacle_at(binding.annotation, scope, "says nothing of the function's signature")
    value = without_cast(value, scope)
    if isinstance(value, ast.Lambda):
        return obstacle_at(value, scope, "cannot be annotated; make it a `def`")
    if package := delegates.unread_module(value, scope):
        return obstacle_at(value, scope, f"is from `{package}`, whose code was not found")
    if tree.is_none(value) or _is_blamed_elsewhere(value, scope):
        return None
    decorator = ast.copy_location(ast.Call(value, [], []), value) if calls > 1 else value
    if _keeps_parameters(decorator, scope):
        return None
    return obstacle_at(value, scope, "is not known to give a decorator that checkers can follow")


def _keeps_parameters(decorator: ast.expr, scope: Scope) -> bool:
    """Whether it does so as far as checkers can tell."""
    run = Run(scope, Interpreter(scope))
    value = run.guard(lambda: run.machine.force(run.machine.evaluate(decorator)))
    if not value:
        return False
    found = [returned_decorators.applied(run, atom, decorator, SITES) for atom in value.atoms]
    return all(found) and all(
        outcome.seen is not Seen.OTHER and not outcome.effect.parameters.obstacle
        for outcomes in found
        for outcome in outcomes
    )


def _is_blamed_elsewhere(value: ast.expr, scope: Scope) -> bool:
    """What the project defines has its own finding, and what is annotated needs none."""
    while isinstance(value, ast.Call):
        is_partial = external_name(value.func, scope) == "functools.partial" and value.args
        value = value.args[0] if is_partial else value.func
    found = resolve(value, scope)
    if isinstance(found, Defined | Instance):
        module = (found.scope if isinstance(found, Defined) else found.of).module
        return module.index.is_read_by_checkers(module.path)
    return is_standard(external_name(value, scope))
