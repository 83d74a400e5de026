"""Tell cheaply that the rules would find nothing, as is the case for most functions."""

from mypy.checker import TypeChecker

from paramspec_lint.baseline.entries import Entry
from paramspec_lint.baseline.observations import Definition
from paramspec_lint.plugin.applying import type_of, unobserved
from paramspec_lint.plugin.functions import FunctionNode
from paramspec_lint.plugin.signatures import decorator_digest


def cannot_break_a_rule(
    node: FunctionNode, definition: Definition, entry: Entry | None, checker: TypeChecker
) -> bool:
    annotated = node.function.unanalyzed_type is not None
    if entry is None:
        # mypy takes `@property` and its like off the list of the decorators that it calls.
        return not (annotated and node.decorator and node.decorator.decorators)
    if definition.decorators != tuple(step.name for step in entry.steps):
        return False
    # A decorator without a digest is the standard library's, or erases all and can only improve.
    signed = [pair for pair in zip(node.decorators, entry.steps, strict=True) if pair[1].signature]
    if not signed or annotated:
        return not signed
    with unobserved(checker):
        return all(
            decorator_digest(type_of(decorator, checker, checked=True)) == step.signature
            for decorator, step in signed
        )
