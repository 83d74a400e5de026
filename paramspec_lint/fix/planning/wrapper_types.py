"""The most precise annotations that a wrapper's own body can bear."""

import ast

from paramspec_lint.fix.decorating.wrappers import Wrapper
from paramspec_lint.fix.planning import casts
from paramspec_lint.model import forms, types
from paramspec_lint.model.forms import Form
from paramspec_lint.model.types import ANY, NEVER, R, Type, Variable


def _stays_inside(wrapper: Wrapper) -> bool:
    """False if the wrapper, or its arguments, meet code that is typed for something else."""
    scope = wrapper.scope
    holders = [where.parents[use] for use, where in scope.outer.uses(scope.name)]
    is_stored = any(
        isinstance(h, ast.Assign) and isinstance(h.targets[0], ast.Subscript) for h in holders
    )
    is_cached = any(forward.effect.attributes for forward in wrapper.probe.log.forwards)
    return not (is_stored or is_cached)


def wrapper_types(wrapper: Wrapper, plain: Form, form: Form) -> tuple[Variable | None, Type]:
    _, rest = types.split_parameters(forms.halves(form.takes)[0])
    is_passed_on = casts.takes_anything(wrapper) and casts.passes_as_declared(wrapper, form)
    fits = bool(plain.param_spec) and is_passed_on
    param_spec = None
    if fits and isinstance(rest, Variable) and not wrapper.peeks and _stays_inside(wrapper):
        param_spec = rest
    is_direct = (fits or not plain.param_spec) and not casts.asks_more(wrapper, form)
    if not (wrapper.is_checkable and form.follows_effect and is_direct) or wrapper.returns == NEVER:
        return param_spec, ANY
    result = types.substitute(wrapper.returns, {R: form.value})
    is_bound = set(types.variables(result)) <= set(types.variables(form.takes))
    return param_spec, result if is_bound else ANY
