"""Write a decorated type in terms of the function's own signature.

`(x: int) -> str | None` becomes `(<parameters>) -> <result> | None`, which stays true when the
function's own signature is edited.
"""

import re
from dataclasses import dataclass

_PLACEHOLDER = re.compile(r"(<parameters(?: after \d{1,4})?>|<result>|<item>)")


@dataclass(frozen=True)
class Signature:
    parameters: tuple[str, ...]
    result: str
    item: str | None = None
    """What the result yields or awaits to."""

    @property
    def text(self) -> str:
        return f"({', '.join(self.parameters)}) -> {self.result}"


def to_template(text: str, own: Signature) -> str:
    template = _abstract_parameters(text, own.parameters)
    if template.endswith(f") -> {own.result}") and "<parameters>" in template:
        template = template.removesuffix(own.result) + "<result>"
    elif own.result not in ("Any", "None"):
        template = _abstract(template, own.result, "<result>")
    if own.item not in (None, "Any"):
        template = _abstract(template, own.item or "", "<item>")
    return template


def from_template(template: str, own: Signature) -> str:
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
        tail = re.escape(", ".join(parameters[dropped:]))
        placeholder = f"<parameters after {dropped}>" if dropped else "<parameters>"
        template, found = re.subn(rf"(?:(?<=[(\[])|(?<=, )){tail}(?=[)\]])", placeholder, text)
        # An erased `...` only happens to look like the function's own `*args, **kwargs`.
        if found and (not dropped or parameters[dropped:] != ("...",)):
            return template
    return text


def _abstract(template: str, part: str, placeholder: str) -> str:
    whole = re.compile(rf"(?<![\w.'\"]){re.escape(part)}(?![\w\[.:'\"])")
    pieces = _PLACEHOLDER.split(template)
    pieces[::2] = [whole.sub(placeholder, piece) for piece in pieces[::2]]
    return "".join(pieces)
