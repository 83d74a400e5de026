"""Count the decorated functions that keep their type, and whose doing the others are."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from paramspec_lint.baseline.observations import (
    DecoratorSource,
    DecoratorUse,
    Function,
    SurveyedModule,
)
from paramspec_lint.project.locations import is_within

# These declare something about a function. Counting them would only flatter the share.
_DECLARATIONS = frozenset(
    {
        *("builtins.property", "builtins.staticmethod", "builtins.classmethod"),
        *("abc.abstractmethod", "abc.abstractproperty", "enum.property"),
        *("functools.cached_property", "functools.wraps", "types.DynamicClassAttribute"),
        *(
            f"{module}.{name}"
            for module in ("typing", "typing_extensions")
            for name in ("overload", "override", "final", "type_check_only")
        ),
    }
)


@dataclass(frozen=True)
class Eraser:
    source: DecoratorSource
    erased: int
    """The functions that it would erase even if it were their only decorator."""
    alone: int
    """Those of them that no other decorator erases, which come back when it is fixed."""


@dataclass(frozen=True)
class Tally:
    decorated: int
    kept: int
    erasers: tuple[Eraser, ...]
    """The worst first."""
    restorable: int
    """How many more would keep their type with `restore-types`."""
    forwarding: int
    """The functions, decorated or not, that pass untyped arguments on."""
    forwarding_restorable: int

    @property
    def percent_kept(self) -> float:
        if not self.decorated:
            return 100
        return 100 * self.kept / self.decorated

    @property
    def percent(self) -> str:
        """The share rounded down, so that 100% means all."""
        tenths = 1000 * self.kept // self.decorated if self.decorated else 1000
        return f"{tenths / 10:.1f}%"


def modules_in(modules: Sequence[SurveyedModule], paths: Sequence[str]) -> list[SurveyedModule]:
    """A survey also has the modules that the paths import."""
    return [each for each in modules if not paths or any(is_within(each.path, p) for p in paths)]


def tally(modules: Iterable[SurveyedModule]) -> Tally:
    functions = [function for each in modules for function in each.functions]
    counted = list(filter(_counts, functions))
    stacks = [_erasers(function) for function in counted if function.lost]
    erased = Counter(source for stack in stacks for source in stack)
    alone = Counter(source for stack in stacks if len(stack) == 1 for source in stack)
    erasers = sorted(
        (Eraser(source, number, alone[source]) for source, number in erased.items()),
        key=lambda each: (-each.erased, -each.alone, each.source.fullname, each.source.line or 0),
    )
    return Tally(
        len(counted),
        len(counted) - len(stacks),
        tuple(erasers),
        restorable=sum(function.is_restorable for function in counted),
        forwarding=sum(function.forwards for function in functions),
        forwarding_restorable=sum(function.regains_parameters for function in functions),
    )


def _counts(function: Function) -> bool:
    is_seen = function.checked and not function.behind_overloads
    return is_seen and not all(map(_only_declares, function.decorators))


def _only_declares(use: DecoratorUse) -> bool:
    return use.source.fullname in _DECLARATIONS and not use.takes


def _erasers(function: Function) -> set[DecoratorSource]:
    return {use.source for use in function.decorators if use.takes or use.loses & function.lost}
