"""Plan a site's rewrite, and leave the site alone if no plan suits its readers and checkers."""

from dataclasses import replace

from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.fix.kinds.kind import Kind
from paramspec_lint.fix.planning import casts
from paramspec_lint.fix.planning.decorators import with_authors_variables
from paramspec_lint.fix.planning.plan import Plan
from paramspec_lint.fix.sites.callers import rebinding_by
from paramspec_lint.model import forms
from paramspec_lint.model.options import Options, WrapperAnnotations
from paramspec_lint.model.types import Local

MOST_CASTS = 2
"""More would bury the code."""


def plan_for(
    site: Kind,
    options: Options,
    protocol: str = "Protocol",
    has_brackets: bool = False,
    lacks_param_spec: bool = False,
) -> Plan:
    """Return the plan with the most precise body, or else one whose body is left loose."""
    mode = options.wrapper_annotations
    if site.name in options.any_wrappers:
        mode = WrapperAnnotations.ANY
    form = with_authors_variables(site.form, site.wrappers)
    if site.effect.attributes:
        form = replace(form, gives=Local(protocol, forms.halves(form.gives)))
    for is_loose in (False, True):
        plan = Plan(form, site.form, mode, options.checkers, has_brackets, lacks_param_spec)
        plan.is_loose = is_loose
        site.plan(plan)
        if options.completes_signatures:
            plan.complete_signatures()
        plan.casts = casts.to_write(plan.casts)
        if casts.count_new(plan.casts) <= MOST_CASTS:
            return plan
    phrase = f"would need {casts.count_new(plan.casts)} casts in its body"
    plan.obstacle = obstacle_at(site.scope.definition, site.scope, phrase)
    return plan


def suited_to_checkers(site: Kind, options: Options) -> Kind:
    if site.edit_obstacle or not site.can_improve:
        return site
    # To ty, nothing but the very same function fits the name of a `def`.
    if "ty" in options.checkers and not site.form.is_whole and (found := rebinding_by(site.scope)):
        return replace(site, edit_obstacle=found)
    return replace(site, edit_obstacle=plan_for(site, options).obstacle)
