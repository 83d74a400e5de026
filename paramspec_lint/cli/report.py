"""`paramspec-lint report`: rank decorators by the functions whose types they erase."""

import argparse
import os
from collections.abc import Sequence
from dataclasses import replace

from paramspec_lint.baseline.observations import ASSIGNED, SurveyedModule
from paramspec_lint.checkers.mypy.runner import CACHE_VARIABLE, mypy_runner
from paramspec_lint.cli.mypy_options import add_mypy_arguments, mypy_choice, relay_warnings
from paramspec_lint.cli.terminal import CLEAN, FOUND, Progress, count, say
from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.workflows.ranking.formats import FORMATS, Ranking
from paramspec_lint.workflows.ranking.remedies import find_remedies, general_advice
from paramspec_lint.workflows.ranking.tally import modules_in, tally
from paramspec_lint.workflows.running.batch import Batch


def _percentage(text: str) -> float:
    try:
        if 0 <= (value := float(text.removesuffix("%"))) <= 100:
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"`{text}` is no percentage from 0 to 100")


def _whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"`{text}` is no whole number")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="*",
        metavar="PATH",
        help="count the functions in these (default: what mypy is configured to check)",
    )
    add("--output-format", "--format", choices=FORMATS, default="text")
    add("--top", type=_whole_number, metavar="N", help="list only the N worst decorators")
    add(
        "--fail-under",
        type=_percentage,
        metavar="PERCENT",
        help="exit 1 if a smaller share of decorated functions keep their type",
    )
    add_mypy_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    with Progress() as progress:
        with mypy_runner(mypy_choice(arguments)) as mypy:
            progress.status("running mypy")
            request = replace(mypy.request, paths=arguments.paths, count_restorable=True)
            survey = mypy.survey(request)
        modules = modules_in(survey.modules, arguments.paths)
        if not modules:
            where = ", ".join(arguments.paths) or "."
            raise ParamspecLintError(f"{where}: mypy checks no project file there")
        counts = tally(modules)
        listed = counts.erasers[: arguments.top]
        use_cache = CACHE_VARIABLE not in os.environ  # That keeps all files out of the project.
        batch = Batch(use_cache=use_cache, progress=progress.bar, python=arguments.python)
        sources = [each.source for each in listed]
        remedies = find_remedies(sources, survey, batch, _mypy_flags(arguments))
    relay_warnings(survey)
    _note_uncounted(modules)
    rows = tuple(zip(listed, remedies, strict=True))
    ranking = Ranking(counts, rows, tuple(general_advice(counts, survey)))
    print("\n".join(FORMATS[arguments.output_format](ranking)))
    if arguments.fail_under is not None and counts.percent_kept < arguments.fail_under:
        say(f"{counts.percent} is under the required {arguments.fail_under:g}%.")
        return FOUND
    return CLEAN


def _note_uncounted(modules: Sequence[SurveyedModule]) -> None:
    skipped = (each for module in modules for each in module.skipped if each.variant != ASSIGNED)
    if number := sum(bool(each.decorators) for each in skipped):
        say(f"note: not counted: {count(number, 'decorated function')} in code that mypy skips")


def _mypy_flags(arguments: argparse.Namespace) -> list[str]:
    given = {
        "--mypy": arguments.mypy,
        "--python": arguments.python,
        "--mypy-config": arguments.mypy_config,
    }
    return [word for flag, value in given.items() if value for word in (flag, value)]
