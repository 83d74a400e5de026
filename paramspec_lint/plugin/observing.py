"""Turn a function in mypy's tree into plain facts."""

from typing import TYPE_CHECKING

from mypy.checker import TypeChecker
from mypy.types import CallableType

from paramspec_lint.baseline.observations import Definition, Function, Loss
from paramspec_lint.plugin.applying import unobserved
from paramspec_lint.plugin.codes import CODES
from paramspec_lint.plugin.daemon import depend_on_call_methods
from paramspec_lint.plugin.functions import FunctionNode
from paramspec_lint.plugin.losses import declared_halves
from paramspec_lint.plugin.settings import PluginSettings
from paramspec_lint.plugin.signatures import signature_of
from paramspec_lint.plugin.stacks import Stack

if TYPE_CHECKING:
    from paramspec_lint.plugin.restoring.restoration import Restoration


def observe(
    node: FunctionNode,
    definition: Definition,
    checker: TypeChecker,
    settings: PluginSettings,
    restoration: "Restoration | None",
) -> Function:
    own = checker.function_type(node.function)
    assert isinstance(own, CallableType)
    with unobserved(checker):
        stack = Stack(node, own, checker, settings, restoration.restorer if restoration else None)
        signature = signature_of(own)
        after = stack.text if stack.uses and not node.behind_overloads else signature.text
    depend_on_call_methods(stack.types, checker)
    return Function(
        path=checker.tree.path,
        definition=definition,
        decorators=stack.uses,
        ignored=stack.ignored,
        signature=signature,
        after=after,
        classes=stack.classes if after != signature.text else (),
        lost=stack.lost,
        declared=declared_halves(own, node.is_method) if node.is_annotated else Loss.NONE,
        annotated=node.is_annotated,
        checked=node.checked,
        behind_overloads=node.behind_overloads,
        silenced=_silenced(node, checker),
        has_unimported_type=bool(stack.uses) and stack.has_unimported_type,
    )


def comment_lines(node: FunctionNode) -> list[int]:
    """Where a `# type: ignore` counts: on the `def` or on any of its decorators."""
    return [node.function.line, *(decorator.line for decorator in node.decorators)]


def _silenced(node: FunctionNode, checker: TypeChecker) -> frozenset[str]:
    ignored = checker.tree.ignored_lines
    comments = [ignored[line] for line in comment_lines(node) if line in ignored]
    return frozenset(
        code.code
        for code in CODES.values()
        if not checker.errors.is_error_code_enabled(code)
        or any(not codes or code.code in codes for codes in comments)
    )
