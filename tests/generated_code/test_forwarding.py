"""Some of the chains that benchmarks/generated_forwarding.py judges."""

import pytest

from generated import forwarding, fragments
from generated.judging import judge

pytestmark = [pytest.mark.newest_only, pytest.mark.xdist_group("generated forwarding")]

COUNT = 150
KNOWN = fragments.load()


@pytest.fixture(scope="module")
def verdicts():
    trials = {number: forwarding.generate(KNOWN, 0, number) for number in range(COUNT)}
    return judge(trials, ["restore"])["restore"].values()


def test_no_call_that_works_is_rejected(verdicts):
    false = [verdict for verdict in verdicts if verdict.false]
    assert not false, "\n".join([false[0].source, *false[0].false])


def test_many_wrong_calls_are_rejected(verdicts):
    caught = sum(len(verdict.caught) for verdict in verdicts)
    let_through = sum(len(verdict.let_through) for verdict in verdicts)
    assert caught > let_through / 2


@pytest.mark.newest_only
def test_the_signature_of_the_wrong_base_is_caught():
    chain = forwarding.Chain(KNOWN["typed"])
    entry = chain.add(KNOWN["constructor_in_a_diamond"], KNOWN["passes_both"], [], False)
    trial = forwarding.trial_of(chain, entry)
    planted = trial.source.replace("self, *args, **kwargs", "self, name: str, size: int, scale=1")
    verdict = judge({0: trial}, ["fix"], planted={0: planted})["fix"][0]
    assert any("Link1('tea', 1, steam=1)" in statement for statement in verdict.false)
    assert not any("Link1_left" in statement for statement in verdict.false)
    assert (len(verdict.caught), verdict.let_through) == (4, [])


@pytest.mark.newest_only
def test_each_fragment_can_be_drawn():
    for fragment in KNOWN.values():
        if fragment.kind in fragments.FORWARDING_KINDS:
            assert fragment.name in forwarding.generate(KNOWN, 0, 0, [fragment]).fragments
