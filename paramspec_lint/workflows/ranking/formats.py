"""Render a ranking as text, JSON or Markdown."""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from paramspec_lint.baseline.observations import DecoratorSource, Origin
from paramspec_lint.workflows.markdown import code, prose, row
from paramspec_lint.workflows.ranking.remedies import Fixable, Remedy
from paramspec_lint.workflows.ranking.tally import Eraser, Tally

_BAR_WIDTH = 20
_LEGEND = "█ come back when this decorator alone is fixed, ░ are also erased by another"
_VERDICTS = {
    Fixable.YES: "fixable",
    Fixable.PARTLY: "fixable in part",
    Fixable.UNSAFE: "unsafe fix",
    Fixable.BY_HAND: "fix by hand",
    Fixable.NO: "not fixable here",
}


@dataclass(frozen=True)
class Ranking:
    tally: Tally
    rows: tuple[tuple[Eraser, Remedy], ...]
    """The worst of the tally's erasers, or all."""
    advice: tuple[str, ...]
    """What concerns the whole project."""

    @property
    def unlisted(self) -> int:
        return len(self.tally.erasers) - len(self.rows)


def _headline(tally: Tally) -> str:
    if not tally.decorated:
        return "No decorated functions."
    noun = "function keeps its" if tally.decorated == 1 else "functions keep their"
    return f"{tally.kept:,} of {tally.decorated:,} decorated {noun} type ({tally.percent})."


def _forwarding(tally: Tally) -> Iterator[str]:
    if tally.forwarding:
        noun = "function passes" if tally.forwarding == 1 else "functions pass"
        yield (
            f"{tally.forwarding:,} {noun} untyped arguments on, and `restore-types` "
            f"brings back the parameters of {tally.forwarding_restorable:,}."
        )


def _bar(eraser: Eraser, tally: Tally) -> str:
    width = math.ceil(_BAR_WIDTH * eraser.erased / tally.erasers[0].erased)
    solid = max(round(width * eraser.alone / eraser.erased), min(eraser.alone, 1))
    return ("█" * solid).ljust(width, "░")


def _place(source: DecoratorSource) -> str:
    if source.origin is not Origin.PROJECT:
        return str(source.origin.value)
    return ":".join(str(part) for part in (source.path, source.line) if part) or "unknown"


def _with_reason(verdict: str, remedy: Remedy) -> str:
    return ": ".join(filter(None, [verdict, remedy.reason]))


def _text(ranking: Ranking) -> Iterator[str]:
    yield _headline(ranking.tally)
    yield from _forwarding(ranking.tally)
    if not ranking.rows:
        return
    yield from ("", f"erases  alone  {'':{_BAR_WIDTH}}  decorator")
    indent = " " * 15
    for eraser, remedy in ranking.rows:
        bar, source = _bar(eraser, ranking.tally), eraser.source
        yield f"{eraser.erased:6,} {eraser.alone:6,}  {bar:{_BAR_WIDTH}}  {source.fullname}"
        place = f"{_place(source)}, " if source.origin is Origin.PROJECT else ""
        yield f"{indent}{place}{_with_reason(_VERDICTS[remedy.fixable], remedy)}"
        if remedy.command:
            yield f"{indent}$ {remedy.command}"
    if ranking.unlisted:
        yield f"{indent}... and {ranking.unlisted:,} more"
    yield from ("", f"{_LEGEND}.", *ranking.advice)


def _markdown(ranking: Ranking) -> Iterator[str]:
    yield f"**{_headline(ranking.tally)}**"
    yield from _forwarding(ranking.tally)
    if not ranking.rows:
        return
    yield ""
    yield "| Decorator | Erases | Back if fixed alone | | Defined | Fixable | Command |"
    yield "|---|--:|--:|---|---|---|---|"
    for eraser, remedy in ranking.rows:
        yield row(
            code(eraser.source.fullname),
            f"{eraser.erased:,}",
            f"{eraser.alone:,}",
            _bar(eraser, ranking.tally),
            code(_place(eraser.source)),
            prose(_with_reason(remedy.fixable.value, remedy)),
            code(remedy.command) if remedy.command else "",
        )
    more = f"{ranking.unlisted:,} more are not listed. " if ranking.unlisted else ""
    yield from ("", f"{more}{_LEGEND}.", *ranking.advice)


def _json(ranking: Ranking) -> Iterator[str]:
    tally = ranking.tally
    decorators = [
        {
            "name": eraser.source.fullname,
            "origin": eraser.source.origin.value,
            "path": eraser.source.path if eraser.source.origin is Origin.PROJECT else None,
            "line": eraser.source.line,
            "erases": eraser.erased,
            "regained_alone": eraser.alone,
            "fixable": remedy.fixable.value,
            "command": remedy.command,
            "reason": remedy.reason,
        }
        for eraser, remedy in ranking.rows
    ]
    totals = {
        "decorated": tally.decorated,
        "kept": tally.kept,
        "erased": tally.decorated - tally.kept,
        "percent_kept": float(tally.percent.removesuffix("%")),
        "restorable": tally.restorable,
        "forwarding": tally.forwarding,
        "forwarding_restorable": tally.forwarding_restorable,
    }
    yield json.dumps({**totals, "advice": ranking.advice, "decorators": decorators}, indent=2)


FORMATS: dict[str, Callable[[Ranking], Iterator[str]]] = {
    "text": _text,
    "json": _json,
    "markdown": _markdown,
}
