"""Leave a site alone if its rewrite would not run as before on the project's oldest Python."""

from dataclasses import replace

from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.signatures import type_arguments
from paramspec_lint.fix.kinds.kind import Kind
from paramspec_lint.fix.planning import hazards
from paramspec_lint.fix.planning.plan import Plan
from paramspec_lint.fix.rewrite.style import Style
from paramspec_lint.fix.sites.plans import plan_for
from paramspec_lint.model import types
from paramspec_lint.model.types import Local, Type


def suited_to_target(site: Kind, style: Style) -> Kind:
    is_modern = style.target >= (3, 9) and not style.lacks_param_spec
    if is_modern or site.edit_obstacle or not site.can_improve:
        return site
    options = style.options
    plan = plan_for(site, options)
    classes = _made_generic(site.scope, plan)
    if style.target < (3, 9) and any("__new__" not in cls.bindings for cls in classes):
        phrase = "needs a `Generic` base, whose `__new__` changes its signature on Python 3.8"
    elif style.lacks_param_spec and _runs_param_spec(site, plan, classes):
        phrase = f"needs `ParamSpec` to run, from typing_extensions, {options.backport_problem}"
    else:
        return site
    subject = next(iter(classes), site.scope)
    return replace(site, edit_obstacle=obstacle_at(subject.definition, subject, phrase))


def _made_generic(scope: Scope, plan: Plan) -> dict[Scope, tuple[Type, ...]]:
    """Return the classes that must get a `Generic` base, with their arguments."""
    found: dict[Scope, tuple[Type, ...]] = {}
    if plan.class_variables:
        found[scope] = tuple(plan.class_variables)
    for term in (part for whole in plan.terms() for part in types.parts(whole)):
        if isinstance(term, Local):
            named = (
                outer.module.find(f"{outer.qualified_name}.{term.name}".strip("."))
                for outer in scope.chain()
            )
            cls = next(filter(None, named), None)
            if cls and cls.is_class and not type_arguments(cls):
                found.setdefault(cls, term.args)
    return found


def _runs_param_spec(site: Kind, plan: Plan, classes: dict[Scope, tuple[Type, ...]]) -> bool:
    """Return True if quotes cannot keep a new ParamSpec from being looked up."""
    if site.effect.attributes:
        return True  # Its Protocol is generic in one.
    if any(len(arguments) > 1 or _has_param_spec(*arguments) for arguments in classes.values()):
        return True
    return _has_param_spec(*plan.terms()) and hazards.are_resolved(site.claims)


def _has_param_spec(*terms: Type) -> bool:
    return any(variable.is_param_spec for variable in types.variables(*terms))
