"""What to annotate and what to cast so that a site has its form, still without spelling."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from paramspec_lint.analysis.code.scopes import Scope, Use
from paramspec_lint.fix.planning.casts import Cast
from paramspec_lint.fix.planning.signature import Signature, declared_on, from_type_comment
from paramspec_lint.model.effects import Obstacle
from paramspec_lint.model.forms import Form
from paramspec_lint.model.options import WrapperAnnotations
from paramspec_lint.model.types import ANY, Standard, Type, Variable
from paramspec_lint.source import tree

Q = Variable("Q", is_param_spec=True)
"""The parameters of a method, less the first."""
MADE_DECORATOR = Standard("made decorator")
"""Stands for a Protocol until the rewrite has named it."""


@dataclass
class Plan:
    form: Form
    """What is written: with the author's variables, and a Protocol where one is needed."""
    plain: Form
    """The form as the analysis found it."""
    mode: WrapperAnnotations
    checkers: frozenset[str]
    has_brackets: bool
    """Its type variables are declared as in PEP 695."""
    lacks_param_spec: bool = False
    """`ParamSpec` can be imported only for checkers."""
    is_loose: bool = False
    """The function stays untyped inside the body, which would otherwise need too many casts."""
    signatures: dict[Scope, Signature] = field(default_factory=dict)
    overloads: dict[Scope, list[Signature]] = field(default_factory=dict)
    casts: list[Cast] = field(default_factory=list)
    attribute_annotations: tuple[Use, ...] = ()
    """Those that become the type of the decorated function."""
    class_variables: list[Variable] = field(default_factory=list)
    """If any, the site is a class that becomes generic in them."""
    decorator_protocol: list[Form] = field(default_factory=list)
    """If any, the overloads of the Protocol that `MADE_DECORATOR` stands for."""
    obstacle: Obstacle | None = None
    """Why one of the checkers would reject the rewrite."""

    declarations: dict[str, Type] = field(default_factory=dict)
    """Attributes to annotate at the top of that class."""
    new_annotations: list[Cast] = field(default_factory=list)
    """Targets of assignments, with the type to write after each."""

    def annotate(
        self, function: Scope, wanted: dict[str, Type], quoted: frozenset[str] = frozenset()
    ) -> None:
        changed = {name: t for name, t in wanted.items() if declared_on(function, name) != t}
        if changed and not isinstance(function.node, ast.Lambda):
            self.signatures[function] = Signature(from_type_comment(function) | changed, quoted)

    def complete_signatures(self) -> None:
        stubs = ((function, stub) for function, own in self.overloads.items() for stub in own)
        for function, signature in (*self.signatures.items(), *stubs):
            for parameter in tree.all_parameters(function.arguments):
                if parameter is not function.receiver and not declared_on(function, parameter.arg):
                    signature.annotations.setdefault(parameter.arg, ANY)

    def terms(self) -> Iterator[Type]:
        stubs = (stub for overloads in self.overloads.values() for stub in overloads)
        for signature in (*stubs, *self.signatures.values()):
            yield from signature.annotations.values()
        for form in self.decorator_protocol:
            yield from (form.takes, form.gives)
