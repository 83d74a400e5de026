"""Adjust a site's effect so that the code which uses it loses nothing that it has today."""

import os
from dataclasses import replace

from paramspec_lint.analysis.code import annotations
from paramspec_lint.analysis.code.names import definition_at
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.fix.kinds.kind import Kind
from paramspec_lint.index.imports import Symbol
from paramspec_lint.model import effects
from paramspec_lint.model.effects import AWAITED_RESULT, Obstacle, Parameters
from paramspec_lint.source import tree


def suited_to_callers(site: Kind) -> Kind:
    effect = site.effect
    if constrained := site.constrained_variable:
        return replace(site, edit_obstacle=constrained)
    if effect.obstacle or not site.scope.is_function:
        return site
    # Only `F -> F` carries the narrowing of a predicate.
    if any(found.returns in ("TypeGuard", "TypeIs") for found in site.applications):
        effect = replace(effect, whole=True)
    if not (effect.transparent or effect.instance) and (rebinding := rebinding_by(site.scope)):
        if effect.parameters.takes or effect.parameters.gives:
            effect = replace(effect, parameters=Parameters(obstacle=rebinding))
        if not (effect.result.unchanged or effect.result == AWAITED_RESULT):
            effect = replace(effect, result=effects.unknown_result(rebinding))
    return replace(site, effect=effect)


def rebinding_by(decorator: Scope) -> Obstacle | None:
    """After `name = decorator(name)`, a checker holds the new value to the old type."""
    module = decorator.module
    for symbol in module.index.rebound_by(module.path, decorator.qualified_name):
        if _has_a_type(symbol, decorator):
            where = f"`{symbol.name}` in {os.path.basename(symbol.path)}"
            phrase = f"gives a new value to {where}, which must keep its type"
            return obstacle_at(decorator.definition, decorator, phrase)
    return None


def _has_a_type(symbol: Symbol, asking: Scope) -> bool:
    target = definition_at(symbol, asking)
    if target is None or not target.is_function:
        return True
    parameters = tree.all_parameters(target.arguments)
    return bool(annotations.return_type(target)) or any(p.annotation for p in parameters)
