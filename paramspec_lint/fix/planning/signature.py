"""The annotations that one `def` is to get."""

from dataclasses import dataclass, field

from paramspec_lint.analysis.code import annotations
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.model import types
from paramspec_lint.model.types import ANY, Type, Variable
from paramspec_lint.source import tree

RETURN = "return"


@dataclass
class Signature:
    annotations: dict[str, Type] = field(default_factory=dict)
    """By parameter, and the result under `RETURN`. What is not here stays as it is."""
    quoted: frozenset[str] = frozenset()
    required: tuple[str, ...] = ()
    """In an overload, the parameters that lose their defaults. A `*args` becomes one parameter."""
    keyword_from: str = ""
    """In an overload, the first of the parameters that become keyword-only."""
    positional_to: str = ""
    """In an overload, the last of those that become positional-only. A `*args` lends its first."""
    takes_keywords: bool = True
    """In an overload, keep the parameters after a `*args` that became one."""


def declared_on(function: Scope, name: str) -> Type | None:
    if name == RETURN:
        return annotations.return_type(function)
    parameter = next(p for p in tree.all_parameters(function.arguments) if p.arg == name)
    return annotations.parameter_type(function, parameter)


def from_type_comment(function: Scope) -> dict[str, Type]:
    """A function cannot have both, so its comment turns into annotations."""
    if not annotations.type_comment_line(function):
        return {}
    names = [*(parameter.arg for parameter in tree.all_parameters(function.arguments)), RETURN]
    return {name: term for name in names if (term := declared_on(function, name))}


def variadics(function: Scope, param_spec: Variable | None) -> dict[str, Type]:
    pairs = {"args": function.arguments.vararg, "kwargs": function.arguments.kwarg}
    return {
        parameter.arg: types.generic(f".{half}", param_spec) if param_spec else ANY
        for half, parameter in pairs.items()
        if parameter and types.is_loose(declared_on(function, parameter.arg))
    }
