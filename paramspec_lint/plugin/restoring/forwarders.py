"""At each call of a function that passes its arguments on, give it what is left of its callee's.

The function's own type stays as it is, so overrides and the baseline are judged as before.
"""

from collections.abc import Callable
from functools import partial

from mypy.checker import TypeChecker
from mypy.lookup import lookup_fully_qualified
from mypy.nodes import (
    CallExpr,
    FuncDef,
    MemberExpr,
    MypyFile,
    NameExpr,
    RefExpr,
    SymbolNode,
    TypeInfo,
    Var,
)
from mypy.plugin import FunctionSigContext
from mypy.types import CallableType

from paramspec_lint.model.forwarding import Root
from paramspec_lint.plugin.applying import unobserved
from paramspec_lint.plugin.restoring.callees import function_in, module_of
from paramspec_lint.plugin.restoring.chains import Chain, SigContext, may_forward
from paramspec_lint.plugin.restoring.memory import Memory
from paramspec_lint.project.locations import is_installed

SignatureHook = Callable[[SigContext], CallableType]


class Forwarders:
    def __init__(self, memory: Memory, root: str) -> None:
        self._memory, self._root = memory, root

    def hook(
        self, modules: dict[str, MypyFile], fullname: str, name: str = ""
    ) -> SignatureHook | None:
        """Return the hook for calls of a function, of a class, or of a class's method `name`."""
        symbol = lookup_fully_qualified(fullname, modules)
        # mypy calls `__init_subclass__` on a base, and Python on the new class.
        if symbol is None or name == "__init_subclass__":
            return None
        node, owner = symbol.node, None
        if isinstance(node, TypeInfo):
            owner = node.get_containing_type_info(name or "__init__")
        function = function_in(owner.names[name or "__init__"].node if owner else node)
        if not (node and function and may_forward(function)):
            return None
        # Only one plugin gets a call, and mypy's own has hooks for some functions in stubs.
        module = modules.get(module_of(function, owner))
        if module is None or module.is_stub:
            return None
        return partial(self._at_call, node, name, (function, owner))

    def _at_call(
        self, node: SymbolNode, name: str, first: tuple[FuncDef, TypeInfo | None], ctx: SigContext
    ) -> CallableType:
        checker, declared = ctx.api, ctx.default_signature
        assert isinstance(checker, TypeChecker)
        if checker.tree.is_stub or is_installed(checker.tree.path, self._root):
            return declared
        if not checker.in_checked_function():
            return declared
        # mypy would hold what is spread against every parameter, whichever it really fills.
        if not isinstance(ctx.context, CallExpr) or any(k.is_star() for k in ctx.context.arg_kinds):
            return declared
        is_exact = isinstance(ctx, FunctionSigContext) or _has_an_evident_class(ctx.context, name)
        chain = Chain(self._memory, checker, is_exact)
        forwarding = chain.forwarding(*first)
        if not (forwarding and forwarding.callee):
            return declared
        with unobserved(checker):
            target = chain.start(node, name, ctx)
            found = target and chain.restored(target._replace(signature=declared), ctx.args)
        return found or declared

    def survey(self, function: FuncDef, checker: TypeChecker) -> tuple[bool, bool]:
        """Return whether a function passes its arguments on, and whether they come back."""
        if not may_forward(function):
            return False, False
        chain = Chain(self._memory, checker, is_exact=True)
        owner = function.info or None
        forwarding = chain.forwarding(function, owner)
        if not (forwarding and forwarding.callee):
            return forwarding is not None, False
        if forwarding.callee.root is Root.PARAMETER:
            return True, True
        with unobserved(checker):
            target = chain.as_defined(function, owner)
            return True, bool(target and chain.restored(target, []))


def _has_an_evident_class(call: CallExpr, method: str) -> bool:
    """Return True if the receiver is a class, a new object, or a variable with an inferred type."""
    receiver = call.callee
    if isinstance(receiver, MemberExpr) and receiver.name == method:
        receiver = receiver.expr
    match receiver:
        case RefExpr(node=TypeInfo()) | CallExpr(callee=RefExpr(node=TypeInfo())):
            return True
        case NameExpr(node=Var(is_inferred=True, has_explicit_value=True)):
            return True
    return False
