"""The baseline as bytes: a header, then one JSON object a line."""

import json
import re
from collections.abc import Iterable

from paramspec_lint.baseline.entries import Entry, Step
from paramspec_lint.baseline.observations import Loss
from paramspec_lint.errors import ParamspecLintError

FORMAT = 1
_HEADER = f"# paramspec-lint baseline, format {FORMAT}. Update it with `paramspec-lint baseline`."
_HEADER_PATTERN = re.compile(r"# paramspec-lint baseline, format (\d{1,9})\b")
_MERGE_MARKERS = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")
_REMEDY = "restore it, or delete it and run `paramspec-lint baseline`"
_EFFECTS = {
    "keeps": (False, Loss.NONE),
    "changes": (True, Loss.NONE),
    "erases parameters": (True, Loss.PARAMETERS),
    "erases result": (True, Loss.RESULT),
    "erases": (True, Loss.BOTH),
}
_ENCODER = json.JSONEncoder(ensure_ascii=False)
_EFFECT_NAMES = {effect: name for name, effect in _EFFECTS.items()}


def dump(entries: Iterable[Entry]) -> bytes:
    lines = [_HEADER, *sorted(map(_line, entries)), ""]
    # The bytes of a path that is not UTF-8 come out as JSON's own escapes.
    return "\n".join(lines).encode("utf-8", "backslashreplace")


def parse(content: bytes, name: str) -> list[Entry]:
    """The entries of the file called `name`, or one error that says what is wrong with it."""
    lines = [line.strip(" \t") for line in re.split(r"\r\n?|\n", _decode(content, name))]
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line]
    for number, line in numbered:
        if line.startswith(_MERGE_MARKERS):
            raise ParamspecLintError(
                f"{name}:{number}: the baseline has merge conflict markers; "
                "take either side, then run `paramspec-lint baseline`"
            )
    _check_header(numbered[0][1] if numbered else "", name)
    entries = []
    for number, line in numbered:
        if not line.startswith("#"):
            try:
                entries.append(_entry(json.loads(line)))
            except (ValueError, RecursionError):
                raise ParamspecLintError(
                    f"{name}:{number}: the baseline is damaged: not a valid entry; {_REMEDY}"
                ) from None
    return entries


def _decode(content: bytes, name: str) -> str:
    wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    try:
        return content.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        raise ParamspecLintError(
            f"{name}: the baseline is damaged: it is not UTF-8 text; {_REMEDY}"
        ) from None


def _check_header(line: str, name: str) -> None:
    header = _HEADER_PATTERN.match(line)
    if header and int(header[1]) > FORMAT:
        raise ParamspecLintError(
            f"{name}: the baseline has format {int(header[1])}, which is newer than this "
            f"paramspec-lint reads (format {FORMAT}); upgrade paramspec-lint"
        )
    if not header or int(header[1]) != FORMAT:
        raise ParamspecLintError(
            f"{name}: the baseline is damaged: its first line does not give the format; {_REMEDY}"
        )


def _line(entry: Entry) -> str:
    fields = {
        "file": entry.file,
        "function": entry.function,
        **({"variant": entry.variant} if entry.variant else {}),
        "decorators": [
            [step.name, _EFFECT_NAMES[step.changes_type, step.loses]]
            + ([step.signature] if step.signature else [])
            for step in entry.steps
        ],
        "type": entry.template,
    }
    return _ENCODER.encode(fields)


def _entry(fields: object) -> Entry:
    match fields:
        case {
            "file": str(file),
            "function": str(function),
            "decorators": [*steps],
            "type": str(template),
            **others,
        }:
            variant = others.pop("variant", "")
            if file and function and steps and isinstance(variant, str) and not others:
                return Entry(file, function, variant, tuple(map(_step, steps)), template)
    raise ValueError(fields)


def _step(fields: object) -> Step:
    match fields:
        case [str(name), str(effect)] if effect in _EFFECTS:
            return Step(name, *_EFFECTS[effect])
        case [str(name), str(effect), str(signature)] if effect in _EFFECTS:
            return Step(name, *_EFFECTS[effect], signature)
    raise ValueError(fields)
