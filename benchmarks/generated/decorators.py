"""Draw decorators from the fragments."""

import random

from generated.composing import compose
from generated.fragments import FragmentError
from generated.running import observe, trial_of

SUBJECT_WEIGHTS = {"function": 6, "method": 2, "coroutine": 2, "generator": 1}
STEP_COUNTS = (0, 1, 1, 1, 2, 2, 3)
# Without this, few decorators would be transparent, and one fragment would hide another's fault.
SHARE_OF_PLAIN = {"shape": 0.2, "step": 0, "call": 0.5, "result": 0.45}
MOST_ATTEMPTS = 300


def draw(fragments, chance, wanted):
    """Returns a subject, and fragments for it in their order. One is `wanted`, unless None."""
    subjects = [name for name in SUBJECT_WEIGHTS if not wanted or name in wanted.subjects]
    (subject,) = chance.choices(subjects, [SUBJECT_WEIGHTS[name] for name in subjects])

    def suited(kind):
        return [
            each for each in fragments.values() if each.kind == kind and subject in each.subjects
        ]

    def one(kind):
        if wanted and wanted.kind == kind:
            return wanted
        if chance.random() < SHARE_OF_PLAIN[kind]:
            return fragments[f"plain_{kind}"]
        return chance.choice(suited(kind))

    steps = list(dict.fromkeys(one("step") for _ in range(chance.choice(STEP_COUNTS))))
    if wanted and wanted.kind == "step":
        steps = list(dict.fromkeys([wanted, *chance.sample(suited("step"), chance.randrange(3))]))
        chance.shuffle(steps)
    return subject, [one("shape"), *steps, one("call"), one("result")]


def generate(fragments, seed, number, only=()):
    """Returns one trial, which depends on no other. It uses one of `only`, if there are any."""
    chance = random.Random(f"{seed} {number}")
    wanted = None
    if only:
        wanted = only[number % len(only)]
    for _ in range(MOST_ATTEMPTS):
        decorator = compose(*draw(fragments, chance, wanted), chance)
        if decorator and (not wanted or wanted.name in decorator.fragments):
            if seen := observe(decorator):
                return trial_of(seen)
    raise FragmentError(f"{wanted.name}: no call reaches the function through this fragment")
