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
_ENCODER, _DECODER = json.JSONEncoder(ensure_ascii=False), json.JSONDecoder()
_HASH = re.compile("." * HASH_LENGTH)


def to_line(entry: Entry) -> str:
    fields = {
        "file": entry.file,
        "function": entry.function,
        "variant": entry.variant or None,
        "decorators": [
            [step.name, _EFFECT_NAMES[step.changes_type, step.loses]]
            + ([step.signature] if step.signature else [])
            for step in entry.steps
        ],
        "type": entry.template,
        "classes": entry.classes or None,
        "fingerprint": entry.fingerprint and _fingerprint_text(entry.fingerprint),
    }
    return _ENCODER.encode({key: value for key, value in fields.items() if value is not None})


def from_line(line: str) -> tuple[Entry, str]:
    """The entry, and any comment after it. Raises `ValueError` or `RecursionError`."""
    fields, end = _DECODER.raw_decode(line)
    comment = line[end:].lstrip(" \t")
    if comment and not comment.startswith("#"):
        raise ValueError(line)
    match {"variant": "", "classes": [], "fingerprint": "", **_as_object(fields)}:
        case {
            "file": str(file),
            "function": str(function),
            "variant": str(variant),
            "decorators": [*steps],
            "type": str(template),
            "classes": [*classes],
            "fingerprint": str(fingerprint),
            **others,
        } if file and function and steps and not others:
            stack, names = tuple(map(_step, steps)), tuple(map(str, classes))
            entry = Entry(file, function, variant, stack, template, names, _read(fingerprint))
            return entry, comment
    raise ValueError(line)


def _as_object(fields: object) -> dict[str, object]:
    if not isinstance(fields, dict):
        raise ValueError(fields)
    return fields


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


def _read(fingerprint: str) -> Fingerprint | None:
    if not fingerprint:
        return None
    signature, body, *lookalikes = fingerprint.split("-")
    sample = Words(frozenset(_HASH.findall(signature)), frozenset(_HASH.findall(body)))
    return Fingerprint(sample, tuple(lookalikes))
