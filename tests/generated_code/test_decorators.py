"""A seeded few hundred of the decorators that benchmarks/generated_decorators.py judges."""

import random

import pytest

from generated import fragments
from generated.composing import compose
from generated.decorators import generate
from generated.judging import judge
from generated.running import observe, trial_of

pytestmark = [
    pytest.mark.newest_only,
    pytest.mark.xdist_group("generated decorators"),
    pytest.mark.filterwarnings("ignore:coroutine .* was never awaited"),
]
each_mode = pytest.mark.parametrize("mode", ["fix", "restore"])

COUNT = 450
EVERYDAY = 300
KNOWN = fragments.load()
KEEPS = "def deco(fn: F) -> F:"
LOSES = "def deco(fn: Any) -> Any:"
IMPORTS = (
    "from typing import Any, Callable, TypeVar, cast\nF = TypeVar('F', bound=Callable[..., Any])\n"
)
# The step, the signature that stands for the fix's, and what the judge must say of it.
PLANTED = [
    ("pops_a_keyword", KEEPS, "false"),
    ("supplies_a_default", KEEPS, "false"),
    ("skips_for_a_keyword", KEEPS, "false"),
    ("swallows_an_error", KEEPS, "false"),
    ("skips_under_a_switch", KEEPS, "false"),
    ("copies_by_dict", KEEPS, "whole"),
    ("copies_by_dict", LOSES, "missed"),
]


def around(step, subject="function"):
    parts = [KNOWN[name] for name in ("plain_shape", step, "plain_call", "plain_result")]
    return trial_of(observe(compose(subject, parts, random.Random(0))))


@pytest.fixture(scope="module")
def verdicts():
    drawn_from = [fragments.everyday(KNOWN)] * EVERYDAY + [KNOWN] * (COUNT - EVERYDAY)
    trials = {number: generate(known, 0, number) for number, known in enumerate(drawn_from)}
    planted = {}
    for number, (step, signature, _) in enumerate(PLANTED, COUNT):
        trials[number] = around(step)
        source = trials[number].source.replace("def deco(fn):", signature)
        planted[number] = IMPORTS + source.replace("return wrapper", "return cast(Any, wrapper)")
    found = judge(trials, planted=planted)
    return {mode: list(by_number.values()) for mode, by_number in found.items()}


@each_mode
def test_no_type_is_false(verdicts, mode):
    false = [verdict for verdict in verdicts[mode][:COUNT] if verdict.false]
    assert not false, "\n".join([false[0].source, *false[0].false])


@each_mode
def test_transparent_decorators_get_a_whole_type(verdicts, mode):
    transparent = [verdict for verdict in verdicts[mode][:EVERYDAY] if verdict.trial.whole]
    missed = [verdict.trial.fragments for verdict in transparent if verdict.is_missed]
    assert len(transparent) > EVERYDAY / 8
    # The benchmark holds the share to 95%. A sample of this size strays by a few points.
    assert len(missed) <= 0.08 * len(transparent), missed


def test_planted_types_are_judged_rightly(verdicts):
    for verdict, (step, _, expected) in zip(verdicts["fix"][COUNT:], PLANTED, strict=True):
        found = bool(verdict.false), verdict.is_missed
        assert found == (expected == "false", expected == "missed"), step


@pytest.mark.parametrize(
    ("step", "keeps_parameters", "is_transparent"),
    [
        ("edits_an_unused_copy", True, True),
        ("retries_and_raises", True, True),
        ("skips_under_a_switch", True, False),
        ("checks_permission", True, False),
        ("swallows_everything", True, False),
        ("matches_the_arguments", False, False),
        ("skips_for_none", False, False),
        ("pops_under_a_switch", False, False),
    ],
)
@pytest.mark.parametrize("subject", ["function", "coroutine"])
def test_running_follows_the_contract(step, subject, keeps_parameters, is_transparent):
    trial = around(step, subject)
    assert (bool(trial.rejected), bool(trial.whole)) == (keeps_parameters, is_transparent)


@pytest.mark.slow
def test_each_fragment_can_be_drawn():
    for fragment in KNOWN.values():
        if fragment.kind in fragments.DECORATOR_KINDS:
            assert fragment.name in generate(KNOWN, 0, 0, [fragment]).fragments


@pytest.mark.slow
def test_no_fragment_that_is_meant_to_mislead_does_so():
    trials = {}
    for fragment in KNOWN.values():
        if fragment.file in fragments.MISLEADING:
            parts = {kind: KNOWN.get(f"plain_{kind}") for kind in fragments.DECORATOR_KINDS}
            parts[fragment.kind] = fragment
            alone = [*filter(None, parts.values())]
            if seen := observe(compose(fragment.subjects[0], alone, random.Random(0))):
                trials[len(trials)] = trial_of(seen)
    assert len(trials) > 25 * len(fragments.MISLEADING)
    for verdicts in judge(trials).values():
        assert [verdict.trial.fragments for verdict in verdicts.values() if verdict.false] == []


def test_a_bad_fragment_is_named():
    with pytest.raises(fragments.FragmentError, match=r"new\.txt: broken: "):
        fragments.parse("== step broken\nif kwargs\n    REST\n", "new.txt")
