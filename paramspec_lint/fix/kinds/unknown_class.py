"""Any other class that is applied to a function. It is never rewritten, and never passed over."""

import ast
from dataclasses import dataclass

from paramspec_lint.analysis.code import annotations, signatures, usage
from paramspec_lint.analysis.code.names import Defined, External, lineage, member
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.signatures import declared_call
from paramspec_lint.fix.decorating.classes import body_of
from paramspec_lint.fix.decorating.site import Sites
from paramspec_lint.fix.decorating.stored_functions import stored_functions
from paramspec_lint.fix.kinds.kind import Kind
from paramspec_lint.model import types
from paramspec_lint.model.effects import Effect, Obstacle
from paramspec_lint.model.forms import Declared, Form
from paramspec_lint.model.types import Type, Written
from paramspec_lint.source import tree


@dataclass(frozen=True, kw_only=True)
class UnknownClass(Kind):
    rank = 95

    @classmethod
    def detect(cls, scope: Scope, sites: Sites) -> Kind | None:
        if not (scope.is_class and usage.applied_to_functions(scope, calls=1)):
            return None
        seen = Declared(None, Written(scope.name) if _is_hidden(scope) else _given_by(scope))
        return cls(scope=scope, effect=Effect(obstacle=_reason(scope)), seen=seen, declared=seen)

    @property
    def claims(self) -> set[Scope]:
        """One finding speaks for the class and its `__new__`."""
        maker = body_of(self.scope, "__new__") if self.loses_everything else None
        return {self.scope, *filter(None, [maker])}

    def suggestion(self, form: Form, gives: str) -> str:
        base, method = _generic_base(self.scope), _entry(self.scope)
        if base:
            return f"class {self.scope.name}({ast.unparse(base)}[<type variables>])"
        if method and method.name == "__get__":
            return f"class {self.scope.name}(Generic[_R]), with __init__ and __get__ annotated"
        return f"class {self.scope.name}(Generic[_P, _R]), with __init__ and __call__ annotated"


def _entry(cls: Scope) -> Scope | None:
    """The method through which users reach a function under the class."""
    for name in ("__get__", "__call__"):
        found = member(cls, name)
        if isinstance(found, Defined) and found.scope.is_function:
            is_open = found.scope.arguments.vararg or not annotations.return_type(found.scope)
            return found.scope if name == "__get__" or is_open else None
    return None


def _given_by(cls: Scope) -> Type | None:
    """What those users see: a descriptor's value, a call, or an object."""
    method = _entry(cls)
    if method is None:
        return None if External("builtins.property") in lineage(cls) else Written(cls.name)
    return None if _generic_base(cls) else _declared_by(method)


def _declared_by(method: Scope) -> Type | None:
    if method.name == "__call__":
        return declared_call(method)
    return annotations.return_type((signatures.overloads_of(method) or [method])[-1])


def _generic_base(cls: Scope) -> ast.expr | None:
    """The base from which it has a generic `__get__` or `__call__`, if that has no arguments."""
    assert isinstance(cls.node, ast.ClassDef)
    method, bases = _entry(cls), cls.node.bases
    if not method or method.outer is cls or any(isinstance(b, ast.Subscript) for b in bases):
        return None
    is_generic = types.variables(_declared_by(method) or types.ANY)
    return bases[0] if is_generic and len(bases) == 1 else None


def _is_hidden(cls: Scope) -> bool:
    """Whether it is applied only under a name that means something else to checkers."""
    module = cls.module
    aliases = {
        f".{binding.name}"
        for found in module.scope.bindings.values()
        for binding in found
        if tree.is_name(binding.value, cls.name) and module.hidden_from_checkers(binding.statement)
    }
    return all(found.stack[found.position] in aliases for found in usage.applications_of(cls))


def _reason(cls: Scope) -> Obstacle:
    assert isinstance(cls.node, ast.ClassDef)
    if base := _generic_base(cls):
        return obstacle_at(base, cls, "has no type arguments, so each of them is `Any`")
    method = _entry(cls)
    if cls.node.bases and not {"__init__", "__new__"} & cls.bindings.keys():
        return obstacle_at(cls.node.bases[0], cls, "takes the function, and keeps none of its type")
    stored = next(stored_functions(cls), None)
    if stored and stored.obstacle:
        return stored.obstacle
    if stored and method:
        return obstacle_at(method.definition, method, "is not seen to call the stored function")
    return obstacle_at(cls.definition, cls, "is not seen to store the function and call it")
