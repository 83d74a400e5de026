"""The words of the three errors."""

from collections.abc import Sequence

from paramspec_lint.baseline.observations import DecoratorUse, Function, Loss, Origin

RESTORE = "restore the decorator"
RESTORE_ORDER = "restore their order"
RESTORE_SIGNATURE = "restore the decorator's signature"
_LOST = {
    Loss.PARAMETERS: "parameters",
    Loss.RESULT: "result",
    Loss.BOTH: "parameters and result",
}


def erased(function: Function, use: DecoratorUse, loss: Loss) -> str:
    return (
        f'Decorator "{use.name}" erases the {_LOST[loss]} of "{function.name}": '
        f'"{function.before}" becomes "{function.after}"'
    )


def how_to_restore(use: DecoratorUse) -> str:
    allow = 'list it in "allow-decorators"'
    if use.source.origin is Origin.PROJECT:
        return f'annotate the decorator (try "paramspec-fix") or {allow}'
    if use.source.origin is Origin.UNRESOLVED:
        return f"mypy has no types for its module, so install them or {allow}"
    return f"wrap the decorator in a typed one or {allow}"


def removed(function: Function, gone: Sequence[str], new: Sequence[DecoratorUse], was: str) -> str:
    action = f"replaced by {_quoted(_names(new))} on" if new else "removed from"
    return _sentence(gone, action, function, was)


def reordered(function: Function, uses: Sequence[DecoratorUse], was: str) -> str:
    return _sentence(_names(uses), "reordered on", function, was)


def redefined(function: Function, uses: Sequence[DecoratorUse], was: str) -> str:
    return (
        f"The signature of decorator {_quoted(_names(uses))} changed, which changes the type of "
        f'"{function.name}" from "{was}" to "{function.after}"'
    )


def more_precise(function: Function, uses: Sequence[DecoratorUse], was: str) -> str:
    return _sentence(_names(uses), "made more precise on", function, was)


def added(function: Function, uses: Sequence[DecoratorUse], was: str) -> str:
    return _sentence(_names(uses), "added to", function, was)


def _sentence(names: Sequence[str], action: str, function: Function, was: str) -> str:
    subject = "Decorator {} was" if len(names) == 1 else "Decorators {} were"
    return (
        f'{subject.format(_quoted(names))} {action} "{function.name}", '
        f'which changes its type from "{was}" to "{function.after}"'
    )


def _names(uses: Sequence[DecoratorUse]) -> list[str]:
    return [use.name for use in uses]


def _quoted(names: Sequence[str]) -> str:
    return " and ".join(f'"{name}"' for name in names)
