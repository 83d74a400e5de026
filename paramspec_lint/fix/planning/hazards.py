"""Where an annotation would change what the program does, because other code looks at it."""

import ast

from paramspec_lint.analysis.code import calls
from paramspec_lint.analysis.code.annotations import postpones_annotations
from paramspec_lint.analysis.code.names import callee_name, decorator_names
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.fix.decorating.decorators import Decorator
from paramspec_lint.fix.decorating.wrappers import Wrapper
from paramspec_lint.fix.planning.plan import Plan
from paramspec_lint.index.flows import INERT_DECORATORS
from paramspec_lint.model import standard
from paramspec_lint.model.options import WrapperAnnotations
from paramspec_lint.source import tree


def _keeps_own_annotations(wrapper: Wrapper, decorator: Decorator) -> bool:
    """`functools.wraps` replaces them with the function's, unless it is told what to copy."""
    scope, outer = wrapper.scope, decorator.scope
    copying = [
        n for n in outer.nodes(ast.Call) if callee_name(n, outer) in standard.COPIES_METADATA
    ]
    is_whole = all(len(calls.given_arguments(call)) <= _plain_count(call) for call in copying)
    is_mine = any(
        call in scope.decorators or scope.name in tree.names_in(outer.statement_of(call) or call)
        for call in copying
    )
    return not (is_whole and is_mine)


def _plain_count(call: ast.Call) -> int:
    return 2 if tree.last_name(call) == "update_wrapper" else 1


def has_annotations_read(wrapper: Wrapper, decorator: Decorator) -> bool:
    """Whether a wrapper must stay as it is, since what it is annotated with would be acted on."""
    return _keeps_own_annotations(wrapper, decorator) and _is_looked_at(wrapper.scope)


def mode_for(wrapper: Wrapper, decorator: Decorator, plan: Plan) -> WrapperAnnotations:
    """Return `ANY` for a wrapper whose callers would see type variables that may not be there.

    Those in PEP 695 brackets cannot be pickled by value, and those for checkers cannot be resolved.
    """
    is_evaluated = not postpones_annotations(wrapper.scope.module.scope)
    is_default = plan.mode is WrapperAnnotations.PARAMSPEC
    is_fragile = (plan.has_brackets and is_evaluated) or (plan.lacks_param_spec and is_default)
    if is_fragile and _keeps_own_annotations(wrapper, decorator):
        return WrapperAnnotations.ANY
    return plan.mode


def are_resolved(functions: set[Scope]) -> bool:
    """Whether the names in these functions' annotations may be looked up when the program runs."""
    outermost = (function for function in functions if function.outer not in functions)
    return any(map(_is_looked_at, outermost))


def runs_at_each_call(site: Scope) -> bool:
    """Whether the annotations inside a decorator are evaluated each time some function runs.

    A tracer such as `torch.compile` follows that evaluation, and fails on `P.args`.
    """
    return site.module.index.runs_in_a_function(site.module.path, site.qualified_name)


def _is_looked_at(function: Scope) -> bool:
    if not INERT_DECORATORS.issuperset(decorator_names(function)):
        return True
    return function.module.index.escapes(function.module.path, function.qualified_name)
