"""One entry as one line of JSON."""

import json
import re

from paramspec_lint.baseline.entries import Entry, Step
from paramspec_lint.baseline.fingerprints import HASH_LENGTH, Fingerprint, Words
from paramspec_lint.baseline.observations import Loss

_EFFECTS = {
    "keeps": (False, Loss.NONE),
    "changes": (True, Loss.NONE),
    "erases parameters": (True, Loss.PARAMETERS),
    "erases result": (True, Loss.RESULT),
    "erases": (True, Loss.BOTH),
}
_EFFECT_NAMES = {effect: name for name, effect in _EFFECTS.items()}
_DECODER = json.JSONDecoder()
_HASH = re.compile("." * HASH_LENGTH)


def to_line(entry: Entry) -> str:
    fields = {
        "file": entry.file,
        "function": entry.function,
        "variant": entry.variant,
        "decorators": [_step_fields(step) for step in entry.steps],
        "type": entry.template,
        "classes": entry.classes,
        "signature": entry.signature,
        "fingerprint": entry.fingerprint and _fingerprint_text(entry.fingerprint),
    }
    return json.dumps({key: value for key, value in fields.items() if value}, ensure_ascii=False)


def from_line(line: str) -> tuple[Entry, str]:
    """Return the entry and any comment after it, or raise `ValueError` or `RecursionError`."""
    fields, end = _DECODER.raw_decode(line)
    comment = line[end:].lstrip(" \t")
    if not isinstance(fields, dict) or comment[:1] not in ("", "#"):
        raise ValueError(line)
    match {"variant": "", "classes": [], "signature": "", "fingerprint": "", **fields}:
        case {
            "file": str(file),
            "function": str(function),
            "variant": str(variant),
            "decorators": [*steps],
            "type": str(template),
            "classes": [*classes],
            "signature": str(signature),
            "fingerprint": str(fingerprint),
            **others,
        } if file and function and steps and template and not others:
            stack, names = tuple(map(_step, steps)), tuple(map(str, classes))
            hints = names, _fingerprint(fingerprint), signature
            return Entry(file, function, variant, stack, template, *hints), comment
    raise ValueError(line)


def _step_fields(step: Step) -> list[str]:
    effect = _EFFECT_NAMES[step.changes_type, step.loses]
    return [step.name, effect, *filter(None, [step.signature])]


def _step(fields: object) -> Step:
    match fields:
        case [str(name), str(effect)] if effect in _EFFECTS:
            return Step(name, *_EFFECTS[effect])
        case [str(name), str(effect), str(signature)] if effect in _EFFECTS:
            return Step(name, *_EFFECTS[effect], signature)
    raise ValueError(fields)


def _fingerprint_text(fingerprint: Fingerprint) -> str:
    parts = ("".join(sorted(part)) for part in fingerprint.sample)
    return "-".join([*parts, *fingerprint.lookalikes])


def _fingerprint(fingerprint: str) -> Fingerprint | None:
    if not fingerprint:
        return None
    signature, body, *lookalikes = fingerprint.split("-")
    sample = Words(frozenset(_HASH.findall(signature)), frozenset(_HASH.findall(body)))
    return Fingerprint(sample, tuple(lookalikes))
