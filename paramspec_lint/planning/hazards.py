"""Where an annotation would change what the program does, because other code looks at it."""

import ast

from paramspec_lint.analysis.code import calls, usage
from paramspec_lint.analysis.code.annotations import postpones_annotations
from paramspec_lint.analysis.code.names import callee_name, decorator_names
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.decorating.decorators import Decorator
from paramspec_lint.analysis.forwarding.wrappers import Wrapper
from paramspec_lint.model import standard
from paramspec_lint.model.options import WrapperAnnotations
from paramspec_lint.planning.plan import Plan
from paramspec_lint.source import tree

_INERT = standard.PASSES_THROUGH | standard.PROPERTIES | standard.CONTEXT_MANAGERS
_INERT |= standard.CACHES | {".setter", ".getter", ".deleter"}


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
    if not _keeps_own_annotations(wrapper, decorator):
        return False
    module = decorator.scope.module
    if module.index.has_annotations_read(module.path):
        return True
    uses = decorator.scope.uses(wrapper.scope.name)
    if any(callee_name(calls.receiving_call(*use), use[1]).startswith("inspect.") for use in uses):
        return True
    return any(not _INERT.issuperset(a.above) for a in usage.applications_of(decorator.scope))


def mode_for(wrapper: Wrapper, decorator: Decorator, plan: Plan) -> WrapperAnnotations:
    """A function whose annotations hold PEP 695 parameters cannot be pickled by value."""
    is_evaluated = not postpones_annotations(wrapper.scope.module.scope)
    if plan.has_brackets and is_evaluated and _keeps_own_annotations(wrapper, decorator):
        return WrapperAnnotations.ANY
    return plan.mode


def are_resolved(functions: set[Scope]) -> bool:
    """Whether the names in these functions' annotations may be looked up when the program runs."""
    module = next(iter(functions)).module
    if module.index.has_annotations_read(module.path):
        return True
    return any(not _INERT.issuperset(decorator_names(f)) or _is_passed(f) for f in functions)


def _is_passed(function: Scope) -> bool:
    nodes = () if function.outer.parent else usage.nodes_near(function.name, function.outer)
    given = (a for node in nodes if isinstance(node, ast.Call) for a in node.args)
    return any(tree.is_name(argument, function.name) for argument in given)
