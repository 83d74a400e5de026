"""Write a decorated type in terms of the function's own signature.

`(x: int) -> str | None` becomes `(<parameters>) -> <result> | None`, which stays true when the
function's own signature is edited.
"""

import re
from dataclasses import dataclass

_PLACEHOLDER = re.compile(r"(<parameters(?: after \d{1,4})?>|<result>|<item>)")
_BEFORE_PARAMETERS, _AFTER_PARAMETERS = re.compile(r"(?<=[(\[])|(?<=, )"), re.compile(r"[)\]]")
_BEFORE_TYPE, _AFTER_TYPE = re.compile(r"(?<![\w.'\"])"), re.compile(r"(?![\w\[.:'\"])")


@dataclass(frozen=True)
class SignatureText:
    parameters: tuple[str, ...]
    result: str
    item: str | None = None
    """What the result yields or awaits to."""

    @property
    def text(self) -> str:
        return f"({', '.join(self.parameters)}) -> {self.result}"


def to_template(text: str, own: SignatureText) -> str:
    template = _abstract_parameters(text, own.parameters)
    if template.endswith(f") -> {own.result}") and "<parameters>" in template:
        template = template.removesuffix(own.result) + "<result>"
    elif own.result not in ("Any", "None"):
        template = _abstract(template, own.result, "<result>")
    if own.item and own.item != "Any":
        template = _abstract(template, own.item, "<item>")
    return template


def from_template(template: str, own: SignatureText) -> str:
    def fill(match: re.Match[str]) -> str:
        placeholder = match[0]
        if placeholder == "<result>":
            return own.result
        if placeholder == "<item>":
            return own.item or "Any"
        dropped = placeholder.removeprefix("<parameters").removeprefix(" after ")[:-1]
        return ", ".join(own.parameters[int(dropped or 0) :])

    return _PLACEHOLDER.sub(fill, template)


def _abstract_parameters(text: str, parameters: tuple[str, ...]) -> str:
    if not parameters:
        return re.sub(r"^(\w+ )?\(\)", r"\1(<parameters>)", text)
    for dropped in range(len(parameters)):
        tail = ", ".join(parameters[dropped:])
        # An erased `...` only happens to look like the function's own `*args, **kwargs`.
        if dropped and tail == "...":
            break
        placeholder = f"<parameters after {dropped}>" if dropped else "<parameters>"
        template = _replace(text, tail, placeholder, _BEFORE_PARAMETERS, _AFTER_PARAMETERS)
        if template != text:
            return template
    return text


def _abstract(template: str, part: str, placeholder: str) -> str:
    pieces = _PLACEHOLDER.split(template)
    pieces[::2] = [
        _replace(piece, part, placeholder, _BEFORE_TYPE, _AFTER_TYPE) for piece in pieces[::2]
    ]
    return "".join(pieces)


def _replace(
    text: str, part: str, placeholder: str, before: re.Pattern[str], after: re.Pattern[str]
) -> str:
    """Replace `part` between the two boundaries. A pattern for each part would be slow."""
    at = text.find(part)
    while at >= 0:
        if before.match(text, at) and after.match(text, at + len(part)):
            text = text[:at] + placeholder + text[at + len(part) :]
            at += len(placeholder) - 1
        at = text.find(part, at + 1)
    return text
