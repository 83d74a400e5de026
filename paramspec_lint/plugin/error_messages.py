"""The wording of the plugin's three errors. `rules.py` decides when each is due."""

from collections.abc import Sequence
from dataclasses import dataclass

from paramspec_lint.baseline.observations import (
    Declaration,
    DecoratorSource,
    DecoratorUse,
    Function,
    Loss,
    Origin,
    last_name,
)
from paramspec_lint.plugin.shortening import shortened

_LOST = {
    Loss.PARAMETERS: "parameters",
    Loss.RESULT: "result",
    Loss.BOTH: "parameters and result",
}
_ACCEPT = 'run "paramspec-lint baseline"'
_TYPE_WIDTH = 100


@dataclass(frozen=True)
class Message:
    headlines: tuple[str, ...]
    """What is wrong and what to do, in ever fewer words."""
    sentence: str
    """What is wrong, with the types, for where there is room."""
    was: str
    now: str
    advice: tuple[str, ...] = (f"To accept this, {_ACCEPT}",)
    """What the headline has no room for."""

    def lines(self, headline_width: int, note_width: int) -> list[str]:
        """The headline, and then its notes."""
        fitting = (each for each in self.headlines if len(each) <= headline_width)
        headline = next(fitting, self.headlines[-1])
        types = [f'Its type changes from "{self.was}" to "{self.now}"']
        if len(types[0]) > note_width:
            was, now = shortened(self.was, self.now, note_width - len("Before: "))
            types = [f"Before: {was}", f"After:  {now}"]
        if _ACCEPT in headline:
            return [headline, *types]
        return [headline, *types, *self.advice]


def erased(function: Function, use: DecoratorUse, loss: Loss, is_fixable: bool) -> Message:
    remedy, short_remedy, *why = _how_to_restore(use.source, is_fixable)
    lost, name, own = _LOST[loss], last_name(use.written), function.name
    briefly = "type" if loss == Loss.BOTH else lost
    problem = f'Decorator "{use.name}" erases the {lost} of "{own}"'
    headlines = (
        f"{problem}; {remedy}",
        f"{problem}; {short_remedy}",
        f'Decorator "{use.name}" erases the {briefly} of "{own}"; {short_remedy}',
        f'Decorator "{name}" erases the {briefly} of "{own}"; {short_remedy}',
        f'"@{name}" erases the {briefly} of "{own}"; {short_remedy}',
        f'"@{name}" erases the {briefly} of "{last_name(own)}"; {short_remedy}',
        f'"@{name}" erases "{last_name(own)}"; {short_remedy}',
        f"@{name} erases {last_name(own)}; {short_remedy}".replace('"', ""),
        f'"@{name}" erases its {briefly}; {short_remedy}',
    )
    was, now = shortened(function.before, function.after, _TYPE_WIDTH)
    accept = f'To accept this, {_ACCEPT} or add "{use.name}" to "allow-decorators"'
    sentence = f'{problem}: "{was}" becomes "{now}"'
    return Message(headlines, sentence, function.before, function.after, (*why, accept))


def _how_to_restore(source: DecoratorSource, is_fixable: bool) -> tuple[str, ...]:
    """Return the remedy, the same in fewer words, and any note that it needs."""
    cast = "cast it to a typed decorator, or allow it", "cast or allow it"
    match source:
        case DecoratorSource(origin=Origin.UNRESOLVED):
            why = "mypy has no types for its module: it is missing, has no stubs, or is skipped"
            return "give mypy the types of its module", "get its types", why
        case DecoratorSource(origin=Origin.INSTALLED):
            return cast
        case _ if is_fixable:
            return 'type it precisely (try "paramspec-fix")', 'try "paramspec-fix"'
        case DecoratorSource(declaration=Declaration.REWRAPPED):
            why = "Another decorator builds it from its function, so annotating that will not help"
            return *cast, why
        case DecoratorSource(declaration=Declaration.UNKNOWN):
            return "annotate the object that it comes from", "type its owner"
        case DecoratorSource(declaration=Declaration.VARIABLE):
            return "declare a precise type for that name", "declare its type"
        case DecoratorSource(path=str(path)) if path.endswith(".pyi"):
            return "type it precisely in its stub", "fix its stub"
    why = 'No automatic fix is known for it; "paramspec-lint check" says why'
    return "type it precisely by hand", "type it by hand", why


def removed(
    function: Function, gone: Sequence[str], new: Sequence[DecoratorUse], was: str
) -> Message:
    if not new:
        return _change(gone, "removed", "from", function, was)
    briefly = _change(gone, "replaced", "on", function, was)
    fully = _change(gone, f"replaced by {_quoted(_names(new))}", "on", function, was)
    return Message((*fully.headlines[:5], *briefly.headlines), fully.sentence, was, function.after)


def reordered(function: Function, uses: Sequence[DecoratorUse], was: str) -> Message:
    return _change(_names(uses), "reordered", "on", function, was)


def redefined(function: Function, uses: Sequence[DecoratorUse], was: str) -> Message:
    names, own = _names(uses), function.name
    short = _quoted([f"@{last_name(name)}" for name in names])
    problem = f"The signature of decorator {_quoted(names)} changed"
    problems = (
        f'{problem}, and so did the type of "{own}"',
        f'Decorator {_quoted(names)} changed the type of "{own}"',
        f'{short} changed the type of "{own}"',
        f'{short} changed the type of "{last_name(own)}"',
        f"{short} changed its type",
    )
    sentence = f'{problem}, which changes the type of "{own}" {_from_to(was, function)}'
    return Message(_with_remedy(problems), sentence, was, function.after)


def more_precise(function: Function, uses: Sequence[DecoratorUse], was: str) -> Message:
    return _change(_names(uses), "made more precise", "on", function, was)


def added(function: Function, uses: Sequence[DecoratorUse], was: str) -> Message:
    return _change(_names(uses), "added", "to", function, was)


def _change(names: Sequence[str], action: str, on: str, function: Function, was: str) -> Message:
    noun, verb = ("Decorator", "was") if len(names) == 1 else ("Decorators", "were")
    own, short = function.name, _quoted([f"@{last_name(name)}" for name in names])
    problem = f'{noun} {_quoted(names)} {verb} {action} {on} "{own}"'
    problems = (
        f"{problem}, which changes its type",
        problem,
        f'{short} {verb} {action} {on} "{own}"',
        f'{short} {verb} {action} {on} "{last_name(own)}"',
        f"{short} {verb} {action}",
        f"{noun} {action}",
    )
    sentence = f"{problem}, which changes its type {_from_to(was, function)}"
    return Message(_with_remedy(problems), sentence, was, function.after)


def _with_remedy(problems: Sequence[str]) -> tuple[str, ...]:
    return (
        *(f"{problem}; undo that or {_ACCEPT}" for problem in problems[:2]),
        *(f"{problem}; undo or accept it" for problem in problems[1:]),
    )


def _from_to(was: str, function: Function) -> str:
    return 'from "{}" to "{}"'.format(*shortened(was, function.after, _TYPE_WIDTH))


def _names(uses: Sequence[DecoratorUse]) -> list[str]:
    return [use.name for use in uses]


def _quoted(names: Sequence[str]) -> str:
    return " and ".join(f'"{name}"' for name in names)
