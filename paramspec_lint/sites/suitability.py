"""Leave a site alone if no rewrite of it suits all of the project's checkers."""

from dataclasses import replace

from paramspec_lint.kinds.kind import Kind
from paramspec_lint.model.options import Options
from paramspec_lint.planning.plan import Plan


def suited_to_checkers(site: Kind, options: Options) -> Kind:
    if not options.checkers - {"mypy"} or site.edit_obstacle or not site.can_improve:
        return site
    plan = Plan(site.form, site.form, options.wrapper_annotations, options.checkers, False)
    site.plan(plan)
    return replace(site, edit_obstacle=plan.obstacle) if plan.obstacle else site
