"""`--assume-transparent`: take a maintainer's word where the analysis cannot tell."""

from dataclasses import replace

from paramspec_lint.fix.kinds.kind import Kind
from paramspec_lint.model.effects import Effect, Obstacle, Parameters, Result


def assumed_transparent(site: Kind) -> Kind:
    """Return the site with each unknown half unchanged. What is proved stays as it is."""
    effect = site.effect
    if site.scope.is_class or site.is_overloaded or site.edit_obstacle or effect.instance:
        return site
    if change := _proved_change(effect):
        refusal = replace(change, text=f"it is not transparent: {change.text}")
        return replace(site, edit_obstacle=refusal)
    if not (site.can_be_planned and site.obstacle):
        return site
    parameters, result = effect.parameters, effect.result
    if parameters.obstacle:
        parameters = Parameters()
    if result.obstacle:
        result = Result()
    # `F -> F` needs just one cast, whatever the body does.
    assumed = Effect(parameters, result, site.runs_function_in is None, effect.attributes)
    return replace(site, effect=assumed, is_certain=True)


def _proved_change(effect: Effect) -> Obstacle | None:
    reasons = (effect.obstacle, effect.parameters.obstacle)
    return next((reason for reason in reasons if reason and reason.certain), None)
