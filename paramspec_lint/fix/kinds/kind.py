"""What every kind provides. A subclass registers itself by being defined in this folder."""

from dataclasses import dataclass
from typing import ClassVar

from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.fix.decorating.site import Site, Sites
from paramspec_lint.fix.decorating.wrappers import Wrapper
from paramspec_lint.fix.planning.plan import Plan
from paramspec_lint.model import forms, rules
from paramspec_lint.model.forms import Form
from paramspec_lint.source import tree

KINDS: list[type["Kind"]] = []


@dataclass(frozen=True, kw_only=True)
class Kind(Site):
    rank: ClassVar[int]
    """Kinds are tried from the lowest rank up, until one gives a site that is settled."""
    rule: ClassVar[str] = rules.DECORATOR_LOSES_TYPES
    verb: ClassVar[str] = "decorates"

    def __init_subclass__(cls) -> None:
        if hasattr(cls, "rank"):  # Without one, it is only a base of others.
            KINDS.append(cls)
            KINDS.sort(key=lambda kind: kind.rank)

    @classmethod
    def detect(cls, scope: Scope, sites: Sites) -> "Kind | None":
        """The site that a function or class makes, if it is of this kind."""
        raise NotImplementedError

    def plan(self, plan: Plan) -> None:
        """Add the annotations, overloads and casts that give it `plan.form`."""
        raise NotImplementedError

    def suggestion(self, form: Form, gives: str) -> str:
        """Its signature under a form, for a finding. `gives` is how to show the result."""
        raise NotImplementedError

    @property
    def is_settled(self) -> bool:
        """Whether no later kind need be tried."""
        return self.is_certain and not self.effect.obstacle

    @property
    def can_be_planned(self) -> bool:
        """Whether it knows where a form's annotations would go."""
        return True

    @property
    def wrappers(self) -> list[Wrapper]:
        return []

    @property
    def calls_function(self) -> bool:
        return any(wrapper.calls for wrapper in self.wrappers)

    def signature_with(self, shown: dict[str, str], returns: str) -> str:
        """`def name(...)`, with `...` for each run of parameters that are not in `shown`."""
        items: list[str] = []
        for parameter in tree.all_parameters(self.scope.arguments):
            plain = parameter.arg if parameter is self.scope.receiver else "..."
            item = shown.get(parameter.arg, plain)
            if [item] != items[-1:]:
                items.append(item)
        return f"def {self.scope.name}({', '.join(items)}) -> {returns}"


def decorator_type(form: Form, gives: str) -> str:
    return f"Callable[[{forms.shown(form.takes)}], {gives}]"
