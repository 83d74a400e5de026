"""Word what `diff` found as Markdown, for a pull request."""

from collections.abc import Iterator, Sequence

from paramspec_lint.workflows.history.comparison import TypeChange
from paramspec_lint.workflows.markdown import code, row
from paramspec_lint.workflows.ranking.tally import Tally

# GitHub refuses a comment of more than 65,536 characters.
_MOST_CHANGES, _MOST_ERRORS = 25, 5


def summary(revision: str, old: Tally, new: Tally, changes: Sequence[TypeChange]) -> Iterator[str]:
    yield f"### Decorated functions that keep their type: {old.percent} → {new.percent}"
    yield ""
    yield f"{_share(old)} at {code(revision)}, and {_share(new)} now."
    regressions = [change for change in changes if change.is_regression]
    gains = [change for change in changes if change.is_gain and not change.is_regression]
    others = [change for change in changes if not (change.is_gain or change.is_regression)]
    if not changes:
        yield from ("", "No decorator changed a function's type.")
    sections = {"Regressions": regressions, "Gains": gains, "Other changes": others}
    for title, listed in sections.items():
        if listed:
            yield from ("", f"#### {title} ({len(listed):,})", "")
            yield from _table(listed[:_MOST_CHANGES])
            yield from _more(listed, _MOST_CHANGES)
            for change in listed[:_MOST_CHANGES]:
                yield from _errors(change)


def _share(tally: Tally) -> str:
    return f"{tally.kept:,} of {tally.decorated:,}"


def _table(changes: Sequence[TypeChange]) -> Iterator[str]:
    yield from (row("Function", "Where", "Change"), "|---|---|---|")
    for change in changes:
        function = change.function
        place = code(f"{function.path}:{function.line}")
        yield row(code(function.name), place, _with_code(change.description))


def _with_code(sentence: str) -> str:
    """Every name and type in our sentences stands in double quotes."""
    parts = sentence.split('"')
    if len(parts) % 2 == 0 or any(set("`<[*_&") & set(words) for words in parts[::2]):
        return code(sentence)  # A type has quotes of its own.
    parts[1::2] = map(code, parts[1::2])
    return "".join(parts)


def _errors(change: TypeChange) -> Iterator[str]:
    if change.errors:
        yield from ("", f"New mypy errors from {code(change.function.name)}:", "")
    for error in change.errors[:_MOST_ERRORS]:
        yield f"- {code(f'{error.path}:{error.line}')}: {code(f'{error.message} [{error.code}]')}"
    yield from _more(change.errors, _MOST_ERRORS)


def _more(items: Sequence[object], listed: int) -> Iterator[str]:
    if len(items) > listed:
        yield from ("", f"... and {len(items) - listed:,} more.")
